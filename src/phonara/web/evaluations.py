"""Tables that staff drop in to be evaluated. They last until deleted, or until the server stops."""

import json
import secrets
import shutil
from concurrent.futures import Future
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import phonara
from phonara.core.errors import PhonaraError
from phonara.core.files import write_atomically
from phonara.web.background import Pool

MAX_JOBS = 20


@dataclass(eq=False)
class Job:
    key: str
    name: str
    table: Path
    reading: dict[str, Any] = field(default_factory=dict)
    summary: str = ""
    outcomes: list[str] = field(default_factory=list)
    run: "Future[str] | None" = None

    @property
    def report(self) -> Path:
        return self.table.parent.parent / "report.html"

    def state(self) -> dict[str, Any]:
        if self.run is None:
            return {"stage": "new"}
        if not self.run.done():
            progress = self.report.with_name("progress.json")
            told = (
                json.loads(progress.read_bytes())
                if progress.exists()
                else {"words": "Waiting", "done": 0, "total": 1}
            )
            return {"stage": "running", **told}
        if (error := self.run.exception()) is None:
            return {"stage": "done", "words": self.run.result()}
        words = (
            str(error) if isinstance(error, PhonaraError) else "It stopped unexpectedly. Try again."
        )
        return {"stage": "failed", "words": self.named(words)}

    def named(self, message: str) -> str:
        """With the file called what its owner calls it."""
        return message.replace(str(self.table), self.name)


class Evaluations:
    def __init__(self, folder: Path) -> None:
        self._folder, self._pool = folder, Pool(1)
        self.jobs: dict[str, Job] = {}

    def add(self, name: str) -> Job:
        if len(self.jobs) >= MAX_JOBS:
            raise PhonaraError(f"There are already {MAX_JOBS} tables here. Delete one.")
        key = secrets.token_hex(8)
        (self._folder / key / "in").mkdir(0o700, parents=True)
        self.jobs[key] = Job(key, name, self._folder / key / "in" / name)
        return self.jobs[key]

    def start(self, job: Job, question: dict[str, Any]) -> None:
        if job.state()["stage"] != "running":
            job.report.with_name("progress.json").unlink(missing_ok=True)
            job.run = self._pool.submit(_evaluate, job.table, job.reading, question, job.report)

    def delete(self, key: str) -> None:
        """A running job stops at its next step, when it finds its folder gone."""
        if job := self.jobs.pop(key, None):
            if job.run:
                job.run.cancel()
            shutil.rmtree(self._folder / key, ignore_errors=True)

    def close(self) -> None:
        self._pool.close()


def _evaluate(table: Path, reading: dict[str, Any], question: dict[str, Any], report: Path) -> str:
    def tell(words: str, done: int, total: int) -> None:
        write_atomically(
            report.with_name("progress.json"),
            json.dumps({"words": words, "done": done, "total": total}),
        )

    result = phonara.evaluate(phonara.read(table, **reading), progress=tell, **question)
    tell("Drawing the report", 0, 1)
    phonara.write_report(result, report)
    return result.verdict
