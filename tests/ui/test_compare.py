import csv
import io
from urllib.parse import parse_qsl

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from ensemble_core.data import Columns
from ensemble_ui.player.pack import pack_scene
from ensemble_ui.settings.form import Form, Upload, UserFacingError
from ensemble_ui.settings.methods import METHODS
from ensemble_ui.topics import TOPICS
from ensemble_ui.topics.compare import scoreboard, side_by_side
from tests.ui.exported_scripts import assert_metrics_equal, run_script

TOPIC = TOPICS["compare"]

PRESETS = {preset.title: preset.link for preset in TOPIC.presets}
SMALL_LINK = "points=60&a.rounds=6&b.rounds=9"
POINTS = np.random.default_rng(0).normal(size=(50, 2))
UPLOAD = Upload("compare", "file", Columns(POINTS, POINTS.sum(axis=1), ("<b>", "$"), "y", ()))


def build_view(link):
    return TOPIC.build_view_from_params(dict(parse_qsl(link)), UPLOAD)


def compute_metrics(link):
    return build_view(link).build_scene().metrics


def compute_final_errors(title, letters="ab"):
    """Return the final test errors of the preset `title`, with shape (columns, 5 seeds)."""
    metrics = compute_metrics(f"{PRESETS[title]}&view=scoreboard&seeds=5")
    return np.array([metrics[f"{letter}_test_error"] for letter in letters])


def test_forest_has_lower_error_than_single_tree():
    tree, forest = compute_final_errors("One tree or a hundred")
    assert (forest < tree).all()


def test_stumps_cannot_fit_xor():
    stumps, trees = compute_final_errors("Stumps cannot do XOR")
    assert stumps.min() > 0.35
    assert trees.max() < 0.15


def test_low_learning_rate_has_lower_final_error():
    fast, slow = compute_final_errors("High and low learning rates")
    assert (slow < fast).all()


def test_stacking_with_linear_member_has_lowest_error_on_diagonal_boundary():
    assert (compute_final_errors("Four at once", "abcd").argmin(axis=0) == 3).all()


@pytest.mark.parametrize("seed", [0, 100, 200])
def test_bagging_and_forest_each_win_at_least_one_repeat(seed):
    metrics = compute_metrics(f"{PRESETS['Too close to call']}&seed={seed}")
    assert min(metrics["a_wins"][-1], metrics["b_wins"][-1]) > 0


@pytest.mark.parametrize("method", METHODS)
def test_column_matches_playground_and_repeats_its_last_round(method):
    playground = TOPICS["playground"]
    playground_scene = playground.build_view_from_params(
        {"method": method, "points": "60", "rounds": "6"}
    ).build_scene()
    errors = compute_metrics(f"{SMALL_LINK}&a.method={method}")["a_test_error"]
    assert len(errors) == 9
    assert_array_equal(errors[: playground_scene.rounds], playground_scene.metrics["test_error"])
    assert (errors[playground_scene.rounds :] == playground_scene.metrics["test_error"][-1]).all()


@pytest.mark.parametrize(
    "link",
    [
        "",
        "dataset=pinwheel&c.method=tree&d.method=stacking&pair=bd",
        "dataset=hills&d.method=voting&pair=ad",
        "dataset=iris&x2=none",
        "dataset=li-hang-8-2",
        "view=scoreboard&seeds=3&c.method=stacking&seed=999998",
        "view=scoreboard&seeds=3&dataset=wine&c.method=voting",
        "view=scoreboard&seeds=3&dataset=upload",
    ],
)
def test_exported_script_reproduces_scene_metrics(link):
    view = build_view(f"{SMALL_LINK}&{link}")
    scene = view.build_scene()
    assert pack_scene(scene)
    assert len(scene.metrics) >= 3
    assert_metrics_equal(run_script(view)["metrics"], scene)


def test_same_method_columns_are_labelled_by_differing_settings():
    link = "a.method=adaboost&b.method=adaboost&points=60"
    assert not compute_metrics(link)["disagreement"].any()
    assert [column.label for column in build_view(f"{link}&b.rate=0.5").build_scene.keywords["columns"]] == [
        "(a) AdaBoost · rate 1",
        "(b) AdaBoost · rate 0.5",
    ]


def test_comparison_round_trips_through_link():
    form = Form({"b.depth": "2", "d.method": "voting", "d.members": "stump,svm", "pair": "bd"})
    original = TOPIC.build_view(form)
    restored = TOPIC.build_view_from_params(form.settings)
    assert repr(restored.build_scene.keywords["columns"]) == repr(original.build_scene.keywords["columns"])
    assert restored.build_scene.keywords["pair"] == original.build_scene.keywords["pair"] == (1, 2)


