"""Margineantu and Dietterich's kappa–error diagram: a point for each pair of members."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ensemble_core.analysis import all_pairs, average_over_pairs
from ensemble_core.arrays import Floats
from ensemble_core.methods.base import StagedVotingClassifier
from ensemble_ui.player import IndexedValue, Labels, Layer, LegendEntry, Panel, Points, Scene, Text
from ensemble_ui.plots.charts import Curve, build_curves_panel, build_round_axis, build_value_axis
from ensemble_ui.plots.fitting import describe_early_stop, fit_estimator
from ensemble_ui.plots.scoring import EvaluationSample
from ensemble_ui.settings.data import Data

METHOD_STYLES = {
    "bagging": ("Bagging", "accent"),
    "forest": ("Random forest", "good"),
    "adaboost": ("AdaBoost", "gold"),
}
COLUMN_FORMATS = {"kappa": ".2f", "member_error": ".1%", "ensemble_error": ".1%"}
MAX_VISIBLE_PAIRS = 600  # per method; the means use all pairs


@dataclass(frozen=True, eq=False)
class KappaSetup:
    data: Data
    models: Mapping[str, StagedVotingClassifier]  # with the same keys as METHOD_STYLES
    rounds: int


def build_scene(setup: KappaSetup) -> Scene:
    evaluation_set, member_counts = EvaluationSample.from_data(setup.data), np.arange(1.0, setup.rounds + 1)
    pair_layers: list[Points] = []
    mean_layers: list[Layer] = []
    metrics: dict[str, Floats] = {"members": member_counts}
    notes = []
    for shape, (name, (title, color)) in enumerate(METHOD_STYLES.items()):
        model = fit_estimator(setup.models[name], setup.data)
        labels = model.member_predictions(evaluation_set.X)
        kappa, errors, T = all_pairs(labels).kappa, (labels != evaluation_set.y).mean(axis=1), len(labels)
        mean_kappa, undefined_counts = average_over_pairs(kappa)
        member_error = errors.cumsum() / member_counts[:T]
        ensemble_error = np.array(
            [
                (predictions != evaluation_set.y).mean()
                for predictions in model.staged_predict(evaluation_set.X)
            ]
        )
        for column, values in zip(COLUMN_FORMATS, (mean_kappa, member_error, ensemble_error), strict=True):
            metrics[f"{name}_{column}"] = np.pad(values, (0, setup.rounds - T), "edge")

        second_indices, first_indices = np.tril_indices(T, -1)
        visible_pairs = np.random.default_rng(0).permutation(len(second_indices))[:MAX_VISIBLE_PAIRS]
        second_indices, first_indices = second_indices[visible_pairs], first_indices[visible_pairs]
        is_visible = IndexedValue(second_indices <= np.arange(T)[:, None])
        pair_error = (errors[second_indices] + errors[first_indices]) / 2
        pair_layers.append(
            Points(kappa[second_indices, first_indices], pair_error, color, shape, 3, is_visible, alpha=0.5)
        )
        x, y = IndexedValue(mean_kappa), IndexedValue(member_error)
        mean_layers += [
            Points(x, y, color, shape, 7, outline=True),
            Labels(x, y, title, size=15, offset=(0, 22 if shape else -22)),
        ]
        if undefined_counts[-1]:
            notes.append(f"{title}: κ is undefined for {undefined_counts[-1]} pairs, which are left out.")
        notes.append(describe_early_stop(model, setup.data))

    kappa_axis = build_value_axis(
        "← more diverse · κ of a pair · more alike →",
        0,
        1,
        *(pair_layer.x for pair_layer in pair_layers),
        include_zero=False,
    )
    pair_error_axis = build_value_axis(
        f"the pair’s mean {evaluation_set.name} error",
        *(pair_layer.y for pair_layer in pair_layers),
        format="~%",
    )
    legend = [
        LegendEntry(title, color, "point", shape)
        for shape, (title, color) in enumerate(METHOD_STYLES.values())
    ]
    legend.append(LegendEntry("mean of all pairs", "muted", "outline"))
    layers = [*(layer for layer in pair_layers if len(layer.x)), *mean_layers]
    curves = [
        Curve(title, metrics[f"{name}_ensemble_error"], color)
        for name, (title, color) in METHOD_STYLES.items()
    ]
    ensemble_error_axis = build_value_axis("error rate", *(curve.values for curve in curves), format="~%")
    return Scene(
        rounds=setup.rounds,
        panels=[
            Panel(
                "main", "One point for each pair of trees", kappa_axis, pair_error_axis, layers, legend=legend
            ),
            Panel("table", "", text=_build_summary_table(metrics)),
            build_curves_panel(
                "curves",
                "Ensemble error",
                curves,
                ensemble_error_axis,
                build_round_axis(setup.rounds, "number of trees"),
            ),
        ],
        grid=["main table", "main curves"],
        columns="1.4fr 1fr",
        rows="auto 1fr",
        caption=Text(
            "<p>The best pairs are at the bottom left. They are accurate, and they disagree with "
            "each other.</p>"
            "<p><small>[[notes]]</small></p>",
            notes=" ".join(notes),
        ),
        unit="Trees:",
        autoplay=True,
        metrics=metrics,
    )


def _build_summary_table(metrics: Mapping[str, Floats]) -> Text:
    rows = "".join(
        f'<tr><th data-tone="{name}">{title}</th>'
        + "".join(
            f"<td>[[{name}_{column}:{number_format}]]</td>"
            for column, number_format in COLUMN_FORMATS.items()
        )
        + "</tr>"
        for name, (title, _) in METHOD_STYLES.items()
    )
    header = "<tr><th></th><th>mean κ</th><th>tree error</th><th>ensemble error</th></tr>"
    slots: dict[str, Any] = {name: IndexedValue(values) for name, values in metrics.items()}
    return Text(
        f'<table width="100%">{header}{rows}</table>',
        **slots | {name: METHOD_STYLES[name][1] for name in METHOD_STYLES},
    )
