from dataclasses import replace

import numpy as np
import pytest

from ensemble_core.analysis.rounds import compute_gradient_steps
from ensemble_ui.player import Labels
from ensemble_ui.plots.fitting import fit_estimator
from ensemble_ui.settings.form import Form
from ensemble_ui.topics import TOPICS

TOPIC = TOPICS["gradient-boosting"]

LI_HANG, RATES, OUTLIERS, OVERFITTING, CLASSES, _ = (preset.query_params for preset in TOPIC.presets)
SEEDS = "01234567"


def build_scene(preset, **overrides):
    return TOPIC.build_view_from_params(preset | overrides).build_scene()


def test_li_hang_example_8_2():
    expected = [1.930008, 0.800675, 0.478008, 0.305559, 0.228915, 0.172178]
    assert build_scene(LI_HANG).metrics["summed_squared_error"] == pytest.approx(expected, abs=1e-6)


def test_rate_1_overfits_early_and_rate_0_1_usually_reaches_lower_loss():
    runs = [build_scene(RATES, seed=seed).metrics for seed in SEEDS]
    for metrics in runs:
        low_rate_loss, high_rate_loss = metrics["test_loss"], metrics["rival_test_loss"]
        assert high_rate_loss.argmin() < 15 < low_rate_loss.argmin()
        assert high_rate_loss[-1] > 1.1 * high_rate_loss.min()
    assert (
        sum(
            metrics_of_run["test_loss"].min() < metrics_of_run["rival_test_loss"].min()
            for metrics_of_run in runs
        )
        >= 6
    )


@pytest.mark.parametrize("seed", SEEDS)
def test_huber_is_closer_to_true_function_than_squared_loss(seed):
    metrics = build_scene(OUTLIERS, seed=seed).metrics
    assert metrics["truth_error"][-1] < metrics["rival_truth_error"][-1] / 3


@pytest.mark.parametrize("seed", SEEDS)
def test_test_loss_has_early_minimum_while_training_loss_approaches_zero(seed):
    metrics = build_scene(OVERFITTING, seed=seed).metrics
    assert metrics["train_loss"][-1] < 0.01 * metrics["train_loss"][0]
    assert metrics["test_loss"].argmin() < 30
    assert metrics["test_loss"][-1] > 1.25 * metrics["test_loss"].min()


@pytest.mark.parametrize("seed", SEEDS)
def test_gradient_is_smaller_far_from_decision_boundary(seed):
    view = TOPIC.build_view_from_params(CLASSES | {"seed": seed})
    data = view.data
    gradient_magnitude = np.abs(
        compute_gradient_steps(
            fit_estimator(view.build_scene.keywords["model"], data), data.X, data.y, np.arange(len(data.y))
        ).r[9]
    )
    is_far_from_boundary = data.process.truth(data.X).max(axis=1) > 0.99
    assert (
        gradient_magnitude[is_far_from_boundary].mean()
        < gradient_magnitude[~is_far_from_boundary].mean() / 1.8
    )


def test_comparison_model_matches_standalone_run():
    with_comparison = build_scene(RATES).metrics
    standalone = build_scene(RATES, rate="1", rival="none").metrics
    np.testing.assert_array_equal(with_comparison["rival_test_loss"], standalone["test_loss"])
    assert "rival_test_loss" not in standalone


def test_the_best_round_on_the_validation_set_is_marked():
    scene = build_scene(OVERFITTING)
    (loss_panel,) = (panel for panel in scene.panels if panel.title == "Loss by round")
    labels = [layer.text for layer in loss_panel.layers if isinstance(layer, Labels)]
    assert labels == [f"best: round {scene.metrics['validation_loss'].argmin() + 1}"]


@pytest.mark.parametrize("dataset", ["diabetes", "iris"])
def test_validation_loss_on_real_data_is_independent_of_test_set(dataset):
    view = TOPIC.build_view_from_params({"dataset": dataset})
    permuted_data = replace(view.data, y_test=view.data.y_test[::-1], key=(object(),))
    first, second = view.build_scene().metrics, view.build_scene(data=permuted_data).metrics
    np.testing.assert_array_equal(first["validation_loss"], second["validation_loss"])
    assert (first["test_loss"] != second["test_loss"]).all()


def test_huber_loss_is_independent_of_later_rounds():
    short, long = (
        build_scene({"dataset": "outliers", "loss": "huber"}, rounds=n).metrics for n in ("10", "200")
    )
    for name in ("train_loss", "validation_loss", "test_loss"):
        np.testing.assert_allclose(short[name], long[name][:10])


@pytest.mark.parametrize("setting", [{}, {"rate": "1"}, {"newton": "1"}, {"loss": "quantile"}])
@pytest.mark.parametrize("comparison", ["rate", "loss"])
def test_comparison_model_differs_in_exactly_one_setting(setting, comparison):
    form = Form(setting | {"rival": comparison})
    scene_arguments = TOPIC.build_view(form).build_scene.keywords
    if scene_arguments["comparison_model"] is None:
        assert "with Newton boosting" in form.setting_values["rival"].error_message
        return
    params, comparison_params = (scene_arguments[name].get_params() for name in ("model", "comparison_model"))
    changed = {name for name in params if params[name] != comparison_params[name]}
    # `alpha` is a parameter of the loss, so it may change with it.
    assert changed - {"alpha"} == {"learning_rate" if comparison == "rate" else "loss"}


def test_rows_outside_subsample_are_hollow():
    scene = build_scene({"dataset": "moons", "sample": "0.3"})
    (hollow,) = (layer.hollow for layer in scene.panels[1].layers if getattr(layer, "hollow", False))
    assert (hollow.array.sum(axis=1) == 70).all()
