"""Nilashi et al. (2022): a consensus of clusterings, then PCA and bagged SVRs in each cluster."""

from functools import partial

from phonara.models.catalogue import CATALOGUE, general
from phonara.models.catalogue.clustered import ENSEMBLES
from phonara.models.setting import QUICK_EPOCHS
from phonara.papers.gaps import no_voice, with_age_sex_and_day
from phonara.papers.missing_cells import imputation_errors, with_cells_missing
from phonara.papers.paper import Method, Paper, Problem, Variant, claims
from phonara.papers.updating import update_against_refit

MOTOR, TOTAL = Problem("telemonitoring", "motor_UPDRS"), Problem("telemonitoring", "total_UPDRS")
_SOM, _EM, _ONE_SOM = (
    name.replace(" + ", "\N{THIN SPACE}+\N{THIN SPACE}")  # as printed
    for name in ("HGPA + SOM + SVR ensemble", "HGPA + EM + SVR ensemble", "SOM + SVR")
)

_CLAIMS = [
    *claims(
        "Table 3",
        MOTOR,
        "rmse mae ia pa adjusted_r2",
        {
            "SOM 2x3+2x4 / CSPA": [0.598, 0.4437, 0.9208, 0.9155, 0.8999],
            "SOM 2x3+2x4 / HGPA": [0.596, 0.4416, 0.9238, 0.92, 0.9019],
            "SOM 2x4+3x3+3x4 / Majority voting": [0.572, 0.4152, 0.9306, 0.9265, 0.9078],
            "SOM 2x4+3x3+3x4 / CSPA": [0.562, 0.415, 0.9309, 0.9266, 0.9085],
            "SOM 2x4+3x3+3x4 / HGPA": [0.554, 0.4116, 0.9335, 0.9277, 0.9139],
            "SOM 2x3+2x4+3x3+3x4 / CSPA": [0.5772, 0.4287, 0.9283, 0.9261, 0.9067],
            "SOM 2x3+2x4+3x3+3x4 / HGPA": [0.5756, 0.4286, 0.9287, 0.9263, 0.907],
            "EM 8+10 / CSPA": [0.6122, 0.4557, 0.9103, 0.908, 0.8904],
            "EM 8+10 / HGPA": [0.5974, 0.4521, 0.9118, 0.9092, 0.8963],
            "EM 8+10+12 / Majority voting": [0.5897, 0.4414, 0.9149, 0.9112, 0.8998],
            "EM 8+10+12 / CSPA": [0.5795, 0.4397, 0.9156, 0.9117, 0.901],
            "EM 8+10+12 / HGPA": [0.5789, 0.4287, 0.9173, 0.914, 0.9028],
            "EM 8+10+12+13 / CSPA": [0.5623, 0.4171, 0.9257, 0.9198, 0.9049],
            "EM 8+10+12+13 / HGPA": [0.5594, 0.4165, 0.9319, 0.9254, 0.913],
        },
    ),
    *claims(
        "Table 3",
        TOTAL,
        "rmse mae ia pa adjusted_r2",
        {
            "SOM 2x3+2x4 / CSPA": [0.6053, 0.4463, 0.9141, 0.9101, 0.8872],
            "SOM 2x3+2x4 / HGPA": [0.6016, 0.4432, 0.9166, 0.9104, 0.8928],
            "SOM 2x4+3x3+3x4 / Majority voting": [0.5756, 0.4269, 0.9207, 0.9173, 0.9043],
            "SOM 2x4+3x3+3x4 / CSPA": [0.57, 0.425, 0.923, 0.9203, 0.9043],
            "SOM 2x4+3x3+3x4 / HGPA": [0.5565, 0.4179, 0.9289, 0.924, 0.9058],
            "SOM 2x3+2x4+3x3+3x4 / CSPA": [0.5853, 0.4395, 0.9182, 0.9138, 0.8983],
            "SOM 2x3+2x4+3x3+3x4 / HGPA": [0.5799, 0.4376, 0.9193, 0.914, 0.9026],
            "EM 8+10 / CSPA": [0.6137, 0.4574, 0.9085, 0.9049, 0.8837],
            "EM 8+10 / HGPA": [0.6086, 0.4531, 0.9092, 0.9071, 0.8848],
            "EM 8+10+12 / Majority voting": [0.5921, 0.448, 0.912, 0.9081, 0.8872],
            "EM 8+10+12 / CSPA": [0.5912, 0.4466, 0.9135, 0.91, 0.8904],
            "EM 8+10+12 / HGPA": [0.5846, 0.4398, 0.9173, 0.9101, 0.8933],
            "EM 8+10+12+13 / CSPA": [0.5788, 0.437, 0.9216, 0.918, 0.8957],
            "EM 8+10+12+13 / HGPA": [0.5665, 0.4186, 0.9281, 0.9209, 0.9018],
        },
    ),
    *claims(
        "Table 4",
        MOTOR,
        "mae rmse r2",
        {
            "NN": [0.977, 2.3836, 0.7191],
            "MLR": [0.997, 2.4142, 0.6972],
            "SVR": [0.721, 1.4942, 0.8143],
            "ANFIS": [0.771, 1.7047, 0.7854],
            "HSLSSVR": [None, 0.8158, None],
            _ONE_SOM: [0.634, 0.5921, 0.8518],
            "DBN": [0.7645, 1.6112, 0.7914],
            _SOM: [0.554, 0.4116, 0.9139],
            _EM: [0.5594, 0.4165, 0.913],
        },
    ),
    *claims(
        "Table 4",
        TOTAL,
        "mae rmse r2",
        {
            "NN": [0.951, 2.3135, 0.7343],
            "MLR": [0.987, 2.3911, 0.7094],
            "SVR": [0.689, 1.4526, 0.8192],
            "ANFIS": [0.743, 1.6062, 0.7984],
            "HSLSSVR": [None, 0.8004, None],
            _ONE_SOM: [0.6421, 0.6039, 0.8421],
            "DBN": [0.7321, 1.5744, 0.7996],
            _SOM: [0.5565, 0.4179, 0.9058],
            _EM: [0.5665, 0.4186, 0.9018],
        },
    ),
]

