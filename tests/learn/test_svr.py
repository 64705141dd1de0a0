import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVR

from phonara.learn import KernelSVR, PersonKFold, SVREnsemble, SVRSearch
from phonara.learn.svr.search import coarse_to_fine


def problem(rows=120, seed=0):
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows + 40, 4))
    y = np.sin(2 * X[:, 0]) + X[:, 1] * X[:, 2] / 2 + random.normal(scale=0.3, size=len(X))
    return X[:rows], y[:rows], X[rows:]


@given(
    st.sampled_from(["rbf", "linear", "poly"]),
    st.sampled_from([0.001, 0.1, 3, 30]),
    st.sampled_from([0, 0.001, 0.3, 9]),
    st.integers(0, 99),
)
def test_the_solver_agrees_with_libsvm(kernel, C, epsilon, seed):
    X, y, new = problem(60, seed)
    weights = np.random.default_rng(seed).uniform(0.5, 2, len(y))
    settings = {"kernel": kernel, "C": C, "epsilon": epsilon, "gamma": 0.2, "coef0": 1, "tol": 1e-5}
    ours, theirs = (kind(**settings).fit(X, y, weights) for kind in (KernelSVR, SVR))
    np.testing.assert_allclose(ours.predict(new), theirs.predict(new), atol=3e-3)


@pytest.mark.parametrize("settings", [{}, {"kernel": "sigmoid", "gamma": 0.02}])
def test_the_defaults_are_scikit_learns(settings):
    X, y, new = problem()
    X, y, new = X + 0.5, 100 + y, new + 0.5
    ours, theirs = (kind(**settings).fit(X, y).predict(new) for kind in (KernelSVR, SVR))
    np.testing.assert_allclose(ours, theirs, atol=5e-3)


def test_a_small_cache_bounds_memory_and_changes_nothing():
    X, y, new = problem(2000)
    whole = KernelSVR().fit(X, y).predict(new)
    tracemalloc.start()
    bounded = KernelSVR(cache_mb=0.01).fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2000**2 * 4 / 8
    np.testing.assert_allclose(bounded.predict(new), whole, atol=3e-3)


def test_every_candidate_scores_as_in_a_grid_search_of_libsvm():
    X, y, new = problem()
    people, grid = (
        np.arange(120) // 4,
        {"gamma": [0.05, 0.5], "epsilon": [0, 0.1, 0.4], "C": [0.3, 3, 3.1]},
    )
    theirs = GridSearchCV(SVR(tol=1e-5), grid, cv=PersonKFold(5), scoring="neg_mean_squared_error")
    theirs.fit(X, y, groups=people)
    ours = SVRSearch(
        gammas=grid["gamma"], epsilons=grid["epsilon"], Cs=grid["C"], search="full", tol=1e-5
    )
    losses = {tuple(row[:3]): row[3] for row in ours.fit(X, y, people).results_}
    found = [
        losses[each["gamma"], each["epsilon"], each["C"]] for each in theirs.cv_results_["params"]
    ]
    np.testing.assert_allclose(found, -theirs.cv_results_["mean_test_score"], rtol=1e-3)
    assert ours.best_params_ == theirs.best_params_
    np.testing.assert_allclose(ours.predict(new), theirs.predict(new), atol=1e-3)


def test_the_papers_whole_grid_can_be_searched_and_coarse_to_fine_comes_close():
    X, y, _ = problem(30)
    full, quick = (SVRSearch(search=how).fit(X, y).results_ for how in ("full", "coarse-to-fine"))
    assert len(np.unique(full[:, :3], axis=0)) == 83_980
    assert len(quick) < 200
    assert quick[:, 3].min() == pytest.approx(full[:, 3].min(), rel=0.005)


@given(st.integers(0, 18), st.integers(0, 19), st.integers(0, 220))
def test_coarse_to_fine_finds_the_bottom_of_a_bowl(a, b, c):
    tried = coarse_to_fine(
        [19, 20, 221], lambda places: [((np.array(each) - [a, b, c]) ** 2).sum() for each in places]
    )
    assert min(tried, key=tried.get) == (a, b, c)


def test_the_ensemble_is_the_mean_of_svrs_on_its_bootstrap_samples():
    X, y, new = problem()
    ensemble = SVREnsemble(tol=1e-5).fit(X, y)
    sample_counts = [np.arange(120).repeat(counts) for counts in ensemble.sample_counts(120)]
    assert [len(rows) for rows in sample_counts] == [120] * 8
    assert all(60 < len(set(rows)) < 90 for rows in sample_counts)
    members = [
        SVR(tol=1e-5, **ensemble.best_params_).fit(X[rows], y[rows]) for rows in sample_counts
    ]
    expected = np.mean([each.predict(new) for each in members], axis=0)
    np.testing.assert_allclose(ensemble.predict(new), expected, atol=1e-3)


@pytest.mark.parametrize(
    "settings", [{"C": 0}, {"epsilon": -1}, {"kernel": "x"}, {"gamma": 0}, {"tol": 0}]
)
def test_impossible_settings_are_named(settings):
    with pytest.raises(ValueError, match=next(iter(settings))):
        KernelSVR(**settings).fit(*problem()[:2])
