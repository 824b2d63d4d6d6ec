import datetime
import io
import random
import re
import struct
import zipfile

import openpyxl
import pytest

from ensemble_tables import MAX_UNPACKED_BYTES, TableError, list_sheet_names, load_table, read_table

ROWS = [["x", "kind"], [1.234, "a"], [2, "b"]]
SHEET_PATH = "xl/worksheets/sheet1.xml"


def build_xlsx(**sheets):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(buffer)
    return buffer.getvalue()


def build_edited_xlsx(edit, part=SHEET_PATH):
    source, buffer = zipfile.ZipFile(io.BytesIO(build_xlsx(data=ROWS))), io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in source.namelist():
            archive.writestr(name, edit(source.read(name)) if name == part else source.read(name))
    return buffer.getvalue()


def build_xlsx_with_rows(xml):
    return build_edited_xlsx(lambda sheet: sheet.replace(b"</sheetData>", xml + b"</sheetData>"))


def test_sheet_is_selected_by_name_or_defaults_to_first_table():
    data = build_xlsx(cover=[["Read me"]], first=ROWS, second=[["u", "v"], [1, 2]])
    assert (list_sheet_names(data), list_sheet_names(b"x,y\n1,2")) == (["cover", "first", "second"], [])
    assert read_table(data).notes == ("Read the sheet “first”.",)
    assert read_table(data, "second").columns == ("u", "v")
    with pytest.raises(TableError, match=r"no sheet “third”. Choose from “cover”"):
        read_table(data, "third")
    with pytest.raises(TableError, match="Choose another sheet"):
        read_table(data, "cover")


def test_cells_are_read_despite_title_and_margins():
    rows = [[], [None, "Title"], [None, "x", "ok", "on"], [None, 1.234, True, datetime.date(2024, 5, 1)]]
    rows += [[None, "#N/A", False], [None, " 7 ", False]]
    columns = load_table(io.BytesIO(build_xlsx(data=rows)), ["x"], "ok")
    assert (columns.X.tolist(), columns.y.tolist()) == ([[1.234], [7]], ["TRUE", "FALSE"])
    assert columns.notes[-1] == "Left out 1 row with a gap in a chosen column: row 5."


@pytest.mark.parametrize(
    "xml",
    [
        b'<row r="1048576"><c r="XFD1048576"><v>1</v></c></row>',
        b"<row><c t='n' r = 'xfd900000'><v>1</v></c></row>",
        b'<row><c x=">" r="XFD900000"><v>1</v></c></row>',
        b'<row r="1048576">' + b"<c/>" * 1000 + b"<c><v>1</v></c></row>",
    ],
    ids=["cell reference", "nonstandard syntax", "bracket in attribute", "no cell reference"],
)
def test_distant_cell_exceeds_cell_limit(xml):
    with pytest.raises(TableError, match="Delete the cells far from the table"):
        read_table(build_xlsx_with_rows(xml))


def test_declared_or_formatted_range_is_ignored():
    declared = build_edited_xlsx(lambda xml: xml.replace(b"A1:B3", b"A1:XFD1048576"))
    formatted = build_xlsx_with_rows(b'<row r="1048576"><c r="XFD1048576" s="0"/></row>')
    without_references = build_edited_xlsx(lambda xml: re.sub(rb' r="\w+"', b"", xml))
    for data in (declared, formatted, without_references):
        assert read_table(data).get_preview() == {"x": ["1.234", "2"], "kind": ["a", "b"]}


def build_xlsx_with_shared_string(text, reference_count, declared):
    buffer = io.BytesIO(
        build_xlsx_with_rows(b'<row><c><v>3</v></c><c t="s"><v>0</v></c></row>' * reference_count)
    )
    with zipfile.ZipFile(buffer, "a") as archive:
        archive.writestr(
            "xl/sharedStrings.xml", f'<sst uniqueCount="{declared}"><si><t>{text}</t></si></sst>'
        )
    return buffer.getvalue()


def test_declared_shared_string_count_is_ignored():
    assert read_table(build_xlsx_with_shared_string("c", reference_count=1, declared=10**13)).get_column(
        1
    ).tolist() == ["a", "b", "c"]


def test_repeated_long_shared_string_exceeds_text_limit():
    with pytest.raises(TableError, match="cells hold more than 50 MB of text"):
        read_table(build_xlsx_with_shared_string("c" * 30_000, reference_count=2_000, declared=1))


def test_oversized_unpacked_workbook_raises_table_error():
    with pytest.raises(TableError, match="unpacks to more than 50 MB"):
        list_sheet_names(build_xlsx_with_rows(b" " * MAX_UNPACKED_BYTES))


@pytest.mark.parametrize(
    ("data", "message"),
    [(b"\xd0\xcf\x11\xe0" + bytes(600), "has a password"), (build_xlsx(data=ROWS)[:900], "damaged")],
    ids=["xls", "truncated"],
)
def test_invalid_workbook_raises_table_error(data, message):
    with pytest.raises(TableError, match=message):
        read_table(data)


