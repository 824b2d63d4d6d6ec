"""The parsed `Table`, and the reader's options, limits and exceptions."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any, NamedTuple, TypedDict

import pandas as pd

MAX_ROWS = 200_000
MAX_COLUMNS = 2_000
MAX_CELLS = 6_000_000


class Options(TypedDict, total=False):
    """The keyword arguments of `load_table` and `read_table`, as JSON-serialisable values.

    None selects automatic detection. Rows are numbered from 1, as in a spreadsheet.

    Attributes
    ----------
    header_row : int
        The header's row number, or 0 for no header.
    separator : str
        One character. One space matches any run of blanks, and two spaces match a run of two or more.
    decimal : {".", ","}
        The decimal mark of ambiguous numbers such as 1,234. It does not affect a column that has only one
        interpretation, such as 1.5.
    encoding : str
        A Python codec, such as "cp1252".
    skip_rows : list of int
        Additional rows to skip.
    keep_rows : list of int
        Rows that the reader must not skip.
    skip_totals : bool
        Whether to skip a possible total: a row named like Total or Mean whose numbers do not match, or a last
        row with another name that sums the other rows.
    marks_are_gaps : bool
        Whether NA among codes such as EU, or a dash among text labels, is a missing value.
    merge_case : bool
        Whether labels that differ only in case, such as AA and Aa, are one class.
    day_first : bool
        Whether the day precedes the month in dates such as 01/02/2024.
    """

    header_row: int | None
    separator: str | None
    decimal: str | None
    encoding: str | None
    skip_rows: list[int] | None
    keep_rows: list[int] | None
    skip_totals: bool | None
    marks_are_gaps: bool | None
    merge_case: bool | None
    day_first: bool | None


class TableError(ValueError):
    """Raised if a table cannot be used. The message is plain text that names the cause and the fix."""


class AmbiguousTableError(TableError):
    """Raised if a file has two interpretations. The message names the option that selects one.

    Parameters
    ----------
    question : str
        The question for the user.
    option : str
        The key of `Options` that resolves the ambiguity.
    values : dict
        The option's value for the label of each answer.

    Attributes
    ----------
    question : str
        The question, without the option's name.
    readings : dict of str to dict
        For the label of each answer, the keyword arguments that select it.
    """

    def __init__(self, question: str, option: str, values: dict[str, Any]) -> None:
        super().__init__(question, option, values)  # Unpickling calls __init__ with these arguments.
        self.question = question
        self.readings = {label: {option: value} for label, value in values.items()}

    def __str__(self) -> str:
        question, option, values = self.args
        choices = [f"{option}={value!r} for {quote_text(label)}" for label, value in values.items()]
        return f"{question} Pass {', or '.join(choices)}."


class SkippedRow(NamedTuple):
    """A row that the reader excluded from the data.

    Attributes
    ----------
    number : int
        The row number, from 1.
    text : str
        The row's non-empty cells, truncated to 200 characters.
    reason : str
        A sentence that states why it was skipped.
    """

    number: int
    text: str
    reason: str


@dataclass(eq=False)
class Table:
    """The text of a table's cells, and how the file was parsed, as `read_table` returns them.

    Attributes
    ----------
    options : Options
        The options passed to `read_table`.
    cells : pandas.DataFrame
        The data cells as strings, indexed by row number from 1. pandas stores each column in one Arrow
        buffer, which makes pickling fast.
    kinds : dict of str to str
        Each column's type: "number", "boolean", "date", "category" or "empty".
    ids : tuple of str
        The names of the columns that only name or number the rows.
    roles : dict of str to str
        Each column's role in an Orange file, such as "class" or "meta".
    format : {"text", "arff", "workbook"}
        The detected format.
    sheet : str
        The name of the sheet. Empty for text.
    encoding, separator : str
        The encoding and the separator. Empty for a workbook.
    decimal : str
        The decimal mark. Empty if neither an option nor the numbers determine it.
    header_row : int
        The header's row number, or 0 if there is none.
    skipped : list of SkippedRow
        The `number`, `text` and `reason` of each skipped row.
    notes : tuple of str
        Messages that state what was skipped or reinterpreted.
    ambiguity : AmbiguousTableError or None
        An unresolved ambiguity about the rows. If set, `cells` has one interpretation, and `get_column`
        raises this error.
    columns : tuple of str
        The column names.
    n_rows : int
        The number of data rows.
    """

    options: Options
    cells: pd.DataFrame = field(default_factory=pd.DataFrame, repr=False)
    kinds: dict[str, str] = field(default_factory=dict)
    ids: tuple[str, ...] = ()
    roles: dict[str, str] = field(default_factory=dict)
    format: str = "text"
    sheet: str = ""
    encoding: str = ""
    separator: str = ""
    decimal: str = ""
    header_row: int = 0
    skipped: list[SkippedRow] = field(default_factory=list)
    notes: tuple[str, ...] = ()
    ambiguity: AmbiguousTableError | None = None

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(self.kinds)

    @property
    def n_rows(self) -> int:
        return len(self.cells)

    def get_preview(self, row_count: int = 10) -> dict[str, list[str]]:
        """Get the first data rows.

        Parameters
        ----------
        row_count : int, default=10
            The number of rows.

        Returns
        -------
        dict of str to list of str
            The cells of each column, by name.
        """
        return {str(name): cells.tolist() for name, cells in self.cells.head(row_count).items()}

    def get_column(self, column: str | int) -> pd.Series:
        """Get the cells of one column.

        Parameters
        ----------
        column : str or int
            The column's name (case-insensitive, with or without the unit), or its index from 0.

        Returns
        -------
        pandas.Series
            The cells as strings, indexed by row number.

        Raises
        ------
        AmbiguousTableError
            If `ambiguity` is set.
        TableError
            If `column` does not identify exactly one column.
        """
        if self.ambiguity:
            raise AmbiguousTableError(*self.ambiguity.args)
        names = self.columns
        if isinstance(column, Integral):
            if 0 <= int(column) < len(names):
                return self.cells[names[int(column)]]
            raise TableError(f"There is no column {column}. Positions run from 0 to {len(names) - 1}.")
        normalized_name = " ".join(str(column).split()).casefold()
        # NumPy writes "# " before the first name of a header.
        matches = [name for name in names if name.casefold() in (normalized_name, f"# {normalized_name}")]
        matches = matches or [name for name in names if name.casefold().startswith(f"{normalized_name} (")]
        if column in names or len(matches) == 1:
            return self.cells[column if column in names else matches[0]]
        raise TableError(f"There is no column {quote_text(column)}. Choose from {format_list(names, 15)}.")


def check_size(row_count: int = 0, column_count: int = 0, cell_count: int = 0) -> None:
    if row_count > MAX_ROWS:
        raise TableError(f"The table has more than {MAX_ROWS:,} rows. Keep a sample of them.")
    if column_count > MAX_COLUMNS:
        raise TableError(f"The table has more than {MAX_COLUMNS:,} columns. Keep those that you need.")
    if cell_count > MAX_CELLS:
        advice = "Delete the cells far from the table, and the columns that you do not need."
        raise TableError(f"The file spans more than {MAX_CELLS:,} cells. {advice}")


def quote_text(text: object) -> str:
    """Return `text` in quotation marks, truncated to 60 characters, for use in a message."""
    text = " ".join(str(text)[:200].split())
    return f"“{text if len(text) <= 60 else text[:59] + '…'}”"


def format_list(items: Sequence[object], max_items: int = 5) -> str:
    """Format the first `max_items` items, followed by the number of remaining items, for a message."""
    visible_text = ", ".join(
        quote_text(item) if isinstance(item, str) else str(item) for item in items[:max_items]
    )
    return visible_text if len(items) <= max_items else f"{visible_text} and {len(items) - max_items:,} more"


def format_row_numbers(row_numbers: Sequence[int]) -> str:
    return f"{'row' if len(row_numbers) == 1 else 'rows'} {format_list(row_numbers)}"
