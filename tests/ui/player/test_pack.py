import json
import zlib

import numpy as np
import pytest

from ensemble_ui.player import Axis, IndexedValue, Panel, Points, Raster, Scene, Text
from ensemble_ui.player.pack import pack_scene
from ensemble_ui.topics import TOPICS


def pack_and_unpack(*layers, x_label="x"):
    panel = Panel("main", "Title", Axis(x_label, 0, 1), Axis("y", 0, 1), layers)
    raw = zlib.decompress(pack_scene(Scene(1, [panel], ["main"])))
    end = 4 + int.from_bytes(raw[:4], "little")
    header, body, arrays = json.loads(raw[4:end]), raw[end:], []
    for description in header["arrays"]:
        item_size = np.dtype(description["type"]).itemsize
        byte_count = item_size * int(np.prod(description["shape"]))
        byte_planes = np.frombuffer(body[:byte_count], np.uint8).reshape(item_size, -1)
        codes = byte_planes.T.copy().view(description["type"]).reshape(description["shape"])
        arrays.append(description.get("low", 0) + description.get("step", 1) * codes.astype(float))
        body = body[byte_count:]
    return header["scene"], arrays


@pytest.mark.parametrize(
    "values", [[0.1, 0.7], [1.7e9, 1.7e9 + 1], [1e-60, 3e-60], [-1e90, 1e90], [-3, 70000]]
)
def test_packing_preserves_differences_at_any_scale(values):
    _, (decoded,) = pack_and_unpack(Points(np.array(values), 0))
    assert np.abs(decoded - values).max() <= 1e-4 * np.ptp(values)


def test_shared_quantized_array_is_packed_once_with_subpixel_error():
    curves = np.random.default_rng(0).normal(size=(3, 50))
    _, (decoded,) = pack_and_unpack(
        Points(IndexedValue(curves, quantized=True), IndexedValue(curves, round_offset=1, quantized=True))
    )
    assert np.abs(decoded - curves).max() <= np.ptp(curves) / 4000


def test_equal_arrays_are_deduplicated_unless_shapes_differ():
    x = np.arange(6.0)
    _, decoded = pack_and_unpack(Points(x, x.copy(), weight=IndexedValue(x.reshape(2, 3))))
    assert [array.shape for array in decoded] == [(6,), (2, 3)]


def test_metrics_are_not_packed():
    assert pack_scene(Scene(1, [], [], metrics={"error": np.array([0.25])})) == pack_scene(Scene(1, [], []))


def test_axis_label_is_escaped():
    scene, _ = pack_and_unpack(x_label="<a href='//x'>a</a>")
    assert "<" not in scene["panels"][0]["x"]["layout"]["title"]["text"]


def test_slots_become_empty_elements_inside_and_outside_formulas():
    html = Text(r"Error [[e:.3f]]: $\frac{1}{[[w.2:d]]}$").html
    assert '<span data-slot="e" data-entry="" data-format=".3f"></span>' in html
    assert '<mn data-slot="w" data-entry="2" data-format="d"></mn>' in html
    assert "<mfrac>" in html


def test_raster_quantizes_each_stage_separately_and_encodes_nan():
    scores = np.array([[[0.0, 1.0, np.nan]], [[0.499, 0.501, 0.5]]])
    raster = Raster.from_scores(scores, smooth=False)
    assert raster.codes[:, 0, 0].tolist() == [[0, 254, 255], [0, 254, 127]]
    assert raster.low[1] + 254 * raster.step[1] == pytest.approx(0.501)


@pytest.mark.parametrize(
    "method", ["bagging", "random-forest", "extra-trees", "adaboost", "gradient-boosting"]
)
@pytest.mark.parametrize(
    ("dataset", "max_bytes"),
    [("moons", 150_000), ("spirals", 150_000), ("hills", 400_000), ("sine", 400_000)],
)
def test_packed_scene_of_200_rounds_is_within_size_limit(method, dataset, max_bytes):
    view = TOPICS["playground"].build_view_from_params(
        {"dataset": dataset, "method": method, "rounds": "200"}
    )
    assert len(pack_scene(view.build_scene())) <= max_bytes
