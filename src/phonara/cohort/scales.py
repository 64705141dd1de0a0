"""Clinical rating scales: their names, ranges and minimal clinically important differences."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from phonara.core.errors import PhonaraError

# What forms store for "not asked" or "unable to rate". PPMI's is 101.
NO_ANSWER_CODES = (77, 88, 97, 98, 99, 101, 777, 888, 999, 9999)


@dataclass(frozen=True)
class Scale:
    name: str
    title: str
    names: str
    """A pattern for its columns' names, in lower case and with spaces for punctuation."""
    items: int
    important_difference: float | None = None
    """The minimal clinically important worsening, in points."""
    source: str = ""
    """Of that difference."""
    item_highest: int = 4
    half_stages: tuple[float, ...] = ()
    ceiling: int | None = None
    """The highest score of any version, since a column's name seldom says which one it holds."""
    lowest: int = 0

    @property
    def highest(self) -> int:
        return self.items * self.item_highest

    @property
    def possible(self) -> tuple[float, float]:
        return self.lowest, self.ceiling or self.highest

    @property
    def is_ordinal(self) -> bool:
        """A single rating is a few ordered stages. A sum of ratings is treated as a score."""
        return self.items == 1

    @property
    def stages(self) -> tuple[float, ...]:
        """The values of a single rating. A sum has none: it may be a mean of raters."""
        whole = range(self.lowest, self.highest + 1)
        return tuple(sorted((*whole, *self.half_stages))) if self.is_ordinal else ()

    def check(self, score: float) -> None:
        """Refuse a score that this scale cannot give."""
        if not self.lowest <= score <= self.highest:
            allowed = f"runs from {self.lowest} to {self.highest}"
        elif self.stages and score not in self.stages:
            *others, last = (f"{each:g}" for each in self.stages)
            allowed = f"is {', '.join(others)} or {last}"
        else:
            return
        raise PhonaraError(f"{self.title} {allowed}, so {score:g} cannot be right.")


_SHULMAN = "Shulman et al. 2010, Arch Neurol 67:64"
_HORVATH = "Horváth et al. 2015, Parkinsonism Relat Disord 21:1421"
_MAKKOS = "Makkos et al. 2018, MDS Congress abstract on MDS-UPDRS composite scores"
_MDS_III_NAMES = "mds ?updrs ?(part ?)?(iii|3)( ?(total|score|sum))?|np3tot"
_MDS_TOTAL_NAMES = "mds ?updrs ?total"
_STAGE_NAMES = r"(.* )?(hoehn.*|.*yahr.*|nhy|h ?(and ?|n ?)?y( ?stage)?)( .*)?"
_SUMS = (
    Scale("motor_UPDRS", "UPDRS, motor", "motor ?updrs", 27, 2.5, _SHULMAN, ceiling=132),
    Scale("total_UPDRS", "UPDRS, total", "total ?updrs", 44, 4.3, _SHULMAN, ceiling=272),
    Scale("MDS_UPDRS_III", "MDS-UPDRS, part III", _MDS_III_NAMES, 33, 4.63, _HORVATH),
    Scale("MDS_UPDRS_total", "MDS-UPDRS, total", _MDS_TOTAL_NAMES, 65, 6.3, _MAKKOS, ceiling=272),
)
_HOEHN_YAHR = Scale(
    "Hoehn_Yahr", "Hoehn & Yahr stage", _STAGE_NAMES, 1, item_highest=5, half_stages=(1.5, 2.5)
)
_SPEECH_ITEMS = tuple(
    Scale(name, title, f"({names})( speech)?", 1)
    for name, title, names in (
        ("MDS_UPDRS_2_1", "MDS-UPDRS 2.1, speech (reported)", "mds ?updrs( item)? ?2 1|np2spch"),
        ("MDS_UPDRS_3_1", "MDS-UPDRS 3.1, speech (examined)", "mds ?updrs( item)? ?3 1|np3spch"),
        ("UPDRS_item_5", "UPDRS 5, speech (reported)", "updrs ?(ii )?(item ?)?5"),
        ("UPDRS_item_18", "UPDRS 18, speech (examined)", "updrs ?(iii )?(item ?)?18"),
    )
)
# The scales of a clinic's visits, by the names that stores hold. They are never mixed.
SCALES = {scale.name: scale for scale in (*_SUMS, _HOEHN_YAHR, *_SPEECH_ITEMS)}
_ITEM_NAMES = (
    r".*updrs.*(item ?\d+|(?<!\d)[1-4] \d\d? ?[a-e]?\b|(?<![a-z])i+ \d|speech).*"
    r"|updrs ?[1-4]\d( [a-z].*)?"
    r"|(np[1-4]|pn3)(?!.?tot)[a-z]{3,6}|mds [1-4] \d\d?[a-e]?"
)
_BY_PRECEDENCE = (
    *_SUMS,
    _HOEHN_YAHR,
    Scale("UPDRS_item", "UPDRS item", _ITEM_NAMES, 1),
    Scale("UPDRS_III", "UPDRS or MDS-UPDRS, motor", "(?=.*updrs).*(motor|iii|3).*", 33),
    Scale("UPDRS", "UPDRS or MDS-UPDRS", ".*updrs.*", 65, ceiling=272),
)
_DERIVED = re.compile("change|delta|diff|slope|rate|resid")

