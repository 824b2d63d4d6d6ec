"""A tree's regions and split lines on the plot of its data, as the tree grows or is pruned."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ensemble_core.arrays import Bools, Floats
from ensemble_core.trees import LeafSum
from ensemble_core.trees.nodes import NodeRecord
from ensemble_ui.player import Bars, ByPhase, IndexedValue, Layer, Lines, Rectangles, Segments, Surface, Value
from ensemble_ui.plots.data_plot import DataPlot


def compute_regions(plot: DataPlot, nodes: Sequence[NodeRecord]) -> Floats:
    """Return each node's region, clipped to the plot. The shape is (nodes, low or high, x or y)."""
    plot_bounds = np.array([[plot.x.low, plot.y.low], [plot.x.high, plot.y.high]])
    regions = np.tile(plot_bounds, (len(nodes), 1, 1))
    if nodes:
        regions[:, :, : plot.data.n_features] = [(node.low, node.high) for node in nodes]
    return regions.clip(*plot_bounds)


def compute_split_endpoints(regions: Floats, features: Any, thresholds: Any) -> list[Floats]:
    """Return x0, y0, x1 and y1 of one split line across each of `regions`, from `compute_regions`."""
    endpoints = regions.copy()
    endpoints[np.arange(len(endpoints)), :, features] = np.reshape(thresholds, (-1, 1))
    return list(endpoints.reshape(-1, 4).T.copy())


def compute_node_endpoints(plot: DataPlot, nodes: Sequence[NodeRecord]) -> list[Floats]:
    """Return x0, y0, x1 and y1 of the split line of each of `nodes`, which must be internal nodes."""
    features = np.array([node.feature for node in nodes], dtype=int)
    return compute_split_endpoints(compute_regions(plot, nodes), features, [node.threshold for node in nodes])


def highlight_region(plot: DataPlot, regions: Floats, **style: Any) -> list[Layer]:
    """Return layers that outline `regions[round]` and dim the rest of the plot."""
    x0, y0, x1, y1 = regions.reshape(-1, 4).T.copy()
    left, bottom, right, top = (
        np.full(len(x0), limit) for limit in (plot.x.low, plot.y.low, plot.x.high, plot.y.high)
    )
    # Four rectangles cover the rest of the plot: left of the region, right of it, below it and above it.
    lefts, rights = np.column_stack([left, x1, x0, x0]), np.column_stack([x0, right, x1, x1])
    bottoms, tops = np.column_stack([bottom, bottom, bottom, y1]), np.column_stack([top, top, y0, top])
    return [
        Bars(
            IndexedValue(lefts),
            IndexedValue(rights),
            IndexedValue(bottoms),
            IndexedValue(tops),
            "paper",
            alpha=0.62,
            **style,
        ),
        Bars(
            IndexedValue(x0),
            IndexedValue(x1),
            IndexedValue(y0),
            IndexedValue(y1),
            "accent",
            hollow=True,
            **style,
        ),
    ]


def build_partition_layers(
    plot: DataPlot, nodes: Sequence[NodeRecord], values: Floats, is_split: Bools, shifts: Sequence[int] = (0,)
) -> tuple[Layer, Layer]:
    """Return the prediction layer and the split lines of the subtrees in `is_split` (stages, nodes).

    `values` holds each node's class probabilities or regression value. A phase shows the stage `round +
    shifts[phase]`.
    """

    def select_by_phase(get_value: Callable[[int], Value]) -> Value:
        return get_value(shifts[0]) if len(shifts) == 1 else ByPhase(tuple(map(get_value, shifts)))

    split_indices = np.flatnonzero(is_split.any(axis=0)).tolist()
    x0, y0, x1, y1 = compute_node_endpoints(plot, [nodes[index] for index in split_indices])
    starts = np.where(is_split[:, split_indices], x0, np.nan)
    alpha = 0.22 if plot.data.is_curve else 0.6
    split_lines = Segments(
        select_by_phase(lambda shift: IndexedValue(starts, round_offset=shift)),
        y0,
        x1,
        y1,
        "ink",
        1.25,
        alpha=alpha,
    )
    changes = _compute_stage_changes(nodes, _encode_channels(values, plot.data.n_classes), is_split)
    if not plot.data.is_curve:
        field, _ = Rectangles.from_leaf_sum(changes, plot.data.bounds, quantized=not plot.data.n_classes)
        style: dict[str, Any] = {"boundary": None, "alpha": 0.7 if plot.ramp else 0.8}
        return Surface(field, plot.ramp, select_by_phase(int), **style), split_lines
    increments = np.zeros((len(is_split), len(plot.curve_x)))
    np.add.at(
        increments,
        changes.stage,
        changes.value * ((changes.low < plot.curve_x) & (plot.curve_x <= changes.high)),
    )
    curves = changes.offset + increments.cumsum(axis=0)
    return Lines(
        plot.curve_x,
        select_by_phase(lambda shift: IndexedValue(curves, round_offset=shift, quantized=True)),
        "accent",
        3.0,
    ), split_lines


def _encode_channels(values: Floats, n_classes: int) -> Floats:
    if not n_classes:
        return values
    # The predicted class gets an extra 0.01, so that rounding in the browser cannot break a tie.
    probabilities = 0.99 * values + 0.01 * np.eye(n_classes)[values.argmax(axis=1)]
    return probabilities[:, 1:] if n_classes == 2 else probabilities


def _compute_stage_changes(nodes: Sequence[NodeRecord], values: Floats, is_split: Bools) -> LeafSum:
    """A split adds each child's difference from its parent's value, and pruning subtracts it."""
    parents = np.array([node.parent for node in nodes])
    signs = np.diff(is_split.astype(np.int8), axis=0, prepend=0)[:, parents]
    signs[:, 0] = 0
    stage, child = np.nonzero(signs)
    low, high = np.array([(node.low, node.high) for node in nodes])[child].transpose(1, 0, 2)
    value = signs[stage, child, None] * (values[child] - values[parents[child]])
    ones = np.ones(len(is_split))
    return LeafSum(stage, low, high, value, values[0], ones, ones, logits=False)
