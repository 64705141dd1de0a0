"""Nilashi, Ibrahim and Ahani (2016): EM clusters, PCA in each, then ANFIS or SVR."""

from functools import partial
from typing import Any

from sklearn.preprocessing import scale

from phonara.learn import EMClusters, KernelSVR
from phonara.models import learners
from phonara.models.catalogue import clustered, general
from phonara.models.entry import Build
from phonara.models.inspection.plot_data import Exhibit, Plot, Series
from phonara.models.setting import QUICK_EPOCHS, Setting
from phonara.papers.gaps import no_voice, with_age_sex_and_day
from phonara.papers.paper import Method, Paper, Problem, Variant, claims
from phonara.papers.reproduction import Reproduction
from phonara.papers.showcase import roc_curves

MOTOR, TOTAL = Problem("telemonitoring", "motor_UPDRS"), Problem("telemonitoring", "total_UPDRS")
OXFORD = Problem("oxford", "status")

_CLAIMS = [
    *claims(
        "Table 10",
        MOTOR,
        "mae r2",
        {
            "PCA-NN": [0.861, 0.721],
            "PCA-ANFIS": [0.662, 0.791],
            "PCA-SVR": [0.611, 0.825],
            "EM-PCA-ANFIS": [0.585, 0.887],
            "EM-PCA-SVR": [0.4721, 0.977],
        },
    ),
    *claims(
        "Table 10",
        TOTAL,
        "mae r2",
        {
            "PCA-NN": [0.841, 0.745],
            "PCA-ANFIS": [0.634, 0.812],
            "PCA-SVR": [0.599, 0.831],
            "EM-PCA-ANFIS": [0.532, 0.923],
            "EM-PCA-SVR": [0.4431, 0.991],
        },
    ),
    *claims(
        "Figure 14",
        OXFORD,
        "auc",
        {
            "EM-PCA-SVM": [0.9972],
            "EM-PCA-ANFIS": [0.982],
            "SVM": [0.9623],
            "ANFIS": [0.848],
        },
    ),
]


def _clusters(setting: Setting) -> int:
    """The paper's numbers, for Oxford and for Telemonitoring."""
    return setting.pick(13, 3)


def _em_pca(learner: Build) -> Build:
    return lambda setting: clustered.em_pca(learner, setting, _clusters(setting))


def _svr(**kernel: Any) -> Build:
    return lambda _: KernelSVR(C=0.01, **kernel)


_anfis = partial(learners.anfis, patience=None)


def _aic_curves(reproduction: Reproduction) -> list[Exhibit]:
    panels = []
    for problem in {each.dataset: each for each in reproduction.results}.values():
        setting, X = reproduction.setting(problem), scale(reproduction.study(problem).X)
        curve = Series("", *EMClusters(min_groups=0, random_state=setting.seed).fit(X).aic_.T)
        panels.append(Plot("Clusters", "AIC", [curve], problem.dataset, _clusters(setting)))
    caption = (
        "AIC of the mixture on all the standardised measures; lower is better. The dashed line is "
        "the paper's choice, which is used here regardless of the curve."
    )
    return [Exhibit("The number of clusters", caption, panels)]


def _oxford_curves(reproduction: Reproduction) -> list[Exhibit]:
    is_run = OXFORD in reproduction.results
    return [roc_curves(reproduction.of_kind(OXFORD, "method"))] if is_run else []


PAPER = Paper(
    name="em-pca",
    citation=(
        "Nilashi, Ibrahim and Ahani (2016). Accuracy improvement for predicting Parkinson's "
        "disease progression. Scientific Reports 6:34181."
    ),
    claims=_CLAIMS,
    methods={
        "PCA-NN": Method("pca-nn"),
        "PCA-ANFIS": Method("pca-anfis", partial(clustered.after_pca, _anfis)),
        "PCA-SVR": Method("pca-svr", partial(clustered.after_pca, _svr())),
        "EM-PCA-ANFIS": Method("em-pca-anfis", _em_pca(_anfis), reported_s=1739),
        "EM-PCA-SVR": Method("em-pca-svr", _em_pca(_svr()), reported_s=272),
        "EM-PCA-SVM": Method("em-pca-svm", _em_pca(learners.svm)),
        "SVM": Method("svm"),
        "ANFIS": Method("anfis", partial(general.anfis, patience=None)),
    },
    protocol="The paper uses 10 × 10-fold cross-validation, with recordings split at random.",
    protocol_assumed=False,
    folds=(10, 10),
    quick_folds=(1, 10),
    quick_savings=f"1 repeat, not 10, and {QUICK_EPOCHS} epochs, not 200",
    variants=[
        Variant(
            "EM-PCA-SVR with C tuned", "EM-PCA-SVR", _em_pca(learners.svm), may_explain_gap=True
        ),
        Variant(
            "EM-PCA-SVR with C tuned, and age, sex and day as inputs",
            "EM-PCA-SVR",
            _em_pca(learners.svm),
            with_age_sex_and_day,
            may_explain_gap=True,
        ),
        no_voice("EM-PCA-SVR"),
        Variant("EM-PCA-SVR, linear kernel", "EM-PCA-SVR", _em_pca(_svr(kernel="linear"))),
        *(
            Variant(
                f"EM-PCA-SVR, polynomial of degree {degree}",
                "EM-PCA-SVR",
                _em_pca(_svr(kernel="poly", degree=degree)),
            )
            for degree in (2, 3, 4)
        ),
        Variant("EM-PCA-SVR, sigmoid kernel", "EM-PCA-SVR", _em_pca(_svr(kernel="sigmoid"))),
        Variant(
            "EM-PCA-ANFIS, triangular sets",
            "EM-PCA-ANFIS",
            _em_pca(partial(_anfis, membership="triangular")),
        ),
    ],
    showcase=["EM-PCA-SVR", "EM-PCA-ANFIS"],
    exhibits=[_aic_curves, _oxford_curves],
)
