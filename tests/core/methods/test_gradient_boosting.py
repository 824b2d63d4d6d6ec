import numpy as np
import pytest
from sklearn import ensemble
from sklearn.datasets import make_blobs
from sklearn.metrics import log_loss

from ensemble_core import GradientBoostingClassifier, GradientBoostingRegressor

rng = np.random.default_rng(0)
X = rng.uniform(-3, 3, (200, 2)).astype(np.float32).astype(float)  # scikit-learn's trees round to float32
Y = np.sin(X).sum(axis=1) + 0.3 * rng.standard_t(3, 200)
WEIGHTS = rng.uniform(0.5, 2, 200)


def make_labels(K):
    return Y.argsort().argsort() ** 2 * K // len(Y) ** 2


def test_matches_li_hang_example_8_2():
    x, y = np.arange(1.0, 11)[:, None], [5.56, 5.70, 5.91, 6.40, 6.80, 7.05, 8.90, 8.70, 9.00, 9.05]
    model = GradientBoostingRegressor(n_estimators=6, learning_rate=1, max_depth=1, init="zero").fit(x, y)
    roots = [member.root() for member in model.estimators_]
    assert [root.threshold for root in roots] == [6.5, 3.5, 6.5, 4.5, 6.5, 2.5]
    assert [*roots[0].left.value, *roots[0].right.value] == pytest.approx([6.24, 8.91], abs=0.005)
    errors = [((y - F) ** 2).sum() for F in model.staged_predict(x)]
    assert errors == pytest.approx([1.930008, 0.800675, 0.478008, 0.305559, 0.228915, 0.172178], abs=1e-6)


@pytest.mark.parametrize("loss", ["squared_error", "absolute_error", "huber", "quantile"])
@pytest.mark.parametrize("w", [None, WEIGHTS], ids=["unweighted", "weighted"])
def test_regression_matches_sklearn(loss, w):
    # Two-valued gradients cause tied splits, which scikit-learn breaks at random, so use one feature.
    x = X[:, :1] if loss in ("absolute_error", "quantile") else X
    settings = {"loss": loss, "n_estimators": 12, "alpha": 0.75, "max_depth": 2, "min_samples_leaf": 8}
    model = GradientBoostingRegressor(**settings).fit(x, Y, w)
    reference_model = ensemble.GradientBoostingRegressor(**settings, random_state=0).fit(x, Y, w)
    np.testing.assert_allclose(
        list(model.staged_predict(x)), list(reference_model.staged_predict(x)), atol=1e-10
    )


@pytest.mark.parametrize(("loss", "K"), [("log_loss", 2), ("exponential", 2), ("log_loss", 4)])
@pytest.mark.parametrize("w", [None, WEIGHTS], ids=["unweighted", "weighted"])
def test_classification_matches_sklearn(loss, K, w):
    settings = {"loss": loss, "n_estimators": 12, "max_depth": 2, "min_samples_leaf": 8}
    model = GradientBoostingClassifier(**settings).fit(X, make_labels(K), w)
    reference_model = ensemble.GradientBoostingClassifier(**settings, random_state=0).fit(
        X, make_labels(K), w
    )
    np.testing.assert_allclose(
        list(model.staged_raw(X)), list(reference_model.staged_decision_function(X)), atol=1e-10
    )
    np.testing.assert_allclose(model.predict_proba(X), reference_model.predict_proba(X), atol=1e-10)


@pytest.mark.parametrize("K", [2, 3])
def test_fitted_attributes_reconstruct_every_round(K):
    y = make_labels(K)
    model = GradientBoostingClassifier(n_estimators=5, subsample=0.5, random_state=0).fit(X, y)
    steps = np.array([member.predict(X).reshape(len(X), -1) for member in model.estimators_])
    np.testing.assert_allclose(list(model.staged_raw(X)), model.init_score_ + 0.1 * steps.cumsum(axis=0))
    probabilities = np.array([np.tile(np.bincount(y) / len(y), (len(y), 1)), *model.staged_predict_proba(X)])
    np.testing.assert_allclose(model.residuals_, (np.eye(K)[y] - probabilities[:-1])[..., int(K == 2) :])
    np.testing.assert_allclose(model.staged_loss(X, y), [log_loss(y, p) for p in probabilities[1:]])
    assert [tree.root().left is not None for tree in model.estimators_[0].trees] == [True] * steps.shape[2]


