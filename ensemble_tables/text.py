"""Decode a text file and split it into cells."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import islice

import chardet

from ensemble_tables.cells import SCAN_ROW_COUNT, Rows, collect_rows, find_modal_width, is_number
from ensemble_tables.table import Table, TableError, quote_text

# One space matches any run of blanks. Two spaces are for aligned columns whose cells contain single spaces.
_SEPARATORS = ("\t", ";", "|", "，", "；", ",", " ", "  ")
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp874", "cp932", "cp949"]
_ENCODINGS += ["gb18030", "big5hkscs", "euc_jis_2004", *(f"cp{page}" for page in range(1250, 1258))]

_NON_ASCII_WORD = re.compile(rb"(?<![0-9@-~])[0-9@-~]*+[\x80-\xff][0-9@-~\x80-\xff]*+")
# Excel's convention for declaring the separator in the first line.
_SEPARATOR_DECLARATION = re.compile(r'"?sep=([^\w\s"]|\t)"?$', re.MULTILINE)
_SEPARATOR_BESIDE_DIGIT = re.compile(r"\d ?[\t;|,]|[\t;|,] ?-?\d")
_ARFF_DATA = re.compile(r"(?im)^[ \t]*+@data[ \t]*+$")
_ARFF_NAME = re.compile(r"""(?im)^[ \t]*+@attribute\s++('[^'\n]*+'|"[^"\n]*+"|[^\s{]++)""")


def read_text(data: bytes, table: Table) -> Rows:
    # Detect the encoding from the non-ASCII words only, because ASCII numbers would dilute them. UTF-16,
    # which contains zero bytes, cannot be split bytewise, so it is passed whole.
    lines = b"\n".join(islice((line for line in io.BytesIO(data) if not line.isascii()), 1_000))
    sample = data if b"\0" in data else b" ".join(_NON_ASCII_WORD.findall(lines))
    detected_encoding = chardet.detect(sample, include_encodings=_ENCODINGS, compat_names=False)["encoding"]
    table.encoding = table.options.get("encoding") or detected_encoding or ""
    try:
        if not table.encoding or "\0" in (text := data.decode(table.encoding, errors="replace")):
            raise TableError("The file is neither text nor a workbook. Save it as CSV or xlsx.")
    except LookupError, UnicodeError:
        raise TableError(
            f"There is no encoding {quote_text(table.encoding)}. Try “utf-8” or “cp1252”."
        ) from None
    if "\ufffd" in text or not table.encoding.startswith("utf"):
        table.notes += (f"The text was read as {table.encoding}. If letters look wrong, choose another.",)
    text = unicodedata.normalize("NFC", text).replace("\r\n", "\n").replace("\r", "\n").replace("\ufeff", "")

    if "@" in text and (arff := _ARFF_DATA.search(text)):
        table.format, table.separator = "arff", ","
        return _read_arff_rows(text[: arff.start()], text[arff.end() :])
    if declaration := _SEPARATOR_DECLARATION.match(text):
        # Keep the newline, so that row numbers are unchanged.
        text = text[declaration.end() :]
    table.separator = table.options.get("separator") or (
        declaration[1] if declaration else _detect_separator(text)
    )
    return collect_rows(_parse_rows(text, table.separator))


def _read_arff_rows(header: str, body: str) -> Rows:
    """Parse Weka's ARFF: CSV below a list of attributes. Their names become a header at the @data line.

    SciPy's reader is not used, because it rejects string attributes, accents and many quoted labels.
    """
    if re.search(r"(?m)^ *+\{", body):
        raise TableError("This ARFF file is sparse. Save it from Weka as CSV.")
    quote_char = '"' if re.search(r'[,\n] *+"', body) else "'"
    rows = _parse_rows(re.sub(r"(?m)^ *+%.*", "", body), ",", quote_char, escape_char="\\")
    names = tuple(name.strip("'\"") for name in _ARFF_NAME.findall(header))
    line_number = header.count("\n") + 1
    return {line_number: names or ("",)} | collect_rows(rows, line_number)


def _parse_rows(
    text: str, separator: str, quote_char: str = '"', escape_char: str | None = None
) -> Iterator[list[str]]:
    if separator.startswith(" "):
        text = "\n".join(map(str.strip, text.replace("\xa0", " ").replace("\u3000", " ").split("\n")))
        text, separator = re.sub(f"[ \t]{{{len(separator)},}}", "\t", text), "\t"
    # Only multi-line rows are parsed strictly, because an unmatched quote would absorb the following rows.
    lines = list(io.StringIO(re.sub(rf"{quote_char} ++(?={re.escape(separator)}|\n|$)", quote_char, text)))
    create_reader = partial(
        csv.reader, delimiter=separator, quotechar=quote_char, escapechar=escape_char, skipinitialspace=True
    )
    reader, line_count, row_count = create_reader(lines), 0, 0
    try:
        for row in reader:
            if reader.line_num > line_count + 1:
                next(create_reader(lines[line_count : reader.line_num], strict=True))
            line_count, row_count = reader.line_num, row_count + 1
            yield row
    except csv.Error:
        raise TableError(
            f"Row {row_count + 1:,} has a quotation mark that is not closed, or a cell of more than "
            f"{csv.field_size_limit():,} characters. Close the quotation, or shorten the cell."
        ) from None


def _detect_separator(text: str) -> str:
    """Return the separator that splits the most leading lines into equal-length rows containing numbers."""
    sample = "\n".join(islice(filter(str.strip, text.lstrip()[:50_000].split("\n")), 2 * SCAN_ROW_COUNT))

    def score_separator(separator: str) -> tuple[bool, float]:
        rows: list[list[str]] = []
        with suppress(TableError):  # The error is raised again when the whole file is read.
            rows.extend(row for row in _parse_rows(sample, separator) if len(row) > 1)
        width = find_modal_width(rows)
        cells = [cell.strip() for row in rows if len(row) == width for cell in row]
        numeric_count = sum(is_number(cell) and not cell.endswith(",") for cell in cells)
        # With a wrong separator, the correct one remains inside the cells, adjacent to digits.
        unsplit_count = sum(
            not is_number(cell) and bool(_SEPARATOR_BESIDE_DIGIT.search(cell)) for cell in cells
        )
        return numeric_count > 0, (len(cells) + numeric_count / 2 - unsplit_count) / width

    return max(_SEPARATORS, key=score_separator)
