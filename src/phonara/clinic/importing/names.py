"""Telling people's names from study codes: a code is exported, and a name never is."""

import re
from collections import Counter
from collections.abc import Collection, Iterable

from phonara.cohort.vocabulary import spaced

_HEADER = re.compile(
    r"\b((sur|fore|first|last|full|given|family|patient|patienten|vor|nach|familien)?names?"
    r"|nombres?|apellidos?|(pre)?noms?|(cog|sobre)?nome|nominativo|(voor|achter)?naam|nazwisko"
    r"|imie|(for|efter)?na[mv]n|soyadi?|initials|имя|фамилия|фио|姓名|氏名)\b"
)
_OF_A_THING = re.compile(
    r"\b(file|event|task|item|site|device|group|arm|study|form|instrument|drug|medication|test"
    r"|visit|cent(er|re)|hospital|clinic|clinician|doctor|nurse|rater|examiner|carer|caregiver)\b"
)
_WORD = re.compile(r"[^\W\d_]+")
_NO_NAME = re.compile(r"patient|participant|subject|control|site|study|case|group|test|pilot")
_LONGEST_INITIALS = 4
# A word that so many patients have in their code or group is the study's, as in PARK-001.
_SHARED_BY = 3


def is_names_header(column: str) -> bool:
    words = spaced(column)
    return bool(_HEADER.search(words)) and not _OF_A_THING.search(words)


def looks_like_name(cell: str) -> bool:
    """
    >>> [looks_like_name(each) for each in ("Ann Lee", "O'NEILL, P.", "Rossi", "12 Ann Lee")]
    [True, True, True, True]
    >>> [looks_like_name(each) for each in ("PD-012", "Patient 7", "KQX", "A", "PD-A")]
    [False, False, False, False, False]
    """
    words = [word for word in _WORD.findall(cell) if not _NO_NAME.fullmatch(word.casefold())]
    titled = sum(word.istitle() and len(word) > 2 for word in words)
    if any(map(str.isdigit, cell)):
        return titled > 1 and " " in cell
    longest = max(map(len, words), default=0)
    has_no_case = longest > 1 and cell.lower() == cell.upper()
    is_phrase = longest > 2 and len(words) > 1 and bool(re.search(r"[ ,]", cell))
    is_word = longest > 2 and cell.islower()
    return bool(titled) or is_word or has_no_case or is_phrase or longest > _LONGEST_INITIALS


def mostly_names(cells: Iterable[str]) -> bool:
    distinct = set(cells) - {""}
    return 2 * sum(map(looks_like_name, distinct)) > len(distinct)


def name_words(text: str) -> set[str]:
    """Those of its words that could identify someone."""
    words = (word for word in spaced(text).split() if len(word) > 2 and word.isalpha())
    return {word for word in words if not _NO_NAME.fullmatch(word)}


def shared_words(labels: Iterable[str]) -> set[str]:
    """Of one label for each patient."""
    counts = Counter(word for each in labels for word in name_words(each))
    return {word for word, number in counts.items() if number >= _SHARED_BY}


def holds_name(code: str, known: Collection[str], shared: set[str]) -> bool:
    """Whether a code has a `known` word of a name in it, or what may be a name after its number.

    >>> [holds_name(each, {"farthing"}, set()) for each in ("ofarthing51", "P3-OFF")]
    [True, False]
    >>> holds_name("P03 (Smith)", (), set()), holds_name("03-Oslo", (), {"oslo"})
    (True, False)
    """
    words = name_words(code) - shared
    after = _WORD.findall(re.sub(r"^\D*", "", code))
    likely = " ".join(each for each in after if each.istitle() or len(each) > _LONGEST_INITIALS)
    ends = {
        part
        for word in words
        for size in range(_LONGEST_INITIALS + 1, len(word))
        for part in (word[:size], word[-size:])
    }
    return bool(words & name_words(likely)) or any(each in known for each in words | ends)


def is_known_name(label: str, known: set[str], shared: set[str]) -> bool:
    """Of a group or an arm, where one word among others may be chance, as in "Young onset"."""
    words = name_words(label)
    return len(words & known) > 1 or bool(words and words <= known - shared)
