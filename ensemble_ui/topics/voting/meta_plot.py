"""The meta-learner's input space, with two members' predictions as the axes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ensemble_core.arrays import Floats
from ensemble_core.methods.committee import LAST_STAGE
from ensemble_core.methods.stacking import MetaLearnerRule
from ensemble_ui.player import Axis, Layer, LegendEntry, Panel, Points, Ramp, Raster, Surface, Value
from ensemble_ui.topics.voting.outputs import MemberOutputs

RASTER_SIZE = 72
JITTER = 0.03  # Trees and k-NN give few distinct probabilities, so points would overlap.


@dataclass(frozen=True)
class MetaAxes:
    """The indices of the members on the axes, and of the plotted output: a class, or 0 for regression."""

    x_member: int
    y_member: int
    output_column: int


@dataclass(frozen=True, eq=False)
class MetaPlot:
    outputs: MemberOutputs
    axes: MetaAxes

    @cached_property
    def limits(self) -> tuple[float, float]:
        return (-0.05, 1.05) if self.outputs.data.n_classes else self.outputs.data.y_range

    @cached_property
    def ramp(self) -> Ramp | None:
        K = self.outputs.data.n_classes
        return None if K == 2 else Ramp("amount", 0, 1) if K else Ramp("value", *self.limits)

    def compute_coordinates(self, outputs: Floats) -> tuple[Floats, Floats]:
        coordinates = outputs[[self.axes.x_member, self.axes.y_member], :, self.axes.output_column]
        if self.outputs.data.n_classes:
            coordinates = coordinates + np.random.default_rng(0).uniform(-JITTER, JITTER, coordinates.shape)
        x, y = coordinates.clip(*self.limits)
        return x, y

    def build_points(self, x: Value, y: Value, targets: np.ndarray, **style: Any) -> Points:
        default_style: dict[str, Any] = (
            {"shape": targets} if self.outputs.data.n_classes else {"ramp": self.ramp}
        )
        return Points(x, y, targets, **default_style | style)

    def build_surface(self, rule: MetaLearnerRule, **style: Any) -> Surface:
        """Draw the meta-learner's prediction. Each other member's output is set to the mean of x and y."""
        data, (T, _, C) = self.outputs.data, self.outputs.held_out.shape
        low, high = self.limits
        centres = low + (np.arange(RASTER_SIZE) + 0.5) * (high - low) / RASTER_SIZE
        x, y = np.tile(centres, RASTER_SIZE), np.repeat(centres, RASTER_SIZE)
        member_values = np.tile((x + y) / 2, (T, 1))
        member_values[self.axes.x_member], member_values[self.axes.y_member] = x, y
        inputs = np.repeat((1 - member_values.clip(0, 1)[..., None]) / max(C - 1, 1), C, axis=2)
        inputs[..., self.axes.output_column] = member_values.clip(0, 1) if data.n_classes else member_values
        scores = rule.compute_scores(inputs, np.empty((RASTER_SIZE**2, 0)), LAST_STAGE)[
            ..., self.axes.output_column
        ]
        return Surface(
            Raster.from_scores(scores.reshape(1, RASTER_SIZE, RASTER_SIZE)), self.ramp, stage=0, **style
        )

    def build_panel(
        self, title: Any, layers: Sequence[Layer], extra_legend: Sequence[LegendEntry] = (), **options: Any
    ) -> Panel:
        data = self.outputs.data
        quantity = f"P({data.class_names[self.axes.output_column][:20]})" if data.n_classes else "prediction"
        x, y = (
            Axis(f"{self.outputs.titles[member]}: {quantity}", *self.limits, grid=False)
            for member in (self.axes.x_member, self.axes.y_member)
        )
        legend = [LegendEntry(name, k, "point", k) for k, name in enumerate(data.class_names)]
        if self.ramp:
            legend.append(
                LegendEntry(f"stacked {quantity}" if data.n_classes else data.target_name, self.ramp)
            )
        return Panel("main", title, x, y, layers, legend=[*legend, *extra_legend], square=True, **options)
