"""The Stacking and Data leakage tabs: a meta-learner fitted to out-of-fold or in-sample predictions."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ensemble_core.arrays import Floats
from ensemble_core.methods.committee import LAST_STAGE
from ensemble_core.methods.stacking import Stacking
from ensemble_ui.player import (
    Axis,
    Bars,
    ByPhase,
    IndexedValue,
    Labels,
    Layer,
    LegendEntry,
    Panel,
    Scene,
    Text,
    Value,
)
from ensemble_ui.plots.charts import ErrorMetric, build_metric_tiles
from ensemble_ui.plots.data_plot import DataPlot
from ensemble_ui.plots.scoring import compute_significant_sign
from ensemble_ui.settings.data import Data
from ensemble_ui.topics.voting.flow import build_selection_marker, mark_selected_point
from ensemble_ui.topics.voting.meta_plot import MetaAxes, MetaPlot
from ensemble_ui.topics.voting.outputs import MemberOutputs, compute_losses_from_scores, make_folds

LAYOUT: dict[str, Any] = {
    "grid": ["main figures figures", "main data trust"],
    "columns": "var(--square) minmax(0, 2fr) minmax(0, 1fr)",
    "rows": "auto 1fr",
}


def build_stacking_scene(model: Stacking, data: Data, axes: MetaAxes) -> Scene:
    """Show one round per fold, then a final round in which the meta-learner is fitted."""
    outputs = MemberOutputs.from_members(model.estimators, data, model.cv)
    plot, meta_plot = DataPlot(data), MetaPlot(outputs, axes)
    rule, measure = (
        model.fit_rule(outputs.held_out, data.X, data.y, data.n_classes),
        ErrorMetric.from_data(data),
    )
    stacked, influence = outputs.combine_scores(rule, LAST_STAGE), rule.trust(outputs.held_out, data.X)
    folds = make_folds(data, model.cv)
    round_count = len(folds) + 1
    held_out = np.zeros((round_count, len(data.y)), bool)
    for fold, (_, held_out_rows) in enumerate(folds):
        held_out[fold, held_out_rows] = True
    is_predicted = held_out.cumsum(axis=0)
    is_last_round = np.arange(round_count) == len(folds)
    surface_alpha = IndexedValue(is_last_round.astype(float))

    x, y = meta_plot.compute_coordinates(outputs.held_out)
    layers = [
        meta_plot.build_surface(rule, alpha=surface_alpha),
        *build_selection_marker(IndexedValue(x, ("pick",)), IndexedValue(y, ("pick",)), plot.point_size + 6),
        meta_plot.build_points(
            x,
            y,
            data.y,
            size=plot.point_size,
            weight=IndexedValue(is_predicted),
            hollow=IndexedValue(held_out),
        ),
    ]
    main_panel = meta_plot.build_panel(
        "The meta-learner's training set",
        layers,
        [LegendEntry("held out now", "muted", "hollow")],
        pointer=replace(plot.build_pointer(follow=True), x=x, y=y),
    )
    markers = [
        *mark_selected_point(plot, plot.point_size + 3),
        plot.build_training_points(size=0.75 * plot.point_size, hollow=IndexedValue(held_out)),
    ]
    data_layers = plot.stack_layers(
        plot.draw_prediction(stacked.build_prediction_surface(), stage=0, alpha=surface_alpha), *markers
    )
    title = Text(
        "[[title]]",
        title=IndexedValue([*(f"Fold {k} is held out" for k in range(1, round_count)), "The stacked model"]),
    )

    sample_name, error = ("test", stacked.test_error) if data.has_test else ("training", stacked.train_error)
    best_member = int(outputs.cross_validation_error.argmin())
    best_member_error = (outputs.test_error if data.has_test else outputs.train_error)[best_member]
    tile_values = {
        "Points predicted": (IndexedValue(is_predicted.sum(axis=1)), "d"),
        f"{outputs.titles[best_member]} alone, {sample_name} error": (best_member_error, measure.format),
        f"Stacked, {sample_name} error": (
            IndexedValue(np.where(is_last_round, error[0], np.nan)),
            measure.format,
        ),
    }
    sentences = [
        f"The base learners are trained on {len(train_rows)} points, and predict the other "
        f"{len(held_out_rows)}. Their predictions are the coordinates in the large plot."
        for train_rows, held_out_rows in folds
    ]
    sentences.append(
        "The meta-learner is trained on these predictions. The base learners are trained again on all points."
    )
    constant_metrics = {
        "train_error": stacked.train_error[0],
        "test_error": stacked.test_error[0],
        "best_member_test_error": outputs.test_error[best_member],
    } | _key_by_member("trust", outputs, influence)
    return Scene(
        rounds=round_count,
        panels=[
            main_panel,
            Panel("figures", "", text=build_metric_tiles(tile_values, "–")),
            plot.build_panel("data", title, data_layers, pointer=plot.build_pointer(follow=True)),
            _build_influence_panel(outputs, [(influence, "accent", surface_alpha)]),
        ],
        caption=Text("<p>[[sentence]]</p>", sentence=IndexedValue(sentences)),
        unit="Step",
        autoplay=True,
        pick=outputs.find_max_variance_point(),
        metrics={"points_predicted": is_predicted.sum(axis=1)}
        | {name: np.full(round_count, value) for name, value in constant_metrics.items()},
        **LAYOUT,
    )


def build_leakage_scene(model: Stacking, data: Data, axes: MetaAxes) -> Scene:
    """Show the out-of-fold meta-learner, then the in-sample one, then the latter on the test points."""
    outputs = MemberOutputs.from_members(model.estimators, data, model.cv)
    plot, meta_plot = DataPlot(data), MetaPlot(outputs, axes)
    rules = [
        model.fit_rule(inputs, data.X, data.y, data.n_classes) for inputs in (outputs.held_out, outputs.train)
    ]
    out_of_fold, in_sample = (outputs.combine_scores(rule, LAST_STAGE) for rule in rules)
    influences = [rules[0].trust(outputs.held_out, data.X), rules[1].trust(outputs.train, data.X)]
    phase_count = 3 if data.has_test else 2

    def select_by_phase(first: Value, later: Value) -> Value:
        return ByPhase((first, later, later)[:phase_count])

    x, y = map(
        select_by_phase,
        meta_plot.compute_coordinates(outputs.held_out),
        meta_plot.compute_coordinates(outputs.train),
        strict=True,
    )
    layers: list[Layer] = [
        meta_plot.build_surface(rules[0], phases=(0,)),
        meta_plot.build_surface(rules[1], phases=(1, 2)),
        meta_plot.build_points(x, y, data.y, size=plot.point_size, phases=(0, 1)),
    ]
    extra_legend = []
    if data.has_test:
        mistakes = in_sample.test[0].argmax(axis=1) != data.y_test if data.n_classes else False
        coordinates = meta_plot.compute_coordinates(outputs.test)
        layers.append(
            meta_plot.build_points(
                *coordinates, data.y_test, size=3.5, hollow=True, outline=mistakes, phases=(2,)
            )
        )
        extra_legend.append(LegendEntry("test", "muted", "hollow"))
        if data.n_classes:
            extra_legend.append(LegendEntry("mistake", "muted", "outline"))
    warning = '<span data-tone="tone">Leakage: {}</span>'
    titles = (
        "Correct: out-of-fold predictions",
        Text(warning.format("in-sample predictions"), tone="bad"),
        Text(warning.format("the result on test points"), tone="bad"),
    )
    points = plot.build_training_points(size=0.6 * plot.point_size)
    prediction_layers = [
        plot.draw_prediction(out_of_fold.build_prediction_surface(), stage=0, phases=(0,)),
        plot.draw_prediction(
            in_sample.build_prediction_surface(), stage=0, color="bad", width=2.0, phases=(1, 2)
        ),
    ]
    errors = {
        "honest_train_error": out_of_fold.train_error[0],
        "honest_test_error": out_of_fold.test_error[0],
        "leaky_train_error": in_sample.train_error[0],
        "leaky_test_error": in_sample.test_error[0],
    }
    change_sign = compute_significant_sign(
        *(
            compute_losses_from_scores(scores.test[0], data.y_test, data)
            for scores in (out_of_fold, in_sample)
        )
    )
    influence_metrics = _key_by_member("honest_trust", outputs, influences[0])
    influence_metrics |= _key_by_member("leaky_trust", outputs, influences[1])
    return Scene(
        rounds=1,
        panels=[
            meta_plot.build_panel(ByPhase(titles[:phase_count]), layers, extra_legend),
            Panel("figures", "", text=_build_error_table(ErrorMetric.from_data(data), errors)),
            plot.build_panel(
                "data",
                select_by_phase("Without leakage", "With leakage"),
                [points, *prediction_layers] if data.is_curve else [*prediction_layers, points],
            ),
            _build_influence_panel(
                outputs,
                [(influences[0], "accent", 1.0), (influences[1], "bad", select_by_phase(0.0, 1.0))],
                [LegendEntry("correct", "accent", "area"), LegendEntry("leakage", "bad", "area")],
            ),
        ],
        caption=ByPhase(_build_leakage_captions(outputs, influences, errors, change_sign)[:phase_count]),
        phases=["Correct: out of fold", "Leakage: in sample", "Test both"][:phase_count],
        unit="Leakage",
        round_names=["demonstration"],
        metrics={name: [value] for name, value in (errors | influence_metrics).items()},
        **LAYOUT,
    )


def _key_by_member(prefix: str, outputs: MemberOutputs, values: Floats) -> dict[str, float]:
    return {f"{prefix}_{member_id}": value for member_id, value in zip(outputs.ids, values, strict=True)}


def _build_influence_panel(
    outputs: MemberOutputs, series: Sequence[tuple[Floats, str, Value]], legend: Sequence[LegendEntry] = ()
) -> Panel:
    """Draw one bar below each member's title for each (fractions, color, alpha) in `series`."""
    rows, height = np.arange(len(outputs.ids), dtype=float), 0.5 / max(len(series), 1.5)
    layers: list[Layer] = [Labels(0.02, rows + 0.2, outputs.titles, align="left")]
    for i, (fractions, color, alpha) in enumerate(series):
        top = rows + 0.4 + i * height
        layers += [
            Bars(0, fractions, top, top + 0.9 * height, color, alpha=alpha),
            Labels(fractions, top + height / 2, fractions, ".0%", color, 12, "left", (4, 0), alpha=alpha),
        ]
    x = Axis("share", 0, 1.25, ticks={0: "0", 0.5: "50%", 1: "100%"})
    return Panel("trust", "Learner influence", x, Axis(None, len(rows), 0), layers, legend=legend)


