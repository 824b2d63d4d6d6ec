"""CART, as a textbook writes it. The estimators use a faster grower, which finds the same trees.

X (n, features) holds the points, and w (n,) their weights. Y has one row per point: its target for
regression, or its one-hot encoded class. `impurity` is one of the first three functions.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ensemble_core.arrays import Floats

type Impurity = Callable[[Floats, Floats], float]


def gini(Y: Floats, w: Floats) -> float:
    p = w @ Y / w.sum()  # the proportion of each class
    return 1 - np.sum(p**2)


def entropy(Y: Floats, w: Floats) -> float:
    p = w @ Y / w.sum()
    return -np.sum(p[p > 0] * np.log2(p[p > 0]))


def squared_error(Y: Floats, w: Floats) -> float:
    mean = w @ Y / w.sum()
    return np.sum(w @ (Y - mean) ** 2) / w.sum()


def candidate_splits(
    X: Floats, Y: Floats, w: Floats, impurity: Impurity, min_samples_leaf: int = 1
) -> list[tuple[int, float, float]]:
    """Return the feature, the threshold and the children's weighted mean impurity for every split."""
    splits = []
    for feature, x in enumerate(X.T):
        values = np.unique(x)
        for threshold in (values[:-1] + values[1:]) / 2:
            left, right = x <= threshold, x > threshold
            if min(left.sum(), right.sum()) >= min_samples_leaf:
                total = sum(w[side].sum() * impurity(Y[side], w[side]) for side in (left, right))
                splits.append((feature, threshold, total / w.sum()))
    return splits


@dataclass
class CartNode:
    value: Floats  # the class proportions, or the mean target
    feature: int | None = None
    threshold: float | None = None
    left: CartNode | None = None
    right: CartNode | None = None


def grow_cart(
    X: Floats, Y: Floats, w: Floats, impurity: Impurity, max_depth: float = np.inf, min_samples_leaf: int = 1
) -> CartNode:
    """Choose the split with the lowest impurity, then grow each child recursively."""
    value, is_pure = w @ Y / w.sum(), (Y[0] == Y).all()
    splits = [] if is_pure or max_depth == 0 else candidate_splits(X, Y, w, impurity, min_samples_leaf)
    if not splits:
        return CartNode(value)
    # Impurities that differ only by rounding are a tie, and the first split wins it.
    tie_limit = min(score for _, _, score in splits) + 1e-12 * impurity(Y, w)
    feature, threshold, _ = next(split for split in splits if split[2] <= tie_limit)
    left, right = (
        grow_cart(X[side], Y[side], w[side], impurity, max_depth - 1, min_samples_leaf)
        for side in (X[:, feature] <= threshold, X[:, feature] > threshold)
    )
    return CartNode(value, feature, threshold, left, right)
