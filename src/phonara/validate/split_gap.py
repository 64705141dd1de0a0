"""How much a random split of recordings would flatter a score."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from phonara.core.errors import Finding
from phonara.core.prose import figure
from phonara.core.workers import Workers
from phonara.validate.baselines import BASELINE, DEMOGRAPHICS
from phonara.validate.comparison import OWN, Key
from phonara.validate.crossval import Candidate, HeldOut, Resampling, cross_validate
from phonara.validate.intervals import TAIL
from phonara.validate.scoring import Estimate, Scorer, primary_title
from phonara.validate.study import Study

_AUC_THAT_MATTERS = 0.02
_MAE_SHARE_THAT_MATTERS = 0.03


@dataclass(frozen=True)
class SplitGap:
    """The primary metric with people apart, and with recordings split at random."""

    model: str
    apart: Estimate
    at_random: Estimate
    is_leak: bool


def measure_split_gaps(
    scorer: Scorer,
    candidates: Mapping[Key, Candidate],
    held: Mapping[Key, HeldOut],
    resampling: Resampling,
    workers: Workers,
) -> tuple[SplitGap, ...]:
    """Run one repeat of the split that was not asked for, and set the two side by side."""
    study, by_record = scorer.study, resampling.split == "record"
    if len(study.y) == study.groups.max() + 1:
        return ()
    other_split = replace(resampling, split="person" if by_record else "record", repeats=1)
    own = {
        key: each for key, each in candidates.items() if key[1] == OWN and key[0] != DEMOGRAPHICS
    }
    other = cross_validate(own, study, other_split, workers, "Trying the other split")
    return _gaps(scorer, *((other, held) if by_record else (held, other)))


def _gaps(
    scorer: Scorer, apart: Mapping[Key, HeldOut], at_random: Mapping[Key, HeldOut]
) -> tuple[SplitGap, ...]:
    """A gap is a leak if it matters, is beyond chance, and is more than the baseline's own."""
    names = [name for name, part in at_random if part == OWN and (name, part) in apart]
    draws = {name: [scorer.draws(each[name, OWN]) for each in (apart, at_random)] for name in names}
    gaps = {
        name: scorer.signed_score(draws[name][1]) - scorer.signed_score(draws[name][0])
        for name in names
    }
    matters = _AUC_THAT_MATTERS
    if scorer.primary == "mae":
        matters = _MAE_SHARE_THAT_MATTERS * draws[BASELINE][0]["mae"][0]
    inputs = len(scorer.study.inputs)

    def scores(side: int) -> dict[str, Estimate]:
        """As `compare` gives them, so that a score has one interval wherever it is shown."""
        baseline, found = draws[BASELINE][side], {}
        joint = scorer.tail([draws[name][side] for name in names if name != BASELINE], baseline)
        for name in names:
            own, tail = draws[name][side], TAIL if name == BASELINE else joint
            overlap = scorer.overlap(own, baseline, inputs, tail)
            found[name] = scorer.estimates(own, baseline, overlap, tail)[scorer.primary]
        return found

    own, random, results = scores(0), scores(1), []
    for name in names:
        excess = gaps[name] - gaps[BASELINE]
        is_leak = excess[0] >= matters and np.nanquantile(excess[1:], 0.05) > 0
        results.append(SplitGap(name, own[name], random[name], bool(is_leak)))
    return tuple(results)


def identity_leak(study: Study, gaps: Sequence[SplitGap]) -> Iterator[Finding]:
    gaps = [gap for gap in gaps if gap.model not in (BASELINE, DEMOGRAPHICS)]
    if not gaps:
        return
    worst = max(
        gaps, key=lambda g: (g.is_leak, abs((g.apart.value or 0) - (g.at_random.value or 0)))
    )
    figures = (
        f"{worst.model} has {primary_title(study)} {figure(worst.at_random.value)} "
        f"when recordings are split at random, and {figure(worst.apart.value)} when people are "
        "kept apart."
    )
    if worst.is_leak:
        yield Finding(
            "identity-leak",
            f"A random split would flatter the score: {figures} The model recognises people it has "
            "heard before. Only the second figure holds for someone new.",
        )
    else:
        yield Finding(
            "split-gap", f"{figures} No clear advantage comes from knowing the people.", "note"
        )
