"""The Partial dependence tab: individual and mean curves for one feature, and a two-feature map."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ensemble_core import GradientBoostingClassifier, GradientBoostingRegressor
from ensemble_core.analysis.inspection import (
    expand_over_grid,
    predict_staged_response,
    staged_individual_curves,
)
from ensemble_core.arrays import Floats
from ensemble_core.data import compute_bounds
from ensemble_ui.player import (
    Axis,
    IndexedValue,
    Layer,
    LegendEntry,
    Lines,
    NearestPoint,
    Panel,
    Points,
    Ramp,
    Raster,
    Scene,
    Segments,
    Surface,
    Text,
)
from ensemble_ui.player.equations import choose_number_format
from ensemble_ui.plots.charts import build_value_axis
from ensemble_ui.plots.fitting import fit_estimator
from ensemble_ui.plots.truncation import estimate_name_width, truncate_names, truncate_to_width
from ensemble_ui.topics.features.model_types import GradientBoosting, RandomForest
from ensemble_ui.topics.features.source import PreparedData, Source, prepare_data
from ensemble_ui.topics.features.summary import Evaluation, build_caption, build_data_panel

AVERAGED_ROW_COUNT, VISIBLE_ROW_COUNT, GRID_RESOLUTION, MAX_CATEGORIES = 150, 30, 36, 6
PREDICTIONS_PER_TREE = (AVERAGED_ROW_COUNT + GRID_RESOLUTION) * GRID_RESOLUTION


@dataclass(frozen=True, eq=False)
class FeatureGrid:
    """The `values` at which a feature is evaluated, and their axis `positions` (centres of equal cells)."""

    name: str
    values: Floats
    positions: Floats
    categories: list[str]  # empty for a numeric feature

    @classmethod
    def from_feature(cls, prepared: PreparedData, feature_index: int, row_index: int) -> Self:
        column, name = prepared.data.X[:, feature_index], prepared.data.feature_names[feature_index]
        if feature_index in prepared.categories:
            codes, counts = np.unique(column, return_counts=True)
            counts[codes == column[row_index]] = len(column)  # Always include the selected row's category.
            codes = np.sort(codes[np.argsort(-counts, kind="stable")[:MAX_CATEGORIES]])
            names = [*prepared.categories[feature_index], "(missing)"]  # A missing category has code -1.
            return cls(name, codes, np.arange(len(codes), dtype=float), [names[int(code)] for code in codes])
        # Use quantiles, so that outliers do not set the axis range.
        limits = np.append(np.quantile(column, [0.01, 0.99]), column[row_index])
        low, high = (limits.min(), limits.max()) if np.ptp(limits) else compute_bounds(column[:, None])[0]
        values = np.linspace(low, high, GRID_RESOLUTION)
        return cls(name, values, values, [])

    def get_position(self, value: float) -> float:
        return float(np.interp(value, self.values, self.positions))

    def build_axis(self, max_length: int = 0) -> Axis:
        """Build a horizontal axis whose category labels total `max_length` characters; vertical if 0."""
        half_width = 0.5 if self.categories else (self.positions[1] - self.positions[0]) / 2
        axis = Axis(
            truncate_to_width(self.name, 34 if max_length else 26),
            self.positions[0] - half_width,
            self.positions[-1] + half_width,
            grid=False,
        )
        if not self.categories:
            return axis
        names = truncate_names(self.categories, max_length / len(self.categories) or 10)
        margin = 0 if max_length else 42 + round(6.2 * max(map(estimate_name_width, names)))
        return replace(axis, ticks=dict(zip(self.positions.tolist(), names, strict=True)), margin=margin)


def build_scene(
    source: Source,
    model: RandomForest | GradientBoosting,
    first: int,
    second: int,
    row_index: int,
    class_index: int,
) -> Scene:
    """`first` and `second` are feature indices, and `row_index` is a training row. All are 0-based."""
    prepared = prepare_data(source)
    data = prepared.data
    fitted_model = fit_estimator(model, data)
    x_grid = FeatureGrid.from_feature(prepared, first, row_index)
    y_grid = FeatureGrid.from_feature(prepared, second, row_index)
    X_sample = data.X[np.random.default_rng((data.seed, 5)).permutation(len(data.y))[:AVERAGED_ROW_COUNT]]

    mean_curves, visible_curves = [], []
    for curves in staged_individual_curves(fitted_model, X_sample, first, x_grid.values, class_index):
        mean_curves.append(curves.mean(axis=0))
        visible_curves.append(curves[:VISIBLE_ROW_COUNT].copy())
    dependence = np.array(mean_curves)
    selected_curve = np.array(
        list(staged_individual_curves(fitted_model, data.X[[row_index]], first, x_grid.values, class_index))
    )[:, 0]
    truth = source.compute_truth(expand_over_grid(X_sample, first, x_grid.values), class_index)
    if truth is not None:
        truth = truth.reshape(len(X_sample), -1).mean(axis=0)

    evaluation = Evaluation.from_model(fitted_model, data)
    metrics = {"dependence_low": dependence.min(axis=1), "dependence_high": dependence.max(axis=1)}
    metrics["individual_range"] = np.ptp(visible_curves, axis=2).mean(axis=1)
    if truth is not None:
        metrics |= {
            "true_low": np.full(len(selected_curve), truth.min()),
            "true_high": np.full(len(selected_curve), truth.max()),
        }
    response_label = (
        f"probability of {data.class_names[class_index]}"
        if data.n_classes
        else f"predicted {data.target_name}"
    )
    response_label = truncate_to_width(response_label, 34)
    number_format = ".2f" if data.n_classes else choose_number_format(data.y, 3)

    X_map = expand_over_grid(
        expand_over_grid(data.X[[row_index]], second, y_grid.values), first, x_grid.values
    )
    maps = {"Model’s map": np.array(list(predict_staged_response(fitted_model, X_map, class_index)))}
    if (true_map := source.compute_truth(X_map, class_index)) is not None:
        maps["True map"] = true_map[None]
    sentence, slots = evaluation.describe_test_error("The model’s")
    return Scene(
        rounds=len(selected_curve),
        panels=[
            _build_dependence_panel(
                x_grid,
                X_sample[:, first],
                dependence,
                np.array(visible_curves),
                selected_curve,
                truth,
                response_label,
                number_format,
                row_index,
            ),
            *_build_map_panels(
                maps, x_grid, y_grid, data.X[row_index, [first, second]], response_label, row_index
            ),
            *evaluation.build_confusion_panels(),
            build_data_panel(prepared),
        ],
        grid=["main map"],
        columns="1.25fr 1fr",
        caption=build_caption(
            prepared,
            f"As [[feature]] changes, the average [[response]] stays between "
            f"<b>[[low:{number_format}]]</b> and "
            f"<b>[[high:{number_format}]]</b>.",
            sentence,
            _describe_category_limit(prepared, first, second),
            feature=truncate_to_width(x_grid.name, 30),
            response=response_label,
            low=IndexedValue(metrics["dependence_low"]),
            high=IndexedValue(metrics["dependence_high"]),
            **slots,
        ),
        unit="Round"
        if isinstance(model, GradientBoostingClassifier | GradientBoostingRegressor)
        else "Trees:",
        autoplay=True,
        metrics=metrics | evaluation.metrics,
    )


def _describe_category_limit(prepared: PreparedData, *feature_indices: int) -> str:
    counts = (len(np.unique(prepared.data.X[:, j])) for j in feature_indices if j in prepared.categories)
    is_truncated = max(counts, default=0) > MAX_CATEGORIES
    return f"An axis shows at most {MAX_CATEGORIES} categories." if is_truncated else ""


def _build_dependence_panel(
    feature_grid: FeatureGrid,
    column: Floats,
    dependence: Floats,
    individual_curves: Floats,
    selected_curve: Floats,
    truth: Floats | None,
    response_label: str,
    number_format: str,
    row_index: int,
) -> Panel:
    x = feature_grid.positions
    y_axis = build_value_axis(
        response_label,
        individual_curves,
        dependence,
        selected_curve,
        [] if truth is None else truth,
        include_zero=False,
    )
    layers: list[Layer] = [
        Lines(x, IndexedValue(individual_curves, quantized=True), "muted", 1, alpha=0.3),
        Lines(x, IndexedValue(selected_curve), "gold", 2),
        Lines(x, IndexedValue(dependence), "accent", 4),
    ]
    legend = [
        LegendEntry("average of the rows", "accent"),
        LegendEntry("single rows", "muted"),
        LegendEntry(f"row {row_index + 1}", "gold"),
    ]
    if truth is not None:
        layers.append(Lines(x, truth, "ink", 2, dash=True))
        legend.append(LegendEntry("true average", "ink", "dash"))
    if feature_grid.categories:
        layers.append(Points(x, IndexedValue(dependence), "accent", size=6))
    else:
        layers.append(
            Segments(
                column,
                y_axis.low,
                column,
                y_axis.low + 0.025 * (y_axis.high - y_axis.low),
                "muted",
                1,
                alpha=0.6,
            )
        )
    tooltip = Text(
        f"At [[value:{choose_number_format(x)}]], the average is <b>[[mean:{number_format}]]</b>",
        value=IndexedValue([truncate_to_width(name, 40) for name in feature_grid.categories] or x, ("pick",)),
        mean=IndexedValue(dependence, ("round", "pick")),
    )
    title = Text("Partial dependence on [[name]]", name=truncate_to_width(feature_grid.name, 34))
    return Panel(
        "main",
        title,
        feature_grid.build_axis(42),
        y_axis,
        layers,
        legend,
        NearestPoint(x, IndexedValue(dependence), tooltip),
    )


def _build_map_panels(
    maps: dict[str, Floats],
    x_grid: FeatureGrid,
    y_grid: FeatureGrid,
    coordinates: Floats,
    response_label: str,
    row_index: int,
) -> list[Panel]:
    """Build the model's map and, if known, the true map in a second tab, with a shared colour scale."""
    low = min(float(responses.min()) for responses in maps.values())
    high = max(float(responses.max()) for responses in maps.values())
    # Round a near-zero `low` to 0, or the legend prints it in scientific notation.
    ramp = Ramp("value", 0.0 if 0 < low < 1e-3 * high else low, high)
    marker = Points(
        x_grid.get_position(coordinates[0]), y_grid.get_position(coordinates[1]), "gold", size=6, outline=True
    )
    legend = [
        LegendEntry(truncate_to_width(response_label, 22), ramp),
        LegendEntry(f"row {row_index + 1}, which sets the other features", "gold", "outline"),
    ]
    is_smooth = not (x_grid.categories or y_grid.categories)
    panels: list[Panel] = []
    for title, values in maps.items():
        raster = Raster.from_scores(values.reshape(len(values), len(y_grid.values), -1), is_smooth)
        is_truth = bool(panels)
        layers = [Surface(raster, ramp, stage=0 if is_truth else None), marker]
        id = "true-map" if is_truth else "map"
        panels.append(
            Panel(
                "map",
                title,
                x_grid.build_axis(22 if y_grid.categories else 30),
                y_grid.build_axis(),
                layers,
                legend,
                id=id,
            )
        )
    return panels
