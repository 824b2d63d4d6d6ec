"""Split criteria: the per-row statistics of a batch of trees, and the function that scores their sums.

Weights and targets are quantised to integers whose sums stay below 2^53. The sums are then exact in any
order, and also as floats, so a tree is identical whether it is grown alone or in a batch.
"""

import numpy as np

from ensemble_core.arrays import Bools, Floats, Int64s, Ints
from ensemble_core.trees.grower import scores
from ensemble_core.trees.grower.scores import ScoreFunction
from ensemble_core.trees.grower.segments import Segments

FULL_SCALE = 2.0**51
# A weight or a score below this has too few significant bits to rank a node's splits.
MIN_PRECISE_VALUE = 2.0**32
# With at least this many classes, sorting by class is faster than one cumulative sum per class.
MIN_CLASSES_TO_SORT = 6


class Criterion:
    """Base class. Arrays are indexed by row id. Constructors take (trees, n); integer weights are counts."""

    y: np.ndarray  # A node is pure if all its rows have the same y.
    statistics: Int64s  # (channels, ids): the per-row terms whose sums `score` takes
    score: ScoreFunction
    K = 0  # the number of classes
    # If True, the first channel is the weight. Otherwise `score` receives row counts as the weights.
    is_weighted = True
    has_rounded_weights = False

    def get_statistics(self, ids: Ints) -> Int64s:
        return self.statistics.take(ids, axis=1)

    def build_totals(self, sums: Floats, ids: Ints | int) -> Floats:
        """Return the per-node argument S of `score`, from the nodes' `sums` and the id of one row in each."""
        return sums

    def is_imprecise(self, best_score: Floats | float, W: Floats | float) -> Bools | bool:
        """Return whether a node with this `best_score` and weight W is too small for its tree's scale."""
        return self.has_rounded_weights and W < MIN_PRECISE_VALUE

    def rescale_node(self, ids: Ints) -> None:
        """Quantise the rows `ids` of one node again on their own scale, to restore full precision."""
        raise NotImplementedError

    def rescale_nodes(self, rows: Ints, nodes: Segments, is_selected: Bools) -> bool:
        """Rescale the segments of `rows` for which `is_selected` is True. Return whether there were any."""
        selected = is_selected.nonzero()[0]
        for node in selected:
            self.rescale_node(rows[nodes.starts[node] : nodes.stops[node]])
        return len(selected) > 0


class RegressionCriterion(Criterion):
    """Squared error. If `w` is None, every weight is 1."""

    def __init__(self, y: Floats, w: np.ndarray | None) -> None:
        self.y, self._w, self.is_weighted = y.ravel(), w, w is not None
        self.statistics, self.score = self._quantize_statistics(y, w), scores.score_squared_error
        self.has_rounded_weights = w is not None and w.dtype.kind == "f"

    @staticmethod
    def _quantize_statistics(y: Floats, w: np.ndarray | None) -> Int64s:
        if w is None:
            return _scale_to_full_range(y - _sum_per_tree(y) / y.shape[1]).astype(np.int64).reshape(1, -1)
        weight = quantize_weights(w)
        centred = (y - _sum_per_tree(w * y) / _sum_per_tree(w)) * weight
        return np.array([weight, _scale_to_full_range(centred)], dtype=np.int64).reshape(2, -1)

    def is_imprecise(self, best_score: Floats | float, W: Floats | float) -> Bools | bool:
        # `best_score` is at least the square of the sum from which it was computed.
        return (best_score < MIN_PRECISE_VALUE) | super().is_imprecise(best_score, W)

    def rescale_node(self, ids: Ints) -> None:
        w = None if self._w is None else self._w.take(ids)[None]
        self.statistics[:, ids] = self._quantize_statistics(self.y.take(ids)[None], w)


