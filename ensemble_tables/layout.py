"""Classify a file's rows as header, data or skipped."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import islice, takewhile, zip_longest

import numpy as np
import pandas as pd

from ensemble_tables.cells import (
    SCAN_ROW_COUNT,
    Row,
    Rows,
    find_modal_width,
    get_nonempty_cells,
    is_missing,
    is_number,
    is_text,
)
from ensemble_tables.header import (
    find_header,
    has_repeated_text,
    is_comment,
    is_horizontal_rule,
    is_orange_type_row,
    is_unit_row,
)
from ensemble_tables.table import SkippedRow, Table, TableError, check_size, format_list, quote_text
from ensemble_tables.totals import find_totals
from ensemble_tables.values import infer_column_types

_ORANGE_ROLE = re.compile(r"|(class|meta|ignore|weight|[cmiw]|\S+=\S*)( .*)?")


def parse_layout(table: Table, rows: Rows) -> None:
    """Set `table.cells`, `table.kinds`, `table.header_row` and `table.skipped` from `rows`."""
    _skip_rows(table, rows, table.options.get("skip_rows") or [], "You chose to skip it.")
    _skip_comments(table, rows)
    names = _extract_header_metadata(table, rows, _extract_header(table, rows))
    _skip_footnotes(table, rows)
    # Concatenated files repeat their header.
    if not any(map(is_number, names)):
        repeated_headers = [row_number for row_number, row in rows.items() if row == names]
        _skip_rows(table, rows, repeated_headers, "It repeats the header.")
    if not rows:
        raise TableError("The table is empty: it has no rows of data. Add a row for each point.")
    check_size(row_count=len(rows))
    _fill_cells(table, rows, list(names))
    infer_column_types(table)
    if totals := find_totals(table):
        _skip_rows(table, rows, totals, "It sums up other rows.")
        table.cells = table.cells.loc[list(rows)]
        infer_column_types(table)


def _skip_rows(table: Table, rows: Rows, row_numbers: Iterable[int], reason: str) -> None:
    """Move `row_numbers` from `rows` to `table.skipped`, except those in the `keep_rows` option."""
    for row_number in (set(row_numbers) & rows.keys()).difference(table.options.get("keep_rows") or []):
        table.skipped.append(
            SkippedRow(row_number, ", ".join(get_nonempty_cells(rows.pop(row_number)))[:200], reason)
        )


def _skip_comments(table: Table, rows: Rows) -> None:
    """Skip comment rows. A full-width row that starts with "#" is kept: "# of rooms" can be a header."""
    width = find_modal_width(rows.values())
    for row_number, row in [(row_number, row) for row_number, row in rows.items() if row[0].startswith("#")]:
        if row[0] == "#" and len(row) == width + 1 and not any(map(is_number, row)):
            rows[row_number] = row[1:]  # NumPy writes its header like this.
        elif is_comment(row) or (len(row) != width and row[0].split()[0] == "#"):
            _skip_rows(table, rows, [row_number], "It is a comment.")


def _extract_header(table: Table, rows: Rows) -> Row:
    top_rows, row_number = dict(islice(rows.items(), SCAN_ROW_COUNT)), table.options.get("header_row")
    if row_number is None and top_rows:
        row_number, table.ambiguity = (
            (min(top_rows), None) if table.format == "arff" else find_header(top_rows)
        )
    if not row_number:
        table.notes += ("No header was found, so the columns are named by number.",)
        titles = takewhile(lambda number: is_comment(top_rows[number]), list(top_rows)[:-1])
        _skip_rows(table, rows, titles, "It is a title.")
        return ()
    if row_number not in rows:
        raise TableError(
            f"Row {row_number:,} is empty or skipped, so it cannot be the header. Choose another."
        )
    table.header_row, names, upper_row = row_number, rows.pop(row_number), rows.get(row_number - 1, ())
    # In a two-row header, a vertically merged name is stored in the upper row.
    if len(upper_row) == len(names) and not is_comment(upper_row):
        names = (
            names[0],
            *(name or upper_name for name, upper_name in zip(names[1:], upper_row[1:], strict=True)),
        )
    _skip_rows(table, rows, takewhile(lambda number: number < row_number, rows), "It is above the header.")
    if any(map(is_number, names)):
        table.notes += (f"Row {row_number} holds numbers, but was read as the columns' names.",)
    return names


def _extract_header_metadata(table: Table, rows: Rows, names: Row) -> Row:
    """Consume a horizontal rule, units, or Orange's types and roles below the header. Return the names."""
    top_rows = list(islice(rows.items(), SCAN_ROW_COUNT if names else 0))
    kept_rows = table.options.get("keep_rows") or []
    for row_number, row in top_rows[:2]:
        if has_repeated_text(row, [later_row for _, later_row in top_rows[2:]]) or row_number in kept_rows:
            break
        if row_number == table.header_row + 2 and all(map(_ORANGE_ROLE.fullmatch, row)):
            table.roles = dict(zip(names, row, strict=False))
        elif is_unit_row(row):
            pairs = zip_longest(names, row, fillvalue="")
            names = tuple(
                name if is_missing(unit) else f"{name} ({unit.strip('()[]')})" for name, unit in pairs
            )
        elif not (is_orange_type_row(row) or is_horizontal_rule(row)):
            break
        _skip_rows(table, rows, [row_number], "It belongs to the header.")
    return names


