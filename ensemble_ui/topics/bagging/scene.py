"""One round of bagging in three phases: a member on its own sample, beside the ensemble and its charts."""

import numpy as np

from ensemble_core.protocols import Estimator
from ensemble_ui.player import (
    IndexedValue,
    Labels,
    Layer,
    LegendEntry,
    Lines,
    Panel,
    Scene,
    Segments,
    SetOnClick,
    Text,
)
from ensemble_ui.plots.fitting import fit_estimator
from ensemble_ui.plots.phases import GAUGE_COLUMNS, assign_tab_ids
from ensemble_ui.plots.prediction_surface import PredictionSurface, compute_prediction_surfaces
from ensemble_ui.settings.data import Data
from ensemble_ui.topics.bagging import charts
from ensemble_ui.topics.bagging.captions import build_captions
from ensemble_ui.topics.bagging.metrics import ADD, FIT, PHASES, BaggedModel, BaggingMetrics

QUERY_POINT_IDS = ("at_x", "at_y")
# The largest training sets whose points show their sample counts inside the marker, and beside it.
MAX_POINTS_WITH_INNER_COUNTS, MAX_POINTS_WITH_COUNTS = 150, 500


def build_scene(
    model: BaggedModel, single_model: Estimator, data: Data, query_point: tuple[float, ...]
) -> Scene:
    model = fit_estimator(model, data)
    run = BaggingMetrics(model, fit_estimator(single_model, data), data, query_point)
    ensemble, member_surfaces = compute_prediction_surfaces(model, data)
    assert member_surfaces is not None
    tabs = {
        "ensemble": _build_ensemble_panel(run, ensemble, member_surfaces),
        "votes": charts.build_votes_panel(run),
        "errors": charts.build_error_panel(run),
    }
    if run.oob_probability:
        tabs["out-of-bag"] = charts.build_out_of_bag_panel(run)
    return Scene(
        run.round_count,
        [
            _build_member_panel(run, member_surfaces),
            charts.build_prediction_gauge(run),
            *assign_tab_ids(tabs),
        ],
        ["member gauge side"],
        GAUGE_COLUMNS,
        caption=build_captions(run),
        phases=PHASES,
        unit="Base learner",
        start=0,
        metrics=run.metrics,
    )


def _build_query_panel(
    run: BaggingMetrics, area: str, title: str | Text, layers: list[Layer], legend: list[LegendEntry]
) -> Panel:
    """Build a plot with a cross at the query point. A click moves the cross."""
    plot, x = run.plot, run.query_point[0]
    if len(run.query_point) == 2:
        marks: list[Layer] = [Labels(*run.query_point, "+", size=40, offset=(0, -3))]  # centres the glyph
    else:
        top = plot.y.high - 0.03 * (plot.y.high - plot.y.low)
        marks = [Segments(x, plot.y.low, x, top, "ink", 1), Labels(x, top, "+", size=30)]
    pointer = SetOnClick(*QUERY_POINT_IDS[: len(run.query_point)])  # type: ignore[arg-type]
    return plot.build_panel(area, title, layers + marks, legend=legend, pointer=pointer)


def _build_member_panel(run: BaggingMetrics, member_surfaces: PredictionSurface) -> Panel:
    plot, data, counts = run.plot, run.data, run.sample_counts
    is_numbered = (
        run.model.bootstrap and plot.total_point_count <= MAX_POINTS_WITH_INNER_COUNTS and not plot.ramp
    )
    size = max(plot.point_size, 6.0) if is_numbered else plot.point_size
    outlines = (
        plot.switch_at_phase(False, IndexedValue(run.member_losses[:, plot.rows]), FIT)
        if data.n_classes
        else False
    )
    # 1 - count is positive only out of bag, and a point with a weight of 0 or less is not drawn.
    out_of_bag = IndexedValue(counts, scale=-1, offset=1)
    marks: list[Layer] = [
        plot.build_training_points(
            weight=IndexedValue(counts), size=size, outline=outlines, shows_weight=is_numbered
        ),
        plot.build_training_points(
            weight=out_of_bag, size=0.8 * plot.point_size, hollow=True, outline=outlines
        ),
    ]
    if run.model.bootstrap and not is_numbered and plot.total_point_count <= MAX_POINTS_WITH_COUNTS:
        marks.append(
            Labels(
                *plot.train_coordinates,
                IndexedValue(np.where(counts > 1, counts, np.nan)),
                size=11,
                offset=(8, 8),
            )
        )
    member = plot.draw_member(member_surfaces, phases=(FIT, ADD))
    legend = plot.build_legend(show_misclassified=True)
    if data.is_curve:
        legend.append(LegendEntry("base learner", "orange"))
    if run.oob_probability:
        legend.append(LegendEntry("out of bag", "muted", "hollow"))
    legend += plot.build_sample_legend()
    title_suffix = " · area shows times drawn" if run.model.bootstrap else ""
    title = Text(f"Base learner [[t:d]]{title_suffix}", t=plot.round_number)
    return _build_query_panel(run, "member", title, [*plot.build_true_curve(), member, *marks], legend)


def _build_ensemble_panel(
    run: BaggingMetrics, surface: PredictionSurface, member_surfaces: PredictionSurface
) -> Panel:
    plot = run.plot
    marks: list[Layer] = [
        plot.build_training_points(
            outline=plot.mark_misclassified(run.ensemble_losses), size=0.8 * plot.point_size
        )
    ]
    legend = plot.build_legend("mean", show_misclassified=True)
    if isinstance(member_surfaces, np.ndarray):
        added_count = plot.switch_at_last_phase(plot.previous_round_number, plot.round_number)
        marks.insert(0, Lines(plot.curve_x, member_surfaces, "orange", 1, curve_count=added_count, alpha=0.3))
        legend.append(
            LegendEntry(
                "base learners" if run.round_count <= Lines.window else f"last {Lines.window} base learners",
                "orange",
            )
        )
    layers = [*plot.stack_layers(plot.draw_ensemble(surface), *marks), plot.build_preview_label()]
    return _build_query_panel(run, "side", "Ensemble", layers, legend)
