"""Collect rows of cells, and classify a cell as a missing value, a number, a date or text."""

import re
from collections.abc import Iterable, Sized
from itertools import islice
from statistics import mode

from ensemble_tables.table import MAX_ROWS, check_size

SCAN_ROW_COUNT = 100  # The number of leading and trailing rows searched for titles and footnotes.

type Row = tuple[str, ...]  # The garbage collector untracks tuples of strings, but would rescan lists.
type Rows = dict[int, Row]  # The key is the 1-based row number, as in a spreadsheet.

MISSING_MARKERS = frozenset(
    {"", "?", ".", "NA", "na", "N/A", "n/a", "n.a.", "N.A.", "<NA>", "NaN", "nan", "NAN", "NULL", "null"}
    | {"\\N", "#N/A", "#NA", "#DIV/0!", "#VALUE!", "#NUM!", "#REF!", "#NAME?", "#NULL!"}
)
DASHES = frozenset({"-", "--", "–", "—"})
# The additional markers can be valid labels, so they mean "missing" only in numeric and date columns.
_NUMERIC_MISSING_MARKERS = (
    {marker.lower() for marker in MISSING_MARKERS} | DASHES | {"..", "none", "nil", "missing", "unknown"}
)

# Excel translates TRUE and FALSE when it saves a CSV file.
BOOLEAN_VALUES = dict.fromkeys(["true", "yes", "wahr", "vrai", "verdadero", "verdadeiro", "vero"], 1.0)
BOOLEAN_VALUES |= dict.fromkeys(["false", "no", "falsch", "faux", "falso"], 0.0)

# The keys are the decimal marks. pandas runs these patterns in Arrow, which has no possessive quantifiers.
_SPACES = " \xa0\u202f"
NUMBER = {
    decimal: re.compile(
        rf"[-+−–]?(?:[$€£¥][{_SPACES}]?[-−]?)?"
        rf"(?:(?:[1-9]\d{{0,2}}(?:[{thousands}'’{_SPACES}]\d{{3}})+|\d+)(?:[{decimal}]\d*)?|[{decimal}]\d+)"
        rf"(?:[eE][-+−]?\d+)?(?:[{_SPACES}]?[%$€£¥])?"
    )
    for decimal, thousands in (".,", ",.")
}
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
DATE = re.compile(
    r"^(?P<day>\d{4}[-/.年]\d\d?[-/.月]\d\d?日?|\d{4}-[01]\d|\d\d?[-/.]\d\d?[-/.](?:\d\d){1,2}"
    rf"|\d\d?\.?[- ]{_MONTH}[- ,]+(?:\d\d){{1,2}}|{_MONTH}[- ](?:\d\d?,? )?\d{{4}})"
    r"(?:[T ,]{1,2}(?P<time>\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[-+]\d\d:?\d\d)?) ?(?P<end>[AP]M|Z|UTC)?)?$",
    re.IGNORECASE,
)

# Maps the digits of other scripts, and the full-width punctuation of Chinese keyboards, to ASCII.
_ASCII_TRANSLATION = {code: str(int(chr(code))) for code in range(128, 2**16) if chr(code).isdecimal()}
_ASCII_TRANSLATION |= dict(zip(map(ord, "．，＋－％"), ".,+-%", strict=True))
_NEEDS_NORMALIZATION = re.compile(f"['{''.join(map(chr, _ASCII_TRANSLATION))}]")

# A spreadsheet evaluates a cell that starts with one of these characters, unless an apostrophe precedes it.
_FORMULA = re.compile(r"'*+\s*+[-=+@＝＋－＠]")


def is_number(cell: str) -> bool:
    return bool(NUMBER["."].fullmatch(cell) or NUMBER[","].fullmatch(cell))


def is_missing(cell: str) -> bool:
    """Return whether `cell` marks a missing value in a numeric or date column."""
    return cell.lower() in _NUMERIC_MISSING_MARKERS


def is_text(cell: str) -> bool:
    """Return whether `cell` is neither a number nor a missing value."""
    return not is_missing(cell) and not is_number(cell)


def find_modal_width(rows: Iterable[Sized]) -> int:
    """Return the most frequent row length. Ties go to the later row, because titles come first."""
    return mode(list(map(len, rows))[::-1] or [1])


def get_nonempty_cells(row: Row) -> list[str]:
    return [cell for cell in row if cell]


def escape_formula(value: object) -> object:
    """Prefix an apostrophe to a string that a spreadsheet would evaluate. `collect_rows` removes it."""
    if isinstance(value, str):
        return f"'{value}" if _FORMULA.match(value) else str(value)
    return value


def collect_rows(rows: Iterable[list[str]], start: int = 1) -> Rows:
    """Strip the cells and return the non-blank rows, numbered from `start`. Stop early at the size limits."""
    stripped = enumerate((tuple(map(str.strip, row)) for row in rows), start)
    nonblank_rows = dict(
        islice(((row_number, row) for row_number, row in stripped if any(row)), MAX_ROWS + SCAN_ROW_COUNT + 1)
    )
    height, width = len(nonblank_rows) - SCAN_ROW_COUNT, max(map(len, nonblank_rows.values()), default=0)
    check_size(row_count=height, column_count=width, cell_count=height * width)
    for row_number, row in nonblank_rows.items():
        # One search for each row is much faster than one function call for each cell.
        if _NEEDS_NORMALIZATION.search("".join(row)):
            nonblank_rows[row_number] = tuple(map(_normalize_cell, row))
    return nonblank_rows


def _normalize_cell(cell: str) -> str:
    """Remove the apostrophe added by `escape_formula`, or convert a number to ASCII digits."""
    if cell.startswith("'") and _FORMULA.match(cell):
        return cell[1:].lstrip()
    return translated if is_number(translated := cell.translate(_ASCII_TRANSLATION)) else cell
