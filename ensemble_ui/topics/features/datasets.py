"""The settings that select the dataset of the Many features page."""

from dataclasses import replace
from functools import lru_cache

from ensemble_core.data import (
    FORMULAS,
    MAX_POINTS,
    REAL,
    TOYS,
    formula_dataset,
    whole_dataset,
)
from ensemble_core.data.wide import DIGITS, DIGITS_ROWS, MAX_FEATURES, split_columns
from ensemble_tables.table import format_list
from ensemble_ui.settings.data import Data, drop_absent_classes
from ensemble_ui.settings.datasets import (
    DATASET,
    POINTS,
    SEED,
    TABLE_ID,
    TEST_FRACTION,
    TITLES,
    WIDE_TITLES,
    read_toy_data,
)
from ensemble_ui.settings.form import AllColumns, Form, Upload, UserFacingError
from ensemble_ui.settings.setting_types import Number, Toggle
from ensemble_ui.topics.features.source import Source

MIN_ROWS = 20
DATASET_TITLES = WIDE_TITLES | {id: TITLES[id] for id in (*REAL, *TOYS)}
TABLE_DATASET = replace(
    DATASET,
    help="The table to learn from. This page fits all of its columns. Open your own on the Data page.",
    unavailable={"upload": DATASET.unavailable["upload"]}
    | {
        id: f"a set that this page offers. “{title}” is for the pages that draw points in a plane"
        for id, title in TITLES.items()
        if id not in DATASET_TITLES
    },
)
# The id differs from that of POINTS, so the value does not carry over to the toy datasets of other pages.
TRAINING_ROWS = replace(
    POINTS,
    id="rows",
    label="Training rows",
    help="Raising it keeps the rows that you have and adds more.",
    default=500,
    low=50,
    stops=(50, 100, 200, 300, 500, 750, 1000, 2000, 3000, MAX_POINTS),
)
DIGIT_ROWS = replace(
    TRAINING_ROWS,
    help=f"How many of the {DIGITS_ROWS:,} images to train on. The others are the test set.",
    default=300,
    high=1500,
    stops=(50, 100, 200, 300, 600, 900, 1200, 1500),
)
NOISE_FEATURES = Number(
    "noise_features",
    "Noise features",
    "Adds columns of random numbers, which tell nothing about the target.",
    0,
    0,
    MAX_FEATURES,
    affects_runtime=True,
)
USE_ID_COLUMNS = Toggle(
    "ids",
    "Use the id columns",
    "An id only names or numbers a row. If the table is sorted by its target, an id gives the answer away, "
    "and the test error is then too good to be true.",
    False,
)


def read_source(form: Form, default_dataset: str) -> Source:
    form = form.create_section("Data")
    options = DATASET_TITLES | {"upload": "Your file"} if form.upload else DATASET_TITLES
    dataset_id = form.read_setting(replace(TABLE_DATASET, default=default_dataset, options=options))
    if form.upload and dataset_id == "upload":
        return _read_upload_source(form, form.upload)
    if dataset_id in TOYS:
        source = Source(
            drop_absent_classes(read_toy_data(form, dataset_id, 300, None)), (TOYS[dataset_id].description,)
        )
    elif dataset_id in FORMULAS:
        source = _generate_formula_source(
            dataset_id, form.read_setting(TRAINING_ROWS), form.read_setting(SEED)
        )
    else:
        test_fraction = (
            1 - form.read_setting(DIGIT_ROWS) / DIGITS_ROWS
            if dataset_id == DIGITS.id
            else form.read_setting(TEST_FRACTION)
        )
        source = _load_real_source(dataset_id, test_fraction, form.read_setting(SEED))
    low, high = max(2 - source.n_features, 0), MAX_FEATURES - source.n_features
    stops = tuple(n for n in (0, 1, 2, 3, 5, 8, 12, 20, 30, 50, high) if low <= n <= high)
    noise_feature_count = form.read_setting(
        replace(NOISE_FEATURES, default=8 if dataset_id in TOYS else 0, low=low, high=high, stops=stops)
    )
    return replace(source, noise_feature_count=noise_feature_count)


@lru_cache(maxsize=8)
def _generate_formula_source(dataset_id: str, rows: int, seed: int) -> Source:
    code, formula = f"formula_dataset({dataset_id!r}, {rows=}, {seed=})", FORMULAS[dataset_id]
    data = Data.from_dataset(
        formula_dataset(dataset_id, rows, seed), title=formula.title, seed=seed, key=(code,), code=code
    )
    return Source(data, (formula.description, f"Source: {formula.credit}."), formula_id=dataset_id)


@lru_cache(maxsize=8)
def _load_real_source(dataset_id: str, test_share: float, seed: int) -> Source:
    code = f"whole_dataset({dataset_id!r}, {test_share=}, {seed=})"
    real_dataset = REAL.get(dataset_id, DIGITS)
    data = Data.from_dataset(
        whole_dataset(dataset_id, test_share, seed),
        title=real_dataset.title,
        seed=seed,
        key=(code,),
        code=code,
    )
    return Source(data, (f"Source: {real_dataset.credit}.",))


def _read_upload_source(form: Form, upload: Upload) -> Source:
    form.read_setting(replace(TABLE_ID, default=upload.id))
    table = upload.all_columns or AllColumns(upload.columns)
    columns, notes = table.columns, list(table.columns.notes)
    uses_ids = bool(table.id_columns) and form.read_setting(USE_ID_COLUMNS)
    test_fraction, seed = form.read_setting(TEST_FRACTION), form.read_setting(SEED)
    feature_indices = [
        j for j, name in enumerate(columns.feature_names) if uses_ids or name not in table.id_columns
    ]
    row_count = len(columns.y) + (len(upload.dataset.y_test) if upload.dataset else 0)
    if len(feature_indices) < 2 or row_count < MIN_ROWS:
        raise UserFacingError(
            f"This page needs at least 2 features and {MIN_ROWS} rows, but your table has "
            f"{len(feature_indices)} and {row_count:,}. {' '.join(notes)} Pick another dataset, or open "
            "another table on the Data page."
        )
    if table.id_columns and not uses_ids:
        notes.append(
            f"Columns that only name or number the rows were left out: {format_list(table.id_columns, 8)}."
        )
    names = tuple(columns.feature_names[j] for j in feature_indices)
    dataset = upload.dataset or replace(
        split_columns(
            replace(columns, X=columns.X[:, feature_indices], feature_names=names), test_fraction, seed
        ),
        categories={j: table.categories[name] for j, name in enumerate(names) if name in table.categories},
    )
    data = Data.from_dataset(
        dataset, title="Your file", seed=seed, key=(upload.digest, uses_ids, test_fraction, seed)
    )
    return Source(data, tuple(notes), is_upload=True)