def test_each_round_is_fitted_only_to_its_subsample():
    model = GradientBoostingRegressor(n_estimators=4, subsample=0.3, random_state=0).fit(X, Y)
    assert model.rows_used_.sum(axis=1).tolist() == [60] * 4
    assert len(np.unique(model.rows_used_, axis=0)) == 4
    for member, row_mask, r in zip(model.estimators_, model.rows_used_, model.residuals_, strict=True):
        reference_model = GradientBoostingRegressor(n_estimators=1, learning_rate=1, init="zero").fit(
            X[row_mask], r[row_mask, 0]
        )
        np.testing.assert_allclose(member.predict(X), reference_model.predict(X), atol=1e-12)


def test_huber_delta_is_quantile_of_round_residuals():
    model = GradientBoostingRegressor("huber", 5, alpha=0.8).fit(X, Y)
    residuals = Y - np.array([np.full(len(Y), model.init_score_[0]), *model.staged_predict(X)])[:-1]
    deltas = np.quantile(np.abs(residuals), 0.8, axis=1, method="inverted_cdf")[:, None]
    np.testing.assert_allclose(model.deltas_, deltas[:, 0])
    np.testing.assert_allclose(model.residuals_[..., 0], residuals.clip(-deltas, deltas))
    assert model.loss_.delta == model.deltas_[-1]
    assert not hasattr(model.set_params(loss="squared_error").fit(X, Y), "deltas_")


def test_unpenalised_newton_boosting_equals_gradient_boosting_for_squared_error():
    plain, newton = (
        GradientBoostingRegressor(n_estimators=10, newton=is_newton, reg_lambda=0)
        for is_newton in (False, True)
    )
    np.testing.assert_allclose(newton.fit(X, Y * 1e6).predict(X), plain.fit(X, Y * 1e6).predict(X))


def test_divergent_learning_rate_raises():
    with pytest.raises(ValueError, match="diverged: at a learning_rate of 100"):
        GradientBoostingRegressor(n_estimators=500, learning_rate=100).fit(X, Y)


@pytest.mark.parametrize(("loss", "K"), [("log_loss", 2), ("exponential", 2), ("log_loss", 4)])
@pytest.mark.parametrize(
    "settings", [{}, {"newton": True, "reg_lambda": 0}, {"subsample": 0.3, "learning_rate": 5}]
)
@pytest.mark.parametrize("cluster_std", [0.2, 5])
def test_scores_stay_finite_at_high_learning_rate(loss, K, settings, cluster_std):
    x, y = make_blobs(60, centers=K, cluster_std=cluster_std, random_state=0)
    model = GradientBoostingClassifier(loss, 120, **{"learning_rate": 1, **settings}, random_state=0)
    with np.errstate(over="raise", invalid="raise", divide="raise"):
        np.testing.assert_allclose(model.fit(x, y).predict_proba(x).sum(axis=1), 1)
        assert np.isfinite(model.staged_loss(x, y)).all()
    assert cluster_std > 1 or "subsample" in settings or model.score(x, y) == 1


@pytest.mark.parametrize(
    ("loss", "K", "message"), [("log_loss", 1, "one class"), ("exponential", 3, "two classes")]
)
def test_unsupported_class_count_raises(loss, K, message):
    with pytest.raises(ValueError, match=message):
        GradientBoostingClassifier(loss).fit(X, make_labels(K))


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_predictions_are_invariant_to_weight_scale(scale):
    rng = np.random.default_rng(0)
    X, y, w = rng.normal(size=(60, 2)), rng.integers(0, 2, 60), rng.uniform(0.5, 2, 60)
    model = GradientBoostingClassifier(n_estimators=5)
    np.testing.assert_allclose(
        model.fit(X, y, w * scale).predict_proba(X), model.fit(X, y, w).predict_proba(X)
    )
