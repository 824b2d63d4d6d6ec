"""One training point is moved, and the tree is grown again."""

from dataclasses import replace
from typing import Any

import numpy as np

from ensemble_core.analysis.subtrees import build_growth_stages, order_level_wise
from ensemble_core.trees.nodes import ImpurityNode
from ensemble_ui.player import LegendEntry, Panel, Points, Scene, Segments
from ensemble_ui.player.equations import format_cases
from ensemble_ui.plots.data_plot import DataPlot
from ensemble_ui.plots.fitting import fit_estimator
from ensemble_ui.plots.partition import build_partition_layers, compute_node_endpoints
from ensemble_ui.plots.phases import build_phase_caption
from ensemble_ui.plots.prediction_surface import build_grid
from ensemble_ui.plots.tree_diagram import build_impurity_diagram, format_node_split
from ensemble_ui.settings.data import Data
from ensemble_ui.topics.tree.metrics import TreeModel, fit_tree_nodes, get_node_values


def build_scene(model: TreeModel, data: Data, point_number: int, distance: float) -> Scene:
    """Move the point `point_number` (1-based) along the x-axis by `distance` times the plot's width."""
    X, (low, high) = data.X.copy(), data.bounds[0]
    X[point_number - 1, 0] = np.clip(X[point_number - 1, 0] + distance * (high - low), low, high)
    moved_data = replace(data, X=X, key=(*data.key, "moved", point_number, distance))
    nodes_before = fit_tree_nodes(model, data)
    nodes_after = fit_tree_nodes(model, moved_data)
    plot = DataPlot(moved_data)

    prediction, lines = build_partition_layers(
        plot,
        nodes_after,
        get_node_values(nodes_after),
        build_growth_stages(nodes_after, order_level_wise(nodes_after))[-1:],
    )
    x0, y0, x1, y1 = compute_node_endpoints(plot, [node for node in nodes_before if node.children])
    start, end, y = (
        data.X[point_number - 1, 0],
        X[point_number - 1, 0],
        plot.train_coordinates[1][point_number - 1],
    )
    layers = [
        *plot.stack_layers(prediction, lines, plot.build_training_points(draggable=False)),
        Segments(x0, y0, x1, y1, "gold", 2.0, dash=True),
        Points(end, y, "accent", size=plot.point_size + 8, alpha=0.4),
        Segments(start, y, end, y, "ink", 2.0, arrow=True),
    ]
    legend = [
        *plot.build_legend("tree after"),
        LegendEntry("cuts before", "gold", "dash"),
        LegendEntry("moved point", "accent", "point"),
    ]
    panels = [
        plot.build_panel(
            "main", "The tree after the move", layers, legend=legend, pointer=plot.build_pointer(True)
        )
    ]
    for area, nodes, tree_data in (("before", nodes_before, data), ("after", nodes_after, moved_data)):
        panels.append(
            Panel(area, area.capitalize(), diagram=build_impurity_diagram(nodes, tree_data, model.criterion))
        )

    grid_points = build_grid(data, 100)
    old_predictions, new_predictions = (
        fit_estimator(model, dataset).predict(grid_points) for dataset in (data, moved_data)
    )
    slots: dict[str, Any] = {
        "splits": len(order_level_wise(nodes_after)),
        "same_splits": len(_collect_splits(nodes_before) & _collect_splits(nodes_after)),
        "change": np.mean(old_predictions != new_predictions)
        if data.n_classes
        else np.abs(old_predictions - new_predictions).mean(),
    }
    metrics = {name: np.array([value]) for name, value in slots.items()}
    old_condition, new_condition = (
        format_node_split(nodes_before[0], data),
        format_node_split(nodes_after[0], data),
    )
    slots |= {
        "point": point_number,
        "n": len(data.y),
        "first": old_condition,
        "second": new_condition,
        "stays": int(old_condition == new_condition),
    }
    root_text = format_cases(
        "stays", "changes from <b>[[first]]</b> to <b>[[second]]</b>", "is still <b>[[first]]</b>"
    )
    change_text = (
        "The predicted class changes on <b>[[change:.1%]]</b> of the plot."
        if data.n_classes
        else "Across the plot, the prediction changes by <b>[[change:.3g]]</b> on average."
    )
    text = build_phase_caption(
        f"Point [[point:d]] of [[n:d]] is moved. The first question {root_text}.",
        f"Splits that stay exactly the same: <b>[[same_splits:d]] of [[splits:d]]</b>. {change_text}",
        slots,
    )
    return Scene(
        1, panels, ["main before after"], "min(var(--square), 34cqw) 1fr 1fr", caption=text, metrics=metrics
    )


def _collect_splits(nodes: list[ImpurityNode]) -> set[tuple[float | None, ...]]:
    return {(*node.low, *node.high, node.feature, node.threshold) for node in nodes if node.children}
