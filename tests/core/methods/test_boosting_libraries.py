"""Gradient boosting's settings against scikit-learn, XGBoost and LightGBM."""

import lightgbm
import numpy as np
import pytest
import sklearn.ensemble
import xgboost
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

import ensemble_core as core
from ensemble_core.methods.refit import set_seeds, staged_refits
from ensemble_core.trees.bins import compute_bin_edges

rng = np.random.default_rng(0)
X = rng.normal(size=(240, 4)).astype(np.float32).astype(float)
VALUES = X[:, 0] + X[:, 1] * X[:, 2] + rng.normal(size=240)
W = rng.uniform(0.5, 2, 240)  # Uneven weights leave no ties between splits.


def make_targets(K):
    return VALUES.argsort().argsort() * K // len(X) if K else VALUES


def make_booster(K, module=core, **settings):
    return getattr(module, "GradientBoostingClassifier" if K else "GradientBoostingRegressor")(**settings)


def predict_raw(model, points=X):
    return getattr(model, "decision_function", model.predict)(points)


@pytest.mark.parametrize("K", [0, 2, 3])
@pytest.mark.parametrize(
    "tree_settings", [{}, {"max_leaf_nodes": 6, "max_depth": None}, {"max_leaf_nodes": 5}], ids=str
)
def test_scores_and_importances_match_sklearn(K, tree_settings):
    model, reference_model = (
        make_booster(K, module, n_estimators=8, min_samples_leaf=8, **tree_settings).fit(
            X, make_targets(K), W
        )
        for module in (core, sklearn.ensemble)
    )
    assert_allclose(predict_raw(model), predict_raw(reference_model), atol=1e-9)
    assert_allclose(model.feature_importances_, reference_model.feature_importances_, atol=1e-9)


@pytest.mark.parametrize("K", [0, 2, 3])
@pytest.mark.parametrize(("patience", "tol"), [(1, 1e-4), (4, 1e-4), (3, 0.02)])
def test_early_stopping_round_matches_sklearn(K, patience, tol):
    settings = {"n_iter_no_change": patience, "tol": tol, "validation_fraction": 0.25, "random_state": 3}
    y = make_targets(K)
    model, reference_model = (
        make_booster(K, module, n_estimators=200, max_depth=2, min_samples_leaf=10, **settings).fit(X, y, W)
        for module in (core, sklearn.ensemble)
    )
    assert model.n_estimators_ == reference_model.n_estimators_ == len(model.estimators_) < 200
    assert_allclose(predict_raw(model), predict_raw(reference_model), atol=1e-9)


@pytest.mark.parametrize(("K", "loss"), [(0, "squared_error"), (0, "huber"), (3, "log_loss")])
def test_validation_rows_are_scored_and_never_fitted(K, loss):
    y, settings = make_targets(K), {"loss": loss, "max_bins": 8, "subsample": 0.7, "random_state": 0}
    model = make_booster(K, n_iter_no_change=3, **settings).fit(X, y)
    held_out = model.validation_rows_
    assert held_out.sum() == 24
    assert not model.rows_used_[:, held_out].any()
    assert_allclose(model.validation_loss_, model.staged_loss(X[held_out], y[held_out]))
    training_only_model = make_booster(K, n_estimators=model.n_estimators_, **settings).fit(
        X[~held_out], y[~held_out]
    )
    assert_array_equal(predict_raw(model), predict_raw(training_only_model))
    assert_array_equal(model.residuals_[:, ~held_out], training_only_model.residuals_)


def test_staged_huber_loss_is_independent_of_later_rounds():
    short_model, long_model = (make_booster(0, loss="huber", n_estimators=T).fit(X, VALUES) for T in (5, 60))
    assert_array_equal(short_model.staged_loss(X, VALUES), long_model.staged_loss(X, VALUES)[:5])
    delta, abs_residuals = short_model.deltas_[0], np.abs(VALUES - short_model.predict(X))
    huber = np.where(abs_residuals <= delta, abs_residuals**2 / 2, delta * (abs_residuals - delta / 2))
    assert short_model.staged_loss(X, VALUES)[-1] == pytest.approx(huber.mean())


