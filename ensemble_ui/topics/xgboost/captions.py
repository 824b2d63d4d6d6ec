"""A sentence and a filled-in formula for each phase of a round of XGBoost."""

import numpy as np

from ensemble_core.methods.losses import MAX_NEWTON_STEP
from ensemble_ui.player import ByPhase, IndexedValue, Value
from ensemble_ui.player.equations import (
    choose_number_format,
    format_cases,
    format_equation,
    remove_rounding_error,
)
from ensemble_ui.player.text import truncate_name
from ensemble_ui.plots.charts import ErrorMetric, build_error_curves
from ensemble_ui.plots.phases import CaptionTemplate, build_phase_caption, index_by_round_and_point
from ensemble_ui.plots.tree_diagram import format_node_split
from ensemble_ui.topics.xgboost.metrics import NewtonMetrics, estimate_gradient_magnitude

MIN_DENOMINATOR = 1e-30  # Per-point values are sent as float32, which underflows not far below this.
GAIN_FORMULA = r"\frac{G_L^2}{H_L + \lambda} + \frac{G_R^2}{H_R + \lambda} - \frac{G^2}{H + \lambda}"


def build_phase_captions(run: NewtonMetrics) -> ByPhase:
    model, plot, steps, data, metrics = run.model, run.plot, run.steps, run.data, run.metrics
    magnitude, y = estimate_gradient_magnitude(data), plot.data.y
    g, G = (
        remove_rounding_error(-steps.r, magnitude / plot.total_point_count),
        remove_rounding_error(-steps.leaf_r, magnitude),
    )
    F, w = (
        remove_rounding_error(run.F, magnitude / plot.total_point_count),
        np.where(G == 0, 0.0, steps.gamma),
    )
    is_capped = (np.abs(w) >= 0.999 * MAX_NEWTON_STEP) & bool(data.n_classes)
    min_denominator = np.minimum(metrics["left_hessian"], metrics["right_hessian"]) + model.reg_lambda
    # Lists are sent in double precision, which the subtraction in the gain formula needs.
    slots: dict[str, Value] = {name: IndexedValue(values.tolist()) for name, values in metrics.items()}
    slots |= {
        "m": plot.round_number,
        "previous": plot.previous_round_number,
        "i": plot.point_number,
        "y": IndexedValue(y, ("pick",)),
        "F": index_by_round_and_point(F),
        "after": index_by_round_and_point(F, shift=1),
        "g": index_by_round_and_point(g),
        "h": index_by_round_and_point(remove_rounding_error(run.h, 1.0)),
        "p": index_by_round_and_point(remove_rounding_error(y + g, 1.0)),
        "is_left_out": index_by_round_and_point(~run.in_sample),
        "G": index_by_round_and_point(G),
        "H": index_by_round_and_point(steps.leaf_h),
        "w": index_by_round_and_point(w),
        "is_flat": index_by_round_and_point(is_capped | (steps.leaf_h + model.reg_lambda < MIN_DENOMINATOR)),
        "lam": model.reg_lambda,
        "gamma": model.min_split_loss,
        "rate": model.learning_rate,
        "second": truncate_name(data.class_names[1], 16) if data.n_classes else "",
        "question": IndexedValue(
            [format_node_split(tree[0], data) if tree[0].children else "" for tree in run.trees]
        ),
        "root_case": IndexedValue(np.where(np.isnan(min_denominator), 2, min_denominator < MIN_DENOMINATOR)),
        "has_split": IndexedValue(metrics["grown_splits"] > 0),
        "is_spared": IndexedValue(metrics["weak_splits"] > metrics["pruned_splits"]),
    }
    return ByPhase(
        tuple(
            build_phase_caption(*describe_phase(run), slots)
            for describe_phase in (
                _describe_gradients,
                _describe_split_search,
                _describe_pruning,
                _describe_leaf_weights,
                _describe_update,
            )
        )
    )


