"""The first tree, grown level by level and leaf by leaf, with the same number of leaves."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import expit

from ensemble_core.analysis.subtrees import build_growth_stages, order_leaf_wise, order_level_wise
from ensemble_ui.player import IndexedValue, Panel, Scene, Text, Value
from ensemble_ui.player.equations import format_cases
from ensemble_ui.plots.charts import Curve, build_curves_panel, build_round_axis, build_value_axis
from ensemble_ui.plots.data_plot import DataPlot
from ensemble_ui.plots.fitting import fit_estimator
from ensemble_ui.plots.partition import build_partition_layers
from ensemble_ui.plots.phases import build_phase_caption
from ensemble_ui.plots.tree_diagram import build_diagram
from ensemble_ui.settings.data import Data
from ensemble_ui.settings.form import UserFacingError
from ensemble_ui.topics.xgboost.metrics import BoostingModel, build_node_cards

GROWTH_POLICIES = {
    "level": ("Level-wise", order_level_wise, "gold"),
    "leaf": ("Leaf-wise", order_leaf_wise, "accent"),
}


def build_scene(model: BoostingModel, data: Data) -> Scene:
    """A node's best split depends only on its own rows, so both growth policies use one fitted tree."""
    model, plot = fit_estimator(model, data), DataPlot(data)
    assert model.max_leaf_nodes is not None
    nodes = model.newton_round(0).nodes
    if len(nodes) == 1:
        raise UserFacingError(
            "No allowed cut has a positive gain, so there is no tree to grow. Lower Minimum child weight, or "
            "pick another dataset."
        )
    scores = model.init_score_[0] + np.array([[node.value] for node in nodes])
    values = np.hstack([expit(-scores), expit(scores)]) if data.n_classes else scores
    cards = build_node_cards(nodes, data, with_sums=False)
    round_count = min(model.max_leaf_nodes - 1, len(nodes) // 2)
    metrics = {"leaves": np.arange(round_count) + 2.0}
    panels = []
    for policy, (title, order_splits, _) in GROWTH_POLICIES.items():
        order = order_splits(nodes)[:round_count]
        metrics[f"{policy}_wise_gain"] = np.cumsum([nodes[index].gain for index in order])
        metrics[f"{policy}_wise_depth"] = np.maximum.accumulate([nodes[index].depth + 1 for index in order])
        prediction, lines = build_partition_layers(plot, nodes, values, build_growth_stages(nodes, order)[1:])
        layers = plot.stack_layers(prediction, lines, plot.build_training_points(size=0.7 * plot.point_size))
        axes = {name: replace(axis, label=None) for name, axis in (("x", plot.x), ("y", plot.y))}
        panels.append(
            plot.build_panel(policy, title, layers, pointer=plot.build_pointer(follow=True), **axes)
        )
        split_rounds = np.full(len(nodes), round_count)
        split_rounds[order] = np.arange(round_count)
        heading = Text(
            f"{title} tree: total gain [[gain:.4g]]",
            gain=IndexedValue(metrics[f"{policy}_wise_gain"].tolist()),
        )
        tree = build_diagram(
            [nodes], cards, data, policy, split_frame=split_rounds.tolist(), focus=IndexedValue(order)
        )
        panels.append(Panel(f"{policy}-tree", heading, diagram=tree))
    return Scene(
        round_count,
        [*panels, _build_gain_panel(metrics)],
        ["level level-tree leaf-tree", "leaf level-tree leaf-tree"],
        "min(44cqh, 19cqw) 1fr 1fr",
        caption=_build_caption(metrics),
        unit="Leaves:",
        round_names=[f"{count:.0f}" for count in metrics["leaves"]],
        metrics=metrics,
    )


def _build_gain_panel(metrics: dict[str, Any]) -> Panel:
    curves = [
        Curve(title.lower(), metrics[f"{policy}_wise_gain"], color)
        for policy, (title, _, color) in GROWTH_POLICIES.items()
    ]
    x = replace(build_round_axis(len(metrics["leaves"]) + 1, "number of leaves"), low=1.75)
    y = build_value_axis("total gain", *(curve.values for curve in curves))
    return build_curves_panel("gains", "Total gain by number of leaves", curves, y, x, metrics["leaves"])


def _build_caption(metrics: dict[str, Any]) -> Value:
    level_wise_gain, leaf_wise_gain = metrics["level_wise_gain"], metrics["leaf_wise_gain"]
    slots: dict[str, Value] = {name: IndexedValue(values) for name, values in metrics.items()}
    slots["lead"] = IndexedValue(
        np.where(
            np.isclose(level_wise_gain, leaf_wise_gain, rtol=1e-9, atol=0),
            0,
            np.where(leaf_wise_gain > level_wise_gain, 1, 2),
        )
    )
    conclusion = format_cases(
        "lead",
        "the two trees gain the same",
        "the <b>leaf-wise</b> tree gains more on the training set",
        "the <b>level-wise</b> tree gains more, because it made a weak split that led to a strong one",
    )
    return build_phase_caption(
        "<b>Level-wise</b> growth, XGBoost's default, finishes each level first. <b>Leaf-wise</b> growth, "
        "as in LightGBM, always splits the leaf that gains most.",
        f"With [[leaves:d]] leaves, {conclusion}. The depth is [[level_wise_depth:d]] level-wise and "
        "[[leaf_wise_depth:d]] leaf-wise.",
        slots,
    )
