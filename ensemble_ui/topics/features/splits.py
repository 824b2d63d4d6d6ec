"""The Features per split tab: ensembles that differ only in `max_features`."""

from dataclasses import dataclass, replace
from math import isqrt
from typing import Any

import numpy as np

from ensemble_core.analysis.inspection import compute_staged_correlation
from ensemble_core.arrays import Floats, Ints
from ensemble_ui.player import (
    Axis,
    Bars,
    IndexedValue,
    Labels,
    Layer,
    LegendEntry,
    Lines,
    Panel,
    Points,
    Scene,
    Segments,
    Text,
)
from ensemble_ui.plots.baseline import Baseline
from ensemble_ui.plots.charts import (
    Curve,
    ErrorMetric,
    build_curves_panel,
    build_round_axis,
    build_value_axis,
)
from ensemble_ui.plots.fitting import compute_losses, fit_estimator
from ensemble_ui.plots.scoring import EvaluationSample, compute_significant_sign
from ensemble_ui.plots.truncation import truncate_names
from ensemble_ui.settings.data import Data
from ensemble_ui.topics.features.model_types import Bagging, RandomForest
from ensemble_ui.topics.features.source import Source, prepare_data
from ensemble_ui.topics.features.summary import Evaluation, build_caption, build_data_panel

WARMUP_TREE_COUNT = 4  # The first stages have extreme metrics, so the axis ranges exclude them.


@dataclass(frozen=True, eq=False)
class ForestResult:
    """One ensemble's metrics after each tree."""

    max_features: int
    label: str
    color: str
    evaluation: Evaluation
    oob_error: Floats
    correlation: Floats
    strength: Floats
    root_counts: Ints  # (T, d): cumulative count of the trees whose root splits on each feature

    @property
    def metrics(self) -> dict[str, np.ndarray]:
        return {
            "test_error": self.evaluation.error,
            "oob_error": self.oob_error,
            "correlation": self.correlation,
            "strength": self.strength,
            "root_features": np.count_nonzero(self.root_counts, axis=1),
        }


def build_scene(
    source: Source, models: list[RandomForest | Bagging], selected_max_features: int, sampling_unit: str
) -> Scene:
    """`models` differ in `max_features`, and one has `selected_max_features`.

    `sampling_unit` is "split" or "tree".
    """
    prepared = prepare_data(source)
    data, d = prepared.data, prepared.data.n_features
    forests = {model.max_features: _evaluate_forest(fit_estimator(model, data), data) for model in models}
    selected, rounds = forests[selected_max_features], models[0].n_estimators

    metrics = {"trees": np.arange(1, rounds + 1)} | selected.metrics | selected.evaluation.metrics
    for prefix, m in (("one", 1), ("sqrt", isqrt(d)), ("all", d)):
        metrics |= {f"{prefix}_{name}": values for name, values in forests[m].metrics.items()}
    sentence, slots = selected.evaluation.describe_test_error(
        f"With <i>m</i> = {selected_max_features} of the {d} features, the"
    )
    results = list(forests.values())
    return Scene(
        rounds=rounds,
        panels=[
            _build_error_panel(results, data, sampling_unit),
            _build_strength_panel(results, data),
            _build_root_feature_panel(results, data),
            _build_score_table(results, data),
            *selected.evaluation.build_confusion_panels(f"Confusion matrix for m = {selected_max_features}"),
            build_data_panel(prepared),
        ],
        grid=["main strength", "main roots"],
        columns="1.25fr 1fr",
        rows="1.35fr 1fr",
        caption=build_caption(
            prepared,
            sentence,
            _describe_comparison(selected if selected_max_features < d else forests[1], forests[d]),
            **slots,
        ),
        unit="Trees:",
        autoplay=True,
        metrics=metrics,
    )


def _evaluate_forest(model: RandomForest | Bagging, data: Data) -> ForestResult:
    m, d, evaluation_set = model.max_features, data.n_features, EvaluationSample.from_data(data)
    assert isinstance(m, int)
    predictions = model.member_predictions(evaluation_set.X)
    errors = (
        (predictions != evaluation_set.y).astype(float) if data.n_classes else predictions - evaluation_set.y
    )
    tree_error = compute_losses(predictions, evaluation_set.y, data).mean(axis=1).cumsum() / np.arange(
        1, len(errors) + 1
    )
    scale = 1.0 if data.n_classes else evaluation_set.y.var() or np.nan
    root_indicators = np.zeros((len(errors), d), dtype=np.intp)
    for t, tree in enumerate(model.estimators_):
        if (root := tree.root()).left is not None:
            root_indicators[t, root.feature] = 1
    label = f"m = {m}" if m < d else f"m = {m} ({'bagging' if model.bootstrap else 'all'})"
    color = {isqrt(d): "accent", 1: "good", d: "gold"}.get(m, "blue")
    return ForestResult(
        m,
        label,
        color,
        Evaluation.from_model(model, data),
        model.staged_oob_error(),
        compute_staged_correlation(errors),
        1 - tree_error / scale,
        root_indicators.cumsum(axis=0),
    )


def _describe_comparison(subset_forest: ForestResult, full_forest: ForestResult) -> str:
    """Compare the final ensembles, so that the sentence is the same in every frame."""
    change = compute_significant_sign(
        full_forest.evaluation.final_losses, subset_forest.evaluation.final_losses
    )
    verdicts = {-1: "is <b>better</b> than", 0: "is not clearly different from", 1: "is <b>worse</b> than"}
    first, second = (forest.label.replace("m =", "<i>m</i> =") for forest in (subset_forest, full_forest))
    return f"After the last tree, {first} {verdicts[change]} {second}."


