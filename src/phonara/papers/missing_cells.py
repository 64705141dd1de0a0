"""The experiment of removing a tenth of the cells, and filling them again."""

import numpy as np
from sklearn.impute import SimpleImputer

from phonara.learn import SVDImputer
from phonara.models.inspection.plot_data import Exhibit
from phonara.models.setting import Setting
from phonara.papers.results import Results
from phonara.validate.study import Study

_SHARE_MISSING = 0.1


def with_cells_missing(study: Study, setting: Setting) -> np.ndarray:
    lost = np.random.default_rng([setting.seed, 2]).random(study.X.shape) < _SHARE_MISSING
    return np.where(lost, np.nan, study.X)


def imputation_errors(measured: Results) -> list[Exhibit]:
    problem = next(iter(measured.results))
    study = measured.study(problem)
    holed = with_cells_missing(study, measured.setting(problem))
    folds, rows = measured.resampling.assign(study)[0], []
    imputers = {
        "SVD": SVDImputer(),
        "Mean": SimpleImputer(),
        "Median": SimpleImputer(strategy="median"),
    }
    for name, imputer in imputers.items():
        filled = holed.copy()
        for test in (folds == fold for fold in np.unique(folds)):
            filled[test] = imputer.fit(holed[~test]).transform(holed[test])
        errors = ((filled - study.X) / study.X.std(axis=0))[np.isnan(holed)]
        rows.append((name, f"{np.abs(errors).mean():.2f}", f"{np.sqrt((errors**2).mean()):.2f}"))
    caption = (
        f"{_SHARE_MISSING:.0%} of the cells were removed at random, and each person's were filled "
        "by an imputer fitted to other people. Errors are in standard deviations of the measure."
    )
    return [
        Exhibit("Filling missing cells", caption, columns=("Filled by", "MAE", "RMSE"), rows=rows)
    ]
