"""A batch of fitted trees, stored in flat arrays for vectorised prediction."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ensemble_core.arrays import Floats, Ints

# `find_leaves` descends this many levels between removals of the points that have reached a leaf.
COMPACTION_INTERVAL = 6
SINGLE_ROOT = np.zeros(1, dtype=np.intp)  # `Branches.roots` for a batch of one tree


@dataclass(frozen=True)
class Branches:
    """The nodes and split rules of a batch of trees, without leaf values.

    A point moves to node `left` if x[feature] <= threshold, and to `left + 1` otherwise. A leaf is its own
    `left` and has an infinite threshold, so a point that has reached a leaf remains there.
    """

    roots: Ints  # (trees,)
    feature: Ints  # (nodes,)
    threshold: Floats  # (nodes,)
    left: Ints  # (nodes,)
    depth: int

    @property
    def split_levels(self) -> list[Ints]:
        """The internal nodes of all the trees, as one array per level, starting with the roots."""
        nodes, levels = self.roots, []
        while len(nodes := nodes[self.left[nodes] != nodes]):
            levels.append(nodes)
            nodes = np.concatenate([self.left[nodes], self.left[nodes] + 1])
        return levels

    @property
    def tree_index(self) -> Ints:
        """The index of the tree that each node belongs to: (nodes,)."""
        tree_index = np.empty(len(self.left), dtype=np.intp)
        tree_index[self.roots] = np.arange(len(self.roots))
        for nodes in self.split_levels:
            tree_index[self.left[nodes]] = tree_index[self.left[nodes] + 1] = tree_index[nodes]
        return tree_index

    def add_splits(self, nodes: Ints, feature: Ints, threshold: Floats, n_levels: int) -> Branches:
        """Return a copy in which `nodes` are split in order, and which is `n_levels` deeper.

        The children of each node get the next two free indices, and may themselves appear later in `nodes`.
        """
        n_old_nodes, n_nodes = len(self.left), len(self.left) + 2 * len(nodes)
        features = np.zeros(n_nodes, dtype=np.intp)
        thresholds = np.full(n_nodes, np.inf)
        left = np.arange(n_nodes)
        features[:n_old_nodes], features[nodes] = self.feature, feature
        thresholds[:n_old_nodes], thresholds[nodes] = self.threshold, threshold
        left[:n_old_nodes], left[nodes] = self.left, np.arange(n_old_nodes, n_nodes, 2)
        return Branches(self.roots, features, thresholds, left, self.depth + n_levels)

    def find_leaves(self, X: Floats, tree_slice: slice = slice(None)) -> Ints:
        """Return each point's leaf (trees, n) in each tree. X is (n, features) or (trees, n, features)."""
        roots = self.roots[tree_slice]
        x, (n, d), feature = X.ravel(), X.shape[-2:], self.feature[roots]
        # A point is represented by the index of its first feature in x, or by its value if d == 1.
        points: np.ndarray = (x if d == 1 else np.arange(0, x.size, d)).reshape(-1, n)
        feature_values = X.T.take(feature, axis=0) if X.ndim == 2 else X[np.arange(len(X)), :, feature]
        node = np.add(self.left[roots, None], feature_values > self.threshold[roots, None], dtype=np.intp)
        flat_X = None if d == 1 else x
        # Removing the finished points costs more than it saves when only one or two levels remain.
        is_deep = self.depth - 1 > COMPACTION_INTERVAL + 2
        node = self._descend_levels(flat_X, points, node, COMPACTION_INTERVAL if is_deep else self.depth - 1)
        if is_deep:
            active_indices = np.flatnonzero(self.left.take(node) != node)
            points = np.broadcast_to(points, node.shape).take(active_indices)
            active_nodes = node.take(active_indices)
            for remaining_levels in range(self.depth - 1 - COMPACTION_INTERVAL, 0, -COMPACTION_INTERVAL):
                n_levels = min(remaining_levels, COMPACTION_INTERVAL)
                active_nodes = self._descend_levels(flat_X, points, active_nodes, n_levels)
                node.ravel()[active_indices] = active_nodes
                unfinished = np.flatnonzero(self.left.take(active_nodes) != active_nodes)
                if not len(unfinished):
                    break
                active_indices = active_indices.take(unfinished)
                points, active_nodes = points.take(unfinished), active_nodes.take(unfinished)
        return node

    def _descend_levels(self, x: Floats | None, points: np.ndarray, node: Ints, n_levels: int) -> Ints:
        for _ in range(n_levels):
            feature_values = points if x is None else x.take(points + self.feature.take(node))
            node = np.add(self.left.take(node), feature_values > self.threshold.take(node), dtype=np.intp)
        return node


