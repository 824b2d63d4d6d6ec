"""One round of AdaBoost in five phases: the member on weighted points, beside the ensemble and its charts."""

from dataclasses import replace
from typing import Literal

from ensemble_ui.player import (
    Bars,
    ByPhase,
    IndexedValue,
    Labels,
    Layer,
    LegendEntry,
    Panel,
    Scene,
    Segments,
    Text,
)
from ensemble_ui.plots.fitting import describe_early_stop, fit_estimator
from ensemble_ui.plots.phases import GAUGE_COLUMNS, MAX_TABLE_POINTS, assign_tab_ids, build_gauge
from ensemble_ui.plots.prediction_surface import PredictionSurface, compute_prediction_surfaces
from ensemble_ui.settings.data import Data
from ensemble_ui.topics.adaboost import charts
from ensemble_ui.topics.adaboost.captions import build_captions
from ensemble_ui.topics.adaboost.metrics import ERROR, FIT, PHASES, REWEIGHT, AdaBoostMetrics, AdaBoostModel

PHASES_WITH_ERROR = tuple(range(ERROR, len(PHASES)))  # the phases that show the member's mistakes
MAX_MARKER_SIZE = 7.5  # A larger marker would leave the plot when its weight grows.
MIN_MARKER_AREA = 0.02  # keeps a point with a weight near 0 visible


def build_scene(model: AdaBoostModel, data: Data) -> Scene:
    model = fit_estimator(model, data)
    run = AdaBoostMetrics(model, data)
    ensemble, members = compute_prediction_surfaces(model, data)
    assert members is not None
    tabs = {
        "ensemble": _build_ensemble_panel(run, ensemble),
        "point": charts.build_point_weight_panel(run),
        "errors": charts.build_error_panel(run),
        "says": charts.build_alpha_panel(run),
    }
    if data.n_classes:
        tabs |= {
            "why": charts.build_exponential_loss_panel(run),
            "margins": charts.build_margin_distribution_panel(run),
        }
    if run.is_flipped is not None:
        tabs["noise"] = charts.build_noise_panel(run, float(run.is_flipped.mean()))
    tables = charts.build_weight_tables(run) if len(data.y) <= MAX_TABLE_POINTS else []
    if len(tables) == 1 and data.n_features == 2:
        # A square plot leaves no height for a table under it, so the table becomes a tab.
        legend_entry = replace(_build_mistake_legend_entry(data), color="bad", mark="area")
        tabs["weights"] = replace(tables.pop(), area="side", title="Weights", legend=[legend_entry])
    panels = [_build_member_panel(run, members), _build_weight_gauge(run), *assign_tab_ids(tabs), *tables]
    grid = ["member gauge side"]
    margins_area = "margins"
    if tables:
        if data.n_features == 1:
            # The table reduces the plots' height, so they fill their width instead of staying square.
            panels = [replace(panel, square=False) for panel in panels]
            grid.append("table table table")
        else:
            # These tables need the full width below the playback controls.
            margins_area = "table"
    if model.stop_reason_:
        panels.append(_build_early_stop_panel(run))
        grid.append("stop stop stop")
    if data.n_classes:
        panels.append(charts.build_margins_by_round_panel(run, margins_area))
    rows = "1fr" + " auto" * (len(grid) - 1)
    return Scene(
        run.round_count,
        panels,
        grid,
        GAUGE_COLUMNS,
        rows,
        build_captions(run),
        PHASES,
        start=0,
        pick=run.followed_index,
        metrics=run.metrics,
    )


def _build_mistake_legend_entry(data: Data) -> LegendEntry:
    return LegendEntry("mistake" if data.n_classes else "loss above ½", "muted", "outline")


