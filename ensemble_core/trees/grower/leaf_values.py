"""Computes the leaf values that turn grown `Branches` into `Trees`."""

import numpy as np

from ensemble_core.arrays import Floats, Ints
from ensemble_core.trees.batch import Branches, Trees
from ensemble_core.trees.groups import divide_by_weight, sum_by_group


def build_regression_trees(branches: Branches, leaf: Ints, y: Floats, w: np.ndarray) -> Trees:
    """Build regression trees, whose leaf values are the weighted means of y."""
    weight = sum_by_group(leaf, w, len(branches.left))
    return Trees(branches, weight, divide_by_weight(sum_by_group(leaf, w * y, len(weight)), weight)[:, None])


def build_classification_trees(
    branches: Branches, leaf: Ints, y: Ints, w: np.ndarray, K: int, criterion: str
) -> Trees:
    """Build classification trees, whose leaf values are the weighted class proportions."""
    n_nodes = len(branches.left)
    if K <= 2:
        class_weights = sum_by_group(leaf + leaf + y, w, 2 * n_nodes)
        weight = class_weights[::2] + class_weights[1::2]
        return Trees(
            branches, weight, divide_by_weight(class_weights[1::2], weight)[:, None], K, None, criterion
        )
    # Deep trees have millions of pure leaves. They share K rows of values, and only impure leaves add a row.
    value_index, is_impure = np.zeros(n_nodes, dtype=np.intp), np.zeros(n_nodes, dtype=bool)
    value_index[leaf] = y
    is_impure[leaf[value_index.take(leaf) != y]] = True
    n_values = K + int(np.count_nonzero(is_impure))
    value_index[is_impure] = np.arange(K, n_values)
    class_weights = sum_by_group(value_index.take(leaf) * K + y, w, n_values * K).reshape(-1, K)
    probabilities = divide_by_weight(class_weights, class_weights.sum(axis=1, keepdims=True))
    return Trees(branches, sum_by_group(leaf, w, n_nodes), probabilities, K, value_index, criterion)
