"""Reading all the columns of a user's table. This runs in a worker, once for each upload."""

from collections.abc import Sequence
from dataclasses import replace
from typing import cast

import numpy as np
import pandas as pd

from ensemble_core.arrays import Floats
from ensemble_core.data import MAX_CLASSES, MAX_POINTS, Columns
from ensemble_core.data.wide import MAX_FEATURES
from ensemble_tables import (
    AmbiguousTableError,
    Options,
    Table,
    TableError,
    Task,
    read_labels,
    read_numbers,
    select_columns,
)
from ensemble_tables.cells import MISSING_MARKERS, is_text
from ensemble_tables.table import format_list, quote_text
from ensemble_ui.settings.form import AllColumns

MAX_ID_COLUMNS = 5
MAX_NOTES = 12


def read_all_columns(table: Table, target: str, task: Task) -> AllColumns:
    """Read all feature columns. An unreadable column is omitted with a note, and raises no `TableError`."""
    notes: list[str] = []
    cells = table.cells[~table.cells[target].isin(MISSING_MARKERS)]
    if len(cells) > MAX_POINTS:
        notes.append(f"The limit is {MAX_POINTS:,} rows, so a random sample of your {len(cells):,} is used.")
    if missing_count := table.n_rows - len(cells):
        notes.append(f"Rows with no value for {quote_text(target)} were left out: {missing_count:,}.")
    table = replace(table, cells=cells.sample(min(len(cells), MAX_POINTS), random_state=0).sort_index())
    try:
        target_columns = _read_target(table, target, task)
    except TableError as error:
        return AllColumns(Columns(np.empty((0, 0)), np.empty(0), (), target, (), notes=(*notes, str(error))))
    table = replace(table, cells=table.cells.iloc[target_columns.X[:, 0].astype(np.intp)])

    non_target_names = [name for name in table.columns if name != target]
    ids = [name for name in non_target_names if name in table.ids][:MAX_ID_COLUMNS]
    features = [name for name in non_target_names if name not in table.ids and table.kinds[name] != "empty"]
    if excess_features := features[MAX_FEATURES:]:
        notes.append(
            f"The limit is {MAX_FEATURES} features, so the later ones were left out: "
            f"{format_list(excess_features)}."
        )
    values_by_name, categories, column_notes = {}, {}, list[str]()
    for name in sorted([*features[:MAX_FEATURES], *ids], key=non_target_names.index):
        try:
            if _is_categorical(table, name):
                values_by_name[name], categories[name] = _encode_categories(table, name, column_notes)
            else:
                values_by_name[name] = read_numbers(table, name, column_notes)
        except AmbiguousTableError as error:
            advice = "To answer, choose it as the x-axis on the Data page."
            notes.append(f"{quote_text(name)} was left out. {error.question} {advice}")
        except TableError as error:
            notes.append(f"{quote_text(name)} was left out. {error}")
    notes += column_notes
    if len(notes) > MAX_NOTES:
        notes[MAX_NOTES:] = [f"Notes of this kind that are not shown: {len(notes) - MAX_NOTES}."]
    X = np.array(list(values_by_name.values())).reshape(len(values_by_name), table.n_rows).T
    columns = replace(target_columns, X=X, feature_names=tuple(values_by_name), notes=tuple(notes))
    return AllColumns(columns, categories, tuple(name for name in ids if name in values_by_name))


def has_only_categories(table: Table, target: str) -> bool:
    """Return whether all non-empty feature columns are categorical, so that none can be an axis."""
    column_types = {
        column_type for name, column_type in table.kinds.items() if name not in (*table.ids, target)
    }
    return column_types - {"empty"} == {"category"}


def encode_category_columns(table: Table, names: Sequence[str]) -> tuple[Table, tuple[str, ...]]:
    """Return `table` with integer codes in the categorical columns among `names`, and a note for each."""
    notes = []
    for name in (name for name in names if table.kinds.get(name) == "category"):
        codes, categories = _encode_categories(table, name, [])
        table = _assign_integer_column(table, name, codes)
        notes.append(
            f"To plot {quote_text(name)}, its categories were numbered from 0: {format_list(categories, 8)}."
        )
    return table, tuple(notes)


def _is_categorical(table: Table, name: str) -> bool:
    """Return whether column `name` is categorical.

    A numeric column is, if it has at most `MAX_CLASSES` values and repeats a text such as "5 or more".
    """
    if table.kinds[name] != "number":
        return table.kinds[name] == "category"
    counts = table.cells[name].value_counts()
    return len(counts) <= MAX_CLASSES and any(is_text(str(cell)) for cell in counts.index[counts > 1])


def _read_target(table: Table, target: str, task: Task) -> Columns:
    """Read `target` as the other pages do. The only feature is the index of each row that has a target."""
    index_column = f"place of {target}"
    return select_columns(
        _assign_integer_column(table, index_column, np.arange(table.n_rows, dtype=float)),
        index_column,
        target,
        task,
    )


def _assign_integer_column(table: Table, name: str, values: Floats) -> Table:
    cells = table.cells.copy(deep=False)
    cells[name] = pd.Series(values, cells.index).astype("Int64").astype(str).fillna("")
    return replace(table, cells=cells, kinds=table.kinds | {name: "number"})


def _encode_categories(table: Table, name: str, notes: list[str]) -> tuple[Floats, list[str]]:
    """Return each cell's index in the sorted categories (NaN if missing), and the categories."""
    try:
        labels = read_labels(table, name, notes)
    except AmbiguousTableError as error:
        # A marker such as “-” gets its own code whether it is a label or a missing value, so the user
        # need not resolve the ambiguity.
        literal_options = next(iter(error.readings.values()))
        return _encode_categories(
            replace(table, options=cast(Options, table.options | literal_options)), name, notes
        )
    categories = sorted(set(labels) - {None}, key=lambda label: (label.casefold(), label))
    codes = {label: float(code) for code, label in enumerate(categories)}
    return np.array([codes.get(label, np.nan) for label in labels]), categories
