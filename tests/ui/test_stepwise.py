"""Behaviour that the three pages with phased rounds share: AdaBoost, Gradient boosting and Bagging."""

import re
from urllib.parse import parse_qsl

import numpy as np
import pytest

from ensemble_ui.player import ByPhase, IndexedValue
from ensemble_ui.player.pack import pack_scene
from ensemble_ui.plots.phase_plot import MAX_POINT_ROUNDS, PhasePlot
from ensemble_ui.plots.phases import build_round_table
from ensemble_ui.settings.form import UserFacingError
from ensemble_ui.topics import TOPICS
from tests.ui.exported_scripts import assert_metrics_equal, run_script

DATASETS = [
    "dataset=moons&label_noise=0.1",
    "dataset=ten-blobs&points=10&depth=3",
    "dataset=pinwheel",
    "dataset=sine&points=10&noise=0",
    "dataset=hills&points=20&depth=1",
    "dataset=iris&x2=none",
    "dataset=li-hang-8-1",
    "dataset=li-hang-8-2",
    "dataset=freund-schapire&depth=4",
]
VARIANTS = {
    "adaboost": ["rounds=1", "rate=2", "member=linear&resample=1"],
    "gradient-boosting": [
        "rounds=1&start=zero",
        "rate=2&newton=1&lambda=0&loss=exponential&rival=rate",
        "sample=0.05&loss=huber&rival=loss",
        "loss=quantile",
    ],
    "bagging": [
        "rounds=1&sampling=extra-trees",
        "sampling=random-forest&depth=2&voting=hard",
        "sampling=patches&sample=0.05",
        "sampling=subspaces&member=linear",
        "member=neighbours&neighbours=3",
    ],
}
CASES = [
    (page, f"rounds=7&{data}&{variant}")
    for page in VARIANTS
    for variant in VARIANTS[page]
    for data in DATASETS
]


def resolve_value(value, round_index, phase, point_index):
    """Resolve a `ByPhase` or an `IndexedValue` for one frame, as the player does."""
    if isinstance(value, ByPhase):
        return resolve_value(value.values[phase], round_index, phase, point_index)
    if not isinstance(value, IndexedValue):
        return value
    element = value.array
    for axis in value.index_by:
        element = element[
            np.clip(round_index + value.round_offset if axis == "round" else point_index, 0, len(element) - 1)
        ]
    return element


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize(("page", "link"), CASES)
def test_caption_slots_resolve_and_exported_script_reproduces_metrics(page, link):
    topic = TOPICS[page]
    view = topic.build_view_from_params(dict(parse_qsl(link)))
    try:
        scene = view.build_scene()
    except UserFacingError as error:
        assert "no better than chance" in str(error)
        return
    assert pack_scene(scene)
    for round_index in (0, scene.rounds - 1):
        for phase in range(len(scene.phases)):
            caption = resolve_value(scene.caption, round_index, phase, scene.pick)
            assert not re.search(r"\\[a-z]|\[\[|\$", caption.html)
            for name, slot in caption.slots.items():
                value = resolve_value(slot, round_index, phase, scene.pick)
                assert isinstance(value, str) or np.isfinite(value), name

    assert "train_error" in scene.metrics
    assert_metrics_equal(run_script(view, until="print(*metrics")["metrics"], scene)


def test_large_run_plots_sample_with_all_classes_and_original_point_numbers():
    data = TOPICS["adaboost"].build_view_from_params({"dataset": "ten-blobs", "points": "5000"}).data
    plot = PhasePlot(data, 500, ["Fit", "Add"])
    assert len(plot.rows) * 500 == MAX_POINT_ROUNDS
    assert set(plot.data.y) == set(range(10))
    number = resolve_value(plot.build_pointer().tooltip.slots["number"], 0, 0, point_index=7)
    assert plot.train_coordinates[0][7] == data.X[number - 1, 0]
    assert plot.build_sample_legend()[0].label == "500 of 5,000 points drawn"


def test_round_table_shows_current_and_next_round():
    table = build_round_table([("v", "[[v@:d]]")], {"v": 10 * np.arange(1, 10)}, visible_row_count=4)
    visible_rows = [
        [resolve_value(table.slots[f"v{row}"], round_index, 0, 0) for row in range(4)]
        for round_index in (0, 4, 8)
    ]
    assert visible_rows == [[10, 20, 30, 40], [30, 40, 50, 60], [60, 70, 80, 90]]


def test_caption_reports_tied_vote_as_tie():
    topic = TOPICS["bagging"]
    scene = topic.build_view_from_params({"dataset": "moons", "noise": "0.35", "points": "150"}).build_scene()
    is_tied = scene.metrics["votes_here_0"] == scene.metrics["votes_here_1"]
    lead_slot = scene.caption.values[-1].slots["leads"]
    assert is_tied.any()
    assert [
        resolve_value(lead_slot, round_index, 2, 0) != "leads" for round_index in range(scene.rounds)
    ] == is_tied.tolist()
