"""A TextGrid that marks several tasks in one recording: which tier does, and each part's marks."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from phonara.cohort.names.tasks import Stated, read_task
from phonara.core.errors import Rejection
from phonara.core.prose import quoted, quoted_list
from phonara.tasks import all_tasks
from phonara.tasks.corrections import check_intervals
from phonara.tasks.segments import SPAN, Tier
from phonara.tasks.speech import SpeechTask
from phonara.voice import BRIEF_S, stamp
from phonara.voice.recording import Span
from phonara.voice.textgrid import GridTier, Mark, TextGrid, overlapping

TASKS, HEARD, PARTS = "tasks", "heard", "phonara-parts"

_NOTES = (HEARD, PARTS, stamp.TIER)
_CODE = re.compile(r"\[marks ([0-9a-f]+)\]$")


@dataclass(frozen=True)
class MarkedTasks:
    parts: Sequence[Mark]
    """Each labelled interval of the tier of tasks."""
    by_hand: Sequence[GridTier]
    """The span and the tasks' tiers, without the marks that are still as Phonara wrote them."""
    others: Sequence[GridTier]
    """A person's own tiers."""

    def within(self, part: Span, tiers: Sequence[Tier]) -> TextGrid | None:
        """What a person has marked in one part, as a TextGrid of that task alone."""
        start, end = part
        cut = [
            tier._replace(marks=[(max(a, start), min(b, end), text) for a, b, text in marks])
            for tier in self.by_hand
            if tier.key in (each.name for each in (SPAN, *tiers))
            for marks in [overlapping(tier.marks, start, end)]
        ]
        if not (marked := [tier for tier in cut if tier.labelled]):
            return None
        if all(tier.key == SPAN.name for tier in marked):
            cut = marked + [GridTier(each.name, []) for each in tiers]
        elif all(tier.key != SPAN.name for tier in marked):
            cut = [tier for tier in cut if tier.key != SPAN.name]
            cut.append(GridTier(SPAN.name, [(start, end, SPAN.name)]))
        return TextGrid(start, end, cut)


def marked_tasks(grid: TextGrid, is_stated: bool = True) -> MarkedTasks | None:
    """None if the TextGrid is of one task. `is_stated` is whether anything else names that task."""
    if (tasks := _task_tier(grid, is_stated)) is None:
        return None
    rest = [tier for tier in grid.tiers if tier is not tasks and tier.key not in ("task", TASKS)]
    marks = [tier for tier in rest if tier.key in mark_tiers()]
    for tier in (tasks, *marks):
        check_intervals(grid, tier)
    others = [tier for tier in rest if tier.key not in (*mark_tiers(), *_NOTES)]
    if stamp.is_unedited(grid._replace(tiers=[tier for tier in rest if tier not in others])):
        marks = []  # they were found before the tasks were marked
    for start, end, note in (mark for tier in rest if tier.key == PARTS for mark in tier.labelled):
        if (code := _CODE.search(note)) and code[1] == part_code(marks, (start, end)):
            marks = [
                tier._replace(marks=[m for m in tier.marks if m[0] >= end or m[1] <= start])
                for tier in marks
            ]
    return MarkedTasks(tasks.labelled, marks, others)


def read_label(text: str) -> Stated:
    """A phonetician may write a held vowel with IPA's mark of length."""
    word = " ".join(text.replace("\N{MODIFIER LETTER TRIANGULAR COLON}", "").split())
    return read_task(word)._replace(source="a TextGrid")


def part_code(tiers: Sequence[GridTier], part: Span) -> str:
    """Changes when a person edits the marks of this part."""
    own = (GridTier(tier.key, overlapping(tier.labelled, *part)) for tier in tiers)
    return stamp.marks_code(sorted(tier for tier in own if tier.marks))


def mark_tiers() -> list[str]:
    """The names of the tiers that any task is measured from."""
    tiers = (tier for task in all_tasks() if isinstance(task, SpeechTask) for tier in task.tiers)
    return list(dict.fromkeys(tier.name for tier in (SPAN, *tiers)))


def _task_tier(grid: TextGrid, is_stated: bool) -> GridTier | None:
    """The tier so named; else the span's, if it names tasks; else the one that names only tasks."""
    tiers = [tier for tier in grid.tiers if tier.labelled]
    found = [tier for tier in tiers if tier.key in ("task", TASKS)]
    spans = [tier for tier in tiers if tier.key == SPAN.name]
    if spans and not found:
        named = [each for *_, text in spans[0].labelled if (each := read_label(text)).is_known]
        if len(spans[0].labelled) > 1:
            return spans[0] if named else None
        # One span may have any text. It names the task only if it could not be the usual vowel's.
        is_no_vowel = named and (named[0].task != "vowel" or grid.end_s > BRIEF_S)
        return spans[0] if is_no_vowel and not is_stated and not stamp.is_unedited(grid) else None
    free = [tier for tier in tiers if tier.key not in (*mark_tiers(), *_NOTES)]
    found = found or [tier for tier in free if not tier.has_points and not _unknown(tier)]
    if len(found) > 1:
        raise Rejection(
            f"its tiers {quoted_list(tier.name for tier in found)} could each mark the tasks. Name "
            f"the one that does {quoted(TASKS)}, and no other."
        )
    for tier in () if found else free:
        if len(unknown := _unknown(tier)) < len(tier.labelled):
            raise Rejection(
                f"its tier {quoted(tier.name)} names tasks, but also "
                f"{quoted_list(dict.fromkeys(unknown))}. If it marks the tasks, name it "
                f"{quoted(TASKS)}; or else mark a {quoted(SPAN.name)}."
                if unknown
                else f"its tier {quoted(tier.name)} has points. Mark the tasks as intervals."
            )
    return found[0] if found else None


def _unknown(tier: GridTier) -> list[str]:
    return [text for *_, text in tier.labelled if not read_label(text).is_known]
