"""Convert a column's text to numbers or labels. The functions append their interpretations to `notes`."""

import re
import unicodedata
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ensemble_core.arrays import Floats
from ensemble_tables.cells import BOOLEAN_VALUES, DASHES, DATE, MISSING_MARKERS, NUMBER, is_missing, is_number
from ensemble_tables.table import AmbiguousTableError, Table, TableError, quote_text

MAX_MAGNITUDE = 1e100  # Squares and their sums must stay finite.
_UNIT_SYMBOLS = "%$€£¥"
_NUMBER_TRANSLATION = str.maketrans("−–", "--", _UNIT_SYMBOLS + "'’ \xa0\u202f")
_NOON = pd.Timedelta(hours=12)
_YEAR_LAST = r"^(\d\d?)[-/.](\d\d?)[-/.](\d{4})"
_SHORT_YEAR = r"^((?:\d\d?[-/.]){2})(\d\d)\b"
_parse_timestamps: partial[Any] = partial(pd.to_datetime, format="mixed", errors="coerce", utc=True)


def infer_column_types(table: Table) -> None:
    """Set `table.kinds` and `table.decimal` from a sample of each column's cells."""
    decimal_marks = set()
    for name in table.cells.columns:
        cells = table.cells[name].array
        cells = cells[~cells.isin(MISSING_MARKERS)]
        indices = np.random.default_rng(0).choice(len(cells), min(100, len(cells)), replace=False)
        sample = [cell for cell in cells[indices].tolist() if not is_missing(cell)]
        numbers = list(filter(is_number, sample))
        # In a column that contains "+", a dash is a label and not a missing number.
        if 2 * len(numbers) > len(sample) and "+" not in cells:
            table.kinds[name] = "number"
            matching_marks = [
                mark for mark, pattern in NUMBER.items() if all(map(pattern.fullmatch, numbers))
            ]
            decimal_marks.update(matching_marks if len(matching_marks) == 1 else [])
        elif 2 * len(list(filter(DATE.fullmatch, sample))) > len(sample):
            table.kinds[name] = "date"
        elif sample and all(cell.lower() in BOOLEAN_VALUES or cell in DASHES for cell in cells.unique()):
            table.kinds[name] = "boolean"
        else:
            table.kinds[name] = "category" if len(cells) else "empty"
    table.decimal = table.options.get("decimal") or (decimal_marks.pop() if len(decimal_marks) == 1 else "")


def read_numbers(table: Table, column: str | int, notes: list[str] | None = None) -> Floats:
    """Read a column as floats.

    A percent or currency sign is ignored, so 12% is 12. TRUE and yes are 1, and FALSE and no are 0. A date is
    the number of days since the column's earliest date.

    Parameters
    ----------
    table : Table
        The result of `read_table`.
    column : str or int
        The column's name, or its index from 0.
    notes : list of str, optional
        A list to which messages about the interpretation are appended.

    Returns
    -------
    ndarray of shape (table.n_rows,)
        The values, with NaN for a missing value.

    Raises
    ------
    AmbiguousTableError
        If the table's rows, the decimal mark or the order of day and month are ambiguous.
    TableError
        If the column is unknown, a cell is not a number or date, a magnitude exceeds 1e100, or the column
        mixes decimal points with decimal commas, or percentages with plain numbers.
    """
    cells, notes = table.get_column(column), [] if notes is None else notes
    column_type = table.kinds[str(cells.name)]
    if column_type == "boolean":
        notes.append(f"In {quote_text(cells.name)}, true or yes was read as 1, and false or no as 0.")
        return np.array(cells.str.lower().map(BOOLEAN_VALUES), dtype=np.float64)
    values = (_parse_dates if column_type == "date" else parse_numbers)(table, cells, notes)
    unparsed = cells[np.isnan(values)].drop_duplicates()
    if len(invalid := unparsed[[not is_missing(cell) for cell in unparsed]]):
        advice = (
            "Choose a column of numbers" if column_type == "category" else "Correct the cell, or empty it"
        )
        expected_type = "date" if column_type == "date" else "number"
        raise TableError(f"{_describe_first_cell(invalid)}, which is not a {expected_type}. {advice}.")
    return values


