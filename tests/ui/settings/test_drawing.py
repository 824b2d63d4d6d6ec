import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ensemble_core.data import load_table
from ensemble_ui.settings import drawing
from ensemble_ui.settings.datasets import read_data
from ensemble_ui.settings.form import Form, UserFacingError
from ensemble_ui.topics.data.settings import write_points_csv

fractions = st.floats(0, 1)
stroke_lists = st.lists(
    st.fixed_dictionaries(
        {
            "tool": st.sampled_from([0, 1, 2, 9, "erase", "clear"]),
            "points": st.lists(st.lists(fractions, min_size=2, max_size=2), max_size=6),
        }
    ),
    min_size=1,
    max_size=6,
)


def make_horizontal_stroke(tool, y, point_count=8):
    return {"tool": tool, "points": [[(i + 1) / (point_count + 1), y] for i in range(point_count)]}


def read_drawn_data(dataset, *browser_strokes, **options):
    text = drawing.encode_drawing(drawing.parse_browser_strokes(dataset, browser_strokes)[0])
    return read_data(Form({"dataset": dataset, "drawing": text}), **options)


@settings(derandomize=True, deadline=None)
@given(stroke_lists)
def test_strokes_round_trip_through_link_and_browser_formats(browser_strokes):
    parsed, _ = drawing.parse_browser_strokes("moons", browser_strokes)
    assert drawing.decode_drawing(drawing.encode_drawing(parsed)) == parsed
    assert drawing.parse_browser_strokes("moons", drawing.serialize_strokes(parsed)) == (parsed, "")
    for expected, actual in zip(browser_strokes, parsed.strokes, strict=True):
        assert actual.points == pytest.approx(np.reshape(expected["points"], (-1, 2)), abs=2e-4)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.sampled_from(["blank", "blank-curve", "blobs", "sine", "li-hang-8-1"]), stroke_lists)
def test_each_class_has_training_point_for_any_drawing(dataset, browser_strokes):
    data = read_drawn_data(dataset, *browser_strokes, allow_empty=True)
    assert np.isfinite(data.X).all()
    if data.n_classes and not data.insufficient_data_message:
        assert set(data.y) == set(range(data.n_classes)) >= set(data.y_test)


def test_format_version_1_decodes_to_expected_points():
    data = read_data(Form({"dataset": "blank", "drawing": "1.blank.AAABAAAAAQAB____"}))
    assert (data.X.tolist(), data.y.tolist()) == ([[0, 0], [10, 10]], [0, 1])


def test_drawn_outlier_preserves_other_points_and_axis_range():
    before, after = (
        read_data(Form({"dataset": "sine"})),
        read_drawn_data("sine", {"tool": 0, "points": [[0.5, 1]]}),
    )
    assert np.array_equal(after.X[:-1], before.X)
    assert np.array_equal(after.X_test, before.X_test)
    assert after.y[-1] == pytest.approx(before.y_range[1])
    assert after.y_range == before.y_range
    assert after.process is None


@pytest.mark.parametrize("dataset", ["moons", "sine", "hills", "iris-2-3"])
def test_move_stroke_updates_one_row_and_preserves_origin(dataset):
    query_params = {"dataset": dataset.partition("-")[0]}
    before = read_data(Form(query_params))
    low, high = before.plot_bounds.T
    start = (np.append(before.X[5], before.y[5])[:2] - low) / (high - low)
    moved, _ = drawing.parse_browser_strokes(dataset, [{"tool": "move", "points": [start, [1, 0]]}])
    after = read_data(Form(query_params | {"drawing": drawing.encode_drawing(moved)}))
    rows = np.column_stack([after.X, after.y])
    (changed,) = np.flatnonzero((rows != np.column_stack([before.X, before.y])).any(axis=1))
    assert before.X[changed] == pytest.approx(before.X[5])
    assert rows[changed, :2] == pytest.approx([high[0], low[1]])
    assert after.origin == before.process


def test_eraser_removes_only_points_within_radius():
    data = read_drawn_data(
        "blank",
        make_horizontal_stroke(0, 0.2, 3),
        make_horizontal_stroke(1, 0.8, 3),
        {"tool": "erase", "points": [[0.5, 0.81]]},
    )
    assert data.X[data.y == 1, 0] == pytest.approx([2.5, 7.5], abs=0.01)


def test_blank_dataset_holds_out_every_fourth_point_and_exports_all_points():
    data = read_drawn_data("blank", make_horizontal_stroke(0, 0.2), make_horizontal_stroke(1, 0.8))
    assert (len(data.y), len(data.y_test)) == (12, 4)
    reloaded = load_table(io.BytesIO(write_points_csv(data)), [0, 1], 2)
    assert np.array_equal(reloaded.X, np.vstack([data.X, data.X_test]))
    assert reloaded.y.tolist() == [data.class_names[k] for k in (*data.y, *data.y_test)]


def test_single_class_drawing_raises_user_facing_error():
    with pytest.raises(UserFacingError, match="at least two classes"):
        read_drawn_data("blank", make_horizontal_stroke(0, 0.5))


def test_drawing_applies_only_to_its_base_dataset():
    text = drawing.encode_drawing(drawing.parse_browser_strokes("moons", [make_horizontal_stroke(0, 0.5)])[0])
    assert len(read_data(Form({"dataset": "moons", "drawing": text})).y) == 308
    assert len(read_data(Form({"dataset": "circles", "drawing": text})).y) == 300


def test_oversized_drawing_is_truncated_and_clear_frees_capacity():
    truncated, error_message = drawing.parse_browser_strokes(
        "blank", [make_horizontal_stroke(1, 0.2), make_horizontal_stroke(0, 0.5, 1800)]
    )
    assert (len(truncated.strokes), "7,000 letters" in error_message) == (1, True)
    cleared, _ = drawing.parse_browser_strokes(
        "blank",
        [
            make_horizontal_stroke(0, 0.5, 1700),
            {"tool": "clear", "points": []},
            make_horizontal_stroke(1, 0.5, 1700),
        ],
    )
    assert [stroke.tool for stroke in cleared.strokes] == [drawing.CLEAR, 1]


@pytest.mark.parametrize(
    "text", ["1.moons.AAAC", "1.moons.AAABTN5", "2.moons.AAABTN5m", "1.moons.ZAABTN5m", "moons"]
)
def test_malformed_drawing_is_ignored_with_error_message(text):
    form = Form({"drawing": text})
    assert len(read_data(form).y) == 300
    assert "cut short" in form.setting_values["drawing"].error_message
