"""The Gini gain of every split, at a cost that does not depend on the number of classes."""

import numpy as np

from ensemble_core.arrays import Floats, Int64s, Ints
from ensemble_core.trees.grower.segments import Segments


def compute_gini_gains(y: Ints, w: Int64s, segments: Segments, K: int) -> tuple[Floats, Floats]:
    """Return the gain (1, rows) of the split after each row, and each segment's weight W.

    y holds the rows' labels, and w their counts. A child of weight W with class counts s has the impurity
    W - Q / W, where Q = Σ s². Moving one row across the split changes only one count, so Q is also a
    cumulative sum.
    """
    class_totals, class_cumsums = _count_own_class(y, w, segments, K)
    increments = np.array([w, (2 * class_cumsums - w) * w, class_totals * w])
    (W_left, Q_left, overlap), (W, Q, _) = segments.compute_cumulative_sums(increments)
    W_right = segments.broadcast_values(W) - W_left
    Q_right = (
        segments.broadcast_values(Q) - 2 * overlap + Q_left
    )  # Σ (s - s_left)², with overlap = Σ s s_left
    # A single division of exact integers ensures that equal gains compare equal.
    gain = (Q_left * W_right + Q_right * W_left) / (W_left * W_right) - segments.broadcast_values(Q / W)
    return np.abs(gain)[None], W


def _count_own_class(y: Ints, w: Int64s, segments: Segments, K: int) -> tuple[Int64s, Int64s]:
    """Return the count of each row's class in its segment: in total, and up to and including the row."""
    group = y.astype(np.intp) * len(segments) + segments.segment_index
    totals = np.zeros(K * len(segments), dtype=np.int64)
    np.add.at(totals, group, w)
    class_order, cumulative = y.argsort(kind="stable"), np.empty_like(w)
    cumulative[class_order] = np.add.accumulate(w.take(class_order))
    return totals.take(group), cumulative - (np.add.accumulate(totals) - totals).take(group)
