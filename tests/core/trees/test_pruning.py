"""Tests leaf limits, cost-complexity pruning, feature importances and node lists against scikit-learn."""

import numpy as np
import pytest
import sklearn.ensemble
import sklearn.tree
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_iris
from sklearn.linear_model import Ridge

import ensemble_core as core
from ensemble_core.protocols import PredictsProbabilities, implements
from ensemble_core.trees import tree_nodes
from tests.core.trees.problems import extract_rules

CRITERIA = [("squared_error", 0), ("gini", 2), ("gini", 4), ("entropy", 2), ("entropy", 4)]


def make_problem(K, seed=0):
    """Return X, y and w. Uneven weights prevent ties, and X is exact in scikit-learn's float32."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(300, 4)).astype(np.float32).astype(float)
    y = X[:, 0] + X[:, 1] * X[:, 2] + rng.normal(size=300)
    return X, y.argsort().argsort() * K // 300 if K else y, rng.uniform(0.5, 2, 300)


def make_tree_and_reference(criterion, K, **settings):
    name = "DecisionTreeClassifier" if K else "DecisionTreeRegressor"
    return [getattr(module, name)(criterion=criterion, **settings) for module in (core, sklearn.tree)]


def predict_outputs(model, X):
    return model.predict_proba(X) if implements(model, PredictsProbabilities) else model.predict(X)


@pytest.mark.parametrize(("criterion", "K"), CRITERIA)
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"max_leaf_nodes": 2},
        {"max_leaf_nodes": 11},
        {"max_leaf_nodes": 11, "max_depth": 4},
        {"ccp_alpha": 0.012},
        {"ccp_alpha": 0.012, "max_leaf_nodes": 9},
        {"ccp_alpha": 50},
    ],
    ids=str,
)
def test_pruned_trees_and_importances_match_sklearn(criterion, K, settings):
    X, y, w = make_problem(K)
    model, reference_model = (
        tree.fit(X, y, w) for tree in make_tree_and_reference(criterion, K, min_samples_leaf=8, **settings)
    )
    assert_allclose(predict_outputs(model, X), predict_outputs(reference_model, X), atol=1e-12)
    if settings:  # A full tree has ties, which the two libraries may break with different features.
        assert model.estimators_.n_leaves == reference_model.get_n_leaves()
        assert_allclose(model.feature_importances_, reference_model.feature_importances_, atol=1e-12)


@pytest.mark.parametrize(("criterion", "K"), CRITERIA)
def test_pruning_path_matches_sklearn_and_refitted_trees(criterion, K):
    X, y, w = make_problem(K)
    tree, reference_tree = make_tree_and_reference(criterion, K, max_depth=5, min_samples_leaf=5)
    path, reference_path = (
        estimator.cost_complexity_pruning_path(X, y, w) for estimator in (tree, reference_tree)
    )
    # Rounding makes scikit-learn split some pure nodes, and these add steps at an alpha of almost 0.
    first_step = np.count_nonzero(reference_path.ccp_alphas < 1e-15) - 1
    assert_allclose(path.ccp_alphas, reference_path.ccp_alphas[first_step:], atol=1e-12)
    assert_allclose(path.impurities, reference_path.impurities[first_step:], atol=1e-12)
    for alpha, impurity in zip(path.ccp_alphas, path.impurities, strict=True):
        nodes = tree_nodes(tree.set_params(ccp_alpha=alpha).fit(X, y, w).root(), X, y, criterion, w)
        total = sum(node.weight * node.impurity for node in nodes if not node.children)
        assert total / w.sum() == pytest.approx(impurity)


def test_single_leaf_tree_has_one_path_step_and_zero_importances():
    tree, X = core.DecisionTreeRegressor(max_leaf_nodes=3, ccp_alpha=0.1), np.eye(4)
    path = tree.cost_complexity_pruning_path(X, np.ones(4))
    assert path.ccp_alphas.tolist() == path.impurities.tolist() == [0]
    assert not tree.fit(X, np.ones(4)).feature_importances_.any()


@pytest.mark.parametrize("K", [0, 2, 4])
def test_batched_pruned_trees_match_individually_fitted_trees(K):
    X, y, _ = make_problem(K)
    tree, _ = make_tree_and_reference("gini" if K else "squared_error", K, max_leaf_nodes=20, ccp_alpha=0.008)
    model = (core.BaggingClassifier if K else core.BaggingRegressor)(tree, 5, max_features=3, random_state=0)
    model.fit(X, y)
    importances = np.zeros((5, 4))
    for t, (counts, features) in enumerate(
        zip(model.sample_counts_, model.estimators_features_, strict=True)
    ):
        tree.fit(X[:, features], y, counts)
        assert_allclose(model.estimators_[t].predict(X), tree.predict(X[:, features]))
        importances[t, features] = tree.feature_importances_
    assert_allclose(model.feature_importances_, importances.mean(axis=0))


@pytest.mark.parametrize("forest", [core.RandomForestClassifier, core.ExtraTreesRegressor])
def test_forest_respects_max_leaf_nodes(forest):
    X, y, _ = make_problem(3)
    assert forest(7, max_leaf_nodes=6, random_state=0).fit(X, y).estimators_.n_leaves == 42
    full, limited = (forest(2, max_leaf_nodes=n, random_state=0).fit(X, y) for n in (None, 1000))
    assert extract_rules(full.estimators_[1].root()) == extract_rules(limited.estimators_[1].root())


@pytest.mark.parametrize("K", [2, 4])
def test_adaboost_importances_and_scores_match_sklearn(K):
    X, y, w = make_problem(K)
    tree, reference_tree = make_tree_and_reference("gini", K, max_depth=2, min_samples_leaf=10)
    model = core.AdaBoostClassifier(tree, 8).fit(X, y, w)
    reference_model = sklearn.ensemble.AdaBoostClassifier(reference_tree, n_estimators=8).fit(X, y, w)
    assert_allclose(model.feature_importances_, reference_model.feature_importances_)
    assert_allclose(model.decision_function(X), reference_model.decision_function(X), atol=1e-12)
    assert_allclose(
        *(list(estimator.staged_decision_function(X)) for estimator in (model, reference_model)), atol=1e-12
    )


def test_non_tree_base_learners_have_no_importances():
    X, y, _ = make_problem(0)
    assert not hasattr(core.BaggingRegressor(Ridge(), 2).fit(X, y), "feature_importances_")


def test_iris_nodes_match_published_counts_and_impurities():
    X, y = load_iris(return_X_y=True)
    X = X[:, 2:]
    nodes = tree_nodes(core.DecisionTreeClassifier(max_depth=2).fit(X, y).root(), X, y, "gini")
    assert [len(node.rows) for node in nodes] == [150, 50, 100, 54, 46]
    assert [node.impurity for node in nodes] == pytest.approx([0.667, 0, 0.5, 0.168, 0.043], abs=5e-4)
    assert [node.parent for node in nodes] == [-1, 0, 0, 2, 2]
    assert (nodes[0].gain, nodes[2].children) == (pytest.approx(1 / 3), (3, 4))
    for node in nodes:
        assert_array_equal(np.flatnonzero(((node.low < X) & (node.high >= X)).all(axis=1)), node.rows)
