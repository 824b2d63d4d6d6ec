"""The Mixer tab: the errors as the randomisation strength goes from 0% to 100%."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from sklearn.base import clone

from ensemble_core import MixerClassifier, MixerRegressor
from ensemble_core.analysis import Ambiguity, compute_staged_ensemble
from ensemble_core.analysis.ambiguity import AMBIGUITY_BY_LOSS
from ensemble_ui.player import Axis, IndexedValue, Labels, Panel, Points, Scene
from ensemble_ui.plots.data_plot import DataPlot
from ensemble_ui.plots.decomposition_charts import build_sum_equation
from ensemble_ui.plots.prediction_surface import build_prediction_surface
from ensemble_ui.plots.scoring import EvaluationSample, compute_significant_sign, get_error_metric
from ensemble_ui.settings.data import Data
from ensemble_ui.topics.diversity import gain

STRENGTH_STEPS = np.arange(11) / 10
THUMBNAIL_COUNT = 4
MAX_GRID_PREDICTIONS = 60_000  # members × grid points, per step


@dataclass(frozen=True, eq=False)
class MixerSetup:
    data: Data
    estimator: MixerClassifier | MixerRegressor
    max_strengths: Mapping[str, float]  # the final value of each swept parameter
    label: str
    loss: str


def _describe_change(initial: Ambiguity, current: Ambiguity) -> str:
    phrases = {-1: "is lower", 0: "has not clearly changed", 1: "is higher"}
    member_change = phrases[compute_significant_sign(initial.member_error, current.member_error)]
    ensemble_change = phrases[compute_significant_sign(initial.ensemble_error, current.ensemble_error)]
    return (
        f"Compared with strength 0%, the average learner error {member_change}, "
        f"and the ensemble error {ensemble_change}."
    )


def build_scene(setup: MixerSetup) -> Scene:
    data, loss, T = setup.data, setup.loss, setup.estimator.n_estimators
    plot, evaluation_set, measure = (
        DataPlot(data),
        EvaluationSample.from_data(data),
        get_error_metric(loss, data),
    )
    X = np.vstack([evaluation_set.X, gain.build_grid_points(data, MAX_GRID_PREDICTIONS / T)])
    point_count = len(evaluation_set.y)
    pointwise, ensemble_outputs, thumbnail_outputs, is_identical_by_step = [], [], [], []
    for step in STRENGTH_STEPS:
        model = clone(setup.estimator).set_params(
            **{name: step * max_strength for name, max_strength in setup.max_strengths.items()}
        )
        outputs = gain.smooth_for_loss(model.fit(data.X, data.y).member_outputs(X), loss)
        pointwise.append(
            AMBIGUITY_BY_LOSS[loss](
                outputs[:, :point_count], evaluation_set.y, lambda values: values.mean(axis=0)
            )
        )
        ensemble_outputs.append(
            compute_staged_ensemble(outputs[:, point_count:], np.ones(T), loss)[-1].copy()
        )
        thumbnail_outputs.append(outputs[:THUMBNAIL_COUNT, point_count:].copy())
        is_identical_by_step.append((outputs == outputs[0]).all())
    decomposition = Ambiguity(*np.array([list(vars(errors.mean()).values()) for errors in pointwise]).T)

    layers = plot.stack_layers(
        plot.draw_prediction(build_prediction_surface(data, np.array(ensemble_outputs))),
        plot.build_training_points(),
    )
    main_panel = plot.build_panel(
        "main", f"Ensemble of {T} base learners", layers, legend=plot.build_legend("ensemble")
    )
    x_axis, y_axis = (Axis(None, axis.low, axis.high) for axis in (plot.x, plot.y))
    member_panels = [
        Panel(
            f"member{t}",
            f"Learner {t}",
            x_axis,
            y_axis,
            [
                plot.draw_prediction(
                    build_prediction_surface(data, member_outputs), color=gain.GAIN_COLOR, width=1.5
                )
            ],
            square=True,
            small=True,
        )
        for t, member_outputs in enumerate(np.stack(thumbnail_outputs, axis=1), start=1)
    ]
    best_index = int(decomposition.ensemble_error.argmin())
    min_error = decomposition.ensemble_error[best_index]
    alignment = {0: "left", len(STRENGTH_STEPS) - 1: "right"}.get(best_index, "center")
    minimum_layers = [
        Points(STRENGTH_STEPS[best_index], min_error, gain.ENSEMBLE_COLOR, shape=5, size=7),
        Labels(
            STRENGTH_STEPS[best_index],
            min_error,
            "lowest error",
            color=gain.ENSEMBLE_COLOR,
            align=alignment,
            offset=(0, -18),
        ),
    ]
    if compute_significant_sign(pointwise[0].ensemble_error, pointwise[best_index].ensemble_error) >= 0:
        minimum_layers = []
    strength_axis = Axis(setup.label, -0.02, 1.02, format=".0%", grid=False)
    title = f"{evaluation_set.name.capitalize()} error as the randomness grows"
    total, terms = gain.build_terms(decomposition, loss)
    notes = [
        "All the base learners make the same predictions."
        if is_identical
        else _describe_change(pointwise[0], current)
        for is_identical, current in zip(is_identical_by_step, pointwise, strict=True)
    ]
    if not is_identical_by_step[0]:
        notes[0] = ""
    return Scene(
        rounds=len(STRENGTH_STEPS),
        panels=[
            main_panel,
            *member_panels,
            gain.build_gain_panel(
                title, decomposition, loss, measure, strength_axis, STRENGTH_STEPS, *minimum_layers
            ),
        ],
        grid=[
            " ".join(["main", *(panel.area for panel in member_panels)]),
            " ".join(["main", *["curves"] * len(member_panels)]),
        ],
        columns=f"{'var(--square)' if data.n_features == 2 else '4.2fr'} repeat({len(member_panels)}, 1fr)",
        rows="9.5em 1fr",
        caption=build_sum_equation(
            total, terms, measure.format, "<p><small>[[note]]</small></p>", note=IndexedValue(notes)
        ),
        unit="Strength:",
        round_names=[f"{step:.0%}" for step in STRENGTH_STEPS],
        autoplay=True,
        metrics={"strength": STRENGTH_STEPS, **gain.get_metrics(decomposition, loss)},
    )
