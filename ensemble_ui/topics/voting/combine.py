"""The Combine tab. Each round shows one added member, then the updated ensemble under any combiner."""

from dataclasses import replace
from typing import Any

import numpy as np

from ensemble_core.arrays import Floats
from ensemble_core.methods.blending import LocalVote
from ensemble_core.methods.committee_model import Committee
from ensemble_core.methods.stacking import MetaLearnerRule
from ensemble_core.methods.voting import Vote
from ensemble_ui.player import (
    ByPhase,
    Disagreement,
    IndexedValue,
    Layer,
    LegendEntry,
    Lines,
    Panel,
    Points,
    Scene,
    Surface,
    Text,
    Value,
)
from ensemble_ui.plots.charts import (
    Curve,
    ErrorMetric,
    build_curves_panel,
    build_round_axis,
    build_value_axis,
)
from ensemble_ui.plots.data_plot import DataPlot
from ensemble_ui.plots.prediction_surface import PredictionSurface
from ensemble_ui.settings.combining import build_combiner_choice
from ensemble_ui.settings.data import Data
from ensemble_ui.topics.voting import flow
from ensemble_ui.topics.voting.arithmetic import build_arithmetic_panel
from ensemble_ui.topics.voting.outputs import MemberOutputs, Scores
from ensemble_ui.topics.voting.weight_maps import WeightMaps

FORMULAS = {
    "best": r"$G(x) = g_{t^*}(x)$, where $t^*$ has the lowest cross-validation error",
    "hard": r"$G(x)$ is the class that most of the $g_t(x)$ predict. A tie goes to the first class.",
    "soft": r"$G(x) = (g_1(x) + \dots + g_T(x)) / T$: the ensemble $G$ is the mean of $T$ base learners $g$",
    "hand": r"$G(x) = w_1 g_1(x) + \dots + w_T g_T(x)$, with your weights scaled to sum to 1",
    "fitted": (
        r"$G(x) = w_1 g_1(x) + \dots + w_T g_T(x)$, where the $w_t$ minimise the out-of-fold squared "
        r"error"
    ),
    "conditional": r"$G(x) = q_1(x) g_1(x) + \dots + q_T(x) g_T(x)$, with weights that depend on $x$",
    "stacking": (
        r"$G(x) = h(g_1(x), \dots, g_T(x))$, where the meta-learner $h$ is fitted to out-of-fold "
        r"predictions"
    ),
}


