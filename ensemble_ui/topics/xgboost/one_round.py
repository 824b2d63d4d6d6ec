"""One round of XGBoost in five phases: the model, its gradients, the search at the root, and the tree."""

from dataclasses import replace
from typing import Any

import numpy as np

from ensemble_ui.player import (
    Axis,
    ByPhase,
    Diagram,
    IndexedValue,
    Labels,
    Layer,
    LegendEntry,
    Lines,
    NearestPoint,
    Panel,
    Points,
    Ramp,
    Rectangles,
    Scene,
    Segments,
    Surface,
    Text,
    Value,
)
from ensemble_ui.plots.charts import ErrorMetric, build_curves_panel, build_error_curves, build_value_axis
from ensemble_ui.plots.partition import compute_node_endpoints, compute_regions
from ensemble_ui.plots.phases import index_by_round_and_point
from ensemble_ui.plots.prediction_surface import compute_prediction_surfaces
from ensemble_ui.plots.split_search import SplitSearch, build_search_layout
from ensemble_ui.plots.tree_diagram import build_diagram
from ensemble_ui.settings.data import Data
from ensemble_ui.topics.xgboost.captions import build_phase_captions
from ensemble_ui.topics.xgboost.metrics import (
    ADD_TREE,
    GRADIENTS,
    LEAF_WEIGHTS,
    PHASES,
    PRUNE,
    SPLIT_SEARCH,
    BoostingModel,
    NewtonMetrics,
    build_node_cards,
)

SPLIT_PHASES = (SPLIT_SEARCH, PRUNE, LEAF_WEIGHTS, ADD_TREE)
MAX_LABELLED_POINTS = 10  # With more points, the gradient labels are omitted.


def build_scene(model: BoostingModel, data: Data, offset: float = 0.0) -> Scene:
    """`offset` is the prediction before the first tree, for a regression model with `init="zero"`."""
    run = NewtonMetrics(model, data, offset)
    plot, metrics = run.plot, run.metrics
    search = SplitSearch(plot, run.root_splits, np.nan_to_num(metrics["gain"]), sign=1, phases=SPLIT_PHASES)
    split_layers = [
        *search.build_sweep_layers(compute_regions(plot, [tree[0] for tree in run.trees])),
        *_build_split_layers(run),
    ]
    model_surfaces, tree_surfaces = compute_prediction_surfaces(run.model, data)
    layout = build_search_layout(plot)
    if isinstance(model_surfaces, np.ndarray) and isinstance(tree_surfaces, np.ndarray):
        plots = [
            _build_curve_panel(run, model_surfaces),
            _build_gradient_panel(run, tree_surfaces, split_layers),
        ]
        layout |= {
            "grid": ["main diagram", "gradients diagram", "gradients sweep-1"],
            "rows": "1fr 2.4em 8.6em",
        }
    else:
        assert isinstance(model_surfaces, Rectangles) and isinstance(tree_surfaces, Rectangles)
        plots = [_build_surface_panel(run, model_surfaces, tree_surfaces, split_layers)]
    charts = [_build_gain_panel(run, search, feature) for feature in range(data.n_features)]
    secondary_panels = (
        [_build_error_panel(run), _build_hessian_panel(run)] if data.n_classes else [_build_error_panel(run)]
    )
    return Scene(
        run.round_count,
        [*plots, *charts, Panel("diagram", "", diagram=_build_diagram(run)), *secondary_panels],
        **layout,
        caption=build_phase_captions(run),
        phases=PHASES,
        start=0,
        pick=run.default_point,
        slow_phase=SPLIT_SEARCH,
        metrics=metrics,
    )


def _build_diagram(run: NewtonMetrics) -> Diagram:
    split_frames, prune_frames = [], []
    for t, tree in enumerate(run.trees):
        first_frame = t * len(PHASES)
        split_frames += [first_frame + (PRUNE if node.depth else SPLIT_SEARCH) for node in tree]
        prune_frames += [-1 if node.keeps_split else first_frame + LEAF_WEIGHTS for node in tree]
    cards = build_node_cards([node for tree in run.trees for node in tree], run.data)
    roots = IndexedValue(np.cumsum([0, *map(len, run.trees[:-1])]))
    return build_diagram(
        run.trees,
        cards,
        run.data,
        "main",
        split_frame=split_frames,
        prune_frame=prune_frames,
        root=roots,
        follows_pick=True,
    )


def _build_split_layers(run: NewtonMetrics) -> list[Layer]:
    """Draw the retained splits, and the pruned splits during the PRUNE phase only."""
    layers: list[Layer] = []
    for is_kept, color, phases in ((True, "ink", (PRUNE, LEAF_WEIGHTS)), (False, "bad", (PRUNE,))):
        splits = [
            [node for node in tree if node.children and node.keeps_split == is_kept] for tree in run.trees
        ]
        counts = np.array([len(nodes) for nodes in splits])
        if counts.any():
            endpoints = np.full((4, run.round_count, counts.max()), np.nan)
            endpoints[:, np.arange(counts.max()) < counts[:, None]] = compute_node_endpoints(
                run.plot, [node for nodes in splits for node in nodes]
            )
            x0, y0, x1, y1 = (IndexedValue(coordinate) for coordinate in endpoints)
            layers.append(Segments(x0, y0, x1, y1, color, 1.75, not is_kept, phases=phases, alpha=0.7))
    return layers


