import numpy as np
import pytest

from ensemble_core import AdaBoostClassifier, GradientBoostingClassifier, GradientBoostingRegressor
from ensemble_core.analysis.rounds import (
    compute_exponential_loss,
    compute_gradient_steps,
    compute_optimal_alpha,
    compute_out_of_bag_probability,
)
from ensemble_core.data import make_dataset


@pytest.mark.parametrize("dataset", ["moons", "blobs", "pinwheel"])
def test_adaboost_alpha_minimises_exponential_loss(dataset):
    data = make_dataset(dataset, 100)
    model = AdaBoostClassifier(n_estimators=8).fit(data.X, data.y)
    e, alphas = model.estimator_errors_, np.linspace(0, 3, 30_001)
    losses = np.add(*compute_exponential_loss(e[:, None], alphas, data.n_classes))
    assert alphas[losses.argmin(axis=1)] == pytest.approx(model.alphas_, abs=1e-4)
    assert compute_optimal_alpha(e, data.n_classes) == pytest.approx(model.alphas_)


def test_minimum_binary_loss_equals_normaliser():
    e = np.array([0.3, 3 / 14, 2 / 11])
    assert np.add(*compute_exponential_loss(e, compute_optimal_alpha(e))) == pytest.approx(
        2 * np.sqrt(e * (1 - e))
    )


def test_optimal_alpha_is_nan_for_zero_error():
    assert np.isnan(compute_optimal_alpha(np.array([0.0]))).all()


def test_out_of_bag_probability_matches_closed_form():
    assert compute_out_of_bag_probability(2, 2, True) == 0.25
    assert compute_out_of_bag_probability(10**6, 10**6, True) == pytest.approx(1 / np.e, abs=1e-6)
    assert compute_out_of_bag_probability(10, 4, False) == 0.6


@pytest.mark.parametrize(
    ("dataset", "model", "scale", "penalty"),
    [
        ("sine", GradientBoostingRegressor(subsample=0.5), 1, 0),
        ("hills", GradientBoostingRegressor(newton=True, reg_lambda=3.0), 1, 3),
        ("outliers", GradientBoostingRegressor("huber"), None, None),
        ("moons", GradientBoostingClassifier("exponential", init="zero"), 1, 0),
        ("blobs", GradientBoostingClassifier(subsample=0.7), 2 / 3, 0),
    ],
)
def test_gradient_steps_match_fitted_model(dataset, model, scale, penalty):
    data, rows = make_dataset(dataset, 900), np.arange(0, 900, 7)
    model.set_params(n_estimators=40, random_state=0).fit(data.X, data.y)
    steps = compute_gradient_steps(model, data.X, data.y, rows)
    score_indices = data.y[rows] if data.n_classes > 2 else 0
    np.testing.assert_allclose(
        steps.F[1:], np.array(list(model.staged_raw(data.X)))[:, rows, score_indices], atol=1e-9
    )
    np.testing.assert_allclose(steps.r, model.residuals_[:, rows, score_indices], atol=1e-9)
    if scale:
        np.testing.assert_allclose(steps.gamma, scale * steps.leaf_r / (steps.leaf_h + penalty), atol=1e-9)
