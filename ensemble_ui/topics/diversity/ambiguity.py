"""The Ambiguity tab: ensemble error = member error − ambiguity, in total, by size and by feature value."""

from dataclasses import dataclass

import numpy as np

from ensemble_core.analysis import (
    Ambiguity,
    compute_member_weights,
    compute_staged_ensemble,
    staged_ambiguity,
)
from ensemble_core.arrays import Floats
from ensemble_core.methods.bagging import AveragingEnsemble
from ensemble_core.methods.base import StagedVotingClassifier
from ensemble_ui.player import Axis, Bars, IndexedValue, LegendEntry, Lines, Panel, Ramp, Scene
from ensemble_ui.plots.charts import ErrorMetric, build_round_axis, build_value_axis
from ensemble_ui.plots.data_plot import DataPlot
from ensemble_ui.plots.decomposition_charts import FILL_ALPHA, build_sum_equation, build_waterfall
from ensemble_ui.plots.fitting import fit_estimator
from ensemble_ui.plots.prediction_surface import build_prediction_surface, choose_raster_resolution
from ensemble_ui.plots.scoring import EvaluationSample, get_error_metric
from ensemble_ui.settings.data import Data
from ensemble_ui.topics.diversity import gain

BIN_COUNT = 24
WEIGHTING_ROW_COUNT = 500  # training rows used to compute the error-based member weights
MAX_GRID_PREDICTIONS = 300_000  # members × classes × grid points

NOTES_BY_LOSS = {
    "cross-entropy": (
        "The ensemble is the geometric mean of the probabilities, smoothed by 5% so that none is 0."
    ),
    "vote": "Disagreement is good diversity where the majority is right, and bad where it is wrong.",
}


@dataclass(frozen=True, eq=False)
class AmbiguitySetup:
    data: Data
    title: str
    estimator: AveragingEnsemble
    loss: str
    weighting: str


def build_scene(setup: AmbiguitySetup) -> Scene:
    data, loss, model = setup.data, setup.loss, fit_estimator(setup.estimator, setup.data)
    plot, evaluation_set, measure = (
        DataPlot(data),
        EvaluationSample.from_data(data),
        get_error_metric(loss, data),
    )
    predict_members = (
        model.member_probabilities if isinstance(model, StagedVotingClassifier) else model.member_predictions
    )
    T = len(model.estimators_)
    w = compute_member_weights(
        setup.weighting, predict_members(data.X[:WEIGHTING_ROW_COUNT]), data.y[:WEIGHTING_ROW_COUNT]
    )
    pointwise = staged_ambiguity(
        gain.smooth_for_loss(predict_members(evaluation_set.X), loss), evaluation_set.y, w, loss
    )
    decomposition, member_counts = pointwise.mean(), np.arange(1.0, T + 1)

    cell_count = min(
        MAX_GRID_PREDICTIONS / (T * max(data.n_classes, 1)), choose_raster_resolution(model, data, T) ** 2
    )
    main_panels = _build_prediction_panels(
        setup, plot, gain.smooth_for_loss(predict_members(gain.build_grid_points(data, cell_count)), loss), w
    )
    total, terms = gain.build_terms(decomposition, loss)
    y_axis = Axis(measure.name, 0, 1, format=measure.tick_format)
    bars = build_waterfall(
        "bars",
        f"On {len(evaluation_set.y)} {evaluation_set.name} points",
        terms,
        total,
        y_axis,
        measure.format,
    )
    curves = gain.build_gain_panel(
        "By ensemble size",
        decomposition,
        loss,
        measure,
        build_round_axis(T, "number of base learners"),
        member_counts,
    )
    binned_errors = _build_binned_error_panel(pointwise, evaluation_set, plot, loss, measure)
    note = (
        "The newest base learner has [[share:.1%]] of the weight."
        if setup.weighting != "equal"
        else NOTES_BY_LOSS.get(loss, "")
    )
    note_html = f"<p><small>{note}</small></p>"
    return Scene(
        rounds=T,
        panels=[*main_panels, bars, curves, binned_errors],
        grid=["main bars", "main curves"],
        columns=f"{plot.main_width} 1fr",
        caption=build_sum_equation(
            total, terms, measure.format, note_html, share=IndexedValue(w / w.cumsum())
        ),
        unit="Base learners:",
        autoplay=True,
        metrics={"members": member_counts, "weight": w, **gain.get_metrics(decomposition, loss)},
    )


