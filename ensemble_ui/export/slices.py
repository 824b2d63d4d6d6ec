"""Plots a model of many features along one or two of them, with the others held at reference values."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_numeric_dtype

from ensemble_core.arrays import Floats
from ensemble_core.protocols import Predictor, PredictsProbabilities, implements
from ensemble_ui.player import IndexedValue, Panel, Scene, Text, Value
from ensemble_ui.plots.charts import (
    ErrorMetric,
    build_curves_panel,
    build_error_curves,
    build_metric_tiles,
    build_value_axis,
)
from ensemble_ui.plots.data_plot import DataPlot
from ensemble_ui.plots.filmstrip import build_filmstrip
from ensemble_ui.plots.prediction_surface import compute_prediction_surfaces
from ensemble_ui.settings.data import Data

MAX_CATEGORY_CODES = 10  # A column with at most this many distinct integers is treated as categorical.
PROBE_QUANTILES = np.linspace(0.05, 0.95, 7)  # the quantiles at which a feature's effect is measured
SLICE_CAPTION = (
    "<p>This is a slice through <b>[[names]]</b>. Every other feature is held at [[held]]. The errors use "
    "all [[count:d]] features, so a point can be predicted well even where the slice disagrees with it.</p>"
)
MISSING_VALUES_CAPTION = "<p>Rows with a missing value are not drawn, but they count in the errors.</p>"


class Slicer:
    """Builds full rows from the plotted features and a reference row. `rows` are the training rows."""

    def __init__(self, rows: pd.DataFrame) -> None:
        self._rows = rows
        columns = [column for _, column in rows.items()]
        self._reference_row = pd.concat([_compute_typical_value(column) for column in columns], axis=1).copy()
        self.reference_description = "its median, or at its most common category"
        self._numeric_columns = {
            index: column.dropna().to_numpy(float)
            for index, column in enumerate(columns)
            if is_numeric_dtype(column) and column.notna().any()
        }

    def resolve_features(self, features: Sequence[str | int]) -> list[int]:
        """Return the column indices of `features`, which are column names or zero-based indices."""
        names, feature_indices = list(self._rows.columns), []
        for feature in features:
            if feature not in (names if isinstance(feature, str) else range(len(names))):
                name_list = ", ".join(map(repr, names[:30])) + (", …" if len(names) > 30 else "")
                raise ValueError(f"X has no feature {feature!r}. Its features are {name_list}.")
            feature_indices.append(names.index(feature) if isinstance(feature, str) else feature)
            if feature_indices[-1] not in self._numeric_columns:
                raise ValueError(f"The feature {feature!r} is not numeric, so it cannot be an axis.")
        if len(set(feature_indices)) != len(feature_indices) or len(feature_indices) not in (1, 2):
            raise ValueError(f"features must name one feature, or two different ones, not {list(features)}.")
        return feature_indices

    def select_influential_features(self, model: Predictor) -> list[int]:
        """Return the indices of the two features that change the output most. Categorical ones rank last."""
        if not self._numeric_columns:
            raise ValueError("X has no numeric column to use as an axis.")
        probe_count = len(PROBE_QUANTILES)
        probes = self.build_rows([], np.empty((len(self._numeric_columns) * probe_count, 0)))
        for i, index in enumerate(self._numeric_columns):
            sorted_values = np.sort(self._rows.iloc[:, index].dropna().to_numpy())
            probes.iloc[i * probe_count : (i + 1) * probe_count, index] = sorted_values[
                (PROBE_QUANTILES * len(sorted_values)).astype(int)
            ]
        predict = model.predict_proba if implements(model, PredictsProbabilities) else model.predict
        outputs = predict(probes)
        deviations = outputs.reshape(len(self._numeric_columns), probe_count, -1).std(axis=1).sum(axis=1)
        effects = dict(zip(self._numeric_columns, deviations, strict=True))

        def compute_sort_key(index: int) -> tuple[bool, float]:
            return self._find_category_codes(index) is not None, -effects[index]

        first_index = min(effects, key=compute_sort_key)
        # Penalise correlation with the first feature, which would put all the points on one line.
        ranks = self._rows.iloc[:, list(effects)].rank().set_axis(list(effects), axis=1).astype(float)
        with np.errstate(invalid="ignore", divide="ignore"):
            squared_correlations = ranks.corrwith(ranks[first_index]).fillna(1) ** 2
        effects = {
            index: effect * (1 - squared_correlations[index])
            for index, effect in effects.items()
            if index != first_index
        }
        return [first_index, *sorted(effects, key=compute_sort_key)[:1]]

    def move_to_decision_boundary(self, model: Predictor, feature_indices: Sequence[int], X: Floats) -> None:
        """If the slice predicts one class at all of `X`, use the lowest-margin training row as the reference.

        That happens with many redundant features, because the fixed ones outweigh the two that are plotted.
        """
        if (
            implements(model, PredictsProbabilities)
            and len(np.unique(model.predict(self.build_rows(feature_indices, X)))) == 1
        ):
            probabilities = np.sort(model.predict_proba(self._rows), axis=1)
            row_index = int((probabilities[:, -1] - probabilities[:, -2]).argmin())
            self._reference_row = self._rows.iloc[[row_index]]
            self.reference_description = "its value in the training point about which the model is least sure"

    def build_rows(self, feature_indices: Sequence[int], X: Floats) -> pd.DataFrame:
        """Return copies of the reference row, with the columns at `feature_indices` replaced by `X`."""
        rows = self._reference_row.iloc[np.zeros(len(X), int)].reset_index(drop=True)
        for index, values in zip(feature_indices, X.T, strict=True):
            if (codes := self._find_category_codes(index)) is not None:
                nearest_codes = codes[np.abs(values[:, None] - codes).argmin(axis=1)]
                values = pd.Series(nearest_codes).astype(self._rows.dtypes.iloc[index])
            rows.isetitem(index, values)
        return rows

    def _find_category_codes(self, index: int) -> Floats | None:
        values = np.unique(self._numeric_columns[index])
        return values if len(values) <= MAX_CATEGORY_CODES and (values % 1 == 0).all() else None


def _compute_typical_value(column: pd.Series) -> pd.Series:
    """Return a one-element Series with an observed value: the lower median of numbers, or else the mode."""
    observed = column.dropna() if column.notna().any() else column
    if is_numeric_dtype(column) and not is_bool_dtype(column):
        return observed.sort_values().iloc[[(len(observed) - 1) // 2]].reset_index(drop=True)
    return observed.mode(dropna=False).iloc[:1]


def build_slice_scene(
    model: Predictor,
    data: Data,
    title: str,
    errors: dict[str, Floats],
    n_features: int,
    reference_description: str,
) -> Scene:
    """`model` takes the plotted features as input. `errors` holds each round's error on the full rows."""
    plot, error_metric, curves = DataPlot(data), ErrorMetric.from_data(data), build_error_curves(errors)
    ensemble, member_surfaces = compute_prediction_surfaces(model, data)
    layers = plot.stack_layers(
        plot.draw_prediction(ensemble), plot.build_test_points(), plot.build_training_points()
    )
    tile_values: dict[str, tuple[Value, str]] = {
        f"Whole model's {curve.label} error": (IndexedValue(curve.values), error_metric.format)
        for curve in curves
    }
    panels = [
        plot.build_panel(
            "main", title, layers, legend=plot.build_legend(curve_label="slice", show_test=True)
        ),
        Panel("figures", "", text=build_metric_tiles(tile_values)),
    ]
    round_count = len(errors["train_error"])
    if round_count > 1:
        y = build_value_axis(
            error_metric.name, *(curve.values for curve in curves), format=error_metric.tick_format
        )
        panels.append(build_curves_panel("errors", "Error by round", curves, y))
    is_slice = n_features > data.n_features
    caption = Text(
        SLICE_CAPTION if is_slice else MISSING_VALUES_CAPTION,
        names=" and ".join(data.feature_names),
        count=n_features,
        held=reference_description,
    )
    return Scene(
        round_count,
        panels,
        grid=["main figures", "main errors"],
        columns=f"{plot.main_width} 1fr",
        rows="auto 1fr",
        caption=caption,
        filmstrip=None if member_surfaces is None else build_filmstrip(plot, model, member_surfaces, "main"),
        autoplay=True,
        metrics=errors,
    )
