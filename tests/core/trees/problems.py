"""Random test problems, and helpers that compare trees."""

import numpy as np
from hypothesis import settings
from hypothesis import strategies as st

from ensemble_core.trees import cart
from ensemble_core.trees.nodes import IMPURITIES

FAST_SETTINGS = settings(max_examples=60, derandomize=True, deadline=None, database=None)
SEEDS = st.integers(0, 10**6)
CRITERIA = [("squared_error", 0), *((name, K) for name in ("gini", "entropy") for K in (2, 3, 9))]


def make_problem(seed, n_classes, tie_level, weight_type, n=40):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, rng.integers(1, 4)))
    signal = X[:, 0] + rng.normal(size=n)
    y = np.digitize(signal, np.linspace(-1, 1, n_classes + 1)[1:-1]) if n_classes else signal
    weights = {"none": None, "discrete": rng.integers(0, 4, n) * 0.7, "extreme": 10 ** rng.uniform(-40, 0, n)}
    return X.round(int(tie_level) - 1) if tie_level else X, y, weights[weight_type]


def encode_targets(y):
    return y[:, None] if y.dtype.kind == "f" else np.equal.outer(y, np.unique(y)).astype(float)


def compute_error_rate(Y, w):
    return 1 - (w @ Y).max() / w.sum()


def walk_tree(node, X, rows, depth=0):
    yield node, rows, depth
    if node.left:
        left = X[rows, node.feature] <= node.threshold
        yield from walk_tree(node.left, X, rows[left], depth + 1)
        yield from walk_tree(node.right, X, rows[~left], depth + 1)


def extract_rules(node):
    return node.left and (node.feature, node.threshold, extract_rules(node.left), extract_rules(node.right))


def assert_optimal(root, X, y, w, criterion, max_depth, min_samples_leaf):
    """Assert that every split is optimal. With very uneven weights, `cart` may break ties differently."""
    w, Y = np.ones(len(y)) if w is None else w, encode_targets(y)
    impurity = compute_error_rate if criterion == "error" else IMPURITIES[criterion]
    for node, rows, depth in walk_tree(root, X, np.flatnonzero(w)):
        splits = cart.candidate_splits(X[rows], Y[rows], w[rows], impurity, min_samples_leaf)
        scores = {(feature, threshold): score for feature, threshold, score in splits}
        assert (node.left is None) == (not scores or len(set(y[rows])) == 1 or depth == max_depth)
        if node.left:
            assert scores[node.feature, node.threshold] <= min(scores.values()) + 1e-7
