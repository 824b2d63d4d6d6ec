"""The two plots of gradient boosting, the fit and its residuals, as curves or as surfaces."""

from dataclasses import replace
from typing import Any

import numpy as np

from ensemble_ui.player import (
    ByPhase,
    IndexedValue,
    Labels,
    Layer,
    LegendEntry,
    Lines,
    Panel,
    Points,
    Ramp,
    Rectangles,
    Segments,
    Surface,
    Text,
    Value,
)
from ensemble_ui.plots.charts import build_value_axis
from ensemble_ui.plots.phases import index_by_round_and_point
from ensemble_ui.plots.surface_3d import build_surface_3d_panel
from ensemble_ui.topics.gradient_boosting.metrics import ADD, FIT, SHRINK, BoostingMetrics, BoostingModel

PHASES_WITH_TREE, PHASES_WITH_SHRINKAGE = (FIT, SHRINK, ADD), (SHRINK, ADD)
MAX_LABELLED_POINTS = 12  # With at most this many points, each residual is labelled with its value.


def _build_fit_panel(run: BoostingMetrics, layers: list[Layer], legend: list[LegendEntry]) -> Panel:
    plot = run.plot
    halo, number_label = plot.highlight_selected_point()
    layers.insert(0 if run.data.is_curve else 1, halo)
    title = Text(
        "The model so far, F<sub>[[m:d]]</sub>[[start]]",
        m=plot.switch_at_last_phase(plot.previous_round_number, plot.round_number),
        start=plot.switch_at_last_phase(IndexedValue([": a constant", ""]), ""),
    )
    return plot.build_panel(
        "fit",
        title,
        [*layers, number_label],
        legend=legend + plot.build_sample_legend(),
        pointer=plot.build_pointer(follow=True),
    )


def _mark_unsampled_points(run: BoostingMetrics) -> tuple[Value, list[LegendEntry]]:
    """Return the mask of points outside the round's subsample, which are hollow, and its legend entries."""
    if not run.is_subsampled:
        return False, []
    return IndexedValue(~run.in_subsample), [LegendEntry("not used this round", "muted", "hollow")]


def _build_staged_curve(run: BoostingMetrics, model: BoostingModel, fits: np.ndarray, color: str) -> Lines:
    stages = np.vstack([np.full(fits.shape[1], model.init_score_[0]), fits])
    y = run.plot.switch_at_last_phase(
        IndexedValue(stages, quantized=True), IndexedValue(stages, round_offset=1)
    )
    return Lines(run.plot.curve_x, y, color, 3.0)


def build_fit_curve_panel(run: BoostingMetrics, fits: np.ndarray) -> Panel:
    plot, comparison, F = run.plot, run.comparison, run.steps.F
    x, y = plot.train_coordinates
    residual_segments = Segments(
        x,
        y,
        x,
        plot.switch_at_last_phase(IndexedValue(F), IndexedValue(F, round_offset=1)),
        "bad",
        alpha=0.55,
    )
    layers = plot.stack_layers(
        _build_staged_curve(run, run.model, fits, "accent"), residual_segments, plot.build_training_points()
    )
    legend = [
        *plot.build_legend(comparison.main_label if comparison else "model"),
        LegendEntry("residual y − F", "bad"),
    ]
    if comparison:
        comparison_fits = np.array(list(comparison.model.staged_predict(plot.curve_x[:, None])))
        layers.insert(
            -1, replace(_build_staged_curve(run, comparison.model, comparison_fits, "gold"), width=2.0)
        )
        legend.insert(-1, LegendEntry(comparison.label, "gold"))
    panel = _build_fit_panel(run, layers, legend)
    start = float(run.model.init_score_[0])
    if plot.y.low <= start <= plot.y.high:
        return panel
    return replace(panel, y=build_value_axis(run.data.target_name, y, start, include_zero=False))


def build_residual_curve_panel(run: BoostingMetrics, trees: np.ndarray) -> Panel:
    plot, r, rate = run.plot, run.steps.r, run.model.learning_rate
    x, (hollow, unsampled_legend) = plot.train_coordinates[0], _mark_unsampled_points(run)
    # In a worked example each residual must be readable, even if the first round's are far larger.
    is_compressed = (
        plot.total_point_count <= MAX_LABELLED_POINTS and np.abs(r[0]).max() > 8 * np.abs(r[-1]).max()
    )

    def scale_values(values: np.ndarray | float) -> np.ndarray:
        return _compute_signed_sqrt(values) if is_compressed else np.asarray(values)

    heights, curves = scale_values(r), scale_values(trees)
    tree, shrunk = IndexedValue(curves, quantized=True), IndexedValue(curves, scale=float(scale_values(rate)))
    height = IndexedValue(heights)
    halo, number_label = plot.highlight_selected_point(index_by_round_and_point(heights))
    layers = [
        Segments(plot.x.low, 0, plot.x.high, 0, "ink", 1),
        halo,
        Segments(x, 0, x, height, "bad", alpha=0.4),
        Points(x, height, "bad", size=0.75 * plot.point_size, hollow=hollow),
        Lines(plot.curve_x, tree, "orange", 1.5, dash=True, phases=PHASES_WITH_SHRINKAGE),
        Lines(
            plot.curve_x,
            ByPhase((0.0 * plot.curve_x, tree, shrunk, shrunk)),
            "orange",
            3.0,
            phases=PHASES_WITH_TREE,
        ),
        *(
            _build_residual_labels(x, height, r)
            if plot.total_point_count <= MAX_LABELLED_POINTS
            else [number_label]
        ),
    ]
    legend = [
        LegendEntry("negative gradient r", "bad", "point"),
        *unsampled_legend,
        LegendEntry("tree", "orange"),
    ]
    if rate != 1:
        legend.append(LegendEntry("before shrinking", "orange", "dash"))
    # The first round sets the axis range, so that the residuals visibly shrink.
    y = build_value_axis("r and leaf value", heights[0], curves[0], np.percentile(heights, [1, 99]))
    if is_compressed:
        unit = 10.0 ** np.floor(np.log10(np.abs(r).max()))
        tick_values = unit * np.array([-5, -1, 0, 1, 5])
        ticks = {float(_compute_signed_sqrt(tick)): f"{tick:g}".replace("-", "−") for tick in tick_values}
        y = replace(y, label="r (square-root scale)", ticks=ticks)
    margin = 0.1 * (y.high - y.low)  # space for the labels
    y = replace(
        y,
        low=y.low - margin if plot.total_point_count <= MAX_LABELLED_POINTS else y.low,
        high=y.high + margin,
    )
    pointer = replace(plot.build_pointer(follow=True), y=height)
    title = Text("Pseudo-residuals and tree [[m:d]]", m=plot.round_number)
    return Panel("tree", title, plot.x, y, layers, legend=legend, pointer=pointer)


