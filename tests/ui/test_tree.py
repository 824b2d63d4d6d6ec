"""The Decision tree page, the tree diagram that other pages share, and AdaBoost with manual stumps."""

import html
import json
import re
from dataclasses import replace
from urllib.parse import parse_qsl

import numpy as np
import pytest
import sklearn.tree
from numpy.testing import assert_allclose
from sklearn.model_selection import PredefinedSplit, cross_val_predict

from ensemble_ui.plots.fitting import compute_losses, fit_estimator
from ensemble_ui.settings.form import Form, UserFacingError
from ensemble_ui.settings.methods import METHODS
from ensemble_ui.topics import TOPICS

TREE = TOPICS["tree"]


def build_view_and_scene(link, page="tree"):
    view = TOPICS[page].build_view_from_params(dict(parse_qsl(link)))
    return view, view.build_scene()


def build_preset_scene(title_prefix):
    return build_view_and_scene(
        next(
            preset_entry.link for preset_entry in TREE.presets if preset_entry.title.startswith(title_prefix)
        )
    )[1]


def test_iris_preset():
    scene = build_preset_scene("Iris")
    diagram = next(panel.diagram for panel in scene.panels if panel.diagram)
    assert diagram.split_text[0] == "petal length (cm) ≤ 2.45\nGini 0.667"
    assert diagram.class_counts[1] == [diagram.class_counts[0][0], 0, 0]
    assert (scene.rounds, scene.metrics["train_error"][-1] < 0.06) == (2, True)


def test_watermelon_preset():
    metrics = build_preset_scene("Zhou").metrics
    first_split = [metrics[name][0] for name in ("node_points", "impurity", "feature", "threshold", "gain")]
    assert_allclose(first_split, [17, 0.998, 2, 0.126, 0.349], atol=5e-4)


def test_xor_preset():
    scene = build_preset_scene("XOR")
    assert (scene.metrics["gain"][0], scene.metrics["train_error"][-1]) == (0, 0)
    assert scene.caption.values[2].slots["outcome"].array == [2, 0, 0]


def test_moved_point_preset():
    metrics = build_preset_scene("One point").metrics
    assert (metrics["same_splits"][0], metrics["splits"][0] > 3) == (0, True)
    assert 0.23 < metrics["change"][0] < 0.3


def test_zero_distance_leaves_tree_unchanged():
    metrics = build_view_and_scene("view=move&distance=0")[1].metrics
    assert (metrics["same_splits"], metrics["change"]) == (metrics["splits"], 0)


def test_pruning_preset():
    metrics = build_preset_scene("A smaller").metrics
    assert (metrics["leaves"][0], metrics["train_error"][0]) == (38, 0)
    assert metrics["leaves"][metrics["validation_error"].argmin()] < 10


@pytest.mark.parametrize("dataset", ["moons", "ten-blobs", "sine", "hills", "iris", "li-hang-8-1"])
@pytest.mark.parametrize("extra_query", ["", "criterion=entropy&depth=none&leaf=2", "depth=none&leaves=6"])
def test_splits_minimize_impurity_and_last_stage_matches_model(dataset, extra_query):
    view, scene = build_view_and_scene(f"dataset={dataset}&{extra_query}")
    data, slots = view.data, scene.caption.values[1].slots
    min_impurity = np.nanmin([slots[f"least{j}"].array for j in range(data.n_features)], axis=0)
    assert_allclose(min_impurity, scene.metrics["split_impurity"], atol=1e-12)
    predicted = fit_estimator(view.build_scene.keywords["model"], data).predict(data.X)
    assert scene.metrics["train_error"][-1] == pytest.approx(compute_losses(predicted, data.y, data).mean())


