"""What all steps share. A step checks its arrays when it is made, so running it is always safe."""

from functools import partial
from typing import Annotated, Any, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, PlainValidator, ValidationInfo, model_validator

from phonara.learn.kernels import blocks

MAX_COLUMNS = 2**20
_BLOCK_CELLS = 2**22


def require(condition: object, message: str) -> None:
    if not condition:
        raise ValueError(message)


def _array(dtype: type, dimensions: int, value: Any, info: ValidationInfo) -> np.ndarray:
    """In a file an array is a name, and the validation's context reads it."""
    array = np.asarray(info.context(value) if info.context else value)
    require(np.can_cast(array.dtype, dtype, "same_kind"), "an array has the wrong type")
    require(array.ndim == dimensions, "an array has the wrong shape")
    require(np.isfinite(array).all(), "an array holds a value that is not finite")
    return np.ascontiguousarray(array, dtype)


Vector = Annotated[np.ndarray, PlainValidator(partial(_array, np.float64, 1))]
Matrix = Annotated[np.ndarray, PlainValidator(partial(_array, np.float64, 2))]
Cube = Annotated[np.ndarray, PlainValidator(partial(_array, np.float64, 3))]
Indices = Annotated[np.ndarray, PlainValidator(partial(_array, np.int64, 1))]
IndexMatrix = Annotated[np.ndarray, PlainValidator(partial(_array, np.int64, 2))]


def in_range(indices: np.ndarray, size: int) -> bool:
    return bool(((indices >= 0) & (indices < size)).all())


class Step(BaseModel):
    """Maps (rows, `inputs`) to (rows, `outputs`)."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @property
    def shape(self) -> tuple[int, int]:
        raise NotImplementedError

    @property
    def inputs(self) -> int:
        return self.shape[0]

    @property
    def outputs(self) -> int:
        return self.shape[1]

    @property
    def max_width(self) -> int:
        """The most columns that it works with at once."""
        return max(self.shape)

    def apply(self, X: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def check(self) -> None:
        """Raise `ValueError` unless the fields fit together."""

    def __call__(self, X: np.ndarray) -> np.ndarray:
        """`apply`, in bounded memory. An overflow gives a value that is not finite."""
        result = np.empty((len(X), self.outputs))
        with np.errstate(all="ignore"):
            for rows in blocks(len(X), self.max_width, _BLOCK_CELLS):
                result[rows] = self.apply(X[rows])
        return result

    @model_validator(mode="after")
    def _checked(self) -> Self:
        self.check()
        require(self.inputs > 0 and self.outputs > 0, "a step has no inputs or no outputs")
        require(self.max_width <= MAX_COLUMNS, f"a step has over {MAX_COLUMNS:,} columns")
        return self
