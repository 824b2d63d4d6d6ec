"""Common variants of a text file parse to the same data as the clean file."""

import pytest

from ensemble_tables import MAX_BYTES, MAX_ROWS, TableError, read_table, select_columns

CLEAN = "x,y,kind\n1.5,-2.25,a\n3,4.5,b\n0.125,6,a\n7.5,8.75,b\n"
BODY = CLEAN.partition("\n")[2]
SPACED = CLEAN.replace(",", " ")
R_ROWS = '"1",1.5,-2.25,"a"\n"2",3,4.5,"b"\n"3",0.125,6,"a"\n"4",7.5,8.75,"b"\n'

VARIANTS = {
    "clean": CLEAN,
    **{f"separator {mark!r}": CLEAN.replace(",", mark) for mark in [*";\t| ，", "   ", " , ", ",\t", "\t\t"]},
    **{f"decimal commas, {mark!r}": CLEAN.replace(",", mark).replace(".", ",") for mark in ";\t "},
    "quoted decimal commas": 'x,y,kind\n"1,5","-2,25",a\n3,"4,5",b\n"0,125",6,a\n"7,5","8,75",b\n',
    "aligned": "    x     y kind\n  1.5 -2.25 a \n    3\t4.5 b\n0.125     6 a\n  7.5  8.75 b\n",
    "Windows lines": CLEAN.replace("\n", "\r\n"),
    "old Mac lines": CLEAN.replace("\n", "\r"),
    "empty rows": "\n\n" + CLEAN.replace("\n", "\n,,\n \n"),
    "empty columns": "," + CLEAN.replace("\n", ",,\n,"),
    "separator after data only": "x,y,kind\n" + BODY.replace("\n", ",\n"),
    "separator after header only": "x,y,kind,\n" + BODY,
    "title": "Lab 3\n\n" + CLEAN,
    "title with commas": "Beetles, spring, group 2, draft\nYear,2024\n" + CLEAN,
    "padded title": "Beetles,,\n,,\n" + CLEAN,
    "title over spaces": "Beetles of the north field\n" + SPACED,
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "separator line, unusual": "sep=^\r\n" + CLEAN.replace(",", "^"),
    "dates with month names": "on,x,y,kind\n" + "".join(f"5 Jan 2024 10 30,{row}\n" for row in BODY.split()),
    "lists in a column": "x,y,kind,days\n" + BODY.replace("\n", ",1;2;3\n"),
    "names with commas": "who;x;y;kind\n"
    + "".join(f"Li, H;{row.replace(',', ';')}\n" for row in BODY.split()),
    "space after a quotation": "x,y,kind,note\n" + BODY.replace("\n", ',"two\nlines" \n'),
    "units": "x,y,kind\nvolts,kPa,\n" + BODY,
    "header of two rows": "size,,kind\nx,y,\n" + BODY,
    "summary": CLEAN + "Min,0.125,\nMax,7.5,\nMean,3,\nStd. dev.,3.2,\n",
    "NumPy header with commas": "# " + CLEAN,
    "comment between rows": CLEAN.replace("0.125", "# after lunch\n0.125"),
    "Orange": "x\ty\tkind\ncontinuous\tc\tdiscrete\n\t\tclass\n" + BODY.replace(",", "\t"),
    "Orange without roles": "x\ty\tkind\nc\tc\ta b\n\t\t\n" + BODY.replace(",", "\t"),
    "ARFF": "@RELATION r\n@ATTRIBUTE x REAL\n@attribute 'y' numeric\n@attribute kind{a, b}\n\n@DATA\n"
    + BODY.replace(",b", ", 'b'").replace("0.125", "% it's a comment\n0.125"),
    "NumPy header": "# made on 3 May\n# " + SPACED,
    "footnote": CLEAN + "Source: field notes, 2024\n",
    "total": CLEAN + "Total,17,\n",
    "repeated header": CLEAN.replace("0.125", "x,y,kind\n0.125"),
    "R row names under an empty name": '"","x","y","kind"\n' + R_ROWS,
    "R row names under no name": '"x","y","kind"\n' + R_ROWS,
    "R write.table": ('"x","y","kind"\n' + R_ROWS).replace(",", " "),
    "Markdown": "|x|y|kind|\n|---|---|---|\n|" + BODY.replace(",", "|").replace("\n", "|\n|"),
    "other numerals": CLEAN.replace("-", "−").replace("1.5", "１．５").replace("0.125", "+1.25E-1"),
}