def parse_numbers(table: Table, cells: pd.Series, notes: list[str]) -> Floats:
    """Return `cells` as floats, with NaN for each cell that is not a number."""
    matches_point, matches_comma = cells.str.fullmatch(NUMBER["."]), cells.str.fullmatch(NUMBER[","])
    point_cells, comma_cells = cells[matches_point & ~matches_comma], cells[matches_comma & ~matches_point]
    if len(point_cells) and len(comma_cells):
        raise TableError(
            f"{_describe_first_cell(comma_cells)}, but also {quote_text(point_cells.iloc[0])}. "
            "Use only one decimal mark."
        )
    numeric_cells, name = cells[matches_point | matches_comma], quote_text(cells.name)
    decimal = (
        "." if len(point_cells) else "," if len(comma_cells) else _resolve_decimal_mark(table, numeric_cells)
    )
    thousands = "," if decimal == "." else "."
    # Editing one long string is much faster than editing many short ones.
    text = "\n".join(numeric_cells.tolist())
    if decimal == "," and "," in text:
        notes.append(f"Column {name} was read with decimal commas.")
    if thousands in text:
        notes.append(f"In {name}, {quote_text(thousands)} was read as separating thousands.")
    notes += [f"The {symbol} sign in {name} was ignored." for symbol in _UNIT_SYMBOLS if symbol in text]
    if "%" in text and len(
        non_percentages := numeric_cells[~numeric_cells.str.endswith("%") & (numeric_cells != "0")]
    ):
        raise TableError(f"{_describe_first_cell(non_percentages)}, but also percentages. Write all alike.")
    values = np.full(len(cells), np.nan)
    text = text.translate(_NUMBER_TRANSLATION).replace(thousands, "").replace(",", ".")
    values[matches_point | matches_comma] = list(map(float, text.split()))
    if len(out_of_range := cells[np.abs(values) > MAX_MAGNITUDE]):
        raise TableError(
            f"{_describe_first_cell(out_of_range)}, which is beyond {MAX_MAGNITUDE:g}. Use a larger unit."
        )
    return values


def _resolve_decimal_mark(table: Table, numeric_cells: pd.Series) -> str:
    """Return the decimal mark of a column whose numbers are all valid with either mark, such as 1,234."""
    cells_with_mark = numeric_cells[numeric_cells.str.contains("[.,]" if table.format == "text" else ",")]
    if cells_with_mark.empty:
        return "."
    mark, other_mark = (".", ",") if "." in cells_with_mark.iloc[0] else (",", ".")
    if table.options.get("decimal") or (table.decimal and "," in (table.decimal, mark)):
        return table.decimal
    # Fixed-precision output has a point in every row, and unlike round thousands does not always end in 0.
    is_fixed_precision = numeric_cells.str.contains("[.]").all() and not numeric_cells.str.endswith("0").all()
    if mark == "." and (
        table.separator == "," or (is_fixed_precision and (table.decimal or table.separator != ";"))
    ):
        return "."
    integer_text = cells_with_mark.iloc[0].replace(mark, "")
    question = (
        f"{_describe_first_cell(cells_with_mark)}, which could be {integer_text} or a decimal. Which is it?"
    )
    raise AmbiguousTableError(
        question, "decimal", {f"It is {integer_text}": other_mark, "It has three decimals": mark}
    )


def _parse_dates(table: Table, cells: pd.Series, notes: list[str]) -> Floats:
    """Return the number of days since the earliest date, with NaN for each cell that is not a date.

    The year is moved to the front before parsing, because pandas would swap day and month in only some rows.
    """
    parts = cells.str.extract(DATE).fillna({"day": "", "time": "0:00"})
    # pandas parses month names slowly, so parse each distinct date once.
    codes, days = pd.factorize(parts["day"])
    days = days.str.translate(str.maketrans("年月", "--", "日"))
    days = days.str.replace(
        _SHORT_YEAR, lambda match: match[1] + ("20" if match[2] < "70" else "19") + match[2], regex=True
    )
    day_first_dates = _parse_timestamps(days.str.replace(_YEAR_LAST, r"\3-\2-\1", regex=True))[codes]
    month_first_dates = _parse_timestamps(days.str.replace(_YEAR_LAST, r"\3-\1-\2", regex=True))[codes]
    if (day_first := table.options.get("day_first")) is None:
        valid_count_difference = day_first_dates.notna().sum() - month_first_dates.notna().sum()
        # Dates with points, such as 01.02.2024, have the day first in every locale.
        ambiguous_cells = cells[
            day_first_dates.notna() & (day_first_dates != month_first_dates) & ~cells.str.match(r"\d+\.")
        ]
        if valid_count_difference == 0 and len(ambiguous_cells):
            question = f"{_describe_first_cell(ambiguous_cells)}. Does the day or the month come first?"
            raise AmbiguousTableError(question, "day_first", {"The day": True, "The month": False})
        day_first = valid_count_difference >= 0
    times = _parse_timestamps("1970-01-01 " + parts["time"]) - pd.Timestamp(0, tz="UTC")
    time_suffix = parts["end"].str.upper()
    times = times.mask(time_suffix == "AM", times % _NOON).mask(time_suffix == "PM", times % _NOON + _NOON)
    timestamps = (day_first_dates if day_first else month_first_dates) + times
    if len(earliest := cells[timestamps == timestamps.min()]):
        notes.append(
            f"Column {quote_text(cells.name)} was read as the days since {quote_text(earliest.iloc[0])}."
        )
    return np.array((timestamps - timestamps.min()) / pd.Timedelta(days=1), dtype=np.float64)


