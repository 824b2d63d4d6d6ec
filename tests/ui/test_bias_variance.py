from urllib.parse import parse_qsl

import numpy as np
import pytest

from ensemble_ui.player.pack import pack_scene
from ensemble_ui.settings.form import Form
from ensemble_ui.settings.methods import METHODS
from ensemble_ui.topics import TOPICS
from ensemble_ui.topics.bias_variance.settings import TAB
from tests.ui.exported_scripts import assert_metrics_equal, run_script

TOPIC = TOPICS["bias-variance"]


def build_view(link):
    return TOPIC.build_view_from_params(dict(parse_qsl(link)))


def compute_metrics(link):
    return build_view(link).build_scene().metrics


PRESET_CHECKS = {
    "Bagging vs boosting": lambda metrics: (
        metrics["bagging_variance"][-1] < 2 / 3 * metrics["tree_variance"][-1]
        and metrics["boosting_bias2"][-1] < metrics["stump_bias2"][-1] / 2
    ),
    "The bias–variance trade-off": lambda metrics: (
        metrics["bias2"][-1] < metrics["bias2"][0]
        and metrics["variance"][-1] > metrics["variance"][0]
        and metrics["error"].min() < 0.9 * metrics["error"][[0, -1]].min()
    ),
    "Boosting too long": lambda metrics: (
        metrics["error"][-1] > 1.15 * metrics["error"].min()
        and metrics["variance"].argmax() == len(metrics["error"]) - 1
    ),
    "Bagging leaves bias alone": lambda metrics: (
        metrics["bias2"] > metrics["variance"] + metrics["noise"]
    ).all(),
    "Variance that helps": lambda metrics: metrics["helpful_variance"][2] > 0.03,
    "Less correlation, less variance": lambda metrics: (
        metrics["correlation"][-1] < 0.2
        and metrics["variance_floor"][-1] < compute_metrics("view=averaging")["variance_floor"][-1]
    ),
    "scikit-learn’s example": lambda metrics: (
        metrics["bagging_variance"][-1] < 0.75 * metrics["tree_variance"][-1]
        and metrics["bagging_bias2"][-1] < 0.002
    ),
}


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("preset", TOPIC.presets, ids=lambda preset: preset.title)
def test_preset_metrics_match_description(preset, seed):
    assert PRESET_CHECKS[preset.title](compute_metrics(f"{preset.link}&seed={seed}"))


@pytest.mark.parametrize("tab", TAB.options)
@pytest.mark.parametrize("dataset", ["sine", "hills", "blobs&score=brier", "iris&x2=none", "diabetes"])
def test_exported_script_reproduces_scene_metrics(tab, dataset):
    view = build_view(f"view={tab}&dataset={dataset}&sets=5&rounds=4")
    scene = view.build_scene()
    assert pack_scene(scene)
    assert len(scene.metrics) >= 5
    assert_metrics_equal(run_script(view)["metrics"], scene)


@pytest.mark.parametrize("method", METHODS)
def test_measured_error_matches_decomposition_sum(method):
    metrics = compute_metrics(
        f"view=curves&method={method}&sweep=points&points=40&sets=5&rounds=5&members=tree,stump"
    )
    assert len(metrics["error"]) > 5
    np.testing.assert_allclose(metrics["measured_error"], metrics["error"], rtol=0.12)


@pytest.mark.parametrize(("sweep", "value"), [("depth", 4), ("rate", 0.5), ("sample", 0.4), ("rounds", 8)])
def test_sweep_value_matches_fit_with_same_setting(sweep, value):
    base_link = "method=gradient-boosting&sets=5&rounds=8"
    sweep_metrics, refit_metrics = (
        compute_metrics(f"view=curves&{base_link}&sweep={sweep}"),
        compute_metrics(f"view=refits&{base_link}&{sweep}={value}"),
    )
    assert sweep_metrics["variance"][sweep_metrics["value"] == value] == pytest.approx(
        [refit_metrics["variance"][-1]]
    )


def test_sweep_offers_only_method_settings_and_omits_swept_control():
    form = Form({"view": "curves", "method": "tree", "depth": "2"})
    TOPIC.build_view(form)
    assert list(form.setting_values["sweep"].setting.options) == ["depth", "points"]
    assert "depth" not in form.setting_values


def test_sweep_skips_neighbour_counts_above_row_count():
    link = "view=curves&method=bagging&member=neighbours&sweep=neighbours&points=12&rounds=1&sets=5"
    assert compute_metrics(link)["value"].tolist() == [1, 2, 3, 5, 10]


def test_real_data_reports_noise_as_part_of_bias():
    scene = build_view("view=curves&dataset=diabetes&sets=5&rounds=3").build_scene()
    assert "bias² + noise" in scene.caption.html
    assert not scene.metrics["noise"].any()
