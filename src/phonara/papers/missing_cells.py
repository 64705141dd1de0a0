"""The imputation experiment: a tenth of the cells are removed at random, and imputed."""

import numpy as np
from sklearn.impute import SimpleImputer

from phonara.learn import SVDImputer
from phonara.models.inspection.plot_data import Exhibit
from phonara.models.setting import Setting
from phonara.papers.reproduction import Reproduction
from phonara.validate.study import Study

_SHARE_MISSING = 0.1


def with_cells_missing(study: Study, setting: Setting) -> np.ndarray:
    removed = np.random.default_rng([setting.seed, 2]).random(study.X.shape) < _SHARE_MISSING
    return np.where(removed, np.nan, study.X)


def imputation_errors(reproduction: Reproduction) -> list[Exhibit]:
    problem = next(iter(reproduction.results))
    study = reproduction.study(problem)
    incomplete = with_cells_missing(study, reproduction.setting(problem))
    folds, rows = reproduction.resampling.assign(study)[0], []
    imputers = {
        "SVD": SVDImputer(),
        "Mean": SimpleImputer(),
        "Median": SimpleImputer(strategy="median"),
    }
    for name, imputer in imputers.items():
        filled = incomplete.copy()
        for test in (folds == fold for fold in np.unique(folds)):
            filled[test] = imputer.fit(incomplete[~test]).transform(incomplete[test])
        errors = ((filled - study.X) / study.X.std(axis=0))[np.isnan(incomplete)]
        rows.append((name, f"{np.abs(errors).mean():.2f}", f"{np.sqrt((errors**2).mean()):.2f}"))
    caption = (
        f"{_SHARE_MISSING:.0%} of the cells were removed at random, and each person's were imputed "
        "from the other people's data. Errors are in standard deviations of the measure."
    )
    return [Exhibit("Imputation error", caption, columns=("Imputer", "MAE", "RMSE"), rows=rows)]
