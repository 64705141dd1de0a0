"""Telling people's names from study codes: a code is exported, and a name never is."""

import re
from collections.abc import Iterable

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