def test_corrupted_workbooks_raise_only_table_error():
    rng, error_count = random.Random(0), 0

    def corrupt_bytes(data):
        index = rng.randrange(len(data))
        fragment = rng.choice([b"", b"<", b'"', b"0", b"9" * 12, b"ZZZZ", rng.randbytes(2)])
        return data[:index] + fragment + data[index + rng.choice([0, len(fragment), 9]) :]

    for _ in range(40):
        for data in (
            corrupt_bytes(build_xlsx(data=ROWS)),
            build_edited_xlsx(corrupt_bytes),
            build_edited_xlsx(corrupt_bytes, "xl/workbook.xml"),
        ):
            try:
                read_table(data)
            except TableError:
                error_count += 1
    assert 20 < error_count < 120


def build_ods(extra=""):
    def build_cell(value):
        if isinstance(value, str):
            return f'<table:table-cell office:value-type="string"><text:p>{value}</text:p></table:table-cell>'
        return f'<table:table-cell office:value-type="float" office:value="{value}"/>'

    rows = "".join(f"<table:table-row>{''.join(map(build_cell, row))}</table:table-row>" for row in ROWS)
    sheet = f'<table:table table:name="data">{rows}{extra}</table:table>'
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f"<office:document-content>{sheet}</office:document-content>")
    return buffer.getvalue()


def build_repeated_ods_row(rows, columns, content=""):
    type_attribute = ' office:value-type="string"' if content else ""
    attributes = f'table:number-columns-repeated="{columns}"{type_attribute}'
    cell = f"<table:table-cell {attributes}>{content}</table:table-cell>"
    return f'<table:table-row table:number-rows-repeated="{rows}">{cell}</table:table-row>'


def build_xls(extra=()):
    """Build a minimal Excel 97 file: BIFF records in the only stream of a compound file."""

    def build_record(type_code, body=b""):
        return struct.pack("<HH", type_code, len(body)) + body

    def build_cell(row, column, value):
        coordinates = struct.pack("<HHH", row, column, 0)
        if isinstance(value, str):
            return build_record(0x204, coordinates + struct.pack("<HB", len(value), 0) + value.encode())
        return build_record(0x203, coordinates + struct.pack("<d", value))

    cells = [(r, c, value) for r, row in enumerate(ROWS) for c, value in enumerate(row)] + list(extra)
    start_book, start_sheet = (
        build_record(0x809, struct.pack("<HH12x", 0x600, type_code)) for type_code in (5, 16)
    )
    stream = start_book + build_record(0x85, struct.pack("<IHBB", 40, 0, 4, 0) + b"data") + build_record(10)
    stream += start_sheet + b"".join(build_cell(*cell_fields) for cell_fields in cells) + build_record(10)

    def build_directory_entry(name, type_code, child, start, size):
        fields = (name.encode("utf-16-le"), 2 * len(name) + 2, type_code, 1, -1, -1, child, start, size)
        return struct.pack("<64sHBBiii36xiQ", *fields)

    header = struct.pack("<16xHHHHH10xii4xiiiiii", 62, 3, 0xFFFE, 9, 6, 1, 1, 4096, -2, 0, -2, 0, 0)
    chains = struct.pack("<10i", -3, -2, *range(3, 10), -2)
    directory = build_directory_entry("Root Entry", 5, 1, -2, 0) + build_directory_entry(
        "Workbook", 2, -1, 2, 4096
    )
    sectors = [(bytes.fromhex("d0cf11e0a1b11ae1") + header).ljust(512, b"\xff"), chains.ljust(512, b"\xff")]
    return b"".join([*sectors, directory.ljust(512, b"\0"), stream.ljust(4096, b"\0")])


@pytest.mark.parametrize(
    "data",
    [build_xls(), build_ods(), build_ods(build_repeated_ods_row(1_048_000, 1024))],
    ids=["xls", "ods", "padded"],
)
def test_xls_and_ods_match_xlsx(data):
    assert list_sheet_names(data) == ["data"]
    assert read_table(data).get_preview() == read_table(build_xlsx(data=ROWS)).get_preview()


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (build_xls([(65_535, 255, 1.0)]), "Delete the cells far"),
        (build_ods(build_repeated_ods_row(1_000_000, 1000, "<text:p>a</text:p>")), "Delete the cells far"),
        (
            build_ods(build_repeated_ods_row(10_000, 10, f"<text:p>{'a' * 1000}</text:p>")),
            "more than 50 MB of text",
        ),
    ],
    ids=["xls", "ods cells", "ods text"],
)
def test_small_xls_or_ods_with_large_extent_exceeds_limits(data, message):
    with pytest.raises(TableError, match=message):
        read_table(data)


def test_native_numbers_and_dates_ignore_decimal_option():
    rows = [["x", "typed", "on", "y"], [1.234, "1,500", datetime.date(2024, 5, 1), 0.5]]
    rows += [[2, "2,250", datetime.datetime(2024, 5, 3, 12), 1.5]]
    columns = load_table(io.BytesIO(build_xlsx(data=rows)), [0, 1, 2], "y", decimal=",")
    assert columns.X.tolist() == [[1.234, 1.5, 0], [2, 2.25, 2.5]]
