"""The plot of a dataset: its axes, points, ground truth and legend, for any task and feature count."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from ensemble_core.arrays import Floats
from ensemble_ui.player import (
    Axis,
    IndexedValue,
    Layer,
    LegendEntry,
    Lines,
    NearestPoint,
    Panel,
    Points,
    Ramp,
    Surface,
    Text,
    Value,
)
from ensemble_ui.player.equations import choose_number_format
from ensemble_ui.player.text import truncate_name
from ensemble_ui.plots.prediction_surface import PredictionSurface, build_grid, build_prediction_surface
from ensemble_ui.settings.data import Data

TRUTH_RESOLUTION = 64


class DataPlot:
    """With two features, each is an axis. With one, the y-axis is the target: a value or a class index."""

    def __init__(self, data: Data) -> None:
        self.data = data
        low, high = data.bounds.T
        self.x = Axis(data.feature_names[0], low[0], high[0], grid=data.is_curve)
        if data.n_features == 2:
            self.y = Axis(data.feature_names[1], low[1], high[1], grid=False)
        elif data.is_curve:
            self.y = Axis(data.target_name, *data.y_range)
        else:
            class_ticks = {float(k): truncate_name(name, 9) for k, name in enumerate(data.class_names)}
            margin = 36 + 7 * max(map(len, class_ticks.values()))
            self.y = Axis(
                data.target_name, -0.8, data.n_classes - 0.2, ticks=class_ticks, grid=False, margin=margin
            )
        self.ramp = None if data.n_classes or data.is_curve else Ramp("value", *data.y_range)
        self.point_size = float(np.clip(4.0 * (300 / max(len(data.y), 1)) ** 0.25, 2.0, 8.0))
        self.train_coordinates = self.compute_coordinates(data.X, data.y)
        self.test_coordinates = self.compute_coordinates(data.X_test, data.y_test)

    def compute_coordinates(self, X: Floats, y: np.ndarray) -> tuple[Floats, Floats]:
        return X[:, 0], X[:, 1] if self.data.n_features == 2 else y.astype(float)

    @cached_property
    def curve_x(self) -> Floats:
        """The x coordinates of a curve's vertices."""
        return build_grid(self.data, 0)[:, 0]

    def build_training_points(self, **style: Any) -> Points:
        """Return the layer of training points. `style` overrides properties of the layer."""
        defaults: dict[str, Any] = self._get_marker_style(self.data.y) | {
            "size": self.point_size,
            "draggable": True,
        }
        return Points(*self.train_coordinates, **defaults | style)

    def build_test_points(self, **style: Any) -> Points:
        defaults: dict[str, Any] = self._get_marker_style(self.data.y_test) | {
            "size": min(0.55 * self.point_size, 4),
            "hollow": True,
            "alpha": 0.6,
        }
        return Points(*self.test_coordinates, **defaults | style)

    def _get_marker_style(self, y: np.ndarray) -> dict[str, Any]:
        if self.data.n_classes:
            return {"color": y, "shape": y}
        return {"color": "blue"} if self.data.is_curve else {"color": y, "ramp": self.ramp}

    def build_true_curve(self) -> list[Layer]:
        """Return the layer of the true function, or no layers unless the data is a curve with a known one."""
        if not (self.data.is_curve and self.data.origin):
            return []
        return [Lines(self.curve_x, self.data.origin.truth(self.curve_x[:, None]), "ink", 1.75, dash=True)]

    def build_true_boundary(self) -> Layer:
        """Return the Bayes decision boundary. The data must be a toy classification dataset."""
        assert self.data.origin is not None
        probabilities = self.data.origin.truth(build_grid(self.data, TRUTH_RESOLUTION))
        return self.draw_prediction(
            build_prediction_surface(self.data, probabilities[None]), stage=0, fill=False, boundary="accent"
        )

    def draw_prediction(
        self, prediction: PredictionSurface, shift: Value = 0, stage: int | None = None, **style: Any
    ) -> Layer:
        """Return a layer that shows `prediction` at stage `round + shift`, or at a fixed `stage`.

        `style` may hold a curve's `color`, `width` and `plus`, a surface's `ramp`, and `phases` or `alpha`.
        """
        color, width, plus = style.pop("color", "accent"), style.pop("width", 3.0), style.pop("plus", 0.0)
        ramp = style.pop("ramp", self.ramp)
        if not isinstance(prediction, np.ndarray):
            # A paler surface lets points of the same colour stand out from it.
            style.setdefault("alpha", 0.7 if ramp else 1.0)
            return Surface(prediction, ramp, shift, stage, **style)
        assert isinstance(shift, int), f"shift must be an int for a curve, got {shift!r}"
        y: Value = (
            IndexedValue(prediction, round_offset=shift, offset=plus, quantized=True)
            if stage is None
            else prediction[stage] + plus
        )
        return Lines(self.curve_x, y, color, width, **style)

    def stack_layers(self, prediction: Layer, *overlays: Layer) -> list[Layer]:
        """Return the layers in paint order: a surface below `overlays`, or a curve above them."""
        return (
            [*overlays, *self.build_true_curve(), prediction]
            if self.data.is_curve
            else [prediction, *overlays]
        )

    def build_legend(
        self, curve_label: str = "", show_test: bool = False, show_misclassified: bool = False
    ) -> list[LegendEntry]:
        """`curve_label` names the fitted curve, if any. Regression ignores `show_misclassified`."""
        data = self.data
        entries = [LegendEntry(name, k, "point", k) for k, name in enumerate(data.class_names)]
        if self.ramp:
            entries.append(LegendEntry(data.target_name, self.ramp))
        if data.is_curve:
            entries.append(LegendEntry("training", "blue", "point"))
        if show_test and data.has_test:
            entries.append(LegendEntry("test", "blue" if data.is_curve else "muted", "hollow"))
        if data.is_curve:
            entries += [LegendEntry("true function", "ink", "dash")] if data.origin else []
            entries += [LegendEntry(curve_label, "accent")] if curve_label else []
        if show_misclassified and data.n_classes:
            entries.append(LegendEntry("mistake", "muted", "outline"))
        return entries

    def build_pointer(self, follow: bool = False) -> NearestPoint:
        """Return a pointer handler whose tooltip describes the nearest training point."""
        data = self.data
        target = np.array(data.class_names)[data.y.astype(int)] if data.n_classes else data.y
        x, y = (choose_number_format(coordinates) for coordinates in self.train_coordinates)
        position = f"([[x:{x}]], [[y:{y}]])" if data.n_features == 2 else f"[[x:{x}]]"
        tooltip = Text(
            f"Point [[number:d]] at {position}<br>[[name]]: <b>[[target:{choose_number_format(data.y)}]]</b>",
            number=IndexedValue(np.arange(len(data.y)), ("pick",), offset=1),
            x=IndexedValue(self.train_coordinates[0], ("pick",)),
            y=IndexedValue(self.train_coordinates[1], ("pick",)),
            name=data.target_name,
            target=IndexedValue(target, ("pick",)),
        )
        return NearestPoint(*self.train_coordinates, tooltip, follow)

    def build_panel(self, area: str, title: str | Text, layers: Sequence[Layer], **options: Any) -> Panel:
        """Return a panel with this plot's axes. `options` overrides properties of the panel."""
        defaults: dict[str, Any] = {
            "x": self.x,
            "y": self.y,
            "square": self.data.n_features == 2,
            "pointer": self.build_pointer(),
        }
        return Panel(area, title, layers=layers, **defaults | options)

    @property
    def main_width(self) -> str:
        """The CSS grid track size of this plot when it is the main panel."""
        return "var(--square)" if self.data.n_features == 2 else "1.45fr"
