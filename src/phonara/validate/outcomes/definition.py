"""Which kind of outcome a user means."""

from collections.abc import Sequence

from phonara.cohort.classes import synonyms
from phonara.cohort.cohort import Cohort
from phonara.cohort.roles import Role
from phonara.cohort.vocabulary import names_classes, names_rating
from phonara.core.errors import PhonaraError
from phonara.core.prose import listing, quoted, quoted_list
from phonara.core.spelling import option
from phonara.validate.outcomes import all_kinds
from phonara.validate.outcomes.binary import Binary
from phonara.validate.outcomes.categorical import MOST_CODES
from phonara.validate.outcomes.classes import Classes
from phonara.validate.outcomes.outcome import Outcome
from phonara.validate.outcomes.score import Score
from phonara.validate.outcomes.stages import Stages, evident_ranks


def define_outcome(
    cohort: Cohort,
    target: str,
    above: float | None = None,
    positive: str | None = None,
    kind: str | None = None,
    order: Sequence[object] | str | None = None,
) -> Outcome:
    column, source = cohort.find(target), cohort.origin.source
    if cohort.roles[column] in (Role.PERSON, Role.FILE) or cohort.table[column].dtype.kind == "M":
        outcomes = quoted_list(cohort.columns(Role.OUTCOME)) or "a score or a diagnosis"
        raise PhonaraError(f"{source}: {quoted(column)} is not an outcome. Try {outcomes}.")
    kind = _stated_kind(kind, above=above, positive=positive, order=order)
    labels = cohort.labels(column)
    if len(labels) < 2:
        held = f"only {quoted(labels[0])}" if labels else "no values"
        raise PhonaraError(
            f"{source}: {quoted(column)} has {held}, so there is nothing to predict."
        )
    if above is not None:
        return Binary.cut(cohort, column, above)
    if order is not None:
        return Stages.of(cohort, column, order.split(",") if isinstance(order, str) else order)
    if positive is not None or (len(labels) == 2 and kind in (None, Classes.kind)):
        return Binary.of(cohort, column, positive)
    if kind:
        return all_kinds()[kind].of(cohort, column)
    is_rated = names_rating(column) and not cohort.is_numeric(column)
    if column in cohort.orders or evident_ranks(labels, with_numbers=is_rated):
        return Stages.of(cohort, column)
    is_coded = len(labels) <= MOST_CODES and all(each.lstrip("-").isdigit() for each in labels)
    if cohort.is_numeric(column) and not (is_coded and names_classes(column)):
        return Score(column)
    if alike := synonyms(labels):
        raise PhonaraError(
            f"{source}: {quoted(column)} has {quoted_list(alike)}, which may be one "
            f"class. Label them alike, or keep them apart with {option('kind', Classes.kind)}."
        )
    return Classes.of(cohort, column)


def _stated_kind(kind: str | None, **options: object) -> str | None:
    kind = None if kind is None else str(kind).casefold()
    if kind and kind not in all_kinds():
        kinds = listing(sorted(all_kinds().keys() - {Binary.kind}), 10)
        raise PhonaraError(f"{option('kind')} takes one of {kinds}, not {quoted(kind)}.")
    given = [name for name, value in options.items() if value is not None]
    suited = (Stages.kind,) if "order" in given else (Classes.kind, Binary.kind)
    said = list(map(option, given))
    if given and kind and kind not in suited:
        said.append(option("kind", kind))
    if len(said) > 1:
        raise PhonaraError(f"{listing(said)} define different outcomes. Give one of them.")
    return kind
