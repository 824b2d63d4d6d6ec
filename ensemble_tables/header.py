"""Detect the header row among the first rows of a file."""

import re
from itertools import zip_longest

from ensemble_tables.cells import Row, Rows, get_nonempty_cells, is_missing, is_number, is_text
from ensemble_tables.table import AmbiguousTableError, quote_text

_UNIT = re.compile(
    r"[(\[].*[)\]]|[kcmµn]?[gmsl](/[a-zA-Z]+)?[²³23]?|[kMm]?(Hz|Pa|mol)|[km][VAWJNL]|%|°[CF]?|-"
    r"|years?|units?|days|hours|volts|amps|lbs?|inches|ppm|mph|ft"
)
_QUANTITY_PREFIX = re.compile(r"[<>~≈≤≥]? ?[-+]?\.?\d")
_ORANGE_TYPES = {"continuous", "discrete", "string", "time", "c", "d", "s", "t"}


def find_header(top_rows: Rows) -> tuple[int, AmbiguousTableError | None]:
    """Return the header's row number (0 if there is none), and an error if the choice is ambiguous."""
    rows = list(top_rows.values())
    # The lower half is below any titles, so it is representative of the data rows.
    lower_rows = [row for row in rows[len(rows) // 2 :] if len(get_nonempty_cells(row)) > 1] or rows
    columns = [
        [cell for cell in column if not is_missing(cell)] for column in zip_longest(*lower_rows, fillvalue="")
    ]
    numeric_indices = [
        index for index, cells in enumerate(columns) if 2 * sum(map(is_number, cells)) >= len(cells) > 0
    ]
    # Subtract 1, because a column of row names may be unnamed.
    full_name_count = max(len(get_nonempty_cells(row)) for row in lower_rows) - 1

    header_row, max_name_count, ambiguity = 0, 0, None
    for row_index, (row_number, row) in enumerate(top_rows.items()):
        rows_below, has_full_header = rows[row_index + 1 :], max_name_count >= full_name_count > 0
        # R omits the first column's name, which shifts the other names left.
        shift = 1 if len(row) == len(lower_rows[0]) - 1 else 0
        cells = [row[index - shift] for index in numeric_indices if 0 <= index - shift < len(row)]
        has_text = any(map(is_text, cells)) or not numeric_indices
        if 2 * sum(map(is_number, cells)) > len(numeric_indices):
            is_header = _is_numeric_header(row, rows_below, has_text and not has_full_header)
            if is_header is None and not has_full_header:
                return header_row, _build_header_error(top_rows, row_number, header_row)
            return (row_number, None) if is_header else (header_row, ambiguity)
        # Below a full header, a row with a quantity such as "170cm", or with a repeated label, is data.
        is_data = any(map(_QUANTITY_PREFIX.match, cells)) or has_repeated_text(row, rows_below)
        if has_full_header and (
            is_data or not numeric_indices or is_unit_row(row) or is_orange_type_row(row)
        ):
            break
        name_count = min(len(get_nonempty_cells(row)), full_name_count)
        has_fraction = any(is_number(cell) and not cell.isdigit() for cell in row)
        if has_text and name_count >= max_name_count and not has_fraction and not is_comment(row):
            is_ambiguous = (
                has_full_header and row_number == header_row + 1 and not _is_title(top_rows[header_row], row)
            )
            ambiguity = _build_header_error(top_rows, row_number, header_row) if is_ambiguous else None
            header_row, max_name_count = row_number, name_count
    return header_row, ambiguity


def _build_header_error(top_rows: Rows, row_number: int, alternative_header_row: int) -> AmbiguousTableError:
    question = (
        f"Row {row_number} is {quote_text(', '.join(top_rows[row_number]))}. Is it the header, or data?"
    )
    return AmbiguousTableError(
        question, "header_row", {"It is the header": row_number, "It is data": alternative_header_row}
    )


def _is_numeric_header(row: Row, rows_below: list[Row], has_text: bool) -> bool | None:
    """Return whether a numeric row is a header, such as years or 0, 1, 2. Return None if ambiguous."""
    numeric_indices = [index for index, cell in enumerate(row) if is_number(cell)]
    values = [int(row[index]) for index in numeric_indices if row[index].isdigit() and len(row[index]) < 9]
    is_ordered = sorted(set(values)) in (values, values[::-1])
    if (
        not rows_below
        or len(values) < len(numeric_indices)
        or not is_ordered
        or has_repeated_text(row, rows_below)
    ):
        return False
    are_years = all(1800 <= value <= 2100 for value in values)
    are_indices = values == list(range(len(values)))
    header_pattern = re.compile(r"[12]\d{3}" if are_years else r"-?\d+")
    columns_below = [
        [
            later_row[index]
            for later_row in rows_below
            if index < len(later_row) and is_number(later_row[index])
        ]
        for index in numeric_indices
    ]
    dissimilar_count = sum(
        2 * len(list(filter(header_pattern.fullmatch, cells))) <= len(cells) for cells in columns_below
    )
    if len(values) > 1 and (
        has_text or ((are_years or are_indices) and dissimilar_count > 1 and len(row) > 2)
    ):
        return True
    is_ambiguous = (are_years and dissimilar_count) or (
        len(values) > 2 and (are_indices or dissimilar_count == len(values))
    )
    return None if is_ambiguous else False


def _is_title(row: Row, names: Row) -> bool:
    """Return whether `row` differs in structure from the `names` below it, like a title or group heading."""
    has_empty_cell = any(name and not cell for cell, name in zip(row[1:], names[1:], strict=False))
    has_duplicates = len(set(get_nonempty_cells(row))) < len(get_nonempty_cells(row))
    return (
        len(row) != len(names)
        or has_empty_cell
        or has_duplicates
        or row[0][:1] == "#"
        or any(map(is_number, row))
    )


def has_repeated_text(row: Row, other_rows: list[Row]) -> bool:
    """Return whether a text cell of `row` recurs in its column. Labels recur, but column names do not."""
    text_cells = [(index, cell) for index, cell in enumerate(row) if is_text(cell)]
    return any(
        text in other_row[index : index + 1]
        for other_row in other_rows
        if other_row != row
        for index, text in text_cells
    )


def is_comment(row: Row) -> bool:
    """Return whether `row` is a single text cell or a horizontal rule."""
    return is_horizontal_rule(row) or (len(get_nonempty_cells(row)) < 2 and not any(map(is_number, row)))


def is_horizontal_rule(row: Row) -> bool:
    return len(text := "".join(row)) > 3 and not text.strip("-=_:+| ")


def is_unit_row(row: Row) -> bool:
    return not all(map(is_missing, row)) and all(map(_UNIT.fullmatch, get_nonempty_cells(row)))


def is_orange_type_row(row: Row) -> bool:
    """Return whether `row` is Orange's type row: each cell is a type or a space-separated list of labels."""
    return not _ORANGE_TYPES.isdisjoint(row) and all(
        " " in cell for cell in set(get_nonempty_cells(row)) - _ORANGE_TYPES
    )
