"""The scene of any model on any data: the main plot, the errors by round and the filmstrip of members."""

from typing import Protocol

import numpy as np

from ensemble_core.protocols import Estimator, Predictor, implements
from ensemble_ui.player import Axis, Bars, IndexedValue, Labels, Layer, LegendEntry, Panel, Scene, Text, Value
from ensemble_ui.player.text import truncate_name
from ensemble_ui.plots.baseline import Baseline, ConfusionMatrix
from ensemble_ui.plots.charts import (
    Curve,
    ErrorMetric,
    build_curves_panel,
    build_error_curves,
    build_metric_tiles,
    build_round_axis,
    build_value_axis,
)
from ensemble_ui.plots.data_plot import DataPlot
from ensemble_ui.plots.filmstrip import build_filmstrip
from ensemble_ui.plots.fitting import (
    compute_mean_loss,
    compute_staged_losses,
    compute_validation_metrics,
    describe_early_stop,
    fit_estimator,
    predict_stages,
)
from ensemble_ui.plots.prediction_surface import compute_prediction_surfaces
from ensemble_ui.plots.scoring import compute_significant_sign
from ensemble_ui.plots.surface_3d import build_surface_3d_panel
from ensemble_ui.settings import learners
from ensemble_ui.settings.data import Data

IMBALANCE_RATIO = 3  # Classes are imbalanced if the largest is at least this many times the smallest.


class HasLearningRate(Protocol):
    learning_rate: float


def build_scene(
    model: Estimator | None, data: Data, title: str, test_points: bool = False, truth: bool = False
) -> Scene:
    """Fit `model` and build its scene. `model` is None while a drawing has too few points."""
    if model is None:
        return _build_points_only_scene(data)
    return build_fitted_scene(fit_estimator(model, data), data, title, test_points, truth)


def build_fitted_scene(
    model: Predictor, data: Data, title: str, test_points: bool = True, truth: bool = False
) -> Scene:
    """`test_points` and `truth` add the test set and the true boundary to the main plot."""
    plot, measure = DataPlot(data), ErrorMetric.from_data(data)
    train_losses, test_losses = compute_staged_losses(model, data)
    train_errors, test_errors = compute_mean_loss(train_losses), compute_mean_loss(test_losses)
    full_tree_error = _compute_full_tree_error(model, data, train_errors[-1])
    ensemble, member_surfaces = compute_prediction_surfaces(model, data)

    marks: list[Layer] = [plot.build_test_points()] if test_points else []
    legend = plot.build_legend(curve_label="model", show_test=test_points, show_misclassified=True)
    if truth:
        marks.append(plot.build_true_boundary())
        legend.append(LegendEntry("true boundary", "accent"))
    marks.append(plot.build_training_points())
    if data.n_classes:
        # The mistakes get a separate layer, so that only they are repainted in each round.
        marks.append(
            plot.build_training_points(weight=IndexedValue(train_losses), outline=True, draggable=False)
        )
    surface_layer = plot.draw_prediction(ensemble)
    main_panels = [plot.build_panel("main", title, plot.stack_layers(surface_layer, *marks), legend=legend)]
    if plot.ramp:
        main_panels.append(build_surface_3d_panel(plot, "main", surface_layer))

    metrics = {"train_error": train_errors, "test_error": test_errors} | compute_validation_metrics(
        model, data
    )
    curves = build_error_curves(metrics)
    # The plot can show a single base learner, so the tiles specify that the errors are the ensemble's.
    labels = [f"{curve.label} error" for curve in curves]
    tile_values: dict[str, tuple[Value, str]] = {
        label.capitalize() if len(train_errors) == 1 else f"Ensemble's {label}": (
            IndexedValue(curve.values),
            measure.format,
        )
        for label, curve in zip(labels, curves, strict=True)
    }
    if np.isfinite(full_tree_error):
        # If the model is itself one tree, "Single tree" would be ambiguous.
        tile_values[f"{'Full' if len(train_errors) == 1 else 'Single'} tree's test error"] = (
            full_tree_error,
            measure.format,
        )
    curves.append(Curve("single full tree, test", full_tree_error, "gold", True))
    caption, confusion_panels = _build_caption(model, data, train_losses), []
    if _is_imbalanced(data):
        baseline = Baseline.from_data(data)
        confusion_counts = ConfusionMatrix.from_predictions(
            np.array(list(predict_stages(model, data.X_test))), data
        )
        tile_values["Baseline's test error"] = (baseline.error, measure.format)
        curves.append(Curve("baseline, test", baseline.error, "bad", True))
        confusion_panels = [
            Panel("errors", "Confusion matrix", text=confusion_counts.build_table(), id="confusion")
        ]
        caption = _build_imbalanced_caption(model, data, baseline, confusion_counts, test_losses)
    y = build_value_axis(measure.name, *(curve.values for curve in curves), format=measure.tick_format)
    is_boosting = implements(model, HasLearningRate)
    x = build_round_axis(len(train_errors), "round" if is_boosting else "number of base learners")
    error_panel = (
        build_curves_panel("errors", "Error as the ensemble grows", curves, y, x)
        if len(train_errors) > 1
        else _build_error_bar_panel(curves, y, measure)
    )
    return Scene(
        rounds=len(train_errors),
        panels=[
            *main_panels,
            Panel("figures", "", text=build_metric_tiles(tile_values)),
            error_panel,
            *confusion_panels,
        ],
        grid=["main figures", "main errors"],
        columns=f"{plot.main_width} 1fr",
        rows="auto 1fr",
        caption=caption,
        filmstrip=None if member_surfaces is None else build_filmstrip(plot, model, member_surfaces, "main"),
        unit="Round" if is_boosting else "Base learner",
        autoplay=True,
        metrics=metrics,
    )


