"""The captions of bagging: for each phase, a sentence and a formula with its values substituted."""

import numpy as np

from ensemble_ui.player import ByPhase, IndexedValue, Value
from ensemble_ui.player.equations import choose_number_format, format_equation, remove_rounding_error
from ensemble_ui.player.text import truncate_name
from ensemble_ui.plots.charts import ErrorMetric
from ensemble_ui.plots.phases import CaptionTemplate, build_phase_caption
from ensemble_ui.topics.bagging.metrics import BaggingMetrics, Forest


def build_captions(run: BaggingMetrics) -> ByPhase:
    model, data = run.model, run.data
    slots: dict[str, Value] = {name: IndexedValue(values) for name, values in run.metrics.items()}
    counts = model.sample_counts_
    oob_loss, in_bag_loss = (
        np.einsum("tn,tn->t", run.member_losses, multiplicity, dtype=float)
        for multiplicity in (counts == 0, counts)
    )
    slots |= {
        "t": run.plot.round_number,
        "n": run.plot.total_point_count,
        "draws": run.sample_size,
        "out": IndexedValue(run.oob_counts),
        "feature": IndexedValue(
            [truncate_name(data.feature_names[feature], 24) for feature in model.estimators_features_[:, 0]]
        ),
        "own_train": IndexedValue(in_bag_loss / run.sample_size),
        "own_oob": IndexedValue(oob_loss / np.where(run.oob_counts, run.oob_counts, np.nan)),
    }
    if data.n_classes:
        slots["winner"] = IndexedValue(
            [truncate_name(data.class_names[k], 16) for k in run.ensemble_predictions.argmax(axis=1)]
        )
        second_highest, highest = np.sort(run.ensemble_predictions)[:, -2:].T
        slots["leads"] = IndexedValue(
            np.where(np.isclose(highest, second_highest), "ties for the lead", "leads")
        )
        prediction = highest
    else:
        prediction = remove_rounding_error(run.ensemble_predictions, np.abs(data.y).max())
    slots["mean"] = IndexedValue(prediction)
    slots["total"] = IndexedValue(prediction * np.arange(1, run.round_count + 1))
    return ByPhase(
        tuple(
            build_phase_caption(*describe_phase(run), slots)
            for describe_phase in (_describe_sampling, _describe_fit, _describe_addition)
        )
    )


def _describe_sampling(run: BaggingMetrics) -> CaptionTemplate:
    feature_note = ", and only the feature <b>[[feature]]</b>" if run.has_feature_subsets else ""
    if not run.oob_probability:
        if isinstance(run.model, Forest):
            explanation = "The trees differ because their splits are drawn at random."
        elif run.has_feature_subsets:
            explanation = "There are two features, so there can be only two different base learners."
        else:
            explanation = "Every base learner gets the same data."
        return (
            f"<b>Base learner [[t:d]]</b> gets all [[n:d]] points{feature_note}. No point is out of bag.",
            explanation,
        )
    preposition, oob_expression = (
        ("with", "(1 - 1 / n) ** draws") if run.model.bootstrap else ("without", "1 - draws / n")
    )
    is_full_bootstrap = run.model.bootstrap and run.sample_size == run.plot.total_point_count
    limit_note = r". For large $n$ it nears $1/e \approx 0.368$" if is_full_bootstrap else ""
    return (
        f"<b>Base learner [[t:d]]</b> gets [[draws:d]] points, drawn {preposition} replacement"
        f"{feature_note}. The <b>[[out:d]]</b> points that are never drawn are <b>out of bag</b>.",
        f"Their share is ${format_equation('out / n', 'oob_share:.3f')}$. "
        f"The expected share is ${format_equation(oob_expression, 'expected_oob_share:.3f')}${limit_note}.",
    )


def _format_errors(run: BaggingMetrics, descriptions: dict[str, str]) -> str:
    """Join the errors that `run` has into one phrase. `descriptions` maps a slot name to its suffix."""
    format_spec = ErrorMetric.from_data(run.data).format
    absent = set() if run.data.has_test else {"member_error", "test_error"}
    absent |= set() if run.oob_probability else {"own_oob", "oob_error"}
    *others, last = (
        f"<b>[[{name}:{format_spec}]]</b> {description}"
        for name, description in descriptions.items()
        if name not in absent
    )
    return f"{', '.join(others)} and {last}" if others else last


def _describe_fit(run: BaggingMetrics) -> CaptionTemplate:
    model = run.model
    sentence = "The base learner is trained on this sample only."
    if model.bootstrap:
        sentence += " A point that is drawn twice counts twice."
    if isinstance(model, Forest) and model.max_features == 1 and run.data.n_features > 1:
        sentence += " Each split may use only one feature, drawn at random."
    errors = {"own_train": "on its sample", "own_oob": "out of bag", "member_error": "on the test set"}
    return sentence, f"Its {ErrorMetric.from_data(run.data).name} is {_format_errors(run, errors)}."


def _describe_addition(run: BaggingMetrics) -> CaptionTemplate:
    errors = {
        "train_error": "on the training set",
        "oob_error": "out of bag",
        "test_error": "on the test set",
    }
    if not run.data.n_classes:
        mean = format_equation("total / t", f"mean:{choose_number_format(run.data.y)}")
        rule = rf"the mean prediction is $\Sigma\, G_t(x) \,/\, T = {mean}$"
    elif run.has_soft_votes:
        rule = "<b>[[winner]]</b> [[leads]] under soft voting, with mean probability "
        rule += f"${format_equation('total / t', 'mean:.3f')}$"
    else:
        rule = "<b>[[winner]]</b> [[leads]] with [[total:d]] of [[t:d]] votes"
    return (
        f"The ensemble's {ErrorMetric.from_data(run.data).name} is {_format_errors(run, errors)}.",
        f"At the cross, {rule}. Click a plot to move the cross.",
    )
