"""Any column can be read as numbers or as labels, with missing values preserved."""

import pickle
import pickletools

import numpy as np
import pytest

from ensemble_tables import TableError, read_labels, read_numbers, read_table, suggest_columns


def build_table(*cells):
    return read_table(("x;y\n" + "".join(f"{cell};{i}.5\n" for i, cell in enumerate(cells))).encode())


def test_column_types_and_ids_are_detected():
    rows = [f"{i + 1},p{i},{i / 4},{i % 2 == 0},2024-03-{i + 1},{'ab'[i % 2]},,{7 * i}" for i in range(12)]
    table = read_table("\n".join(["n1,who,x,ok,on,kind,note,order_id", *rows]).encode())
    column_types = ["number", "category", "number", "boolean", "date", "category", "empty", "number"]
    assert (list(table.kinds.values()), table.ids) == (column_types, ("n1", "who", "order_id"))


def test_missing_values_are_nan_in_numbers_and_none_in_labels():
    table = read_table(b"x,kind\n1.5,red\nNA,Red\n2,\n-,red\n")
    np.testing.assert_array_equal(read_numbers(table, "x"), [1.5, np.nan, 2, np.nan])
    assert read_labels(table, "kind").tolist() == ["red", "red", None, "red"]
    assert read_labels(table, "x").tolist() == ["1.5", None, "2", None]


@pytest.mark.parametrize("words", [("TRUE", "FALSE"), ("True", "false"), ("WAHR", "FALSCH"), ("yes", "No")])
def test_true_is_1_and_false_is_0(words):
    np.testing.assert_array_equal(read_numbers(build_table(*words, "NA"), "x"), [1, 0, np.nan])


@pytest.mark.parametrize(
    "cells",
    [
        ("2024-03-01", "2024-02-28"),
        ("2024/3/1", "2024/2/28"),
        ("01/03/2024", "28/02/2024"),
        ("3/1/24", "2/28/24"),
        ("01.03.2024", "28.02.2024"),
        ("1 Mar 2024", "28 February 2024"),
        ("01-Mar-24", "28-Feb-24"),
        ("March 1, 2024", "Feb 28, 2024"),
        ("2024年3月1日", "2024年2月28日"),
        ("2024-03-01T13:00:00+01:00", "2024-02-28T12:00:00Z"),
        ("3/1/2024 1:30 PM", "2/28/2024 13:30"),
        ("01.01.00", "30.12.99"),
        ("3/1/24 12:05:09 am", "2/28/24 0:05:09"),
        ("1 Mar 2024 12:05 PM", "28 Feb 2024 12:05 UTC"),
        ("2024-03-01 01:00:00.5 +0200", "2024-02-27 23:00:00.5"),
    ],
)
def test_dates_become_days_since_earliest(cells):
    np.testing.assert_array_equal(read_numbers(build_table(*cells, "?"), "x"), [2, 0, np.nan])


@pytest.mark.parametrize(
    "cells",
    [
        ("2024-01-05", "2024-02-30"),
        ("13/01/2024", "01/13/2024"),
        ("2024-01-05", "soon"),
        ("2024-01-05", "2024-01-06 25:00"),
        ("2024-01-05", "2024-13-01"),
    ],
)
def test_invalid_date_raises_table_error(cells):
    with pytest.raises(TableError, match=f"“{cells[1]}” in row 4, which is not a date"):
        read_numbers(build_table(cells[0], *cells), "x")


def test_non_ascii_digits_are_parsed():
    assert read_numbers(build_table("١٢", "४.५", "１．５", "7"), "x").tolist() == [12, 4.5, 1.5, 7]


def test_orange_roles_determine_target_and_ids():
    table = read_table(b"a\tb\tc\td\nd\tc\tc\tc\nclass\tmeta\t\t\n0\t7\t1\t2\n1\t9\t3\t4\n1\t4\t5\t7\n")
    assert (table.ids, suggest_columns(table).target, suggest_columns(table).features) == (("b",), 0, (2, 3))


def test_arff_keeps_row_numbers_quoted_text_and_missing_values():
    head = "@relation r\n@attribute 'wing span' real\n@attribute note string\n@data\n"
    table = read_table((head + "1.234,café\n?,'a, b'\n3,'it\\'s'\n").encode())
    assert table.get_preview() == {"wing span": ["1.234", "?", "3"], "note": ["café", "a, b", "it's"]}
    assert table.cells.index.tolist() == [5, 6, 7]
    with pytest.raises(TableError, match="sparse"):
        read_table((head + "{0 1}\n").encode())


def test_table_is_pickled_as_column_buffers():
    data = ("x,y,kind\n" + "".join(f"{i / 7:.5f},{i},k{i}\n" for i in range(5000))).encode()
    pickled = pickle.dumps(read_table(data))
    assert len(pickled) < 3 * len(data) and len(list(pickletools.genops(pickled))) < 2000
    assert read_numbers(pickle.loads(pickled), "y").tolist() == list(range(5000))
