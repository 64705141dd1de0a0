import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, KFold, RepeatedKFold

from phonara.learn import OrdinalClassifier, PersonKFold, PersonTunedRegressor, fit_apart

ROWS = st.lists(st.tuples(st.integers(0, 14), st.integers(0, 1)), min_size=2, max_size=60)


@given(ROWS, st.integers(2, 10), st.booleans(), st.integers(0, 99))
def test_each_person_is_tested_once_a_repeat_and_never_trained_on_then(rows, folds, stratify, seed):
    people, y = np.array(rows).T
    splitter = PersonKFold(folds, n_repeats=2, stratify=stratify, random_state=seed)
    splits, tested = list(splitter.split(people[:, None], y, people)), np.zeros(len(y))
    for train, test in splits:
        assert not set(people[train]) & set(people[test])
        assert not stratify or set(y[test]) == set(y[train]) == set(y)
        tested[test] += 1
    assert (tested == (2 if splits else 0)).all()


def test_repeats_and_seeds_deal_differently():
    people = np.arange(30)
    first, second = PersonKFold(5, n_repeats=2).assign(people, people)
    assert np.bincount(first).tolist() == [6] * 5
    assert (first != second).any()
    assert (first != PersonKFold(5, random_state=1).assign(people, people)[0]).any()


@pytest.mark.parametrize(
    ("cv", "folds"),
    [
        (3, 3),
        (8, 8),
        (np.int64(3), 3),
        (None, 5),
        (KFold(4), 4),
        (RepeatedKFold(n_splits=3, n_repeats=2), 6),
        (list(KFold(3).split(range(24))), 3),
    ],
)
def test_a_search_keeps_its_number_of_folds_however_it_is_nested(cv, folds):
    people = np.arange(24) // 2
    X, y = np.random.default_rng(0).normal(size=(24, 2)), people // 4
    search = GridSearchCV(Ridge(), {"alpha": [1]}, scoring="neg_mean_squared_error", cv=cv)
    for fitted in (
        fit_apart(search, X, y, people),
        fit_apart(PersonTunedRegressor(search), X, y, people).estimator_,
        fit_apart(OrdinalClassifier(search), X, y, people).regressor_,
    ):
        assert fitted.n_splits_ == folds
        assert not any(set(people[train]) & set(people[test]) for train, test in fitted.cv)
