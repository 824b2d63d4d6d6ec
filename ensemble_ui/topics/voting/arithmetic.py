"""The table for the selected point: each member's output, and the sum that combines the outputs."""

from typing import Final, Protocol

import numpy as np

from ensemble_core.arrays import Floats
from ensemble_core.methods.stacking import MetaLearnerRule, build_meta_features
from ensemble_core.methods.voting import Vote
from ensemble_core.protocols import implements
from ensemble_ui.player import IndexedValue, Panel, Text, Value
from ensemble_ui.player.equations import (
    Equation,
    choose_number_format,
    format_equation,
    remove_rounding_error,
)
from ensemble_ui.topics.voting.outputs import MemberOutputs

ROUND_AND_POINT: Final = ("round", "pick")


class LinearModel(Protocol):
    coef_: Floats
    intercept_: Floats | float


def build_arithmetic_panel(outputs: MemberOutputs, rule: Vote | MetaLearnerRule, combined: Floats) -> Panel:
    """Build the table from the ensemble's training scores `combined`, of shape (stages, n, C).

    The sum is for class 1 in a binary task, and for the predicted class in a multiclass task.
    """
    data, (T, n, C) = outputs.data, outputs.train.shape
    K, format_spec = data.n_classes, ".2f" if data.n_classes else choose_number_format(data.y, 3)
    magnitude = 1.0 if K else np.abs(data.y).max()
    class_indices = combined.argmax(axis=2) if K > 2 else np.full((T, n), C - 1)
    ballots = rule.compute_votes(outputs.train) if isinstance(rule, Vote) else outputs.train
    # Shape (stages, n, T).
    member_values = remove_rounding_error(ballots.transpose(1, 2, 0)[np.arange(n), class_indices], magnitude)
    result = remove_rounding_error(
        np.take_along_axis(combined, class_indices[..., None], axis=2)[..., 0], magnitude
    )
    slots: dict[str, Value] = {
        "titles": outputs.titles,
        "said": IndexedValue(member_values, ROUND_AND_POINT)
        if K > 2
        else IndexedValue(member_values[0], ("pick",)),
        "result": IndexedValue(result, ROUND_AND_POINT),
    }
    is_hard_vote = isinstance(rule, Vote) and rule.hard
    quantity = (
        ("the share of votes for [[focus]]" if is_hard_vote else "P([[focus]])") if K else "the prediction"
    )
    heading = "for [[focus]]" if is_hard_vote else quantity if K else "predicts"
    if any(len(name) > 3 for name in data.class_names):
        heading = "vote" if is_hard_vote else "P"  # The conclusion below the table names the class.
    columns = {heading: f"[[said.#:{format_spec}]]"}
    conclusion, footer = f"The meta-learner gives {quantity} = <b>[[result:{format_spec}]]</b>", ""

    weights, terms, intercept = _compute_terms(outputs, rule, member_values, class_indices)
    if terms is not None:
        stage_mask = np.where(np.tri(T), 1.0, np.nan)[:, None]
        total_slot = "total" if K and intercept is not None else "result"
        term_expressions = [
            f"adds[{t}]" if weights is None else f"(adds{t} := said[{t}] * weight[{t}])" for t in range(T)
        ]
        if intercept is not None:
            term_expressions.append("intercept")
        equation = Equation(" + ".join(term_expressions), f"{total_slot}:{format_spec}")
        if weights is None:
            slots["adds"] = IndexedValue(
                remove_rounding_error(terms, magnitude) * stage_mask, ROUND_AND_POINT
            )
            columns["adds"] = equation.format_slot("adds.#")
        else:
            weights = remove_rounding_error(weights, 1.0) * stage_mask
            slots["weight"] = (
                IndexedValue(weights, ROUND_AND_POINT)
                if weights.shape[1] > 1
                else IndexedValue(weights[:, 0])
            )
            columns[heading] = equation.format_slot("said.#")
            columns |= {
                "weight": f"× {equation.format_slot('weight.#')}",
                "adds": equation.format_slot("adds#"),
            }
        conclusion = f"The sum is {quantity} = <b>{equation.format_slot(total_slot)}</b>"
        if intercept is not None:
            slots["intercept"] = IndexedValue(remove_rounding_error(intercept, magnitude), ROUND_AND_POINT)
            slots["total"] = IndexedValue(intercept + terms.sum(axis=2), ROUND_AND_POINT)
            footer = f'<tr><td colspan="{len(columns) + (1 if K else 0)}">Intercept</td>'
            footer += f"<td>{equation.format_slot('intercept')}</td></tr>"
        if total_slot == "total":
            assert isinstance(rule, MetaLearnerRule)  # Only a meta-learner has an intercept.
            conclusion = (
                f"The sum is {equation.format_slot(total_slot)}. {_format_probability(outputs, rule, slots)}"
            )
    if K:
        slots |= _build_class_slots(outputs, combined, class_indices)
        columns = {"class": '<b data-tone="tone#">[[vote.#]]</b>'} | columns
        conclusion += ', so the class is <b data-tone="tone">[[answer]]</b>'

    header = "".join(f"<th><small>{label}</small></th>" for label in ["", *columns])
    cells = "".join(f"<td>{cell}</td>" for cell in ["[[titles.#]]", *columns.values()])
    rows = "".join(f'<tr data-round="#">{cells}</tr>'.replace("#", str(t)) for t in range(T))
    table = f'<table class="ep-compact"><tr>{header}</tr>{rows}{footer}</table><p>{conclusion}.</p>'
    return Panel("point", _build_title(outputs), text=Text(table, "–", **slots))


