"""Parallel work with progress, giving the same results on any number of workers."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

from joblib import Parallel, delayed, parallel_config
from threadpoolctl import threadpool_limits

from phonara.errors import PhonaraError

Result = TypeVar("Result")

Progress = Callable[[str, int, int], None]
"""Called with a stage's name, the tasks done and the tasks in all."""


@dataclass(frozen=True)
class Workers:
    """How many processes to use (-1: one a core), and whom to tell of progress."""

    jobs: int = 1
    progress: Progress | None = None

    def __post_init__(self) -> None:
        if self.jobs == 0 or self.jobs < -1:
            raise PhonaraError("--jobs takes a number of processes, or -1 for one on each core.")

    def run(self, stage: str, tasks: Sequence[Callable[[], Result]]) -> list[Result]:
        """The tasks' results, in the tasks' order."""
        return list(self.stream(stage, tasks))

    def stream(self, stage: str, tasks: Sequence[Callable[[], Result]]) -> Iterator[Result]:
        """Like `run`, but each result as soon as it and those before it are ready."""
        if not tasks:
            return
        tell = self.progress or (lambda *_: None)
        tell(stage, 0, len(tasks))
        # One thread a task, in this process too: sums then round the same way everywhere.
        with threadpool_limits(1), parallel_config("loky", inner_max_num_threads=1):
            pool = Parallel(n_jobs=self.jobs, return_as="generator")
            for done, result in enumerate(pool(delayed(task)() for task in tasks), 1):
                tell(stage, done, len(tasks))
                yield result
