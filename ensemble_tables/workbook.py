"""Read a sheet of an xlsx, xls or ods workbook.

The size of a workbook is checked before it is parsed. calamine allocates the bounding rectangle of a sheet's
cells, and copies a shared string into every cell that references it. An allocation failure there would abort
the process.
"""

import io
import re
import struct
import unicodedata
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from xml.parsers import expat

from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from ensemble_tables.cells import Rows, collect_rows
from ensemble_tables.table import Table, TableError, check_size, format_list, quote_text

_XLS_SIGNATURE = b"\xd0\xcf\x11\xe0"
WORKBOOK_SIGNATURES = (_XLS_SIGNATURE, b"PK\x03\x04")
MAX_UNPACKED_BYTES = 50 * 2**20
_MAX_PARTS = 5_000
# calamine would preallocate memory for the number of strings that the file declares.
_DECLARED_STRING_COUNT = re.compile(rb"""uniqueCount(?=\s*+=\s*+["'])""")
_SHARED_STRING = re.compile(rb"<(?:[\w.-]++:)?si\b")
_SHARED_STRING_REFERENCE = re.compile(rb"""t=["']s["'][^<]{1,200}+(?:<[^<]{0,200}+){0,4}?<[\w.:-]*v>(\d++)""")
# Spreadsheet programs write cells in this form, which a regex reads several times faster than an XML parser.
_STANDARD_CELL = re.compile(rb'<c r="([A-Z]++)(\d++)"(?: [st]="\w++")*+>')
_NONSTANDARD_CELL = re.compile(rb'<c\b(?! r="[A-Z]++\d++"(?: [st]="\w++")*+ ?/?>)')
_PREFIXED_CELL = re.compile(rb":(?:c[\s/>]|table)")
# The xls record headers of a sheet, and of a numeric, string or boolean cell followed by its row and column.
_XLS_SHEET = b"\x09\x08\x10\x00\x00\x06\x10\x00"
_XLS_CELL = re.compile(rb"(?s)(?:\x03\x02\x0e|\x7e\x02\x0a|\xfd\x00\x0a|\x05\x02\x08)\x00(...\x00)")


def read_sheet(data: bytes, sheet: str | int | None, table: Table) -> Rows:
    """Read a sheet by name or index. The default is the first with at least two rows and two columns."""
    with open_workbook(data) as (workbook, names):
        candidates = [name for index, name in enumerate(names) if sheet in (None, index, name)]
        if not candidates:
            raise TableError(
                f"The workbook has no sheet {quote_text(sheet)}. Choose from {format_list(names, 12)}."
            )
        for name in candidates:
            cells = workbook.get_sheet_by_name(name, load_merged_cells=False)
            if cells.start is not None and min(cells.height, cells.width) > 1:
                table.format, table.sheet = "workbook", name
                if len(candidates) > 1:
                    table.notes += (f"Read the sheet {quote_text(name)}.",)
                return collect_rows(
                    (list(map(_format_cell, row)) for row in cells.to_python()), cells.start[0] + 1
                )
    raise TableError("The sheet holds no table of two columns or more. Choose another sheet.")


@contextmanager
def open_workbook(data: bytes) -> Iterator[tuple[CalamineWorkbook, list[str]]]:
    """Yield the workbook and its sheet names, with hidden sheets last."""
    try:
        workbook = CalamineWorkbook.from_filelike(
            _check_xls(data) if data.startswith(_XLS_SIGNATURE) else _repack_archive(data)
        )
        sheets = sorted(workbook.sheets_metadata, key=lambda sheet: sheet.visible != SheetVisibleEnum.Visible)
        yield workbook, [sheet.name for sheet in sheets if sheet.typ == SheetTypeEnum.WorkSheet]
    except TableError, MemoryError, KeyboardInterrupt, SystemExit:
        raise
    except BaseException as error:  # A panic in calamine's Rust is not an Exception.
        raise TableError("The file is damaged, has a password or is no workbook. Save it as CSV.") from error