_TABLE_3 = {ensemble.title: Method(name) for name, ensemble in ENSEMBLES.items()}

PAPER = Paper(
    name="cluster-ensemble",
    citation=(
        "Nilashi et al. (2022). Predicting Parkinson's disease progression: evaluation of ensemble "
        "methods in machine learning."
    ),
    claims=_CLAIMS,
    methods={
        **{each.method: _TABLE_3[each.method] for each in _CLAIMS if each.source == "Table 3"},
        "NN": Method("nn", reported_s=1072),
        "MLR": Method("mlr", reported_s=8954),
        "SVR": Method("svr", reported_s=6744),
        "ANFIS": Method("anfis", partial(general.anfis, patience=None), reported_s=1535),
        "HSLSSVR": Method("hslssvr"),
        _ONE_SOM: Method("som-svr", reported_s=539),
        "DBN": Method("dbn", reported_s=974),
        _SOM: Method("hgpa-som-svr", reported_s=417),
        _EM: Method("hgpa-em-svr", reported_s=372),
    },
    protocol=(
        "The paper states no test split, so 10-fold cross-validation with recordings split at "
        "random is assumed. Its Table 4 repeats two rows of Table 3 with MAE and RMSE swapped."
    ),
    protocol_assumed=True,
    folds=(1, 10),
    quick_folds=(1, 5),
    quick_savings=f"5 folds, not 10, and {QUICK_EPOCHS} epochs, not 200",
    variants=[
        Variant(
            f"{_SOM}, with age, sex and day as inputs",
            _SOM,
            None,
            with_age_sex_and_day,
            may_explain_gap=True,
        ),
        no_voice(_SOM),
        *(
            Variant(f"{best}, with 10% of cells missing", best, None, with_cells_missing)
            for best in (_SOM, _EM)
        ),
        Variant("Regression tree", "MLR", CATALOGUE["tree"].build),
    ],
    showcase=[_SOM, _EM],
    exhibits=[imputation_errors, partial(update_against_refit, _SOM)],
    has_grid=True,
)
