"""The best split of every node of a level, among all thresholds between adjacent feature values.

Each node has a sorted segment in the ordering of each of its candidate features, so one cumulative sum along
the orderings gives the statistics of the left child of every split.
"""

import numpy as np

from ensemble_core.arrays import Bools, Floats, Int64s, Ints
from ensemble_core.trees.grower.criteria import (
    MIN_PRECISE_VALUE,
    ClassCriterion,
    Criterion,
    build_class_statistics,
)
from ensemble_core.trees.grower.inputs import TreeInputs
from ensemble_core.trees.grower.level import Level, Splits, TreeSettings, interpolate_threshold
from ensemble_core.trees.grower.many_classes import compute_gini_gains
from ensemble_core.trees.grower.scores import TIE_FACTOR
from ensemble_core.trees.grower.segments import Segments, invert_cumsum, is_equal_to_next


def find_best_splits(
    inputs: TreeInputs, level: Level, criterion: Criterion, settings: TreeSettings
) -> Splits:
    order, nodes, _, features = level
    rows = order[0]
    if settings.max_features:
        order = _sort_node_rows(inputs, features, rows, nodes)
    is_invalid = _find_invalid_splits(inputs, features, order, nodes, settings.min_samples_leaf)

    # A node whose weight is too small for the tree's scale can be detected before any split is scored.
    if criterion.has_rounded_weights:
        node_weights = nodes.compute_sums(criterion.statistics[0].take(rows))
        criterion.rescale_nodes(rows, nodes, node_weights < MIN_PRECISE_VALUE)
    best_score, last_left, W = _search_splits(order, nodes, is_invalid, criterion)
    if criterion.rescale_nodes(rows, nodes, criterion.is_imprecise(best_score, W) & (best_score >= 0)):
        best_score, last_left, W = _search_splits(order, nodes, is_invalid, criterion)

    candidate = last_left // nodes.length
    if settings.max_features:
        feature = features.take(candidate * len(nodes) + np.arange(len(nodes)))
    else:
        feature = candidate
    offset = inputs.get_offsets(feature, rows.take(nodes.starts))
    low = inputs.data.x.take(order.take(last_left) + offset)
    high = inputs.data.x.take(order.take(last_left + 1, mode="clip") + offset, mode="clip")
    first_left = candidate * nodes.length + nodes.starts
    n_left = last_left + 1 - first_left
    children = Segments(np.concatenate([n_left, nodes.sizes - n_left]))
    rows = order.take(children.concatenate_ranges(np.concatenate([first_left, last_left + 1])))
    return Splits(best_score >= 0, feature, interpolate_threshold(low, high, 0.5), rows, children)


def _sort_node_rows(inputs: TreeInputs, features: Ints, rows: Ints, nodes: Segments) -> Ints:
    """Return `rows` once per candidate in `features` (candidates, nodes), sorted within each node.

    This is faster than maintaining an ordering for every feature, because a node has few candidates.
    """
    ids, rank_bits = rows.take(nodes.starts), inputs.n.bit_length()
    offsets, first_ids = inputs.get_offsets(features, ids), ids // inputs.n * inputs.n
    # One sort handles all nodes: a sort key has the node in its high bits and the row's rank in its low bits.
    node_bits = np.arange(len(nodes), dtype=np.int64) << rank_bits
    key_dtype = np.uint32 if len(nodes) << rank_bits < 2**32 else np.int64
    flat_indices = nodes.broadcast_values(offsets)
    flat_indices += rows
    sort_keys = inputs.data.ranks.take(flat_indices) + nodes.broadcast_values(node_bits.astype(key_dtype))
    sort_keys.sort()
    # Subtracting `node_bits` leaves the ranks, which `sorted_rows` maps back to rows.
    flat_indices = nodes.broadcast_values(offsets + (first_ids - node_bits))
    flat_indices += sort_keys
    order = inputs.data.sorted_rows.take(flat_indices.astype(np.intp, copy=False))
    order += nodes.broadcast_values(first_ids)
    return order


def _find_invalid_splits(
    inputs: TreeInputs, features: Ints, order: Ints, nodes: Segments, min_samples_leaf: int
) -> Bools | None:
    """Return a mask of the invalid splits after each row, or None if all are valid.

    A split is invalid if it separates equal values, or if a child is smaller than `min_samples_leaf`.
    """
    is_invalid = is_equal_to_next(inputs.get_values(features, order, nodes)) if inputs.data.has_ties else None
    if min_samples_leaf == 1:
        return is_invalid
    n_left = nodes.concatenate_ranges(np.ones(len(nodes), dtype=np.intp))
    is_too_small = np.minimum(n_left, nodes.broadcast_values(nodes.sizes) - n_left) < min_samples_leaf
    return np.broadcast_to(is_too_small, order.shape) if is_invalid is None else is_invalid | is_too_small


