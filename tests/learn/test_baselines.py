import numpy as np
import pytest
from scipy.special import expit
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics.pairwise import rbf_kernel

from phonara.learn import DeepBeliefRegressor, SparseLSSVR, SVDImputer
from phonara.learn.householder import choose_columns
from phonara.learn.ridge import LeaveGroupOutRidge

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(90, 3))
Y = np.sin(2 * X[:, 0]) + X[:, 1] + RANDOM.normal(scale=0.1, size=90)


def test_with_every_row_chosen_hslssvr_is_least_squares_svr():
    kernel = rbf_kernel(X[:40], gamma=1)
    system = np.block(
        [[np.zeros((1, 1)), np.ones((1, 40))], [np.ones((40, 1)), kernel + np.eye(40) / 5]]
    )
    intercept, *weights = np.linalg.solve(system, np.r_[0, Y[:40]])
    model = SparseLSSVR(C=5, gamma=1).fit(X[:40], Y[:40])
    np.testing.assert_allclose(
        model.predict(X), rbf_kernel(X, X[:40], 1) @ weights + intercept, atol=1e-6
    )


def test_reflections_choose_what_refitting_each_candidate_would():
    columns, chosen = np.c_[np.ones(90), rbf_kernel(X, X[:25], 0.5)], [0]
    for _ in range(6):
        left = [k for k in range(26) if k not in chosen]
        chosen.append(min(left, key=lambda k: np.linalg.lstsq(columns[:, [*chosen, k]], Y)[1][0]))
    found, weights = choose_columns(np.c_[columns, Y], 7)
    assert found.tolist() == chosen
    np.testing.assert_allclose(weights, np.linalg.lstsq(columns[:, chosen], Y)[0], atol=1e-9)


def test_the_belief_network_starts_from_its_boltzmann_machines_and_is_then_tuned():
    raw, tuned = (DeepBeliefRegressor((8, 4), epochs=epochs).fit(X, Y) for epochs in (0, 400))
    layer = expit((X - X.mean(0)) / X.std(0))
    for machine in raw.rbms_:
        layer = machine.transform(layer)
    top = (layer @ raw.coefs_[-1] + raw.intercepts_[-1])[:, 0]
    np.testing.assert_allclose(raw.predict(X), Y.mean() + Y.std() * top)
    assert raw.score(X, Y) < 0.2 < 0.6 < tuned.score(X, Y)
    assert not np.allclose(tuned.coefs_[0], raw.coefs_[0], atol=0.1)


@pytest.mark.parametrize("penalties", [[0.3], [0.001, 0.3, 50]])
def test_leaving_groups_out_in_closed_form_equals_refitting(penalties):
    groups = np.random.default_rng(1).integers(20, size=90)
    found = LeaveGroupOutRidge(groups).predict(rbf_kernel(X, gamma=0.4), Y, penalties)
    for penalty, predicted in zip(penalties, found, strict=True):
        for out in (groups == each for each in set(groups)):
            refitted = KernelRidge(alpha=penalty, kernel="rbf", gamma=0.4).fit(X[~out], Y[~out])
            np.testing.assert_allclose(predicted[out], refitted.predict(X[out]), atol=1e-8)


def test_svd_recovers_a_tenth_of_a_low_rank_table_and_fills_new_rows_alone():
    random = np.random.default_rng(2)
    table = random.normal(size=(400, 3)) @ random.normal(size=(3, 12)) * np.logspace(-4, 3, 12) + 7
    lost = random.random(table.shape) < 0.1
    holed = np.where(lost, np.nan, table)
    imputer = SVDImputer(3).fit(holed[:300])
    filled = imputer.transform(holed)
    assert (filled[~lost] == table[~lost]).all()
    assert np.isnan(holed).sum() == lost.sum()
    assert np.abs((filled - table) / table.std(axis=0))[lost].mean() < 0.01
    row = 300 + lost[300:].sum(axis=1).argmax()
    np.testing.assert_allclose(imputer.transform(holed[[row]])[0], filled[row])


def test_svd_does_no_harm_where_columns_are_unrelated_or_empty():
    random = np.random.default_rng(3)
    table = random.normal(size=(400, 8))
    holed = np.c_[np.where(random.random(table.shape) < 0.1, np.nan, table), np.full(400, np.nan)]
    holed[0] = np.nan
    filled = SVDImputer().fit_transform(holed)
    assert (filled[:, 8] == 0).all()
    assert (filled[:, :8] - table)[np.isnan(holed[:, :8])].std() < 1.15
