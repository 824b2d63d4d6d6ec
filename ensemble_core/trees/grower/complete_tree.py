"""Grows one regression tree on a small dataset with the fewest NumPy calls. Gradient boosting uses it.

It splits every node of every level unconditionally, and finally removes the splits with no gain. Node k of
the complete binary tree has the children 2k + 1 and 2k + 2. A cell is one feature of one row, identified by
its flat index in `order`.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ensemble_core.arrays import Bools, Floats, Int64s, Ints
from ensemble_core.trees.batch import SINGLE_ROOT, Branches
from ensemble_core.trees.grower.criteria import MIN_PRECISE_VALUE, Criterion
from ensemble_core.trees.grower.inputs import TreeInputs
from ensemble_core.trees.grower.level import interpolate_threshold
from ensemble_core.trees.grower.scores import TIE_FACTOR

MAX_DEPTH = 8  # A node's index within its level then fits in one byte, and NumPy sorts bytes fastest.
MAX_CELLS = 4000  # The product of a cell count and a sum of targets then fits in 63 bits.

# These are 0-D arrays because NumPy would convert a Python float at every call.
_TIE_FACTOR, _ONE, _HALF = np.array(TIE_FACTOR), np.array(1.0), np.array(0.5)


class _Layout(NamedTuple):
    """The index arrays that depend only on the data's shape and the tree's depth."""

    cells: Ints  # 0, 1, 2, ...
    feature: Ints  # of each cell
    feature_offset: Ints  # for each cell, the flat index in `TreeInputs.x` at which its feature starts
    paths: Ints  # (depth + 1, nodes of the last level): each node and its ancestors


def is_fastest(order: Ints, depth: int, min_samples_leaf: int, has_ties: bool) -> bool:
    """Return whether this is the fastest strategy for growing `depth` levels on the rows in `order`."""
    has_many_nodes = depth > 2 and order.shape[1] > 2 * depth * min_samples_leaf
    return has_many_nodes and order.size <= MAX_CELLS and (has_ties or order.size <= 150 * 2**depth)


def grow_complete_tree(
    inputs: TreeInputs, order: Ints, criterion: Criterion, depth: int, min_samples_leaf: int
) -> tuple[Branches, Ints] | None:
    """Grow on the unweighted rows in `order` (features, rows). Return the branches and each row's leaf.

    Returns None if a node's sums are too imprecise to rank its splits. The caller must then use another
    strategy.
    """
    (d, n), ids = order.shape, order.ravel()
    layout = _build_layout(d, n, inputs.n, depth)
    x, targets = inputs.x.take(layout.feature_offset + ids), criterion.statistics[0][ids]
    node = np.zeros(d * n, dtype=np.intp)  # the index of each cell's node within its level
    cells, sizes, levels = layout.cells, np.array([d * n]), []
    for level in range(depth):
        if level:
            # Sort the cells by node, then feature, then x. This is also the tie-breaking order.
            cells, sizes = node.astype(np.uint8).argsort(kind="stable"), np.bincount(node)
        tied_x = x[cells] if inputs.data.has_ties else None
        gain, split_index = _find_best_splits(targets[cells], sizes, tied_x, d, min_samples_leaf)
        high_cells = cells[split_index]
        levels.append((gain, cells[split_index - 1], high_cells))
        goes_right = inputs.x.take(layout.feature_offset[high_cells][node] + ids) >= x[high_cells][node]
        node += node
        node += goes_right
    gain, low_cells, high_cells = map(np.concatenate, zip(*levels, strict=True))

    # Keep the root and the children of the splits with a gain, and renumber them consecutively.
    is_split = gain >= MIN_PRECISE_VALUE
    split_nodes = is_split.nonzero()[0]
    kept_nodes = np.concatenate([[True], is_split.repeat(2)]).nonzero()[0]
    new_indices = np.zeros(2 ** (depth + 1), dtype=np.intp)
    new_indices[kept_nodes] = left = np.arange(len(kept_nodes))
    leaf = np.zeros(inputs.n, dtype=np.intp)
    leaf[order[0]] = row_leaves = np.maximum.reduce(new_indices[layout.paths])[node[:n]]
    has_low_gains = np.count_nonzero(gain) > len(split_nodes)
    if has_low_gains and _has_premature_leaf(gain, is_split, kept_nodes[row_leaves], criterion.y[ids[:n]]):
        return None

    feature, threshold = np.zeros(len(kept_nodes), dtype=np.intp), np.full(len(kept_nodes), np.inf)
    internal_nodes = new_indices[split_nodes]
    feature[internal_nodes] = layout.feature[high_cells[split_nodes]]
    left[internal_nodes] = np.arange(1, len(kept_nodes), 2)
    low, high = x[low_cells[split_nodes]], x[high_cells[split_nodes]]
    threshold[internal_nodes] = interpolate_threshold(low, high, _HALF)
    tree_depth = (kept_nodes.item(-1) + 1).bit_length() - 1
    return Branches(SINGLE_ROOT, feature, threshold, left, tree_depth), leaf[None]


def _find_best_splits(
    targets: Int64s, sizes: Ints, x: Floats | None, d: int, min_samples_leaf: int
) -> tuple[Floats, Ints]:
    """Return each node's best gain, and the index among the level's cells of the first cell on the right.

    A node with no valid split has a gain of 0, and is split before its first cell. All its rows then go
    right, so the last node of a level is never empty. `x` is needed only if the features have ties.
    """
    starts = np.add.accumulate(sizes)
    starts -= sizes
    # W (y - mean) sums to exactly 0 over each feature of a node, so the cumulative sum needs no reset.
    centred = targets * sizes.repeat(sizes)
    centred -= np.add.reduceat(targets, starts).repeat(sizes)
    left_sums = np.add.accumulate(centred)
    left_sums -= centred
    gain = left_sums.astype(float)
    gain *= gain
    gain += _ONE  # Only invalid splits then have a gain of 0.
    gain *= np.concatenate([_compute_gain_factors(size, d, min_samples_leaf) for size in sizes.tolist()])
    if x is not None:
        gain[1:] *= x[1:] != x[:-1]
    best_gain = np.maximum.reduceat(gain, starts)
    tied_indices = (gain >= (best_gain * _TIE_FACTOR).repeat(sizes)).nonzero()[0]
    return best_gain, tied_indices[tied_indices.searchsorted(starts)]


def _has_premature_leaf(gain: Floats, is_split: Bools, leaf: Ints, y: Floats) -> bool:
    """Return whether a node with a valid split and distinct targets was left unsplit for its low gain."""
    if np.count_nonzero(is_split[1:] > is_split[: len(is_split) // 2].repeat(2)):
        return True  # A node is split although its parent is not, as happens with XOR.
    has_valid_split, leaf_target = np.zeros(2 * len(gain) + 1, dtype=bool), np.empty(2 * len(gain) + 1)
    has_valid_split[: len(gain)] = gain > 0
    leaf_target[leaf] = y
    return bool(np.count_nonzero(has_valid_split[leaf] & (leaf_target[leaf] != y)))


@lru_cache(maxsize=16)
def _build_layout(d: int, n: int, n_ids: int, depth: int) -> _Layout:
    cells = np.arange(d * n)
    paths = (np.arange(2**depth, 2 ** (depth + 1)) >> np.arange(depth + 1)[:, None]) - 1
    return _Layout(cells, cells // n, cells // n * n_ids, paths)


@lru_cache(maxsize=800)
def _compute_gain_factors(n_cells: int, d: int, min_samples_leaf: int) -> Floats:
    """For each cell of a node, return 1 / (W_left W_right) for the split before it.

    The factor is 0 if a child would have fewer than `min_samples_leaf` rows.
    """
    W = n_cells // d
    factors, W_left = np.zeros((d, W)), np.arange(min_samples_leaf, W - min_samples_leaf + 1)
    factors[:, W_left] = 1 / (d * d * W_left * (W - W_left))
    return factors.ravel()
