"""Histogram bins: features are replaced by bin indices before the fit, so every threshold is a bin edge."""

from dataclasses import replace

import numpy as np

from ensemble_core.arrays import Floats
from ensemble_core.trees.batch import Branches
from ensemble_core.trees.grower.level import interpolate_threshold


def compute_bin_edges(x: Floats, max_bins: int) -> Floats:
    """Return the edges of equal-frequency bins. With at most `max_bins` values, each has its own bin."""
    values = np.unique(x)
    if len(values) <= max_bins:
        return interpolate_threshold(values[:-1], values[1:], 0.5)
    # Each edge lies just above a quantile of x, and below the largest value.
    quantiles = np.sort(x)[np.ceil(np.arange(1, max_bins) * len(x) / max_bins).astype(np.intp) - 1]
    lower_indices = np.unique(np.minimum(values.searchsorted(quantiles), len(values) - 2))
    return interpolate_threshold(values[lower_indices], values[lower_indices + 1], 0.5)


class Bins:
    """The histogram bins of each feature of each training set in X (sets, n, features)."""

    def __init__(self, X: Floats, max_bins: int) -> None:
        edges = [[compute_bin_edges(x, max_bins) for x in training_set.T] for training_set in X]
        # Bin indices continue across sets and features, so an index alone identifies its edge.
        self.indices, offset = np.empty(X.shape), 0
        for i, j in np.ndindex(len(X), X.shape[2]):
            self.indices[i, :, j] = offset + edges[i][j].searchsorted(X[i, :, j])
            offset += len(edges[i][j])
        self._all_edges = np.concatenate(
            [feature_edges for set_edges in edges for feature_edges in set_edges]
        )

    def restore_thresholds(self, branches: Branches) -> Branches:
        """Return a copy of `branches` whose thresholds are bin edges instead of fractional bin indices."""
        threshold, is_split = branches.threshold.copy(), np.isfinite(branches.threshold)
        threshold[is_split] = self._all_edges[threshold[is_split].astype(np.intp)]
        return replace(branches, threshold=threshold)
