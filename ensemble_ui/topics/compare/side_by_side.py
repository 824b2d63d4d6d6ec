"""The Side by side tab: one player steps all methods. A method with fewer rounds repeats its last one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ensemble_core.arrays import Floats
from ensemble_core.protocols import Estimator
from ensemble_ui.player import (
    Disagreement,
    IndexedValue,
    Layer,
    LegendEntry,
    Lines,
    Panel,
    Ramp,
    Scene,
    Surface,
    Text,
)
from ensemble_ui.plots.charts import (
    Curve,
    ErrorMetric,
    build_curves_panel,
    build_metric_tiles,
    build_value_axis,
)
from ensemble_ui.plots.data_plot import DataPlot
from ensemble_ui.plots.fit_cache import cache_by_fit
from ensemble_ui.plots.fitting import compute_losses, compute_mean_loss, fit_estimator, predict_stages
from ensemble_ui.plots.prediction_surface import PredictionSurface, compute_prediction_surfaces
from ensemble_ui.settings.data import Data
from ensemble_ui.topics.compare.column import Column

TWO_COLUMN_WIDTHS = "calc(31% + 45px * var(--zoom)) 31% minmax(0, 1fr)"  # The first includes the y axis.


@dataclass(frozen=True, eq=False)
class ColumnMetrics:
    train_error: Floats
    test_error: Floats
    predictions: np.ndarray  # (stages, points), of the test points if there are any
    prediction_surface: PredictionSurface


@cache_by_fit(40_000_000)
def _compute_column_metrics(estimator: Estimator, data: Data) -> ColumnMetrics:
    model, n = fit_estimator(estimator, data), len(data.y)
    predicted = np.array(list(predict_stages(model, np.vstack([data.X, data.X_test]))))
    train, test = predicted[:, :n], predicted[:, n:]
    return ColumnMetrics(
        compute_mean_loss(compute_losses(train, data.y, data)),
        compute_mean_loss(compute_losses(test, data.y_test, data)),
        (test if data.has_test else train).astype(np.uint8 if data.n_classes else float),
        compute_prediction_surfaces(model, data)[0],
    )


def build_scene(columns: Sequence[Column], data: Data, pair: tuple[int, int]) -> Scene:
    plot, runs = DataPlot(data), [_compute_column_metrics(column.estimator, data) for column in columns]
    round_count = max(len(run.train_error) for run in runs)

    def pad_with_last(values: np.ndarray) -> np.ndarray:
        return values[np.minimum(np.arange(round_count), len(values) - 1)]

    metrics = {}
    for column, run in zip(columns, runs, strict=True):
        metrics[f"{column.letter}_train_error"] = pad_with_last(run.train_error)
        metrics[f"{column.letter}_test_error"] = pad_with_last(run.test_error)
    disagreement = compute_mean_loss(
        compute_losses(
            pad_with_last(runs[pair[0]].predictions), pad_with_last(runs[pair[1]].predictions), data
        )
    )
    metrics["disagreement"] = disagreement if data.n_classes else np.sqrt(disagreement)

    letters = [column.letter for column in columns]
    has_two_columns = len(columns) == 2
    # With two columns, the map and the curves are on the right. With more, they are below.
    grid = (
        [[*letters, "map"], [*letters, "curves"]]
        if has_two_columns
        else [letters, ["curves"] * (len(letters) - 1) + ["map"]]
    )
    panels = [
        _build_column_panel(plot, column, run, has_two_columns)
        for column, run in zip(columns, runs, strict=True)
    ]
    panels += [
        _build_disagreement_panel(
            plot, [columns[i] for i in pair], [runs[i] for i in pair], metrics["disagreement"][-1]
        ),
        *_build_error_panels(columns, data, metrics),
    ]
    return Scene(
        rounds=round_count,
        panels=panels,
        grid=[" ".join(row) for row in grid],
        columns=TWO_COLUMN_WIDTHS if has_two_columns else f"repeat({len(columns)}, minmax(0, 1fr))",
        rows="repeat(2, minmax(0, 1fr))",
        narrow_layout=(["a b map", "curves curves curves"], "1.2fr 1fr 0.9fr", "1.9fr 1fr")
        if has_two_columns
        else None,
        caption=_build_caption(columns, data, pair, metrics),
        autoplay=True,
        metrics=metrics,
    )


def _build_column_panel(plot: DataPlot, column: Column, run: ColumnMetrics, has_two_columns: bool) -> Panel:
    format_spec = ErrorMetric.from_data(plot.data).format
    prediction_layer = plot.draw_prediction(run.prediction_surface, color=column.color, width=2.0)
    title = Text('<span data-tone="tone">[[label]]</span>', label=column.label, tone=column.color)
    train, test = IndexedValue(run.train_error), IndexedValue(run.test_error)
    errors = (
        build_metric_tiles({"Training error": (train, format_spec), "Test error": (test, format_spec)})
        if has_two_columns
        else Text(
            f"training [[train:{format_spec}]] · test <b>[[test:{format_spec}]]</b>",
            "none",
            train=train,
            test=test,
        )
    )
    layers = plot.stack_layers(
        prediction_layer,
        plot.build_training_points(size=plot.point_size * (0.8 if has_two_columns else 0.62)),
    )
    # Two columns share the first one's y axis. With more, only the map has axis labels.
    x = plot.x if has_two_columns else replace(plot.x, label=None)
    y = plot.y if has_two_columns and column.letter == "a" else replace(plot.y, label=None)
    return plot.build_panel(
        column.letter,
        title,
        layers,
        text=errors,
        legend=plot.build_legend() if has_two_columns else [],
        x=x,
        y=y,
        small=True,
    )


def _build_disagreement_panel(
    plot: DataPlot, columns: Sequence[Column], runs: Sequence[ColumnMetrics], final_disagreement: float
) -> Panel:
    data, points = plot.data, plot.build_training_points(size=0.55 * plot.point_size, alpha=0.8)
    first, second = (
        plot.draw_prediction(run.prediction_surface, color=column.color, width=1.5)
        for column, run in zip(columns, runs, strict=True)
    )
    layers: list[Layer]
    if isinstance(first, Lines) and isinstance(second, Lines):
        layers = [points, replace(first, base=second.y, color="ink", alpha=0.35), first, second]
        legend = [LegendEntry("difference between the models", "muted", "area")]
    elif isinstance(first, Surface) and isinstance(second, Surface) and data.n_classes:
        layers = [Disagreement(first, second, color="muted", alpha=0.5), points]
        legend = [LegendEntry("they disagree", "muted", "area"), *plot.build_legend()]
    else:
        assert isinstance(first, Surface) and isinstance(second, Surface)
        ramp = Ramp("amount", 0, 3 * final_disagreement or 1.0)
        layers, legend = (
            [Disagreement(first, second, ramp)],
            [LegendEntry("difference", ramp), *plot.build_legend()],
        )
    title = f"Where ({columns[0].letter}) and ({columns[1].letter}) disagree"
    return plot.build_panel("map", title, layers, legend=legend)


def _build_error_panels(columns: Sequence[Column], data: Data, metrics: dict[str, Floats]) -> list[Panel]:
    measure, panels = ErrorMetric.from_data(data), []
    samples = (
        {"test": "Test error", "train": "Training error"} if data.has_test else {"train": "Training error"}
    )
    for sample, title in samples.items():
        curves = [
            Curve(column.label, metrics[f"{column.letter}_{sample}_error"], column.color)
            for column in columns
        ]
        label = measure.name.replace("mean ", "")
        y = build_value_axis(
            label, *(curve.values for curve in curves), include_zero=False, format=measure.tick_format
        )
        panels.append(build_curves_panel("curves", title, curves, y))
    return panels


def _build_caption(
    columns: Sequence[Column], data: Data, pair: tuple[int, int], metrics: dict[str, Floats]
) -> Text:
    sample_name = "test" if data.has_test else "training"
    disagreement_phrase = (
        f"disagree on <b>[[gap:.1%]]</b> of the {sample_name} points."
        if data.n_classes
        else f"are <b>[[gap:.3g]]</b> apart at the {sample_name} points (root mean square)."
    )
    first, second = (columns[i].letter for i in pair)
    advice = (
        " This is only one sample of data. The Scoreboard tests which method is better."
        if data.has_test
        else ""
    )
    return Text(
        f"<p>Models ({first}) and ({second}) {disagreement_phrase}{advice}</p>",
        gap=IndexedValue(metrics["disagreement"]),
    )