def assert_matches_clean_data(table, features=("x", "y"), target="kind"):
    columns = select_columns(table, features, target)
    assert columns.X.tolist() == [[1.5, -2.25], [3, 4.5], [0.125, 6], [7.5, 8.75]]
    assert (columns.y.tolist(), columns.left_out) == (["a", "b", "a", "b"], 0)


@pytest.mark.parametrize("variant", VARIANTS)
def test_variant_matches_clean_file(variant):
    assert_matches_clean_data(read_table(VARIANTS[variant].encode()))


@pytest.mark.parametrize(
    "text",
    [BODY, "Beetles\n" + BODY, BODY.replace(",", ";").replace(".", ","), "# 4 beetles, May 2024\n" + BODY],
)
def test_first_row_is_data_without_header(text):
    table = read_table(text.encode())
    assert_matches_clean_data(table, (0, 1), 2)
    assert "No header" in table.notes[0]


@pytest.mark.parametrize(
    ("text", "first_row"),
    [
        ("5 Jan 2024 10:30,1.5,a\n6 Jan 2024 11:30,2.5,b\n", ["5 Jan 2024 10:30", "1.5", "a"]),
        ("Beetles, spring, draft\n1,5;2,5\n3,5;4,5\n", ["1,5", "2,5"]),
        ("1,5 2,5 a\n3,5 4,5 b\n", ["1,5", "2,5", "a"]),
    ],
)
def test_separator_is_detected_without_header(text, first_row):
    assert read_table(text.encode()).cells.iloc[0].tolist() == first_row


@pytest.mark.parametrize(
    ("encoding", "header", "label"),
    [
        *((utf, "Größe,密度", "是") for utf in ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32"]),
        ("cp1252", "Größe,Qualität", "groß"),
        ("cp1252", "Temp (°C),Size (µm) año", "café"),
        ("cp1250", "wzrost,płeć", "mężczyzna"),
        ("cp932", "身長,性別", "男"),
        ("cp1251", "рост,класс", "высокий"),
        ("gbk", "含糖率,好瓜", "是"),
        ("big5", "體重,性別", "男"),
    ],
)
def test_encoding_is_detected(encoding, header, label):
    table = read_table(f"{header}\n1.5,{label}\n2.5,{label}\n".encode(encoding))
    assert (",".join(table.columns), table.get_column(1).tolist()) == (header, [label, label])


def test_non_ascii_character_at_end_of_large_file_is_decoded():
    assert (
        read_table(("x,kind\n" + "1.5,tea\n" * 40_000 + "2,café\n").encode()).get_column(1).tolist()[-1]
        == "café"
    )


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("0,1,2\n.5,.6,1\n.7,.8,0\n", ("0", "1", "2")),
        ("0,1,target\n.5,.6,1\n.7,.8,0\n", ("0", "1", "target")),
        ("town,2019,2020\nAyr,.5,.6\nEly,.7,.8\n", ("town", "2019", "2020")),
        ("0,1,a\n.5,.6,a\n.7,.8,b\n", ("column 1", "column 2", "column 3")),
        ("x,x,\n1,2,3\n4,5,6\n", ("x (column 1)", "x (column 2)", "column 3")),
        ("# of rooms,area\n1,2\n3,4\n", ("# of rooms", "area")),
        ("# a comment\n#,area\n1,2\n3,4\n", ("#", "area")),
        ("land,2000,2010,2020\nA,1.5,2.5,3.5\nB,1.1,2.0,2.9\n", ("land", "2000", "2010", "2020")),
        ("GDP\nland,2020,2015\nA,15,25\nB,11,20\n", ("land", "2020", "2015")),
        ("name,age,2019,2020\nA,30,1,2\nB,40,3,4\n", ("name", "age", "2019", "2020")),
        ("Ann,1990,2010\nBo,1985,2005\nCy,1970,1999\n", ("column 1", "column 2", "column 3")),
        ("name,height,mass\nAnn,170cm,60kg\nBo,180,80\nCy,165,55\n", ("name", "height", "mass")),
        ("name,height,mass\nAnn,<150,n.d.\nBo,180,80\nCy,165,55\n", ("name", "height", "mass")),
        ("x,y,spam\n1,2,spam\n3,4,ham\n", ("x", "y", "spam")),
        ("Weather\nsky,play\nsunny,no\nrain,yes\n", ("sky", "play")),
        ("Na,K\n1,2\n3,4\n", ("Na", "K")),
        ("length,mass,kind\ncm,[kg],\n1,2,a\n3,4,b\n", ("length (cm)", "mass (kg)", "kind")),
        ('"wing\nspan","a, b"\n1,2\n3,4\n', ("wing span", "a, b")),
        ("wing span   body mass\n1.5   2\n3     4\n", ("wing span", "body mass")),
    ],
)
def test_column_names_are_detected(text, names):
    assert read_table(text.encode()).columns == names