def _build_gain_panel(run: NewtonMetrics, search: SplitSearch, feature: int) -> Panel:
    metrics, gamma = run.metrics, run.model.min_split_loss
    layers = (
        search.build_reference_line(feature, "γ", np.full(run.round_count, gamma), "bad") if gamma else []
    )
    layers += search.build_score_curve(feature, spec=".4g")
    best_split_marker = search.mark_selected_split(
        metrics["feature"] - 1, metrics["threshold"], metrics["gain"], feature, phases=SPLIT_PHASES[1:]
    )
    if run.model.max_features:
        notes = np.where(metrics["feature"] == 2 - feature, "not drawn for the root", "")
        layers.append(
            Labels(
                run.data.bounds[feature].mean(), 0.6, IndexedValue(notes), color="muted", phases=SPLIT_PHASES
            )
        )
    return search.build_panel(feature, "gain", [*layers, best_split_marker])


def _build_pointer(run: NewtonMetrics) -> NearestPoint:
    tooltip = Text(
        "Point [[number:d]]<br>g = <b>[[g:.3g]]</b>, h = <b>[[h:.3g]]</b>",
        number=run.plot.point_number,
        g=index_by_round_and_point(run.steps.r, factor=-1),
        h=index_by_round_and_point(run.h),
    )
    return replace(run.plot.build_pointer(follow=True), tooltip=tooltip)


def _mark_out_of_sample(run: NewtonMetrics) -> tuple[Value, list[LegendEntry]]:
    """Return the `hollow` mask of the points outside each round's subsample, and its legend entries."""
    return (
        (False, [])
        if run.in_sample.all()
        else (IndexedValue(~run.in_sample), [LegendEntry("not in the sample", "muted", "hollow")])
    )


def _build_model_title(run: NewtonMetrics) -> Text:
    return Text(
        "The model so far, F<sub>[[m:d]]</sub>",
        m=run.plot.switch_at_last_phase(run.plot.previous_round_number, run.plot.round_number),
    )


def _build_curve_panel(run: NewtonMetrics, model_surfaces: np.ndarray) -> Panel:
    plot = run.plot
    stages = (
        np.vstack([np.full(model_surfaces.shape[1], run.model.init_score_[0]), model_surfaces]) + run.offset
    )
    model_curve = Lines(
        plot.curve_x,
        plot.switch_at_last_phase(IndexedValue(stages, quantized=True), IndexedValue(stages, round_offset=1)),
        "accent",
        3.0,
    )
    x, y = plot.train_coordinates
    residual_segments = Segments(
        x,
        y,
        x,
        plot.switch_at_last_phase(IndexedValue(run.F), IndexedValue(run.F, round_offset=1)),
        "bad",
        alpha=0.45,
    )
    highlight, point_label = plot.highlight_selected_point()
    layers = [
        *plot.stack_layers(model_curve, highlight, residual_segments, plot.build_training_points()),
        point_label,
    ]
    y_axis = build_value_axis(
        run.data.target_name, y, stages[0, 0], plot.y.low, plot.y.high, include_zero=False
    )
    x_axis = replace(plot.x, label="", margin=24)
    return plot.build_panel(
        "main",
        _build_model_title(run),
        layers,
        x=x_axis,
        y=y_axis,
        legend=plot.build_sample_legend(),
        pointer=_build_pointer(run),
    )


def _build_gradient_panel(run: NewtonMetrics, tree_surfaces: np.ndarray, split_layers: list[Layer]) -> Panel:
    """-g is drawn, so that a leaf's weight lies on the same side of 0 as its points."""
    plot, r, (hollow, sample_legend) = run.plot, run.steps.r, _mark_out_of_sample(run)
    x, tree = plot.train_coordinates[0], IndexedValue(tree_surfaces, quantized=True)
    # The first round sets the scale, so that the gradients are seen to shrink.
    y_axis = build_value_axis("−g and w", 1.25 * r[0], tree_surfaces[0], np.percentile(r, [1, 99]))
    split_layers = [_stretch_to_axis(split_layer, y_axis) for split_layer in split_layers]
    highlight, point_label = plot.highlight_selected_point(index_by_round_and_point(r))
    step = plot.switch_at_last_phase(tree, IndexedValue(tree_surfaces, scale=run.model.learning_rate))
    layers = [
        Segments(plot.x.low, 0, plot.x.high, 0, "ink", 1),
        highlight,
        Segments(x, 0, x, IndexedValue(r), "bad", alpha=0.35),
        Points(x, IndexedValue(r), "bad", size=0.75 * plot.point_size, hollow=hollow),
        *split_layers,
        Lines(plot.curve_x, step, "orange", 3.0, phases=(LEAF_WEIGHTS, ADD_TREE)),
        Labels(x, IndexedValue(r), IndexedValue(r), ".3g", "bad", align="left", offset=(9, 10))
        if plot.total_point_count <= MAX_LABELLED_POINTS
        else point_label,
    ]
    legend = [
        LegendEntry("negative gradient −g", "bad", "point"),
        *sample_legend,
        LegendEntry("tree", "orange"),
    ]
    x_axis, pointer = replace(plot.x, margin=38), replace(_build_pointer(run), y=IndexedValue(r))
    return Panel("gradients", "", x_axis, y_axis, layers, legend=legend, pointer=pointer)


