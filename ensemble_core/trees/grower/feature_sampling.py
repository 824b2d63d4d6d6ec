"""Draws the candidate features of each node of a random forest."""

import numpy as np

from ensemble_core.arrays import Ints
from ensemble_core.trees.grower.inputs import TreeInputs
from ensemble_core.trees.grower.segments import Segments
from ensemble_core.trees.keys import RngKeys, draw_integers, spawn_keys_transposed


def draw_features(
    inputs: TreeInputs, rows: Ints, nodes: Segments, keys: RngKeys, max_features: int | None
) -> Ints:
    """Draw `max_features` features for each node, as (max_features, nodes).

    If `max_features` is None, return all the features as (features, 1). As in scikit-learn, a node that has
    drawn only constant features continues to draw until it has a non-constant one.
    """
    all_features = np.arange(len(inputs.column_indices))[:, None]
    if max_features is None:
        return all_features
    features = shuffle_features(spawn_keys_transposed(keys + 1, max_features), len(all_features))
    if not inputs.data.has_ties:
        return features
    # A feature is non-constant if it differs between a node's first and last rows. Only nodes without such
    # a feature need a scan of all their rows.
    end_rows = rows.take([nodes.starts, nodes.stops - 1])
    first, last = inputs.data.x.take(end_rows[:, None] + inputs.get_offsets(features, end_rows[0]))
    needs_scan = (first == last).all(axis=0)
    if needs_scan.any():
        scanned, scanned_rows = nodes.select_segments(needs_scan, rows)
        x = inputs.get_values(all_features, scanned_rows, scanned)
        differs = x != scanned.broadcast_values(x.take(scanned.starts, axis=1))
        varies = np.logical_or.reduceat(differs, scanned.starts, axis=1)
        needs_redraw = ~np.take_along_axis(varies, features[:, needs_scan], axis=0).any(axis=0)
        redrawn, n_varying = needs_scan.nonzero()[0][needs_redraw], varies[:, needs_redraw].cumsum(axis=0)
        redraw_keys = spawn_keys_transposed(keys[redrawn] + 3, 1)[0]
        choice = draw_integers(redraw_keys, n_varying[-1].astype(np.uint64))
        features[0, redrawn] = (n_varying > choice).argmax(axis=0)
    return features


def shuffle_features(keys: RngKeys, n_features: int) -> Ints:
    """Draw a feature per key in `keys` (count, nodes), distinct within a node, by a Fisher-Yates shuffle."""
    count, n_nodes = keys.shape
    indices = draw_integers(keys, np.arange(n_features, n_features - count, -1, dtype=np.uint64)[:, None])
    if count == 1:
        return indices
    remaining = np.tile(np.arange(n_features, dtype=np.min_scalar_type(n_features)), n_nodes)
    indices += np.arange(0, len(remaining), n_features)
    for step, step_indices in enumerate(indices):
        drawn = remaining.take(step_indices)
        # Replace the drawn feature with the last remaining one.
        remaining[step_indices] = remaining[n_features - 1 - step :: n_features]
        step_indices[:] = drawn
    return indices
