"""Write CSV downloads."""

import csv
from collections.abc import Iterable, Mapping

import pandas as pd

from ensemble_tables.cells import escape_formula


def write_csv(columns: Mapping[str, Iterable[object]]) -> bytes:
    """Serialise columns as CSV that `read_table` reads back unchanged.

    Floats have full precision, and None and NaN are empty cells. Text that a spreadsheet would evaluate as a
    formula (starting with =, +, - or @) gets a leading apostrophe, which the reader removes.

    Parameters
    ----------
    columns : mapping of str to iterable
        The values of each column, by name. All must have the same length.

    Returns
    -------
    bytes
        UTF-8 with a byte-order mark, which Excel needs to detect the encoding.
    """
    frame = pd.DataFrame(
        {escape_formula(name): list(map(escape_formula, columns[name])) for name in columns}, dtype=object
    )
    # Quote all text, so that a label is not split in locales where Excel's separator is a semicolon.
    text = frame.to_csv(index=False, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\r\n")
    return text.encode("utf-8-sig", errors="replace")
