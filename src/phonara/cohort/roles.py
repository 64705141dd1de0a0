"""What each column is for, told from its name."""

import re
from enum import StrEnum

from phonara.drawing.glossary import MEASURE_NAMES
from phonara.voice.glossary import find_measure, plain_name


class Role(StrEnum):
    PERSON = "person"
    TIME = "time"
    OUTCOME = "outcome"
    AGE = "age"
    SEX = "sex"
    MEASURE = "measure"
    FILE = "file"
    QUALITY = "quality"
    OTHER = "other"


SINGLE_ROLES = (Role.PERSON, Role.TIME, Role.AGE, Role.SEX)
# Where `phonara measure` keeps the roles that it was given, as a JSON object in each cell.
ROLES_COLUMN = "column_roles"

_WHO = (
    "subject|subj|sub|person|participant|patient|pat|speaker|spk|proband|individual|volunteer"
    "|talker|user|sujeto|paciente|sujet|soggetto|paziente|teilnehmer"
)
_NUMBERED = "id|no|nr|num|number|code|name|key|identifier|index|uid|uuid"
_PERSON_NAMES = (  # surest first
    re.compile(rf"({_NUMBERED})?({_WHO})s?({_NUMBERED})?|pid|usubjid|healthcode|mrn"),
    re.compile("id|name|identifier"),
    re.compile("(record|study|case)(id|no|number)|code|initials"),
)

# Each pattern must match a whole name, once case and punctuation are gone.
_WHOLE_NAMES = {
    Role.AGE: r"(patient|subject|participant)?(age|edad|alter|eta|idade)"
    r"(in)?(y|yrs?|years?)?(at)?(baseline|recording|visit|test|enroll?ment)?",
    Role.SEX: r"(patient|subject|participant)?"
    r"(sex|gender|sexo|sexe|sesso|geschlecht|(is)?(fe)?male)(code|[mf01]|male|female|2)*",
    Role.TIME: r"(test|study|visit|recording|recorded|session|elapsed|followup|exam|assessment)?"
    r"(time|timepoint|timestamp|date|datetime|datum|fecha|days?|weeks?|months?)"
    r"(in)?(days?|weeks?|months?|utc|time|(since|from|of)(?!birth|diag|onset)\w+)?"
    r"|recorded(at|on)?|created(at|on)?",
    Role.FILE: r"(audio|sound|wav|image|recording)?(file(name|path)?|path)|imagename|wav|audio",
    Role.QUALITY: r"quality|reason|recipe|codec|channels|bitdepth|bitrate|kbitpers|device|mic"
    r"|sampl(e|ing)(rate|frequency)(hz)?|bandwidthhz|duration(s|sec|ms)?|level(db|dbfs)?"
    r"|noise(db|dbfs|floor|floordb)|clipped(fraction)?|(width|height|spacing)px|filekb",
    Role.OUTCOME: r"(study|patient|subject)?group|(is|has)?(pd|parkinsons?(disease)?|patient|case)"
    r"|y|dx|total|motor|stage|condition|disease|healthy|severe|hy(stage)?|handy|gruppe|grupo",
    Role.OTHER: r"(recording|take|trial|session|visit|repeat|repetition|rep|sample|row|exam|run"
    rf"|task)({_NUMBERED})?|index|idx|no|nr|unnamed\d+|years?|simulated|flags|tracedfraction|span(start|end)s?|pitch(floor|ceiling)(hz)?"
    r"|channel|columnroles|fold|split|cent(er|re)|onset"
    r"|med(state)?|height(cm|m)?|weight(kg)?",
}

# Any one of these words in a name is enough. Earlier roles win.
_WORDS = (
    (
        Role.OTHER,
        "birth dob since medication medicated meds levodopa ledd dose dbs date",
    ),
    (
        Role.OUTCOME,
        "updrs mdsupdrs status class diagnosis diagnosed label target outcome severity hoehn "
        "yahr moca mmse pdq alsfrs score bradykinesia rigidity",
    ),
    (
        Role.OTHER,
        "id age sex gender site hospital clinic batch cohort disease years education bmi smoker "
        "smoking handed handedness",
    ),
    (Role.QUALITY, "device microphone"),
)


def role_from_name(name: str) -> Role | None:
    """The role that a name suggests, or None if it says nothing."""
    plain = plain_name(name)
    if find_measure(name) or name in MEASURE_NAMES:
        return Role.MEASURE
    if person_rank(name) is not None:
        return Role.PERSON
    for role, pattern in _WHOLE_NAMES.items():
        if re.fullmatch(pattern, plain):
            return role
    words = set(re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()))
    for role, listed in _WORDS:
        if words & set(listed.split()):
            return role
    return Role.OUTCOME if "updrs" in plain else None


def person_rank(name: str) -> int | None:
    """How surely a column of this name holds people: 0 is surest, None not at all."""
    plain = plain_name(name)
    return next((rank for rank, names in enumerate(_PERSON_NAMES) if names.fullmatch(plain)), None)


def is_known_name(name: str) -> bool:
    return role_from_name(name) is not None
