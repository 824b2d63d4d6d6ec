"""The data plot of an ensemble whose rounds are played in phases."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ensemble_ui.player import (
    ByPhase,
    IndexedValue,
    Labels,
    Layer,
    LegendEntry,
    Lines,
    NearestPoint,
    Points,
    Surface,
    Value,
)
from ensemble_ui.plots.data_plot import DataPlot
from ensemble_ui.plots.prediction_surface import PredictionSurface
from ensemble_ui.settings.data import Data

# Several numbers are sent for each point in each round, and each point is repainted in each frame.
MAX_POINT_ROUNDS, MAX_DRAWN_POINTS = 250_000, 1_500


class PhasePlot(DataPlot):
    """A plot of the training points. For a very large run it draws only a uniform sample, `rows`.

    Each round's member is added to the ensemble in the last of `phases`.
    """

    def __init__(self, data: Data, round_count: int, phases: Sequence[str]) -> None:
        self.total_point_count, self.round_count, self.last_phase = len(data.y), round_count, len(phases) - 1
        drawn_count = min(self.total_point_count, MAX_DRAWN_POINTS, MAX_POINT_ROUNDS // round_count)
        # A seeded permutation, because toy datasets interleave their classes and a stride could skip one.
        self.rows = np.sort(np.random.default_rng(0).permutation(self.total_point_count)[:drawn_count])
        super().__init__(replace(data, X=data.X[self.rows], y=data.y[self.rows]))
        self.point_number = IndexedValue(self.rows + 1, ("pick",))
        self.round_number = IndexedValue(np.arange(1, round_count + 1))
        self.previous_round_number = replace(self.round_number, offset=-1)

    def build_pointer(self, follow: bool = False) -> NearestPoint:
        pointer = super().build_pointer(follow)
        if pointer.tooltip:
            pointer.tooltip.slots["number"] = self.point_number
        return pointer

    def build_sample_legend(self) -> list[LegendEntry]:
        drawn_count = len(self.rows)
        if drawn_count == self.total_point_count:
            return []
        return [LegendEntry(f"{drawn_count:,} of {self.total_point_count:,} points drawn", "muted", "point")]

    def switch_at_phase(self, before: Value, after: Value, first_phase: int) -> ByPhase:
        """Return a value that is `before` until phase `first_phase`, and `after` from that phase on."""
        return ByPhase(
            tuple(before if phase < first_phase else after for phase in range(self.last_phase + 1))
        )

    def switch_at_last_phase(self, before: Value, after: Value) -> ByPhase:
        return self.switch_at_phase(before, after, self.last_phase)

    def select_latest_stage(self, values: np.ndarray, fill_value: float = np.nan) -> ByPhase:
        """Return the entry of `values` for the latest added member, or `fill_value` before the first."""
        stages = np.concatenate([np.full((1, *values.shape[1:]), fill_value, values.dtype), values])
        return self.switch_at_last_phase(IndexedValue(stages), IndexedValue(stages, round_offset=1))

    def highlight_selected_point(
        self, y: Value = None, size: float = 0, weight: Value = 1.0
    ) -> tuple[Layer, Layer]:
        """Return a halo to paint below the selected point, and its number label to paint on top.

        `y` overrides the point's y coordinate.
        """
        x, y = (
            IndexedValue(self.train_coordinates[0], ("pick",)),
            IndexedValue(self.train_coordinates[1], ("pick",)) if y is None else y,
        )
        size = size or self.point_size + 7
        return (
            Points(x, y, "accent", size=size, weight=weight, alpha=0.4),
            Labels(
                x,
                y,
                self.point_number,
                color="accent",
                size=14,
                align="left",
                offset=(size * 0.8, size),
                weight=weight,
            ),
        )

    def draw_member(self, prediction: PredictionSurface, **style: Any) -> Layer:
        """Draw the round's member. Class regions are translucent, so that the points stay visible."""
        if self.data.n_classes:
            style["alpha"] = 0.55
        return self.draw_prediction(prediction, color="orange", **style)

    def draw_ensemble(self, prediction: PredictionSurface) -> Layer:
        """Draw the ensemble. Before the first member is added, draw a faint preview of the last round."""
        stage = self.switch_at_last_phase(
            IndexedValue([self.round_count - 1, *range(self.round_count - 1)]),
            IndexedValue(np.arange(self.round_count)),
        )
        alpha = self.switch_at_last_phase(IndexedValue([0.4, 1.0]), 1.0)
        if not isinstance(prediction, np.ndarray):
            return Surface(prediction, self.ramp, stage=stage, alpha=alpha)
        y = self.switch_at_last_phase(
            IndexedValue(np.roll(prediction, 1, axis=0), quantized=True),
            IndexedValue(prediction, quantized=True),
        )
        return Lines(self.curve_x, y, "accent", 3.0, alpha=alpha)

    def build_preview_label(self) -> Layer:
        """Return the label of the preview that `draw_ensemble` shows before the first member is added."""
        x, y = (self.x.low + self.x.high) / 2, self.y.low + 0.05 * (self.y.high - self.y.low)
        preview = f"Preview of round {self.round_count}"
        return Labels(
            x, y, self.switch_at_last_phase(IndexedValue([preview, ""]), ""), color="muted", size=15
        )

    def mark_misclassified(self, losses: np.ndarray) -> Value:
        """Return which points the ensemble misclassifies, from `losses` (rounds, all training points).

        The result is False for regression.
        """
        return self.select_latest_stage(losses[:, self.rows], False) if self.data.n_classes else False
