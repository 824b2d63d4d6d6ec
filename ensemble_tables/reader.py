"""The reader's entry points: parse bytes into a `Table`, and select `Columns` from a table or a file."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import IO, Any, Unpack

import numpy as np
import pandas as pd

from ensemble_core.data.dataset import MAX_CLASSES
from ensemble_core.data.split import Columns
from ensemble_tables.cells import is_text
from ensemble_tables.layout import parse_layout
from ensemble_tables.suggestions import Task, find_id_columns, suggest_task
from ensemble_tables.table import Options, Table, TableError, format_list, format_row_numbers, quote_text
from ensemble_tables.text import read_text
from ensemble_tables.values import read_labels, read_numbers
from ensemble_tables.workbook import WORKBOOK_SIGNATURES, open_workbook, read_sheet

MAX_BYTES = 10 * 2**20


def list_sheet_names(data: bytes) -> list[str]:
    """List the sheets of a workbook.

    Parameters
    ----------
    data : bytes
        The content of the file.

    Returns
    -------
    list of str
        The sheet names, with hidden sheets last. Empty for a text file.

    Raises
    ------
    TableError
        If the workbook is damaged, password-protected or too large.
    """
    if not data.startswith(WORKBOOK_SIGNATURES):
        return []
    with open_workbook(data) as (_, names):
        return names


def read_table(data: bytes, sheet: str | int | None = None, **options: Unpack[Options]) -> Table:
    """Parse a text file or a workbook. The format is detected from the content.

    Text can be delimited, Weka's ARFF (not sparse) or Orange's .tab. Workbooks can be xlsx, xls or ods. The
    header is detected, and titles, comments, totals and footnotes are skipped. The limits are 10 MB, 200,000
    rows, 2,000 columns and 6 million cells.

    Parameters
    ----------
    data : bytes
        The content of the file.
    sheet : str or int, optional
        A sheet's name, or its index from 0. By default, the first sheet with at least two rows and two
        columns. Ignored for text.
    **options
        Overrides of the automatic detection: `header_row`, `separator`, `encoding`, `decimal`, `skip_rows`,
        `keep_rows`, `skip_totals`, `marks_are_gaps`, `merge_case` and `day_first`. `ensemble_tables.Options`
        documents each.

    Returns
    -------
    Table
        The cells, and how they were parsed. An ambiguous header or total row is stored in `ambiguity`, and
        raised when a column is read.

    Raises
    ------
    TableError
        If an option is invalid, or the file is empty, malformed or too large.
    """
    for name, value in options.items():
        _check_option(name, value)
    if len(data) > MAX_BYTES:
        raise TableError(f"The file is larger than {MAX_BYTES >> 20} MB. Keep fewer rows or columns.")
    table = Table(options)
    rows = read_sheet(data, sheet, table) if data.startswith(WORKBOOK_SIGNATURES) else read_text(data, table)
    parse_layout(table, rows)
    table.ids = find_id_columns(table)
    table.skipped.sort()
    for reason in dict.fromkeys(row.reason for row in table.skipped):
        row_numbers, texts, _ = zip(*(row for row in table.skipped if row.reason == reason), strict=True)
        table.notes += (f"Skipped {format_row_numbers(row_numbers)}: {quote_text(texts[0])}. {reason}",)
    return table


def select_columns(
    table: Table, features: Sequence[str | int] | str | int, target: str | int, task: Task | None = None
) -> Columns:
    """Convert selected columns of a table to arrays, dropping the rows that have a missing value in them.

    Parameters
    ----------
    table : Table
        The result of `read_table`.
    features : str, int, or sequence of str or int
        The feature columns, by name or by index from 0.
    target : str or int
        The target column.
    task : {"classes", "regression"}, optional
        By default, the result of `suggest_task`.

    Returns
    -------
    Columns
        The complete rows. `notes` covers only these columns, and excludes `table.notes`.

    Raises
    ------
    AmbiguousTableError
        If the table or a selected column has two interpretations.
    TableError
        If a column is unknown or selected twice, a cell is invalid, fewer than two rows are complete, or the
        number of classes is 1 or above 10.
    """
    if isinstance(features, str) or not isinstance(features, Iterable):
        features = [features]
    *feature_names, target_name = names = [
        str(table.get_column(column).name) for column in (*features, target)
    ]
    if not feature_names:
        raise TableError("No feature is chosen. Choose at least one.")
    if duplicates := [name for name in names if names.count(name) > 1]:
        raise TableError(
            f"Column {quote_text(duplicates[0])} is chosen twice. Choose a different column for each use."
        )
    task = suggest_task(table, target) if task is None else task
    if task not in ("classes", "regression"):
        raise TableError(f"The task must be “classes” or “regression”, not {quote_text(task)}.")

    notes: list[str] = []
    X = np.column_stack([read_numbers(table, name, notes) for name in feature_names])
    y = labels = (read_labels if task == "classes" else read_numbers)(table, target_name, notes)
    # In a numeric column, repeated text such as "3+" is a class. Text that occurs once is a typo.
    if task == "classes" and table.kinds[target_name] == "number":
        counts = [count for label, count in Counter(labels).items() if label and is_text(label)]
        y = read_numbers(table, target_name) if min(counts, default=1) == 1 else labels
    is_complete = ~np.isnan(X).any(axis=1) & pd.notna(y)
    if np.count_nonzero(is_complete) < 2:
        raise TableError(f"Fewer than two rows have a value in each of {format_list(names)}. Choose others.")
    if dropped_rows := table.cells.index[~is_complete].tolist():
        row_count_text = "1 row" if len(dropped_rows) == 1 else f"{len(dropped_rows):,} rows"
        notes.append(
            f"Left out {row_count_text} with a gap in a chosen column: {format_row_numbers(dropped_rows)}."
        )
    y, class_names = (
        _extract_classes(y[is_complete], labels[is_complete], target_name)
        if task == "classes"
        else (y[is_complete], ())
    )
    return Columns(
        X[is_complete], y, tuple(feature_names), target_name, class_names, len(dropped_rows), tuple(notes)
    )


def _extract_classes(y: np.ndarray, labels: np.ndarray, name: str) -> tuple[np.ndarray, tuple[str, ...]]:
    """Return `y`, as integers if all its values are integral, and the names of the sorted classes."""
    class_names = tuple(label for _, label in sorted(set(zip(y.tolist(), labels, strict=True))))
    if len(class_names) == 1:
        raise TableError(
            f"Column {quote_text(name)} has only one class, {quote_text(class_names[0])}. Choose another."
        )
    if len(class_names) > MAX_CLASSES:
        advice = "Choose another target, or merge some" if y.dtype == object else "Choose regression for it"
        count_text = f"{len(class_names):,} values, and the limit is {MAX_CLASSES} classes"
        raise TableError(f"Column {quote_text(name)} has {count_text}. {advice}.")
    is_integer = y.dtype != object and np.all((y == y.round()) & (np.abs(y) < 2**53))
    return y.astype(int) if is_integer else y, class_names


def load_table(
    source: str | os.PathLike[str] | IO[bytes],
    features: Sequence[str | int] | str | int,
    target: str | int,
    *,
    sheet: str | int | None = None,
    task: Task | None = None,
    **options: Unpack[Options],
) -> Columns:
    """Read selected columns of a text file or a workbook.

    The formats and limits are those of `read_table`. Features can be numbers, booleans (as 1 and 0) or dates
    (as days since the column's earliest). A data row is dropped only if a selected column has a missing
    value.

    Parameters
    ----------
    source : str, path-like or binary file
        The file. Its format is detected from its content, not from its name.
    features : str, int, or sequence of str or int
        The feature columns, by name (case-insensitive, with or without the unit) or by index. Index 0 is the
        first non-empty column, and later empty columns are counted.
    target : str or int
        The target column.
    sheet : str or int, optional
        A sheet's name, or its index from 0. By default, the first sheet that contains a table.
    task : {"classes", "regression"}, optional
        By default, "classes" for text, for any two distinct values and for up to 10 repeated integers, and
        otherwise "regression".
    **options
        Overrides of the automatic detection: `header_row`, `separator`, `encoding`, `decimal`, `skip_rows`,
        `keep_rows`, `skip_totals`, `marks_are_gaps`, `merge_case` and `day_first`. `ensemble_tables.Options`
        documents each.

    Returns
    -------
    Columns
        `X` and `y` of all complete rows. `left_out` counts the dropped rows, and `notes` states what was
        skipped, merged or reinterpreted.

    Raises
    ------
    AmbiguousTableError
        If the file or a selected column has two interpretations. The message names the option to pass.
    TableError
        If the file is unreadable, malformed or too large, an argument or a cell is invalid, fewer than two
        rows are complete, or the number of classes is 1 or above 10. The message names the cause and the fix.
    """
    try:
        if isinstance(source, str | os.PathLike):
            with Path(source).open("rb") as file:
                data: object = file.read(MAX_BYTES + 1)
        else:
            data = source.read(MAX_BYTES + 1) if hasattr(source, "read") else None
    except OSError as error:
        raise TableError(f"The file cannot be read: {error}. Check its path.") from error
    if not isinstance(data, bytes):
        raise TableError(f"The source must be a path or a binary file, not {type(source).__name__}.")
    table = read_table(data, sheet, **options)
    columns = select_columns(table, features, target, task)
    return replace(columns, notes=table.notes + columns.notes)


def _check_option(name: str, value: Any) -> None:
    if name not in Options.__annotations__:
        raise TableError(f"There is no option {quote_text(name)}. Use {', '.join(Options.__annotations__)}.")
    is_row_list = isinstance(value, list | tuple | range) and all(isinstance(row, int) for row in value)
    is_valid, expected = {
        "header_row": (type(value) is int and value >= 0, "a row number from 1, or 0 for no header"),
        "separator": (isinstance(value, str) and re.fullmatch(r'  |[^"\r\n]', value), "one character"),
        "decimal": (value in (".", ","), "“.” or “,”"),
        "encoding": (isinstance(value, str) and value.isprintable(), "a name such as “utf-8”"),
        "skip_rows": (is_row_list, "a list of row numbers"),
        "keep_rows": (is_row_list, "a list of row numbers"),
    }.get(name, (isinstance(value, bool), "True or False"))
    if value is not None and not is_valid:
        raise TableError(f"The option {name} must be {expected}, not {quote_text(value)}.")
