"""Bringing the store's measures up to today's recipes."""

from dataclasses import dataclass
from itertools import groupby

from phonara.clinic import recipes
from phonara.clinic.database import Store
from phonara.core.prose import count
from phonara.workflows.stored_sounds import Runner, measure_sound, on_sounds


@dataclass(frozen=True)
class Backlog:
    outdated: int
    sounds: int
    without_sound: int

    @classmethod
    def of(cls, store: Store) -> "Backlog":
        with store.reading() as connection:
            return cls(len(recipes.outdated(connection)), *recipes.count_sounds(connection))

    def __str__(self) -> str:
        text = f"Out of date: {self.outdated:,} of {count(self.sounds, 'stored sound')}."
        if self.without_sound:
            text += f" Left as imported, with no sound: {count(self.without_sound, 'recording')}."
        return text


@dataclass(frozen=True)
class Remeasured:
    done: int
    now_rejected: int
    now_good: int
    crashed: tuple[int, ...]
    """The ids of those that ended the process that was measuring them."""

    def __str__(self) -> str:
        text = f"Measured {count(self.done, 'recording')} again, and kept the earlier values."
        if self.now_rejected or self.now_good:
            text += f" Newly rejected: {self.now_rejected:,}. Newly good: {self.now_good:,}."
        if self.crashed:
            numbers = ", ".join(map(str, self.crashed))
            text += f" Left as they were, because measuring them crashed: recordings {numbers}."
        return text


def remeasure(store: Store, by: str, run: Runner) -> Remeasured:
    """Each patient is stored as they are finished, so an interrupted run loses at most one."""
    with store.writing() as connection:  # a read-only store is refused before the work
        due = recipes.outdated(connection)
    jobs = [(each.id, each.task, each.item) for each in due]
    results = on_sounds(store, run, "Measuring again", measure_sound, jobs)
    verdicts, crashed = [], []
    for patient_id, own in groupby(due, lambda each: each.patient_id):
        measured = dict(zip(own, results, strict=False))
        crashed += [each.id for each, row in measured.items() if not row]
        finished = {each: row for each, row in measured.items() if row}
        with store.writing() as connection:
            verdicts += recipes.store_remeasured(connection, patient_id, finished, by)
    next(results, None)  # lets the workers end
    rejected, accepted = verdicts.count((True, False)), verdicts.count((False, True))
    return Remeasured(len(verdicts), rejected, accepted, tuple(crashed))