def read_labels(table: Table, column: str | int, notes: list[str] | None = None) -> np.ndarray:
    """Read a column as labels.

    Variants of one label, such as +1, 1 and 1.0, or Yes, yes and "yes.", become its most frequent spelling.

    Parameters
    ----------
    table : Table
        The result of `read_table`.
    column : str or int
        The column's name, or its index from 0.
    notes : list of str, optional
        A list to which messages about merged spellings are appended.

    Returns
    -------
    ndarray of object, of shape (table.n_rows,)
        The labels as strings, with None for a missing value.

    Raises
    ------
    AmbiguousTableError
        If the table's rows are ambiguous, or the column needs `marks_are_gaps`, `merge_case` or `decimal`.
    TableError
        If the column is unknown, or is numeric with inconsistent or out-of-range numbers.
    """
    cells, notes = table.get_column(column), [] if notes is None else notes
    distinct = cells.value_counts().index.tolist()
    column_type = table.kinds[str(cells.name)]
    missing_markers = (
        _find_missing_markers(table, cells, distinct)
        if column_type == "category"
        else set(filter(is_missing, distinct))
    )
    keys = _build_label_keys(table, cells, [cell for cell in distinct if cell not in missing_markers])
    if column_type == "number":
        pairs = zip(cells.tolist(), parse_numbers(table, cells, notes).tolist(), strict=True)
        keys |= {cell: value for cell, value in pairs if not np.isnan(value)}
    spelling_by_key: dict[object, str] = {}
    labels = {cell: spelling_by_key.setdefault(key, cell) for cell, key in keys.items()}
    for cell in [cell for cell in labels if labels[cell] != cell]:
        notes.append(
            f"In {quote_text(cells.name)}, {quote_text(cell)} was read as {quote_text(labels[cell])}."
        )
    return np.array(list(map(labels.get, cells.tolist())), dtype=object)


def _find_missing_markers(table: Table, cells: pd.Series, distinct: list[str]) -> set[str]:
    """Return the missing-value markers of a categorical column.

    NA is ambiguous among codes such as EU, where it can mean North America. A dash is ambiguous among text.
    """
    labels, markers_are_missing = (
        set(distinct) - MISSING_MARKERS - DASHES,
        table.options.get("marks_are_gaps"),
    )
    ambiguous_markers = set(DASHES) if len(labels) > 1 and "+" not in labels else set()
    if markers_are_missing is False or all(re.fullmatch("[A-Z]{2,5}|[a-z]{2}", label) for label in labels):
        ambiguous_markers |= {"NA", "na"}
    if markers_are_missing is None and not ambiguous_markers.isdisjoint(distinct):
        ambiguous_cells = cells[cells.isin(ambiguous_markers)]
        question = f"{_describe_first_cell(ambiguous_cells)}. Is it a label, or a missing value?"
        raise AmbiguousTableError(question, "marks_are_gaps", {"A label": False, "A missing value": True})
    return (
        ambiguous_markers | MISSING_MARKERS
        if markers_are_missing
        else set(MISSING_MARKERS - ambiguous_markers)
    )


def _build_label_keys(table: Table, cells: pd.Series, labels: list[str]) -> dict[str, Any]:
    """Map each label to a key that its variants share, such as Yes and yes.

    Case is ambiguous in short codes, such as the genotypes AA, Aa and aa.
    """
    normalized = {
        label: " ".join(unicodedata.normalize("NFKC", label).removesuffix(".").split()) for label in labels
    }
    merge_case, first_spellings = table.options.get("merge_case"), dict[str, str]()
    for label, text in normalized.items() if merge_case is None else []:
        first_spelling = first_spellings.setdefault(key := text.casefold(), text)
        standard_spellings = {text.lower(), text.upper(), text.title(), text.capitalize()}
        is_standard_case = {text, first_spelling} <= standard_spellings
        if (
            first_spelling != text
            and key not in BOOLEAN_VALUES
            and not (is_standard_case and len(set(key)) > 2)
        ):
            question = (
                f"{_describe_first_cell(cells[cells == label])}, and also {quote_text(first_spelling)}. "
                "Are they two labels, or one?"
            )
            raise AmbiguousTableError(question, "merge_case", {"Two labels": False, "One label": True})
    return (
        normalized if merge_case is False else {label: text.casefold() for label, text in normalized.items()}
    )


def _describe_first_cell(cells: pd.Series) -> str:
    """Return the start of a message that names the column, value and row of the first of `cells`."""
    return f"Column {quote_text(cells.name)} has {quote_text(cells.iloc[0])} in row {cells.index[0]:,}"
