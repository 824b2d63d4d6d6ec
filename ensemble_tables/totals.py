"""Detect rows of totals and statistics. Besides a name such as Total or Max, the numbers must match."""

from contextlib import suppress

import numpy as np
import pandas as pd

from ensemble_tables.cells import is_number
from ensemble_tables.table import AmbiguousTableError, Table, TableError, quote_text
from ensemble_tables.values import parse_numbers

_TOTAL_NAME = r"(grand |sub-?)?totals?|sum|summe|gesamt|合计|总计|小计"
# Maps each DataFrame method to a pattern for its names in a file.
_STATISTIC_NAMES = {"mean": "mean|average|avg|mittelwert|平均值?", "std": r"sd|std|st\w*\.? ?dev\w*|标准差"}
_STATISTIC_NAMES |= {name: f"{name}(imum|iance)?" for name in ("median", "min", "max", "count", "var", "sem")}


def find_totals(table: Table) -> list[int]:
    """Return the numbers of the summary rows to skip. Set `table.ambiguity` if a row is ambiguous."""
    cells, first_column = table.cells, table.cells.iloc[:, 0]
    is_first_occurrence = ~first_column.duplicated()
    is_total = _match_row_names(cells, rf"(.* )?({_TOTAL_NAME})( .*)?|all|overall")
    is_statistic = _match_row_names(cells, "|".join(_STATISTIC_NAMES.values()))
    # Statistics are contiguous at the end of the table. A name that also occurs earlier is a label.
    is_statistic &= (is_total | is_statistic)[::-1].cummin() & is_first_occurrence
    # A last row that sums the other rows may be a total, regardless of its name.
    is_last = (cells.index == cells.index[-1]) & is_first_occurrence & (not is_number(first_column.iloc[-1]))
    if not (is_total | is_statistic | is_last).any():
        return []
    numbers = pd.DataFrame(index=cells.index)
    for name in [name for name, column_type in table.kinds.items() if column_type == "number"][:6]:
        with suppress(TableError):
            numbers[name] = parse_numbers(table, cells[name], [])

    is_confirmed = _match_sums(numbers, is_total)
    # If fewer than half of the named rows match, the name is a label and the matches are coincidental.
    is_confirmed &= 2 * is_confirmed.sum() >= is_total.sum()
    data = numbers[~is_confirmed & ~is_statistic]
    for statistic, name in _STATISTIC_NAMES.items() if len(data) > 1 and is_statistic.any() else []:
        row_values = numbers[is_statistic & _match_row_names(cells, name)]
        error = (row_values - getattr(data, statistic)()).abs()
        # The file may have rounded the statistic to any number of decimals.
        is_match = np.any(
            [
                (row_values.round(decimals) == row_values) & (error <= 0.501 / 10**decimals)
                for decimals in range(7)
            ],
            axis=0,
        )
        match_counts = (is_match | (error < 1e-7)).sum(axis=1)
        is_confirmed[row_values.index] = row_values.count(axis=1) < 2 * match_counts
    # In a numeric or date column, the name of a total or statistic cannot be data.
    other_cells = first_column[~is_total & ~is_statistic][:99].tolist()
    is_mostly_numeric = 2 * sum(map(is_number, other_cells)) > len(other_cells)
    if table.kinds[str(first_column.name)] == "date" or is_mostly_numeric:
        is_confirmed |= (is_total | is_statistic) & first_column.str.match(r"[^\d+.,-]")
    is_summary = _match_row_names(cells, _STATISTIC_NAMES["mean"]) | is_confirmed[is_statistic].any()
    is_candidate = _match_row_names(cells, _TOTAL_NAME) | (is_statistic & is_summary)
    is_candidate |= _match_sums(numbers, is_last) & (numbers.shape[1] > 1 and len(cells) > 3)

    skip_totals = table.options.get("skip_totals")
    ambiguous_rows = cells.index[is_candidate & ~is_confirmed].difference(
        table.options.get("keep_rows") or []
    )
    if skip_totals is None and len(ambiguous_rows) and not table.ambiguity:
        row_text = quote_text(", ".join(cells.loc[ambiguous_rows[0]]))
        question = f"Row {ambiguous_rows[0]} is {row_text}. Are such rows totals?"
        readings = {"They are totals": True, "They are data": False}
        table.ambiguity = AmbiguousTableError(question, "skip_totals", readings)
    return cells.index[is_confirmed | is_candidate if skip_totals else is_confirmed].tolist()


def _match_row_names(cells: pd.DataFrame, pattern: str) -> pd.Series:
    """Return a mask of the rows in which one of the first three cells matches `pattern`."""
    return (
        cells.iloc[:, :3]
        .apply(lambda column: column.str.fullmatch(f"({pattern})[.:]?", case=False))
        .any(axis=1)
    )


def _match_sums(numbers: pd.DataFrame, is_total: pd.Series) -> pd.Series:
    """Return a mask of the `is_total` rows in which most numbers equal the subtotal or the cumulative sum."""
    cumulative_sums = numbers.mask(is_total, axis=0).fillna(0).cumsum()[is_total]
    row_values = numbers[is_total].replace(0, np.nan)
    group_sums = cumulative_sums - cumulative_sums.shift(fill_value=0)
    is_match = np.isclose(row_values, cumulative_sums, 1e-3, 0) | np.isclose(row_values, group_sums, 1e-3, 0)
    return (row_values.count(axis=1) < 2 * is_match.sum(axis=1)).reindex(numbers.index, fill_value=False)
