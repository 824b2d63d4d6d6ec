"""AdaBoost with the user as the weak learner: the user chooses the split of each round's stump."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ensemble_core.analysis.manual_stumps import boost_manual_stumps
from ensemble_core.analysis.splits import AxisSplit, find_lowest_split, score_splits_by_error
from ensemble_core.arrays import Floats
from ensemble_core.trees import LeafSum, Trees
from ensemble_core.trees.batch import encode_votes, find_majority_class
from ensemble_core.trees.leaves import compute_leaf_rectangles
from ensemble_ui.player import (
    Button,
    IndexedValue,
    Layer,
    LegendEntry,
    Panel,
    Rectangles,
    Scene,
    Segments,
    SetOnDrag,
    Text,
    Value,
)
from ensemble_ui.player.equations import format_cases, format_equation
from ensemble_ui.plots.data_plot import DataPlot
from ensemble_ui.plots.manual_splits import (
    build_feature_buttons,
    build_splits_setting,
    clip_splits_to_data,
    compute_midpoint_split,
    encode_splits,
)
from ensemble_ui.plots.partition import compute_split_endpoints
from ensemble_ui.plots.phases import build_phase_caption
from ensemble_ui.plots.tree_diagram import format_node_split
from ensemble_ui.settings.data import Data
from ensemble_ui.topics.adaboost.scene import MIN_MARKER_AREA

MAX_STUMPS = 30
STUMPS = build_splits_setting("stumps", "Your stumps", MAX_STUMPS)
REGULAR, CHANCE_LEVEL, PERFECT = range(3)


def build_scene(data: Data, splits: Sequence[AxisSplit]) -> Scene:
    plot, K, n, splits = DataPlot(data), data.n_classes, len(data.y), clip_splits_to_data(splits, data)
    rounds = boost_manual_stumps(data.X, data.y, K, splits)
    stumps = Trees.from_batches(
        [boosting_round.G for boosting_round in rounds if isinstance(boosting_round.G, Trees)]
    )
    weights = np.vstack([np.full(n, 1 / n), *(boosting_round.w for boosting_round in rounds)])
    error = np.ravel([boosting_round.e for boosting_round in rounds])
    alpha = np.ravel([boosting_round.alpha for boosting_round in rounds])
    outcome = np.where(error == 0, PERFECT, np.where(error > 1 - 1 / K - 1e-9, CHANCE_LEVEL, REGULAR))
    alpha[outcome == CHANCE_LEVEL] = 0
    best_splits = [
        find_lowest_split([score_splits_by_error(x, data.y, w) for x in data.X.T]) for w in weights[:-1]
    ]
    # While every alpha so far is 0, `scale` is 0, so all classes get the same score.
    scale = 1 / np.where(alpha.cumsum() > 0, alpha.cumsum(), np.inf)
    totals = (alpha[:, None, None] * encode_votes(stumps.predict_labels(data.X, slice(None)), K)).cumsum(
        axis=0
    )
    is_misclassified = find_majority_class(scale[:, None, None] * totals) != data.y

    metrics = {
        "error": error,
        "best_error": np.array([min_error for _, min_error in best_splits]),
        "alpha": alpha,
        "train_mistakes": is_misclassified.sum(axis=1),
        "train_error": is_misclassified.mean(axis=1),
    }
    ensemble, members = _build_surfaces(stumps, alpha, scale, data)
    plot_bounds = np.tile([[plot.x.low, plot.y.low], [plot.x.high, plot.y.high]], (len(rounds), 1, 1))
    features, thresholds = zip(*splits[: len(rounds)], strict=True)
    x0, y0, x1, y1 = (
        IndexedValue(coordinate) for coordinate in compute_split_endpoints(plot_bounds, features, thresholds)
    )
    outlines = IndexedValue(np.vstack([boosting_round.L for boosting_round in rounds]))

    def build_points(shift: int) -> Layer:
        area = IndexedValue(weights, round_offset=shift, scale=n, offset=MIN_MARKER_AREA)
        return plot.build_training_points(
            size=1.25 * plot.point_size, weight=area, outline=outlines, draggable=False
        )

    title = Text("Drag stump [[m:d]] · area shows weight", m=IndexedValue(np.arange(len(rounds)), offset=1))
    member_layers = [
        plot.draw_prediction(members, alpha=0.55),
        build_points(0),
        Segments(x0, y0, x1, y1, "accent", 3.5),
    ]
    reweighted_layers = [Segments(x0, y0, x1, y1, "muted", dash=True), build_points(1)]
    ensemble_layers = [
        plot.draw_prediction(ensemble, shift=IndexedValue(np.where(scale > 0, 0, -MAX_STUMPS))),
        plot.build_training_points(outline=IndexedValue(is_misclassified)),
    ]
    legend = plot.build_legend(show_misclassified=True)
    buttons = [
        _build_buttons(data, splits, t, best_splits[t][0], outcome[t] == PERFECT) for t in range(len(rounds))
    ]
    panels = [
        plot.build_panel(
            "member", title, member_layers, legend=legend, pointer=_build_drag(splits, len(rounds))
        ),
        Panel("buttons", "", buttons=IndexedValue(buttons)),
        plot.build_panel(
            "after",
            "The weights that follow",
            reweighted_layers,
            legend=[LegendEntry("the stump's mistake", "muted", "outline")],
        ),
        plot.build_panel(
            "side", "Your ensemble", ensemble_layers, legend=[LegendEntry("its mistake", "muted", "outline")]
        ),
    ]
    slots: dict[str, Value] = {name: IndexedValue(values.tolist()) for name, values in metrics.items()}
    slots |= {
        "n": n,
        "kind": IndexedValue(outcome),
        "is_best": IndexedValue(error <= metrics["best_error"] + 1e-12),
        "question": IndexedValue([format_node_split(stumps.get_root(t), data) for t in range(len(rounds))]),
    }
    grid = ["member after side", "buttons buttons buttons"]
    return Scene(
        len(rounds), panels, grid, "1fr 1fr 1fr", "1fr auto", _build_caption(K, slots), metrics=metrics
    )


def _build_surfaces(stumps: Trees, alpha: Floats, scale: Floats, data: Data) -> tuple[Rectangles, Rectangles]:
    """Return the surfaces of the weighted vote after each round, and of each individual stump."""
    stage, leaves, corners = compute_leaf_rectangles(stumps.branches, data.n_features)
    leaf_votes, ones = encode_votes(stumps.classify_leaves(leaves), data.n_classes), np.ones(len(alpha))
    individual = LeafSum(
        stage,
        corners[:, 0],
        corners[:, 1],
        leaf_votes,
        np.zeros(leaf_votes.shape[1]),
        ones,
        ones,
        logits=False,
    )
    weighted = replace(individual, value=leaf_votes * alpha[stage, None], scale=scale)
    return Rectangles.from_leaf_sum(weighted, data.bounds)[0], Rectangles.from_leaf_sum(
        individual, data.bounds
    )[1]


def _build_drag(splits: Sequence[AxisSplit], round_count: int) -> SetOnDrag:
    """Build the gesture that moves the current round's stump. The other stumps keep their splits."""
    prefixes = [
        f"{encode_splits(splits[:t])},{splits[t][0] + 1}:".removeprefix(",") for t in range(round_count)
    ]
    suffixes = [f",{encode_splits(splits[t + 1 :])}".removesuffix(",") for t in range(round_count)]
    return SetOnDrag(
        STUMPS.id,
        IndexedValue([feature for feature, _ in splits]),
        IndexedValue(prefixes),
        IndexedValue(suffixes),
    )