def _format_probability(outputs: MemberOutputs, rule: MetaLearnerRule, slots: dict[str, Value]) -> str:
    """Format the step from a linear meta-learner's scores to a probability, and add its values to `slots`."""
    K = outputs.data.n_classes
    if K == 2:
        return rf"P([[focus]]) = $\displaystyle {format_equation('1 / (1 + exp(-total))', 'result:.2f')}$"
    scores = [
        model.decision_function(build_meta_features(outputs.train[: t + 1]))
        for t, model in enumerate(rule.models)
    ]
    slots["scores"] = IndexedValue(np.array(scores), ROUND_AND_POINT)
    exponentials = [f"exp(scores[{k}])" for k in range(K)]
    equation = Equation(f"exp(total) / ({' + '.join(exponentials)})", "result:.2f", ".2f")
    denominator = " + ".join(f"exp({equation.format_slot(f'scores.{k}')})" for k in range(K))
    return (
        f"With such a sum for every class, P([[focus]]) = "
        f"exp({equation.format_slot('total')}) / ({denominator}) = "
        f"<b>{equation.format_slot('result')}</b>"
    )


def _compute_terms(
    outputs: MemberOutputs, rule: Vote | MetaLearnerRule, member_values: Floats, class_indices: np.ndarray
) -> tuple[Floats | None, ...]:
    """Return weights (stages, n or 1, T), terms (stages, n, T) and intercepts (stages, n).

    An array is None if `rule` has no such part.
    """
    if isinstance(rule, Vote):
        weights = rule.weights(outputs.data.X).transpose(0, 2, 1)
        return weights, weights * member_values, None
    if not implements(rule.models[0], LinearModel):
        return None, None, None
    (T, n, _), is_multiclass = outputs.train.shape, outputs.data.n_classes > 2
    weights, terms, intercept = np.zeros((T, 1, T)), np.zeros((T, n, T)), np.zeros((T, n))
    for t, model in enumerate(rule.models):
        coefficient_rows = class_indices[t] if is_multiclass else np.zeros(n, dtype=int)
        coefficients = np.atleast_2d(model.coef_)[coefficient_rows]
        products = coefficients * build_meta_features(outputs.train[: t + 1])
        terms[t, :, : t + 1] = products.reshape(n, t + 1, -1).sum(axis=2)
        weights[t, 0, : t + 1] = coefficients[0, : t + 1]
        intercept[t] = np.atleast_1d(model.intercept_)[coefficient_rows]
    # In a multiclass task, a member has one coefficient per class and no single weight.
    return None if is_multiclass else weights, terms, intercept


def _build_class_slots(
    outputs: MemberOutputs, combined: Floats, class_indices: np.ndarray
) -> dict[str, Value]:
    names = np.array([name[:30] for name in outputs.data.class_names])
    short_names = np.array(
        [name if len(name) <= 10 else f"{name[:4]}…{name[-4:]}" for name in outputs.data.class_names]
    )
    votes, predicted_classes = outputs.train.argmax(axis=2), combined.argmax(axis=2)
    predicted_name = IndexedValue(names[predicted_classes], ROUND_AND_POINT)
    return {f"tone{t}": IndexedValue(vote, ("pick",)) for t, vote in enumerate(votes)} | {
        "vote": IndexedValue(short_names[votes.T], ("pick",)),
        "answer": predicted_name,
        "tone": IndexedValue(predicted_classes, ROUND_AND_POINT),
        "focus": predicted_name if len(names) > 2 else names[class_indices[0, 0]],
    }


def _build_title(outputs: MemberOutputs) -> Text:
    data = outputs.data
    targets = np.array(data.class_names)[data.y.astype(int)] if data.n_classes else data.y
    target_label = "class" if data.n_classes else "target"
    return Text(
        f"Point [[number:d]], {target_label} [[truth:{choose_number_format(data.y, 3)}]] "
        "<small>· click another</small>",
        number=IndexedValue(np.arange(len(data.y)), ("pick",), offset=1),
        truth=IndexedValue(targets, ("pick",)),
    )
