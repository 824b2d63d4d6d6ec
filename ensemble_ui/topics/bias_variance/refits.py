"""The Many training sets tab: one fit per frame, with running estimates of bias and variance."""

from dataclasses import dataclass

import numpy as np

from ensemble_core.protocols import Estimator
from ensemble_ui.player import IndexedValue, LegendEntry, Lines, Points, Scene, Text
from ensemble_ui.plots.data_plot import DataPlot
from ensemble_ui.topics.bias_variance import panels
from ensemble_ui.topics.bias_variance.study import BIAS_COLOR, VARIANCE_COLOR, Fits, Study

MAX_VISIBLE_POINTS = 500  # per training set


@dataclass(frozen=True, eq=False)
class RefitsSetup:
    study: Study
    title: str
    estimator: Estimator


def build_scene(setup: RefitsSetup) -> Scene:
    study, plot = setup.study, DataPlot(setup.study.data)
    grid_points = study.build_grid_points([setup.estimator], study.set_count // 2)
    set_counts = np.arange(1, study.set_count + 1)
    predictions = study.predict_refits(setup.estimator, [-1], grid_points)[0]
    fits = Fits(study, grid_points, (predictions[:set_count] for set_count in set_counts))
    grid_predictions = predictions[:, study.n_test :].copy()

    title = Text(
        f"[[name]] on {study.set_name} [[number:d]]", name=setup.title, number=IndexedValue(set_counts)
    )
    points, truth = _build_training_points(study, plot), panels.build_truth_layers(fits, plot)
    average, fit_legend = panels.build_average_layer(fits, plot), panels.build_fit_legend(fits, plot)
    if plot.data.is_curve:
        previous_fits = Lines(
            grid_points[:, 0],
            grid_predictions,
            VARIANCE_COLOR,
            1,
            curve_count=IndexedValue(set_counts),
            alpha=0.2,
        )
        layers = [
            previous_fits,
            points,
            Lines(grid_points[:, 0], IndexedValue(grid_predictions), VARIANCE_COLOR, 2),
            average,
            *truth,
        ]
        legend = [LegendEntry("this set", "blue", "point"), *fit_legend]
        main_panels = [plot.build_panel("main", title, layers, legend=legend, pointer=None)]
    else:
        current_layers = [
            panels.build_score_surface(fits, grid_predictions, plot.ramp, boundary=VARIANCE_COLOR),
            points,
        ]
        current_title = f"{setup.title}: this {study.set_name}"
        main_panels = [
            plot.build_panel("main", current_title, current_layers, legend=plot.build_legend(), pointer=None),
            plot.build_panel(
                "main",
                "Average model so far",
                [average, *truth],
                legend=fit_legend[1:] or fit_legend,
                pointer=None,
            ),
        ]

    darts = panels.compute_frame_darts(fits, [-1])
    dart_weights = np.tri(study.set_count) + 2 * np.eye(study.set_count)
    board = panels.build_dartboard(
        "board",
        "Each dot is one fitted model",
        darts,
        darts[0].cumsum(axis=0) / set_counts[:, None],
        1.15 * panels.compute_dartboard_radius(darts),
        weight=IndexedValue(dart_weights.astype(np.uint8)),
        size=5.5,
        legend=[
            LegendEntry("truth" if study.data.process else "no error", "ink", "point"),
            LegendEntry(
                f"average (its distance is the {study.bias_name.replace('²', '')})", BIAS_COLOR, "point", 3
            ),
            LegendEntry("models (their spread is the variance)", VARIANCE_COLOR, "point"),
        ],
    )
    return Scene(
        rounds=study.set_count,
        panels=[*main_panels, *panels.build_pointwise_error_panels(fits, plot), board],
        **panels.get_layout(plot, "board"),
        caption=panels.build_decomposition_caption(fits, "These figures cover the models fitted so far."),
        unit=study.set_name.capitalize(),
        autoplay=True,
        metrics={"sets": set_counts, **fits.get_metrics()},
    )


def _build_training_points(study: Study, plot: DataPlot) -> Points:
    training_sets = [(X[:MAX_VISIBLE_POINTS], y[:MAX_VISIBLE_POINTS]) for X, y in study.trials.training_sets]
    plot_x, plot_y = map(
        IndexedValue,
        map(np.array, zip(*(plot.compute_coordinates(X, y) for X, y in training_sets), strict=True)),
    )
    y = IndexedValue(np.array([y for _, y in training_sets]))
    if plot.data.is_curve:
        return Points(plot_x, plot_y, "blue", size=0.7 * plot.point_size, alpha=0.8)
    return Points(plot_x, plot_y, y, y if plot.data.n_classes else 0, 0.8 * plot.point_size, ramp=plot.ramp)
