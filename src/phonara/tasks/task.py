"""The interface that every task has."""

from phonara.core.measure import Measure


class Task:
    name: str
    medium: str
    measures: tuple[Measure, ...]
    tables_only: tuple[Measure, ...] = ()
    """Measures of this task that public tables have, and that Phonara cannot compute."""

    @property
    def known_measures(self) -> tuple[Measure, ...]:
        return self.measures + self.tables_only
