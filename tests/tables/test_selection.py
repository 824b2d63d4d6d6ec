import io

import numpy as np
import pytest

from ensemble_tables import TableError, load_table


def load_text(text, features="x", target="y", **options):
    return load_table(io.BytesIO(text.encode()), features, target, **options)


def load_feature_cells(*cells, separator=";"):
    return load_text(
        f"x{separator}y\n" + "".join(f'"{cell}"{separator}{i % 2}\n' for i, cell in enumerate(cells))
    )


def load_target_cells(*cells, **options):
    return load_text("x,y\n" + "".join(f"{i},{cell}\n" for i, cell in enumerate(cells)), **options)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,234", "0,5"], [1.234, 0.5]),
        (["1,234", "2.5"], [1234, 2.5]),
        (["1.234", "2.000,5"], [1234, 2000.5]),
        (["1.234", "0.697"], [1.234, 0.697]),
        (["1,234", "1,234,567"], [1234, 1234567]),
        (["1 234,5", "2\xa0000", "3'000"], [1234.5, 2000, 3000]),
        (["12%", "7.5 %"], [12, 7.5]),
        (["$1,200.50", "-$3"], [1200.5, -3]),
        (["1700000000.25", "1e-300"], [1700000000.25, 1e-300]),
    ],
)
def test_number_format_is_inferred_from_column(cells, values):
    assert load_feature_cells(*cells).X[:, 0].tolist() == values


def test_number_format_is_reported_in_notes():
    assert load_feature_cells("1.000,5 €", "2 €").notes == (
        "Column “x” was read with decimal commas.",
        "In “x”, “.” was read as separating thousands.",
        "The € sign in “x” was ignored.",
    )


@pytest.mark.parametrize(
    "text", ["x;y\n1,234;0,5\n2,345;1,5\n", "x,y\n1.234,0\n2.345,1\n", "x\ty\n1.234\t0\n2.345\t1\n"]
)
def test_decimal_mark_is_inferred_from_rest_of_file(text):
    assert load_text(text).X[:, 0].tolist() == [1.234, 2.345]


@pytest.mark.parametrize(("mark", "separator"), [",;", ".;", ",,", ",\t", ".\t"])
def test_ambiguous_decimal_mark_raises_table_error(mark, separator):
    with pytest.raises(TableError, match=f"“1{mark}234” in row 3, which could be 1234 or a decimal"):
        load_feature_cells("987", f"1{mark}234", separator=separator)


@pytest.mark.parametrize("marker", ["", " ", "NA", "n/a", "NaN", "?", "NULL", "None", "-", ".", "#DIV/0!"])
def test_row_with_missing_value_is_dropped_and_counted(marker):
    for columns in (load_feature_cells("1", marker, "3", "4"), load_target_cells("0", marker, "1", "0")):
        assert (len(columns.y), columns.left_out) == (3, 1)
        assert columns.notes == ("Left out 1 row with a gap in a chosen column: row 3.",)


def test_unselected_columns_and_duplicates_drop_no_rows():
    assert len(load_text("x,z,y\n1,NA,a\n1,NA,a\n2,oops,b\n").y) == 3


@pytest.mark.parametrize(
    ("cells", "labels", "names"),
    [
        (["+1", "1", "-1", "+1", "−1.0"], [1, 1, -1, 1, -1], ("-1", "+1")),
        (["10", "2", "10", "2"], [10, 2, 10, 2], ("2", "10")),
        (["Yes", "yes ", "No", "Yes", "NA"], ["Yes", "Yes", "No", "Yes"], ("No", "Yes")),
        (["None", "Mild", "Severe"], ["None", "Mild", "Severe"], ("Mild", "None", "Severe")),
        (["+", "-", "0", "0", "0"], ["+", "-", "0", "0", "0"], ("+", "-", "0")),
        (["male", "MALE", "male", "NA", "female"], ["male"] * 3 + ["female"], ("female", "male")),
        (["café", "cafe\u0301", "café.", "ｃａｆé", "tea"], ["café"] * 4 + ["tea"], ("café", "tea")),
        (["M", "NA", "F"], ["M", "F"], ("F", "M")),
        (["YES", "NA", "NO"], ["YES", "NO"], ("NO", "YES")),
        (["1", "2", "1", "3+", "3+"], ["1", "2", "1", "3+", "3+"], ("1", "2", "3+")),
    ],
)
def test_label_variants_merge_into_one_spelling(cells, labels, names):
    columns = load_target_cells(*cells, task="classes")
    assert (columns.y.tolist(), columns.class_names) == (labels, names)


