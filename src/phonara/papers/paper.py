"""What a paper's module says: its claims, its protocol and its methods."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from phonara.core.errors import PhonaraError
from phonara.core.measure import plain_name
from phonara.core.prose import listing, quoted, suggestion
from phonara.models.inspection.plot_data import Exhibit
from phonara.models.setting import Setting
from phonara.papers.claims import Claim, Method, Problem, Variant
from phonara.papers.results import Entry, Kind, Results
from phonara.papers.trials import Trial
from phonara.validate.baselines import BASELINE, DEMOGRAPHICS, MEDIAN
from phonara.validate.comparison import OWN, build_candidates
from phonara.validate.crossval import Candidate, Resampling
from phonara.validate.study import Study


def claims(
    source: str, problem: Problem, metrics: str, rows: Mapping[str, Sequence[float | None]]
) -> list[Claim]:
    """A table of a paper: for each method, a figure or None for each of the spaced `metrics`."""
    return [
        Claim(source, problem, method, metric, figure)
        for method, figures in rows.items()
        for metric, figure in zip(metrics.split(), figures, strict=True)
        if figure is not None
    ]


@dataclass(frozen=True)
class Paper:
    name: str
    citation: str
    claims: Sequence[Claim]
    methods: Mapping[str, Method]
    """By the names in the claims."""
    protocol: str
    protocol_assumed: bool
    folds: tuple[int, int]
    """Repeats and folds."""
    quick_folds: tuple[int, int]
    quick_savings: str
    variants: Sequence[Variant] = ()
    datasets: Mapping[str, str] = field(default_factory=dict)
    """The public data set for each name of the paper's that is not one."""
    showcase: Sequence[str] = ()
    """The methods that the report looks into."""
    exhibits: Sequence[Callable[[Results], list[Exhibit]]] = ()
    has_grid: bool = False

    def methods_named(self, names: Sequence[str]) -> list[str]:
        """The methods that these names mean, the paper's or the catalogue's; all, if none."""
        found: set[str] = set()
        for name in names:
            own = [title for title in self.methods if plain_name(title) == plain_name(name)]
            same = [title for title, each in self.methods.items() if each.model == name.casefold()]
            if not (own or same):
                models = dict.fromkeys(each.model for each in self.methods.values())
                raise PhonaraError(
                    f"{self.name} has no method "
                    f"{quoted(name)}.{suggestion(name, [*self.methods, *models])} Give the paper's "
                    f"name for one, or one of {listing(models, most=30)}."
                )
            found.update(own or same)
        return [title for title in self.methods if title in found or not names]


def plan_entries(
    paper: Paper,
    methods: Sequence[str],
    problem: Problem,
    study: Study,
    setting: Setting,
    resampling: Resampling,
) -> list[Entry]:
    """What is to be run for one problem."""

    def entry(kind: Kind, candidate: Candidate, variant: Variant | None = None) -> Entry:
        return Entry(problem, candidate.name, kind, Trial(study, candidate, resampling), variant)

    entries = [
        entry("baseline" if part == OWN else "reference", candidate)
        for (name, part), candidate in build_candidates(study, {}).items()
        if name in (BASELINE, MEDIAN, DEMOGRAPHICS)
    ]
    claimed = {claim.method for claim in paper.claims if claim.problem == problem} & set(methods)
    for title in filter(claimed.__contains__, methods):
        entries.append(
            entry("method", Candidate(title, paper.methods[title].build(setting), study.X))
        )
    for variant in (each for each in paper.variants if each.method in claimed):
        estimator = (variant.build or paper.methods[variant.method].build)(setting)
        X = variant.inputs(study, setting) if variant.inputs else study.X
        entries.append(entry("variant", Candidate(variant.title, estimator, X), variant))
    return entries