def _repack_archive(data: bytes) -> io.BytesIO:
    """Return an archive of only the size-checked parts, each truncated to its declared size."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        entries = [
            entry for entry in archive.infolist() if entry.filename.endswith((".xml", ".rels", "mimetype"))
        ]
        if sum(entry.file_size for entry in entries) > MAX_UNPACKED_BYTES or len(entries) > _MAX_PARTS:
            limit = f"{MAX_UNPACKED_BYTES >> 20} MB or {_MAX_PARTS:,} parts"
            raise TableError(f"The workbook unpacks to more than {limit}. Save one sheet as CSV.")
        if any(entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for entry in entries):
            raise zipfile.BadZipFile("compress_type must be ZIP_STORED or ZIP_DEFLATED to bound memory use.")
        parts = {entry.filename: archive.open(entry).read(entry.file_size) for entry in entries}
    _check_xml(parts)
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, xml in parts.items():
            archive.writestr(name, _DECLARED_STRING_COUNT.sub(b"unusedCount", xml))
    packed.seek(0)
    return packed


def _format_cell(cell: object) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    return str(cell).upper() if isinstance(cell, bool) else unicodedata.normalize("NFC", str(cell))


def _check_xls(data: bytes) -> io.BytesIO:
    cell_count = 0
    for sheet in data.split(_XLS_SHEET):
        coordinates = struct.iter_unpack("<HH", b"".join(_XLS_CELL.findall(sheet)))
        rows, columns = zip((0, 0), *coordinates, strict=True)
        cell_count += (max(rows) + 1) * (max(columns) + 1)
    check_size(cell_count=cell_count)
    return io.BytesIO(data)


def _check_xml(parts: dict[str, bytes]) -> None:
    """Raise TableError if a sheet in the `parts` of an xlsx or ods workbook exceeds the size limits."""
    strings = b"".join(xml for name, xml in parts.items() if name.lower().endswith("sharedstrings.xml"))
    lengths = dict(enumerate(map(len, _SHARED_STRING.split(strings)[1:])))
    for xml in [xml for xml in parts.values() if b"sheetData" in xml or b"table:table" in xml]:
        if _NONSTANDARD_CELL.search(xml) or _PREFIXED_CELL.search(xml):
            cell_count, text_length = _measure_sheet(xml)
        else:
            coordinates = _STANDARD_CELL.findall(xml) or [(b"", b"0")]
            width = max(_parse_column_letters(letters.decode()) for letters in dict(coordinates))
            cell_count, text_length = width * max(int(row) for _, row in coordinates), 0
        check_size(cell_count=cell_count)
        text_length += sum(lengths.get(int(index), 0) for index in _SHARED_STRING_REFERENCE.findall(xml))
        if text_length > MAX_UNPACKED_BYTES:
            raise TableError(f"The cells hold more than {MAX_UNPACKED_BYTES >> 20} MB of text. Keep fewer.")


def _parse_column_letters(letters: str) -> int:
    """Convert A to 1 and AA to 27. Only nine letters are read, which already exceed the column limit."""
    return sum((int(letter, 36) - 9) * 26**power for power, letter in enumerate(reversed(letters[:9])))


def _measure_sheet(xml: bytes) -> tuple[int, int]:
    """Return the number of cells spanned and the total text length.

    An xlsx cell may state its coordinates. In ods, cells can repeat, and the sizes of all sheets are summed.
    """
    previous_cell_count = row = column = height = width = text_length = repeat_count = row_repeats = 0

    def handle_start_element(tag: str, attributes: dict[str, str]) -> None:
        nonlocal previous_cell_count, row, column, height, width, repeat_count, row_repeats
        name, reference = tag.rpartition(":")[2], attributes.get("r", "")
        if name == "table":
            previous_cell_count, row, height, width = previous_cell_count + height * width, 0, 0, 0
        elif name in ("row", "table-row"):
            row_repeats = abs(int(attributes.get("table:number-rows-repeated", 1)))
            row, column = int(reference or row + row_repeats), 0
        elif name in ("c", "table-cell", "covered-table-cell"):
            column_repeats = abs(int(attributes.get("table:number-columns-repeated", 1)))
            letters = reference.rstrip("0123456789")
            row = int(reference[len(letters) :] or row)
            column = _parse_column_letters(letters) or column + column_repeats
            repeat_count = row_repeats * column_repeats
        if name in ("v", "is", "f") or "office:value-type" in attributes:
            height, width = max(height, row), max(width, column)

    def handle_character_data(text: str) -> None:
        nonlocal text_length
        text_length += repeat_count * len(text.strip())

    parser = expat.ParserCreate()
    parser.StartElementHandler, parser.CharacterDataHandler = handle_start_element, handle_character_data
    parser.Parse(xml, True)
    return previous_cell_count + height * width, text_length
