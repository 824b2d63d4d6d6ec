"""The captions of gradient boosting: for each phase, a sentence and a formula with its values."""

import numpy as np

from ensemble_core import GradientBoostingRegressor
from ensemble_core.methods.losses import MAX_NEWTON_STEP
from ensemble_ui.player import ByPhase, IndexedValue, Value
from ensemble_ui.player.equations import (
    choose_number_format,
    format_cases,
    format_equation,
    remove_rounding_error,
)
from ensemble_ui.player.text import truncate_name
from ensemble_ui.plots.charts import build_error_curves
from ensemble_ui.plots.phases import CaptionTemplate, build_phase_caption, index_by_round_and_point
from ensemble_ui.topics.gradient_boosting.metrics import LOSS_TITLES, BoostingMetrics

# For each loss, its negative gradient as a description, as LaTeX, and as an expression over the slots.
GRADIENTS = {
    "squared_error": ("the <b>residual</b>, which is the target minus the prediction", "y - F", "y - F"),
    "absolute_error": (
        "the <b>sign</b> of the residual. A residual of 0 counts as positive",
        r"\text{sign}(y - F)",
        "sign(y - F)",
    ),
    "huber": (
        "the <b>residual, clipped</b> to ±δ, which limits the effect of outliers",
        r"\text{clip}(y - F, {\pm\delta})",
        "clip(y - F, delta)",
    ),
    "quantile": (
        "<b>q − 1</b> for a point below the prediction, and <b>q</b> for any other",
        "q - [y < F]",
        "q - (y < F)",
    ),
    "log_loss": (
        "the label (0 or 1) <b>minus the predicted probability</b> of class [[second]]",
        "y - p",
        "y - p",
    ),
    "exponential": (
        "the label (−1 or +1) times the point's <b>AdaBoost weight</b>",
        r"y \, \exp({-y F})",
        "label * exp(-label * F)",
    ),
    "multiclass": (
        "each class's label (0 or 1) <b>minus its probability</b>. The point's own class is shown",
        "1 - p",
        "1 - p",
    ),
}
# The LaTeX for a leaf's value, for the losses where it is not a ratio of sums.
LEAF_VALUE_FORMULAS = {
    "absolute_error": r"\text{the median of } y - F",
    "huber": r"\text{the median of } y - F \text{, plus the mean clipped distance from it}",
    "quantile": r"\text{the } [[q:.3g]] \text{ quantile of } y - F",
}
REGULAR, CAPPED, EXTREME = range(3)
# The browser gets a point's values as float32, which underflows or overflows just beyond these magnitudes.
MIN_MAGNITUDE, MAX_MAGNITUDE = 1e-30, 1e30


def build_captions(run: BoostingMetrics) -> ByPhase:
    model, plot, steps, K = run.model, run.plot, run.steps, run.data.n_classes
    y, penalty = plot.data.y, model.reg_lambda if model.newton else 0.0
    target_scale = 1.0 if K else np.abs(run.data.y).max()
    F, gamma = remove_rounding_error(steps.F, target_scale), remove_rounding_error(steps.gamma, target_scale)
    r = (
        steps.r
        if model.loss in ("absolute_error", "quantile", "exponential")
        else remove_rounding_error(steps.r, target_scale)
    )
    leaf_r, curvature = np.where(gamma == 0, 0.0, steps.leaf_r), steps.leaf_h + penalty
    is_capped = np.abs(gamma) >= 0.999 * MAX_NEWTON_STEP * _get_multiclass_factor(run)
    is_extreme = (curvature < MIN_MAGNITUDE) | (curvature > MAX_MAGNITUDE)
    slots: dict[str, Value] = {name: IndexedValue(values) for name, values in run.metrics.items()}
    slots |= {
        "m": plot.round_number,
        "previous": plot.previous_round_number,
        "i": plot.point_number,
        "y": IndexedValue(y, ("pick",)),
        "label": IndexedValue(y, ("pick",), scale=2, offset=-1),
        "F": index_by_round_and_point(F),
        "after": index_by_round_and_point(F, shift=1),
        "r": index_by_round_and_point(r),
        "p": index_by_round_and_point((1 if K > 2 else y) - r),
        "gamma": index_by_round_and_point(gamma),
        "step": index_by_round_and_point(gamma, factor=model.learning_rate),
        "leaf_r": index_by_round_and_point(leaf_r),
        "leaf_h": index_by_round_and_point(steps.leaf_h),
        "leaf_case": index_by_round_and_point(
            np.where(is_capped, CAPPED, np.where(is_extreme, EXTREME, REGULAR))
        ),
        "extreme": index_by_round_and_point(np.abs(F[:-1]) > np.log(MAX_MAGNITUDE)),
        "rate": model.learning_rate,
        "penalty": penalty,
        "q": model.alpha if isinstance(model, GradientBoostingRegressor) else np.nan,
        "second": truncate_name(run.data.class_names[1], 16) if K else "",
    }
    return ByPhase(
        tuple(
            build_phase_caption(*describe_phase(run), slots)
            for describe_phase in (
                _describe_residuals,
                _describe_fit,
                _describe_shrinkage,
                _describe_addition,
            )
        )
    )


