import tracemalloc

import numpy as np
import pytest

from phonara.models.contributions import contributions


def rows(count, inputs):
    X = np.random.default_rng(0).normal(size=(count + 1, inputs))
    return X[1:], X[0]


def tangled(X):
    return np.tanh(X.sum(axis=1)) * X.max(axis=1)


@pytest.mark.parametrize("inputs", [1, 4, 30])
def test_a_linear_model_gives_weight_times_difference(inputs):
    (X, reference), weights = rows(7, inputs), np.arange(inputs) - 2.5
    found = contributions(lambda X: X @ weights + 3, X, reference)
    np.testing.assert_allclose(found, (X - reference) * weights, atol=1e-10)


@pytest.mark.parametrize(("inputs", "together"), [(200, 2), (5, 3)])
def test_an_interaction_is_shared_equally_and_other_inputs_get_nothing(inputs, together):
    X, _ = rows(5, inputs)
    found = contributions(lambda X: X[:, :together].prod(axis=1), X, np.zeros(inputs))
    share = X[:, :together].prod(axis=1, keepdims=True) / together
    np.testing.assert_allclose(found, share * (np.arange(inputs) < together))


def test_they_add_up_and_do_not_depend_on_the_other_rows():
    X, reference = rows(900, 12)
    found = contributions(tangled, X, reference)
    np.testing.assert_allclose(found.sum(axis=1), tangled(X) - tangled(reference[None]))
    np.testing.assert_allclose(contributions(tangled, X[-1:], reference), found[-1:], rtol=1e-12)
    assert contributions(tangled, X[:0], reference).shape == (0, 12)


def test_a_background_is_averaged_over_and_each_class_gets_its_own():
    X, weights = rows(9, 6)[0], np.arange(18).reshape(6, 3)
    found = contributions(lambda X: X @ weights, X[:4], X[4:])
    np.testing.assert_allclose(found, (X[:4] - X[4:].mean(axis=0))[..., None] * weights, atol=1e-10)


def test_a_reference_of_missing_values_is_what_the_model_imputes():
    found = contributions(
        lambda X: np.nan_to_num(X, nan=1).sum(axis=1), np.array([[4, np.nan]]), np.full(2, np.nan)
    )
    assert found.tolist() == [[3, 0]]


@pytest.mark.parametrize(("count", "inputs", "most"), [(20, 750, 1500), (10_000, 16, 256)])
def test_work_and_memory_are_bounded(count, inputs, most):
    (X, reference), asked = rows(count, inputs), []
    tracemalloc.start()
    contributions(lambda X: asked.append(len(X)) or X[:, 0], X, reference)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert sum(asked) <= most * count
    assert peak < 50 * 2**20