def _stretch_to_axis(split_layer: Layer, y_axis: Axis) -> Layer:
    """Return a copy of the main plot's `split_layer` that spans the full range of `y_axis`."""
    assert isinstance(split_layer, Segments)
    entrance = split_layer.entrance
    if entrance and entrance.start:
        entrance = replace(entrance, start={**entrance.start, "y0": y_axis.low, "y1": y_axis.high})
    return replace(split_layer, y0=y_axis.low, y1=y_axis.high, entrance=entrance)


def _build_surface_panel(
    run: NewtonMetrics, model_surfaces: Rectangles, tree_surfaces: Rectangles, split_layers: list[Layer]
) -> Panel:
    plot, r, (hollow, sample_legend) = run.plot, run.steps.r, _mark_out_of_sample(run)
    # Prepend a stage for F_0, which has no rectangles.
    offset = [initial_score + run.offset for initial_score in model_surfaces.offset]
    stages = replace(
        model_surfaces,
        starts=np.insert(model_surfaces.starts, 0, 0),
        scale=[1.0, *model_surfaces.scale],
        offset=offset,
    )
    # Scaled so that the mean |g| of the first round gets about the default marker area.
    area = IndexedValue(np.clip(1.3 * np.abs(r) / (np.abs(r[0]).mean() or 1), 0.08, 30), quantized=True)
    style: dict[str, Any] = {"weight": plot.switch_at_last_phase(area, 1.0), "hollow": hollow}
    legend, ramp = plot.build_legend(), None
    if run.data.n_classes:
        points = [plot.build_training_points(**style)]
    else:
        ramp_limit = float(max(np.abs(r[0]).max(), np.abs(run.steps.gamma[0]).max())) or 1.0
        ramp = Ramp("signed", -ramp_limit, ramp_limit)
        legend.append(LegendEntry("−g and w", ramp))
        points = [
            plot.build_training_points(
                **style, color=IndexedValue(r), ramp=ramp, phases=tuple(range(ADD_TREE))
            ),
            plot.build_training_points(phases=(ADD_TREE,)),
        ]
    highlight, point_label = plot.highlight_selected_point()
    layers = [
        plot.draw_prediction(
            stages,
            plot.switch_at_last_phase(0, 1),
            phases=(GRADIENTS, ADD_TREE) if run.data.n_classes else (ADD_TREE,),
        ),
        Surface(tree_surfaces, ramp, boundary=None, phases=(LEAF_WEIGHTS,)),
        highlight,
        *points,
        *split_layers,
        point_label,
    ]
    gradient_title, weight_title = (
        "Area shows the size of g",
        Text("The leaf weights of tree [[m:d]]", m=plot.round_number),
    )
    title: Value = ByPhase(
        (gradient_title, gradient_title, gradient_title, weight_title, _build_model_title(run))
    )
    return plot.build_panel(
        "main",
        title,
        layers,
        legend=legend + sample_legend + plot.build_sample_legend(),
        pointer=_build_pointer(run),
    )


def _build_hessian_panel(run: NewtonMetrics) -> Panel:
    plot, g, y = run.plot, IndexedValue(run.steps.r, scale=-1), run.plot.data.y
    g_grid = np.linspace(-1, 1, 81)
    layers = [
        Lines(g_grid, np.abs(g_grid) * (1 - np.abs(g_grid)), "muted", 1.25, dash=True),
        Points(
            index_by_round_and_point(run.steps.r, factor=-1),
            index_by_round_and_point(run.h),
            "accent",
            size=plot.point_size + 7,
            alpha=0.4,
        ),
        Points(g, IndexedValue(run.h), y, y, plot.point_size),
    ]
    text = Text("<p>$h$ is largest at $p = 0.5$. A confident prediction has $h$ near 0, right or wrong.</p>")
    x_axis, y_axis = Axis("gradient g", -1.05, 1.05), Axis("Hessian h", -0.015, 0.27)
    pointer = replace(_build_pointer(run), x=g, y=IndexedValue(run.h))
    return Panel(
        "hessians", "Each point's g and h", x_axis, y_axis, layers, plot.build_legend(), pointer, text=text
    )


def _build_error_panel(run: NewtonMetrics) -> Panel:
    curves, measure = build_error_curves(run.metrics), ErrorMetric.from_data(run.data)
    y = build_value_axis(measure.name, *(curve.values for curve in curves), format=measure.tick_format)
    return build_curves_panel("errors", "Error by round", curves, y)
