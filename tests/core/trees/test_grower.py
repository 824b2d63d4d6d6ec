"""Tests the grower against exhaustive search, and on numerical edge cases."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ensemble_core import (
    DecisionStump,
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    GradientBoostingClassifier,
)
from ensemble_core.trees import cart
from tests.core.trees.problems import (
    CRITERIA,
    FAST_SETTINGS,
    SEEDS,
    assert_optimal,
    extract_rules,
    make_problem,
    walk_tree,
)


@FAST_SETTINGS
@given(
    SEEDS,
    st.sampled_from(CRITERIA),
    st.integers(0, 2),
    st.sampled_from([3, None]),
    st.sampled_from([1, 1, 4]),
)
def test_splits_are_optimal_with_weights_spanning_40_orders_of_magnitude(
    seed, criterion_case, tie_level, depth, min_samples_leaf
):
    criterion, n_classes = criterion_case
    X, y, w = make_problem(seed, n_classes, tie_level, "extreme")
    tree = (DecisionTreeClassifier if n_classes else DecisionTreeRegressor)(
        criterion, depth, min_samples_leaf
    )
    assert_optimal(tree.fit(X, y, w).root(), X, y, w, criterion, depth, min_samples_leaf)


@FAST_SETTINGS
@given(SEEDS, st.integers(2, 5), st.integers(0, 2), st.sampled_from(["none", "discrete", "extreme"]))
def test_stump_minimizes_weighted_error(seed, n_classes, tie_level, weight_type):
    X, y, w = make_problem(seed, n_classes, tie_level, weight_type)
    assert_optimal(DecisionStump().fit(X, y, w).root(), X, y, w, "error", 1, 1)


@pytest.mark.parametrize("depth", [1, None])
def test_ties_are_broken_by_lowest_feature_then_lowest_threshold(depth):
    X = np.array([[0, 3], [1, 2], [2, 1], [3, 0]])
    root = DecisionTreeClassifier(max_depth=depth).fit(X, [1, 0, 0, 1]).root()
    assert (root.feature, root.threshold) == (0, 0.5)


def test_targets_whose_sums_overflow_raise_value_error():
    X, y, w = make_problem(3, 0, 0, "extreme")
    tree = DecisionTreeRegressor()
    assert extract_rules(tree.fit(X, y * 2.0**960, w).root()) == extract_rules(tree.fit(X, y, w).root())
    with pytest.raises(ValueError, match="overflow"):
        tree.fit(X, y * 1e300, w)


@pytest.mark.parametrize("depth", [4, None])
def test_splits_remain_optimal_despite_large_outlier(depth):
    X, y, _ = make_problem(3, 0, 0, "none")
    y[X[:, 0].argmax()] = 1e25
    root = DecisionTreeRegressor(max_depth=depth).fit(X, y).root()
    is_inlier = y < 1e25
    assert_optimal(root.left, X[is_inlier], y[is_inlier], None, "squared_error", depth and depth - 1, 1)


@pytest.mark.parametrize("low", [1.0, 1.7e9, -1e300, 0.0, -5e-324])
@pytest.mark.parametrize("settings", [{"max_depth": 1}, {}, {"splitter": "random", "random_state": 0}])
def test_adjacent_floats_are_separated(low, settings):
    for start in (low, np.nextafter(low, np.inf)):
        X = [[start], [np.nextafter(start, np.inf)]]
        assert DecisionTreeClassifier(**settings).fit(X, [0, 1]).predict(X).tolist() == [0, 1]


def test_tree_depth_can_reach_row_count():
    X, y = np.arange(1200.0)[:, None], np.arange(1200) % 2
    assert DecisionTreeClassifier().fit(X, y).score(X, y) == 1


def test_full_tree_fits_xor_despite_zero_gain_root_split():
    X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    assert DecisionTreeClassifier().fit(X, y).score(X, y) == 1


@pytest.mark.parametrize("reg_lambda", [0, 0.5, 8])
@pytest.mark.parametrize("depth", [3, 8])
def test_newton_splits_maximize_gain_and_leaf_values_are_newton_steps(reg_lambda, depth):
    X, y, _ = make_problem(1, 2, 0, "none", n=60)
    model = GradientBoostingClassifier(n_estimators=2, max_depth=depth, newton=True, reg_lambda=reg_lambda)
    p = next(model.fit(X, y).staged_predict_proba(X))[:, 1]
    g, h = p - y, p * (1 - p)

    def compute_structure_score(rows):
        return g[rows].sum() ** 2 / (h[rows].sum() + reg_lambda)

    for node, rows, level in walk_tree(model.estimators_[1].root(), X, np.arange(60)):
        gains = {}
        for feature, threshold, _ in cart.candidate_splits(
            X[rows], g[rows, None], h[rows], cart.squared_error
        ):
            left = X[rows, feature] <= threshold
            gains[feature, threshold] = (
                compute_structure_score(rows[left])
                + compute_structure_score(rows[~left])
                - compute_structure_score(rows)
            )
        if node.left:
            assert gains[node.feature, node.threshold] == pytest.approx(max(gains.values()))
            assert gains[node.feature, node.threshold] > 0
        else:
            assert level == depth or max(gains.values(), default=0) < 1e-8
            assert node.value == pytest.approx([-g[rows].sum() / (h[rows].sum() + reg_lambda)])
