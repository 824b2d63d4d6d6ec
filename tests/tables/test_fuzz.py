import random

import numpy as np

from ensemble_core.data import split_dataset
from ensemble_tables import TableError, read_table, select_columns, suggest_columns

FRAGMENTS = [
    *",;\t |\n\r\"'#.-+%$=\0\ufeff\xa0²٣５，好",
    *[
        "",
        "NA",
        "None",
        "1",
        "0",
        "2019",
        "1,234",
        "1.234",
        "1e999",
        "inf",
        "9" * 30,
        "Total",
        "cm",
        "Mean",
        "TRUE",
        "1/2/24",
        "@data",
        "# ",
        "---",
    ],
]


def generate_corrupted_file(rng):
    rows = [["id", "x", "y", "kind"]] * rng.randrange(2)
    rows += [[str(i), f"{rng.gauss():.3f}", str(i % 3), rng.choice("ab")] for i in range(rng.randrange(8))]
    separator, replacement_probability = rng.choice(",;\t "), rng.choice([0, 0.1, 0.6])
    lines = [
        separator.join(
            rng.choice(FRAGMENTS) if rng.random() < replacement_probability else cell for cell in row
        )
        for row in rows
    ]
    text = "\n".join(lines)
    for _ in range(rng.randrange(4)):
        index = rng.randrange(len(text) + 1)
        text = text[:index] + rng.choice(FRAGMENTS) + text[index + rng.randrange(4) :]
    data = text.encode(rng.choice(["utf-8", "utf-8", "utf-16", "gb18030"]))
    return data if rng.random() < 0.9 else data[: rng.randrange(40)] + rng.randbytes(5)


def is_usable(data, rng):
    try:
        table = read_table(data)
        assert len(table.get_preview()) == len(table.columns)
        suggestion = suggest_columns(table)
        columns = select_columns(table, suggestion.features, suggestion.target, rng.choice([None, "classes"]))
    except TableError as error:
        assert str(error).endswith(".") and len(str(error)) < 400
        return False
    dataset = split_dataset(columns)
    assert len(dataset.y) + len(dataset.y_test) + columns.left_out == table.n_rows
    assert np.isfinite(dataset.bounds).all() and np.isfinite(dataset.y).all()
    assert not dataset.n_classes or set(dataset.y) == set(range(dataset.n_classes))
    return True


def test_corrupted_files_give_valid_dataset_or_table_error():
    rng = random.Random(0)
    assert 40 < sum(is_usable(generate_corrupted_file(rng), rng) for _ in range(400)) < 330
