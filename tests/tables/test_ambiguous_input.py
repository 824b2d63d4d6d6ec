"""An ambiguous file raises AmbiguousTableError, and each of its `readings` gives a different result."""

import io
import json
import pickle

import pytest

from ensemble_tables import AmbiguousTableError, TableError, load_table, read_table


def load_text(text, **options):
    return load_table(io.BytesIO(text.encode()), [1], 2, task="classes", **options)


def build_csv(*labels):
    return "who,x,y\n" + "".join(f"p{i},{i},{label}\n" for i, label in enumerate(labels))


PEOPLE = "who,x,y\nAnn,1,5\nBo,3,6\nCy,2,1\n"
# The file's text, the option that resolves it, and the feature values or class names for each reading.
CASES = {
    "genotypes": (build_csv("AA", "Aa", "aa", "b"), "merge_case", [("AA", "Aa", "aa", "b"), ("AA", "b")]),
    "two genes": (build_csv("AaBb", "aabb", "c"), "merge_case", [("AaBb", "aabb", "c"), ("AaBb", "c")]),
    "one letter": (build_csv("M", "m", "F"), "merge_case", [("F", "M", "m"), ("F", "M")]),
    "NA": (build_csv("EU", "NA", "APAC"), "marks_are_gaps", [("APAC", "EU", "NA"), ("APAC", "EU")]),
    "dash": (build_csv("high", "-", "low"), "marks_are_gaps", [("-", "high", "low"), ("high", "low")]),
    "thousands": ("l;km;y\n1.6;12.500;a\n2.0;980;b\n", "decimal", [[12500, 980], [12.5, 980]]),
    "round thousands": ("l;km;y\n1.6;12.500;a\n2.0;45.000;b\n", "decimal", [[12500, 45000], [12.5, 45]]),
    "dates": ("i,on,y\na,01/02/2024,a\nb,01/03/2024,b\n", "day_first", [[0, 29], [0, 1]]),
    "wrong total": (PEOPLE + "Total,9,9\n", "skip_totals", [[1, 3, 2], [1, 3, 2, 9]]),
    "wrong mean": (PEOPLE + "Mean,9,9\n", "skip_totals", [[1, 3, 2], [1, 3, 2, 9]]),
    "total in Polish": (PEOPLE + "Razem,6,12\n", "skip_totals", [[1, 3, 2], [1, 3, 2, 6]]),
    "total without a name": (PEOPLE + ",6,12\n", "skip_totals", [[1, 3, 2], [1, 3, 2, 6]]),
    "a year": ("Ann,2000,a\nBo,35,b\nCy,12,c\n", "header_row", [[35, 12], [2000, 35, 12]]),
    "doses": ("rat,10,20,50\nA,.5,.1,.2\nB,.7,.3,.4\n", "header_row", [[0.5, 0.7], [10, 0.5, 0.7]]),
}


@pytest.mark.parametrize("case", CASES)
def test_each_reading_is_serialisable_and_gives_expected_result(case):
    text, option, results = CASES[case]
    with pytest.raises(AmbiguousTableError, match=f"Pass {option}=") as raised:
        load_text(text)
    ambiguity = pickle.loads(pickle.dumps(raised.value))
    assert ambiguity.question.endswith("?")
    for options, result in zip(json.loads(json.dumps(ambiguity.readings)).values(), results, strict=True):
        columns = load_text(text, **options)
        assert (columns.class_names if isinstance(result, tuple) else columns.X[:, 0].tolist()) == result


def test_two_text_rows_are_ambiguous_but_table_is_parsed():
    text = "who,x,y\nAnn,tall,heavy\nBo,1,2\nCy,3,4\nDi,5,6\n"
    table = read_table(text.encode())
    assert list(table.ambiguity.readings.values()) == [{"header_row": 2}, {"header_row": 1}]
    assert table.n_rows == 3
    with pytest.raises(TableError, match="“tall” in row 2"):
        load_text(text, header_row=1)


def test_ambiguity_in_unselected_column_is_ignored():
    assert len(load_text("gene;x;y;km\nAA;1;a;1.500\naa;2;b;980\n").y) == 2


def test_options_override_automatic_detection():
    data = "Notes\nrun:1:2\nhöhe:y:z\n1.500:1:2\n9:9:9\n2.000:3:4\nSum:4:6\n".encode("cp850")
    options = {"encoding": "cp850", "separator": ":", "header_row": 3, "decimal": ",", "skip_rows": [5]}
    table = read_table(data, **options)
    assert (table.encoding, table.separator, table.header_row, table.decimal) == ("cp850", ":", 3, ",")
    assert [row.number for row in table.skipped] == [1, 2, 5, 7]
    assert load_table(io.BytesIO(data), "höhe", "y", **options).X.tolist() == [[1500], [2000]]
    assert read_table(data, **options, keep_rows=[7]).cells.index.tolist() == [4, 6, 7]
    assert read_table(b"x,y\n1,2\n", header_row=0).n_rows == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"header_row": 9}, "Row 9 is empty"),
        ({"header_row": "1"}, "must be a row number"),
        ({"header_row": 4}, "no rows of data"),
        ({"separator": "ab"}, "must be one character"),
        ({"separator": ";"}, "Only one column"),
        ({"decimal": ";"}, "decimal must be"),
        ({"encoding": "klingon"}, "no encoding “klingon”"),
        ({"encoding": "zip"}, "no encoding “zip”"),
        ({"skip_rows": 2}, "a list of row numbers"),
        ({"skip_rows": [1, 2, 3, 4]}, "empty"),
        ({"merge_case": "no"}, "True or False"),
        ({"sep": ";"}, "no option “sep”"),
    ],
)
def test_invalid_option_raises_table_error(options, message):
    with pytest.raises(TableError, match=message):
        load_text(PEOPLE, **options)
