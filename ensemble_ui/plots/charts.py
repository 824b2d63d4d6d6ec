"""Line charts over the rounds, with a cursor at the current round, and metric tiles."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ensemble_core.arrays import Floats
from ensemble_ui.player import (
    Axis,
    Cursor,
    IndexedValue,
    Layer,
    LegendEntry,
    Lines,
    Panel,
    Points,
    Seek,
    Segments,
    Text,
    Value,
)
from ensemble_ui.settings.data import Data


@dataclass(frozen=True, eq=False)
class Curve:
    """One value per round, or a scalar for a horizontal line. Training is "muted" and test "accent"."""

    label: str
    values: Floats | float
    color: str = "accent"
    dash: bool = False


@dataclass(frozen=True)
class ErrorMetric:
    """The name of an error metric, and the format specs of its values and axis ticks."""

    name: str
    format: str
    tick_format: str

    @classmethod
    def from_data(cls, data: Data) -> ErrorMetric:
        return cls("error rate", ".1%", "~%") if data.n_classes else cls("mean squared error", ".3g", "")


def build_error_curves(metrics: Mapping[str, Floats], suffix: str = "error") -> list[Curve]:
    """Return the training, validation and test curves. Those absent from `metrics` are omitted."""
    samples = {
        "train": ("training", "muted"),
        "validation": ("validation", "blue"),
        "test": ("test", "accent"),
    }
    return [
        Curve(label, metrics[f"{sample}_{suffix}"], color)
        for sample, (label, color) in samples.items()
        if np.isfinite(metrics.get(f"{sample}_{suffix}", np.nan)).any()
    ]


def build_value_axis(label: str, *values: Any, include_zero: bool = True, **options: Any) -> Axis:
    """Return an axis that covers all finite `values` with a margin, and 0 too if `include_zero`."""
    finite = np.concatenate([np.ravel(array) for array in values]).astype(float)
    finite = finite[np.isfinite(finite)]
    low, high = (finite.min(), finite.max()) if len(finite) else (0.0, 1.0)
    if include_zero:
        low, high = min(low, 0.0), max(high, 0.0)
    margin = 0.06 * (high - low or abs(high) or 1.0)
    return Axis(label, low - margin * (0.3 if include_zero and low == 0 else 1), high + margin, **options)


def build_round_axis(round_count: int, label: str = "round") -> Axis:
    margin = max(0.015 * round_count, 0.25)
    ticks = {float(t): str(t) for t in range(1, round_count + 1)} if round_count <= 10 else None
    return Axis(label, 1 - margin, round_count + margin, ticks=ticks, grid=False)


def build_curves_panel(
    area: str,
    title: str,
    curves: Sequence[Curve],
    y: Axis,
    x: Axis | None = None,
    x_values: Floats | None = None,
    layers: Sequence[Layer] = (),
    **options: Any,
) -> Panel:
    """Return a panel of static curves with a cursor at the current round. A click seeks to a round.

    `x_values` is the x coordinate of each round, by default 1, 2, ... A curve with no finite value is
    omitted.
    """
    curves = [curve for curve in curves if np.isfinite(curve.values).any()]
    if x_values is None:
        x_values = np.arange(1.0, max((np.size(curve.values) for curve in curves), default=1) + 1)
    x = x or build_round_axis(len(x_values))
    lines: list[Layer] = []
    markers, tooltip = [], "[[name]]: <b>[[x]]</b>"
    slots: dict[str, Value] = {"name": x.label, "x": IndexedValue([f"{x_value:g}" for x_value in x_values])}
    for i, curve in enumerate(curves):
        values, width = np.asarray(curve.values, dtype=float), 1.75 if curve.dash else 2.5
        if values.ndim == 0:
            lines.append(Segments(x.low, values, x.high, values, curve.color, width, curve.dash))
            continue
        lines.append(Lines(x_values[: len(values)], values, curve.color, width, curve.dash))
        tooltip += f"<br>[[name{i}]]: <b>[[y{i}:{'.1%' if '%' in y.format else '.4g'}]]</b>"
        slots |= {f"name{i}": curve.label, f"y{i}": IndexedValue(values)}
        if not curve.dash:
            markers.append(Points(IndexedValue(x_values[: len(values)]), IndexedValue(values), curve.color))
    defaults: dict[str, Any] = {
        "legend": [
            LegendEntry(curve.label, curve.color, "dash" if curve.dash else "line") for curve in curves
        ],
        "pointer": Seek(x_values, Text(tooltip, "none", **slots)),
        "log_y": _build_log_axis(y, curves) if re.search("error|loss", f"{title} {y.label}") else None,
    }
    return Panel(
        area, title, x, y, [*layers, *lines, Cursor(IndexedValue(x_values)), *markers], **defaults | options
    )


def _build_log_axis(linear_axis: Axis, curves: Sequence[Curve]) -> Axis | None:
    """Return a log-scale version of `linear_axis`, or None. Values of 0 fall below its lower limit."""
    values = np.concatenate([[], *(np.ravel(curve.values) for curve in curves)])
    values = values[np.isfinite(values) & (values > 0)]
    if linear_axis.log or not len(values):
        return None
    high = 1.2 * values.max()
    low = min(max(values.min() / 1.2, 1e-6 * high), high / 3)
    mantissas = (1,) if high > 300 * low else (1, 2, 5) if high > 10 * low else (1, 1.5, 2, 3, 5, 7)
    tick_values = np.outer(10.0 ** np.arange(np.floor(np.log10(low)), np.log10(high)), mantissas).ravel()
    ticks = {
        tick: f"{100 * tick:.2g}%" if "%" in linear_axis.format and tick < 1 else f"{tick:.2g}"
        for tick in tick_values
    }
    return Axis(linear_axis.label, low, high, log=True, ticks=ticks, margin=66)


def build_metric_tiles(metrics: Mapping[str, tuple[Value, str]], missing: str = "none") -> Text:
    """Return a row of large numbers. `metrics` maps each label to (value, format spec)."""
    template = "".join(
        f"<div><small>[[label{i}]]</small><b>[[value{i}:{spec}]]</b></div>"
        for i, (_, spec) in enumerate(metrics.values())
    )
    slots = {f"label{i}": label for i, label in enumerate(metrics)}
    slots |= {f"value{i}": value for i, (value, _) in enumerate(metrics.values())}
    return Text(f'<div class="ep-figures">{template}</div>', missing, **slots)
