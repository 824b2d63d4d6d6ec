"""The presets that tell the user to drag a point produce the effects that they describe."""

import numpy as np
import pytest

from ensemble_ui.plots.fitting import fit_estimator
from ensemble_ui.plots.prediction_surface import build_grid
from ensemble_ui.settings import drawing
from ensemble_ui.topics import TOPICS


def get_preset_params(topic, title):
    return next(preset.query_params for preset in TOPICS[topic].presets if preset.title == title)


def drag_point(topic, query_params, point_index, destination):
    data = TOPICS[topic].build_view_from_params(query_params).data
    low, high = data.plot_bounds.T
    start = (np.append(data.X[point_index], data.y[point_index])[:2] - low) / (high - low)
    end = [start[0] if destination[0] is None else destination[0], destination[1]]
    moved, _ = drawing.parse_browser_strokes(
        query_params["dataset"], [{"tool": "move", "points": [start, end]}]
    )
    return TOPICS[topic].build_view_from_params(query_params | {"drawing": drawing.encode_drawing(moved)})


@pytest.mark.parametrize("destination", [(0.5, 0.5), (0.47, 0.53), (0.53, 0.47)])
def test_dragged_point_changes_tree_predictions_more_than_forest_predictions(destination):
    query_params = get_preset_params("compare", "Drag one point")
    view = TOPICS["compare"].build_view_from_params(query_params)
    before = view.data
    after = drag_point("compare", query_params, view.data.X[:, 1].argmax(), destination).data
    grid_points = build_grid(before, 30)
    tree, forest = (
        np.mean(
            fit_estimator(column.estimator, before).predict(grid_points)
            != fit_estimator(column.estimator, after).predict(grid_points)
        )
        for column in view.build_scene.keywords["columns"]
    )
    assert tree > 0.2
    assert forest < 0.03


def test_outlier_shifts_squared_loss_fit_more_than_huber_fit():
    query_params = get_preset_params("gradient-boosting", "Drag an outlier")
    view = TOPICS["gradient-boosting"].build_view_from_params(query_params)
    point_index = int(query_params["point"]) - 1
    before, after = view.data, drag_point("gradient-boosting", query_params, point_index, (None, 1)).data
    huber, squared = (
        (fit_estimator(model, after).predict(before.X) - fit_estimator(model, before).predict(before.X))[
            point_index
        ]
        for model in (view.build_scene.keywords["model"], view.build_scene.keywords["comparison_model"])
    )
    assert squared > 1.5
    assert abs(huber) < squared / 6
