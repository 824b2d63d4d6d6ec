"""Cost-complexity pruning: the weakest link of a grown tree is pruned until only the root remains."""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import clone

from ensemble_core.analysis.subtrees import (
    compute_pruning_path,
    compute_subtree_errors,
    prune_at_alphas,
    sum_over_leaves,
)
from ensemble_core.arrays import Floats
from ensemble_core.trees import tree_nodes
from ensemble_core.trees.nodes import ImpurityNode
from ensemble_ui.player import Axis, IndexedValue, Labels, Panel, Points, Scene, Value
from ensemble_ui.player.equations import format_cases, format_equation
from ensemble_ui.plots.charts import Curve, ErrorMetric, build_curves_panel, build_value_axis
from ensemble_ui.plots.data_plot import DataPlot
from ensemble_ui.plots.partition import build_partition_layers
from ensemble_ui.plots.phases import build_phase_caption
from ensemble_ui.plots.tree_diagram import build_impurity_diagram, format_node_split, get_impurities
from ensemble_ui.settings.data import Data
from ensemble_ui.topics.tree.metrics import TreeModel, compute_stage_errors, fit_tree_nodes, get_node_values

FOLD_COUNT = 5
MAX_FOCUS_DEPTH = 4  # Focusing a deeper node would scroll the root out of the diagram.


def build_scene(model: TreeModel, data: Data) -> Scene:
    nodes, plot = fit_tree_nodes(model, data), DataPlot(data)
    alphas, stages = compute_pruning_path(nodes)
    weight_fractions = np.array([node.weight for node in nodes]) / len(data.y)
    metrics: dict[str, Any] = {
        "alpha": alphas,
        "leaves": stages.sum(axis=1) + 1,
        "impurity": sum_over_leaves(nodes, stages, weight_fractions * get_impurities(nodes, data)),
    } | compute_stage_errors(nodes, stages, data, include_validation=True)
    metrics["cost"] = metrics["impurity"] + alphas * metrics["leaves"]
    validation_label = "validation" if data.validation else "cross-validation"
    if not data.validation:
        metrics["validation_error"] = _cross_validate_path(model, data, alphas)
    # Of equally good trees, the smallest is preferred.
    errors = metrics["validation_error"]
    best_stage = int(np.flatnonzero(errors <= errors.min() * (1 + 1e-12))[-1])

    prediction, lines = build_partition_layers(plot, nodes, get_node_values(nodes), stages)
    layers = plot.stack_layers(prediction, lines, plot.build_training_points(size=0.85 * plot.point_size))
    main = plot.build_panel(
        "main",
        data.title,
        layers,
        legend=plot.build_legend("tree"),
        pointer=plot.build_pointer(True),
        square=False,
    )
    split_stage_counts = stages.sum(axis=0)
    collapse_stages = np.where(split_stage_counts < len(stages), split_stage_counts, -1)
    # Among the nodes that stage t prunes, the one with the lowest index is the root of the branch.
    weakest_indices = [int(np.argmax(collapse_stages == t)) for t in range(1, len(stages))]
    focus = [index if nodes[index].depth <= MAX_FOCUS_DEPTH else -1 for index in weakest_indices]
    diagram = build_impurity_diagram(
        nodes, data, model.criterion, prune_frame=collapse_stages.tolist(), focus=IndexedValue([*focus, -1])
    )
    return Scene(
        len(stages),
        [
            main,
            _build_error_panel(metrics, best_stage, validation_label, data),
            Panel("diagram", "", diagram=diagram),
        ],
        ["main diagram", "errors diagram"],
        "1fr 1.6fr",
        "1.6fr 1fr",
        _build_caption(
            metrics, best_stage, validation_label, [nodes[index] for index in weakest_indices], data
        ),
        unit="Leaves:",
        round_names=[str(count) for count in metrics["leaves"]],
        start=0,
        metrics=metrics,
    )


def _cross_validate_path(model: TreeModel, data: Data, alphas: Floats) -> Floats:
    """Return the cross-validated error of each subtree on the pruning path.

    A subtree is optimal between two consecutive `alphas`. Each fold's tree is pruned at their geometric mean.
    """
    midpoints = np.append(np.sqrt(alphas[:-1]) * np.sqrt(alphas[1:]), np.inf)
    n, total = len(data.y), np.zeros(len(alphas))
    folds = np.random.default_rng(data.seed).permutation(n) % FOLD_COUNT
    for fold in range(min(FOLD_COUNT, n)):
        is_held_out = folds == fold
        root = clone(model).fit(data.X[~is_held_out], data.y[~is_held_out]).root()
        nodes = tree_nodes(root, data.X, data.y, model.criterion, ~is_held_out)
        errors = compute_subtree_errors(
            nodes,
            prune_at_alphas(nodes, midpoints),
            data.X[is_held_out],
            data.y[is_held_out],
            bool(data.n_classes),
        )
        total += errors * is_held_out.sum()
    return total / n


def _build_error_panel(
    metrics: dict[str, Floats], best_stage: int, validation_label: str, data: Data
) -> Panel:
    measure, leaves, errors = (
        ErrorMetric.from_data(data),
        metrics["leaves"].astype(float),
        metrics["validation_error"],
    )
    curves = [Curve("training", metrics["train_error"], "muted"), Curve(validation_label, errors, "blue")]
    y = build_value_axis("error", *(curve.values for curve in curves), format=measure.tick_format)
    ticks = {float(2**power): str(2**power) for power in range(9)}
    x = Axis("number of leaves", 0.9, 1.1 * leaves[0], log=True, ticks=ticks, grid=False, margin=38)
    panel = build_curves_panel("errors", "", curves, y, x, leaves)
    marks = [
        Points(leaves[best_stage], errors[best_stage], "blue", size=6, hollow=True),
        Labels(leaves[best_stage], errors[best_stage], "lowest", color="blue", offset=(0, 15)),
    ]
    return replace(panel, layers=[*panel.layers, *marks])


def _build_caption(
    metrics: dict[str, Floats],
    best_stage: int,
    validation_label: str,
    weakest_nodes: list[ImpurityNode],
    data: Data,
) -> Value:
    format_spec, stage_count = ErrorMetric.from_data(data).format, len(metrics["alpha"])
    best_leaf_count = metrics["leaves"][best_stage]
    slots: dict[str, Value] = {name: IndexedValue(values.tolist()) for name, values in metrics.items()}
    slots |= {
        "next": IndexedValue(metrics["alpha"].tolist(), round_offset=1),
        "question": IndexedValue([format_node_split(node, data) for node in weakest_nodes]),
        "is_last": IndexedValue(np.arange(stage_count) == stage_count - 1),
        "least": metrics["validation_error"][best_stage],
        "best": f"{best_leaf_count} {'leaves' if best_leaf_count > 1 else 'leaf'}",
    }
    equation = format_equation("impurity + alpha * leaves", "cost:.3g")
    next_step_text = format_cases("is_last", "At α = [[next:.3g]], the split [[question]] is pruned.", "")
    return build_phase_caption(
        f"Training error is <b>[[train_error:{format_spec}]]</b> and {validation_label} error is "
        f"<b>[[validation_error:{format_spec}]]</b>. "
        f"The lowest {validation_label} error is [[least:{format_spec}]], with [[best]].",
        rf"With a cost α for each leaf, this tree is cheapest: $\text{{impurity}} + \alpha \times "
        rf"\text{{leaves}} = {equation}$. {next_step_text}",
        slots,
    )
