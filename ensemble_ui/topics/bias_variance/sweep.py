"""The Complexity curves tab: noise, bias and variance as functions of one setting."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from ensemble_core.arrays import Floats
from ensemble_core.protocols import Estimator
from ensemble_ui.player import (
    Axis,
    Cursor,
    IndexedValue,
    Layer,
    LegendEntry,
    Lines,
    Panel,
    Points,
    Scene,
    Seek,
    Segments,
)
from ensemble_ui.plots.charts import build_value_axis
from ensemble_ui.plots.data_plot import DataPlot
from ensemble_ui.plots.decomposition_charts import accumulate_terms, build_stacked_areas
from ensemble_ui.topics.bias_variance import panels
from ensemble_ui.topics.bias_variance.study import Fits, Study


@dataclass(frozen=True, eq=False)
class RefitBatch:
    """Refits on `row_count` rows per training set. Each index in `stages` gives one frame."""

    estimator: Estimator
    stages: list[int]
    row_count: int


@dataclass(frozen=True, eq=False)
class SweepSetup:
    study: Study
    title: str
    label: str
    values: Sequence[float | None]  # one per frame; None means no limit
    batches: Sequence[RefitBatch]


def build_sweep_axis(label: str, values: Sequence[float | None]) -> tuple[Axis, Floats, list[str]]:
    """Return the axis, and the position and name of each value.

    Many values over a wide range get a log scale. Otherwise the positions are equidistant.
    """
    names = ["no limit" if value is None else f"{value:g}" for value in values]
    numbers = np.array(values, dtype=float)
    is_log_scale = len(values) > 11 and np.isfinite(numbers).all() and numbers[-1] > 12 * numbers[0]
    if is_log_scale:
        tick_values = [
            tick for tick in np.outer(10 ** np.arange(4), (1, 2, 5)).ravel() if tick <= numbers[-1]
        ]
        ticks = {float(tick): str(tick) for tick in tick_values}
        axis = Axis(
            f"{label} (log scale)", numbers[0] / 1.05, numbers[-1] * 1.05, True, "", ticks, grid=False
        )
        return axis, numbers, names
    positions = np.arange(len(values), dtype=float)
    tick_step = 1 + len(values) // 12
    ticks = {float(i): names[i].replace("no limit", "∞") for i in range(0, len(names), tick_step)}
    return Axis(label, -0.2, len(positions) - 0.8, ticks=ticks, grid=False), positions, names


def build_scene(setup: SweepSetup) -> Scene:
    study, plot = setup.study, DataPlot(setup.study.data)
    grid_points = study.build_grid_points([batch.estimator for batch in setup.batches], len(setup.values))
    frames = (
        study.predict_refits(batch.estimator, batch.stages, grid_points, batch.row_count)
        for batch in setup.batches
    )
    fits = Fits(study, grid_points, chain.from_iterable(frames))
    x_axis, positions, names = build_sweep_axis(setup.label.lower(), setup.values)

    title = f"{setup.title} on {study.set_count} {study.set_name}s"
    layers = panels.build_fit_layers(fits, plot, max_boundaries=3)
    legend = panels.build_fit_legend(fits, plot)
    main_panel = plot.build_panel("main", title, layers, legend=legend, pointer=None)
    number_format = study.measure.format
    return Scene(
        rounds=len(positions),
        panels=[
            main_panel,
            *panels.build_pointwise_error_panels(fits, plot),
            _build_decomposition_panel(fits, x_axis, positions),
        ],
        **panels.get_layout(plot, "curves"),
        caption=panels.build_decomposition_caption(
            fits,
            f"The measured test error is [[measured:{number_format}]] ± [[margin:{number_format}]].",
            measured=IndexedValue(fits.measured_error),
            margin=IndexedValue(fits.margin_of_error),
        ),
        unit=f"{setup.label}:",
        round_names=names,
        autoplay=True,
        metrics={
            "value": np.array([np.inf if value is None else value for value in setup.values]),
            **fits.get_metrics(),
        },
    )


def _build_decomposition_panel(fits: Fits, x_axis: Axis, positions: Floats) -> Panel:
    study = fits.study
    low = fits.measured_error - fits.margin_of_error
    high = fits.measured_error + fits.margin_of_error
    terms = study.build_terms(fits.decomposition)
    layers: list[Layer] = [
        *build_stacked_areas(positions, terms),
        Lines(positions, high, "ink", base=low, alpha=0.14),
        Segments(positions, low, positions, high, "ink"),
        Points(positions, fits.measured_error, "ink", size=3.5),
        Cursor(IndexedValue(positions), dims_right=False),
        Points(IndexedValue(positions), IndexedValue(fits.measured_error), "ink", size=6),
    ]
    y_axis = build_value_axis(
        study.measure.name, *accumulate_terms(terms), high, format=study.measure.tick_format
    )
    legend = [
        *(term.legend_entry for term in terms),
        LegendEntry("measured test error ± 2 standard errors", "ink", "point"),
    ]
    return Panel(
        "curves", "Decomposition of the error", x_axis, y_axis, layers, legend=legend, pointer=Seek(positions)
    )
