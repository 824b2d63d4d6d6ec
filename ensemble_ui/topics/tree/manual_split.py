"""The user chooses the root's split, and compares its impurity with that of the best split."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ensemble_core.analysis.splits import AxisSplit, build_stump, find_lowest_split
from ensemble_core.analysis.subtrees import build_growth_stages
from ensemble_core.trees import tree_nodes
from ensemble_core.trees.batch import encode_votes
from ensemble_ui.player import Button, Layer, LegendEntry, Panel, Scene, Segments, SetOnDrag, Value
from ensemble_ui.player.equations import format_cases
from ensemble_ui.plots.data_plot import DataPlot
from ensemble_ui.plots.manual_splits import (
    build_feature_buttons,
    build_splits_setting,
    clip_splits_to_data,
    encode_splits,
)
from ensemble_ui.plots.partition import build_partition_layers, compute_regions, compute_split_endpoints
from ensemble_ui.plots.phases import build_phase_caption
from ensemble_ui.plots.split_search import SplitSearch, build_search_layout
from ensemble_ui.plots.tree_diagram import build_impurity_diagram
from ensemble_ui.settings.data import Data
from ensemble_ui.settings.setting_types import Toggle
from ensemble_ui.topics.tree.captions import compute_split_metrics, format_split_equation, get_impurity_format
from ensemble_ui.topics.tree.metrics import CRITERION_NAMES, get_node_values, score_candidate_splits

SPLIT = build_splits_setting("cut", "Your cut", 1)
SHOW_BEST = Toggle(
    "reveal", "Show the best", "Shows the best cut, and the score of every other.", False, is_hidden=True
)


def build_scene(data: Data, criterion: str, splits: Sequence[AxisSplit], show_best: bool) -> Scene:
    plot, K, (split,) = DataPlot(data), data.n_classes, clip_splits_to_data(splits, data)
    stump = build_stump(
        split, data.X, encode_votes(data.y.astype(int), K) if K else data.y[:, None], np.ones(len(data.y)), K
    )
    nodes = tree_nodes(stump.get_root(0), data.X, data.y, criterion)
    candidates = score_candidate_splits(nodes[0], data, criterion)
    best_split, min_impurity = find_lowest_split(candidates)
    metrics = compute_split_metrics(nodes, [0], data)
    is_best = metrics["split_impurity"][0] <= min_impurity + 1e-10 * nodes[0].impurity
    metrics["best_impurity"] = metrics["split_impurity"] if is_best else np.array([min_impurity])
    search = SplitSearch(plot, [candidates], metrics["impurity"])

    def build_split_line(split: AxisSplit, color: str, width: float, dash: bool = False) -> Layer:
        x0, y0, x1, y1 = compute_split_endpoints(compute_regions(plot, nodes[:1]), *split)
        return Segments(x0, y0, x1, y1, color, width, dash)

    prediction, _ = build_partition_layers(
        plot, nodes, get_node_values(nodes), build_growth_stages(nodes, [0])[1:]
    )
    layers = [
        *plot.stack_layers(prediction, plot.build_training_points(draggable=False)),
        build_split_line(split, "accent", 3.5),
    ]
    legend = plot.build_legend("your stump")
    if show_best:
        layers.append(build_split_line(best_split, "gold", 2.5, dash=True))
        legend.append(LegendEntry("best cut", "gold", "dash"))
    drag = SetOnDrag(SPLIT.id, split[0], f"{split[0] + 1}:")
    main = plot.build_panel("main", "Drag to place your cut", layers, legend=legend, pointer=drag)

    charts = []
    for feature in range(data.n_features):
        marks = search.build_reference_line(feature, "before the split", metrics["impurity"])
        if show_best:
            marks += search.build_score_curve(feature, "gold", get_impurity_format(data))
        marks.append(search.mark_selected_split([split[0]], [split[1]], metrics["split_impurity"], feature))
        charts.append(
            search.build_panel(feature, "impurity", marks, pointer=SetOnDrag(SPLIT.id, 0, f"{feature + 1}:"))
        )
    buttons = build_feature_buttons(data, split, lambda other: {SPLIT.id: encode_splits([other])})
    buttons.append(Button(SHOW_BEST.label, {SHOW_BEST.id: SHOW_BEST.format_value(not show_best)}, show_best))
    diagram_panel = Panel(
        "diagram", "", diagram=build_impurity_diagram(nodes, data, criterion), buttons=buttons
    )
    slots: dict[str, Any] = {name: values.item() for name, values in metrics.items()} | {
        "is_best": int(is_best)
    }
    return Scene(
        1,
        [main, diagram_panel, *charts],
        **build_search_layout(plot),
        caption=_build_caption(data, criterion, slots),
        metrics=metrics,
    )


def _build_caption(data: Data, criterion: str, slots: dict[str, Value]) -> Value:
    format_spec = get_impurity_format(data)
    comparison = format_cases(
        "is_best",
        f"The best cut reaches <b>[[best_impurity:{format_spec}]]</b>.",
        "<b>No cut does better.</b>",
    )
    sentence = (
        f"Your cut's score, the weighted {CRITERION_NAMES[criterion]} of its left ($L$) and right ($R$) "
        f"sides, is <b>[[split_impurity:{format_spec}]]</b>. {comparison}"
    )
    return build_phase_caption(sentence, format_split_equation(data), slots)
