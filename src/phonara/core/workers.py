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
"""Called with a stage's name, the calls done and their total."""


@dataclass(frozen=True)
class Workers:
    """How many processes to use (-1: one a core) or which Dask cluster, and a progress callback."""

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

    def run(self, stage: str, calls: Sequence[Callable[[], Result]]) -> list[Result]:
        """The calls' results, in order."""
        return list(self.stream(stage, calls, len(calls)))

    def resume(
        self,
        stage: str,
        keys: Sequence[str],
        call_for: Callable[[int], Callable[[], Any]],
        journal: Path | None,
        if_fatal: Any = None,
    ) -> Iterator[tuple[int, Any]]:
        """Each key's index and result, in no set order. Results must be fit for JSON.

        Those in the journal are not computed again, and each new one is added to it at once.
        The caller deletes the journal when the results are safe. With `if_fatal`, that is the
        result of a call that kills its process even when it runs alone, and the others go on.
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
        results = self._stream_isolating_crashes(stage, list(waiting.values()), call_for, if_fatal)
        for (key, index), result in zip(waiting.items(), results, strict=True):
            if journal:
                add_to_journal(journal, json.dumps([key, result]))
            yield index, result

    def _stream_isolating_crashes(
        self,
        stage: str,
        indices: Sequence[int],
        call_for: Callable[[int], Callable[[], Any]],
        if_fatal: Any,
    ) -> Iterator[Any]:
        pending = deque(indices)
        while pending:
            try:
                for result in self.stream(stage, map(call_for, list(pending)), len(pending)):
                    pending.popleft()
                    yield result
            except WorkerLost:
                if if_fatal is None:
                    raise
                # The pool cannot say which call it was, so the likely ones run one at a time.
                for _ in range(min(len(pending), 2 * effective_n_jobs(self.jobs))):
                    yield self._run_alone(call_for(pending.popleft()), if_fatal)

    def _run_alone(self, call: Callable[[], Any], if_fatal: Any) -> Any:
        try:
            with self._pool(self.jobs) as pool:
                [result] = pool([delayed(call_spelled)(call, current_spelling())])
                return result
        except WorkerLost:
            return if_fatal

    def stream(
        self, stage: str, calls: Iterable[Callable[[], Result]], total: int
    ) -> Iterator[Result]:
        """Like `run`, but each result as soon as it and those before it are ready."""
        if not total:
            return
        report, spelling = self.progress or (lambda *_: None), current_spelling()
        report(stage, 0, total)
        batch = (delayed(call_spelled)(call, spelling) for call in calls)
        # One thread a call, in this process too: sums then round the same way everywhere.
        with threadpool_limits(1), self._pool(self.jobs if total > 1 else 1) as pool:
            for done, result in enumerate(pool(batch), 1):
                report(stage, done, total)
                yield result

    @contextmanager
    def _pool(self, jobs: int) -> Iterator[Parallel]:
        # Batches sized on quick calls would hold back slow ones' progress and journal entries.
        in_order: dict[str, Any] = {"return_as": "generator", "batch_size": 1}
        if self.scheduler is None:
            try:
                with parallel_config(
                    "loky",
                    inner_max_num_threads=1,
                    initializer=end_with_parent,
                    initargs=(os.getpid(),),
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


def call_spelled(call: Callable[[], Result], spelling: dict[str, Any]) -> Result:
    """In a worker, so that its messages name options as its parent's would."""
    with spelled(**spelling):
        return call()


def end_with_parent(parent: int) -> None:
    """A worker's initializer. loky's workers outlive a parent that is killed outright."""

    def watch() -> None:
        while parent in (each.pid for each in psutil.Process().parents()):
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