def _compute_full_tree_error(model: Predictor, data: Data, train_error: float) -> float:
    """Return the test error of a fully grown tree, or NaN if `model` is itself such a tree."""
    tree = fit_estimator(learners.build_tree(data), data)
    tree_train_error, tree_test_error = (
        float(compute_mean_loss(point_losses)[0]) for point_losses in compute_staged_losses(tree, data)
    )
    return np.nan if isinstance(model, type(tree)) and train_error <= tree_train_error else tree_test_error


def _is_imbalanced(data: Data) -> bool:
    """Return whether the classes are so imbalanced that always predicting the largest has a low error."""
    if not data.n_classes:
        return False
    counts = np.bincount(data.y.astype(int))
    # A class that occurs only in a drawing has no test points, so its recall is undefined.
    return bool(counts.max() >= IMBALANCE_RATIO * counts.min() and counts.argmin() in data.y_test)


def _build_points_only_scene(data: Data) -> Scene:
    """Plot the points without a model, while a drawing has too few points to fit one."""
    plot = DataPlot(data)
    main = plot.build_panel(
        "main",
        data.title,
        [plot.build_test_points(), plot.build_training_points()],
        legend=plot.build_legend(show_test=True),
    )
    instructions = Text(
        "<p><b>[[shortage]]</b></p><p>Click or drag on the plot to add points. On an empty canvas every "
        "fourth point goes into the test set.</p>",
        shortage=data.insufficient_data_message,
    )
    panels = [main, Panel("figures", "Draw some data", text=instructions)]
    return Scene(1, panels, ["main figures"], f"{plot.main_width} 1fr")


def _build_error_bar_panel(curves: list[Curve], y: Axis, measure: ErrorMetric) -> Panel:
    """Plot the errors as bars, for a model with a single stage."""
    curves = [curve for curve in curves if np.isfinite(curve.values).all()]
    x = np.arange(len(curves), dtype=float)
    heights = np.array([np.ravel(curve.values)[0] for curve in curves])
    layers = [
        Bars(x - 0.3, x + 0.3, 0, heights, [curve.color for curve in curves]),
        Labels(x, heights, heights, measure.format, offset=(0, 10)),
    ]
    x_axis = Axis(
        "", -0.6, len(x) - 0.4, ticks=dict(zip(x, (curve.label for curve in curves), strict=True)), grid=False
    )
    return Panel("errors", "Error", x_axis, y, layers)


def _build_caption(model: Predictor, data: Data, train_losses: np.ndarray) -> Text:
    round_count = len(train_losses)
    subjects = [
        "With 1 base learner, the model",
        *(f"With {t} base learners, the model" for t in range(2, round_count + 1)),
    ]
    slots: dict[str, Value] = {"size": IndexedValue(subjects) if round_count > 1 else "The model"}
    if data.n_classes:
        sentence = "[[size]] misclassifies <b>[[wrong:d]] of [[n:d]]</b> training points."
        slots |= {"wrong": IndexedValue(train_losses.sum(axis=1)), "n": len(data.y)}
    else:
        sentence = "[[size]] has a root mean squared error of <b>[[miss:.3g]]</b> on the training set."
        slots["miss"] = IndexedValue(np.sqrt(train_losses.mean(axis=1)))
    return Text(f"<p>{sentence} [[stop]]</p>", stop=_build_stop_note(model, data, round_count), **slots)


def _build_imbalanced_caption(
    model: Predictor, data: Data, baseline: Baseline, confusion: ConfusionMatrix, test_losses: np.ndarray
) -> Text:
    minority_class = int(np.bincount(data.y.astype(int)).argmin())
    comparisons = {-1: "better than", 0: "not clearly different from", 1: "worse than"}
    return Text(
        "<p>The baseline always predicts [[constant]]. The model is <b>[[verdict]]</b> the baseline, and it "
        "finds <b>[[found:d]] of the [[total:d]]</b> test points of the rare class “[[rare]]”. [[stop]]</p>",
        constant=baseline.prediction,
        verdict=IndexedValue(
            [
                comparisons[compute_significant_sign(baseline.losses, stage_losses)]
                for stage_losses in test_losses
            ]
        ),
        found=IndexedValue(confusion.counts[:, minority_class, minority_class]),
        total=int(confusion.counts[0, minority_class].sum()),
        rare=truncate_name(data.class_names[minority_class], 20),
        stop=_build_stop_note(model, data, len(test_losses)),
    )


def _build_stop_note(model: Predictor, data: Data, round_count: int) -> IndexedValue:
    return IndexedValue(["", describe_early_stop(model, data)], round_offset=2 - round_count)
