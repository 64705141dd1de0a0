"""Which kind of outcome a user means."""

from phonara.cohort.cohort import Cohort
from phonara.cohort.roles import Role
from phonara.cohort.vocabulary import names_classes
from phonara.core.errors import PhonaraError
from phonara.core.prose import count, listing, quoted
from phonara.core.spelling import option
from phonara.validate.outcomes.binary import Binary
from phonara.validate.outcomes.outcome import Outcome
from phonara.validate.outcomes.score import Score

_MOST_CODES = 10


def define_outcome(
    cohort: Cohort, target: str, above: float | None = None, positive: str | None = None
) -> Outcome:
    column, source = cohort.find(target), cohort.origin.source
    if cohort.roles[column] in (Role.PERSON, Role.FILE) or cohort.table[column].dtype.kind == "M":
        outcomes = listing(map(quoted, cohort.columns(Role.OUTCOME))) or "a score or a diagnosis"
        raise PhonaraError(f"{source}: {quoted(column)} is not an outcome. Try {outcomes}.")
    if above is not None and positive is not None:
        raise PhonaraError(
            f"{option('above')} and {option('positive')} both say what is positive. Give one."
        )
    labels = cohort.labels(column)
    if len(labels) < 2:
        held = f"only {quoted(labels[0])}" if labels else "no values"
        raise PhonaraError(
            f"{source}: {quoted(column)} has {held}, so there is nothing to predict."
        )
    if above is not None:
        return Binary.cut(cohort, column, above)
    if positive is not None or len(labels) == 2:
        return Binary.of(cohort, column, positive)
    is_coded = len(labels) <= _MOST_CODES and all(each.lstrip("-").isdigit() for each in labels)
    if cohort.is_numeric(column) and not (is_coded and names_classes(column)):
        return Score(column)
    remedy = "If it is a score, add 'score' to its name" if is_coded else "Correct any misspelling"
    raise PhonaraError(
        f"{source}: {quoted(column)} has {count(len(labels), 'class', 'classes')} "
        f"({listing(map(quoted, labels))}). {remedy}, or set one class against the rest with "
        f"{option('positive', 'LABEL')}."
    )
