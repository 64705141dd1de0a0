import numpy as np
import pytest

from phonara.models.catalogue.weka import random_tree
from phonara.models.setting import Setting


@pytest.mark.parametrize(("inputs", "tried"), [(1, 1), (2, 2), (15, 4), (16, 5), (753, 10)])
def test_the_random_tree_tries_as_many_inputs_as_wekas(inputs, tried):
    X = np.random.default_rng(0).normal(size=(20, inputs))
    model = random_tree(Setting(classes=2, rows=len(X), inputs=inputs)).fit(X, X[:, 0] > 0)
    assert model[-1].max_features_ == tried
