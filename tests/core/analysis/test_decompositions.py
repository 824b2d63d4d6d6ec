import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.linear_model import LinearRegression

import ensemble_core as core
from ensemble_core import analysis
from ensemble_core.data import make_dataset
from ensemble_core.methods.refit import set_seeds

hypothesis_settings = settings(derandomize=True, max_examples=40, deadline=None)
given_rng_and_sizes = given(
    st.integers(0, 10**6).map(np.random.default_rng), st.integers(1, 9), st.integers(2, 6)
)
SINE = make_dataset("sine", 40)
TRAINING_SETS = [SINE.process.sample(40, seed) for seed in range(6)]
TRUTH = SINE.process.truth(SINE.X_test)


@hypothesis_settings
@given_rng_and_sizes
def test_squared_error_equals_bias_plus_variance_plus_noise(rng, sets, points):
    predictions, truth = rng.normal(1e6, 3, (sets, 2, points)), rng.normal(1e6, 3, points)
    decomposition = analysis.squared_decomposition(predictions, truth, noise=0.3)
    np.testing.assert_allclose(
        decomposition.error, ((predictions - truth) ** 2).mean(axis=0) + 0.3, rtol=1e-8
    )


@hypothesis_settings
@given_rng_and_sizes
def test_terms_sum_to_expected_brier_score(rng, sets, K):
    probabilities, truth = rng.dirichlet(np.ones(K), (sets, 5)), rng.dirichlet(np.ones(K), 5)
    expected = sum(
        truth[:, k] * ((probabilities - np.eye(K)[k]) ** 2).sum(axis=2).mean(axis=0) / 2 for k in range(K)
    )
    np.testing.assert_allclose(analysis.brier_decomposition(probabilities, truth).error, expected, atol=1e-14)


@hypothesis_settings
@given_rng_and_sizes
def test_terms_sum_to_expected_error_rate(rng, sets, K):
    labels, truth = rng.integers(K, size=(sets, 7)), rng.dirichlet(np.ones(K), 7)
    decomposition = analysis.zero_one_decomposition(labels, truth)
    np.testing.assert_allclose(decomposition.error, 1 - truth[np.arange(7), labels].mean(axis=0), atol=1e-14)
    assert (
        min(
            decomposition.bias2.min(),
            decomposition.harmful_variance.min(),
            decomposition.helpful_variance.min(),
        )
        >= -1e-15
    )
    assert not decomposition.helpful_variance[decomposition.bias2 == 0].any()


def test_variance_is_helpful_where_main_prediction_is_wrong():
    decomposition = analysis.zero_one_decomposition(np.array([[0], [0], [1]]), np.array([[0.0, 1.0]])).mean()
    actual = (
        decomposition.error,
        decomposition.bias2,
        decomposition.helpful_variance,
        decomposition.harmful_variance,
    )
    assert actual == pytest.approx((2 / 3, 1, 1 / 3, 0))


@pytest.mark.parametrize("name", ["Bagging", "RandomForest", "GradientBoosting"])
def test_batched_refits_match_single_fits(name, monkeypatch):
    monkeypatch.setattr(analysis.decompositions, "CHUNK_SIZE", 7000)
    model = getattr(core, f"{name}Regressor")(n_estimators=7, random_state=3)
    fitted_models = [
        clone(model).set_params(random_state=seed).fit(X, y)
        for seed, (X, y) in zip(set_seeds(3, len(TRAINING_SETS)), TRAINING_SETS, strict=True)
    ]
    staged = np.array([list(fitted_model.staged_predict(SINE.X_test)) for fitted_model in fitted_models])
    decomposition = analysis.bias_variance(model, TRAINING_SETS, SINE.X_test, TRUTH, noise=0.0625)
    np.testing.assert_allclose(decomposition.variance, staged.var(axis=0).mean(axis=1))
    np.testing.assert_allclose(decomposition.bias2, ((staged.mean(axis=0) - TRUTH) ** 2).mean(axis=1))
    np.testing.assert_allclose(decomposition.error, ((staged - TRUTH) ** 2).mean(axis=(0, 2)) + 0.0625)
    assert decomposition.noise == pytest.approx([0.0625] * 7)


def test_bias_variance_matches_mlxtend():
    evaluate = pytest.importorskip("mlxtend.evaluate")
    X, y, rng = SINE.X, SINE.y, np.random.RandomState(1)
    expected = evaluate.bias_variance_decomp(LinearRegression(), X, y, SINE.X_test, SINE.y_test, "mse", 8, 1)
    sets = [(X[rows], y[rows]) for rows in (rng.choice(len(y), len(y)) for _ in range(8))]
    actual = analysis.bias_variance(LinearRegression(), sets, SINE.X_test, SINE.y_test)
    np.testing.assert_allclose(np.ravel([actual.error, actual.bias2, actual.variance]), expected)


def test_tree_and_bagging_match_sklearn_example():
    """The published values come from one random sample, so the tolerances cover the sampling error."""
    process, X = make_dataset("bumps").process, np.linspace(-5, 5, 500)[:, None]
    sets = [process.sample(50, seed) for seed in range(200)]
    tree, bagging = (
        analysis.bias_variance(model, sets, X, process.truth(X), 0.01)
        for model in (core.DecisionTreeRegressor(), core.BaggingRegressor(random_state=0))
    )
    assert (tree.variance[-1], bagging.variance[-1]) == pytest.approx((0.0152, 0.0092), rel=0.2)
    assert (tree.bias2[-1], bagging.bias2[-1]) == pytest.approx((0.0003, 0.0004), abs=0.0003)


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"truth": TRUTH[:-1]}, "each row of X_test"),
        ({"noise": -1}, "noise is a variance"),
        ({"noise": TRUTH**2}, "one number"),
        ({"truth": np.sin}, "not the function itself"),
        ({"estimator": LinearRegression}, "must be a regressor"),
        ({"training_sets": []}, "at least one training set"),
        ({"estimator": core.DecisionStump(), "training_sets": [(SINE.X, SINE.y > 0)]}, "for regressors"),
    ],
)
def test_invalid_input_raises_value_error(overrides, message):
    defaults = {
        "estimator": LinearRegression(),
        "training_sets": TRAINING_SETS,
        "X_test": SINE.X_test,
        "truth": TRUTH,
    }
    with pytest.raises(ValueError, match=message):
        analysis.bias_variance(**defaults | overrides)


@hypothesis_settings
@given_rng_and_sizes
def test_dartboard_projection_preserves_bias_and_variance(rng, sets, points):
    predictions, truth = rng.normal(size=(sets, points)), rng.normal(size=points)
    decomposition = analysis.squared_decomposition(predictions, truth).mean()
    coordinates = analysis.project_to_dartboard(predictions, decomposition.bias2, decomposition.variance)
    assert (coordinates.mean(axis=0) ** 2).sum() == pytest.approx(decomposition.bias2)
    assert (coordinates**2).sum(axis=1).mean() == pytest.approx(((predictions - truth) ** 2).mean())
