import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from phonara.learn import PersonKFold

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
