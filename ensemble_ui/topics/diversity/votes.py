"""The Votes tab: a members × test points matrix of misclassifications, with a row for the ensemble."""

import math
from dataclasses import dataclass

import numpy as np

from ensemble_core.methods.base import StagedVotingClassifier
from ensemble_ui.player import (
    Axis,
    Bars,
    IndexedValue,
    LegendEntry,
    NearestPoint,
    Panel,
    Points,
    Ramp,
    Raster,
    Scene,
    Surface,
    Text,
)
from ensemble_ui.plots.data_plot import DataPlot
from ensemble_ui.plots.fitting import fit_estimator
from ensemble_ui.plots.prediction_surface import compute_prediction_surfaces
from ensemble_ui.plots.scoring import EvaluationSample
from ensemble_ui.settings.data import Data

MAX_COLUMNS = 140


@dataclass(frozen=True, eq=False)
class VotesSetup:
    data: Data
    title: str
    estimator: StagedVotingClassifier


def build_scene(setup: VotesSetup) -> Scene:
    data, model, evaluation_set = (
        setup.data,
        fit_estimator(setup.estimator, setup.data),
        EvaluationSample.from_data(setup.data),
    )
    is_member_wrong = model.member_predictions(evaluation_set.X) != evaluation_set.y
    is_ensemble_wrong = np.array(
        [predictions != evaluation_set.y for predictions in model.staged_predict(evaluation_set.X)]
    )
    member_counts, wrong_counts = np.arange(1, len(is_member_wrong) + 1), is_member_wrong.cumsum(axis=0)
    candidate_indices = np.argsort(-wrong_counts[-1], kind="stable")[
        : np.count_nonzero(wrong_counts[-1]) or None
    ]
    visible_indices = candidate_indices[:: math.ceil(len(candidate_indices) / MAX_COLUMNS)]
    axis_label = f"{len(candidate_indices)} {evaluation_set.name} points"
    if len(visible_indices) < len(candidate_indices):
        axis_label = f"{len(visible_indices)} of {axis_label}"
    if is_member_wrong.any():
        axis_label += " with a wrong vote, hardest first"
    corrected_counts = ((wrong_counts > 0) & ~is_ensemble_wrong).sum(axis=1)

    plot = DataPlot(data)
    x, y = plot.compute_coordinates(evaluation_set.X[visible_indices], evaluation_set.y[visible_indices])
    tooltip = Text(
        "Column [[column:d]]: [[wrong:d]] of [[count:d]] base learners are wrong",
        column=IndexedValue(np.arange(len(visible_indices)), ("pick",), offset=1),
        wrong=IndexedValue(wrong_counts[:, visible_indices], ("round", "pick")),
        count=IndexedValue(member_counts),
    )
    labels = evaluation_set.y[visible_indices]
    layers = [
        plot.draw_prediction(compute_prediction_surfaces(model, data)[0]),
        Points(
            x,
            y,
            labels,
            labels,
            3.5,
            hollow=data.has_test,
            outline=IndexedValue(is_ensemble_wrong[:, visible_indices]),
        ),
        Points(IndexedValue(x, ("pick",)), IndexedValue(y, ("pick",)), "ink", shape=5, size=8),
    ]
    legend = [
        *plot.build_legend(),
        LegendEntry("mistake", "muted", "outline"),
        LegendEntry("the selected point", "ink", "point", 5),
    ]
    data_panel = plot.build_panel(
        "plane", "Where these points are", layers, legend=legend, pointer=NearestPoint(x, y, tooltip, True)
    )

    member_error = is_member_wrong.mean(axis=1).cumsum() / member_counts
    ensemble_error = is_ensemble_wrong.mean(axis=1)
    caption = Text(
        "<p>The average base learner's error rate is <b>[[member:.1%]]</b>, and the ensemble's is "
        "<b>[[ensemble:.1%]]</b>. "
        "On <b>[[rescued:d]]</b> points some learners are wrong but outvoted.</p>",
        member=IndexedValue(member_error),
        ensemble=IndexedValue(ensemble_error),
        rescued=IndexedValue(corrected_counts),
    )
    return Scene(
        rounds=len(is_member_wrong),
        panels=[
            _build_vote_matrix_panel(
                setup,
                is_member_wrong[:, visible_indices],
                is_ensemble_wrong[:, visible_indices],
                axis_label,
                tooltip,
            ),
            data_panel,
        ],
        grid=["main plane"],
        columns="1.55fr 1fr",
        caption=caption,
        unit="Base learners:",
        autoplay=True,
        pick=len(visible_indices) // 3,
        metrics={
            "members": member_counts,
            "member_error": member_error,
            "ensemble_error": ensemble_error,
            "points_rescued": corrected_counts,
        },
    )


def _build_vote_matrix_panel(
    setup: VotesSetup,
    is_member_wrong: np.ndarray,
    is_ensemble_wrong: np.ndarray,
    axis_label: str,
    tooltip: Text,
) -> Panel:
    T, n = is_member_wrong.shape
    extra_rows = math.ceil(T / 8)  # above the members, for the ensemble's row
    top, strip_bottom = T + extra_rows + 0.5, T + 0.5 + 0.25 * extra_rows
    raster = Raster.from_scores(np.pad(is_member_wrong * 1.0, ((0, extra_rows), (0, 0)))[None], smooth=False)
    columns = np.arange(1.0, n + 1)
    layers = [
        Surface(raster, Ramp("mistake", 0, 1), stage=0),
        Bars(0.5, n + 0.5, IndexedValue(np.arange(T), offset=1.5), top, "paper"),
        Bars(0.5, n + 0.5, strip_bottom, top, "grid"),
        Bars(
            columns - 0.5,
            columns + 0.5,
            strip_bottom,
            IndexedValue(np.where(is_ensemble_wrong, top, strip_bottom)),
            "bad",
        ),
        Bars(
            IndexedValue(columns, ("pick",), offset=-0.5),
            IndexedValue(columns, ("pick",), offset=0.5),
            0.5,
            top,
            "ink",
            True,
        ),
    ]
    ticks = {float(t): str(t) for t in sorted({1, (T + 1) // 2, T})} | {(strip_bottom + top) / 2: "ensemble"}
    x_axis = Axis(axis_label, 0.5, n + 0.5, grid=False)
    y_axis = Axis("base learner", 0.5, top, ticks=ticks, grid=False, margin=72)
    legend = [LegendEntry("right", "grid", "area"), LegendEntry("wrong", "bad", "area")]
    pointer = NearestPoint(columns, (strip_bottom + top) / 2, tooltip, follow=True)
    return Panel(
        "main",
        f"{setup.title}: every base learner’s vote",
        x_axis,
        y_axis,
        layers,
        legend=legend,
        pointer=pointer,
    )
