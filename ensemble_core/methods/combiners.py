"""Combiners of base learners: a weighted sum or vote, and a weighted median."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from ensemble_core.arrays import Floats
from ensemble_core.methods.members import Members
from ensemble_core.trees.batch import Trees, encode_votes
from ensemble_core.trees.leaves import LeafSum, compute_leaf_mask, compute_leaf_rectangles


def compute_weighted_vote(outputs: Iterable[Floats], w: Floats) -> Iterator[Floats]:
    """G(x) = Σ w_t g_t(x) / Σ w_t, after each base learner t.

    An output g_t(x) is a value or class probabilities. Inputs and results are chunks of a few base learners.
    """
    total_weight = w.cumsum(axis=0)
    for t, sums in compute_weighted_sums(outputs, w, start=0.0):
        yield sums / total_weight[t]


def compute_weighted_sums(
    outputs: Iterable[Floats], w: Floats, start: Floats | float
) -> Iterator[tuple[slice, Floats]]:
    """start + Σ w_t g_t(x), after each base learner t. Each chunk is yielded with its slice of t."""
    total, t = start, slice(0, 0)
    for g in outputs:
        t = slice(t.stop, t.stop + len(g))
        sums = w[t] * g
        for term in sums:
            term += total
            total = term
        total = sums[-1].copy(order="K")  # The caller may modify `sums`.
        yield t, sums


def compute_running_vote(outputs: np.ndarray, w: Floats | None = None) -> Floats:
    """Return `compute_weighted_vote` for one array of `outputs` (T, ...). `w` defaults to equal weights."""
    columns = outputs[..., None]  # Each output must be an array, even if it is a scalar.
    weights = np.ones((len(outputs), *[1] * outputs.ndim)) if w is None else w[..., None]
    return next(compute_weighted_vote([columns], weights))[..., 0]


@dataclass(frozen=True)
class WeightedSum:
    """Σ_{s <= t} weight_s G_s(x) for each run of a batch, added to `start` or divided by Σ weight_s."""

    members: Members
    weight: Floats  # (T, runs)
    start: Floats | None = None  # (runs, C); None for the weighted mean
    hard: bool = False  # whether G is a member's one-hot vote instead of its class probabilities

    def iter_staged_scores(self, X: Floats) -> Iterator[Floats]:
        """Yield the scores in chunks of shape (stages, runs, n, C)."""
        n_runs, w = self.weight.shape[1], self.weight[..., None, None]
        outputs = self.members.iter_outputs(X, self.hard)
        if self.members.width > n_runs:  # Each class has a tree of its own.
            outputs = (g.reshape(len(g), -1, n_runs, len(X)).transpose(0, 2, 3, 1) for g in outputs)
        if self.start is None:
            return compute_weighted_vote(outputs, w)
        return (sums for _, sums in compute_weighted_sums(outputs, w, self.start[:, None]))

    def build_leaf_sum(self, logits: bool) -> LeafSum | None:
        blocks = [block for block in self.members.blocks if isinstance(block, Trees)]
        if not blocks:
            return None
        width, d, weight = self.members.width, self.members.n_features, self.weight[:, 0]
        R = sum(np.count_nonzero(compute_leaf_mask(block.branches)) for block in blocks)
        stage, low, high = np.empty(R, dtype=np.intp), np.empty((R, d)), np.empty((R, d))
        offset = np.zeros(blocks[0].value.shape[1]) if self.start is None else self.start[0]
        scale = 1 / weight.cumsum() if self.start is None else np.ones(len(weight))
        value = np.zeros((R, len(offset)))
        first_tree = first_leaf = 0
        for block in blocks:
            tree, leaves, box = compute_leaf_rectangles(block.branches, d)
            chunk = slice(first_leaf, first_leaf + len(leaves))
            stage[chunk], low[chunk], high[chunk] = (first_tree + tree) // width, box[:, 0], box[:, 1]
            leaf_values = (
                encode_votes(block.classify_leaves(leaves), block.n_classes)
                if self.hard
                else block.get_leaf_values(leaves)
            )
            leaf_values *= weight[stage[chunk], None]
            if width == 1:
                value[chunk] = leaf_values
            else:
                value[np.arange(chunk.start, chunk.stop), tree % width] = leaf_values[:, 0]
            first_tree, first_leaf = first_tree + len(block), chunk.stop
        return LeafSum(stage, low, high, value, offset, scale, 1 / weight, logits)


@dataclass(frozen=True)
class WeightedMedian:
    """The lowest prediction at which the cumulative weight reaches half of the total weight."""

    members: Members
    weight: Floats  # (T, runs)
    hard = False

    def iter_staged_scores(self, X: Floats) -> Iterator[Floats]:
        """Yield the medians of all stages as one chunk, (T, runs, n, 1)."""
        scores = self.members.predict_all(X)
        T, n_runs, n = scores.shape
        columns, run = scores.reshape(T, -1), np.arange(n_runs).repeat(n)
        step = max(512, 250_000 // T)  # few enough columns to fit in the CPU cache
        for start in range(0, n_runs * n, step):
            chunk = slice(start, start + step)
            columns[:, chunk] = compute_running_medians(
                columns[:, chunk], self.weight.take(run[chunk], axis=1)
            )
        yield columns.reshape(T, n_runs, n, 1)

    def build_leaf_sum(self, logits: bool) -> None:
        """Return None, because a median is not a sum over leaves."""


def compute_running_medians(values: Floats, weights: Floats) -> Floats:
    """Return the weighted median of values[: t + 1] for each t and column. All arrays are (T, n).

    Each column keeps a binary search tree over its sorted values. A node stores the weight added so far to
    its left subtree, so adding a member and finding the median take O(log T) steps instead of O(T).
    """
    T, n = values.shape
    depth, column = (T - 1).bit_length(), np.arange(n)
    by_rank = np.ascontiguousarray(values.T).argsort().T * n + column  # flat indices into `values`
    rank = np.empty((T, n), dtype=np.intp)
    rank.ravel()[by_rank] = np.arange(T)[:, None]
    # Node k has the children 2k and 2k + 1. Column r lists the nodes whose left half holds rank r, or node 0.
    path = (np.arange(T) + (1 << depth)) >> np.arange(depth)[:, None]
    ancestors = np.where(path & 1, 0, path >> 1) * n
    left_weights, total, median_rank = np.zeros(n << depth), np.zeros(n), np.empty_like(rank)
    for t, weight in enumerate(weights):
        np.add.at(left_weights, (ancestors.take(rank[t], axis=1) + column).ravel(), np.tile(weight, depth))
        total += weight
        node, remaining = np.ones(n, dtype=np.intp), total * (0.5 - 1e-13)
        for _ in range(depth):
            left_weight = left_weights.take(node * n + column)
            goes_right = left_weight < remaining
            remaining -= left_weight * goes_right
            node += node + goes_right
        median_rank[t] = node - (1 << depth)
    return values.take(by_rank[median_rank, column])


type Combiner = WeightedSum | WeightedMedian
