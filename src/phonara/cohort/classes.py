"""Which labels of a diagnosis mean the same class: PD and HC, Patient and Control, 1 and 0."""

import re
from collections.abc import Sequence

from phonara.cohort.columns import label_key
from phonara.core.measure import plain_name

_CASE = re.compile(
    r"pd|pwpd?|p|parkinson.*|patients?|cases?|disease[d]?|ill|sick|severe|als|yes|y|true|pos.*"
)
_CONTROL = re.compile(r"hc|h|co?n?tr.*|con|co|c|health.*|normal|no.*|n|false|neg.*|mild|0")


def case_label(labels: Sequence[str]) -> str | None:
    """Of two labels, the one that names the cases, or does not name the controls."""
    first, second = (
        bool(_CASE.fullmatch(each)) - bool(_CONTROL.fullmatch(each))
        for each in map(plain_name, labels)
    )
    return None if first == second else labels[second > first]


def match_classes(ours: Sequence[str], theirs: Sequence[str]) -> dict[str, str] | None:
    """Our label for each of theirs, or None if that is unclear.

    >>> match_classes(["HC", "PD"], ["0", "1"]), match_classes(["HC", "PD"], ["1", "2"])
    ({'0': 'HC', '1': 'PD'}, None)
    """
    by_key = {label_key(label): label for label in ours}
    if all(label_key(label) in by_key for label in theirs):
        return {label: by_key[label_key(label)] for label in theirs}
    if len(ours) == len(theirs) == 2 and case_label(ours) and case_label(theirs):
        is_reversed = (case_label(ours) == ours[0]) != (case_label(theirs) == theirs[0])
        return dict(zip(theirs, reversed(ours) if is_reversed else ours, strict=True))
    return None
