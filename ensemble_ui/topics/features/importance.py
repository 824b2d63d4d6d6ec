"""The Importance tab: impurity and permutation importance, with optional id and duplicate columns."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import stdtrit

from ensemble_core.analysis.inspection import (
    Importance,
    staged_impurity_importance,
    staged_permutation_importance,
)
from ensemble_core.arrays import Floats
from ensemble_core.data.wide import append_features
from ensemble_tables import write_csv
from ensemble_ui.player import (
    Axis,
    Bars,
    IndexedValue,
    Labels,
    Layer,
    LegendEntry,
    NearestPoint,
    Panel,
    Scene,
    Segments,
    Text,
    Value,
)
from ensemble_ui.plots.charts import ErrorMetric, build_value_axis
from ensemble_ui.plots.fitting import fit_estimator
from ensemble_ui.plots.scoring import EvaluationSample
from ensemble_ui.plots.truncation import estimate_name_width, truncate_names, truncate_to_width
from ensemble_ui.settings.data import Data
from ensemble_ui.topics.features.model_types import RandomForest
from ensemble_ui.topics.features.source import Source, prepare_data
from ensemble_ui.topics.features.summary import Evaluation, build_caption, build_data_panel

MAX_PERMUTED_ROWS = 500  # test rows × repeats, per column
MAX_REPEATS = 5
MAX_BARS = 12
RANDOM_ID_NAME = "random id"
ROLE_COLORS = {"id": "bad", "original": "gold", "copy": "gold"}


def build_scene(source: Source, forest: RandomForest, add_random_id: bool, add_duplicate: bool) -> Scene:
    prepared = prepare_data(source)
    data = prepared.data
    indices_by_role: dict[str, int] = {}  # column indices, with keys from ROLE_COLORS
    if add_random_id:
        indices_by_role["id"] = data.n_features
        ids = np.random.default_rng((data.seed, 3)).permutation(len(data.y) + len(data.y_test))[:, None]
        data = _append_column(data, RANDOM_ID_NAME, *np.split(ids.astype(float), [len(data.y)]))
    metrics: dict[str, Any] = {"trees": np.arange(1, forest.n_estimators + 1)}
    if add_duplicate:
        model_without_copy = fit_estimator(forest, data)
        impurity_without_copy = staged_impurity_importance(model_without_copy)
        j = int(impurity_without_copy[-1, : source.n_features].argmax())
        indices_by_role |= {"original": j, "copy": data.n_features}
        metrics["copied_column"] = np.full(len(impurity_without_copy), j + 1)
        metrics["impurity_before"] = impurity_without_copy[:, j]
        metrics["permutation_before"] = _compute_permutation_importance(model_without_copy, data, [j])[
            0
        ].mean[:, 0]
        data = _append_column(
            data, _format_copy_name(data.feature_names[j]), data.X[:, [j]], data.X_test[:, [j]]
        )

    model = fit_estimator(forest, data)
    impurity = staged_impurity_importance(model)
    (permutation, margin) = _compute_permutation_importance(model, data)
    evaluation = Evaluation.from_model(model, data)
    metrics |= evaluation.metrics
    for name, j in ({str(j + 1): j for j in range(source.n_features)} | indices_by_role).items():
        metrics[f"impurity_{name}"], metrics[f"permutation_{name}"] = impurity[:, j], permutation.mean[:, j]

    sentence, slots = evaluation.describe_test_error("The forest’s")
    description, description_slots = _describe_importances(
        metrics, data, indices_by_role, impurity[-1], permutation.mean[-1], margin[-1]
    )
    visible_indices = _select_visible_columns(
        impurity[-1], permutation.mean[-1], list(indices_by_role.values())
    )
    if len(visible_indices) < data.n_features:
        sentence += f" The bars show {len(visible_indices)} of the {data.n_features} columns."
    return Scene(
        rounds=len(impurity),
        panels=[
            *_build_importance_panels(
                data,
                visible_indices,
                indices_by_role,
                impurity[:, visible_indices],
                permutation.mean[:, visible_indices],
                margin[:, visible_indices],
            ),
            *evaluation.build_confusion_panels(),
            build_data_panel(replace(prepared, data=data)),
        ],
        grid=["main permutation"],
        columns="1fr 1fr",
        caption=build_caption(prepared, description, sentence, **slots | description_slots),
        unit="Trees:",
        autoplay=True,
        metrics=metrics,
    )


def write_importance_csv(metrics: Mapping[str, Any], names: Sequence[str]) -> bytes:
    """Return a CSV file with one row per feature, which holds its importances after the last tree."""
    columns = {str(j + 1): name for j, name in enumerate(names)}
    if "impurity_id" in metrics:
        columns["id"] = RANDOM_ID_NAME
    if "copied_column" in metrics:
        columns["copy"] = _format_copy_name(names[int(metrics["copied_column"][-1]) - 1])
    return write_csv(
        {"column": list(columns.values())}
        | {
            measure: [metrics[f"{measure}_{j}"][-1] for j in columns]
            for measure in ("impurity", "permutation")
        }
    )


def compute_repeat_count(row_count: int) -> int:
    """Return the number of permutations per column. A small `row_count` needs more, and each is cheaper."""
    return min(MAX_PERMUTED_ROWS // row_count, MAX_REPEATS)


def _format_copy_name(name: str) -> str:
    return f"copy of {name}"


def _append_column(data: Data, name: str, train_column: Floats, test_column: Floats) -> Data:
    return replace(append_features(data, (name,), train_column, test_column), key=(*data.key, name))


def _compute_permutation_importance(
    model: RandomForest, data: Data, feature_indices: list[int] | None = None
) -> tuple[Importance, Floats]:
    """Return the importances on the test rows, and the half-widths of their 95% confidence intervals."""
    evaluation_set, rng = (
        EvaluationSample.from_data(data, MAX_PERMUTED_ROWS),
        np.random.default_rng((data.seed, 4)),
    )
    n = len(evaluation_set.y)
    permutations = np.array([rng.permutation(n) for _ in range(compute_repeat_count(n))])
    importance = staged_permutation_importance(
        model, evaluation_set.X, evaluation_set.y, permutations, feature_indices
    )
    return importance, stdtrit(max(n - 1, 1), 0.975) * importance.standard_error


def _select_visible_columns(impurity: Floats, permutation: Floats, required_indices: list[int]) -> list[int]:
    """Return the indices of the top columns by either measure, sorted by descending `impurity`.

    `required_indices` are always included.
    """
    ranks = np.minimum(
        *(np.argsort(np.argsort(-values, kind="stable")) for values in (impurity, permutation))
    )
    ranks[required_indices] = -1
    return sorted(np.argsort(ranks, kind="stable")[:MAX_BARS].tolist(), key=lambda j: -impurity[j])


def _describe_importances(
    metrics: Mapping[str, Any],
    data: Data,
    indices_by_role: Mapping[str, int],
    impurity: Floats,
    permutation: Floats,
    margin: Floats,
) -> tuple[str, dict[str, Value]]:
    """Return caption sentences about the final forest, and their slots."""
    number_format, sentences = ErrorMetric.from_data(data).format, []
    slots: dict[str, Value] = {}
    if "id" in indices_by_role:
        j = indices_by_role["id"]
        outranked_count = np.count_nonzero(impurity[:j] < impurity[j])
        permutation_verdict = (
            "is not clearly different from 0"
            if abs(permutation[j]) <= margin[j]
            else "differs from 0 by chance"
        )
        sentences.append(
            f"In the finished forest, the <b>random id</b> gets {impurity[j]:.1%} of the impurity "
            f"importance, which outranks {outranked_count} of the {j} other columns. "
            f"Its permutation importance {permutation_verdict}."
        )
    if "copy" in indices_by_role:
        sentences.append(
            "With a copy, the permutation importance of <b>[[copied]]</b> goes from "
            f"<b>[[before:{number_format}]]</b> to <b>[[after:{number_format}]]</b>, "
            "and its impurity importance from [[share_before:.0%]] to [[share_after:.0%]]."
        )
        slots |= {
            "copied": truncate_to_width(data.feature_names[indices_by_role["original"]], 30),
            "before": IndexedValue(metrics["permutation_before"]),
            "after": IndexedValue(metrics["permutation_original"]),
            "share_before": IndexedValue(metrics["impurity_before"]),
            "share_after": IndexedValue(metrics["impurity_original"]),
        }
    if not indices_by_role:
        significant_count = np.count_nonzero(permutation > margin)
        sentences.append(
            "In the finished forest, shuffling clearly raises the test error for "
            f"<b>{significant_count} of the {len(impurity)}</b> columns."
        )
        if not significant_count:
            sentences.append("Columns that repeat each other’s information can each look useless.")
    return " ".join(sentences), slots


def _build_importance_panels(
    data: Data,
    visible_indices: list[int],
    indices_by_role: Mapping[str, int],
    impurity: Floats,
    permutation: Floats,
    margin: Floats,
) -> list[Panel]:
    measure, bar_positions = ErrorMetric.from_data(data), -np.arange(len(visible_indices), dtype=float)
    names = truncate_names([data.feature_names[j] for j in visible_indices], 22)
    ticks = dict(zip(bar_positions.tolist(), names, strict=True))
    axis_margin = 16 + round(6.2 * max(map(estimate_name_width, names)))
    y_axis = Axis("", bar_positions[-1] - 0.6, 0.6, ticks=ticks, grid=False, margin=axis_margin)
    colors_by_index = {j: ROLE_COLORS[name] for name, j in indices_by_role.items()}
    colors = [colors_by_index.get(j, "accent") for j in visible_indices]
    tooltip = Text(
        f"<b>[[name]]</b><br>impurity: [[share:.1%]]<br>permutation: [[rise:{measure.format}]] "
        f"± [[margin:{measure.format}]]",
        name=IndexedValue(truncate_names([data.feature_names[j] for j in visible_indices], 44), ("pick",)),
        share=IndexedValue(impurity, ("round", "pick")),
        rise=IndexedValue(permutation, ("round", "pick")),
        margin=IndexedValue(margin, ("round", "pick")),
    )

    def build_bar_panel(
        area: str, title: str, x_axis: Axis, values: Floats, legend: list[LegendEntry], *extra_layers: Layer
    ) -> Panel:
        layers = [
            Bars(0, IndexedValue(values), bar_positions - 0.36, bar_positions + 0.36, colors),
            *extra_layers,
        ]
        return Panel(
            area,
            title,
            x_axis,
            y_axis,
            layers,
            legend,
            NearestPoint(IndexedValue(values), bar_positions, tooltip),
        )

    # Exclude the first fifth of the stages from the axis ranges, because their values are extreme.
    stable_stages = slice(len(permutation) // 5, None)
    low, high = permutation - margin, permutation + margin
    impurity_axis = build_value_axis(
        "share of the fall in impurity", 1.2 * impurity[stable_stages], format="~%"
    )
    permutation_axis = build_value_axis(
        f"rise in {measure.name}", low[stable_stages], high[stable_stages], format=measure.tick_format
    )
    legend = [LegendEntry("on the training rows", "accent", "area")]
    legend += [LegendEntry("random id", "bad", "area")] if "id" in indices_by_role else []
    legend += [LegendEntry("duplicates", "gold", "area")] if "copy" in indices_by_role else []
    value_labels = Labels(
        IndexedValue(impurity), bar_positions, IndexedValue(impurity), ".1%", "muted", 12, "left", (5, 0)
    )
    return [
        build_bar_panel("main", "Impurity importance", impurity_axis, impurity, legend, value_labels),
        build_bar_panel(
            "permutation",
            "Permutation importance",
            permutation_axis,
            permutation,
            [LegendEntry("on the test rows", "accent", "area"), LegendEntry("95% interval", "ink")],
            Segments(0, y_axis.low, 0, y_axis.high, "muted"),
            Segments(IndexedValue(low), bar_positions, IndexedValue(high), bar_positions, "ink", 1.5),
        ),
    ]
