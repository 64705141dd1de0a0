"""Work in other processes: Praat holds the interpreter's lock, and a decoder may crash."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from multiprocessing.connection import wait
from pathlib import Path
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

from phonara.core.errors import Rejection

Result = TypeVar("Result")


class Pool:
    """Processes that end with the server, however it ends, and are replaced if one of them dies."""

    def __init__(self, size: int) -> None:
        self._size, self._lock = size, threading.Lock()
        self._start()

    def _start(self) -> None:
        context = multiprocessing.get_context("spawn")
        self._lifeline, self._held = context.Pipe(duplex=False)
        self._executor = ProcessPoolExecutor(self._size, context, _serve_until, (self._lifeline,))

    def submit(self, work: Callable[..., Result], *arguments: Any) -> "Future[Result]":
        with self._lock:
            try:
                return self._executor.submit(_on_one_thread, work, *arguments)
            except BrokenProcessPool:
                self._start()
                return self._executor.submit(_on_one_thread, work, *arguments)

    def close(self) -> None:
        """At once, whatever is running."""
        self._held.close()
        self._executor.shutdown(cancel_futures=True)


def _serve_until(lifeline: Any) -> None:
    def watch() -> None:
        wait([lifeline])
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


def _on_one_thread(work: Callable[..., Result], *arguments: Any) -> Result:
    with threadpool_limits(1):
        return work(*arguments)


def warm_up() -> None:
    """So that the first patient does not wait for imports and the compiler."""
    from phonara.tasks.vowel import TASK as VOWEL
    from phonara.voice.synthesis import synthesise

    VOWEL.measure_recording(synthesise(duration_s=1.5, rate_hz=16_000))


def measure(path: Path) -> dict[str, Any]:
    from phonara.tasks.vowel import TASK as VOWEL

    return VOWEL.measure_file(path)


def picture(path: Path, measures: dict[str, Any]) -> bytes | None:
    from phonara.report.recordings import draw_recording

    return draw_recording(path, measures)


def as_wav(path: Path) -> bytes | None:
    """Every browser plays that, and it can hold nothing but sound."""
    from phonara.voice.decode import decode
    from phonara.voice.encode import encode

    try:
        return encode(decode(path))
    except Rejection:
        return None
