import numpy as np
import pytest

from ensemble_ui.plots.fitting import fit_estimator
from ensemble_ui.plots.prediction_surface import (
    build_grid,
    build_prediction_surface,
    compute_prediction_surfaces,
    predict_staged_scores,
)
from ensemble_ui.topics import TOPICS

TOPIC = TOPICS["playground"]


@pytest.mark.parametrize("dataset", ["moons", "blobs", "saddle", "sine"])
def test_bagged_neighbours_surface_matches_staged_predictions(dataset):
    view = TOPIC.build_view_from_params(
        {"dataset": dataset, "method": "bagging", "member": "neighbours", "rounds": "4"}
    )
    model, data = fit_estimator(view.build_scene.keywords["model"], view.data), view.data
    actual, _ = compute_prediction_surfaces(model, data)
    expected = build_prediction_surface(
        data, predict_staged_scores(model, build_grid(data, getattr(actual, "width", 0)), data)
    )
    if data.is_curve:
        np.testing.assert_allclose(actual, expected)
    else:
        assert np.abs(actual.codes.astype(int) - expected.codes).max() <= 1
        np.testing.assert_allclose([actual.low, actual.step], [expected.low, expected.step], atol=1e-6)
