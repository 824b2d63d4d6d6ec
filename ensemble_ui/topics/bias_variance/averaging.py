"""The Averaging tab: the lower bound ρs² on an ensemble's variance, and diversity as a negative term."""

from dataclasses import dataclass

import numpy as np

from ensemble_core.analysis import averaging_effect
from ensemble_core.methods.bagging import AveragingEnsemble
from ensemble_ui.player import (
    Axis,
    Bars,
    IndexedValue,
    Labels,
    LegendEntry,
    Lines,
    Panel,
    Points,
    Scene,
    Text,
)
from ensemble_ui.player.equations import format_equation
from ensemble_ui.plots.charts import (
    Curve,
    build_curves_panel,
    build_metric_tiles,
    build_round_axis,
    build_value_axis,
)
from ensemble_ui.plots.decomposition_charts import Term, build_waterfall
from ensemble_ui.topics.bias_variance.study import (
    BIAS_COLOR,
    ERROR_REDUCTION_COLOR,
    VARIANCE_COLOR,
    Study,
    translate_fit_errors,
)


@dataclass(frozen=True, eq=False)
class AveragingSetup:
    study: Study
    title: str
    estimator: AveragingEnsemble


def build_scene(setup: AveragingSetup) -> Scene:
    study, number_format = setup.study, setup.study.measure.format
    with translate_fit_errors():
        effect = averaging_effect(study.trials.refit_members(setup.estimator), study.trials.truth)
    rho, s2, predicted_variance = effect.correlation, effect.member_variance[-1], effect.predicted_variance
    T, floor = np.arange(1.0, len(predicted_variance) + 1), np.nan_to_num(rho) * s2

    x_axis = build_round_axis(len(T), "number of base learners T")
    layers = [
        Bars(x_axis.low, x_axis.high, 0, floor, "muted", alpha=0.2),
        Lines(T, predicted_variance, VARIANCE_COLOR, base=floor, alpha=0.2),
        Labels((x_axis.low + x_axis.high) / 2, floor / 2, "ρs²: averaging cannot remove this", size=14),
        Points(T, effect.variance, "ink", size=3 if len(T) <= 100 else 1.8),
    ]
    curves = [
        Curve("ρs² + (1 − ρ)s²/T", predicted_variance, VARIANCE_COLOR),
        Curve("one base learner, s²", s2, "muted", True),
    ]
    y_axis = build_value_axis("variance", effect.variance, predicted_variance, s2)
    legend = [
        LegendEntry("measured", "ink", "point"),
        LegendEntry(curves[0].label, VARIANCE_COLOR),
        LegendEntry(curves[1].label, "muted", "dash"),
    ]
    variance_panel = build_curves_panel(
        "law", f"{setup.title}: variance of the average", curves, y_axis, x_axis, T, layers, legend=legend
    )

    terms = [
        Term(study.bias_name, effect.member_bias2, BIAS_COLOR),
        Term("variance", effect.member_variance, VARIANCE_COLOR),
        Term("diversity", effect.diversity, ERROR_REDUCTION_COLOR, sign=-1),
    ]
    excess_error = effect.member_bias2 + effect.member_variance - effect.diversity
    axis_label = f"{study.measure.name} minus noise" if study.data.process else study.measure.name
    title = "One learner’s bias and variance, minus diversity"
    decomposition_panel = build_waterfall(
        "split", title, terms, Term("ensemble", excess_error, "ink"), Axis(axis_label, 0, 1), number_format
    )
    tile_values = {
        "Correlation ρ": (rho, ".2f"),
        "One learner’s variance s²": (s2, number_format),
        "Ensemble’s variance": (IndexedValue(effect.variance), number_format),
    }
    caption = Text(
        r"<p>$\rho s^2 + (1-\rho) s^2 / T"
        f" = {format_equation('floor + rest / T', f'sum:{number_format}')}$</p>"
        f"<p>The variance measured over {study.set_count} {study.set_name}s is "
        f"<b>[[measured:{number_format}]]</b>.</p>"
        f"<p><small>{study.caveat}</small></p>",
        floor=floor,
        rest=s2 - floor,
        T=IndexedValue(T),
        sum=IndexedValue(predicted_variance),
        measured=IndexedValue(effect.variance),
    )
    return Scene(
        rounds=len(T),
        panels=[
            variance_panel,
            Panel("figures", "", text=build_metric_tiles(tile_values, "undefined")),
            decomposition_panel,
        ],
        grid=["law figures", "law split"],
        columns="1fr 1fr",
        rows="auto 1fr",
        caption=caption,
        unit="Base learners:",
        autoplay=True,
        metrics={
            "members": T,
            **vars(effect),
            "predicted_variance": predicted_variance,
            "correlation": np.full(len(T), rho),
            "variance_floor": np.full(len(T), floor),
        },
    )
