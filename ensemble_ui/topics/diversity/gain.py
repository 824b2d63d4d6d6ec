"""The diversity gain (mean member error − ensemble error), shared by the Ambiguity and Mixer tabs."""

from typing import Any

import numpy as np

from ensemble_core.analysis import Ambiguity, smooth_probabilities
from ensemble_core.arrays import Floats
from ensemble_ui.player import Axis, Layer, LegendEntry, Lines, Panel
from ensemble_ui.plots.charts import Curve, ErrorMetric, build_curves_panel, build_value_axis
from ensemble_ui.plots.decomposition_charts import Term
from ensemble_ui.plots.prediction_surface import build_grid
from ensemble_ui.settings.data import Data

ENSEMBLE_COLOR, MEMBER_COLOR, GAIN_COLOR, LOSS_COLOR = "accent", "muted", "good", "bad"


def smooth_for_loss(outputs: Floats, loss: str) -> Floats:
    return smooth_probabilities(outputs) if loss == "cross-entropy" else outputs


def build_grid_points(data: Data, cell_count: float) -> Floats:
    """Return a grid of about `cell_count` points, with 24 to 96 points per axis."""
    return build_grid(data, int(np.clip(np.sqrt(cell_count), 24, 96)))


def build_terms(decomposition: Ambiguity, loss: str) -> tuple[Term, list[Term]]:
    """Return the ensemble error and the terms that sum to it."""
    terms = [Term("average learner error", decomposition.member_error, MEMBER_COLOR)]
    if loss == "vote":
        terms.append(Term("good diversity", decomposition.good_diversity, GAIN_COLOR, -1))
        terms.append(Term("bad diversity", decomposition.bad_diversity, LOSS_COLOR))
    else:
        terms.append(Term("ambiguity", decomposition.ambiguity, GAIN_COLOR, -1))
    return Term("ensemble error", decomposition.ensemble_error, ENSEMBLE_COLOR), terms


def get_metrics(decomposition: Ambiguity, loss: str) -> dict[str, Floats]:
    names = ["ensemble_error", "member_error", "ambiguity"]
    if loss == "vote":
        names += ["good_diversity", "bad_diversity"]
    return {name: getattr(decomposition, name) for name in names}


def build_gain_legend(loss: str) -> list[LegendEntry]:
    if loss == "vote":
        return [LegendEntry("net gain", GAIN_COLOR, "area"), LegendEntry("net loss", LOSS_COLOR, "area")]
    return [LegendEntry("ambiguity", GAIN_COLOR, "area")]


def build_gain_panel(
    title: str,
    decomposition: Ambiguity,
    loss: str,
    measure: ErrorMetric,
    x_axis: Axis,
    positions: Floats,
    *extra_layers: Layer,
    **options: Any,
) -> Panel:
    """Plot the mean member error and the ensemble error, and fill the area between the curves."""
    ensemble_error, member_error = decomposition.ensemble_error, decomposition.member_error
    lower = np.minimum(ensemble_error, member_error)
    layers = [
        Lines(positions, member_error, GAIN_COLOR, base=lower, alpha=0.3),
        Lines(positions, ensemble_error, LOSS_COLOR, base=lower, alpha=0.3),
    ]
    curves = [
        Curve("average base learner", member_error, MEMBER_COLOR),
        Curve("ensemble", ensemble_error, ENSEMBLE_COLOR),
    ]
    legend = [*(LegendEntry(curve.label, curve.color) for curve in curves), *build_gain_legend(loss)]
    y_axis = build_value_axis(measure.name, ensemble_error, member_error, format=measure.tick_format)
    return build_curves_panel(
        "curves", title, curves, y_axis, x_axis, positions, [*layers, *extra_layers], legend=legend, **options
    )
