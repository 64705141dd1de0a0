"""Sathiya et al.: recursive feature elimination by a random forest, on the Oxford table."""

from functools import partial

from scipy.stats import spearmanr
from sklearn.base import BaseEstimator

from phonara.learn import ForestRFE
from phonara.models.catalogue import selective
from phonara.models.inspection.plot_data import Exhibit
from phonara.models.setting import QUICK_EPOCHS, Setting
from phonara.papers.paper import Method, Paper, Problem, claims
from phonara.papers.reproduction import Reproduction

OXFORD = Problem("oxford", "status")

_CLAIMS = [
    *claims(
        "Table 3",
        OXFORD,
        "accuracy sensitivity specificity",
        {
            "RF-RFE, 5 features": [0.91, 0.88, 0.93],
            "RF-RFE, 10 features": [0.96, 0.95, 0.98],
            "RF-RFE, 22 features": [0.94, 0.91, 0.96],
        },
    ),
    *claims(
        "Table 4",
        OXFORD,
        "accuracy sensitivity specificity",
        {
            "RF-RFE": [0.9629, 0.95, 0.975],
            "RF": [0.9128, 0.8833, 0.9321],
            "SVM": [0.9435, 0.905, 0.9621],
            "BPNN": [0.9333, 0.9276, 0.9833],
        },
    ),
]

# Table 2, best first, by the columns' names in the table.
_RANKING = """MDVP:Flo(Hz) MDVP:Fhi(Hz) MDVP:Fo(Hz) DFA PPE spread1 Shimmer:DDA NHR spread2
MDVP:Shimmer(dB) RPDE D2 Shimmer:APQ3 MDVP:APQ HNR MDVP:Jitter(%) Jitter:DDP MDVP:PPQ MDVP:RAP
MDVP:Shimmer MDVP:Jitter(Abs) Shimmer:APQ5""".split()  # noqa: SIM905


def _one_at_a_time(n_features: int | None, setting: Setting) -> BaseEstimator:
    return selective.rf_rfe(setting, n_features=n_features, step=0)


def _rankings(reproduction: Reproduction) -> list[Exhibit]:
    study = reproduction.study(OXFORD)
    elimination = ForestRFE(1, step=0, n_estimators=50, random_state=reproduction.resampling.seed)
    ranking = elimination.fit(study.X, study.y).ranking_
    ranks = {each.name: rank for each, rank in zip(study.inputs, ranking, strict=True)}
    rows = [(name, place, ranks[name]) for place, name in enumerate(_RANKING, 1)]
    agreement = spearmanr([row[1:] for row in rows]).statistic
    caption = f"Ours is from all the rows. Spearman's correlation of the two is {agreement:.2f}."
    columns = ("Input", "The paper's", "Ours")
    return [Exhibit("The paper's ranking and ours", caption, columns=columns, rows=rows)]


PAPER = Paper(
    name="rf-rfe",
    citation=(
        "Sathiya, Reenadevi and Sathiyabhama. Random forest classifier based detection of "
        "Parkinson's disease."
    ),
    claims=_CLAIMS,
    methods={
        **{
            f"RF-RFE, {n} features": Method("rf-rfe", partial(_one_at_a_time, n))
            for n in (5, 10, 22)
        },
        "RF-RFE": Method("rf-rfe", partial(_one_at_a_time, None)),
        "RF": Method("random-forest"),
        "SVM": Method("svm"),
        "BPNN": Method("nn"),
    },
    protocol=(
        "The paper states no test split, so 10-fold cross-validation with recordings split at "
        "random is assumed. Its RF-RFE has 10 inputs, the number that scored best; ours chooses "
        "the number inside each fold."
    ),
    protocol_assumed=True,
    folds=(3, 10),
    quick_folds=(1, 10),
    quick_savings=f"1 repeat, not 3; 15 trees to rank by, not 50; {QUICK_EPOCHS} epochs, not 200",
    showcase=["RF-RFE"],
    exhibits=[_rankings],
)
