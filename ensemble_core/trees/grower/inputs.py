"""The training features, sorted once and laid out for a batch of trees."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ensemble_core.arrays import Floats, Ints
from ensemble_core.trees.grower.segments import Segments, is_equal_to_next


class SortedFeatures:
    """The training sets X (sets, n, features), stored in feature-major order: (features, sets, n)."""

    def __init__(self, X: Floats, labels: Ints | None = None) -> None:
        self.x = np.ascontiguousarray(X.transpose(2, 0, 1))
        self._labels = labels
        # Without ties, the grower can skip every check for equal values.
        self.has_ties = bool(is_equal_to_next(np.sort(self.x)).any())

    @cached_property
    def sorted_rows(self) -> Ints:
        """Each set's row indices by increasing x. Ties are sorted by label, to lengthen runs of one class."""
        if self.has_ties and self._labels is not None:
            return np.lexsort([np.broadcast_to(self._labels, self.x.shape), self.x])
        return self.x.argsort(kind="stable" if self.has_ties else None)

    @cached_property
    def ranks(self) -> np.ndarray:
        """Each row's index in `sorted_rows`."""
        ranks = np.empty(self.x.shape, dtype=np.uint32)
        np.put_along_axis(ranks, self.sorted_rows, np.arange(self.x.shape[2]), axis=2)
        return ranks

    def build_inputs(self, set_indices: Ints, features: Ints | None = None) -> TreeInputs:
        """Build the inputs of one tree per entry of `set_indices`.

        Each tree uses its row of `features` (trees, features per tree), or all features if that is None.
        """
        d, n_sets, n = self.x.shape
        selected = np.arange(d)[:, None] if features is None else features.T
        return TreeInputs(self, np.ascontiguousarray(selected * n_sets + set_indices), n)


@dataclass(frozen=True)
class TreeInputs:
    """The training data of each tree of a batch. Row i of tree t has the id t * n + i."""

    data: SortedFeatures
    column_indices: Ints  # (features, trees): each feature's index in `data.x.reshape(-1, n)`
    n: int

    @cached_property
    def x(self) -> Floats:
        """The feature values, as (features, ids)."""
        x = self.data.x.reshape(-1, self.n).take(self.column_indices, axis=0)
        return x.reshape(len(x), -1)

    @cached_property
    def order(self) -> Ints:
        """For each feature, each tree's ids by increasing x, concatenated over the trees: (features, ids)."""
        order = self.data.sorted_rows.reshape(-1, self.n).take(self.column_indices, axis=0)
        order += self.first_ids[:, None]
        return order.reshape(len(order), -1)

    @cached_property
    def first_ids(self) -> Ints:
        return np.arange(self.column_indices.shape[1]) * self.n

    def get_offsets(self, features: Ints, ids: Ints) -> Ints:
        """Return the offsets that convert any id in the trees of `ids` to a flat index in `data`'s arrays.

        Trees that share a training set then read the same memory, which stays in the CPU cache.
        """
        return self._offsets.take(features * self.column_indices.shape[1] + ids // self.n)

    def get_values(self, features: Ints, rows: Ints, nodes: Segments) -> Floats:
        """Return the values (candidates, rows) of each node's `features` (candidates, nodes)."""
        ids = np.atleast_2d(rows)[0].take(nodes.starts)
        flat_indices = nodes.broadcast_values(self.get_offsets(features, ids))
        flat_indices += rows
        return self.data.x.take(flat_indices, mode="wrap")

    @cached_property
    def _offsets(self) -> Ints:
        return self.column_indices * self.n - self.first_ids