def build_scene(model: Committee, data: Data, fold_count: int, combiner: str) -> Scene:
    outputs = MemberOutputs.from_members(model.estimators, data, fold_count)
    title = build_combiner_choice(data).options[combiner]
    T = len(outputs.ids)
    plot, rule = DataPlot(data), model.fit_rule(outputs.held_out, data.X, data.y, data.n_classes)
    assert isinstance(rule, Vote | MetaLearnerRule)
    combined, member_surfaces = outputs.combine_scores(rule), outputs.build_prediction_surface()
    if isinstance(rule, MetaLearnerRule):
        weights = np.array([rule.trust(outputs.held_out, data.X, stage) for stage in range(T)])
    else:
        weights = rule.weights(data.X).mean(axis=2)
    metrics: dict[str, np.ndarray] = {
        "train_error": combined.train_error,
        "test_error": combined.test_error,
        "member_validation_error": outputs.cross_validation_error,
        "member_test_error": outputs.test_error,
    } | {f"weight_{member_id}": weights[:, t] for t, member_id in enumerate(outputs.ids)}
    metrics |= combined.validation_metrics

    alternative_vote = None
    if data.n_classes and combiner in ("hard", "soft"):
        assert isinstance(rule, Vote)
        alternative_vote = outputs.combine_scores(replace(rule, hard=not rule.hard))
        hard, soft = (combined, alternative_vote) if rule.hard else (alternative_vote, combined)
        disagreements = hard.test.argmax(axis=2) != soft.test.argmax(axis=2)
        metrics |= {
            "hard_test_error": hard.test_error,
            "soft_test_error": soft.test_error,
            "test_points_where_votes_differ": disagreements.sum(axis=1),
        }

    weight_maps = WeightMaps.from_rule(plot, outputs.titles, rule) if isinstance(rule, LocalVote) else None
    phases = ["Add a base learner", *(["Find local weights"] if weight_maps else []), "Combine"]
    if isinstance(rule, MetaLearnerRule):
        weight_label = "influence"
    else:
        weight_label = "mean weight" if weight_maps else "weight"
    panels = [
        _build_main_panel(plot, outputs, member_surfaces, combined, alternative_vote, weight_maps, title),
        build_arithmetic_panel(outputs, rule, combined.train),
        flow.build_heading(weight_label),
        flow.build_flow_panel(outputs, weights, len(phases)),
        *flow.build_thumbnails(plot, member_surfaces, T),
        _build_error_panel(outputs, combined),
        *(weight_maps.build_member_panels() if weight_maps else []),
    ]
    # Each member spans two grid rows, so that the "point" and "side" panels can have equal heights.
    point_rows = T + 1 if T > 4 else T
    grid = ["heading heading main point"]
    grid += [f"member{row // 2} flow main {'point' if row < point_rows else 'side'}" for row in range(2 * T)]
    rows = f"auto repeat({2 * T}, minmax(0, 1fr))"
    return Scene(
        rounds=T,
        panels=panels,
        grid=grid,
        # The main plot shrinks first, so that the selected point's table is not clipped.
        columns=f"min(9em, 12cqw, 92cqh / {T} - 6px) 7.6em minmax(0, min(var(--square), 47cqw)) "
        "minmax(18.5em, 1fr)",
        rows=rows,
        narrow_layout=(grid, f"min(4.5em, 92cqh / {T} - 6px) 7em minmax(0, 1fr) 15.5em", rows),
        caption=_build_caption(outputs, combined, combiner, metrics),
        phases=phases,
        unit="Base learner",
        pick=outputs.find_max_variance_point(),
        metrics=metrics,
    )


def _select_by_phase(
    add_phase: Value, weight_phase: Value, combine_phase: Value, has_local_weights: bool
) -> ByPhase:
    """Select a value by phase. `weight_phase` is used only if `has_local_weights` is true."""
    return ByPhase(
        (add_phase, weight_phase, combine_phase) if has_local_weights else (add_phase, combine_phase)
    )


def _build_main_panel(
    plot: DataPlot,
    outputs: MemberOutputs,
    member_surfaces: PredictionSurface,
    combined: Scores,
    alternative_vote: Scores | None,
    weight_maps: WeightMaps | None,
    title: str,
) -> Panel:
    data, T, has_local_weights = plot.data, len(outputs.ids), weight_maps is not None
    combine_phases = (2,) if has_local_weights else (1,)
    combined_layer = plot.draw_prediction(combined.build_prediction_surface(), phases=combine_phases)
    prediction_layers: list[Layer] = [
        plot.draw_prediction(member_surfaces, color="orange", phases=(0,)),
        combined_layer,
    ]
    legend = plot.build_legend(curve_label="combined")
    if data.is_curve:
        legend = [*legend, LegendEntry("base learner", "orange")]
    mistakes: Value = False
    if data.n_classes:
        member_mistakes, combined_mistakes = (
            IndexedValue(scores.train.argmax(axis=2) != data.y) for scores in (outputs, combined)
        )
        mistakes = _select_by_phase(member_mistakes, False, combined_mistakes, has_local_weights)
        legend.append(LegendEntry("mistake", "muted", "outline"))
    if alternative_vote:
        alternative_layer = plot.draw_prediction(alternative_vote.build_prediction_surface())
        assert isinstance(combined_layer, Surface) and isinstance(alternative_layer, Surface)
        prediction_layers.append(
            Disagreement(combined_layer, alternative_layer, phases=combine_phases, alpha=0.55)
        )
        legend.append(LegendEntry("hard and soft voting differ", "accent", "area"))
    markers = [
        *flow.mark_selected_point(plot, plot.point_size + 6),
        plot.build_training_points(outline=mistakes),
    ]
    layers = [*prediction_layers, *markers]
    if data.is_curve:
        member_curves = Lines(
            plot.curve_x,
            member_surfaces,
            "orange",
            1.5,
            curve_count=IndexedValue(np.arange(1, T + 1)),
            phases=(1, 2),
        )
        layers = [*markers, *plot.build_true_curve(), member_curves, *prediction_layers]
    if weight_maps:
        layers = weight_maps.build_max_weight_regions(phases=(1,)) + layers
        legend = legend + weight_maps.legend
    member_titles = IndexedValue([f"{name} alone" for name in outputs.titles])
    titles = _select_by_phase(
        member_titles,
        "The learner with the largest weight",
        IndexedValue([f"{title} · {size}" for size in _format_ensemble_sizes(T)]),
        has_local_weights,
    )
    heading = Text("[[title]]", title=titles)
    return plot.build_panel("main", heading, layers, legend=legend, pointer=plot.build_pointer(follow=True))


