"""Maps of each base learner's local weight."""

from dataclasses import dataclass

import numpy as np

from ensemble_core.arrays import Floats
from ensemble_core.methods.voting import Vote
from ensemble_ui.player import Disagreement, Layer, LegendEntry, Panel, Ramp, Raster, Surface
from ensemble_ui.plots.data_plot import DataPlot
from ensemble_ui.plots.prediction_surface import build_grid
from ensemble_ui.topics.voting.flow import mark_selected_point

COLORS = ("gold", "good", "accent", "bad", "muted", "ink", "grid")  # distinct from the class colours
RASTER_SIZE = 64
WEIGHT_RAMP = Ramp("amount", 0, 1)


@dataclass(frozen=True, eq=False)
class WeightMaps:
    plot: DataPlot
    titles: list[str]
    weights: Floats  # (stages, T, grid points)

    @classmethod
    def from_rule(cls, plot: DataPlot, titles: list[str], rule: Vote) -> WeightMaps:
        return cls(plot, titles, rule.weights(build_grid(plot.data, RASTER_SIZE)))

    @property
    def legend(self) -> list[LegendEntry]:
        return [LegendEntry(title, color, "area") for title, color in zip(self.titles, COLORS, strict=False)]

    def build_max_weight_regions(self, phases: tuple[int, ...]) -> list[Layer]:
        """Shade the region where each member has the largest weight.

        A member's surface exceeds 0.5 where its weight margin is positive, so it disagrees with
        `zero_surface` exactly there.
        """
        zero_surface = self._build_surface(0 * self.weights[:1, 0])
        layers: list[Layer] = []
        for t, color in enumerate(COLORS[: len(self.titles)]):
            margin = self.weights[:, t] - np.delete(self.weights, t, axis=1).max(axis=1, initial=0)
            # The square root concentrates the quantisation levels near margin 0, the region's boundary.
            region = self._build_surface(0.5 + np.sign(margin) * np.sqrt(np.abs(margin)))
            layers.append(Disagreement(region, zero_surface, color=color, alpha=0.4, phases=phases))
        return layers

    def build_member_panels(self) -> list[Panel]:
        plot = self.plot
        markers = [*mark_selected_point(plot, 6), plot.build_training_points(size=0.6 * plot.point_size)]
        return [
            plot.build_panel(
                f"trust{t}",
                f"Weight of {title}",
                [self._build_surface(self.weights[:, t], WEIGHT_RAMP), *markers],
                legend=[LegendEntry("weight", WEIGHT_RAMP)],
                pointer=plot.build_pointer(follow=True),
            )
            for t, title in enumerate(self.titles)
        ]

    def _build_surface(self, values: Floats, ramp: Ramp | None = None) -> Surface:
        height = RASTER_SIZE if self.plot.data.n_features == 2 else 1
        return Surface(Raster.from_scores(values.reshape(len(values), height, -1)), ramp)
