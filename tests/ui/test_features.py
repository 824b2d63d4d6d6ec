"""The Many features page's metrics, presets and captions."""

from dataclasses import replace
from urllib.parse import parse_qsl

import numpy as np
import pytest
from sklearn.metrics import confusion_matrix, recall_score

import ensemble_core as core
from ensemble_core.data import whole_dataset
from ensemble_ui.plots.fitting import fit_estimator
from ensemble_ui.plots.truncation import estimate_name_width, truncate_names
from ensemble_ui.settings.form import Form
from ensemble_ui.topics import TOPICS
from ensemble_ui.topics.features.source import prepare_data

TOPIC = TOPICS["features"]
PRESET_CHECKS = {
    "The forest beats bagging": lambda metrics: metrics["test_error"] < metrics["all_test_error"],
    "The forest loses to bagging": lambda metrics: metrics["test_error"] > metrics["all_test_error"],
    "Lost among noise features": lambda metrics: metrics["test_error"] > 2 * metrics["all_test_error"],
    "A random id looks important": lambda metrics: (
        metrics["impurity_id"] > 2 * metrics["impurity_2"]
        and abs(metrics["permutation_id"]) < 0.04 * metrics["test_error"]
    ),
    "A copy hides a column": lambda metrics: (
        metrics["permutation_original"] < 2 / 3 * metrics["permutation_before"]
    ),
    "An average can hide an effect": lambda metrics: (
        metrics["dependence_high"] - metrics["dependence_low"] < 0.3 * metrics["individual_range"]
    ),
    "Boosted stumps on Hastie 10.2": lambda metrics: (
        metrics["chosen_depth"] == 1 and metrics["test_error"] < 0.09
    ),
}


def build_arguments_and_scene(link, page="features"):
    view = TOPICS[page].build_view_from_params(dict(parse_qsl(link)))
    return view.build_scene.keywords, view.build_scene()


def find_panel(scene, area):
    return next(panel for panel in scene.panels if area in (panel.area, panel.id))


@pytest.mark.parametrize("preset", TOPIC.presets, ids=lambda preset: preset.title)
def test_preset_metrics_match_description(preset):
    for seed in range(3):
        form = Form(preset.query_params | {"seed": str(seed)})
        metrics = TOPIC.build_view(form).build_scene().metrics
        assert preset.query_params.items() <= form.settings.params.items()
        assert PRESET_CHECKS[preset.title]({name: values[-1] for name, values in metrics.items()}), seed


def test_all_features_per_split_matches_bagging_errors_and_confusion_matrix():
    _, scene = build_arguments_and_scene("dataset=wine&rounds=15&split_features=13")
    data = whole_dataset("wine")
    forest = core.RandomForestClassifier(15, max_features=13, oob_score=True, random_state=0).fit(
        data.X, data.y
    )
    predicted, metrics = forest.predict(data.X_test), scene.metrics
    assert metrics["all_test_error"][-1] == metrics["test_error"][-1] == np.mean(predicted != data.y_test)
    assert metrics["oob_error"][-1] == pytest.approx(1 - forest.oob_score_)
    assert metrics["baseline_error"][-1] == np.mean(data.y_test != 1)
    assert metrics["strength"][-1] == pytest.approx(
        np.mean(forest.member_predictions(data.X_test) == data.y_test)
    )
    slots = find_panel(scene, "confusion").text.slots
    np.testing.assert_array_equal(slots["counts"].array[-1], confusion_matrix(data.y_test, predicted).ravel())
    np.testing.assert_allclose(slots["recall"].array[-1], recall_score(data.y_test, predicted, average=None))


def test_fewer_features_reduce_strength_and_correlation_and_diversify_roots():
    metrics = {
        name: values[-1]
        for name, values in build_arguments_and_scene("rounds=20&rows=200")[1].metrics.items()
    }
    for name in ("correlation", "strength"):
        assert metrics[f"one_{name}"] < metrics[f"sqrt_{name}"] < metrics[f"all_{name}"]
    assert metrics["one_root_features"] > metrics["all_root_features"]


def test_random_subspaces_split_on_sampled_features_and_have_no_oob_error():
    arguments, scene = build_arguments_and_scene("dataset=wine&draw=subspaces&rounds=12")
    model = fit_estimator(arguments["models"][0], prepare_data(arguments["source"]).data)
    assert scene.metrics["one_root_features"][-1] == len(np.unique(model.estimators_features_))
    assert np.isnan(scene.metrics["oob_error"]).all()
    assert np.isfinite(
        build_arguments_and_scene("dataset=wine&draw=patches&rounds=12")[1].metrics["oob_error"][-1]
    )


@pytest.mark.parametrize(
    ("link", "expected_text"),
    [
        ("dataset=digits&rounds=25&rows=200", "<b>better</b> than"),
        ("dataset=friedman&rounds=20&split_features=1", "<b>worse</b> than"),
        ("dataset=iris&rounds=20", "not clearly different"),
    ],
)
def test_caption_reports_only_significant_differences(link, expected_text):
    assert expected_text in build_arguments_and_scene(link)[1].caption.html