def _build_error_table(measure: ErrorMetric, errors: Mapping[str, float]) -> Text:
    rows = "".join(
        f'<tr><td data-tone="{prefix}"><b>{label}</b></td><td>[[{prefix}_train_error:{measure.format}]]</td>'
        f"<td><b>[[{prefix}_test_error:{measure.format}]]</b></td></tr>"
        for prefix, label in (("honest", "Without leakage"), ("leaky", "With leakage"))
    )
    header = f"<tr><th>{measure.name.capitalize()}</th><th>training</th><th>test</th></tr>"
    table = f'<table style="width: 100%; font-size: 1.15em">{header}{rows}</table>'
    return Text(table, "none", honest="accent", leaky="bad", **errors)


def _build_leakage_captions(
    outputs: MemberOutputs, influences: Sequence[Floats], errors: Mapping[str, float], change_sign: int
) -> tuple[Text, ...]:
    format_spec, t = ErrorMetric.from_data(outputs.data).format, int((influences[1] - influences[0]).argmax())
    conclusions = {
        1: "Leakage makes the model clearly worse.",
        0: "Any difference here is small enough to be due to chance.",
        -1: "Here the model with leakage happens to do better.",
    }
    slots: dict[str, Any] = {
        "name": outputs.titles[t],
        "validation": outputs.cross_validation_error[t],
        "training": outputs.train_error[t],
        "honest": influences[0][t],
        "leaky": influences[1][t],
        "moral": conclusions[change_sign],
        **errors,
    }
    templates = (
        "<p>Each point is predicted by base learners that were not trained on it.</p>"
        f"<p><b>[[name]]</b> has an error of [[validation:{format_spec}]] here, and [[honest:.0%]] of "
        f"the influence.</p>",
        "<p>Now the base learners predict the same points that they were trained on.</p>"
        f"<p><b>[[name]]</b> has an error of [[training:{format_spec}]] here, and [[leaky:.0%]] of the "
        f"influence.</p>",
        "<p>No base learner was trained on the test points, so these are like the out-of-fold points.</p>"
        f"<p>The test error is <b>[[leaky_test_error:{format_spec}]]</b> with leakage, and "
        f"[[honest_test_error:{format_spec}]] without it. [[moral]]</p>",
    )
    return tuple(Text(template, **slots) for template in templates)