@pytest.mark.parametrize("K", [0, 2])
@pytest.mark.parametrize(
    ("lam", "gamma", "min_child_weight"),
    [(0, 0, 0.7), (1, 1.5, 0), (5, 0.5, 2), (1, 6, 8), (1, 1e4, 0), (1, 0, 1e4)],
)
def test_newton_boosting_matches_xgboost_exact_method(K, lam, gamma, min_child_weight):
    shared = {"n_estimators": 6, "learning_rate": 0.3, "max_depth": 5, "reg_lambda": lam}
    shared |= {"min_split_loss": gamma, "min_child_weight": min_child_weight}
    model = make_booster(K, newton=True, init="zero", **shared).fit(X, make_targets(K), W)
    settings = {**shared, "tree_method": "exact", "base_score": 0.5 if K else 0, "n_jobs": 1}
    settings["gamma"] = settings.pop("min_split_loss")
    reference_model = (xgboost.XGBClassifier if K else xgboost.XGBRegressor)(**settings)
    reference_model.fit(X, make_targets(K), sample_weight=W)
    if min_child_weight < 1e4:  # XGBoost predicts 0 if the root's H is below min_child_weight.
        assert_allclose(predict_raw(model), reference_model.predict(X, output_margin=True), atol=1e-5)
    else:
        assert model.estimators_.n_leaves == 6
    if min_child_weight >= 2:  # In smaller nodes, several features can give the same partition.
        gains = reference_model.get_booster().get_score(importance_type="total_gain")
        gains = np.array([gains.get(f"f{j}", 0) for j in range(4)])
        assert_allclose(model.feature_importances_ * gains.sum(), gains, rtol=1e-4)


@pytest.mark.parametrize(
    ("lam", "gamma", "gains", "keeps_split", "predictions"),
    [
        (0, 0, [120.33, 140.17], True, [-2.65, 2.6, 2.6, -1.75]),
        (0, 130, [120.33, 140.17], True, [-2.65, 2.6, 2.6, -1.75]),
        (0, 150, [120.33, 140.17], False, [0.2] * 4),
        (1, 0, [62.49, 82.90], True, [-1.075, 1.9, 1.9, -0.625]),
    ],
)
def test_newton_boosting_matches_four_point_example(lam, gamma, gains, keeps_split, predictions):
    x, y = np.c_[[10, 20, 25, 35]], np.array([-10, 7, 8, -7]) - 0.5  # The example starts from 0.5.
    settings = {"learning_rate": 0.3, "max_depth": 2, "reg_lambda": lam, "min_split_loss": gamma}
    model = make_booster(0, n_estimators=1, init="zero", newton=True, **settings).fit(x, y)
    assert_allclose(model.predict(x) + 0.5, predictions)
    g, h, nodes = model.newton_round(0)
    assert (g.tolist(), h.tolist(), nodes[0].G, nodes[0].H) == ((-y).tolist(), [1] * 4, 4, 4)
    splits = [node for node in nodes if node.children]
    assert [(node.threshold, node.keeps_split) for node in splits] == [(15, keeps_split), (30, keeps_split)]
    assert [node.gain for node in splits] == pytest.approx(gains, abs=0.005)