class ClassCriterion(Criterion):
    """Gini impurity, entropy or misclassification error, for labels in [0, K)."""

    def __init__(self, y: Ints, w: np.ndarray, K: int, name: str) -> None:
        self._w, self.K, self.has_rounded_weights = w, K, w.dtype.kind != "i"
        self.score, self.weights = scores.CLASSIFICATION_SCORES[name], quantize_weights(w).ravel()
        # With Gini or entropy, the best split is never inside a run of one class (Fayyad and Irani, 1992).
        # With very uneven weights, however, a split inside a run may tie with it and win the tie-break.
        self.merges_runs = not self.has_rounded_weights and name != "error"
        self.has_many_classes = name == "gini" and K >= MIN_CLASSES_TO_SORT
        if self.has_rounded_weights:
            self.y = y.ravel()
            self.statistics = build_class_statistics(self.y, self.weights, K)
        else:
            self.y = y.ravel().astype(np.min_scalar_type(K))

    def get_statistics(self, ids: Ints) -> Int64s:
        if self.has_rounded_weights:
            return self.statistics.take(ids, axis=1)
        return build_class_statistics(self.y.take(ids), self.weights.take(ids), self.K)

    def rescale_node(self, ids: Ints) -> None:
        weights = quantize_weights(self._w.take(ids)[None])
        self.statistics[:, ids] = np.sign(self.statistics.take(ids, 1)) * weights


class StumpCriterion(Criterion):
    """The error of a stump on two classes. It needs only one channel: the weights, signed by class."""

    is_weighted = False
    _SIGNS = np.array([-1, 1])

    def __init__(self, y: Ints, w: np.ndarray) -> None:
        self.y, self.score = y.ravel(), scores.score_binary_accuracy
        self.statistics = (quantize_weights(w) * self._SIGNS.take(y)).reshape(1, -1)


class NewtonCriterion(Criterion):
    """The gain in G² / (H + λ), for negative gradients r and second derivatives h."""

    def __init__(
        self, r: Floats, h: Floats, w: Floats | None, reg_lambda: float, min_child_weight: float
    ) -> None:
        h = np.maximum(h, 1e-150)
        g, weight = (r, h) if w is None else (r * w, h * w)
        scale = FULL_SCALE / (_sum_per_tree(weight) + reg_lambda)
        self.y, self.score = (r / h).ravel(), scores.score_newton
        channels = [np.ceil(weight * scale), _scale_to_full_range(g)]
        self.statistics = np.array(channels, dtype=np.int64).reshape(2, -1)
        # Each tree has its own scale, which also applies to its λ and its `min_child_weight`.
        self._regularizers, self._n = [np.ravel(reg_lambda * scale)], h.shape[1]
        if min_child_weight:
            self._regularizers.append(np.ravel(min_child_weight * scale))
            self.score = scores.score_newton_with_min_weight

    def build_totals(self, sums: Floats, ids: Ints | int) -> Floats:
        return np.array([*sums, *(regularizer[ids // self._n] for regularizer in self._regularizers)])


def create_criterion(name: str, y: np.ndarray, w: np.ndarray, K: int) -> Criterion:
    """Create the criterion `name` for targets y and weights w (trees, n). K is 0 for regression."""
    if not K:
        return RegressionCriterion(y, None if w.dtype.kind == "i" and (w == 1).all() else w)
    return StumpCriterion(y, w) if name == "error" and K <= 2 else ClassCriterion(y, w, K, name)


def build_class_statistics(y: np.ndarray, weight: Int64s, K: int) -> Int64s:
    """Return the channels: `weight`, then the weight in each class. For two classes, only the second."""
    if K <= 2:
        return np.array([weight, weight * y])
    statistics = np.zeros((1 + K, weight.size), dtype=np.int64)
    statistics[0] = weight.ravel()
    statistics[1:].ravel()[y.ravel().astype(np.intp) * weight.size + np.arange(weight.size)] = statistics[0]
    return statistics.reshape(-1, *weight.shape)


def quantize_weights(w: np.ndarray, full_scale: float = FULL_SCALE) -> Int64s:
    """Quantise w (trees, n) to integers. Rounding up keeps every positive weight above zero."""
    quantized = w if w.dtype.kind == "i" else np.ceil(w / _sum_per_tree(w) * full_scale)
    return quantized.astype(np.int64, copy=False)


def _scale_to_full_range(values: Floats) -> Floats:
    return values * (FULL_SCALE / (_sum_per_tree(np.abs(values)) + 1e-290))


def _sum_per_tree(values: np.ndarray) -> np.ndarray:
    # NumPy is faster with a scalar than with a (1, 1) array, and boosting grows one tree per round.
    return np.add.reduce(values[0]) if len(values) == 1 else values.sum(axis=1, keepdims=True)
