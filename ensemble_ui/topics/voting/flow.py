"""A column of member thumbnails, each joined to the main plot by a band whose width is its weight."""

import numpy as np

from ensemble_core.arrays import Floats
from ensemble_ui.player import Axis, ByPhase, IndexedValue, Labels, Layer, Lines, Panel, Points, Text, Value
from ensemble_ui.plots.charts import ErrorMetric
from ensemble_ui.plots.data_plot import DataPlot
from ensemble_ui.plots.prediction_surface import PredictionSurface
from ensemble_ui.topics.voting.outputs import MemberOutputs

UNIT_AXIS = Axis(None, 0, 1)


def build_selection_marker(x: Value, y: Value, size: float = 9) -> list[Layer]:
    """Return a ring around the selected point, to be drawn below the data points."""
    return [Points(x, y, "accent", size=size, hollow=True, outline=True)]


def mark_selected_point(plot: DataPlot, size: float = 9) -> list[Layer]:
    x, y = (IndexedValue(values, ("pick",)) for values in plot.train_coordinates)
    return build_selection_marker(x, y, size)


def build_thumbnails(plot: DataPlot, member_surfaces: PredictionSurface, member_count: int) -> list[Panel]:
    x, y = (Axis(None, axis.low, axis.high) for axis in (plot.x, plot.y))
    panels = []
    for t in range(member_count):
        alpha = IndexedValue(np.where(np.arange(member_count) >= t, 1.0, 0.2))
        layers: list[Layer] = [plot.build_training_points(size=1.3, alpha=0.3)] if plot.data.is_curve else []
        layers += [
            plot.draw_prediction(member_surfaces, stage=t, color="orange", width=2.0, alpha=alpha),
            *mark_selected_point(plot, 2.5),
            Labels(x.low, y.high, str(t + 1), offset=(8, -10)),
        ]
        panels.append(Panel(f"member{t}", "", x, y, layers, square=True, small=True))
    return panels


def build_heading(weight_label: str) -> Panel:
    text = Text(
        '<b>Cross-validation error · <span data-tone="tone">[[says]]</span></b>',
        says=weight_label,
        tone="accent",
    )
    return Panel("heading", "", text=text)


def build_flow_panel(outputs: MemberOutputs, weights: Floats, phase_count: int) -> Panel:
    """Draw the bands for `weights` (stages, T). A round's first phase shows the previous round's weights."""
    T = len(weights)
    start_y = 1 - (np.arange(T) + 0.5) / T
    padded_weights = np.vstack([np.zeros(T), weights])
    thickness = padded_weights * min(0.3, 1.2 / T)
    end_y = 0.5 + thickness.sum(axis=1, keepdims=True) / 2 - thickness.cumsum(axis=1) + thickness / 2
    x = np.linspace(0, 1, 30)
    easing = (1 - np.cos(np.pi * np.clip((x - 0.45) / 0.55, 0, 1))) / 2
    centre_y = start_y[:, None] + (end_y - start_y)[..., None] * easing
    half_thickness = thickness[..., None] / 2
    outlines = np.concatenate([centre_y + half_thickness, (centre_y - half_thickness)[..., ::-1]], axis=2)
    label_weights = np.vstack([np.full(T, np.nan), np.where(np.tri(T), weights, np.nan)])
    names = [f"{t + 1}. {title}" for t, title in enumerate(outputs.titles)]
    measure = ErrorMetric.from_data(outputs.data)

    def select_by_phase(values: Floats) -> ByPhase:
        return ByPhase((IndexedValue(values), *[IndexedValue(values, round_offset=1)] * (phase_count - 1)))

    layers = [
        Lines(np.append(x, x[::-1]), select_by_phase(outlines), "accent", base=0.5, alpha=0.28),
        Labels(0.02, start_y, names, size=14, align="left", offset=(0, 9), halo=False),
        Labels(
            0.02,
            start_y,
            outputs.cross_validation_error,
            measure.format,
            align="left",
            offset=(0, -9),
            halo=False,
        ),
        Labels(
            0.02,
            start_y,
            select_by_phase(label_weights),
            ".0%",
            "accent",
            align="left",
            offset=(54, -9),
            halo=False,
        ),
    ]
    return Panel("flow", "", UNIT_AXIS, UNIT_AXIS, layers)