def _skip_footnotes(table: Table, rows: Rows) -> None:
    """Skip trailing rows that are one text cell, or prose that was split at its commas or spaces."""
    last_rows = dict(islice(reversed(rows.items()), SCAN_ROW_COUNT))
    for row_number, row in list(last_rows.items())[:-1]:
        is_prose = len(row) != find_modal_width(last_rows.values()) and (
            ":" in row[0] or not any(map(is_number, row))
        )
        has_unique_text = (
            is_text(row[0]) and [other_row[0] for other_row in last_rows.values()].count(row[0]) == 1
        )
        if not (is_horizontal_rule(row) or (has_unique_text and (is_prose or is_comment(row)))):
            break
        _skip_rows(table, rows, [row_number], "It is a note below the data.")


def _fill_cells(table: Table, rows: Rows, names: list[str]) -> None:
    """Set `table.cells`, with every row padded to the table's width and a unique name for every column."""
    first_cells = [row[0] for row in rows.values()]
    are_unique = len(set(first_cells)) == len(first_cells)
    has_row_names = are_unique and all(cell.isdigit() or is_text(cell) for cell in first_cells[:99])
    width = find_modal_width(rows.values())
    if has_row_names and len(names) == width - 1 and any(row[-1] for row in rows.values()):
        names = ["", *names]
        table.notes += ("The header is one name short, as R writes it, so it starts at the second column.",)
    width = len(names) or width
    ragged_rows = {row_number: row for row_number, row in rows.items() if len(row) != width}
    if short_rows := [row_number for row_number, row in ragged_rows.items() if any(names[len(row) :])]:
        table.notes += (
            f"Rows that end early were read as having gaps at the end: {format_list(short_rows)}.",
        )
    for row_number, row in ragged_rows.items():
        # With a whitespace separator, the column of a short row's missing cell cannot be determined.
        if any(row[width:]) or (len(row) < width and table.separator.startswith(" ")):
            raise TableError(
                f"Row {row_number:,} has {len(row)} cells, but the table has {width} columns: "
                f"{quote_text(table.separator.join(row[:60]))}. Write NA for a missing value, and put "
                "quotation marks around cells that hold the separator, decimal commas included. "
                "Or skip the row."
            )
        rows[row_number] = row[:width] + ("",) * (width - len(row))

    grid = np.array(list(rows.values()), dtype=object)
    used_indices = [index for index, cells in enumerate(grid.T) if any(cells) or (names and names[index])]
    if len(used_indices) < 2:
        raise TableError("Only one column was found. Separate the columns with commas, or name a separator.")
    names = [names[0] or ("row name" if has_row_names else ""), *names[1:]] if names else [""] * width
    # Trim only the outer empty columns, because dropping an inner one would shift the column indices.
    span = slice(used_indices[0], used_indices[-1] + 1)
    names = [" ".join(name.split()) or f"column {index}" for index, name in enumerate(names[span], 1)]
    while len(counts := Counter(names)) < len(names):
        names = [
            name if counts[name] == 1 else f"{name} (column {index})" for index, name in enumerate(names, 1)
        ]
    table.cells = pd.DataFrame(grid[:, span], index=np.array(list(rows)), columns=names, dtype="str")
