"""The captions of AdaBoost: for each phase, a sentence and a formula with its values substituted."""

import numpy as np

from ensemble_core import DecisionStump, DecisionTreeClassifier, DecisionTreeRegressor
from ensemble_ui.player import ByPhase, IndexedValue, Value
from ensemble_ui.player.equations import choose_number_format, format_cases, format_equation
from ensemble_ui.player.text import truncate_name
from ensemble_ui.plots.charts import ErrorMetric, build_error_curves
from ensemble_ui.plots.phases import CaptionTemplate, build_phase_caption, index_by_round_and_point
from ensemble_ui.plots.split_text import format_split
from ensemble_ui.topics.adaboost.metrics import ALPHA, REWEIGHT, AdaBoostMetrics

SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
MAX_VOTE_TERMS = 4  # the number of terms of the weighted vote that are printed
MIN_PRINTED_WEIGHT = 1e-30  # The browser gets weights as float32, which underflows near 1e-38.


def build_captions(run: AdaBoostMetrics) -> ByPhase:
    plot, weights = run.plot, run.weights
    # A list is serialized as float64, which an error such as 1e-50 needs.
    slots: dict[str, Value] = {name: IndexedValue(values.tolist()) for name, values in run.metrics.items()}
    slots |= {
        "m": plot.round_number,
        "n": plot.total_point_count,
        "i": plot.point_number,
        "before": index_by_round_and_point(weights),
        "after": index_by_round_and_point(weights, shift=1),
        "loss": index_by_round_and_point(run.losses),
        "extreme": index_by_round_and_point(np.minimum(weights[:-1], weights[1:]) < MIN_PRINTED_WEIGHT),
        "rate": run.model.learning_rate,
        "rule": IndexedValue(_format_stump_rules(run)),
        "terms": IndexedValue(_format_vote_terms(run)),
    }
    if run.data.n_classes:
        slots["second"] = truncate_name(run.data.class_names[1], 16)
        slots["exponent"] = index_by_round_and_point(
            np.where(run.losses, 1, -1) * run.metrics["alpha"][:, None]
        )
    phase_texts = (
        _describe_classification_phases(run) if run.data.n_classes else _describe_regression_phases(run)
    )
    phases: list[Value] = [build_phase_caption(*lines, slots) for lines in phase_texts]
    if run.is_last_alpha_overridden:
        for phase, lines in _describe_early_stop(run).items():
            phases[phase] = IndexedValue(
                [phases[phase], build_phase_caption(*lines, slots)], round_offset=2 - run.round_count
            )
    return ByPhase(tuple(phases))


def _describe_fit(run: AdaBoostMetrics) -> CaptionTemplate:
    training_set = "points drawn by weight" if run.model.resample else "the weighted points"
    return (
        f"<b>Weak learner [[m:d]]</b> is trained on {training_set}.[[rule]]",
        r"Point [[i:d]] has weight $w_{[[m:d]],\,[[i:d]]} = [[before:.4g]]$. All weights began at "
        "$1/[[n:d]]$. Click any point to follow it.",
    )


def _format_errors(run: AdaBoostMetrics) -> str:
    format_spec = ErrorMetric.from_data(run.data).format
    return " and ".join(
        f"<b>[[{curve.label.removesuffix('ing')}_error:{format_spec}]]</b> on the {curve.label} set"
        for curve in build_error_curves(run.metrics)
    )


def _format_alpha(run: AdaBoostMetrics, latex: str, expression: str) -> str:
    if run.model.learning_rate != 1:
        latex, expression = rf"\text{{rate}} \times {latex}", f"rate * {expression}"
    return rf"$\alpha_{{[[m:d]]}} = {latex} = {format_equation(expression, 'alpha:.4f')}$"


def _format_weight_update(latex: str, expression: str) -> str:
    return format_cases(
        "extreme",
        rf"Point [[i:d]]: $w \leftarrow {latex} \,/\, Z = "
        rf"{format_equation(expression, 'after:.4g')}$, where $Z$ "
        "makes the weights sum to 1.",
        "The weight of point [[i:d]] is below 10<sup>−30</sup> before or after this update.",
    )