def _build_prediction_panels(
    setup: AmbiguitySetup, plot: DataPlot, member_outputs: Floats, w: Floats
) -> list[Panel]:
    """Plot the ensemble with its members' curves (1-D regression) or with a map of their disagreement."""
    data, ensemble = setup.data, compute_staged_ensemble(member_outputs, w, setup.loss)
    prediction_layer = plot.draw_prediction(build_prediction_surface(data, ensemble))
    points = (
        plot.build_test_points(alpha=0.3 if data.is_curve else 0.6)
        if data.has_test
        else plot.build_training_points()
    )
    legend = [
        entry
        for entry in plot.build_legend("ensemble", show_test=True)
        if entry.label != "training" or not data.has_test
    ]
    if data.is_curve:
        member_curves = Lines(
            plot.curve_x,
            member_outputs,
            gain.GAIN_COLOR,
            1,
            curve_count=IndexedValue(np.arange(len(w)), offset=1),
            alpha=0.4,
        )
        layers = plot.stack_layers(prediction_layer, points, member_curves)
        return [
            plot.build_panel(
                "main",
                setup.title,
                layers,
                legend=[*legend, LegendEntry("base learners", gain.GAIN_COLOR)],
                pointer=None,
            )
        ]
    if setup.loss == "vote":
        name, disagreement = "share of votes against the majority", 1 - ensemble.max(axis=-1)
    else:
        # Ambiguity is independent of `target`, so zeros are sufficient.
        target = np.zeros(member_outputs.shape[1])
        name, disagreement = "ambiguity", staged_ambiguity(member_outputs, target, w, setup.loss).ambiguity
    ramp = Ramp("amount", 0, float(np.quantile(disagreement[-1], 0.99)) or 1.0)
    disagreement_layers = [
        plot.draw_prediction(build_prediction_surface(data, disagreement), ramp=ramp),
        points,
    ]
    return [
        plot.build_panel("main", setup.title, [prediction_layer, points], legend=legend, pointer=None),
        plot.build_panel(
            "main",
            "Where the learners disagree",
            disagreement_layers,
            legend=[LegendEntry(name, ramp)],
            pointer=None,
        ),
    ]


def _build_binned_error_panel(
    pointwise: Ambiguity, evaluation_set: EvaluationSample, plot: DataPlot, loss: str, measure: ErrorMetric
) -> Panel:
    """Plot the decomposition per bin of the first feature. It holds pointwise, so also in each bin."""
    x = evaluation_set.X[:, 0]
    edges = np.linspace(plot.x.low, plot.x.high, BIN_COUNT + 1)
    in_bin = edges[1:-1].searchsorted(x)[:, None] == np.arange(BIN_COUNT)
    bin_weights = in_bin / np.maximum(in_bin.sum(axis=0), 1)
    ensemble_error = pointwise.ensemble_error @ bin_weights
    member_error = pointwise.member_error @ bin_weights
    padding, lower = 0.06 * (edges[1] - edges[0]), IndexedValue(np.minimum(ensemble_error, member_error))
    left, right = edges[:-1] + padding, edges[1:] - padding
    layers = [
        Bars(left, right, 0, lower, gain.ENSEMBLE_COLOR, alpha=FILL_ALPHA),
        Bars(left, right, lower, IndexedValue(member_error), gain.GAIN_COLOR, alpha=FILL_ALPHA),
        Bars(left, right, lower, IndexedValue(ensemble_error), gain.LOSS_COLOR, alpha=FILL_ALPHA),
    ]
    y_axis = build_value_axis("error", ensemble_error, member_error, format=measure.tick_format)
    legend = [LegendEntry("ensemble error", gain.ENSEMBLE_COLOR, "area"), *gain.build_gain_legend(loss)]
    return Panel("curves", "Along the first feature", plot.x, y_axis, layers, legend=legend)