def test_adding_noise_features_preserves_existing_columns():
    few_noise_data, many_noise_data = (
        prepare_data(
            build_arguments_and_scene(f"dataset=moons&noise_features={n}&rounds=1")[0]["source"]
        ).data
        for n in (3, 9)
    )
    np.testing.assert_array_equal(few_noise_data.X, many_noise_data.X[:, :5])
    np.testing.assert_array_equal(
        few_noise_data.X[:, :2], TOPICS["playground"].build_view_from_params({}).data.X
    )
    assert not np.isin(many_noise_data.X[:, 2:], many_noise_data.X_test).any()


def test_partial_dependence_and_map_match_true_function():
    arguments, scene = build_arguments_and_scene(
        "view=dependence&feature=3&second_feature=4&row=7&rows=2000&rounds=200"
    )
    _, selected_curve, average, truth, _ = find_panel(scene, "main").layers
    np.testing.assert_allclose(np.diff(truth.y), 10 * np.diff(truth.x))
    assert np.abs(average.y.array[-1] - truth.y).max() < 0.6
    data = prepare_data(arguments["source"]).data
    point = data.X[6].copy()
    point[3] = selected_curve.x[-1]
    assert selected_curve.y.array[-1, -1] == pytest.approx(
        fit_estimator(arguments["model"], data).predict([point])[0]
    )
    true_map = find_panel(scene, "true-map").layers[0].source.codes[0, 0].astype(int)
    # The formula contains 10 x₄ + 5 x₅, so the slope along x is twice the slope along y.
    assert (true_map[0, -1] - true_map[0, 0]) / (true_map[-1, 0] - true_map[0, 0]) == pytest.approx(
        2, abs=0.1
    )


def test_only_model_with_lowest_validation_loss_is_evaluated_on_test_set():
    arguments, scene = build_arguments_and_scene("view=stopping&patience=5")
    metrics, data = scene.metrics, prepare_data(arguments["source"]).data
    min_loss = min(min(values) for name, values in metrics.items() if name.startswith("validation_loss_rate"))
    (best_round,), (rate,), (depth,) = metrics["best_round"], metrics["chosen_rate"], metrics["chosen_depth"]
    assert metrics["validation_loss"][best_round - 1] == min_loss
    assert best_round < metrics["last_round"][0] < 200
    model = core.GradientBoostingRegressor(**arguments["model"].get_params())
    model.set_params(n_estimators=best_round, learning_rate=rate, max_depth=depth).fit(data.X, data.y)
    rows = model.validation_rows_
    assert min_loss == pytest.approx(np.mean((model.predict(data.X[rows]) - data.y[rows]) ** 2))
    assert metrics["test_error"] == pytest.approx([np.mean((model.predict(data.X_test) - data.y_test) ** 2)])
    assert (
        "test_error"
        not in build_arguments_and_scene("view=stopping&patience=5&holdout=validation")[1].metrics
    )


def test_runs_complete_all_rounds_when_patience_is_none():
    metrics = build_arguments_and_scene("view=stopping&patience=none&rounds=30&rates=1")[1].metrics
    assert {len(values) for name, values in metrics.items() if name.startswith("validation_loss")} == {30}


def test_tree_count_is_clamped_to_dataset_limit():
    form = Form({"dataset": "digits", "rows": "600", "rounds": "500"})
    TOPIC.build_view(form)
    setting_value = form.setting_values["rounds"]
    assert 100 <= setting_value.value == setting_value.setting.high < 500
    assert f"the limit is {setting_value.value}" in setting_value.setting.help


def test_other_page_reports_digits_as_unavailable():
    form = Form({"dataset": "digits"})
    TOPICS["bagging"].build_view(form)
    assert "only the page Many features offers it" in form.setting_values["dataset"].error_message


def test_truncated_names_fit_width_and_stay_unique():
    names = [
        f"{stem} {i}"
        for stem in ("how satisfied were you with question", "顾客对服务的满意程度问题")
        for i in (1, 2)
    ]
    truncated = truncate_names([*names, "mean blood pressure (mm Hg)"], 22)
    assert len(set(truncated)) == 5
    assert max(map(estimate_name_width, truncated)) <= 22
    assert truncated[-1] == "mean blood pressure"


def test_playground_compares_model_with_baseline_on_imbalanced_data():
    verdicts = set()
    for link in (
        "method=random-forest&rounds=20",
        "method=tree&noise=1",
        "method=gradient-boosting&rounds=1",
    ):
        arguments, scene = build_arguments_and_scene(f"dataset=imbalanced&{link}", "playground")
        data = arguments["data"]
        predicted, slots = fit_estimator(arguments["model"], data).predict(data.X_test), scene.caption.slots
        assert 0.1 in find_panel(scene, "figures").text.slots.values()
        counts = find_panel(scene, "confusion").text.slots["counts"].array[-1]
        np.testing.assert_array_equal(counts, confusion_matrix(data.y_test, predicted).ravel())
        assert (slots["found"].array[-1], slots["total"]) == (counts[3], 50)
        verdicts.add((slots["verdict"].array[-1], np.sign(round(scene.metrics["test_error"][-1] - 0.1, 9))))
    assert verdicts == {("better than", -1), ("worse than", 1), ("not clearly different from", 0)}


def test_playground_uses_default_caption_when_rare_class_has_no_test_points():
    view = TOPICS["playground"].build_view_from_params({"rounds": "3"})
    data = view.data
    edited_data = replace(data, y=np.r_[2, data.y[1:]], class_names=("A", "B", "C"), key=("one point of C",))
    assert "misclassifies" in view.build_scene(data=edited_data).caption.html
