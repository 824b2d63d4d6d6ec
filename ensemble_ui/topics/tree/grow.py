"""The scene of a tree growing split by split: its regions, its diagram and each threshold search."""

import numpy as np

from ensemble_core.analysis.subtrees import build_growth_stages, order_level_wise
from ensemble_core.arrays import Floats
from ensemble_ui.player import ByPhase, IndexedValue, Panel, Scene, Segments, Text, Value
from ensemble_ui.plots.charts import (
    ErrorMetric,
    build_curves_panel,
    build_error_curves,
    build_metric_tiles,
    build_round_axis,
    build_value_axis,
)
from ensemble_ui.plots.data_plot import DataPlot
from ensemble_ui.plots.partition import (
    build_partition_layers,
    compute_node_endpoints,
    compute_regions,
    highlight_region,
)
from ensemble_ui.plots.split_search import SplitSearch, build_search_layout
from ensemble_ui.plots.tree_diagram import build_impurity_diagram
from ensemble_ui.settings.data import Data
from ensemble_ui.topics.tree.captions import build_captions, compute_split_metrics, get_impurity_format
from ensemble_ui.topics.tree.metrics import (
    TreeModel,
    compute_stage_errors,
    fit_tree_nodes,
    get_node_values,
    score_candidate_splits,
)

PHASES = ("Choose a node", "Try every cut", "Take the best")
SELECT_NODE, SEARCH, APPLY_SPLIT = range(len(PHASES))


def build_scene(model: TreeModel, data: Data) -> Scene:
    nodes, plot = fit_tree_nodes(model, data), DataPlot(data)
    order = order_level_wise(nodes)
    split_nodes, stages = [nodes[index] for index in order], build_growth_stages(nodes, order)
    metrics = compute_split_metrics(nodes, order, data) | {
        "leaves": np.arange(2.0, len(order) + 2, dtype=np.float64)
    }
    metrics |= compute_stage_errors(nodes, stages[1:], data, data.reports_validation)
    candidates = [
        score_candidate_splits(node, data, model.criterion, model.min_samples_leaf) for node in split_nodes
    ]
    search = SplitSearch(plot, candidates, metrics["impurity"], phases=(SEARCH, APPLY_SPLIT))

    regions = compute_regions(plot, split_nodes)
    prediction, lines = build_partition_layers(plot, nodes, get_node_values(nodes), stages, shifts=(0, 0, 1))
    x0, y0, x1, y1 = (IndexedValue(coordinate) for coordinate in compute_node_endpoints(plot, split_nodes))
    layers = [
        *plot.stack_layers(prediction, lines, plot.build_training_points()),
        *highlight_region(plot, regions, phases=(SELECT_NODE, SEARCH)),
        *search.build_sweep_layers(regions),
        Segments(x0, y0, x1, y1, "accent", 3.0, phases=(APPLY_SPLIT,)),
    ]
    main = plot.build_panel(
        "main",
        _build_title(metrics, data),
        layers,
        legend=plot.build_legend("tree"),
        pointer=plot.build_pointer(True),
    )

    expand_frames = np.zeros(len(nodes), dtype=int)
    expand_frames[order] = np.arange(len(order)) * len(PHASES) + APPLY_SPLIT
    diagram = build_impurity_diagram(
        nodes, data, model.criterion, split_frame=expand_frames.tolist(), focus=IndexedValue(order)
    )
    charts = [
        search.build_panel(
            feature,
            "impurity",
            [
                *search.build_reference_line(feature, "before the split", metrics["impurity"]),
                *search.build_score_curve(feature, spec=get_impurity_format(data)),
                search.mark_selected_split(
                    metrics["feature"] - 1,
                    metrics["threshold"],
                    metrics["split_impurity"],
                    feature,
                    phases=(APPLY_SPLIT,),
                ),
            ],
        )
        for feature in range(data.n_features)
    ]
    return Scene(
        len(order),
        [main, Panel("diagram", "", diagram=diagram), *charts, _build_error_panel(metrics, data)],
        **build_search_layout(plot),
        caption=build_captions(split_nodes, search, metrics, model.criterion),
        phases=PHASES,
        unit="Split",
        start=0,
        slow_phase=SEARCH,
        metrics=metrics,
    )


def _build_title(metrics: dict[str, Floats], data: Data) -> Value:
    """Show the dataset's title, and in the last phase the errors after the split."""
    curves, format_spec = build_error_curves(metrics), ErrorMetric.from_data(data).format
    errors = ", ".join(f"{curve.label} [[error{i}:{format_spec}]]" for i, curve in enumerate(curves[:2]))
    slots: dict[str, Value] = {f"error{i}": IndexedValue(curve.values) for i, curve in enumerate(curves[:2])}
    dataset_title = Text("[[name]]", name=data.title)
    return ByPhase((dataset_title, dataset_title, Text(f"Error: {errors}", **slots)))


def _build_error_panel(metrics: dict[str, Floats], data: Data) -> Panel:
    curves, measure = build_error_curves(metrics), ErrorMetric.from_data(data)
    tile_values = {
        f"{curve.label.capitalize()} error": (IndexedValue(curve.values), measure.format) for curve in curves
    }
    y = build_value_axis(measure.name, *(curve.values for curve in curves), format=measure.tick_format)
    x = build_round_axis(len(metrics["leaves"]), "split")
    return build_curves_panel(
        "errors", "Error after each split", curves, y, x, text=build_metric_tiles(tile_values)
    )
