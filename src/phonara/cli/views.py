"""Results as a terminal shows them."""

from __future__ import annotations

from typing import TYPE_CHECKING

from phonara.cli.terminal import show, show_findings, show_table, tell
from phonara.cohort.roles import Role
from phonara.core.prose import count, count_people, figure, interval, listing, yes_or_no

if TYPE_CHECKING:
    from phonara.cohort.cohort import Cohort
    from phonara.validate.comparison import ModelResult
    from phonara.validate.evaluation import Evaluation
    from phonara.workflows.inspecting import Inspection


def tell_roles(cohort: Cohort) -> None:
    tell(cohort.describe())
    for role in Role:
        if columns := cohort.columns(role):
            tell(f"  {role}: {listing(columns, most=6)}")
    tell_notes(cohort)


def tell_notes(cohort: Cohort) -> None:
    for note in cohort.notes:
        tell(note)


def show_inspection(inspection: Inspection) -> None:
    cohort, means = inspection.cohort, inspection.means
    show(cohort.describe(), "bold")
    rows = []
    for name, role in cohort.roles.items():
        known = cohort.table[name].dropna()
        if name in means:
            holds = f"{known.min():.4g} to {known.max():.4g}, mean {means[name]:.4g}"
        elif known.dtype.kind == "M" and len(known):
            holds = f"{known.min():%Y-%m-%d} to {known.max():%Y-%m-%d}"
        else:
            holds = listing((label[:24] for label in known.astype("str").unique()), most=3)
        rows.append((name, role, cohort.rows - len(known) or "", holds))
    show_table(("column", "role", "empty", "holds"), rows)
    show()
    show_findings(inspection.findings)
    if not inspection.findings:
        show("Nothing odd was found.")


def show_evaluation(evaluation: Evaluation) -> None:
    study, primary = evaluation.study, evaluation.metric
    metrics, secondary = study.outcome.metrics, study.outcome.secondary

    def second(result: ModelResult) -> str:
        if secondary:
            return figure(result.scores[secondary].value)
        # An MAE's verdict rests on the paired gain, which its own interval does not show.
        return interval(result.gain) if result.gain else ""

    show(evaluation.verdict, "bold")
    show()
    titles = ["model", f"{metrics[primary].title} (95% CI)", "per\nperson"]
    titles += [metrics[secondary].title.replace(" ", "\n") if secondary else "gain (95% CI)"]
    titles += ["beats\nbaseline", "adds to\nage, sex"]
    rows = [
        (
            name,
            interval(result.scores[primary]),
            figure(result.person_scores[primary].value),
            second(result),
            yes_or_no(result.beats_baseline if result.gain else None),
            yes_or_no(result.adds_to_demographics if result.added_gain else None),
        )
        for name, result in evaluation.models.items()
    ]
    show_table(titles, rows)
    show()
    simulated = "simulated " if study.cohort.is_simulated else ""
    show(
        f"{count(len(study.y), simulated + 'recording')} of {count_people(study.people)}, "
        f"{count(len(study.inputs), 'input')}; {evaluation.design}."
    )
    if intervals := evaluation.models[evaluation.best].intervals:
        show(
            f"{evaluation.best}'s {intervals.level:.0%} intervals are {figure(intervals.width)} "
            f"wide and cover {intervals.covered:.0%} of a new person's recordings on average. "
            + intervals.spread
        )
    for name, selection in evaluation.selections.items():
        show(f"{name}: {selection} Most often: {listing(selection.shares)}.")
    show()
    show_findings(evaluation.findings)