def _get_multiclass_factor(run: BoostingMetrics) -> float:
    """Return Friedman's factor (K - 1) / K on a leaf's value, or 1 with K <= 2 or Newton boosting."""
    K = run.data.n_classes
    return (K - 1) / K if K > 2 and not run.model.newton else 1.0


def _describe_residuals(run: BoostingMetrics) -> CaptionTemplate:
    loss = run.model.loss
    description, latex, expression = GRADIENTS["multiclass" if run.data.n_classes > 2 else loss]
    equation = f"$r = {latex} = {format_equation(expression, 'r:.4g')}$"
    if loss == "exponential":
        extreme_text = f"$F$ is [[F:.4g]], so $r = {latex}$ is extremely small or large"
        equation = format_cases("extreme", equation, extreme_text)
    return (
        f"The negative gradient $r$ of {LOSS_TITLES[loss]} is {description}.",
        f"Point [[i:d]]: {equation}. Click any point to follow it.",
    )


def _describe_fit(run: BoostingMetrics) -> CaptionTemplate:
    model, K = run.model, run.data.n_classes
    trees = f"{K} trees, one for each class, are" if K > 2 else "A tree is"
    subsample_note = f" at the {run.subsample_size:,} filled points" if run.is_subsampled else ""
    if model.newton:
        latex, expression = r"\frac{-G}{H + \lambda}", "leaf_r / (leaf_h + penalty)"
        rule = "In each leaf, $G$ sums the gradients and $H$ sums the second derivatives."
    elif K:
        curvature = "p(1 - p)" if model.loss == "log_loss" else "|r|"
        latex, expression = rf"\frac{{\Sigma\, r}}{{\Sigma\, {curvature}}}", "leaf_r / leaf_h"
        if K > 2:
            latex, expression = rf"\frac{{K - 1}}{{K}} \times {latex}", f"{K - 1} / {K} * ({expression})"
        rule = "The value γ of each leaf is one Newton step on the loss."
    else:
        latex, expression = r"\text{the mean of } r", "leaf_r / leaf_h"
        # Huber's leaf value is a single iteration from the median towards the minimum.
        qualifier = "is close to the one" if model.loss == "huber" else "is the one"
        rule = f"The value γ of each leaf {qualifier} that lowers the loss most."
    if model.loss in LEAF_VALUE_FORMULAS:
        equation = rf"$\gamma = {LEAF_VALUE_FORMULAS[model.loss]} = [[gamma:.4g]]$"
    else:
        equation = rf"$\gamma = {latex} = {format_equation(expression, 'gamma:.4g')}$"
    if K:
        result = r"$\gamma = [[gamma:.4g]]$"
        equation = format_cases(
            "leaf_case",
            equation,
            f"the denominator of ${latex}$ is almost 0, so the step is capped: {result}",
            f"the sums in ${latex}$ are extremely small or large, and {result}",
        )
    return f"{trees} fitted to $r${subsample_note}. {rule}", f"In the leaf of point [[i:d]], {equation}"


def _describe_shrinkage(run: BoostingMetrics) -> CaptionTemplate:
    rate = run.model.learning_rate
    if rate < 1:
        effect = f"shrinks the tree, so only {100 * rate:g}% of each leaf's value is added"
    elif rate == 1:
        effect = "is 1, so the whole value of each leaf is added"
    else:
        effect = "is above 1, so more than the value of each leaf is added"
    return (
        f"The <b>learning rate</b> {effect}.",
        r"The leaf of point [[i:d]] has the value $\gamma$: "
        rf"$\text{{rate}} \times \gamma = {format_equation('rate * gamma', 'step:.4g')}$",
    )


def _describe_addition(run: BoostingMetrics) -> CaptionTemplate:
    data = run.data
    if run.comparison and data.has_test:
        name, description = (
            ("truth_error", "The mean squared distance from the true function")
            if "truth_error" in run.metrics
            else ("test_loss", "The test loss")
        )
        result = f"{description} is <b>[[{name}:.3g]]</b> with {run.comparison.main_label}, "
        result += f"and <b>[[rival_{name}:.3g]]</b> with {run.comparison.label}."
    elif len(curves := build_error_curves(run.metrics, "loss")) > 1:
        sample = curves[-1].label
        result = "The loss is now <b>[[train_loss:.4g]]</b> on the training set and "
        result += f"<b>[[{sample}_loss:.4g]]</b> on the {sample} set."
    elif data.n_classes:
        result = "The training loss is now <b>[[train_loss:.4g]]</b>."
    else:
        result = "The sum of squared errors is now <b>[[summed_squared_error:.4g]]</b>."
    equation = format_equation("F + step", f"after:{choose_number_format(data.y)}")
    return (
        f"The tree is added. {result}",
        rf"Point [[i:d]]: $F_{{[[m:d]]}} = F_{{[[previous:d]]}} + \text{{rate}} \times \gamma = {equation}$",
    )
