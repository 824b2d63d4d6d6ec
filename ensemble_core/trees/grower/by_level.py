"""Grows a batch of trees breadth-first, splitting one level of all the trees at a time."""

from typing import NamedTuple

import numpy as np

from ensemble_core.arrays import Bools, Floats, Ints
from ensemble_core.trees.batch import Branches
from ensemble_core.trees.grower.best_splits import find_best_splits
from ensemble_core.trees.grower.criteria import Criterion
from ensemble_core.trees.grower.feature_sampling import draw_features
from ensemble_core.trees.grower.inputs import TreeInputs
from ensemble_core.trees.grower.level import Level, Splits, TreeSettings
from ensemble_core.trees.grower.random_splits import find_random_splits
from ensemble_core.trees.grower.segments import Segments
from ensemble_core.trees.keys import RngKeys, spawn_keys_transposed


class Frontier(NamedTuple):
    """The nodes that the previous level created: all the left children, then all the right children."""

    node_indices: Ints
    rows: Ints
    segments: Segments  # of `rows`
    keys: RngKeys
    may_split: Bools
    n_left_rows: int


def grow_by_level(
    inputs: TreeInputs,
    branches: Branches,
    leaves: Ints,
    order: Ints,
    segments: Segments,
    keys: RngKeys,
    criterion: Criterion,
    settings: TreeSettings,
) -> tuple[Branches, Ints]:
    """Continue growing `branches` from `leaves`. Return the new branches and each row's leaf (trees, n).

    Each of `leaves` has a segment of `order`, and one of `keys` if `settings.is_random`.
    """
    find_splits = find_random_splits if settings.random_thresholds else find_best_splits
    frontier = Frontier(leaves, order[0], segments, keys, np.ones(len(leaves), dtype=bool), segments.length)
    leaf = np.zeros(len(criterion.y), dtype=np.intp)
    n_nodes = len(branches.left)
    # Each level's split nodes, features and thresholds.
    level_splits: list[tuple[Ints, Ints, Floats]] = []
    while branches.depth + len(level_splits) != settings.max_depth:
        is_active = frontier.may_split & _is_splittable(frontier, criterion.y, settings.min_samples_leaf)
        active = is_active.nonzero()[0]
        if not len(active):
            break
        if len(active) < len(is_active):
            inactive_segments, inactive_rows = frontier.segments.select_segments(~is_active, frontier.rows)
            inactive_nodes = frontier.node_indices.compress(~is_active)
            leaf[inactive_rows] = inactive_segments.broadcast_values(inactive_nodes)
        order, segments = _partition_rows(order, frontier, is_active, len(leaf))
        node_indices = frontier.node_indices.take(active)
        keys = frontier.keys.take(active) if settings.is_random else keys

        features = draw_features(inputs, order[0], segments, keys, settings.max_features)
        splits = find_splits(inputs, Level(order, segments, keys, features), criterion, settings)
        valid = splits.is_valid.nonzero()[0]
        feature, threshold = splits.feature.take(valid), splits.threshold.take(valid)
        level_splits.append((node_indices.take(valid), feature, threshold))
        frontier = _create_children(node_indices, keys, splits, n_nodes)
        n_nodes += 2 * len(valid)

    leaf[frontier.rows] = frontier.segments.broadcast_values(frontier.node_indices)
    if level_splits:
        node_indices, feature, threshold = map(np.concatenate, zip(*level_splits, strict=True))
        branches = branches.add_splits(node_indices, feature, threshold, len(level_splits))
    return branches, leaf.reshape(-1, inputs.n)


def _is_splittable(frontier: Frontier, y: np.ndarray, min_samples_leaf: int) -> Bools:
    """Return whether each node has enough rows to split, and more than one distinct target."""
    y = y.take(frontier.rows)
    is_target_change = np.zeros(len(y) + 1, dtype=bool)
    np.not_equal(y[1:], y[:-1], out=is_target_change[1:-1])
    is_target_change[frontier.segments.stops] = False
    is_impure = np.logical_or.reduceat(is_target_change, frontier.segments.starts)
    return is_impure & (frontier.segments.sizes >= 2 * min_samples_leaf)


def _partition_rows(order: Ints, frontier: Frontier, is_active: Bools, n_ids: int) -> tuple[Ints, Segments]:
    """Partition the parents' `order` among the active nodes. Each node's rows stay contiguous and sorted."""
    if len(order) == 1:
        segments, rows = frontier.segments.select_segments(is_active, frontier.rows)
        return rows[None], segments
    sides = frontier.segments.broadcast_values(is_active).view(np.int8)
    # Each row is marked 0 if its node is inactive, 1 in a left child and 2 in a right child.
    sides[frontier.n_left_rows :] *= 2
    side_by_id = np.empty(n_ids, dtype=np.int8)
    side_by_id[frontier.rows] = sides
    sides = side_by_id.take(order.ravel())
    flat_indices = [(sides == side).nonzero()[0].reshape(len(order), -1) for side in (1, 2)]
    segments = Segments(frontier.segments.sizes.compress(is_active))
    return order.take(np.concatenate(flat_indices, axis=1)), segments


def _create_children(parents: Ints, keys: RngKeys, splits: Splits, n_nodes: int) -> Frontier:
    """Assign the next free node indices to the children.

    A parent without a valid split becomes a leaf, and both of its segments keep the parent's index.
    """
    left = np.arange(n_nodes, n_nodes + 2 * np.count_nonzero(splits.is_valid), 2)
    is_child = np.concatenate([splits.is_valid, splits.is_valid])
    node_indices = np.concatenate([parents, parents])
    node_indices[is_child] = np.concatenate([left, left + 1])
    keys = spawn_keys_transposed(keys, 2).ravel() if len(keys) else keys
    n_left_rows = splits.children.starts.item(len(parents))
    return Frontier(node_indices, splits.rows, splits.children, keys, is_child, n_left_rows)
