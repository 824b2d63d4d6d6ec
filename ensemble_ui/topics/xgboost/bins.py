"""The Histogram bins tab: splits are restricted to bin edges, and few bins are compared with many."""

from dataclasses import replace

import numpy as np
from scipy.special import expit

from ensemble_core.analysis.splits import SplitScores, score_splits_by_gain
from ensemble_core.arrays import Floats
from ensemble_ui.player import IndexedValue, Layer, LegendEntry, Panel, Points, Scene, Segments, Value
from ensemble_ui.plots.charts import Curve, ErrorMetric, build_curves_panel, build_value_axis
from ensemble_ui.plots.data_plot import DataPlot
from ensemble_ui.plots.fitting import fit_estimator
from ensemble_ui.plots.phases import build_phase_caption
from ensemble_ui.plots.prediction_surface import compute_prediction_surfaces
from ensemble_ui.plots.split_search import SplitSearch, build_search_layout
from ensemble_ui.settings.data import Data
from ensemble_ui.topics.xgboost.metrics import BoostingModel, compute_errors_by_round

MAX_EDGE_LINES = 32  # With more edges, each is drawn only as a tick on the axis.


def build_scene(model: BoostingModel, data: Data, comparison_model: BoostingModel) -> Scene:
    model, comparison_model, plot = (
        fit_estimator(model, data),
        fit_estimator(comparison_model, data),
        DataPlot(data),
    )
    exact_splits, binned_splits = _compute_root_splits(model, data)
    exact_gain, binned_gain = (
        np.array(
            [
                max(splits.scores.max(initial=0) for splits in splits_by_feature)
                for splits_by_feature in splits_by_round
            ]
        )
        for splits_by_round in (exact_splits, binned_splits)
    )
    metrics = compute_errors_by_round(model, data) | {
        f"rival_{name}": errors for name, errors in compute_errors_by_round(comparison_model, data).items()
    }
    metrics |= {"gain": binned_gain, "exact_gain": exact_gain}
    # Hyperparameters are compared on the validation set if there is one, never on the test set.
    sample = "validation" if data.validation else "train"

    exact_search, binned_search = (
        SplitSearch(plot, splits_by_round, exact_gain, sign=1)
        for splits_by_round in (exact_splits, binned_splits)
    )
    charts = []
    for feature, edges in enumerate(model.bin_edges_):
        _, *markers = binned_search.build_score_curve(feature, spec=".4g")
        if len(edges) > MAX_EDGE_LINES:
            curves = binned_search.curves[feature]
            markers.insert(
                0,
                Points(
                    IndexedValue(curves.x),
                    IndexedValue(binned_search.normalize_scores(curves.y)),
                    "accent",
                    size=1.6,
                ),
            )
        layers = [
            *_build_edge_layers(edges, -0.08, 1.28),
            exact_search.build_score_curve(feature, "muted", mark_best=False)[0],
            *markers,
        ]
        charts.append(exact_search.build_panel(feature, "gain", layers))
    return Scene(
        model.n_estimators_,
        [
            _build_main_panel(plot, model, comparison_model),
            *charts,
            _build_error_panel(metrics, sample, model, comparison_model, data),
        ],
        **build_search_layout(plot, "errors"),
        caption=_build_caption(metrics, sample, exact_splits, binned_splits, model, comparison_model, data),
        metrics=metrics,
    )


def _compute_root_splits(
    model: BoostingModel, data: Data
) -> tuple[list[list[SplitScores]], list[list[SplitScores]]]:
    """Return the root's candidate splits, indexed [round][feature]: all of them, and those at bin edges."""
    initial_scores = np.full((len(data.y), 1), model.init_score_[0])
    exact_splits, binned_splits = [], []
    for F in [initial_scores, *model.staged_raw(data.X)][:-1]:
        p = expit(F[:, 0]) if data.n_classes else F[:, 0]
        gain_arguments: tuple[np.ndarray, np.ndarray, float, float] = (
            p - data.y,
            p * (1 - p) if data.n_classes else np.ones(len(p)),
            model.reg_lambda,
            model.min_child_weight,
        )
        exact_splits.append([score_splits_by_gain(x, *gain_arguments) for x in data.X.T])
        binned_splits.append(
            [
                score_splits_by_gain(x, *gain_arguments, edges)
                for x, edges in zip(data.X.T, model.bin_edges_, strict=True)
            ]
        )
    return exact_splits, binned_splits