def _format_ensemble_sizes(T: int) -> list[str]:
    return ["1 base learner", *(f"{t} base learners" for t in range(2, T + 1))]


def _get_reported_errors(outputs: MemberOutputs, combined: Scores) -> tuple[str, Floats, Floats]:
    """Return the name of the reported sample, the ensemble's errors by stage, and each member's error."""
    if outputs.data.has_test:
        return "test", combined.test_error, outputs.test_error
    if outputs.data.reports_validation:
        combined_errors, member_errors = (
            scores.validation_metrics["validation_error"] for scores in (combined, outputs)
        )
        return "validation", combined_errors, member_errors
    return "training", combined.train_error, outputs.train_error


def _build_error_panel(outputs: MemberOutputs, combined: Scores) -> Panel:
    measure, T = ErrorMetric.from_data(outputs.data), len(outputs.ids)
    sample_name, combined_errors, member_errors = _get_reported_errors(outputs, combined)
    return build_curves_panel(
        "side",
        f"{sample_name.capitalize()} error",
        [Curve("combined", combined_errors)],
        build_value_axis(measure.name, combined_errors, member_errors, format=measure.tick_format),
        build_round_axis(T, "number of base learners"),
        layers=[Points(np.arange(1, T + 1), member_errors, "gold", shape=3)],
        legend=[LegendEntry("combined", "accent"), LegendEntry("newest learner alone", "gold", "point", 3)],
    )


def _build_caption(
    outputs: MemberOutputs, combined: Scores, combiner: str, metrics: dict[str, Floats]
) -> ByPhase:
    measure = ErrorMetric.from_data(outputs.data)
    format_spec = measure.format
    sample_name, combined_errors, member_errors = _get_reported_errors(outputs, combined)
    add_phase = Text(
        f"<p><b>[[name]]</b> is added. Its cross-validation {measure.name} is "
        f"<b>[[validation:{format_spec}]]</b>.</p>"
        "<p>Cross-validation predicts each training point with a copy of the learner that was not trained "
        "on it.</p>",
        name=IndexedValue(outputs.titles),
        validation=IndexedValue(outputs.cross_validation_error),
    )
    sentence = (
        f"The {sample_name} error is <b>[[error:{format_spec}]]</b>. "
        f"The best base learner alone has [[least:{format_spec}]]."
    )
    slots: dict[str, Any] = {
        "error": IndexedValue(combined_errors),
        "least": IndexedValue(np.minimum.accumulate(member_errors)),
    }
    if outputs.data.has_test and "hard_test_error" in metrics:
        other_vote = "soft" if combiner == "hard" else "hard"
        sentence += (
            f" {other_vote.capitalize()} voting has [[other:{format_spec}]], "
            "and differs on [[differ:d]] test points."
        )
        slots |= {
            "other": IndexedValue(metrics[f"{other_vote}_test_error"]),
            "differ": IndexedValue(metrics["test_points_where_votes_differ"]),
        }
    weight_phase = Text(
        "<p>The colour shows which base learner has the lowest cross-validation error on nearby points.</p>"
        r"<p>$q_t(x) \propto 1 / E_t(x)^4$, where $E_t(x)$ is that squared error</p>"
    )
    combine_phase = Text(f"<p>{sentence}</p><p>{FORMULAS[combiner]}</p>", **slots)
    return _select_by_phase(add_phase, weight_phase, combine_phase, combiner == "conditional")
