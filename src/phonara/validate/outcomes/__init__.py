"""What is predicted. Each kind of outcome is one module here, and is found by being here."""

from phonara.core.discovery import members
from phonara.validate.outcomes.outcome import Outcome


def all_kinds() -> dict[str, type[Outcome]]:
    return {each.kind: each for each in members(__name__, "OUTCOME")}
