"""What users are told when something is wrong: an error that stops, or a finding that does not."""

from dataclasses import dataclass
from typing import Literal


class PhonaraError(ValueError):
    """Bad input or usage. The message names the file, the place, the cause and the remedy."""


@dataclass(frozen=True)
class Finding:
    """Something a study's author should know. `code` is stable; `message` is for people."""

    code: str
    message: str
    level: Literal["warning", "note"] = "warning"


class Bug(RuntimeError):
    """A fault in Phonara or a library, which must never be put down to the user's input."""


class WorkerLost(PhonaraError):
    """A process died in the middle of a job."""


class Rejection(PhonaraError):
    """A recording or a picture that gives no measures. The message says what to do."""
