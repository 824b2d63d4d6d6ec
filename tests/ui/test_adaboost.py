import numpy as np
import pytest

from ensemble_core.data import make_dataset
from ensemble_ui.topics import TOPICS
from ensemble_ui.topics.adaboost.metrics import find_flipped_labels

TOPIC = TOPICS["adaboost"]

LI_HANG, FREUND_SCHAPIRE, MARGINS, NOISE, XOR, _ = (preset.query_params for preset in TOPIC.presets)
parametrize_seeds = pytest.mark.parametrize("seed", "01234")


def build_scene(query_params=(), **overrides):
    return TOPIC.build_view_from_params(dict(query_params, **overrides)).build_scene()


def test_li_hang_example_8_1():
    metrics = build_scene(LI_HANG).metrics
    assert metrics["error"] == pytest.approx([3 / 10, 3 / 14, 2 / 11])
    assert metrics["alpha"] == pytest.approx([0.423649, 0.649641, 0.752039], abs=1e-6)
    assert metrics["train_mistakes"].tolist() == [3, 3, 0]


def test_freund_and_schapires_ten_points():
    metrics = build_scene(FREUND_SCHAPIRE).metrics
    assert metrics["alpha"] == pytest.approx([0.423649, 0.649641, 0.922913], abs=1e-6)
    assert metrics["member_mistakes"].tolist() == [3, 3, 3]
    assert metrics["train_mistakes"][-1] == 0


@parametrize_seeds
def test_min_margin_grows_after_training_error_reaches_zero(seed):
    metrics = build_scene(MARGINS, seed=seed).metrics
    first_zero_error_round = np.flatnonzero(metrics["train_error"] == 0)[0]
    assert first_zero_error_round < 25
    assert metrics["smallest_margin"][-1] > metrics["smallest_margin"][first_zero_error_round] + 0.15


@parametrize_seeds
def test_flipped_labels_accumulate_weight(seed):
    data = TOPIC.build_view_from_params(NOISE | {"seed": seed}).data
    is_flipped = data.y != make_dataset("moons", 200, 0.1, seed=int(seed)).y
    assert (find_flipped_labels(data) == is_flipped).all()
    assert build_scene(NOISE, seed=seed).metrics["flipped_weight"][-1] > 3 * is_flipped.mean()


@parametrize_seeds
def test_xor_is_learned_by_depth_3_trees_but_not_by_stumps(seed):
    assert build_scene(XOR, seed=seed).metrics["test_error"][-1] > 0.4
    assert build_scene(XOR, seed=seed, depth="3").metrics["test_error"][-1] < 0.15


@pytest.mark.parametrize(("dataset", "chance_error"), [("moons", 1 / 2), ("pinwheel", 4 / 5)])
def test_member_error_after_reweighting_equals_chance_error(dataset, chance_error):
    assert build_scene(dataset=dataset).metrics["error_after"] == pytest.approx(chance_error)
    assert (build_scene(dataset=dataset, rate="0.5").metrics["error_after"] < chance_error).all()


@pytest.mark.parametrize("rate", ["0.3", "1", "1.5"])
def test_training_error_bound_holds_at_any_learning_rate(rate):
    metrics = build_scene(rate=rate).metrics
    assert (metrics["train_error"] <= metrics["bound"]).all()


def test_multiclass_run_has_no_training_error_bound():
    assert "bound" not in build_scene(dataset="blobs").metrics


def test_early_stop_reports_reason_and_replaces_alpha_formula():
    scene = build_scene(LI_HANG, depth="3")
    (note,) = (panel.text for panel in scene.panels if panel.area == "stop")
    assert "fits every training point" in note.slots["why"]
    assert "infinite α" in scene.caption.values[2].array[-1].html


def test_weight_table_requires_at_most_30_points():
    areas = [{panel.area for panel in build_scene(points=points).panels} for points in ("30", "31")]
    assert ["table" in panel_areas for panel_areas in areas] == [True, False]
