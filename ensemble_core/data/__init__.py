"""Datasets: synthetic (toy) datasets, textbook examples, real datasets and user-supplied tables."""

from ensemble_core.data.dataset import MAX_CLASSES, MAX_POINTS, Dataset, compute_bounds, make_dataset
from ensemble_core.data.process import Process
from ensemble_core.data.real import REAL, RealSet, real_dataset
from ensemble_core.data.split import Columns, split_dataset
from ensemble_core.data.textbook import TEXTBOOK, TextbookExample, textbook_dataset
from ensemble_core.data.toys import TOYS, Toy
from ensemble_core.data.wide import FORMULAS, formula_dataset, whole_dataset

# The table reader loads on first use, because most programs that fit a model never read a file.
lazy from ensemble_tables import (
    MAX_BYTES,
    MAX_ROWS,
    MAX_UNPACKED_BYTES,
    AmbiguousTableError,
    Suggestion,
    Table,
    TableError,
    Task,
    list_sheet_names,
    load_table,
    read_table,
    select_columns,
    suggest_columns,
    suggest_task,
    write_csv,
)

__all__ = [
    "FORMULAS",
    "MAX_BYTES",
    "MAX_CLASSES",
    "MAX_POINTS",
    "MAX_ROWS",
    "MAX_UNPACKED_BYTES",
    "REAL",
    "TEXTBOOK",
    "TOYS",
    "AmbiguousTableError",
    "Columns",
    "Dataset",
    "Process",
    "RealSet",
    "Suggestion",
    "Table",
    "TableError",
    "Task",
    "TextbookExample",
    "Toy",
    "compute_bounds",
    "formula_dataset",
    "list_sheet_names",
    "load_table",
    "make_dataset",
    "read_table",
    "real_dataset",
    "select_columns",
    "split_dataset",
    "suggest_columns",
    "suggest_task",
    "textbook_dataset",
    "whole_dataset",
    "write_csv",
]
