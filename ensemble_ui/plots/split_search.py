"""The animated split search: a threshold sweeps along each feature while its score curve is traced."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from ensemble_core.analysis.splits import SplitScores
from ensemble_core.arrays import Floats
from ensemble_ui.player import (
    Axis,
    EntranceAnimation,
    IndexedValue,
    Labels,
    Layer,
    Lines,
    Panel,
    Points,
    Segments,
    Value,
)
from ensemble_ui.plots.data_plot import DataPlot
from ensemble_ui.plots.partition import compute_split_endpoints

MAX_VERTICES = 150  # per curve
MAX_MARKED_CANDIDATES = 40  # up to this count, each candidate split gets a marker
CHART_HEIGHT = "8.6em"


def build_search_layout(plot: DataPlot, side_area: str = "diagram") -> dict[str, Any]:
    """Return the grid layout of a scene with a main plot, one chart per feature, and `side_area`."""
    if plot.data.n_features == 1:
        # The chart lies under the plot, so that the two share their x-axis.
        return {
            "grid": [f"main {side_area}", f"sweep-1 {side_area}"],
            "columns": "1fr 1.15fr",
            "rows": f"1fr {CHART_HEIGHT}",
        }
    grid = [f"main {side_area} {side_area}", "main sweep-1 sweep-2"]
    return {"grid": grid, "columns": "min(var(--square), 42cqw) 1fr 1fr", "rows": f"1fr {CHART_HEIGHT}"}


@dataclass(frozen=True, eq=False)
class _ScoreCurves:
    """One feature's score curve and best candidate in each round. NaN means that no split is allowed."""

    x: Floats
    y: Floats
    best_x: Floats
    best_y: Floats

    @classmethod
    def from_candidates(cls, rounds: Sequence[SplitScores], sign: int) -> _ScoreCurves:
        vertex_count = min(max(len(candidates.scores) for candidates in rounds), MAX_VERTICES) or 1
        x, y = np.full((2, len(rounds), vertex_count + 1), np.nan)
        for t, (thresholds, scores) in enumerate(rounds):
            if len(scores):
                indices = np.arange(vertex_count) * (len(scores) - 1) // max(vertex_count - 1, 1)
                signed = sign * scores
                best = np.argmax(signed >= signed.max() - 1e-12 * np.abs(scores).max())
                x[t, -1], y[t, -1] = thresholds[best], scores[best]
                indices[np.abs(indices - best).argmin()] = best
                x[t, :-1], y[t, :-1] = thresholds[indices], scores[indices]
        return cls(x[:, :-1].copy(), y[:, :-1].copy(), x[:, -1].copy(), y[:, -1].copy())


