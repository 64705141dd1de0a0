"""Measuring the stored sounds again, behind the pages."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from typing import Any

from phonara.clinic.database import Store
from phonara.core.errors import PhonaraError
from phonara.web.background import Pool
from phonara.workflows.remeasuring import remeasure


class Remeasuring:
    """One run at a time. A server that stops leaves the rest for the next."""

    def __init__(self) -> None:
        self.done, self.total, self.outcome = 0, 0, ""
        self._running = threading.Lock()

    @property
    def is_running(self) -> bool:
        return self._running.locked()

    def start(self, store: Store, pool: Pool, by: str) -> None:
        if self._running.acquire(blocking=False):
            self.done, self.total = 0, 0
            self.outcome = "Measuring again stopped early. Start it again to do the rest."
            threading.Thread(target=self._run, args=(store, pool, by), daemon=True).start()

    def _run(self, store: Store, pool: Pool, by: str) -> None:
        def counted(stage: str, total: int, call_for: Callable[[int], Any]) -> Iterator[Any]:
            self.total = total
            for result in pool.in_turn(stage, total, call_for):
                self.done += 1
                yield result

        try:
            self.outcome = str(remeasure(store, by, counted))
        except (PhonaraError, CancelledError) as error:
            self.outcome += f" {error}"
        finally:
            self._running.release()