def test_data_without_validation_set_is_cross_validated():
    view = TREE.build_view_from_params({"view": "prune", "dataset": "sine", "points": "20"})
    data = replace(view.data, process=None)
    scene = view.build_scene(data=data)
    alphas = scene.metrics["alpha"]
    folds = PredefinedSplit(np.random.default_rng(0).permutation(20) % 5)
    for t in range(scene.rounds - 1):
        reference_model = sklearn.tree.DecisionTreeRegressor(ccp_alpha=np.sqrt(alphas[t] * alphas[t + 1]))
        residuals = cross_val_predict(reference_model, data.X, data.y, cv=folds) - data.y
        assert scene.metrics["validation_error"][t] == pytest.approx(np.mean(residuals**2))


def test_manual_split_is_scored_and_compared_with_best_split():
    link = "view=try&dataset=watermelons&criterion=entropy&cut="
    worse, best = (build_view_and_scene(link + split_text)[1] for split_text in ("1:0.38", "2:0.12"))
    assert_allclose([worse.metrics["gain"][0], best.metrics["gain"][0]], [0.262, 0.349], atol=5e-4)
    assert worse.metrics["best_impurity"] == pytest.approx(best.metrics["split_impurity"])
    assert [scene.caption.slots["is_best"] for scene in (worse, best)] == [0, 1]


@pytest.mark.parametrize("split_text", ["3:1", "1", "1:nan", "1:2,1:3", "a:b"])
def test_invalid_split_sets_error_message(split_text):
    form = Form({"view": "try", "cut": split_text})
    assert TREE.build_view(form).build_scene().metrics
    assert "such as 1:0.5" in form.setting_values["cut"].error_message


def test_unsplittable_tree_error_names_setting_to_change():
    with pytest.raises(UserFacingError, match="Lower Minimum samples per leaf"):
        build_view_and_scene("dataset=watermelons&leaf=10")


def test_three_manual_stumps_fit_freund_schapire_example():
    link = next(
        preset_entry.link for preset_entry in TOPICS["adaboost"].presets if "by_hand" in preset_entry.link
    )
    splits_text = ""
    for step in ["Use the best stump", "Next stump"] * 2 + ["Use the best stump"]:
        buttons = (
            build_view_and_scene(f"{link}&stumps={splits_text}", "adaboost")[1].panels[1].buttons.array[-1]
        )
        splits_text = next(button for button in buttons if button.label == step).changes["stumps"]
    metrics = build_view_and_scene(f"{link}&stumps={splits_text}", "adaboost")[1].metrics
    assert_allclose(metrics["alpha"], [0.4236, 0.6496, 0.9229], atol=1e-4)
    assert list(metrics["train_mistakes"]) == [3, 3, 0]


def test_chance_level_stump_gets_zero_alpha_and_boosting_continues():
    metrics = build_view_and_scene("dataset=xor-corners&by_hand=1&stumps=1:0.5,2:0.5", "adaboost")[1].metrics
    assert (list(metrics["error"]), list(metrics["alpha"])) == ([0.5, 0.5], [0, 0])


@pytest.mark.parametrize(
    "method",
    [*sorted(METHODS.keys() - {"tree", "voting", "stacking"}), "adaboost&resample=1&depth=3"],
    ids=str,
)
@pytest.mark.parametrize("dataset", ["moons", "hills"])
def test_member_diagram_matches_member_predictions(method, dataset):
    view, _ = build_view_and_scene(
        f"method={method}&dataset={dataset}&points=60&rounds=3&sample=0.8", "playground"
    )
    (diagram,) = (
        json.loads(html.unescape(text))
        for text in re.findall('data-diagram="(.*?)"', view.render_member_detail(1))
    )
    data, model = view.data, fit_estimator(view.build_scene.keywords["model"], view.data)
    for x, expected in zip(data.X, model.estimators_[1].predict(data.X), strict=True):
        node = 0
        while diagram["left"][node]:
            node = diagram["left"][node] + (x[diagram["feature"][node]] > diagram["threshold"][node])
        leaf_label = diagram["leaf_text"][node].split("\n")[0]
        if leaf_label in data.class_names:
            assert leaf_label == data.class_names[expected]
        else:
            assert float(leaf_label.replace("−", "-")) == pytest.approx(expected, rel=0.006)