def _compute_signed_sqrt(values: np.ndarray | float) -> np.ndarray:
    return np.asarray(np.sign(values) * np.sqrt(np.abs(values)))


def _build_residual_labels(x: np.ndarray, height: IndexedValue, r: np.ndarray) -> list[Layer]:
    """Label positive residuals above and negative ones below, to avoid the stems and the tree's line."""
    format_spec = ".2f" if 0.5 < np.abs(r).max() < 99 else ".2g"
    return [
        Labels(x, height, IndexedValue(np.where(mask, r, np.nan)), format_spec, "bad", offset=(0, y_offset))
        for mask, y_offset in ((r >= 0, 15), (r < 0, -15))
    ]


def _compute_gradient_areas(run: BoostingMetrics) -> IndexedValue:
    """Return marker areas proportional to |r|, scaled so that the first round's mean area is 1.6."""
    sizes = np.abs(run.steps.r)
    return IndexedValue(np.clip(1.6 * sizes / (sizes[0].mean() or 1), 0.05, 30), quantized=True)


def _build_staged_surface(run: BoostingMetrics, fits: Rectangles, **style: Any) -> Layer:
    """Draw the staged fit, with an extra first stage for the constant F_0, which has no rectangles."""
    stages = replace(fits, starts=np.insert(fits.starts, 0, 0), scale=[1.0, *fits.scale])
    return run.plot.draw_prediction(stages, run.plot.switch_at_last_phase(0, 1), **style)


def build_fit_3d_panel(run: BoostingMetrics, fits: Rectangles) -> Panel:
    return build_surface_3d_panel(run.plot, "fit", _build_staged_surface(run, fits))


def build_fit_surface_panel(run: BoostingMetrics, fits: Rectangles) -> Panel:
    plot = run.plot
    layers: list[Layer] = [_build_staged_surface(run, fits)]
    legend = plot.build_legend(show_misclassified=True)
    if run.comparison and run.data.n_classes:
        leaf_sum = run.comparison.model.leaf_sum()
        assert leaf_sum is not None
        comparison_fits, _ = Rectangles.from_leaf_sum(leaf_sum, run.data.bounds)
        layers.append(_build_staged_surface(run, comparison_fits, fill=False, boundary="gold"))
        legend += [LegendEntry(run.comparison.main_label), LegendEntry(run.comparison.label, "gold")]
    layers.append(plot.build_training_points(outline=plot.mark_misclassified(run.point_losses)))
    return _build_fit_panel(run, layers, legend)


def build_residual_surface_panel(run: BoostingMetrics, trees: Rectangles) -> Panel:
    plot, r, (hollow, unsampled_legend) = run.plot, run.steps.r, _mark_unsampled_points(run)
    style: dict[str, Any] = {"weight": _compute_gradient_areas(run), "hollow": hollow}
    if run.data.n_classes:
        ramp = None
        legend = [
            LegendEntry("area shows the size of r", "muted", "point"),
            LegendEntry("background: class that the tree favours", "grid", "area"),
        ]
    else:
        max_magnitude = float(max(np.abs(r[0]).max(), np.abs(run.steps.gamma[0]).max())) or 1.0
        ramp = Ramp("signed", -max_magnitude, max_magnitude)
        style |= {"color": IndexedValue(r), "ramp": ramp}
        legend = [LegendEntry("r (points) and leaf value (shading)", ramp)]
    shrunk = replace(trees, scale=[run.model.learning_rate * scale for scale in trees.scale])
    halo, number_label = plot.highlight_selected_point()
    layers = [
        Surface(trees, ramp, boundary=None, phases=(FIT,)),
        Surface(shrunk, ramp, boundary=None, phases=PHASES_WITH_SHRINKAGE),
        halo,
        plot.build_training_points(**style),
        number_label,
    ]
    return plot.build_panel(
        "side",
        "Residuals and tree",
        layers,
        legend=legend + unsampled_legend,
        pointer=plot.build_pointer(follow=True),
    )
