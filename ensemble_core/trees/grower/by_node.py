"""Grows one shallow tree, or the top levels of a deep one, one node at a time.

Boosting cannot grow its trees as a batch, because each depends on the previous one. With few nodes, the time
depends on the number of NumPy calls, and this strategy makes half as many as growing by level.
"""

from typing import Any

import numpy as np

from ensemble_core.arrays import Floats, Ints
from ensemble_core.trees.batch import SINGLE_ROOT, Branches
from ensemble_core.trees.grower.criteria import Criterion
from ensemble_core.trees.grower.inputs import TreeInputs
from ensemble_core.trees.grower.scores import TIE_FACTOR
from ensemble_core.trees.grower.segments import is_equal_to_next

# A level with more nodes to split than this is faster to grow with `grow_by_level`.
MAX_LEVEL_NODES = 7


def grow_by_node(
    inputs: TreeInputs, order: Ints, criterion: Criterion, max_depth: int | None, min_samples_leaf: int
) -> tuple[Branches, Ints, bool]:
    """Grow on the rows in `order` (features, rows) while a level has at most `MAX_LEVEL_NODES` to split.

    Returns the branches, each row's leaf (1, n), and whether the tree is finished.
    """
    y, depth = criterion.y, 0
    feature, threshold, left = [0], [np.inf], [0]
    leaf = np.zeros(len(y), dtype=np.intp)
    frontier = [(0, order)] if _is_splittable(y, order[0], min_samples_leaf) else []
    while 0 < len(frontier) <= MAX_LEVEL_NODES:
        level, frontier, n_nodes = frontier, [], len(left)
        for node, order in level:
            split_index = _find_best_split(inputs, order, criterion, min_samples_leaf)
            if split_index is None:
                leaf[order[0]] = node
                continue
            split_feature, last_left = divmod(split_index, order.shape[1])
            x, child = inputs.x[split_feature], len(left)
            low, high = x.item(order.item(split_index)), x.item(order.item(split_index + 1))
            midpoint = low * 0.5 + high * 0.5
            feature[node], left[node] = split_feature, child
            threshold[node] = midpoint if low <= midpoint < high else low
            feature += 0, 0
            threshold += np.inf, np.inf
            left += child, child + 1
            child_rows = order[split_feature, : last_left + 1], order[split_feature, last_left + 1 :]
            for side, rows in enumerate(child_rows):
                if depth + 1 == max_depth or not _is_splittable(y, rows, min_samples_leaf):
                    leaf[rows] = child + side
                else:
                    ids = order.ravel()
                    is_on_side = x[ids] > low if side else x[ids] <= low
                    frontier.append((child + side, ids[is_on_side.nonzero()].reshape(len(order), -1)))
        if len(left) > n_nodes:
            depth += 1
    for node, order in frontier:
        leaf[order[0]] = node
    branches = Branches(SINGLE_ROOT, np.array(feature), np.array(threshold), np.array(left), depth)
    return branches, leaf[None], not frontier


def _is_splittable(y: np.ndarray, rows: Ints, min_samples_leaf: int) -> bool:
    """Return whether a node has enough rows to split, and more than one distinct target."""
    if len(rows) < 2 * min_samples_leaf:
        return False
    first_target = y.item(rows.item(0))
    return first_target != y.item(rows.item(-1)) or bool(np.count_nonzero(y[rows] != first_target))


def _find_best_split(
    inputs: TreeInputs, order: Ints, criterion: Criterion, min_samples_leaf: int
) -> int | None:
    """Return the flat index in `order` of the best split's last left row, or None if no split is valid."""
    score, W = _score_splits(inputs, order, criterion, min_samples_leaf)
    best_score = score.item(score.argmax())
    if best_score >= 0 and criterion.is_imprecise(best_score, W):
        criterion.rescale_node(order[0])
        score, _ = _score_splits(inputs, order, criterion, min_samples_leaf)
        best_score = score.item(score.argmax())
    return int((score >= best_score * TIE_FACTOR).argmax()) if best_score >= 0 else None


def _score_splits(
    inputs: TreeInputs, order: Ints, criterion: Criterion, min_samples_leaf: int
) -> tuple[Floats, float]:
    """Return the score (features, rows) of the split after each row, and the node's weight."""
    left = np.add.accumulate(criterion.get_statistics(order), 2).astype(float)
    totals = criterion.build_totals(left[:, 0, -1].copy(), 0)
    if criterion.is_weighted:
        W = totals.item(0)
        score = criterion.score(left[0], left[1:], W, totals[1:], _broadcast_sums)
    else:
        W = float(order.shape[1])
        score = criterion.score(np.arange(1.0, W + 1), left, W, totals, _broadcast_sums)

    score[:, -1] = -np.inf
    if min_samples_leaf > 1:
        score[:, : min_samples_leaf - 1] = score[:, -min_samples_leaf:] = -np.inf
    if inputs.data.has_ties:
        x = inputs.x.take(order + np.arange(0, inputs.x.size, inputs.n)[:, None])
        np.putmask(score, is_equal_to_next(x), -np.inf)
    return score, W


def _broadcast_sums(node_sums: Any) -> Any:
    """Reshape a node's sums (channels,) to broadcast over its splits (channels, features, rows)."""
    return node_sums[:, None, None] if type(node_sums) is np.ndarray else node_sums
