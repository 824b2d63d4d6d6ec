"""Weighted statistics of many groups of rows at once, such as the leaves of a batch of trees."""

import math

import numpy as np

from ensemble_core.arrays import Floats, Int64s, Ints
from ensemble_core.trees.grower.criteria import quantize_weights


def sum_by_group(group: Ints, values: np.ndarray | None, n_groups: int) -> Floats:
    """Return the sum of `values` in each group, or each group's row count if `values` is None."""
    weights = None if values is None else values.ravel()
    return np.bincount(group.ravel(), weights, n_groups).astype(float, copy=False)


def divide_by_weight(total: Floats, weight: Floats) -> Floats:
    """Return total / weight, or 0 for an empty group, whose `total` and `weight` are both 0."""
    return total / np.maximum(weight, 1e-307)


class Groups:
    """An assignment `index` (..., n) of rows to `n_groups` groups. A group spans only the last axis."""

    def __init__(self, index: Ints, n_groups: int, w: Floats | None) -> None:
        # If `w` is None, all rows have equal weight.
        self.index, self.n_groups, self.w = index, n_groups, w
        self.weight = sum_by_group(index, w, n_groups)

    @classmethod
    def from_shape(cls, shape: tuple[int, ...], w: Floats | None) -> Groups:
        """Create one group for each vector along the last axis of `shape`."""
        n_groups = math.prod(shape[:-1])
        return cls(np.arange(n_groups).repeat(shape[-1]).reshape(shape), n_groups, w)

    def compute_sum(self, values: Floats) -> Floats:
        return sum_by_group(self.index, values if self.w is None else values * self.w, self.n_groups)

    def compute_mean(self, values: Floats) -> Floats:
        return divide_by_weight(self.compute_sum(values), self.weight)

    def compute_quantile(self, values: Floats, q: float) -> Floats:
        """Return each group's weighted q-quantile of `values` (inverted CDF), or 0 for an empty group."""
        n = values.shape[-1]
        order = (values.reshape(-1, n).argsort() + np.arange(0, values.size, n)[:, None]).ravel()
        # NumPy uses a radix sort for small integer types.
        group = self.index.take(order).astype(np.min_scalar_type(self.n_groups))
        order = order.take(group.argsort(kind="stable"))
        if self.w is None:
            index = _compute_quantile_ranks(self.weight, q).astype(np.intp) - 1
        else:
            weights = quantize_weights(self.w.reshape(-1, n), full_scale=2.0**44)
            ranks = _compute_quantile_ranks(sum_by_group(self.index, weights, self.n_groups), q)
            index = weights.take(order).cumsum().searchsorted(ranks)
        return np.where(self.weight > 0, values.take(order.take(index)), 0)


def _compute_quantile_ranks(group_weights: Floats, q: float) -> Int64s:
    """Return the cumulative weight, over all groups in order, at which each group reaches its fraction q."""
    integer_weights = group_weights.astype(np.int64)
    preceding_weight = integer_weights.cumsum() - integer_weights
    return preceding_weight + np.ceil(group_weights * (q * (1 - 1e-9))).astype(np.int64)
