"""Released links give the numbers that they gave then."""

import json
from pathlib import Path

import numpy as np
import pytest

from ensemble_ui import compute_metrics
from ensemble_ui.export.links import parse_link, validate_link

SAMPLES = Path(__file__).parent / "samples"
PRESET_METRICS = json.loads((SAMPLES / "preset_metrics.json").read_text("utf-8"))
DRAWING_LINKS = json.loads((SAMPLES / "drawing_links.json").read_text("utf-8"))


def assert_matches_summary(values, summary, name):
    length, *expected = summary
    values, padding = np.split(np.asarray(values, float).ravel(), [length])
    assert len(values) == length and np.isnan(padding).all(), name
    finite = values[np.isfinite(values)]
    last = values[-1] if length and np.isfinite(values[-1]) else np.nan
    actual = [len(finite), finite.sum(), finite @ np.arange(1, len(finite) + 1), last]
    assert actual == pytest.approx(np.array(expected, float), rel=1e-7, abs=1e-9, nan_ok=True), name


@pytest.mark.parametrize("link", PRESET_METRICS)
def test_preset_metrics_are_unchanged(link):
    metrics = compute_metrics(link)
    for name, summary in PRESET_METRICS[link].items():
        assert_matches_summary(metrics[name], summary, name)


@pytest.mark.parametrize("link", DRAWING_LINKS, ids=lambda link: parse_link(link)[1]["dataset"])
def test_drawing_link_gives_the_same_points(link):
    topic, params = parse_link(link)
    validate_link(topic, params)
    data, expected = topic.build_view_from_params(params).data, DRAWING_LINKS[link]
    assert list(data.class_names) == expected["class_names"]
    for name in ("X", "y", "X_test"):
        assert_matches_summary(getattr(data, name), expected[name], name)
