"""Panels that the tabs share: the fitted models, the pointwise error and the dartboard diagram."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ensemble_core.analysis import project_to_dartboard
from ensemble_core.arrays import Floats
from ensemble_ui.player import (
    Axis,
    IndexedValue,
    Layer,
    LegendEntry,
    Lines,
    Panel,
    Points,
    Ramp,
    Segments,
    Surface,
    Text,
    Value,
)
from ensemble_ui.plots.charts import build_value_axis
from ensemble_ui.plots.data_plot import DataPlot
from ensemble_ui.plots.decomposition_charts import (
    Term,
    accumulate_terms,
    build_stacked_areas,
    build_sum_equation,
)
from ensemble_ui.plots.prediction_surface import build_prediction_surface
from ensemble_ui.topics.bias_variance.study import BIAS_COLOR, VARIANCE_COLOR, Fits


def remove_label(axis: Axis) -> Axis:
    return replace(axis, label=None)


def build_score_surface(fits: Fits, scores: Floats, ramp: Ramp | None = None, **style: Any) -> Surface:
    """Build a surface from `scores` (frames, grid points[, K]). A single frame gives a static surface."""
    prediction_surface = build_prediction_surface(fits.study.data, scores)
    assert not isinstance(prediction_surface, np.ndarray)
    return Surface(prediction_surface, ramp, stage=0 if len(scores) == 1 else None, **style)


def build_truth_layers(fits: Fits, plot: DataPlot) -> list[Layer]:
    """Build the true curve or decision boundary, or the evaluation points if it is unknown."""
    if fits.truth is None:
        return [plot.build_test_points() if plot.data.has_test else plot.build_training_points()]
    if plot.data.is_curve:
        return [Lines(fits.grid_points[:, 0], fits.truth, "ink", 2, dash=True)]
    return [build_score_surface(fits, fits.truth[None], fill=False)] if plot.data.n_classes else []


def build_average_layer(fits: Fits, plot: DataPlot) -> Layer:
    if plot.data.is_curve:
        return Lines(fits.grid_points[:, 0], IndexedValue(fits.average_prediction), BIAS_COLOR, 3.5)
    return build_score_surface(fits, fits.average_prediction, plot.ramp, boundary=BIAS_COLOR)


def build_fit_layers(fits: Fits, plot: DataPlot, max_boundaries: int) -> list[Layer]:
    """Build translucent layers for the individual fits, and layers for their average and the truth.

    Each decision boundary needs one surface per frame, so binary classification draws `max_boundaries`
    fits, and multiclass classification draws one.
    """
    visible_predictions = fits.visible_predictions
    average = build_average_layer(fits, plot)
    truth = build_truth_layers(fits, plot)
    if plot.data.is_curve:
        fit_curves = Lines(
            fits.grid_points[:, 0],
            IndexedValue(np.array(visible_predictions), quantized=True),
            VARIANCE_COLOR,
            1,
            alpha=0.27,
        )
        return [fit_curves, average, *truth]
    boundary_count = {0: 0, 2: max_boundaries}.get(plot.data.n_classes, 1)
    scores_by_fit = np.array([frame[:boundary_count] for frame in visible_predictions]).swapaxes(0, 1)
    return [
        average,
        *(
            build_score_surface(fits, scores, fill=False, boundary=VARIANCE_COLOR, alpha=0.5)
            for scores in scores_by_fit
        ),
        *truth,
    ]


def build_fit_legend(fits: Fits, plot: DataPlot) -> list[LegendEntry]:
    data = plot.data
    if plot.ramp:
        return [LegendEntry("average model", plot.ramp)]
    legend = [LegendEntry("one model", VARIANCE_COLOR), LegendEntry("average model", BIAS_COLOR)]
    if fits.truth is not None:
        return [*legend, LegendEntry("truth", "ink", "dash" if data.is_curve else "line")]
    if data.n_classes:
        return legend + plot.build_legend()
    return [
        *legend,
        LegendEntry("test", "blue", "hollow") if data.has_test else LegendEntry("training", "blue", "point"),
    ]


def build_pointwise_error_panels(fits: Fits, plot: DataPlot) -> list[Panel]:
    """Build a stacked area chart for one feature, or maps of bias and variance for two."""
    study, pointwise = fits.study, fits.grid_decomposition
    if plot.data.n_features == 1:
        terms = study.build_terms(pointwise)
        # Limit the axis to a quantile, so that an extreme value at one end does not set the scale.
        y_axis = build_value_axis(
            "error",
            np.quantile(np.max(accumulate_terms(terms), axis=0), 0.985),
            format=study.measure.tick_format,
        )
        legend = [term.legend_entry for term in terms]
        return [
            Panel(
                "along",
                "Error along the feature",
                plot.x,
                y_axis,
                build_stacked_areas(fits.grid_points[:, 0], terms),
                legend=legend,
            )
        ]
    color_max = float(np.quantile([pointwise.bias2, pointwise.harmful_variance], 0.98)) or 1.0
    test_points = Points(
        study.evaluation_set.X[:, 0], study.evaluation_set.X[:, 1], "ink", size=1.4, alpha=0.55
    )
    variance_prefix = "harmful " if study.loss == "zero-one" else ""
    return [
        Panel(
            area,
            name.capitalize(),
            remove_label(plot.x),
            remove_label(plot.y),
            [build_score_surface(fits, values, ramp), test_points],
            legend=[LegendEntry("amount", ramp)],
            square=True,
            small=True,
        )
        for area, name, values, ramp in [
            ("bias", study.bias_name, pointwise.bias2, Ramp("gold", 0, color_max)),
            (
                "variance",
                f"{variance_prefix}variance",
                pointwise.harmful_variance,
                Ramp("amount", 0, color_max),
            ),
        ]
    ]


def get_layout(plot: DataPlot, side_area: str) -> dict[str, Any]:
    """Return the `Scene` layout: a full-height main panel beside the pointwise errors and `side_area`."""
    if plot.data.n_features == 1:
        return {"grid": [f"main {side_area}", "main along"], "columns": "1fr 1fr", "rows": "1.45fr 1fr"}
    return {
        "grid": [f"main bias {side_area}", f"main variance {side_area}"],
        "columns": "2.36fr 0.95fr 1.7fr",
    }


def compute_frame_darts(fits: Fits, frames: Sequence[int]) -> Floats:
    """Return the dart coordinates (frames, sets, 2).

    Under 0/1 loss, their spread is the sum of the harmful and the helpful variance.
    """
    decomposition = fits.decomposition
    total_variance = decomposition.harmful_variance + decomposition.helpful_variance
    return np.array(
        [
            project_to_dartboard(fits.test_predictions[t], decomposition.bias2[t], total_variance[t])
            for t in frames
        ]
    )


def compute_dartboard_radius(*dart_groups: Floats) -> float:
    """Return the largest 95th percentile of the darts' distance from the origin, over all frames."""
    return (
        max(np.quantile(np.linalg.norm(group, axis=-1), 0.95, axis=1).max() for group in dart_groups) or 1.0
    )


