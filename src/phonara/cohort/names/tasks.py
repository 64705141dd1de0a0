"""The field's words for each task and item."""

import re
from typing import NamedTuple

from phonara.cohort.columns import label_key
from phonara.core.measure import plain_name
from phonara.core.prose import listing, quoted
from phonara.core.spelling import option
from phonara.tasks import speech_tasks

_VOWELS = "a+h*|e+|i+|o+|u+"
_SYLLABLES = "(?:[ptk](?:a|uh))+|petaka|buttercup"
_PASSAGES = "rainbow|caterpillar|grandfather|northwind|phrases|sentences"
_STORIES = "freespeech|picturedescription|storyrecall|cinderellastory|cookietheft"
_DDK = "syllables?(?:repetition)?|ddk|diadochokine(?:sis|sia|tic)"
_READ = "reading|readtext|readspeech|read"
_TALK = "monologues?|monolog|spontaneous(?:speech|dialogue)?"
# For a whole name without punctuation or numbers. The group is the item.
_WORDS = (
    ("vowel", rf"(?:sustained|held)?(?:vowels?|phonation)?({_VOWELS})?"),
    ("vowel", "(prolonged)vowel"),
    ("vowel", "(maximumphonationtime|mpt)"),
    ("syllables", f"(?:{_DDK})?({_SYLLABLES})?"),
    ("reading", f"(?:{_READ})?(passage|phrase|sentence)s?"),
    ("reading", f"(?:{_READ})?(?:({_PASSAGES})(?:passage)?)?"),
    ("monologue", f"(?:{_TALK})?({_STORIES})?"),
)
# Where a task is certainly being named, its item may be any word.
_OPEN_WORDS = (
    ("syllables", f"(?:{_DDK})(.+)"),
    ("reading", "(?:reading)?(.+)(?:passage|sentences(?:list)?)"),
    ("reading", "(?:reading|passage)(.+)"),
    ("monologue", "(?:monologue|freespeech)(.+)"),
    ("monologue", f"({_STORIES})option"),
)
_SPELLINGS = (
    (r"^(a+h*|maximumphonationtime|mpt)$", "a"),
    (r"(?<=[ptk])uh(?=([ptk]uh)*$)", "a"),
    (r"^((?:[ptk]a)+?)\1+$", r"\1"),
    (r"^(phrase|sentence)$", r"\1s"),
)
_TAKE_OR_VERSION = re.compile(r"(?<![^\W_])v\d+|\d+")
_FILLER = re.compile(
    r"^(?:task|test)s?|(?:task|test|exercise|recording|audio|file|wav|sample|take|trial)s?$"
)
UNKNOWN_TASK = "Unknown task"
# Also a town, and a surname.
NAMESAKE = re.compile("read(?:ing)?")


class Stated(NamedTuple):
    task: str
    """As it was written, if it is none of Phonara's."""
    item: str = ""
    is_known: bool = True
    source: str = ""
    """Where it was stated, in words for a message."""

    @property
    def refusal(self) -> str | None:
        if self.is_known:
            return None
        return (
            f"{UNKNOWN_TASK}: {quoted(self.task)} is none of {listing(speech_tasks(), 9)}. If it "
            f"is one of them, say which in a sheet's task column, or with {option('task')}."
        )


def read_task(text: str, any_item: bool = True) -> Stated:
    """The task that the field's word stands for.

    >>> read_task("Vowel /i/ 2")[:2], read_task("Cough-1").is_known
    (('vowel', 'i'), False)
    """
    if (name := label_key(text)) in speech_tasks():
        return Stated(name)
    word = bare_word(name)
    for task, pattern in (*_WORDS, *(_OPEN_WORDS if any_item else ())):
        if word and task in speech_tasks() and (found := re.fullmatch(pattern, word)):
            return Stated(task, read_item(found[1] or ""))
    return Stated(text, is_known=False)


def bare_word(name: str) -> str:
    """A name in lower case without punctuation, numbers, or a word such as task.

    >>> bare_word("02_pa-ta-ka_task")
    'pataka'
    """
    return _FILLER.sub("", plain_name(_TAKE_OR_VERSION.sub("", name)))


def read_item(text: str) -> str:
    """One spelling of what was said.

    >>> read_item("Puh-tuh-kuh"), read_item("papapa"), read_item("/aah/")
    ('pataka', 'pa', 'a')
    """
    item = plain_name(text)
    for pattern, spelling in _SPELLINGS:
        item = re.sub(pattern, spelling, item)
    return item