@dataclass(frozen=True)
class Trees:
    """A batch of fitted trees: their `Branches`, and a value for each leaf.

    A leaf value has C entries. With K > 2 classes these are the K class probabilities. Otherwise C is 1,
    and the entry is the regression output or the probability of the second class.

    Parameters
    ----------
    branches : Branches
        The nodes and split rules.
    weight : ndarray of shape (n_nodes,)
        The total training weight in each leaf.
    value : ndarray of shape (n_values, C)
        The leaf values.
    n_classes : int, default=0
        The number of classes K, or 0 for regression.
    value_index : ndarray of shape (n_nodes,), optional
        Each leaf's row of `value`. If None, row i of `value` belongs to node i.
    criterion : str, default="squared_error"
        The criterion that the trees were grown with.
    """

    branches: Branches
    weight: Floats
    value: Floats
    n_classes: int = 0
    value_index: Ints | None = None
    criterion: str = "squared_error"

    def __len__(self) -> int:
        return len(self.branches.roots)

    def get_leaf_values(self, leaves: Ints) -> Floats:
        return self.value.take(self._get_value_indices(leaves), axis=0)

    def classify_leaves(self, leaves: Ints) -> Ints:
        """Return the majority class of each of `leaves`."""
        if leaves.size < len(self.value):
            return find_majority_class(self.get_leaf_values(leaves))
        return find_majority_class(self.value).take(self._get_value_indices(leaves))

    def _get_value_indices(self, leaves: Ints) -> Ints:
        return leaves if self.value_index is None else self.value_index.take(leaves)

    def predict_outputs(self, X: Floats, tree_slice: slice) -> Floats:
        """Return the leaf values (trees, n, C) that the trees in `tree_slice` predict for X."""
        return self.get_leaf_values(self.branches.find_leaves(X, tree_slice))

    def predict_labels(self, X: Floats, tree_slice: slice) -> Ints:
        """Return the class indices (trees, n) that the trees in `tree_slice` predict for X."""
        return self.classify_leaves(self.branches.find_leaves(X, tree_slice))

    def get_root(self, tree_index: int) -> Node:
        return Node(self, int(self.branches.roots[tree_index]))

    def narrow_dtypes(self) -> Trees:
        """Return a copy with narrower integer types, because a large forest has millions of nodes."""
        original = self.branches
        feature = original.feature.astype(np.min_scalar_type(original.feature.max()))
        branches = replace(original, feature=feature, left=original.left.astype(np.int32))
        if self.value_index is None:
            return replace(self, branches=branches)
        return replace(self, branches=branches, value_index=self.value_index.astype(np.int32))

    @staticmethod
    def from_batches(batches: Sequence[Trees]) -> Trees:
        if len(batches) == 1:
            return batches[0]
        parts, values = [batch.branches for batch in batches], [batch.value for batch in batches]
        sizes = [len(part.left) for part in parts]
        branches = Branches(
            _concatenate_indices([part.roots for part in parts], sizes),
            np.concatenate([part.feature for part in parts]),
            np.concatenate([part.threshold for part in parts]),
            _concatenate_indices([part.left for part in parts], sizes),
            max(part.depth for part in parts),
        )
        value_indices = [batch.value_index for batch in batches if batch.value_index is not None]
        value_counts = [len(value) for value in values]
        value_index = _concatenate_indices(value_indices, value_counts) if value_indices else None
        weight = np.concatenate([batch.weight for batch in batches])
        return Trees(
            branches, weight, np.concatenate(values), batches[0].n_classes, value_index, batches[0].criterion
        )


def _concatenate_indices(indices: list[Ints], sizes: list[int]) -> Ints:
    """Convert `indices` into arrays of the given `sizes` to indices into their concatenation."""
    return np.concatenate(indices) + (np.cumsum(sizes) - sizes).repeat([len(array) for array in indices])


@dataclass(frozen=True, repr=False, eq=False)
class Node:
    """A read-only view of one node of a fitted tree, as returned by a model's `root()`.

    Attributes
    ----------
    feature : int
        The index of the feature that the node splits on. It is 0 for a leaf.
    threshold : float
        Points with ``x[feature] <= threshold`` go left. It is infinite for a leaf.
    left, right : Node or None
        The children, or None for a leaf.
    value : ndarray of shape (n_classes,) or (1,)
        The class probabilities, or the regression output.
    index : int
        The node's index in the arrays of its batch of trees.
    """

    _trees: Trees
    index: int

    @property
    def feature(self) -> int:
        return int(self._trees.branches.feature[self.index])

    @property
    def threshold(self) -> float:
        return float(self._trees.branches.threshold[self.index])

    @property
    def left(self) -> Node | None:
        return self._get_child(0)

    @property
    def right(self) -> Node | None:
        return self._get_child(1)

    @property
    def value(self) -> Floats:
        """The class probabilities (K,) or the output (1,): the weighted mean of the subtree's leaves."""
        trees, nodes, leaves_by_level = self._trees, np.array([self.index]), []
        while len(nodes):
            left = trees.branches.left[nodes]
            leaves_by_level.append(nodes[left == nodes])
            left = left[left != nodes]
            nodes = np.concatenate([left, left + 1])
        leaves = np.concatenate(leaves_by_level)
        mean = (trees.weight[leaves] / trees.weight[leaves].sum()) @ trees.get_leaf_values(leaves)
        return expand_probabilities(mean, trees.n_classes) if trees.n_classes else mean

    def _get_child(self, side: int) -> Node | None:
        left = int(self._trees.branches.left[self.index])
        return None if left == self.index else Node(self._trees, left + side)

    def __repr__(self) -> str:
        if self.left is None:
            return f"Node(value={self.value})"
        return f"Node(feature={self.feature}, threshold={self.threshold})"


def find_majority_class(probabilities: Floats) -> Ints:
    """Return the class with the largest of `probabilities` (..., C). The lowest class index wins a tie."""
    if probabilities.shape[-1] == 1:
        return (probabilities[..., 0] > 0.5).astype(np.intp)
    return probabilities.argmax(axis=-1)


def expand_probabilities(probabilities: Floats, n_classes: int) -> Floats:
    """Expand `probabilities` from (..., C) to (..., K). For two classes, only the second is stored."""
    if n_classes > 2:
        return probabilities
    return np.concatenate([1 - probabilities, probabilities], axis=-1)[..., :n_classes]


def encode_votes(labels: Ints, n_classes: int) -> Floats:
    """Encode `labels` as probabilities (..., C) that are 1 for the labelled class and 0 for the others."""
    return np.eye(n_classes).take(labels, axis=0) if n_classes > 2 else labels[..., None].astype(float)