class SplitSearch:
    """The layers and panels that show the candidate splits, `candidates[round][feature]`.

    The best score is the lowest if `sign` is -1 (an impurity), and the highest if `sign` is 1 (a gain).

    Scores shrink from round to round, so each round has its own y scale, which ends at `axis_highs[round]`.
    It starts at 0 for a gain, and slightly below the best score for an impurity.

    The sweep plays in the first of `phases`, and the curves remain in the others. If `phases` is None, the
    curves are static.
    """

    def __init__(
        self,
        plot: DataPlot,
        candidates: Sequence[Sequence[SplitScores]],
        axis_highs: Any,
        sign: int = -1,
        phases: tuple[int, ...] | None = None,
    ) -> None:
        self.plot, self.phases, self.sign = plot, phases, sign
        self.axis_highs = np.where(np.asarray(axis_highs) > 0, axis_highs, 1.0)
        self.curves = [_ScoreCurves.from_candidates(rounds, sign) for rounds in zip(*candidates, strict=True)]
        self.axis_lows = np.zeros(len(self.axis_highs))
        if sign < 0:
            decrease = self.axis_highs - np.nanmin(
                [self.axis_highs, *(curves.best_y for curves in self.curves)], axis=0
            )
            self.axis_lows = self.axis_highs - np.where(
                decrease > 1e-9 * self.axis_highs, 1.2 * decrease, self.axis_highs
            )
        self.candidate_counts = np.array(
            [[len(splits.scores) for splits in by_feature] for by_feature in candidates]
        )

    def _build_entrance(
        self, effect: Literal["trace", "appear", "pass"], feature: int, **start: Value
    ) -> EntranceAnimation:
        """Animate the features one after another, each for an equal fraction of the phase."""
        return EntranceAnimation(
            effect, feature / len(self.curves), (feature + 0.92) / len(self.curves), start
        )

    def normalize_scores(self, scores: Any) -> Floats:
        """Map `scores`, (rounds,) or (rounds, any), to y coordinates. Outliers land outside the chart."""
        return np.clip(
            ((np.asarray(scores).T - self.axis_lows) / (self.axis_highs - self.axis_lows)).T, -1, 2
        )

    def build_sweep_layers(self, regions: Floats) -> list[Layer]:
        """Return main-plot layers that sweep `regions[round]`, then show each feature's best split."""
        assert self.phases
        layers: list[Layer] = []
        for feature, curves in enumerate(self.curves):
            first, last, best = (
                [
                    IndexedValue(coordinate)
                    for coordinate in compute_split_endpoints(regions, feature, thresholds)
                ]
                for thresholds in (curves.x[:, 0], curves.x[:, -1], curves.best_x)
            )
            sweep_entrance = self._build_entrance(
                "pass", feature, x0=first[0], y0=first[1], x1=first[2], y1=first[3]
            )
            best_entrance, phases = self._build_entrance("appear", feature), self.phases[:1]
            layers += [
                Segments(
                    last[0],
                    last[1],
                    last[2],
                    last[3],
                    "accent",
                    3.0,
                    phases=phases,
                    alpha=0,
                    entrance=sweep_entrance,
                ),
                Segments(
                    best[0],
                    best[1],
                    best[2],
                    best[3],
                    "accent",
                    2.0,
                    True,
                    phases=phases,
                    entrance=best_entrance,
                ),
            ]
        return layers

    def build_score_curve(
        self, feature: int, color: str = "accent", spec: str = ".3g", mark_best: bool = True
    ) -> list[Layer]:
        """Return the layers of the score curve of `feature`, with its best score marked if `mark_best`."""
        curves, phases = self.curves[feature], self.phases
        trace = self._build_entrance("trace", feature) if phases else None
        appear = self._build_entrance("appear", feature) if phases else None
        x, y = IndexedValue(curves.x), IndexedValue(self.normalize_scores(curves.y), quantized=True)
        layers: list[Layer] = [Lines(x, y, color, 2.0, phases=phases, entrance=trace)]
        if (has_markers := self.candidate_counts[:, feature] <= MAX_MARKED_CANDIDATES).any():
            layers.append(
                Points(x, y, color, size=2.6, weight=IndexedValue(has_markers), phases=phases, entrance=trace)
            )
        if not mark_best:
            return layers
        x, y, score = (
            IndexedValue(curves.best_x),
            IndexedValue(self.normalize_scores(curves.best_y)),
            IndexedValue(curves.best_y.tolist()),
        )
        style: dict[str, Any] = {"phases": phases, "entrance": appear}
        return [
            *layers,
            Points(x, y, color, size=4.5, hollow=True, **style),
            Labels(x, y, score, spec, color, align="left", offset=(9, 7 * self.sign), **style),
        ]

    def build_reference_line(self, feature: int, name: str, scores: Any, color: str = "muted") -> list[Layer]:
        """Return a dashed horizontal line at `scores[round]`, labelled `name`."""
        y, (low, high) = IndexedValue(self.normalize_scores(scores)), self.plot.data.bounds[feature]
        label = Labels(low, y, name, color=color, size=12, align="left", offset=(4, 8))
        return [Segments(low, y, high, y, color, 1.25, dash=True), label]

    def build_panel(self, feature: int, score_label: str, layers: Sequence[Layer], **options: Any) -> Panel:
        """Return the chart panel of `feature`."""
        plot = self.plot
        x = replace((plot.x, plot.y)[feature], grid=False, margin=38)
        margin = (plot.y.margin or 58) if plot.data.n_features == 1 else 34 if self.sign > 0 else 22
        y = Axis(score_label, -0.08, 1.28, ticks={0.0: "0"} if self.sign > 0 else {}, margin=margin)
        return Panel(f"sweep-{feature + 1}", "", x, y, layers, small=plot.data.n_features == 2, **options)

    def mark_selected_split(
        self, features: Any, thresholds: Any, scores: Any, feature: int, **style: Any
    ) -> Layer:
        """Return a marker for the chart of `feature`, visible in the rounds that split on `feature`."""
        x = np.where(np.equal(features, feature), thresholds, np.nan)
        return Points(
            IndexedValue(x), IndexedValue(self.normalize_scores(scores)), "accent", size=6.5, **style
        )
