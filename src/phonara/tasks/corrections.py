"""A TextGrid that a person may have edited, to the segments that it asks for."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

from phonara.core.errors import Rejection
from phonara.core.prose import count, listing, plain_label, quoted, quoted_list
from phonara.tasks.segments import SPAN, Interval, Segments, Tier

if TYPE_CHECKING:
    from phonara.voice.textgrid import GridTier, TextGrid

_SAME_S = 0.00051  # some programs round times to milliseconds
_SAME_LENGTH_S = 0.05
_LONGEST_UNMARKED_S = 0.5
_WORDS_FOR_PAUSE = ("sil", "silence", "silent", "sp", "breath", "pauses")


def check_recording(
    grid: "TextGrid", duration_s: float, sound: Callable[[], Sequence[str]]
) -> None:
    """That the TextGrid is this recording's own. `sound` gives its channels' codes."""
    from phonara.voice import stamp

    if not (abs(grid.start_s) <= _SAME_S and abs(grid.end_s - duration_s) <= _SAME_LENGTH_S):
        raise Rejection(
            f"it runs from {grid.start_s:g} to {grid.end_s:.2f} s, and the recording lasts "
            f"{duration_s:.2f} s. Give this recording's own TextGrid."
        )
    if stamp.is_of_other_sound(grid, sound):
        raise Rejection(
            "it was written for another recording or channel. Give this one's own TextGrid, or "
            f"remove the tier {quoted(stamp.TIER)} if the marks do fit."
        )


def bad_textgrid(name: str, fault: Rejection) -> Rejection:
    return Rejection(f"Bad TextGrid: {name}: {fault}")


def corrected(grid: "TextGrid", tiers: Sequence[Tier], found: Segments | None) -> Segments | None:
    """What the grid marks, or None if that is what was `found` without it.

    Segments with no tiers ask for those to be found within the span.
    """
    spans = _intervals(grid, SPAN, tiers)
    marks = {tier.name: _intervals(grid, tier, tiers) for tier in tiers}
    is_blank = not any(marks.values())
    if found is None and is_blank and not spans:
        return None
    if len(spans) != 1:
        raise Rejection(
            f"its tier {quoted(SPAN.name)} has {count(len(spans), 'interval')} with text. Type "
            "any text in the one that is to be measured, and in no other."
        )
    start, end, _ = spans[0]
    if found is None:
        return Segments((start, end)) if is_blank else _cut(marks, start, end)
    is_untouched = all(_are_same(marks[name], found.tiers[name]) for name in marks)
    kept_start, kept_end = _is_same(start, found.span[0]), _is_same(end, found.span[1])
    if kept_start and kept_end:
        if is_untouched:
            return None
    elif is_blank or (
        is_untouched and max(found.span[0] - start, end - found.span[1]) > _LONGEST_UNMARKED_S
    ):
        return Segments((start, end))
    # An edge that was moved cuts the marks. One that was left gives way to them.
    times = [time for tier in marks.values() for each in tier for time in each[:2]]
    return _cut(
        marks,
        min([start, *times]) if kept_start else start,
        max([end, *times]) if kept_end else end,
    )


def check_intervals(grid: "TextGrid", tier: "GridTier") -> None:
    if tier.has_points:
        raise Rejection(f"its tier {quoted(tier.name)} has points. Make it an interval tier.")
    times = [grid.start_s, *(time for each in tier.labelled for time in each[:2]), grid.end_s]
    for earlier, later in pairwise(times):
        if not earlier <= later:
            raise Rejection(
                f"in its tier {quoted(tier.name)}, intervals overlap or leave the recording at "
                f"{later:.2f} s. Mend the boundaries there."
            )


def _cut(marks: dict[str, list[Interval]], start: float, end: float) -> Segments:
    return Segments((start, end), marks).retimed(lambda time_s: min(max(time_s, start), end))


def _is_same(one_s: float, other_s: float) -> bool:
    return abs(one_s - other_s) <= _SAME_S


def _are_same(these: Sequence[Interval], those: Sequence[Interval]) -> bool:
    return len(these) == len(those) and all(
        a.label == b.label and _is_same(a.start_s, b.start_s) and _is_same(a.end_s, b.end_s)
        for a, b in zip(these, those, strict=True)
    )


def _intervals(grid: "TextGrid", tier: Tier, tiers: Sequence[Tier]) -> list[Interval]:
    """Those of one tier that have text, labelled in the task's own words."""
    name = quoted(tier.name)
    named = [each for each in grid.tiers if each.key == tier.name]
    if len(named) != 1:
        has = quoted_list((each.name for each in grid.tiers), most=10)
        raise Rejection(
            f"it has {count(len(named), 'tier')} named {name}; its tiers are {has}. This task "
            f"needs one each of {quoted_list(each.name for each in (SPAN, *tiers))}. To mark "
            "several tasks instead, label each in a tier named 'tasks'."
        )
    check_intervals(grid, named[0])
    marks = [Interval(*mark) for mark in named[0].labelled]
    texts = {plain_label(each.label) for each in marks}
    if len(tier.labels) == 1 and len(marks) == len(named[0].marks) and len(texts) > 1:
        raise Rejection(
            f"every interval of its tier {name} has text, and each would count as a "
            f"{tier.labels[0]}. Clear the text of those that are none."
        )
    return [each._replace(label=_label(each, tier, tiers)) for each in marks]


def _label(mark: Interval, tier: Tier, tiers: Sequence[Tier]) -> str:
    text = plain_label(mark.label)
    if text in tier.labels:
        return text
    if text in _WORDS_FOR_PAUSE:
        text = "pause"
    if len(tier.labels) == 1:
        others = {"pause", *(label for each in tiers for label in each.labels)} - {*tier.labels}
        is_misplaced = tier != SPAN and text in others
        meant = [] if is_misplaced else list(tier.labels)
    else:
        meant = [each for each in tier.labels if text and each.startswith(text)]
    if len(meant) != 1:
        raise Rejection(
            f"its tier {quoted(tier.name)} has {quoted(mark.label)} at {mark.start_s:.2f} s. Clear "
            f"that text, or use this tier's own: {listing(map(quoted, tier.labels))}."
        )
    return meant[0]
