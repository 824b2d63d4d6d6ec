"""Vectorised operations on an array that is divided into consecutive segments, one per node."""

from functools import cached_property

import numpy as np

from ensemble_core.arrays import Bools, Floats, Int64s, Ints

# NumPy's `repeat` and `reduceat` have an overhead per segment. With more than SEGMENT_COUNT_THRESHOLD
# segments and a mean size below SEGMENT_SIZE_THRESHOLD, element-wise methods are faster.
SEGMENT_COUNT_THRESHOLD, SEGMENT_SIZE_THRESHOLD = 200, 24


class Segments:
    """Consecutive segments of the given `sizes`. Every method works along the last axis."""

    def __init__(self, sizes: Ints) -> None:
        self.sizes = sizes
        self.stops = np.add.accumulate(sizes)
        self.starts = self.stops - sizes
        self.length = self.stops.item(-1)
        has_many_segments = len(sizes) > SEGMENT_COUNT_THRESHOLD
        self._is_elementwise = has_many_segments and self.length < SEGMENT_SIZE_THRESHOLD * len(sizes)

    def __len__(self) -> int:
        return len(self.sizes)

    @cached_property
    def segment_index(self) -> Ints:
        """The index of the segment that each element belongs to."""
        return np.add.accumulate(np.bincount(self.stops)[:-1])

    def find_segments(self, flat_indices: Ints) -> Ints:
        """Return the segment index of each of `flat_indices` into an array of shape (..., length)."""
        if self._is_elementwise:
            return self.segment_index.take(flat_indices, mode="wrap")
        return self.stops.searchsorted(flat_indices % self.length, "right")

    def broadcast_values(self, values: np.ndarray) -> np.ndarray:
        """Repeat each segment's entry of `values` for each of its elements."""
        if self._is_elementwise:
            # mode="wrap" skips the bounds check.
            return values.take(self.segment_index, axis=-1, mode="wrap")
        return values.repeat(self.sizes, axis=-1)

    def concatenate_ranges(self, range_starts: Ints) -> Ints:
        """Return the concatenation of `range(start, start + size)` for each of `range_starts` and `sizes`."""
        indices = self.broadcast_values(range_starts - self.starts)
        indices += np.arange(self.length)
        return indices

    def select_segments(self, is_selected: Bools, values: np.ndarray) -> tuple[Segments, np.ndarray]:
        """Return the segments for which `is_selected` is True, and their elements of the 1-D `values`."""
        selected = is_selected.nonzero()[0]
        subset = Segments(self.sizes.take(selected))
        return subset, values.take(subset.concatenate_ranges(self.starts.take(selected)), mode="wrap")

    def compute_sums(self, values: Int64s) -> Int64s:
        """Return the sum of each segment. No segment may be empty, and `values` may be overwritten."""
        if self._is_elementwise:
            # The cumulative sum may overflow and wrap around, but its differences remain exact.
            return invert_cumsum(np.add.accumulate(values, axis=-1, out=values).take(self.stops - 1, axis=-1))
        return np.add.reduceat(values, self.starts, axis=-1)

    def compute_cumulative_sums(self, values: Int64s) -> tuple[Floats, Floats]:
        """Return the cumulative sums within each segment, and the totals. `values` is overwritten."""
        if self._is_elementwise:
            end_sums = np.add.accumulate(values, axis=-1, out=values).take(self.stops - 1, axis=-1)
            totals = invert_cumsum(end_sums)
            values -= self.broadcast_values(end_sums - totals)
        else:
            # Subtracting each total from the next segment's first element resets the cumulative sum there.
            totals, next_starts = self.compute_sums(values), self.starts[1:]
            values[..., next_starts] = values.take(next_starts, axis=-1) - totals[..., :-1]
            np.add.accumulate(values, axis=-1, out=values)
        return values.astype(float), totals.astype(float)

    def compute_extrema(self, ufunc: np.ufunc, values: np.ndarray) -> np.ndarray:
        """Reduce each segment of the 2-D `values` with `ufunc`, which is `np.minimum` or `np.maximum`."""
        if not self._is_elementwise:
            return ufunc.reduceat(values, self.starts, axis=1)
        extrema = values.take(self.starts, axis=1)
        for vector, vector_extrema in zip(values, extrema, strict=True):
            ufunc.at(vector_extrema, self.segment_index, vector)
        return extrema


def invert_cumsum(cumulative: np.ndarray) -> np.ndarray:
    """Invert a cumulative sum along the last axis."""
    increments = cumulative.copy()
    increments[..., 1:] -= cumulative[..., :-1]
    return increments


def is_equal_to_next(values: np.ndarray) -> Bools:
    """Return whether each element equals the next one along the last axis. The last element gives False."""
    is_equal = np.zeros(values.shape, dtype=bool)
    np.equal(values[..., 1:], values[..., :-1], out=is_equal[..., :-1])
    return is_equal
