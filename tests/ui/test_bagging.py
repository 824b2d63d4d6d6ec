import numpy as np
import pytest

from ensemble_ui.plots.fitting import fit_estimator
from ensemble_ui.topics import TOPICS
from ensemble_ui.topics.bagging.metrics import BaggingMetrics

TOPIC = TOPICS["bagging"]

HUNDRED_TREES, CURVES, STABLE, SUBSPACES = (preset.query_params for preset in TOPIC.presets)


def compute_final_metrics(preset, *names, seeds="01234"):
    """Return the last round's value of each metric in `names`, as an array over `seeds`."""
    runs = [TOPIC.build_view_from_params(preset | {"seed": seed}).build_scene().metrics for seed in seeds]
    return [np.array([metrics[name][-1] for metrics in runs]) for name in names]


def build_run(**query_params):
    view = TOPIC.build_view_from_params(query_params)
    return BaggingMetrics(
        fit_estimator(view.build_scene.keywords["model"], view.data),
        fit_estimator(view.build_scene.keywords["single_model"], view.data),
        view.data,
        view.build_scene.keywords["query_point"],
    )


def test_100_trees_have_lower_error_than_single_tree():
    ensemble_error, member_error, single_error = compute_final_metrics(
        HUNDRED_TREES, "test_error", "mean_member_error", "single_error"
    )
    assert (ensemble_error < member_error - 0.015).all()
    assert ensemble_error.mean() < single_error.mean() - 0.01


def test_averaging_reduces_regression_error_by_about_30_percent():
    ensemble_error, member_error = compute_final_metrics(CURVES, "test_error", "mean_member_error")
    assert 1 - ensemble_error / member_error == pytest.approx(0.3, abs=0.12)


def test_bagging_does_not_change_error_of_stable_learner():
    ensemble_error, single_error = compute_final_metrics(STABLE, "test_error", "single_error")
    assert ensemble_error == pytest.approx(single_error, abs=0.015)
    assert ensemble_error.mean() == pytest.approx(single_error.mean(), abs=0.005)


def test_single_feature_subspaces_increase_error():
    ensemble_error, single_error = compute_final_metrics(SUBSPACES, "test_error", "single_error")
    assert (ensemble_error > 2 * single_error).all()


@pytest.mark.parametrize(
    ("sampling", "sample_size", "has_duplicates", "feature_count", "oob_fraction"),
    [
        ("bagging", 100, True, 2, 0.99**100),
        ("pasting", 50, False, 2, 0.5),
        ("subspaces", 100, False, 1, 0),
        ("patches", 50, False, 1, 0.5),
        ("random-forest", 100, True, 2, 0.99**100),
        ("extra-trees", 100, False, 2, 0),
    ],
)
def test_sampling_method_determines_rows_and_features(
    sampling, sample_size, has_duplicates, feature_count, oob_fraction
):
    run = build_run(sampling=sampling)
    assert (run.sample_counts.sum(axis=1) == sample_size).all()
    assert (run.sample_counts.max() > 1) == has_duplicates
    assert run.model.estimators_features_.shape[1] == feature_count
    assert run.oob_probability == pytest.approx(oob_fraction)
    assert run.metrics.get("mean_oob_share", [0])[-1] == pytest.approx(oob_fraction, abs=0.015)


@pytest.mark.parametrize("voting", ["soft", "hard"])
def test_query_point_prediction_matches_staged_predict_proba(voting):
    run = build_run(dataset="blobs", depth="2", voting=voting, at_x="0.1", at_y="-0.2")
    np.testing.assert_allclose(
        run.ensemble_predictions, np.vstack(list(run.model.staged_predict_proba([[0.1, -0.2]])))
    )
    assert run.vote_counts[-1].sum() == 50


def test_out_of_bounds_query_point_falls_back_to_midpoint():
    view = TOPIC.build_view_from_params({"dataset": "li-hang-8-1", "at_x": "1e9"})
    assert view.build_scene.keywords["query_point"] == (4.5,)
