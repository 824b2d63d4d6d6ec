"""The splits of extra trees: draw one random threshold per candidate feature, and choose the best."""

import math

import numpy as np

from ensemble_core.arrays import Bools, Floats, Ints
from ensemble_core.trees.grower.criteria import MIN_PRECISE_VALUE, Criterion, RegressionCriterion
from ensemble_core.trees.grower.inputs import TreeInputs
from ensemble_core.trees.grower.level import Level, Splits, TreeSettings, interpolate_threshold
from ensemble_core.trees.grower.scores import TIE_FACTOR
from ensemble_core.trees.grower.segments import Segments
from ensemble_core.trees.keys import draw_uniform, spawn_keys_transposed


def find_random_splits(
    inputs: TreeInputs, level: Level, criterion: Criterion, settings: TreeSettings
) -> Splits:
    (rows,), nodes, keys, features = level
    x = inputs.get_values(features, rows, nodes)
    low, high = nodes.compute_extrema(np.minimum, x), nodes.compute_extrema(np.maximum, x)
    thresholds = interpolate_threshold(low, high, draw_uniform(spawn_keys_transposed(keys + 2, len(x))))
    goes_left = x <= nodes.broadcast_values(thresholds)
    n_left = nodes.compute_sums(goes_left.astype(np.int64)).astype(np.intp, copy=False)
    is_valid = np.minimum(n_left, nodes.sizes - n_left) >= settings.min_samples_leaf

    candidate = np.zeros(len(nodes), dtype=np.intp)
    if len(x) > 1:
        score = np.where(is_valid, _score_splits(rows, nodes, goes_left, n_left, criterion), -np.inf)
        if _rescale_imprecise_nodes(rows, nodes, criterion, score.max(axis=0)):
            score = np.where(is_valid, _score_splits(rows, nodes, goes_left, n_left, criterion), -np.inf)
        candidate = (score >= score.max(axis=0) * TIE_FACTOR).argmax(axis=0)
        goes_left = goes_left.take(nodes.broadcast_values(candidate * len(rows)) + np.arange(len(rows)))

    selected = candidate * len(nodes) + np.arange(len(nodes))
    feature, n_left = features.take(selected) if settings.max_features else candidate, n_left.take(selected)
    rows = np.concatenate([rows.compress(goes_left.ravel()), rows.compress(~goes_left.ravel())])
    children = Segments(np.concatenate([n_left, nodes.sizes - n_left]))
    return Splits(is_valid.take(selected), feature, thresholds.take(selected), rows, children)


def _score_splits(
    rows: Ints, nodes: Segments, goes_left: Bools, n_left: Ints, criterion: Criterion
) -> Floats:
    """Return the score (candidates, nodes) of each split in `goes_left` (candidates, rows)."""
    statistics = criterion.get_statistics(rows)[:, None]
    left: Floats
    if criterion.K > 2:
        # Each row contributes to only one class, so `bincount` is faster than one sum per class.
        group = criterion.y.take(rows).astype(np.intp) * len(nodes) + nodes.segment_index
        class_sums = [np.bincount(group, w, criterion.K * len(nodes)) for w in statistics[0] * goes_left]
        left_by_class = np.reshape(class_sums, (len(goes_left), criterion.K, -1)).swapaxes(0, 1)
        left = np.concatenate([left_by_class.sum(axis=0, keepdims=True), left_by_class])
    else:
        left = nodes.compute_sums(statistics * goes_left).astype(float)
    totals = nodes.compute_sums(statistics).astype(float)
    if criterion.is_weighted:
        return criterion.score(left[0], left[1:], totals[0], totals[1:], np.asarray)
    return criterion.score(n_left.astype(float), left, nodes.sizes.astype(float), totals, np.asarray)


def _rescale_imprecise_nodes(rows: Ints, nodes: Segments, criterion: Criterion, best_score: Floats) -> bool:
    """Rescale the nodes whose targets lost precision to a large outlier. Return whether there were any.

    Random splits often have no gain, so a low `best_score` alone does not indicate a loss of precision.
    """
    is_low = (best_score >= 0) & (best_score < MIN_PRECISE_VALUE)
    if not isinstance(criterion, RegressionCriterion) or not is_low.any():
        return False
    nodes, rows = nodes.select_segments(is_low, rows)
    statistics = criterion.get_statistics(rows)
    targets = statistics[1:] / statistics[0] if criterion.is_weighted else statistics
    (target_range,) = nodes.compute_extrema(np.maximum, targets) - nodes.compute_extrema(np.minimum, targets)
    weight = nodes.compute_sums(statistics[0]) if criterion.is_weighted else nodes.sizes
    is_imprecise = target_range * weight.astype(float) < math.sqrt(MIN_PRECISE_VALUE)
    return criterion.rescale_nodes(rows, nodes, is_imprecise)
