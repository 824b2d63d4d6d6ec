"""Times reading a user's table of about 10 MB, from bytes to a split dataset."""

import io
from functools import partial

import numpy as np

from benchmarks.timing import measure_min_seconds, measure_peak_megabytes
from ensemble_core.data import split_dataset
from ensemble_tables import load_table

# Row count, numeric column count, separator, decimal mark and encoding.
SHAPES = [
    (199_000, 5, ",", ".", "utf-8"),
    (199_000, 5, ";", ",", "gb18030"),
    (5_000, 240, "\t", ".", "utf-8"),
]


def create_table(
    row_count: int, column_count: int, separator: str, decimal_mark: str, encoding: str
) -> bytes:
    numbers = np.random.default_rng(0).uniform(0, 100, (row_count, column_count))
    lines = [[f"长度{i}" for i in range(column_count)] + ["类别"]]
    lines += [
        [f"{x:.4f}".replace(".", decimal_mark) for x in row] + ["是否"[int(row[0] > 50)]] for row in numbers
    ]
    return "\n".join(map(separator.join, lines)).encode(encoding)


def read_dataset(content: bytes) -> None:
    split_dataset(load_table(io.BytesIO(content), [0, 1], "类别"))


def main() -> None:
    print("| Rows | Columns | Form | MB | Seconds | Peak (MB) |\n|---|---|---|---|---|---|")
    for row_count, column_count, separator, decimal_mark, encoding in SHAPES:
        content = create_table(row_count, column_count, separator, decimal_mark, encoding)
        read_content = partial(read_dataset, content)
        seconds, megabytes = measure_min_seconds(read_content), measure_peak_megabytes(read_content)
        cells = f"{len(content) / 1e6:.1f} | {seconds:.2f} | {megabytes:.0f}"
        print(f"| {row_count:,} | {column_count + 1} | {separator!r}, {encoding} | {cells} |")


if __name__ == "__main__":
    main()
