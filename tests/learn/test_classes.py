"""Several classes and ordered ones."""

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit, softmax
from sklearn.dummy import DummyRegressor
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import log_loss
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
from sklearn.neighbors import KNeighborsRegressor
from sklearn.svm import SVC

from phonara import learn
from phonara.learn.calibration import fit_cumulative_link, fit_softmax
from phonara.learn.folds import inner_folds

THRESHOLDS = np.array([-1.0, 0.5, 3.0])


def stages(rows, seed=0):
    random = np.random.default_rng(seed)
    scores = random.normal(size=rows)
    return scores, np.digitize(2 * scores + random.logistic(size=rows), THRESHOLDS)


def test_the_softmax_recovers_a_planted_one_and_never_turns_round():
    random = np.random.default_rng(0)
    scores, people = random.normal(size=(20_000, 3)), np.arange(20_000)
    y = (2 * scores + [0, 1, -1] + random.gumbel(size=scores.shape)).argmax(axis=1)
    slope, intercepts = fit_softmax(scores + np.r_[5, 0, 0], y, people)
    assert slope == pytest.approx(2, abs=0.06)
    assert intercepts[1] - intercepts[2] == pytest.approx(2, abs=0.1)
    assert intercepts[0] + 5 * slope - intercepts[2] == pytest.approx(1, abs=0.1)
    slope, intercepts = fit_softmax(-scores, y, people)
    assert (slope, *softmax(intercepts)) == pytest.approx((0, *np.bincount(y) / len(y)))


def test_the_cumulative_link_is_the_maximum_of_the_textbook_likelihood():
    scores, y = stages(5000)

    def deviance(p):
        cumulative = expit(np.r_[-np.inf, p[1:], np.inf] - p[0] * scores[:, None])
        return -np.log(np.diff(cumulative)[np.arange(len(y)), y]).sum()

    textbook = minimize(deviance, [2, *THRESHOLDS], method="Nelder-Mead").x
    slope, thresholds = fit_cumulative_link(scores, y, np.arange(len(y)))
    assert [slope, *thresholds] == pytest.approx(textbook, abs=0.005)
    assert [slope, *thresholds] == pytest.approx([2, *THRESHOLDS], abs=0.15)


@pytest.mark.parametrize("fit", [fit_softmax, fit_cumulative_link])
def test_more_rows_of_the_same_people_are_no_more_evidence(fit):
    y, people = np.arange(9) // 3, np.arange(9)
    scores = np.eye(3)[y] if fit is fit_softmax else y * 1.0
    once = fit(scores, y, people)[0]
    assert 0 < once < 10  # though the scores separate the classes
    assert fit(*(each.repeat(50, axis=0) for each in (scores, y, people)))[0] == pytest.approx(once)


def test_ordinal_probabilities_are_near_the_true_ones():
    (x, y), new = stages(3000), np.linspace(-2, 2, 9)[:, None]
    model = learn.OrdinalClassifier(Ridge()).fit(x[:, None], y)
    truth = np.diff(expit(THRESHOLDS - 2 * new), prepend=0, append=1)
    np.testing.assert_allclose(model.predict_proba(new), truth, atol=0.03)


def test_with_no_signal_stages_get_their_shares_of_the_people():
    people = np.r_[np.zeros(30, int), np.arange(20)]
    y = np.repeat([0, 1, 2], [10, 6, 4])[people]
    model = learn.OrdinalClassifier(DummyRegressor()).fit(people[:, None], y, people)
    np.testing.assert_allclose(model.predict_proba([[3]]), [[0.5, 0.3, 0.2]], atol=1e-6)


@pytest.mark.parametrize(
    "model",
    [
        learn.OrdinalClassifier(KNeighborsRegressor(1)),
        learn.PersonTunedClassifier(SVC(C=100, gamma=1)),
        learn.SearchTunedClassifier(learn.KernelELMClassifier(C=100), {"gamma": [1]}),
        learn.ANFISClassifier(epochs=0, n_memberships=5),
    ],
    ids=lambda each: type(each).__name__,
)
def test_a_model_that_only_recognises_people_gives_new_people_the_shares(model):
    random, people = np.random.default_rng(0), np.arange(90).repeat(3)
    X = random.normal(size=(90, 6))[people] + random.normal(scale=0.01, size=(270, 6))
    y, new = people % 3, random.normal(size=(300, 6))
    assert model.fit(X, y).predict_proba(X).max(axis=1).mean() > 0.8
    chances = model.fit(X, y, groups=people).predict_proba(new)
    assert log_loss(np.arange(300) % 3, chances) < np.log(3) + 0.03


def test_a_rare_class_does_not_take_the_inner_folds_away():
    y = np.repeat([0, 1, 2], [8, 8, 1])
    folds = inner_folds(4, y, np.arange(17), True, 0)
    assert [np.bincount(y[test])[:2].tolist() for _, test in folds] == [[2, 2]] * 4


def test_a_kernel_elm_of_several_classes_is_kernel_ridge_on_their_indicators():
    x, y = stages(60)
    X, people, targets = x[:, None], np.arange(60) // 3, 2 * np.eye(4)[y] - 1
    ours = learn.KernelELMClassifier(C=[10, 1e-3], gamma=0.5).fit(X, y, people)
    ridge = KernelRidge(alpha=0.1, kernel="rbf", gamma=0.5)
    np.testing.assert_allclose(ours.decision_function(X), ridge.fit(X, targets).predict(X))
    held_out = cross_val_predict(ridge, X, targets, groups=people, cv=LeaveOneGroupOut())
    assert ours.losses_[0] == pytest.approx(((held_out - targets) ** 2).sum(axis=1).mean())


def test_logitboost_converges_to_each_sides_shares():
    y = np.r_[np.repeat([0, 1, 2], [6, 3, 1]), np.repeat([0, 1, 2], [2, 2, 6])]
    model = learn.LogitBoostClassifier(30).fit(np.arange(20)[:, None] // 10, y)
    np.testing.assert_allclose(model.predict_proba([[0], [1]]), [[0.6, 0.3, 0.1], [0.2, 0.2, 0.6]])


def test_a_class_that_a_cluster_lacks_stays_possible_there():
    X, y = np.r_[0:17, 100:127][:, None], np.repeat([1, 0, 2], [17, 14, 13])
    model = learn.ClusterWiseClassifier(learn.EMClusters(2), LogisticRegression()).fit(X, y)
    expected = [[1 / 20, 18 / 20, 1 / 20], [29 / 30, 1 / 30, 0], [0, 1 / 30, 29 / 30]]
    np.testing.assert_allclose(model.predict_proba([[5], [100], [127]]), expected, atol=1e-4)


def test_scores_of_pairs_of_classes_are_refused():
    model = learn.PersonTunedClassifier(SVC(decision_function_shape="ovo"))
    with pytest.raises(ValueError, match="ovr"):
        model.fit(np.arange(30)[:, None], np.arange(30) // 10)