def _describe_gradients(run: NewtonMetrics) -> CaptionTemplate:
    sentence = "The <b>gradient</b> $g$ and <b>Hessian</b> $h$ are the first and second derivatives of the "
    if run.data.n_classes:
        sentence += "log loss. $p$ is the predicted probability of [[second]]."
        equation = (
            f"$g = p - y = {format_equation('p - y', 'g:.3f')}$ and "
            f"$h = p(1 - p) = {format_equation('p * (1 - p)', 'h:.3f')}$"
        )
    else:
        sentence += "squared loss. $F$ is the prediction so far."
        equation = f"$g = F - y = {format_equation('F - y', 'g:.4g')}$ and $h = 1$"
    ending = format_cases("is_left_out", "Click any point to follow it.", "It is not in this round's sample.")
    return sentence, f"Point [[i:d]]: {equation}. {ending}"


def _describe_split_search(run: NewtonMetrics) -> CaptionTemplate:
    expression = (
        "left_gradient ** 2 / (left_hessian + lam) + right_gradient ** 2 / (right_hessian + lam)"
        " - gradient ** 2 / (hessian + lam)"
    )
    feature_note = " along the feature that was drawn" if run.model.max_features else ""
    best_split_sentence = f"The root's best cut{feature_note} is <b>[[question]]</b>."
    return (
        "$G$ and $H$ sum $g$ and $h$: left ($L$), right ($R$) or in the whole node. "
        + format_cases("has_split", "", best_split_sentence),
        format_cases(
            "root_case",
            rf"$\text{{gain}} = {GAIN_FORMULA} = {format_equation(expression, 'gain:.4g')}$",
            rf"One side's $H + \lambda$ is almost 0, and $\text{{gain}} = {GAIN_FORMULA} = [[gain:.4g]]$",
            f"No allowed cut{feature_note} has a positive gain, so this tree is a single leaf.",
        ),
    )


def _describe_pruning(run: NewtonMetrics) -> CaptionTemplate:
    sentence = (
        f"The search is repeated on each side, down to depth {run.model.max_depth}. Then, from the "
        "bottom up, a split is <b>pruned</b> if its gain is below γ."
    )
    if not run.model.min_split_loss:
        return sentence, "Here γ is 0, so nothing is pruned. Splits grown: <b>[[grown_splits:d]]</b>."
    min_gain_sentence = format_cases("has_split", "", "The smallest gain is [[smallest_gain:.4g]].")
    weak_split_sentence = format_cases("is_spared", "", "A weak split stays if a split below it stays.")
    return (
        sentence,
        f"Splits pruned at γ = {run.model.min_split_loss:g}: "
        f"<b>[[pruned_splits:d]] of [[grown_splits:d]]</b>. {min_gain_sentence} {weak_split_sentence}",
    )


def _describe_leaf_weights(run: NewtonMetrics) -> CaptionTemplate:
    formula = r"\frac{-G}{H + \lambda}"
    effect = "The penalty λ pulls it towards 0, most of all where $H$ is small."
    if not run.model.reg_lambda:
        effect = "With λ = 0, nothing pulls it towards 0."
    equation = format_cases(
        "is_flat",
        f"$w = {formula} = {format_equation('-G / (H + lam)', 'w:.4g')}$",
        f"the denominator of ${formula}$ is almost 0, so the step is limited: $w = [[w:.4g]]$",
    )
    return (
        f"A leaf's <b>weight</b> $w$ is its output, found from $G$ and $H$. {effect}",
        f"In the leaf of point [[i:d]], {equation}",
    )


def _describe_update(run: NewtonMetrics) -> CaptionTemplate:
    measure = ErrorMetric.from_data(run.data)
    errors = " and ".join(
        f"<b>[[{curve.label.removesuffix('ing')}_error:{measure.format}]]</b> on the {curve.label} set"
        for curve in build_error_curves(run.metrics)
    )
    equation = format_equation("F + rate * w", f"after:{choose_number_format(run.data.y)}")
    score_suffix = "'s log-odds" if run.data.n_classes else ""
    return (
        f"The tree is multiplied by the <b>learning rate</b> and added. The {measure.name} is now {errors}.",
        f"Point [[i:d]]{score_suffix}: "
        rf"$F_{{[[m:d]]}} = F_{{[[previous:d]]}} + \text{{rate}} \times w = {equation}$",
    )