def test_error_names_invalid_column_and_other_columns_keep_settings():
    form = Form({"a.method": "voting", "a.members": "none", "b.rounds": "7"})
    with pytest.raises(UserFacingError, match=r"Column \(a\): No base learners"):
        TOPIC.build_view(form)
    assert form.settings.params["b.rounds"] == "7"


def test_scoreboard_requires_test_points():
    with pytest.raises(UserFacingError, match="needs test points"):
        build_view("view=scoreboard&dataset=li-hang-8-1")


@pytest.mark.parametrize(
    ("module", "function_names", "link", "call_count"),
    [
        (side_by_side, ("fit_estimator", "predict_stages", "compute_prediction_surfaces"), "", 3),
        (scoreboard, ("fit_estimator",), "view=scoreboard&seeds=4", 4),
    ],
)
def test_changing_one_column_recomputes_only_that_column(
    monkeypatch, module, function_names, link, call_count
):
    model_names = []

    def record_calls(function):
        def wrapper(model, *args):
            model_names.append(type(model).__name__)
            return function(model, *args)

        return wrapper

    link = f"{SMALL_LINK}&seed=4321&{link}"
    compute_metrics(link)
    for name in function_names:
        monkeypatch.setattr(module, name, record_calls(getattr(module, name)))
    compute_metrics(f"{link}&b.depth=2")
    assert model_names == ["AdaBoostClassifier"] * call_count


def test_scoreboard_repeat_matches_side_by_side_at_same_seed():
    metrics = compute_metrics(f"{SMALL_LINK}&view=scoreboard&seed=5&seeds=3")
    assert metrics["seed"] == [5, 6, 7]
    assert metrics["a_test_error"][2] == compute_metrics(f"{SMALL_LINK}&seed=7")["a_test_error"][-1]


@pytest.mark.parametrize(
    "link", [PRESETS["Too close to call"], f"{PRESETS['Stumps cannot do XOR']}&view=scoreboard"]
)
def test_scoreboard_caption_matches_paired_t_test(link):
    scene = build_view(link).build_scene()
    test = stats.ttest_rel(scene.metrics["a_test_error"], scene.metrics["b_test_error"])
    low, high = test.confidence_interval()
    sentence = scene.caption.slots["sentence"].array[-1]
    assert f"± {50 * (high - low):.2f}" in sentence
    assert ("could be due to chance" in sentence) == (test.pvalue > 0.05)


def test_too_close_to_call_preset_reports_no_significant_difference():
    scene = build_view(PRESETS["Too close to call"]).build_scene()
    assert "could be due to chance" in scene.caption.slots["sentence"].array[-1]


def test_column_titles_ignore_dependent_defaults():
    first, second = build_view(PRESETS["Stumps cannot do XOR"]).build_scene.keywords["columns"]
    assert (first.title, second.title) == ("AdaBoost · depth 1", "AdaBoost · depth 2")


def test_scoreboard_csv_has_one_row_per_method():
    view = build_view(f"{SMALL_LINK}&view=scoreboard&seeds=3")
    text = scoreboard.write_scoreboard_csv(
        view.build_scene.keywords["columns"], view.build_scene().metrics
    ).decode("utf-8-sig")
    rows = list(csv.DictReader(io.StringIO(text)))
    assert [row["method"] for row in rows] == ["Random forest", "AdaBoost"]
    for row in rows:
        errors = [float(row[f"seed_{seed}"]) for seed in range(3)]
        assert float(row["mean"]) == pytest.approx(np.mean(errors))
        assert float(row["sd"]) == pytest.approx(np.std(errors, ddof=1))
    assert "rounds=9" in rows[1]["settings"]


def test_scoreboard_std_does_not_overflow_on_large_targets():
    large_upload = Upload("huge", "file", Columns(POINTS, 1e90 * POINTS.sum(axis=1), ("p", "q"), "y", ()))
    link = {"view": "scoreboard", "dataset": "upload", "seeds": "3", "a.method": "voting", "b.rounds": "3"}
    unscaled, scaled = (
        TOPIC.build_view_from_params(link, upload).build_scene() for upload in (UPLOAD, large_upload)
    )
    assert pack_scene(scaled)
    assert_allclose(scaled.metrics["a_sd"], 1e180 * unscaled.metrics["a_sd"], rtol=1e-6)