@pytest.mark.parametrize("K", [0, 2, 3])
def test_newton_round_kept_splits_match_fitted_tree(K):
    settings = {"subsample": 0.8, "max_features": 2, "max_bins": 16, "max_leaf_nodes": 7, "max_depth": 4}
    model = make_booster(K, newton=True, min_split_loss=1, n_iter_no_change=5, random_state=0, **settings)
    tree = 1 if K > 2 else 0
    g, h, nodes = model.fit(X, make_targets(K), W * (X[:, 3] < 1)).newton_round(3, tree)
    steps = model.estimators_[3].trees[tree].predict(X)
    leaves = [node for node in nodes[1:] if nodes[node.parent].keeps_split and not node.keeps_split]
    assert any(node.children for node in leaves)
    assert sum(len(node.rows) for node in leaves) == model.rows_used_[3].sum()
    for node in leaves:
        assert_allclose([node.G, node.H], [g[node.rows].sum(), h[node.rows].sum()])
        assert_allclose(steps[node.rows], -node.G / (node.H + 1))
        assert_allclose(steps[node.rows], node.value)


@pytest.mark.parametrize("K", [0, 2])
def test_leaf_wise_trees_match_lightgbm_with_one_bin_per_value(K):
    x, shared = X.round(1), {"n_estimators": 6, "reg_lambda": 2, "min_child_weight": 1}
    model = make_booster(K, newton=True, max_depth=None, max_leaf_nodes=9, max_bins=255, **shared)
    reference_model = (lightgbm.LGBMClassifier if K else lightgbm.LGBMRegressor)(
        num_leaves=9, min_child_samples=0, min_data_in_bin=1, n_jobs=1, verbose=-1, **shared
    )
    reference_model.fit(x, make_targets(K), sample_weight=W)
    assert_allclose(
        predict_raw(model.fit(x, make_targets(K), W), x),
        reference_model.booster_.predict(x, raw_score=True),
        atol=1e-5,
    )


@pytest.mark.parametrize("max_bins", [2, 4, 16])
def test_max_bins_matches_sklearn_histogram_boosting(max_bins):
    shared = {"max_bins": max_bins, "max_depth": 3, "min_samples_leaf": 10}
    model = make_booster(0, n_estimators=8, **shared).fit(X, VALUES)
    reference_model = sklearn.ensemble.HistGradientBoostingRegressor(max_iter=8, **shared).fit(X, VALUES)
    assert_allclose(model.predict(X), reference_model.predict(X), atol=1e-6)
    leaves = model.leaf_sum()
    for x, edges, high in zip(X.T, model.bin_edges_, leaves.high.T, strict=True):
        assert np.bincount(edges.searchsorted(x)).tolist() == [240 // max_bins] * max_bins
        assert set(high) <= {*edges, np.inf}


def test_frequent_value_gets_separate_bin():
    assert compute_bin_edges(np.array([0.0, 1, 2, 3, *[9] * 96]), 4).tolist() == [6]
    assert compute_bin_edges(np.array([*[0.0] * 96, 1, 2, 3, 4]), 4).tolist() == [0.5]
    assert compute_bin_edges(np.ones(9), 4).tolist() == []


def test_features_are_sampled_per_split():
    model = make_booster(
        0, n_estimators=200, max_depth=1, max_features=1, learning_rate=0.001, random_state=0
    )
    roots = [tree.root().feature for tree in model.fit(X, VALUES).estimators_]
    assert np.bincount(roots) == pytest.approx([50] * 4, abs=20)


@pytest.mark.parametrize("K", [0, 3])
@pytest.mark.parametrize("newton", [{}, {"newton": True, "min_split_loss": 0.5, "min_child_weight": 1}])
def test_refits_match_single_fits(K, newton):
    settings = {"max_features": 2, "max_bins": 8, "max_leaf_nodes": 4, "n_iter_no_change": 2, **newton}
    model = make_booster(K, n_estimators=40, learning_rate=0.3, random_state=0, **settings)
    sets = [(X[i::3], make_targets(K)[i::3]) for i in range(3)]
    fits = [
        clone(model).set_params(random_state=s).fit(*training_set)
        for s, training_set in zip(set_seeds(0, 3), sets, strict=True)
    ]
    assert len({fit.n_estimators_ for fit in fits}) > 1
    expected = [fit.predict_proba(X) if K else fit.predict(X) for fit in fits]
    assert_allclose(staged_refits(model, sets, X)[:, -1], expected, atol=1e-12)
