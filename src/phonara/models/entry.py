"""An entry of the catalogue."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from sklearn.base import BaseEstimator

from phonara.learn import OrdinalClassifier
from phonara.models.setting import Setting

REGRESSION, CLASSIFICATION = ("regression",), ("classification",)
DENSE_ROWS, KERNEL_ROWS, CLUSTERED_ROWS = 10_000, 20_000, 60_000

Build = Callable[[Setting], BaseEstimator]


@dataclass(frozen=True)
class Model:
    name: str
    description: str
    build: Build
    """Gives an estimator that takes missing values and, for classes, has `predict_proba`."""
    kinds: tuple[str, ...] = (*REGRESSION, *CLASSIFICATION)
    is_default: bool = False
    max_rows: int | None = None
    max_inputs: int | None = None

    def suits(self, setting: Setting) -> bool:
        return setting.ordered or setting.pick(*REGRESSION, *CLASSIFICATION) in self.kinds

    def estimator(self, setting: Setting) -> BaseEstimator:
        """For stages, its regressor predicts the rank, if it has one."""
        if not (setting.ordered and set(REGRESSION) <= set(self.kinds)):
            return self.build(setting)
        # Two folds keep the cost near three fits, and calibrate almost as well as more.
        regressor = self.build(replace(setting, classes=0))
        return OrdinalClassifier(regressor, n_splits=2, random_state=setting.seed)

    def size_error(self, setting: Setting) -> str | None:
        """Why a table is too large for it, if it is."""
        if self.max_rows and setting.rows > self.max_rows:
            return (
                f"{self.name} takes at most {self.max_rows:,} rows, since its time grows with at "
                f"least their square, and there are {setting.rows:,}. Use linear or "
                "gradient-boosting, which scale."
            )
        if self.max_inputs and setting.inputs > self.max_inputs:
            return (
                f"{self.name} takes at most {self.max_inputs} inputs, and there are "
                f"{setting.inputs:,}. Use pca-{self.name}."
            )
        return None