def _describe_classification_phases(run: AdaBoostMetrics) -> list[CaptionTemplate]:
    K = run.data.n_classes
    latex, log_odds = r"\ln\frac{1 - e_{[[m:d]]}}{e_{[[m:d]]}}", "ln((1 - error) / error)"
    if K > 2:
        latex, log_odds = rf"\left({latex} + \ln(K - 1)\right)", f"({log_odds} + ln({K - 1}))"
    chance_note = ", so this learner is now no better than guessing" if run.model.learning_rate == 1 else ""
    vote = (
        r"$F_{[[m:d]]} =$ [[terms]], where each $G$ is $\pm 1$. The ensemble predicts [[second]] if $F > 0$."
        if K == 2
        else "Each class adds up the α of the learners that predict it: [[terms]]"
    )
    return [
        _describe_fit(run),
        (
            "It misclassifies <b>[[member_mistakes:d]] of [[n:d]]</b> points, which are circled. Its "
            "weighted error is the sum of their weights.",
            r"$e_{[[m:d]]} = \Sigma_{\text{wrong}} w_{[[m:d]],\,i} = [[error:.4g]]$",
        ),
        (
            "A lower error gives a larger <b>learner weight α</b>. Guessing has an error of "
            f"{K - 1}/{K}, and would get α = 0.",
            _format_alpha(run, rf"\frac{{1}}{{2}}{latex}", f"(1 / 2) * {log_odds}"),
        ),
        (
            "The misclassified points gain weight. "
            f"They now hold <b>[[error_after:.1%]]</b> of it{chance_note}.",
            _format_weight_update(r"w \, \exp({\pm\alpha})", "before * exp(exponent) / normalizer"),
        ),
        (f"The learner joins the ensemble, whose error rate is now {_format_errors(run)}.", vote),
    ]


def _describe_regression_phases(run: AdaBoostMetrics) -> list[CaptionTemplate]:
    loss_latex = {"linear": "d_i", "square": "d_i^2", "exponential": r"1 - \exp({-d_i})"}[run.model.loss]
    return [
        _describe_fit(run),
        (
            "Each point's error is divided by the largest error. This ratio $d$ gives the point a loss $L$ "
            "between 0 and 1.",
            rf"$L_i = {loss_latex}$, which is [[loss:.3f]] for point [[i:d]]. The weighted error is "
            r"$e_{[[m:d]]} = \Sigma_i w_{[[m:d]],\,i} \, L_i = [[error:.4g]]$",
        ),
        (
            "A lower error gives a larger <b>learner weight α</b>. Boosting stops if the error reaches 0.5.",
            _format_alpha(run, r"\ln\frac{1 - e}{e}", "ln((1 - error) / error)"),
        ),
        (
            "The points that are fitted best lose the most weight. With the new weights, this learner's "
            "error is <b>[[error_after:.3f]]</b>.",
            _format_weight_update(
                r"w \, \exp({-\alpha} (1 - L))", "before * exp(-alpha * (1 - loss)) / normalizer"
            ),
        ),
        (
            f"The learner joins the ensemble, whose mean squared error is now {_format_errors(run)}.",
            r"$F_{[[m:d]]}$ is the weighted <b>median</b> of the learners: [[terms]]",
        ),
    ]


def _describe_early_stop(run: AdaBoostMetrics) -> dict[int, CaptionTemplate]:
    """Return the last round's text for each phase in which a stopping rule replaces the formula."""
    if run.metrics["error"][-1] > 0:
        explanation = "An error of 0.5 or more earns no weight. This is the only learner, so it is kept."
        return {ALPHA: (explanation, r"$\alpha_{[[m:d]]} = [[alpha:.4g]]$")}
    return {
        ALPHA: (
            "The error is 0, so the formula gives an infinite α. Instead, this learner gets enough weight "
            "to outvote all the earlier ones.",
            r"$\alpha_{[[m:d]]} = 1 + \text{the sum of the earlier } \alpha = [[alpha:.4f]]$",
        ),
        REWEIGHT: (
            "This learner fits every training point, so no weight changes and boosting stops.",
            "Point [[i:d]] keeps its weight, [[before:.4g]].",
        ),
    }


def _format_stump_rules(run: AdaBoostMetrics) -> list[str]:
    """Return each stump's rule as a sentence. Other members get none, because it would not fit in a line."""
    estimator = run.model.estimator
    is_stump = isinstance(estimator, DecisionStump) or (
        isinstance(estimator, DecisionTreeClassifier | DecisionTreeRegressor) and estimator.max_depth == 1
    )
    if not is_stump:
        return [""]
    data, rules, format_spec = run.data, [], choose_number_format(run.data.y, 3)
    for member in run.model.estimators_:
        root = member.root()
        left_prediction, right_prediction = (
            truncate_name(data.class_names[node.value.argmax()], 12)
            if data.n_classes
            else f"{node.value[0]:{format_spec}}"
            for node in (root.left or root, root.right or root)
        )
        rules.append(
            f" It predicts {left_prediction} "
            + (
                "everywhere."
                if left_prediction == right_prediction
                else f"if {format_split(root, data)}, and {right_prediction} otherwise."
            )
        )
    return rules


def _format_vote_terms(run: AdaBoostMetrics) -> list[str]:
    """Return, for each round, the latest `MAX_VOTE_TERMS` learners with their alphas."""
    template, separator = ("{1:.4f} G{0}", " + ") if run.data.n_classes == 2 else ("α{0} = {1:.4f}", ", ")
    terms = [
        template.format(str(m).translate(SUBSCRIPTS), alpha)
        for m, alpha in enumerate(run.metrics["alpha"], 1)
    ]
    return [
        separator.join(["…", *terms[m - MAX_VOTE_TERMS : m]] if m > MAX_VOTE_TERMS else terms[:m])
        for m in range(1, run.round_count + 1)
    ]
