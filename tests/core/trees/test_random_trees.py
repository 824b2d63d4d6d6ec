"""Tests feature sampling and random thresholds."""

from itertools import permutations

import numpy as np
import pytest
from scipy.stats import chisquare, kstest

from ensemble_core import (
    BaggingClassifier,
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    ExtraTreesClassifier,
    ExtraTreesRegressor,
    RandomForestClassifier,
)
from ensemble_core.trees.grower.feature_sampling import shuffle_features
from ensemble_core.trees.keys import spawn_keys_transposed


@pytest.mark.parametrize("d", [2, 30])
@pytest.mark.parametrize("bootstrap", [False, True])
def test_extra_trees_split_despite_large_outlier(d, bootstrap):
    X = np.random.default_rng(0).uniform(-3, 3, (700, d))
    truth = np.sin(X[:, -1])
    model = ExtraTreesRegressor(9, bootstrap=bootstrap, random_state=0).fit(X[:500], [1e20, *truth[1:500]])
    assert np.median(np.abs(model.member_predictions(X[500:]) - truth[500:])) < 0.03


@pytest.mark.parametrize("forest", [RandomForestClassifier, ExtraTreesClassifier])
@pytest.mark.parametrize("max_features", [1, 3])
def test_constant_features_are_redrawn(forest, max_features):
    X, y = np.zeros((40, 6)), np.arange(40) % 2
    X[:, 4] = np.arange(40)
    model = forest(10, max_features=max_features, bootstrap=False, random_state=0).fit(X, y)
    assert (model.member_predictions(X) == y).all()


def test_feature_permutations_are_uniform():
    features = shuffle_features(spawn_keys_transposed(np.arange(6000, dtype=np.uint64), 3), 4)
    orders, counts = np.unique(features, axis=1, return_counts=True)
    assert orders.T.tolist() == [list(order) for order in permutations(range(4), 3)]
    assert chisquare(counts).pvalue > 0.01


def test_redrawn_feature_is_uniform_over_non_constant_features():
    X, y = np.zeros((20, 12)), np.arange(20) % 2
    X[:, [2, 3, 11]] = y[:, None]
    model = RandomForestClassifier(900, max_features=1, bootstrap=False, random_state=0).fit(X, y)
    features, counts = np.unique([member.root().feature for member in model.estimators_], return_counts=True)
    assert features.tolist() == [2, 3, 11]
    assert chisquare(counts).pvalue > 0.01


def test_random_features_and_thresholds_are_uniform():
    X = np.random.default_rng(0).uniform(-1, 1, (20, 3))
    X[:2] = [[-1], [1]]
    model = ExtraTreesClassifier(900, max_depth=1, max_features=1, random_state=0).fit(X, np.arange(20) % 2)
    roots = [member.root() for member in model.estimators_]
    assert np.bincount([root.feature for root in roots]) == pytest.approx([300] * 3, abs=45)
    assert kstest([root.threshold for root in roots], "uniform", (-1, 2)).pvalue > 0.01


@pytest.mark.parametrize(
    ("criterion", "n_classes"),
    [("squared_error", 0), ("gini", 2), ("gini", 4), ("entropy", 2), ("entropy", 7)],
)
def test_extra_trees_select_best_random_split(criterion, n_classes):
    rng = np.random.default_rng(0)
    # Binary features have only one possible split, so the random threshold has no effect.
    X = rng.integers(0, 2, (80, 4)).astype(float)
    y = X @ [0.5, 1, 0.2, 2] + rng.normal(size=80)
    y = y.argsort().argsort() * n_classes // 80 if n_classes else y
    tree = (DecisionTreeClassifier if n_classes else DecisionTreeRegressor)(criterion, 3, min_samples_leaf=3)
    for w in (None, rng.uniform(size=80)):
        expected = tree.set_params(splitter="best").fit(X, y, w).member_predictions(X)
        np.testing.assert_array_equal(
            tree.set_params(splitter="random").fit(X, y, w).member_predictions(X), expected
        )


@pytest.mark.parametrize("splitter", ["best", "random"])
def test_member_with_feature_subset_draws_non_constant_feature(splitter):
    X, y = np.zeros((60, 11)), np.arange(60) % 2
    X[:, 9] = np.arange(60)
    tree = DecisionTreeClassifier(max_features=1, splitter=splitter)
    model = BaggingClassifier(tree, 12, max_features=6, bootstrap=False, random_state=0).fit(X, y)
    is_correct = (model.member_predictions(X) == y).all(axis=1)
    assert 0 < is_correct.sum() < 12
    np.testing.assert_array_equal(is_correct, (model.estimators_features_ == 9).any(axis=1))
