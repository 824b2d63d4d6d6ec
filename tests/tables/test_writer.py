import csv
import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ensemble_core.data import TOYS, make_dataset
from ensemble_tables import load_table, read_table, write_csv

SPECIAL_LABELS = [
    "=x",
    "+1",
    "-2+3",
    "@SUM(A1)",
    "'=kept",
    "'plain",
    'a;=b,"c"',
    "<b>$x$</b>",
    "好瓜",
    "two\nlines",
]


def test_formulas_are_escaped_and_round_trip():
    data = write_csv({"=name": np.arange(len(SPECIAL_LABELS)), "+label": SPECIAL_LABELS})
    assert data.startswith(b"\xef\xbb\xbf")
    cells = [cell for row in csv.reader(io.StringIO(data.decode("utf-8-sig"))) for cell in row]
    assert not [cell for cell in cells if cell[0] in "=+-@"]
    table = read_table(data)
    assert (table.columns, table.get_column(1).tolist()) == (("=name", "+label"), SPECIAL_LABELS)


def test_numbers_are_unquoted_and_missing_values_are_empty():
    data = write_csv({"x": [-1.5, np.nan, None], "n": np.array([-1, 2, 3])})
    assert data.decode("utf-8-sig").splitlines()[1:] == ["-1.5,-1", '"",2', '"",3']


def test_signed_class_names_round_trip():
    columns = load_table(io.BytesIO(write_csv({"x": [1.234, 2.345], "y": ["+1", "−1"]})), ["x"], "y")
    assert (columns.class_names, columns.X.tolist()) == (("−1", "+1"), [[1.234], [2.345]])


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.tuples(*[st.floats(-1e100, 1e100)] * 2), min_size=2, max_size=8))
def test_floats_round_trip_exactly(rows):
    x, y = np.array(rows).T
    columns = load_table(io.BytesIO(write_csv({"x": x, "y": y})), ["x"], "y", task="regression")
    assert np.array_equal(columns.X[:, 0], x) and np.array_equal(columns.y, y)


@pytest.mark.parametrize("name", TOYS)
def test_toy_dataset_round_trips(name):
    data = make_dataset(name, 30)
    y = np.array(data.class_names)[data.y] if data.n_classes else data.y
    file = write_csv({**dict(zip(data.feature_names, data.X.T, strict=True)), data.target_name: y})
    columns = load_table(io.BytesIO(file), data.feature_names, data.target_name)
    assert np.array_equal(columns.X, data.X) and columns.y.tolist() == y.tolist()
    assert columns.class_names == data.class_names
