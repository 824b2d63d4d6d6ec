"""Tests both implementations of each `Segments` method against a Python loop."""

import numpy as np
import pytest

from ensemble_core.trees.grower.segments import Segments


@pytest.mark.parametrize("n_segments", [1, 30, 400])
@pytest.mark.parametrize("mean_size", [1, 3, 40])
def test_methods_match_loop_over_segments(n_segments, mean_size):
    rng = np.random.default_rng(n_segments + mean_size)
    segments = Segments(sizes := rng.integers(1, 2 * mean_size, n_segments))
    values = rng.integers(-(2**40), 2**40, (2, sizes.sum()))
    parts = np.split(values, sizes.cumsum()[:-1], axis=1)

    def reduce_parts(reduction):
        return np.array([reduction(part, axis=1) for part in parts]).T

    np.testing.assert_array_equal(segments.compute_sums(values.copy()), reduce_parts(np.sum))
    np.testing.assert_array_equal(segments.compute_extrema(np.minimum, values), reduce_parts(np.min))
    cumulative, totals = segments.compute_cumulative_sums(values.copy())
    np.testing.assert_array_equal(cumulative, np.hstack([part.cumsum(axis=1) for part in parts]))
    np.testing.assert_array_equal(totals, reduce_parts(np.sum))
    segment_index = np.arange(n_segments).repeat(sizes)
    np.testing.assert_array_equal(segments.broadcast_values(totals), totals[:, segment_index])
    np.testing.assert_array_equal(segments.find_segments(np.arange(values.size)), np.tile(segment_index, 2))


@pytest.mark.parametrize("mean_size", [1, 20, 90])
@pytest.mark.parametrize("fraction", [0.1, 0.9])
def test_select_segments_handles_empty_segments(mean_size, fraction):
    rng = np.random.default_rng(mean_size)
    sizes, is_selected = rng.integers(0, 2 * mean_size + 1, 4000), rng.random(4000) < fraction
    sizes[[0, -1]], is_selected[[0, -1]] = 0, True
    values = rng.random(sizes.sum())
    subset, selected = Segments(sizes).select_segments(is_selected, values)
    np.testing.assert_array_equal(subset.sizes, sizes[is_selected])
    np.testing.assert_array_equal(selected, values[is_selected.repeat(sizes)])
