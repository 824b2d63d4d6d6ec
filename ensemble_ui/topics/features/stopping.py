"""The When to stop tab: early stopping on a grid of learning rates and depths.

Only the selected model is evaluated on the test set.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
from sklearn.base import clone

from ensemble_core.arrays import Floats
from ensemble_ui.player import (
    Axis,
    Bars,
    Cursor,
    IndexedValue,
    Labels,
    LegendEntry,
    Lines,
    NearestPoint,
    Panel,
    Points,
    Ramp,
    Raster,
    Scene,
    Seek,
    Segments,
    Surface,
    Text,
)
from ensemble_ui.plots.charts import build_value_axis
from ensemble_ui.plots.fitting import fit_estimator
from ensemble_ui.settings.data import Data
from ensemble_ui.settings.form import UserFacingError
from ensemble_ui.topics.features.model_types import GradientBoosting
from ensemble_ui.topics.features.source import Source, prepare_data
from ensemble_ui.topics.features.summary import Evaluation, build_caption, build_data_panel


@dataclass(frozen=True, eq=False)
class Run:
    """The fit for one grid cell. Its losses are the log loss or the mean squared error, per round."""

    model: GradientBoosting
    train_loss: Floats
    validation_loss: Floats

    @property
    def best_round(self) -> int:
        return int(self.validation_loss.argmin()) + 1

    @property
    def title(self) -> str:
        return f"learning rate {self.model.learning_rate:g} and depth {self.model.max_depth}"

    @property
    def stop_description(self) -> str:
        last = len(self.validation_loss)
        if last < self.model.n_estimators:
            return f"stopped early at round {last}"
        return f"ran all {last} rounds" if last > 1 else "ran its one round"


def build_scene(
    source: Source, model: GradientBoosting, rates: list[float], depths: list[int], shows_test: bool
) -> Scene:
    """All runs hold out the same validation rows, because they share `model.random_state`."""
    prepared = prepare_data(source)
    data = prepared.data
    _check_validation_rows(data, model.validation_fraction)
    runs = [_fit_run(model, data, rate, depth) for depth in depths for rate in rates]
    best_index = int(np.argmin([run.validation_loss.min() for run in runs]))
    best_run, rounds = runs[best_index], max(len(run.validation_loss) for run in runs)

    metrics = {
        "train_loss": best_run.train_loss,
        "validation_loss": best_run.validation_loss,
        "chosen_rate": [best_run.model.learning_rate],
        "chosen_depth": [best_run.model.max_depth],
        "best_round": [best_run.best_round],
        "last_round": [len(best_run.validation_loss)],
    }
    validation_row_count = np.count_nonzero(best_run.model.validation_rows_)
    sentences = [
        f"The {validation_row_count:,} validation rows choose "
        f"<b>{best_run.title}, at round {best_run.best_round}</b>.",
    ]
    slots: dict[str, Any] = {}
    detail_panels = [build_data_panel(prepared)]
    if shows_test:
        stages = islice(
            best_run.model.staged_predict(data.X_test), best_run.best_round - 1, best_run.best_round
        )
        evaluation = Evaluation(data, np.array(list(stages)))
        sentence, slots = evaluation.describe_test_error("That model’s")
        sentences.append(sentence)
        metrics |= evaluation.metrics
        detail_panels = [
            *evaluation.build_confusion_panels("Confusion matrix of the chosen model"),
            *detail_panels,
        ]
    for run in runs:
        name = f"rate_{run.model.learning_rate:g}_depth_{run.model.max_depth}".replace(".", "_")
        metrics[f"validation_loss_{name}"] = run.validation_loss

    loss_name = "log loss" if data.n_classes else "mean squared error"
    return Scene(
        rounds=rounds,
        panels=[
            _build_loss_panel(runs, rounds, loss_name),
            _build_grid_panel(runs, rounds, rates, depths, best_index),
            *detail_panels,
        ],
        grid=["main choices"],
        columns="1.3fr 1fr",
        caption=build_caption(prepared, *sentences, **slots),
        autoplay=True,
        pick=best_index,
        metrics=metrics,
    )


def _check_validation_rows(data: Data, validation_fraction: float) -> None:
    """Raise `UserFacingError` if a stratified validation split of `data` is impossible."""
    if not data.n_classes:
        return
    counts = np.bincount(data.y.astype(int))
    if counts.min() < 2:
        raise UserFacingError(
            f"Validation rows cannot be set aside, because class “{data.class_names[counts.argmin()]}” has "
            "only one training row. Use more rows, or open another tab."
        )
    if validation_fraction * len(data.y) < data.n_classes:
        raise UserFacingError(
            "There are fewer validation rows than classes. Raise Validation share, or use more rows."
        )


def _fit_run(model: GradientBoosting, data: Data, rate: float, depth: int) -> Run:
    fitted_model = fit_estimator(clone(model).set_params(learning_rate=rate, max_depth=depth), data)
    is_training_row = ~fitted_model.validation_rows_
    scale = 1 if data.n_classes else 2  # Boosting's squared loss is half of the squared error.
    return Run(
        fitted_model,
        scale * fitted_model.staged_loss(data.X[is_training_row], data.y[is_training_row]),
        scale * fitted_model.validation_loss_,
    )


def _pad_curves(curves: list[Floats], rounds: int) -> Floats:
    return np.array([np.pad(curve, (0, rounds - len(curve)), constant_values=np.nan) for curve in curves])


def _build_loss_panel(runs: list[Run], rounds: int, loss_name: str) -> Panel:
    """Plot the losses of the selected run over translucent validation curves of all runs."""

    def index_by_selected_run(values: Sequence[float]) -> IndexedValue:
        return IndexedValue(np.array(values), ("pick",))

    round_numbers = np.arange(1.0, rounds + 1)
    train_losses = _pad_curves([run.train_loss for run in runs], rounds)
    validation_losses = _pad_curves([run.validation_loss for run in runs], rounds)
    # Cap the axis range, so that a diverging run does not set the scale.
    max_initial_loss = max(max(run.validation_loss[0], run.train_loss[0]) for run in runs)
    y_axis = build_value_axis(
        loss_name,
        np.minimum(validation_losses, 1.5 * max_initial_loss),
        np.minimum(train_losses, 1.5 * max_initial_loss),
    )
    # Use a log scale: a high learning rate stops within a few rounds, and a low one takes hundreds.
    ticks = {float(t): str(t) for t in (1, 2, 5, 10, 20, 50, 100, 200, 500)}
    x_axis = Axis("round (logarithmic scale)", 0.93, 1.07 * rounds, log=True, ticks=ticks, grid=False)
    best_round = index_by_selected_run([run.best_round for run in runs])
    min_loss = index_by_selected_run([run.validation_loss.min() for run in runs])
    last_round = index_by_selected_run([len(run.validation_loss) for run in runs])
    layers = [
        Lines(round_numbers, validation_losses, "blue", 1, alpha=0.22),
        Segments(last_round, y_axis.low, last_round, y_axis.high, "bad", 1.5, dash=True),
        Lines(round_numbers, IndexedValue(train_losses, ("pick",)), "muted"),
        Lines(round_numbers, IndexedValue(validation_losses, ("pick",)), "blue", 3),
        Points(best_round, min_loss, "gold", size=6, outline=True),
        Cursor(IndexedValue(round_numbers)),
    ]
    legend = [
        LegendEntry("training", "muted"),
        LegendEntry("validation (faint: other runs)", "blue"),
        LegendEntry("best round", "gold", "outline"),
        LegendEntry("last round", "bad", "dash"),
    ]
    tooltip = Text(
        "Round [[round:d]]<br>training: <b>[[train:.3g]]</b><br>validation: <b>[[validation:.3g]]</b>",
        "stopped",
        round=IndexedValue(round_numbers),
        train=IndexedValue(train_losses, ("pick", "round")),
        validation=IndexedValue(validation_losses, ("pick", "round")),
    )
    run_description = Text(
        "[[run]]",
        run=IndexedValue([f"{run.title.capitalize()}: {run.stop_description}." for run in runs], ("pick",)),
    )
    return Panel(
        "main",
        "Loss by round",
        x_axis,
        y_axis,
        layers,
        legend,
        Seek(round_numbers, tooltip),
        text=run_description,
    )


def _build_grid_panel(
    runs: list[Run], rounds: int, rates: list[float], depths: list[int], best_index: int
) -> Panel:
    """Build a heat map of each run's minimum validation loss so far. A click selects a run."""
    losses = _pad_curves([run.validation_loss for run in runs], rounds)
    running_min = np.fmin.accumulate(losses, axis=1).T
    best_rounds = np.maximum.accumulate(
        np.where(running_min == losses.T, np.arange(1, rounds + 1)[:, None], 1)
    )
    y, x = np.divmod(np.arange(len(runs), dtype=float), len(rates))
    max_loss, min_loss = float(running_min[-1].max()), float(running_min[-1].min())
    # Extend the range to skip the ramp's darkest third, on which the labels are unreadable.
    ramp = Ramp("amount", max_loss, min_loss - 0.5 * (max_loss - min_loss))
    x0, x1, y0, y1 = (IndexedValue(edge, ("pick",)) for edge in (x - 0.46, x + 0.46, y - 0.45, y + 0.45))
    layers = [
        Surface(
            Raster.from_scores(running_min.reshape(rounds, len(depths), -1), smooth=False), ramp, alpha=0.55
        ),
        Labels(x, y, IndexedValue(running_min), ".3g", size=17, offset=(0, 9), halo=False),
        Labels(
            x,
            y,
            IndexedValue([[f"round {t}" for t in frame] for frame in best_rounds]),
            size=12,
            offset=(0, -9),
            halo=False,
        ),
        Bars(
            x[best_index] - 0.49,
            x[best_index] + 0.49,
            y[best_index] - 0.49,
            y[best_index] + 0.49,
            "gold",
            hollow=True,
        ),
        Bars(x0, x1, y0, y1, "ink", hollow=True),
    ]
    return Panel(
        "choices",
        "Lowest validation loss so far",
        _build_cell_axis("learning rate", rates),
        _build_cell_axis("tree depth", depths),
        layers,
        [
            LegendEntry("lower loss", "accent", "area"),
            LegendEntry("chosen", "gold"),
            LegendEntry("shown (click a number)", "ink"),
        ],
        NearestPoint(x, y, follow=True),
    )


def _build_cell_axis(label: str, values: Sequence[float]) -> Axis:
    ticks = {float(i): f"{value:g}" for i, value in enumerate(values)}
    return Axis(label, -0.5, len(values) - 0.5, ticks=ticks, grid=False, margin=44)