def _drop_warmup(values: Floats) -> Floats:
    return values[WARMUP_TREE_COUNT:] if len(values) > 3 * WARMUP_TREE_COUNT else values


def _build_error_panel(forests: list[ForestResult], data: Data, sampling_unit: str) -> Panel:
    measure = ErrorMetric.from_data(data)
    curves = [
        Curve(f"{forest.label}, out of bag", forest.oob_error, forest.color, True) for forest in forests
    ]
    curves += [Curve(f"{forest.label}, test", forest.evaluation.error, forest.color) for forest in forests]
    stable_values = [_drop_warmup(np.asarray(curve.values)) for curve in curves]
    y_axis = build_value_axis(measure.name, *stable_values, include_zero=False, format=measure.tick_format)
    legend = [
        *(LegendEntry(forest.label, forest.color, "area") for forest in forests),
        LegendEntry("test", "muted"),
    ]
    if np.isfinite(forests[0].oob_error).any():
        legend.append(LegendEntry("out of bag", "muted", "dash"))
    x_axis = build_round_axis(len(forests[0].oob_error), "number of trees")
    return build_curves_panel(
        "main",
        f"Error when each {sampling_unit} may use m random features",
        curves,
        y_axis,
        x_axis,
        legend=legend,
    )


def _build_strength_panel(forests: list[ForestResult], data: Data) -> Panel:
    correlations = np.transpose([forest.correlation for forest in forests])
    strengths = np.transpose([forest.strength for forest in forests])
    x_axis = _pad_axis(
        build_value_axis("correlation of two trees’ errors", _drop_warmup(correlations), include_zero=False)
    )
    y_axis = _pad_axis(
        build_value_axis(
            "strength (accuracy)" if data.n_classes else "strength (R²)",
            _drop_warmup(strengths),
            include_zero=False,
        )
    )
    colors, labels = [forest.color for forest in forests], [str(forest.max_features) for forest in forests]
    layers = [
        Lines(IndexedValue(correlations), IndexedValue(strengths), "muted", 1.25),
        Points(IndexedValue(correlations), IndexedValue(strengths), colors, size=11),
        Labels(
            IndexedValue(correlations), IndexedValue(strengths), labels, color="paper", size=12, halo=False
        ),
    ]
    y_axis = replace(y_axis, format="~%") if data.n_classes else y_axis
    return Panel("strength", "How accurate and how alike the trees are", x_axis, y_axis, layers)


def _pad_axis(axis: Axis) -> Axis:
    margin = 0.12 * (axis.high - axis.low)
    return replace(axis, low=axis.low - margin, high=axis.high + margin)


def _build_root_feature_panel(forests: list[ForestResult], data: Data) -> Panel:
    """Build one stacked bar per forest, with a segment for each feature that its root nodes use."""
    layers: list[Layer] = []
    names = truncate_names(data.feature_names, 17)
    for row, forest in enumerate(forests):
        sorted_counts = -np.sort(-forest.root_counts, axis=1)
        fractions = sorted_counts / np.maximum(sorted_counts.sum(axis=1, keepdims=True), 1)
        edges, bottom, top = IndexedValue(fractions.cumsum(axis=1), quantized=True), -row - 0.92, -row - 0.56
        descriptions = [
            f"{feature_count} feature{'s' if feature_count > 1 else ''}; {fraction:.0%} use “{names[j]}”"
            if feature_count
            else "no tree has a split"
            for feature_count, fraction, j in zip(
                np.count_nonzero(sorted_counts, axis=1),
                fractions[:, 0],
                forest.root_counts.argmax(axis=1),
                strict=True,
            )
        ]
        layers += [
            Bars(0, IndexedValue(fractions.sum(axis=1)), bottom, top, forest.color),
            Segments(edges, bottom, edges, top, "paper", 1.5),
            Labels(
                0,
                -row - 0.3,
                f"m = {forest.max_features}",
                color=forest.color,
                size=12,
                align="left",
                halo=False,
            ),
            Labels(
                1, -row - 0.3, IndexedValue(descriptions), color="muted", size=12, align="right", halo=False
            ),
        ]
    return Panel(
        "roots",
        "Which feature each tree splits first",
        Axis(None, 0, 1),
        Axis(None, -len(forests), 0),
        layers,
    )


def _build_score_table(forests: list[ForestResult], data: Data) -> Panel:
    number_format = ErrorMetric.from_data(data).format
    column_formats = {"oob_error": number_format, "test_error": number_format, "correlation": ".2f"}
    column_formats["strength"] = ".1%" if data.n_classes else ".2f"
    slots: dict[str, Any] = {"baseline": Baseline.from_data(data).error}
    rows = ""
    for i, forest in enumerate(forests):
        cells = "".join(
            f"<td>[[{name}{i}:{number_format}]]</td>" for name, number_format in column_formats.items()
        )
        rows += f'<tr><th data-tone="color{i}">{forest.label}</th>{cells}</tr>'
        slots |= {
            f"{name}{i}": IndexedValue(values)
            for name, values in forest.metrics.items()
            if name in column_formats
        }
        slots[f"color{i}"] = forest.color
    strength = "accuracy" if data.n_classes else "R² (1 for a perfect fit, and 0 for predicting the mean)"
    table = (
        '<table width="100%"><tr><th></th><th>out-of-bag error</th><th>test error</th><th>correlation</th>'
        f"<th>strength</th></tr>{rows}<tr><th>baseline</th><td></td><td>[[baseline:{number_format}]]</td><td></td>"
        f"<td></td></tr></table><p><small>Strength is the average single tree’s {strength} on the test "
        "rows.</small></p>"
    )
    return Panel("scores", "Scores", text=Text(table, "none", **slots))
