"""The XGBoost and LightGBM page, against the worked example and the real libraries."""

from urllib.parse import parse_qsl

import numpy as np
import pytest
from numpy.testing import assert_allclose

from ensemble_ui.export.script import write_script
from ensemble_ui.topics import TOPICS

TOPIC = TOPICS["xgboost"]


def build_preset_scene(title_prefix, **overrides):
    query_params = next(
        preset.query_params for preset in TOPIC.presets if preset.title.startswith(title_prefix)
    )
    return TOPIC.build_view_from_params(query_params | overrides).build_scene()


def get_diagram(scene):
    return next(panel.diagram for panel in scene.panels if panel.diagram)


def test_four_points_preset_matches_worked_example():
    scene = build_preset_scene("Four points")
    assert [text for text in get_diagram(scene).split_text[:5] if text] == [
        "dose ≤ 15\nG 4, H 4\ngain 120.3",
        "dose ≤ 30\nG −6.5, H 3\ngain 140.2",
    ]
    assert_allclose(scene.caption.values[4].slots["after"].array[1], [-2.65, 2.6, 2.6, -1.75], rtol=1e-6)
    regularised = build_preset_scene("Four points", **{"lambda": "1"}).metrics
    assert_allclose([regularised["gain"][0], regularised["smallest_gain"][0]], 62.49, atol=0.005)


def test_lambda_shrinks_outlier_leaf_weight():
    unregularised, regularised = (
        build_preset_scene("λ", **{"lambda": lam}).caption.values[3].slots for lam in ("0", "10")
    )
    assert np.abs(build_preset_scene("λ").caption.values[0].slots["g"].array[0]).argmax() == 15
    assert unregularised["H"].array[0, 15] == 1 < regularised["H"].array[0, 15]
    assert abs(regularised["w"].array[0, 15]) < abs(unregularised["w"].array[0, 15]) / 3


def test_gamma_prunes_splits_bottom_up():
    kept, pruned = (build_preset_scene("γ", gamma=gamma) for gamma in ("130", "150"))
    assert [kept.metrics[name][0] for name in ("weak_splits", "pruned_splits", "leaves")] == [1, 0, 3]
    assert [pruned.metrics[name][0] for name in ("pruned_splits", "leaves")] == [2, 1]
    assert (get_diagram(kept).prune_frame[0], get_diagram(pruned).prune_frame[0]) == (-1, 3)


def test_leaf_wise_tree_is_deeper_and_has_higher_gain():
    final_metrics = {name: values[-1] for name, values in build_preset_scene("Leaf-wise").metrics.items()}
    assert final_metrics["leaves"] == 8
    assert final_metrics["leaf_wise_depth"] > final_metrics["level_wise_depth"]
    assert final_metrics["leaf_wise_gain"] > 1.02 * final_metrics["level_wise_gain"]


def test_four_bins_increase_validation_error():
    scene = build_preset_scene("Four bins")
    assert set(scene.caption.slots["edges"].array) == {3}
    assert scene.metrics["validation_error"][-1] > 2 * scene.metrics["rival_validation_error"][-1]
    assert (scene.metrics["gain"] <= scene.metrics["exact_gain"]).all()


def test_one_bin_per_value_gives_exact_gain():
    metrics = build_preset_scene("Four bins", bins="255", points="100").metrics
    assert_allclose(metrics["gain"], metrics["exact_gain"])


def run_script(link):
    view, namespace = TOPIC.build_view_from_params(dict(parse_qsl(link))), {}
    exec(write_script(view), namespace)
    return view, namespace


@pytest.mark.parametrize(
    "link",
    [
        "dataset=four-doses&start=half&lambda=0&gamma=130",
        "dataset=sine&depth=3&gamma=0.5&child_weight=3",
        "dataset=hills&start=half&lambda=10",
        "dataset=moons&depth=3&gamma=1",
        "dataset=blobs&positive=2&start=half",
    ],
)
def test_exported_xgboost_model_matches_scene_scores(link):
    view, namespace = run_script(link)
    expected = namespace["xgboost_model"].predict(view.data.X, output_margin=True)
    assert_allclose(view.build_scene().caption.values[4].slots["after"].array[-1], expected, atol=1e-4)


def test_exported_lightgbm_model_matches_leaf_wise_gain():
    view, namespace = run_script("view=growth&dataset=sine&leaves=8")
    gain = namespace["lightgbm_model"].booster_.feature_importance("gain").sum()
    assert gain == pytest.approx(view.build_scene().metrics["leaf_wise_gain"][-1], rel=1e-4)


@pytest.mark.parametrize(
    "link", ["dataset=moons&sample=0.7&split_features=1", "view=bins&dataset=iris&bins=4"]
)
def test_exported_script_runs_with_library_specific_settings(link, capsys):
    run_script(link)
    assert [line.split(",")[0] for line in capsys.readouterr().out.splitlines()[-3:]] == [
        "# Ours",
        "# XGBoost",
        "# LightGBM",
    ]