def _build_edge_layers(edges: Floats, low: float, high: float, is_horizontal: bool = False) -> list[Layer]:
    """Draw a tick per edge and, for at most MAX_EDGE_LINES edges, a line from `low` to `high`."""

    def build_segments(end: float, width: float, alpha: float) -> Layer:
        if is_horizontal:
            return Segments(low, edges, end, edges, "accent", width, alpha=alpha)
        return Segments(edges, low, edges, end, "accent", width, alpha=alpha)

    if len(edges) > MAX_EDGE_LINES:
        return [build_segments(low + 0.035 * (high - low), 0.75, 0.8)]
    return (
        [build_segments(high, 1.0, 0.35), build_segments(low + 0.035 * (high - low), 2.5, 1.0)]
        if len(edges)
        else []
    )


def _build_main_panel(plot: DataPlot, model: BoostingModel, comparison_model: BoostingModel) -> Panel:
    data, label, comparison_label = plot.data, f"{model.max_bins} bins", f"{comparison_model.max_bins} bins"
    layers = plot.stack_layers(
        plot.draw_prediction(compute_prediction_surfaces(model, data)[0]), plot.build_training_points()
    )
    legend = plot.build_legend(label)
    if data.is_curve:
        layers.insert(
            -1,
            plot.draw_prediction(
                compute_prediction_surfaces(comparison_model, data)[0], color="gold", width=2.0
            ),
        )
    elif data.n_classes:
        layers.insert(
            1,
            plot.draw_prediction(
                compute_prediction_surfaces(comparison_model, data)[0], fill=False, boundary="gold"
            ),
        )
    if data.is_curve or data.n_classes:
        legend += (
            [LegendEntry(label), LegendEntry(comparison_label, "gold")]
            if data.n_classes
            else [LegendEntry(comparison_label, "gold")]
        )
    layers += _build_edge_layers(model.bin_edges_[0], plot.y.low, plot.y.high)
    if data.n_features == 2:
        layers += _build_edge_layers(model.bin_edges_[1], plot.x.low, plot.x.high, is_horizontal=True)
    return plot.build_panel("main", f"The model with {label}, and their edges", layers, legend=legend)


def _build_error_panel(
    metrics: dict[str, Floats], sample: str, model: BoostingModel, comparison_model: BoostingModel, data: Data
) -> Panel:
    measure = ErrorMetric.from_data(data)
    curves = [
        Curve(f"{model.max_bins} bins", metrics[f"{sample}_error"]),
        Curve(f"{comparison_model.max_bins} bins", metrics[f"rival_{sample}_error"], "gold"),
    ]
    y = build_value_axis(measure.name, *(curve.values for curve in curves), format=measure.tick_format)
    panel = build_curves_panel(
        "errors", "Validation error" if data.validation else "Training error", curves, y
    )
    return replace(panel, x=panel.x and replace(panel.x, margin=38))


def _build_caption(
    metrics: dict[str, Floats],
    sample: str,
    exact_splits: list[list[SplitScores]],
    binned_splits: list[list[SplitScores]],
    model: BoostingModel,
    comparison_model: BoostingModel,
    data: Data,
) -> Value:
    format_spec, sample_name = (
        ErrorMetric.from_data(data).format,
        "validation" if data.validation else "training",
    )
    slots: dict[str, Value] = {key: IndexedValue(values.tolist()) for key, values in metrics.items()}
    for key, splits_by_round in (("every", exact_splits), ("edges", binned_splits)):
        slots[key] = IndexedValue(
            [sum(len(splits.scores) for splits in splits_by_feature) for splits_by_feature in splits_by_round]
        )
    return build_phase_caption(
        "This round's root tries only the bin edges (dots): <b>[[edges:d]] of the [[every:d]]</b> cuts on "
        "the grey curve. Its best gain is <b>[[gain:.4g]]</b>, and the best of all is [[exact_gain:.4g]].",
        f"The {sample_name} error is <b>[[{sample}_error:{format_spec}]]</b> with {model.max_bins} bins, and "
        f"<b>[[rival_{sample}_error:{format_spec}]]</b> with {comparison_model.max_bins}.",
        slots,
    )
