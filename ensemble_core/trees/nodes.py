"""One fitted tree as a list of nodes, with the training rows and the statistics that a diagram shows."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ensemble_core.arrays import Floats, Ints
from ensemble_core.trees import cart
from ensemble_core.trees.batch import Node

IMPURITIES = {
    "gini": cart.gini,
    "entropy": cart.entropy,
    "squared_error": cart.squared_error,
}


@dataclass(eq=False)
class NodeRecord:
    """An entry in the breadth-first list of a tree's nodes.

    Parameters
    ----------
    parent : int
        The parent's index in the list, or -1 for the root.
    children : tuple of int
        The indices of the left and the right child. It is empty for a leaf.
    depth : int
        The number of splits between the root and the node.
    feature : int or None
        The index of the split's feature, or None for a leaf.
    threshold : float or None
        The split's threshold, or None for a leaf.
    low, high : ndarray of shape (n_features,)
        The bounds of the node's region, low < x <= high.
    rows : ndarray of int
        The indices of the training rows that reach the node, excluding rows of zero weight.
    """

    parent: int
    children: tuple[int, ...]
    depth: int
    feature: int | None
    threshold: float | None
    low: Floats
    high: Floats
    rows: Ints


@dataclass(eq=False)
class ImpurityNode(NodeRecord):
    """A `NodeRecord` with the impurity statistics of its rows, as returned by `tree_nodes`.

    Parameters
    ----------
    weight : float
        The total weight of `rows`.
    value : ndarray of shape (n_classes,) or (1,)
        The class proportions, or the mean target.
    impurity : float
        The impurity of `rows`.
    gain : float, default=0.0
        `impurity` minus the weighted mean impurity of the children. It is 0 for a leaf.
    """

    weight: float
    value: Floats
    impurity: float
    gain: float = 0.0


@dataclass(eq=False)
class NewtonNode(NodeRecord):
    """A `NodeRecord` with the statistics of Newton boosting."""

    G: float  # the sum of the gradients
    H: float  # the sum of the second derivatives
    value: float  # -G / (H + λ), which is the step if the node is a leaf
    gain: float
    keeps_split: bool  # False for a leaf, and for a split that pruning removes


def traverse_nodes(root: Node, X: Floats, w: Floats) -> Iterator[tuple[Node, NodeRecord]]:
    """Traverse the tree breadth-first, and yield each node with a record of the rows of X that reach it."""
    infinity = np.full(X.shape[1], np.inf)
    queue = [(root, -1, 0, -infinity, infinity, np.flatnonzero(w))]
    for index, (node, parent, depth, low, high, rows) in enumerate(queue):
        left, right = node.left, node.right
        if left is None or right is None:
            yield node, NodeRecord(parent, (), depth, None, None, low, high, rows)
            continue
        feature, threshold, children = node.feature, node.threshold, (len(queue), len(queue) + 1)
        goes_left, left_high, right_low = X[rows, feature] <= threshold, high.copy(), low.copy()
        left_high[feature] = right_low[feature] = threshold
        queue.append((left, index, depth + 1, low, left_high, rows[goes_left]))
        queue.append((right, index, depth + 1, right_low, high, rows[~goes_left]))
        yield node, NodeRecord(parent, children, depth, feature, threshold, low, high, rows)


def tree_nodes(
    root: Node, X: ArrayLike, y: ArrayLike, criterion: str, sample_weight: ArrayLike | None = None
) -> list[ImpurityNode]:
    """List the nodes of a fitted tree, with the statistics of the training rows in each.

    Parameters
    ----------
    root : Node
        The root of the tree, as returned by a model's `root()`.
    X : array-like of shape (n_samples, n_features)
        The features that the tree was fitted to.
    y : array-like of shape (n_samples,)
        The labels or targets that the tree was fitted to.
    criterion : {"gini", "entropy", "squared_error"}
        The impurity measure to report.
    sample_weight : array-like of shape (n_samples,), optional
        The weights that the tree was fitted with. For a bagged tree, pass its row of `sample_counts_`.
        If None, every row has weight 1.

    Returns
    -------
    list of ImpurityNode
        The nodes in breadth-first order, starting with the root.

    Raises
    ------
    ValueError
        If `criterion` is unknown, the shapes do not match, or no row of nonzero weight reaches some node.
    """
    if criterion not in IMPURITIES:
        raise ValueError(f"criterion must be one of {', '.join(map(repr, IMPURITIES))}, not {criterion!r}.")
    points, targets = np.asarray(X, dtype=float), np.ravel(y)
    w = np.ones(len(points)) if sample_weight is None else np.asarray(sample_weight, dtype=float)
    if points.ndim != 2 or not targets.shape == w.shape == points.shape[:1]:
        raise ValueError(
            "X must be 2-D, and y and sample_weight must have one entry per row of X. "
            f"Got X of shape {points.shape}, y of shape {targets.shape} and sample_weight of shape {w.shape}."
        )
    is_regression = criterion == "squared_error"
    Y = (targets[:, None] if is_regression else np.equal.outer(targets, np.unique(targets))).astype(float)
    nodes: list[ImpurityNode] = []
    for _, node in traverse_nodes(root, points, w):
        if not len(node.rows):
            raise ValueError(
                f"No row of X with nonzero weight reaches node {len(nodes)}. "
                "Pass the X and sample_weight that the tree was fitted with."
            )
        Y_node, w_node = Y[node.rows], w[node.rows]
        weight, impurity = float(w_node.sum()), abs(float(IMPURITIES[criterion](Y_node, w_node)))
        value = w_node @ Y_node / weight
        nodes.append(ImpurityNode(**vars(node), weight=weight, value=value, impurity=impurity))
    for node in nodes:
        if node.children:
            child_total = sum(nodes[child].weight * nodes[child].impurity for child in node.children)
            node.gain = max(node.impurity - child_total / node.weight, 0.0)
    return nodes