def _build_member_panel(run: AdaBoostMetrics, member_surfaces: PredictionSurface) -> Panel:
    plot, data = run.plot, run.data
    size = min(1.25 * plot.point_size, MAX_MARKER_SIZE)

    def build_areas(index_axes: tuple[Literal["round", "pick"], ...], min_area: float) -> ByPhase:
        before, after = (
            IndexedValue(run.weights, index_axes, shift, plot.total_point_count, min_area) for shift in (0, 1)
        )
        return plot.switch_at_phase(before, after, REWEIGHT)

    outlines = IndexedValue(run.losses if data.n_classes else run.losses > 0.5)
    halo, number_label = plot.highlight_selected_point(
        size=1.35 * size, weight=build_areas(("round", "pick"), 2.0)
    )
    marks: list[Layer] = [
        halo,
        plot.build_training_points(
            size=size,
            weight=build_areas(("round",), MIN_MARKER_AREA),
            outline=plot.switch_at_phase(False, outlines, ERROR),
        ),
    ]
    legend = plot.build_legend()
    if data.is_curve:
        legend.append(LegendEntry("weak learner", "orange"))
    legend.append(_build_mistake_legend_entry(data))
    if data.is_curve:
        x, y = plot.train_coordinates
        fitted = IndexedValue(run.model.member_predictions(plot.data.X), quantized=True)
        marks.insert(0, Segments(x, y, x, fitted, phases=PHASES_WITH_ERROR))
    if run.is_flipped is not None:
        x, y = (coordinates[run.is_flipped[plot.rows]] for coordinates in plot.train_coordinates)
        marks.append(Labels(x, y, "×", size=16, halo=False))
        legend.append(LegendEntry("× wrong label", "paper", "point"))
    if plot.total_point_count <= charts.MAX_TABLE_POINTS:
        # Label each point with the number of its column in the weight table.
        areas, offset = build_areas(("round",), 0.3), (size + 1, size + 5)
        number_label = Labels(
            *plot.train_coordinates, plot.rows + 1, color="muted", align="left", offset=offset, weight=areas
        )
    layers = [*plot.stack_layers(plot.draw_member(member_surfaces), *marks), number_label]
    title = Text("Weak learner [[m:d]] · area shows weight", m=plot.round_number)
    return plot.build_panel(
        "member",
        title,
        layers,
        legend=legend + plot.build_sample_legend(),
        pointer=plot.build_pointer(follow=True),
    )


def _build_ensemble_panel(run: AdaBoostMetrics, surface: PredictionSurface) -> Panel:
    plot = run.plot
    halo, number_label = plot.highlight_selected_point()
    points = plot.build_training_points(outline=plot.mark_misclassified(run.ensemble_losses))
    layers = [
        *plot.stack_layers(plot.draw_ensemble(surface), halo, points),
        number_label,
        plot.build_preview_label(),
    ]
    legend = plot.build_legend("weighted median", show_misclassified=True)
    return plot.build_panel(
        "side", "Ensemble", layers, legend=legend, pointer=plot.build_pointer(follow=True)
    )


def _build_early_stop_panel(run: AdaBoostMetrics) -> Panel:
    note = '<p data-tone="bad">[[why]]</p>'
    return Panel("stop", "", text=Text(note, why=describe_early_stop(run.model, run.data), bad="bad"))


def _build_weight_gauge(run: AdaBoostMetrics) -> Panel:
    """Draw the total weight as a bar, filled up to the weighted error. A dashed line marks chance level."""
    before, after = IndexedValue(run.metrics["error"]), IndexedValue(run.metrics["error_after"])
    error = ByPhase((0.0, before, before, after, after))
    correct_label, error_label = ("right", "wrong") if run.data.n_classes else ("fitted", "loss")
    layers = [
        Bars(-0.8, 0.8, 0, 1, "grid"),
        Bars(-0.8, 0.8, 0, error, "bad"),
        Segments(-1, run.chance_error, 1, run.chance_error, "ink", 1.5, dash=True),
        Labels(0, run.chance_error, "chance", color="muted", offset=(0, 11), phases=(FIT,)),
        Labels(0, error, error, ".1%", "bad", 15, offset=(0, 12), phases=PHASES_WITH_ERROR),
        Labels(0, 1, correct_label, color="muted", offset=(0, 10), phases=PHASES_WITH_ERROR),
        Labels(0, 0, error_label, color="bad", offset=(0, -11), phases=PHASES_WITH_ERROR),
    ]
    return build_gauge("Weight", layers)
