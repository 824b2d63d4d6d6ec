"""The gain of each split in a batch of trees, computed from the leaves. The gain of a leaf is 0."""

import numpy as np
from scipy.special import entr

from ensemble_core.arrays import Floats
from ensemble_core.trees.batch import Branches, Trees, expand_probabilities
from ensemble_core.trees.groups import divide_by_weight, sum_by_group


def sum_subtrees(branches: Branches, leaf_values: Floats) -> Floats:
    """For every node, sum `leaf_values` (nodes, ...) over the leaves of its subtree."""
    sums = leaf_values.copy()
    for nodes in reversed(branches.split_levels):
        left = branches.left[nodes]
        sums[nodes] = sums[left] + sums[left + 1]
    return sums


def compute_impurity_gains(trees: Trees) -> Floats:
    """Return each node's impurity decrease (nodes,), multiplied by its fraction of the tree's weight."""
    branches, K = trees.branches, trees.n_classes
    all_nodes = np.arange(len(branches.left))
    values = (
        expand_probabilities(trees.get_leaf_values(all_nodes), K) if K else trees.get_leaf_values(all_nodes)
    )
    weight = sum_subtrees(branches, trees.weight)
    mean = divide_by_weight(sum_subtrees(branches, trees.weight[:, None] * values), weight[:, None])
    weight_fraction = weight / weight[branches.roots][branches.tree_index]
    nodes = np.flatnonzero(branches.left != all_nodes)
    left, right, gains = branches.left[nodes], branches.left[nodes] + 1, np.zeros(len(weight))
    if trees.criterion == "entropy":
        weighted_entropy = weight_fraction * entr(mean).sum(axis=1) / np.log(2)
        decrease = weighted_entropy[nodes] - weighted_entropy[left] - weighted_entropy[right]
        gains[nodes] = np.maximum(decrease, 0)
    else:  # Gini impurity is the squared error of the one-hot encoded classes.
        squared_distance = ((mean[left] - mean[right]) ** 2).sum(axis=1)
        gains[nodes] = (
            weight_fraction[left] * divide_by_weight(weight[right], weight[nodes]) * squared_distance
        )
    return gains


def compute_newton_gains(branches: Branches, G: Floats, H: Floats, reg_lambda: float) -> Floats:
    """Return G_L² / (H_L + λ) + G_R² / (H_R + λ) - G² / (H + λ), from the leaves' G and H (nodes,)."""
    G, H = sum_subtrees(branches, G), sum_subtrees(branches, H)
    structure_score, gains = G**2 / np.maximum(H + reg_lambda, 1e-150), np.zeros(len(G))
    for nodes in branches.split_levels:
        left = branches.left[nodes]
        increase = structure_score[left] + structure_score[left + 1] - structure_score[nodes]
        gains[nodes] = np.maximum(increase, 0)
    return gains


def sum_gains_by_feature(branches: Branches, gains: Floats, n_features: int) -> Floats:
    """Return each tree's total gain from the splits on each feature: (trees, features)."""
    group = branches.tree_index * n_features + branches.feature
    return sum_by_group(group, gains, len(branches.roots) * n_features).reshape(-1, n_features)


def normalize_totals(totals: Floats) -> Floats:
    """Scale `totals` to sum to 1 along the last axis. An all-zero vector is returned unchanged."""
    return divide_by_weight(totals, totals.sum(axis=-1, keepdims=True))