def build_dartboard(
    area: str,
    title: str,
    dart_coordinates: Floats,
    centres: Floats,
    board_radius: float,
    weight: Value = 1.0,
    size: float = 3.2,
    legend: Sequence[LegendEntry] = (),
) -> Panel:
    """Plot `dart_coordinates` (frames, sets, 2) and their `centres` (frames, 2), whose norm is the bias."""
    circle_x = np.cos(np.linspace(np.pi, 0, 40))
    circle_y = np.sqrt(1 - circle_x**2)
    rings: list[Layer] = [
        Lines(circle_x * radius, circle_y * radius, "muted", base=-circle_y * radius, alpha=0.12)
        for radius in (1, 0.7, 0.4)
    ]
    (x, y), (centre_x, centre_y) = (
        map(IndexedValue, np.moveaxis(coordinates / board_radius, -1, 0))
        for coordinates in (dart_coordinates, centres)
    )
    layers = [
        *rings,
        Points(x, y, VARIANCE_COLOR, size=size, weight=weight, alpha=0.75),
        Segments(0, 0, centre_x, centre_y, BIAS_COLOR, 3),
        Points(0, 0, "ink", size=size + 0.5),
        Points(centre_x, centre_y, BIAS_COLOR, shape=3, size=size + 2),
    ]
    axis = Axis(None, -1.12, 1.12)
    return Panel(area, title, axis, axis, layers, legend=legend, square=True)


def build_decomposition_caption(fits: Fits, note: str = "", **slots: Any) -> Text:
    study = fits.study
    total = Term("Error", fits.decomposition.error, "ink")
    note = f"<p><small>{study.caveat or note}</small></p>"
    return build_sum_equation(
        total, study.build_terms(fits.decomposition), study.measure.format, note, **slots
    )
