"""Parallel, resumable work with progress, giving the same results on any number of workers."""

import json
import os
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import psutil
from joblib import Parallel, delayed, effective_n_jobs, parallel_config
from joblib.externals.loky.process_executor import TerminatedWorkerError
from threadpoolctl import threadpool_limits

from phonara.core.errors import PhonaraError, WorkerLost
from phonara.core.extras import require_extra
from phonara.core.files import add_to_journal, read_journal
from phonara.core.spelling import current_spelling, option, spelled

Result = TypeVar("Result")

Progress = Callable[[str, int, int], None]
"""Called with a stage's name, the tasks done and the tasks in all."""


@dataclass(frozen=True)
class Workers:
    """How many processes to use (-1: one a core) or which Dask cluster, and whom to tell."""

    jobs: int = 1
    progress: Progress | None = None
    scheduler: str | None = None

    def __post_init__(self) -> None:
        if self.jobs == 0 or self.jobs < -1:
            raise PhonaraError(
                f"{option('jobs')} takes a number of processes, or -1 for all cores."
            )
        if self.scheduler is not None:
            require_extra("cluster")

    def run(self, stage: str, tasks: Sequence[Callable[[], Result]]) -> list[Result]:
        """The tasks' results, in the tasks' order."""
        return list(self.stream(stage, tasks, len(tasks)))

    def resume(
        self,
        stage: str,
        keys: Sequence[str],
        task_for: Callable[[int], Callable[[], Any]],
        journal: Path | None,
        if_fatal: Any = None,
    ) -> Iterator[tuple[int, Any]]:
        """Each key's index and result, in no set order. Results must be fit for JSON.

        Those in the journal are not worked out again, and each new one is added to it at once.
        The caller deletes the journal when the results are safe. With `if_fatal`, that is the
        result of a task that kills its process even when it runs alone, and the others go on.
        """
        waiting = {key: index for index, key in enumerate(keys)}
        for line in read_journal(journal) if journal else ():
            try:
                key, result = json.loads(line)
            except (ValueError, TypeError):
                continue  # the line that was being written at the interruption
            if key in waiting:
                yield waiting.pop(key), result
        if done := len(keys) - len(waiting):
            stage = f"{stage}, resumed after {done:,} steps"
        results = self._surviving(stage, list(waiting.values()), task_for, if_fatal)
        for (key, index), result in zip(waiting.items(), results, strict=True):
            if journal:
                add_to_journal(journal, json.dumps([key, result]))
            yield index, result

    def _surviving(
        self,
        stage: str,
        indices: Sequence[int],
        task_for: Callable[[int], Callable[[], Any]],
        if_fatal: Any,
    ) -> Iterator[Any]:
        left = deque(indices)
        while left:
            try:
                for result in self.stream(stage, map(task_for, list(left)), len(left)):
                    left.popleft()
                    yield result
            except WorkerLost:
                if if_fatal is None:
                    raise
                # The pool cannot say which task it was, so the likely ones run one at a time.
                for _ in range(min(len(left), 2 * effective_n_jobs(self.jobs))):
                    yield self._alone(task_for(left.popleft()), if_fatal)

    def _alone(self, task: Callable[[], Any], if_fatal: Any) -> Any:
        try:
            with self._pool(self.jobs) as pool:
                return list(pool([_call(task, current_spelling())]))[0]  # noqa: RUF015 (drain it)
        except WorkerLost:
            return if_fatal

    def stream(
        self, stage: str, tasks: Iterable[Callable[[], Result]], total: int
    ) -> Iterator[Result]:
        """Like `run`, but each result as soon as it and those before it are ready."""
        if not total:
            return
        tell, spelling = self.progress or (lambda *_: None), current_spelling()
        tell(stage, 0, total)
        # One thread a task, in this process too: sums then round the same way everywhere.
        with threadpool_limits(1), self._pool(self.jobs if total > 1 else 1) as pool:
            for done, result in enumerate(pool(_call(task, spelling) for task in tasks), 1):
                tell(stage, done, total)
                yield result

    @contextmanager
    def _pool(self, jobs: int) -> Iterator[Parallel]:
        # Batches sized on quick tasks would hold back slow ones' progress and journal entries.
        in_order: dict[str, Any] = {"return_as": "generator", "batch_size": 1}
        if self.scheduler is None:
            try:
                with parallel_config(
                    "loky", inner_max_num_threads=1, initializer=_end_with, initargs=(os.getpid(),)
                ):
                    yield Parallel(jobs, **in_order)
            except TerminatedWorkerError:
                raise WorkerLost(
                    "A worker process died: it ran out of memory, or a library crashed. Run "
                    f"it again with fewer {option('jobs')}: reproduce keeps what is finished."
                ) from None
        else:
            from phonara.core.dask_backend import dask_backend  # it needs the extra

            with dask_backend(self.scheduler) as backend:
                yield Parallel(-1, backend, **in_order)


@delayed
def _call(task: Callable[[], Any], spelling: dict[str, Any]) -> Any:
    with spelled(**spelling):
        return task()


def _end_with(parent: int) -> None:
    """A parent that is killed outright cannot stop its workers."""

    def watch() -> None:
        while parent in (each.pid for each in psutil.Process().parents()):
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