def test_merged_spellings_are_reported_in_notes():
    assert load_target_cells("Yes", "yes", "Yes", "No").notes == ("In “y”, “yes” was read as “Yes”.",)


def test_few_integers_can_be_regression_target():
    columns = load_target_cells("5", "6", "5", task="regression")
    assert (columns.y.tolist(), columns.y.dtype, columns.class_names) == ([5, 6, 5], float, ())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Title\n\nx,y\n1,a\n\nabout 2,b\n3,a\n4,b\n", "“about 2” in row 6, which is not a number"),
        ("x,y\noops,a\n2,b\n3,a\n", "“oops” in row 2"),
        ("x,y\noops,1\n2,5\n3,7\n", "“oops” in row 2"),
        ("oops,1.5\n2,5\n3,7\n", "“oops” in row 1"),
        ("x,y\n1,0\n2,1\n3,l\n4,1\n", "“l” in row 4"),
        ("x,y\n1,a\ninf,b\n3,a\n", "“inf” in row 3"),
        ("x,y\n1,a\n1e999,b\n", "“1e999” in row 3, which is beyond"),
        ("x,y\nred,1\nblue,2\n", "Choose a column of numbers"),
        ("x;y\n1,5;a\n2.5;b\n", "“1,5” in row 2, but also “2.5”. Use only one decimal mark"),
        ("x,y\n5%,a\n0.2,b\n", "“0.2” in row 3, but also percentages"),
        ("x,y\n1,yes\n2,Yes\n", "only one class"),
        ("x,y\n1,a\n2,\n", "Fewer than two rows"),
        ("x,y\n" + "".join(f"1,c{i}\n" for i in range(11)), "11 values, and the limit is 10"),
    ],
)
def test_invalid_cell_or_column_raises_table_error(text, message):
    with pytest.raises(TableError, match=message):
        load_text(text, [0], 1)


def test_too_many_numeric_classes_error_suggests_regression():
    with pytest.raises(TableError, match="Choose regression"):
        load_target_cells(*range(11), task="classes")


@pytest.mark.parametrize(
    ("features", "message"),
    [(["z"], "no column “z”. Choose from “x”, “y”"), ([2], "0 to 1"), (["y"], "twice"), ([], "No feature")],
)
def test_invalid_feature_selection_raises_table_error(features, message):
    with pytest.raises(TableError, match=message):
        load_text("x,y\n1,a\n2,b\n", features)


def test_path_is_read_by_content_with_columns_by_name_or_index(tmp_path):
    path = tmp_path / "really-text.xlsx"
    with pytest.raises(TableError, match="cannot be read"):
        load_table(path, [0], 1)
    path.write_text("Mass,x,y\n1,2,a\n3,4,b\n")
    assert load_table(str(path), [1, "mass"], "y").X.tolist() == [[2, 1], [4, 3]]


@pytest.mark.parametrize("header", ["x,,y,z,kind\n", ""])
def test_inner_empty_column_keeps_its_index(header):
    columns = load_text(header + "1,,2,10,a\n3,,4,20,b\n", [0, 2], 4)
    assert (columns.X.tolist(), columns.y.tolist()) == ([[1, 2], [3, 4]], ["a", "b"])


def test_single_feature_can_be_scalar():
    assert load_text("x,y\n1,a\n2,b\n", np.int64(0)).X.tolist() == [[1], [2]]


def test_unit_is_required_only_for_ambiguous_column_name():
    text = "x (cm),z (g),z (oz),y\n1,2,3,a\n4,5,6,b\n"
    assert load_text(text, ["x", "z (oz)"]).X.tolist() == [[1, 3], [4, 6]]
    with pytest.raises(TableError, match="no column “z”"):
        load_text(text, "z")


@pytest.mark.parametrize("source", [b"x,y\n1,2\n", None])
def test_invalid_source_type_raises_table_error(source):
    with pytest.raises(TableError, match="a path or a binary file"):
        load_table(source, [0], 1)
