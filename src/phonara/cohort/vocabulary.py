"""The words by which a column's name shows a rating, a diagnosis, a dose or a measure."""

import re
import unicodedata

from phonara.core.measure import plain_name


def _any_of(*patterns: str) -> re.Pattern[str]:
    """Matches whole words of `spaced` text."""
    return re.compile(rf"\b(?:{'|'.join(patterns)})\b")


_SCALES = _any_of(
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
    # voice and speech, as heard by a clinician or reported by the speaker
    r"vhi\w*|grbasi?|girbas|grb|rbh|cape ?v|v ?rqol|m ?fda|frenchay|romp|cpib|eat 10",
    r"intelligibility|naturalness|dysarthria|hypophonia|hoarseness|asthenia",
    # any scale
    r"(sub ?)?scores?|subscale|ratings?|rated|raters?|severity|grade|items?|questionnaire|likert",
    r"vas|nrs|^q \d+( [a-z])?$|^(total|motor|(disease )?stage|stadium)$",
)
_CLASSES = _any_of(
    r"\w*status|(sub)?class|diagnos\w*|diag( code)?$|apprdx|primdiag|\w*label|target|outcome",
    r"dx(?! (mean|median|sd|std|var|min|max|dt)\b)",  # or else a pen's step along x
    r"\w*(group|grp|gruppe|grupo)( (code|id|no|num|number|name))?$|subtype|phenotype",
    r"^((is|has) ?)?(pd|parkinson ?s?( ?disease)?|patient|case)$",
    r"^(y|condition|disease|healthy|severe|cohort|category)$",
)
_TREATMENT = _any_of(
    r"medications?|medicated|meds|drugs?|doses?|dosage|mg|mcg|ledd?|dbs\w*|therapy|treatment",
    r"\w*dopa|agonists?|maob|comt|pramipexole?|ropinirole?|rotigotine?|apomorphine?|\w+giline?",
    r"safinamide?|amantadine?|\w+capone?|clonazepam|trihexyphenidyl|sinemet|madopar|stalevo",
    r"^pd(state|trtmnt|med\w*)$|hrpostmed|hrdbs\w*",
)
_EVENTS = "breaks?|pauses?|pulses|periods|syllables|words|interruptions|freezes?|peaks|taps|onsets"
_MEASURED = _any_of(
    r"jitter|shimmer|hnr|nhr|cpps?|gne|mfccs?|formants?|f 0|tqwt|vot",
    r"emb|embed(ding)?s?|[xi] ?vec(tor)?|wav 2 vec|w 2 v|hubert|wavlm",
    rf"(n|nb|no|num|number)( of)? (\w+ )?({_EVENTS})|({_EVENTS}) count|fit (\w+ )?degree",
)


def spaced(name: str) -> str:
    """A name as words: `NP3TOT` is 'np 3 tot', and `motorUPDRS` is 'motor updrs'."""
    parted = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    letters = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", parted))
    return " ".join(re.findall(r"[^\W\d_]+|\d+", letters.casefold()))


def names_rating(name: str) -> bool:
    """A clinical scale, a questionnaire, or one of their parts or items."""
    return bool(_SCALES.search(spaced(name))) or "updrs" in plain_name(name)


def names_classes(name: str) -> bool:
    """A diagnosis or the like, whose numbers are codes and no amounts."""
    return bool(_CLASSES.search(spaced(name))) and not names_rating(name)


def names_treatment(name: str) -> bool:
    return bool(_TREATMENT.search(spaced(name)))


def names_measure(name: str) -> bool:
    """Something computed from a signal, though not a measure of the glossary."""
    return bool(_MEASURED.search(spaced(name)))