def _search_splits(
    order: Ints, nodes: Segments, is_invalid: Bools | None, criterion: Criterion
) -> tuple[Floats, Ints, Floats]:
    """Return each node's best score, the flat index in `order` of its last left row, and its weight."""
    if not (isinstance(criterion, ClassCriterion) and criterion.merges_runs):
        ids = order[:1].take(nodes.starts, axis=1)
        score, W = _score_splits(criterion.get_statistics(order), nodes, criterion, ids)
        return *_find_first_maximum(score, nodes, is_invalid, len(nodes)), W

    # Merged orderings differ in length, so they are concatenated into one 1-D array.
    run_ends, runs, y, counts = _merge_runs(order, nodes, is_invalid, criterion)
    if criterion.has_many_classes:
        score, W = compute_gini_gains(y, counts, runs, criterion.K)
    else:
        score, W = _score_splits(build_class_statistics(y, counts, criterion.K)[:, None], runs, criterion, 0)
    is_invalid_run = None if is_invalid is None else is_invalid.take(run_ends)
    best_score, run = _find_first_maximum(score, runs, is_invalid_run, len(nodes))
    return best_score, run_ends.take(run), W[: len(nodes)]


def _score_splits(
    statistics: Int64s, segments: Segments, criterion: Criterion, ids: Ints | int
) -> tuple[Floats, Floats]:
    """Return the score of the split after each row, and each segment's weight.

    `ids` holds the id of one row of each segment.
    """
    left, totals = segments.compute_cumulative_sums(statistics)
    totals = criterion.build_totals(totals[:, :1], ids)
    if criterion.is_weighted:
        W_left, left, W, totals = left[0], left[1:], totals[0, 0], totals[1:]
    else:
        W_left, W = np.arange(1.0, segments.length + 1), segments.sizes.astype(float)
        W_left -= segments.broadcast_values(segments.starts.astype(float))
    return criterion.score(W_left, left, W, totals, segments.broadcast_values), W


def _find_first_maximum(
    score: Floats, segments: Segments, is_invalid: Bools | None, n_nodes: int
) -> tuple[Floats, Ints]:
    """Return each node's best score, and the first flat index that ties with it.

    Segment s belongs to node s % n_nodes.
    """
    score[:, segments.stops - 1] = -np.inf
    if is_invalid is not None:
        score.put(is_invalid.ravel().nonzero(), -np.inf)
    best_score = np.maximum.reduce(segments.compute_extrema(np.maximum, score).reshape(-1, n_nodes))
    tie_limit = np.concatenate([best_score * TIE_FACTOR] * (len(segments) // n_nodes))
    tied_indices = (score >= segments.broadcast_values(tie_limit)).ravel().nonzero()[0]
    first_index = np.full(n_nodes, score.size)
    np.minimum.at(first_index, segments.find_segments(tied_indices) % n_nodes, tied_indices)
    return best_score, first_index


def _merge_runs(
    order: Ints, nodes: Segments, is_invalid: Bools | None, criterion: ClassCriterion
) -> tuple[Ints, Segments, Ints, Int64s]:
    """Merge each run of adjacent rows of one class into a single row.

    Returns the flat index in `order` of each run's last row, the segments of runs (one per ordering and
    node), and each run's label and count.
    """
    y = criterion.y.take(order)
    is_last = ~is_equal_to_next(y)
    if is_invalid is not None:
        # If the split at the end of a run is invalid, the nearest valid split on each side is a candidate.
        is_last[:, 1:] |= is_invalid[:, :-1] > is_invalid[:, 1:]
        is_last[:, :-1] |= is_invalid[:, 1:] > is_invalid[:, :-1]
    stops = (np.arange(0, order.size, nodes.length)[:, None] + nodes.stops).ravel()
    is_last.ravel()[stops - 1] = True
    run_ends = is_last.ravel().nonzero()[0]
    weights = criterion.weights.take(order.ravel(), mode="wrap")
    counts = invert_cumsum(np.add.accumulate(weights, out=weights).take(run_ends))
    return run_ends, Segments(invert_cumsum(run_ends.searchsorted(stops))), y.take(run_ends), counts
