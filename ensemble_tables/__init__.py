"""Read user-supplied tables and write CSV downloads. `reader.read_table` runs the parsing steps."""

# ruff: noqa: F401
from ensemble_tables.reader import MAX_BYTES, list_sheet_names, load_table, read_table, select_columns
from ensemble_tables.suggestions import Suggestion, Task, suggest_columns, suggest_task
from ensemble_tables.table import MAX_ROWS, AmbiguousTableError, Options, Table, TableError
from ensemble_tables.values import read_labels, read_numbers
from ensemble_tables.workbook import MAX_UNPACKED_BYTES
from ensemble_tables.writer import write_csv
