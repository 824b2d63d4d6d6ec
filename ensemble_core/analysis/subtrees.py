"""The sequences of subtrees produced by growing or pruning a tree.

A sequence is a boolean array `is_split` of shape (stages, nodes), which marks the nodes that are split at
each stage. `nodes` is always a tree's nodes in level order, as `tree_nodes` returns them.
"""

import heapq
from collections.abc import Sequence

import numpy as np

from ensemble_core.arrays import Bools, Floats
from ensemble_core.trees.nodes import ImpurityNode, NewtonNode, NodeRecord
from ensemble_core.trees.pruning import prune_weakest_links


def order_level_wise(nodes: Sequence[NodeRecord]) -> list[int]:
    """Order the splits level by level, from left to right.

    Parameters
    ----------
    nodes : sequence of nodes
        The tree's nodes.

    Returns
    -------
    list of int
        The indices of the internal nodes.
    """
    return [index for index, node in enumerate(nodes) if node.children]


def order_leaf_wise(nodes: Sequence[NewtonNode]) -> list[int]:
    """Order the splits best-first: the leaf with the highest gain is always split next.

    Parameters
    ----------
    nodes : sequence of NewtonNode
        The tree's nodes.

    Returns
    -------
    list of int
        The indices of the internal nodes.
    """
    order: list[int] = []
    leaves = [(0.0, 0, 0)] if nodes[0].children else []
    while leaves:
        order.append(heapq.heappop(leaves)[2])
        for child in nodes[order[-1]].children:
            if nodes[child].children:
                heapq.heappush(leaves, (-nodes[child].gain, len(order), child))
    return order


def build_growth_stages(nodes: Sequence[NodeRecord], order: Sequence[int]) -> Bools:
    """Build the sequence of subtrees that starts with the root and adds one split at each stage.

    Parameters
    ----------
    nodes : sequence of nodes
        The tree's nodes.
    order : sequence of int
        The indices of the nodes to split, in order.

    Returns
    -------
    ndarray of bool, of shape (len(order) + 1, nodes)
        Which nodes are split at each stage.
    """
    is_split = np.zeros((len(order) + 1, len(nodes)), dtype=bool)
    is_split[:, order] = np.tri(len(order) + 1, len(order), -1, dtype=bool)
    return is_split


def _compute_weighted_gains(nodes: Sequence[ImpurityNode]) -> Floats:
    return np.array([node.gain * node.weight for node in nodes]) / nodes[0].weight


def prune_at_alphas(nodes: Sequence[ImpurityNode], alphas: Floats) -> Bools:
    """Find, for each alpha, the smallest subtree that minimises impurity + alpha × leaves.

    Parameters
    ----------
    nodes : sequence of ImpurityNode
        The tree's nodes.
    alphas : ndarray of shape (stages,)
        The complexity parameters. An alpha of 0 prunes nothing.

    Returns
    -------
    ndarray of bool, of shape (stages, nodes)
        Which nodes are split at each alpha.
    """
    gains, net_gain = _compute_weighted_gains(nodes), np.zeros((len(nodes), len(alphas)))
    split_indices = order_level_wise(nodes)
    for index in reversed(split_indices):
        left, right = nodes[index].children
        # The tolerance makes an alpha from the pruning path prune its split despite rounding error.
        net_gain[index] = np.maximum(gains[index] - alphas * (1 + 1e-9) + net_gain[left] + net_gain[right], 0)
    is_split = net_gain > 0
    for index in split_indices[1:]:
        is_split[index] &= is_split[nodes[index].parent]
    is_split[np.ix_(split_indices, alphas == 0)] = True
    return is_split.T


def compute_pruning_path(nodes: Sequence[ImpurityNode]) -> tuple[Floats, Bools]:
    """Compute the cost-complexity pruning path.

    Parameters
    ----------
    nodes : sequence of ImpurityNode
        The tree's nodes.

    Returns
    -------
    alphas : ndarray of shape (stages,)
        0, followed by each alpha at which the tree shrinks.
    is_split : ndarray of bool, of shape (stages, nodes)
        Which nodes are split at each alpha.
    """
    parents, is_split = np.array([node.parent for node in nodes]), [bool(node.children) for node in nodes]
    alphas, _ = prune_weakest_links(parents, _compute_weighted_gains(nodes), np.array(is_split))
    alphas = np.append(0.0, alphas)
    subtrees = prune_at_alphas(nodes, alphas)
    is_smaller = np.diff(subtrees.sum(axis=1), prepend=len(nodes)) < 0
    return alphas[is_smaller], subtrees[is_smaller]


def sum_over_leaves(nodes: Sequence[NodeRecord], is_split: Bools, node_values: Floats) -> Floats:
    """Sum a per-node quantity over the leaves of each subtree.

    Parameters
    ----------
    nodes : sequence of nodes
        The tree's nodes.
    is_split : ndarray of bool, of shape (stages, nodes)
        The subtrees.
    node_values : ndarray of shape (nodes,)
        The quantity to sum.

    Returns
    -------
    ndarray of shape (stages,)
        The sum for each subtree.
    """
    is_reached = is_split[:, [node.parent for node in nodes]]
    is_reached[:, 0] = True
    return (is_reached & ~is_split) @ node_values


def compute_subtree_errors(
    nodes: Sequence[ImpurityNode], is_split: Bools, X: Floats, y: np.ndarray, is_classification: bool
) -> Floats:
    """Compute each subtree's error rate or mean squared error.

    Parameters
    ----------
    nodes : sequence of ImpurityNode
        The tree's nodes.
    is_split : ndarray of bool, of shape (stages, nodes)
        The subtrees.
    X : ndarray of shape (n, d)
        The points to evaluate.
    y : ndarray of shape (n,)
        Their targets or class indices.
    is_classification : bool
        Whether to compute the error rate.

    Returns
    -------
    ndarray of shape (stages,)
        The errors, which are NaN if n = 0.
    """
    if not len(y):
        return np.full(len(is_split), np.nan)
    rows, losses = {0: np.arange(len(y))}, np.empty(len(nodes))
    for index, node in enumerate(nodes):
        node_rows = rows.pop(index)
        row_losses = (
            y[node_rows] != node.value.argmax() if is_classification else (y[node_rows] - node.value[0]) ** 2
        )
        losses[index] = row_losses.sum()
        if node.threshold is not None:
            goes_left = X[node_rows, node.feature] <= node.threshold
            rows.update(zip(node.children, (node_rows[goes_left], node_rows[~goes_left]), strict=True))
    return sum_over_leaves(nodes, is_split, losses) / len(y)
