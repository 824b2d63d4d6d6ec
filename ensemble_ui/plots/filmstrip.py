"""The filmstrip of an ensemble's members."""

from dataclasses import replace
from typing import Any

import numpy as np

from ensemble_core.protocols import HasInitialScore, HasMembers, Predictor, implements
from ensemble_ui.player import Filmstrip, IndexedValue, Ramp, Rectangles, Text
from ensemble_ui.plots.data_plot import DataPlot
from ensemble_ui.plots.prediction_surface import PredictionSurface


def build_filmstrip(plot: DataPlot, model: Predictor, members: PredictionSurface, area: str) -> Filmstrip:
    """Return thumbnails of `members`, the base learners of `model`, previewed on the panel in `area`."""
    assert implements(model, HasMembers)
    data, title = plot.data, "Base learner [[number:d]] alone"
    style: dict[str, Any] = {}
    # Gradient boosting's members are corrections around 0, and soon too small to see at the data's scale.
    is_boosted = implements(model, HasInitialScore)
    if is_boosted and data.is_curve:
        title += ", moved to the middle of the plot"
        style["plus"] = float(np.mean(data.y_range))
    elif is_boosted and isinstance(members, Rectangles):
        title += ", on its own colour scale"
        members = _normalize_members(members)
        if not data.n_classes:
            style["ramp"] = Ramp("signed", -2, 2)
    member = plot.draw_prediction(members, color="orange", **style)
    return Filmstrip(
        area,
        layers=[member],
        preview=plot.stack_layers(member, plot.build_training_points()),
        title=Text(title, number=IndexedValue(np.arange(len(model.estimators_)), offset=1)),
        has_rules=True,
    )


def _normalize_members(members: Rectangles) -> Rectangles:
    """Scale each member so that its mean absolute value over the plot is 1."""
    left, right, bottom, top = members.edges.astype(float)
    mass = (right - left) * (top - bottom) * np.abs(members.value) / (members.width * members.height)
    stage = np.repeat(np.arange(len(members.scale)), np.diff(members.starts))
    mean_magnitude = np.bincount(stage, mass, len(members.scale)) / members.channels
    return replace(members, scale=(1 / np.where(mean_magnitude > 0, mean_magnitude, 1)).tolist())
