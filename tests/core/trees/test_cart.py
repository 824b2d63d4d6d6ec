"""Tests the textbook CART against published values, and the fast grower against the textbook CART."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import load_iris

from ensemble_core import DecisionTreeClassifier, DecisionTreeRegressor
from ensemble_core.trees import cart
from ensemble_core.trees.nodes import IMPURITIES
from tests.core.trees.problems import (
    CRITERIA,
    FAST_SETTINGS,
    SEEDS,
    encode_targets,
    extract_rules,
    make_problem,
)


def test_iris_tree_matches_published_tree():
    X, y = load_iris(return_X_y=True)
    X, Y, w = X[:, 2:], np.eye(3)[y], np.ones(150)
    assert cart.gini(Y, w) == pytest.approx(2 / 3)
    assert cart.entropy(Y, w) == pytest.approx(np.log2(3))
    root = cart.grow_cart(X, Y, w, cart.gini, max_depth=2)
    assert extract_rules(root) == (0, 2.45, None, (1, 1.75, None, None))
    assert root.right.left.value * 54 == pytest.approx([0, 49, 5])
    scores = {
        (feature, threshold): score for feature, threshold, score in cart.candidate_splits(X, Y, w, cart.gini)
    }
    assert scores[0, 2.45] == scores[1, 0.8] == pytest.approx(1 / 3)


def test_best_regression_split_matches_li_hang_example():
    y = np.c_[[5.56, 5.70, 5.91, 6.40, 6.80, 7.05, 8.90, 8.70, 9.00, 9.05]]
    splits = cart.candidate_splits(np.c_[1:11], y, np.ones(10), cart.squared_error)
    _, threshold, score = min(splits, key=lambda split: split[2])
    assert (threshold, 10 * score) == pytest.approx((6.5, 1.930008))


def collect_values(node):
    return [*node.value, *(collect_values(node.left) + collect_values(node.right) if node.left else [])]


@settings(FAST_SETTINGS, max_examples=120)
@given(
    SEEDS,
    st.sampled_from(CRITERIA),
    st.integers(0, 2),
    st.sampled_from(["none", "discrete"]),
    st.sampled_from([1, 3, None]),
    st.sampled_from([1, 1, 4]),
)
def test_fast_grower_matches_textbook_cart(
    seed, criterion_case, tie_level, weight_type, depth, min_samples_leaf
):
    criterion, n_classes = criterion_case
    X, y, w = make_problem(seed, n_classes, tie_level, weight_type)
    tree = (DecisionTreeClassifier if n_classes else DecisionTreeRegressor)(
        criterion, depth, min_samples_leaf
    )
    root = tree.fit(X, y, w).root()
    w = np.ones(len(y)) if w is None else w
    X, Y, w = X[w > 0], encode_targets(y[w > 0]), w[w > 0]
    reference_root = cart.grow_cart(X, Y, w, IMPURITIES[criterion], depth or np.inf, min_samples_leaf)
    assert extract_rules(root) == extract_rules(reference_root)
    assert collect_values(root) == pytest.approx(collect_values(reference_root))


@pytest.mark.parametrize("n_copies", [1, 10, 600])
def test_xor_regression_continues_after_zero_gain_split(n_copies):
    X, y = np.array([[0, 0], [0, 1], [1, 0], [1, 1]] * n_copies), np.array([0.0, 1, 1, 0] * n_copies)
    tree = DecisionTreeRegressor().fit(X, y)
    assert extract_rules(tree.root()) == extract_rules(
        cart.grow_cart(X, y[:, None], np.ones(len(y)), cart.squared_error)
    )
    np.testing.assert_array_equal(tree.predict(X), y)
