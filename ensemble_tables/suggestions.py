"""Suggest default features, target and task for a table."""

import re
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from ensemble_core.data.dataset import MAX_CLASSES
from ensemble_tables.cells import MISSING_MARKERS
from ensemble_tables.table import Table, TableError
from ensemble_tables.values import parse_numbers

type Task = Literal["classes", "regression"]

_ID_NAME = re.compile(
    r"(?i:(.*[ _.-])?(id|index|idx|uuid)|id[ _.-].*|n[or]\.?|#|obs|unnamed: \d+)"
    r"|(?i:rows?|row[ _.]?(names?|number))|.*[a-z]I[dD]|.*(编号|序号|学号|編號)"
)
_AXIS_NAME = re.compile(r"x[\d₁₂]?|(?i:t|time|year|day|age)")
# These names take precedence over "y", which is a coordinate in a table that also has a label column.
_TARGET_NAMES = [
    re.compile(r"(?i)(class|label|target|outcome|response)(es|s)?|类别|标签|类别标记"),
    re.compile(r"(?i)species|diagnosis|survived|category|variety|quality|price|sales"),
]


@dataclass(frozen=True)
class Suggestion:
    """The columns that `suggest_columns` chose.

    Attributes
    ----------
    features : tuple of int
        One or two column indices.
    target : int
        A column index.
    """

    features: tuple[int, ...]
    target: int


def find_id_columns(table: Table) -> tuple[str, ...]:
    """Return the names of the columns that only identify rows, or that an Orange role excludes."""
    ids = []
    for name, column_type in table.kinds.items():
        texts = (
            table.cells[name][~table.cells[name].isin(MISSING_MARKERS)]
            if column_type == "category"
            else pd.Series()
        )
        is_mostly_unique = texts.nunique() > max(MAX_CLASSES, 0.9 * len(texts))
        if (
            is_mostly_unique
            or _ID_NAME.fullmatch(name[:100])
            or table.roles.get(name, "").startswith(("m", "i", "w"))
        ):
            ids.append(name)
    first_column, *other_columns = table.columns
    # A sequence 1, 2, 3 is not an id if it is the only feature, as in the textbook examples.
    other_types = [table.kinds[name] for name in other_columns if name not in ids]
    differences = pd.to_numeric(table.cells[first_column].head(100), errors="coerce").diff().iloc[1:]
    is_row_counter = differences.eq(1).all() and (
        table.n_rows > 20 or table.cells[first_column].isin(["1"]).any()
    )
    if (
        is_row_counter
        and len(other_types) > 1
        and "number" in other_types
        and not _AXIS_NAME.fullmatch(first_column)
    ):
        ids.append(first_column)
    return tuple(name for name in table.columns if name in ids)


def suggest_columns(table: Table) -> Suggestion:
    """Suggest one or two features and a target, excluding the columns in `table.ids`.

    Parameters
    ----------
    table : Table
        The result of `read_table`.

    Returns
    -------
    Suggestion
        The column indices.

    Raises
    ------
    TableError
        If the table has no usable feature and target.
    """
    column_types = {name: column_type for name, column_type in table.kinds.items() if name not in table.ids}
    distinct_counts = {
        name: len(set(table.cells[name].unique()[:99]) - MISSING_MARKERS) for name in column_types
    }
    categorical_columns = [name for name in column_types if column_types[name] in ("category", "boolean")]
    label_columns = [name for name in categorical_columns if 2 <= distinct_counts[name] <= MAX_CLASSES]
    target_candidates = [
        name
        for name in column_types
        if name in label_columns or (column_types[name] == "number" and distinct_counts[name] > 1)
    ]
    named_targets = [name for name in target_candidates if table.roles.get(name, "").startswith("c")]
    named_targets += [
        name for pattern in _TARGET_NAMES for name in target_candidates if pattern.fullmatch(name)
    ]
    named_targets += [
        name for name in target_candidates if name.lower() == "y" and "x" not in map(str.lower, table.columns)
    ]
    last_is_label = bool(target_candidates) and (
        target_candidates[-1] in label_columns or distinct_counts[target_candidates[-1]] == 2
    )
    # Prefer features with at least three distinct values, and then numbers to dates and booleans.
    feature_candidates = [
        name for name in column_types if column_types[name] in ("number", "date", "boolean")
    ]
    feature_candidates.sort(key=lambda name: (-min(distinct_counts[name], 3), column_types[name] != "number"))
    for target in named_targets + ([] if last_is_label else label_columns) + target_candidates[::-1]:
        if features := [table.columns.index(name) for name in feature_candidates if name != target][:2]:
            return Suggestion(tuple(sorted(features)), table.columns.index(target))
    raise TableError(
        "The table needs a column of numbers as a feature, and a target: numbers, or from 2 to "
        f"{MAX_CLASSES} labels. Columns that only number or name the rows do not count."
    )


def suggest_task(table: Table, target: str | int) -> Task:
    """Suggest a task from the target's values.

    Parameters
    ----------
    table : Table
        The result of `read_table`.
    target : str or int
        The target column, by name or by index from 0.

    Returns
    -------
    {"classes", "regression"}
        "classes" for a non-numeric column, for any two distinct values, and for up to 10 repeated integers.

    Raises
    ------
    TableError
        If the column is unknown, or its numbers are invalid or ambiguous.
    """
    cells = table.get_column(target)
    if table.kinds[str(cells.name)] != "number":
        return "classes"
    values = parse_numbers(table, cells, [])
    values = np.unique(values[~np.isnan(values)])
    are_few = 2 < len(values) <= min(MAX_CLASSES, 0.75 * table.n_rows)
    are_few_integers = are_few and np.all(values == values.round())
    return "classes" if len(values) == 2 or are_few_integers else "regression"