def _build_buttons(
    data: Data, splits: Sequence[AxisSplit], t: int, best_split: AxisSplit, is_perfect: bool
) -> list[Button]:
    def get_changes(split: AxisSplit) -> dict[str, str]:
        return {STUMPS.id: encode_splits([*splits[:t], split, *splits[t + 1 :]])}

    # A new stump starts on the other feature, because repeating the split would give an alpha of 0.
    next_splits = (
        splits
        if t + 1 < len(splits)
        else [*splits, compute_midpoint_split(data, (splits[t][0] + 1) % data.n_features)]
    )
    can_continue = not is_perfect and len(next_splits) <= MAX_STUMPS
    return [
        *build_feature_buttons(data, splits[t], get_changes),
        Button("Use the best stump", get_changes(best_split)),
        Button("Next stump", {STUMPS.id: encode_splits(next_splits)} if can_continue else {}, round=t + 1),
        Button(
            "Remove this stump",
            {STUMPS.id: encode_splits([*splits[:t], *splits[t + 1 :]])} if len(splits) > 1 else {},
        ),
    ]


def _build_caption(K: int, slots: dict[str, Value]) -> Value:
    latex, log_odds = r"\ln\frac{1 - e}{e}", "ln((1 - error) / error)"
    if K > 2:
        latex, log_odds = rf"\left({latex} + \ln(K - 1)\right)", f"({log_odds} + ln({K - 1}))"
    comparison = format_cases(
        "is_best", "The best stump has <b>[[best_error:.3f]]</b>.", "<b>No stump does better.</b>"
    )
    alpha_text = format_cases(
        "kind",
        rf"$\alpha = \frac{{1}}{{2}}{latex} = {format_equation(f'(1 / 2) * {log_odds}', 'alpha:.3f')}$.",
        "That is no better than guessing, so α = 0 and no weight changes. Move the stump.",
        "It makes no mistakes, so it decides the vote alone and AdaBoost stops.",
    )
    return build_phase_caption(
        "Your stump asks <b>[[question]]</b>, and each side predicts its heaviest class. Its weighted "
        f"error $e$ is <b>[[error:.3f]]</b>. {comparison}",
        f"{alpha_text} Your ensemble misclassifies <b>[[train_mistakes:d]] of [[n:d]]</b> points.",
        slots,
    )
