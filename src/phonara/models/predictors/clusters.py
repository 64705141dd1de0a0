"""Steps whose one output is the number of a row's cluster."""

from typing import Literal

import numpy as np

from phonara.learn.consensus import place_patterns
from phonara.learn.em import nearest_centre
from phonara.models.predictors.step import IndexMatrix, Indices, Matrix, Step, require, within


class NearestCentre(Step):
    kind: Literal["nearest_centre"] = "nearest_centre"
    centres: Matrix

    @property
    def inputs(self) -> int:
        return self.centres.shape[1]

    @property
    def outputs(self) -> int:
        return 1

    @property
    def widest(self) -> int:
        return max(self.centres.shape)

    def check(self) -> None:
        require(len(self.centres), "a clustering has no centre")

    def apply(self, X: np.ndarray) -> np.ndarray:
        return nearest_centre(X, self.centres)[:, None]


class Consensus(Step):
    """`patterns` are the members' labels as seen in training, each with its rows and cluster."""

    kind: Literal["consensus"] = "consensus"
    members: tuple[NearestCentre, ...]
    patterns: IndexMatrix
    sizes: Indices
    labels: Indices

    @property
    def inputs(self) -> int:
        return self.members[0].inputs

    @property
    def outputs(self) -> int:
        return 1

    @property
    def widest(self) -> int:
        return max(len(self.members), *(each.widest for each in self.members))

    def check(self) -> None:
        seen = len(self.sizes)
        require(len({each.inputs for each in self.members}) == 1, "clusterings differ in inputs")
        require(self.patterns.shape == (seen, len(self.members)), "a consensus's arrays misfit")
        require(0 < seen == len(self.labels) and within(self.labels, seen), "a label strays")

    def apply(self, X: np.ndarray) -> np.ndarray:
        own = np.hstack([each.apply(X) for each in self.members])
        return place_patterns(own, self.patterns, self.sizes, self.labels)[:, None]