# Whole words that mark a column as a rating, on these scales or on any other.
RATING_WORDS = (
    # Parkinson's disease
    r"\w*updrs\w*|mds (part )?(i+|iv|[1-4])|^part (i+|iv)|hoehn\w*|\w*yahr|nhy|hn?ystage",
    r"h ?(and ?|n )?y|pdq\w*|udysrs|nmss?|nms ?q(uest)?|scopa\w*|n?fog ?q|pdss|rbdsq|quip|pigd",
    r"schwab|adl|brady(kinesia)?|rigidity|dyskinesia|hypomimia|axial$",
    r"(motor|tremor|gait|axial|bulbar|part [1-4]) (total|tot|sum|exam)|total motor|^part [1-4]$",
    # PPMI's names for the items and totals, and AMP PD's
    r"^np [1-4]|^pn 3|^mca[a-z]{3,5}|mseadlg|^scau|^(code )?upd \d{3,}|^gds[a-z]+",
    # cognition, mood, sleep, smell and other diseases
    r"mo ?ca(tot(al)?)?|mmse\w*|ace (r|iii)|fab|gds|bdi|hads|ham ?[ad]|phq|gad 7|stai|ess|epworth",
    r"upsit|cgi|eq 5 d|sf (12|36)|alsfrs\w*|uhdrs|umsars|psprs|edss|sara|tetras",
    # voice and speech, as rated by a clinician or reported by the speaker
    r"vhi\w*|grbasi?|girbas|grb|rbh|cape ?v|v ?rqol|m ?fda|frenchay|romp|cpib|eat 10",
    r"intelligibility|naturalness|acceptab(le|ility)|dysarthria|hypophonia|hoarseness|asthenia",
    # any scale
    r"(sub ?)?scores?|subscale|ratings?|rated|raters?|severity|grade|items?|questionnaire|likert",
    r"vas|nrs|^q \d+( [a-z])?$|^(total|motor|(disease )?stage|stadium)$",
)

MEDICATION = {
    "on": "Working (on)",
    "off": "Not working (off)",
    "none": "Takes none",
    "unknown": "Not known",
}


def find_scale(column: str, values: Iterable[float] = ()) -> Scale | None:
    """The scale that a column's name shows. A change in a score is on none.

    `values` rule out an ordinal scale that they exceed: `UPDRS_3_1` may be an item, or visit 1.

    >>> find_scale("Motor UPDRS").highest, find_scale("H&Y").is_ordinal
    (108, True)
    >>> find_scale("UPDRS_3_1").name, find_scale("UPDRS_3_1", [12, 31]).name
    ('UPDRS_item', 'UPDRS_III')
    """
    name = _words(column)
    if _DERIVED.search(name):
        return None
    distinct = {value for value in values if value >= 0} - set(NO_ANSWER_CODES)
    for scale in (each for each in _BY_PRECEDENCE if re.fullmatch(each.names, name)):
        beyond = sum(value > scale.highest for value in distinct)
        # One or two values among the stages are codes, such as 9 for "not assessed".
        if not (scale.is_ordinal and beyond > min(2, len(distinct) / 3)):
            return scale
    return None


def clinic_scale(column: str) -> Scale | None:
    """As `find_scale`, among the scales that a clinic's visits can hold.

    >>> clinic_scale("NP3SPCH").name, clinic_scale("UPDRS III")
    ('MDS_UPDRS_3_1', None)
    """
    name = _words(column)
    fitting = (each for each in SCALES.values() if re.fullmatch(each.names, name))
    return None if _DERIVED.search(name) else next(fitting, None)


def _words(column: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", column.casefold()))