def test_skipped_rows_are_reported_and_excluded_from_preview():
    table = read_table(("Lab 3\n" + CLEAN + "Total,17,\n").encode())
    assert table.skipped == [
        (1, "Lab 3", "It is above the header."),
        (7, "Total, 17", "It sums up other rows."),
    ]
    assert table.notes[0] == "Skipped row 1: “Lab 3”. It is above the header."
    assert (table.n_rows, table.get_preview(1)) == (4, {"x": ["1.5"], "y": ["-2.25"], "kind": ["a"]})


@pytest.mark.parametrize(
    ("text", "note"),
    [("0,1,2\n.5,.6,1\n.7,.8,0\n", "Row 1 holds numbers"), ("x,y,kind\n" + R_ROWS, "one name short")],
)
def test_nonstandard_header_is_reported_in_notes(text, note):
    assert note in read_table(text.encode()).notes[0]


def test_separator_declaration_is_applied_and_counts_as_row():
    table = read_table(b"sep=;\nx;y\n1;2\n")
    assert (table.notes, table.cells.index.tolist()) == ((), [3])


def test_label_resembling_unit_is_data():
    table = read_table(b"x,y,size\n,,m\n1,2,l\n3,4,m\n")
    assert (table.columns, table.n_rows) == (("x", "y", "size"), 3)


def test_outer_rows_with_missing_values_are_counted_not_skipped():
    table = read_table(("x,y,kind\n,,a\nNA,2,b\n" + BODY + "9,9\n,,b\n").encode())
    assert select_columns(table, ["x", "y"], "kind").left_out == 4
    assert table.notes == ("Rows that end early were read as having gaps at the end: 8.",)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "empty"),
        (b" \n,,\n", "empty"),
        (b"x,y\n", "no rows"),
        (b"x\n1\n2\n", "Only one column"),
        (
            b"x,y,kind\n1,5,2,5,a\n3,5,4,5,b\n",
            "Row 2 has 5 cells, but the table has 3 columns.*decimal commas",
        ),
        (CLEAN.replace("4.5", "4,5").encode(), "Row 3 has 4 cells"),
        (SPACED.replace("4.5 ", "").encode(), "Row 3 has 2 cells.*Write NA"),
        (CLEAN.replace("4.5,b", '4.5,"b').encode(), "Row 3 has a quotation mark that is not closed"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "neither text nor"),
        pytest.param(b"1" * (MAX_BYTES + 1), "larger than 10 MB", id="bytes"),
        pytest.param(b"1,2\n" * (MAX_ROWS + 1), "more than 200,000 rows", id="rows"),
        pytest.param(b"1," * 3000, "more than 2,000 columns", id="columns"),
        pytest.param(b"a," * 1500 + b"\n1,2" * 10_000, "more than 6,000,000 cells", id="cells"),
    ],
)
def test_invalid_file_raises_table_error(data, message):
    with pytest.raises(TableError, match=message):
        read_table(data)


def test_exactly_max_rows_is_accepted():
    assert read_table(b"Title\nx,y\n" + b"1,2\n" * MAX_ROWS).n_rows == MAX_ROWS
