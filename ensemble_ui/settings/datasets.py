"""The settings that select a page's data. They persist when the user changes page."""

from dataclasses import replace
from functools import lru_cache, partial

from ensemble_core.data import (
    FORMULAS,
    MAX_POINTS,
    REAL,
    TEXTBOOK,
    TOYS,
    make_dataset,
    real_dataset,
    split_dataset,
    textbook_dataset,
)
from ensemble_core.data.wide import DIGITS
from ensemble_ui.settings.data import Data, apply_drawing, create_blank_dataset
from ensemble_ui.settings.drawing import Drawing, decode_drawing, encode_drawing, find_drawing
from ensemble_ui.settings.form import Form, Upload, UserFacingError
from ensemble_ui.settings.setting_types import Choice, EncodedSetting, Number

BLANK_TITLES = {"blank": "Your drawing", "blank-curve": "Your curve"}
TITLES = {
    id: entry.title for catalog in (TOYS, TEXTBOOK, REAL) for id, entry in catalog.items()
} | BLANK_TITLES
WIDE_TITLES = {id: formula.title for id, formula in FORMULAS.items()} | {DIGITS.id: DIGITS.title}

DATASET = Choice(
    "dataset",
    "Dataset",
    "The points that the model learns from. To open a file of your own, go to the Data page.",
    "moons",
    TITLES,
    style="pictures",
    unavailable={
        "upload": "a set that this browser has. The link was made with an uploaded file, which a link cannot "
        "carry: ask for that file, open it on the Data page, and choose the same columns"
    }
    | {
        id: f"a set that can be drawn in a plane. {title} needs all of its features, so only the page "
        "Many features offers it"
        for id, title in WIDE_TITLES.items()
    },
)
POINTS = Number(
    "points",
    "Training points",
    "How many points the model learns from. Raising it keeps the points that you have, and adds more.",
    300,
    10,
    MAX_POINTS,
    stops=(20, 30, 50, 75, 100, 150, 200, 300, 500, 750, 1000, 2000, 3000, MAX_POINTS),
    affects_runtime=True,
    is_advanced=True,
)
NOISE = Number(
    "noise",
    "Noise",
    "How far the points are moved at random from the true shape. More noise makes the task harder.",
    0.25,
    0.0,
    1.0,
    0.01,
)
LABEL_NOISE = Number(
    "label_noise",
    "Label noise",
    "The share of the points that are given a wrong class on purpose.",
    0.0,
    0.0,
    0.5,
    0.01,
    is_advanced=True,
)
ROTATION = Number(
    "rotation",
    "Rotation (degrees)",
    "Turns the points around the centre. A tree splits only along the axes, so a slanted boundary needs "
    "more splits.",
    0,
    0,
    360,
    5,
    is_advanced=True,
)
SEED = Number(
    "seed",
    "Seed",
    "The number that fixes every random choice. The same seed always gives the same points and models.",
    0,
    0,
    999_999,
    has_number_input=True,
    is_advanced=True,
)
TEST_FRACTION = Number(
    "test_share",
    "Test share",
    "The share of the rows that form the test set. The model is never trained on them.",
    0.25,
    0.05,
    0.5,
    0.05,
    is_advanced=True,
)
X_FEATURE = Choice("x1", "x-axis", "The feature on the horizontal axis.", "0", {})
Y_FEATURE = Choice(
    "x2", "y-axis", "The feature on the vertical axis. Choose Nothing to use only one feature.", "1", {}
)
DRAWING = EncodedSetting(
    "drawing", "Drawing", "Strokes drawn on the plot.", Drawing(), decode_drawing, encode_drawing
)
TABLE_ID = EncodedSetting("table", "Table", "Which uploaded table the link was made with.", "", str, str)
HOLDOUT = Choice(
    "holdout",
    "Held-out points",
    "The points on which errors are reported. A lesson's goal sets this.",
    "test",
    {"test": "Test set", "validation": "Validation set", "both": "Both"},
    is_hidden=True,
)

DATA_KEYS = frozenset(
    setting.id
    for setting in (
        DATASET,
        POINTS,
        NOISE,
        LABEL_NOISE,
        ROTATION,
        SEED,
        TEST_FRACTION,
        X_FEATURE,
        Y_FEATURE,
        DRAWING,
        TABLE_ID,
    )
)


def read_data(
    form: Form,
    dataset: str = "moons",
    points: int = 300,
    noise: float | None = None,
    allow_empty: bool = False,
) -> Data:
    """Read the data settings and return the data, in which each class has a training point.

    `dataset`, `points` and `noise` are the page's defaults. Unless `allow_empty` is set, data that is too
    small to fit raises UserFacingError.
    """
    form = form.create_section("Data")
    options = TITLES | {"upload": "Your file"} if form.upload else TITLES
    id = base = form.read_setting(replace(DATASET, default=dataset, options=options))
    if id in TOYS:
        data = read_toy_data(form, id, points, noise if id == dataset else None)
    elif id in REAL:
        data = _read_real_data(form, id)
        base = "-".join([id, *(form.setting_values[key].text for key in (X_FEATURE.id, Y_FEATURE.id))])
    elif form.upload and id == "upload":
        data = read_upload(form, form.upload)
        base = f"upload-{form.upload.id}"
    elif id in TEXTBOOK:
        code = f"textbook_dataset({id!r})"
        data = Data.from_dataset(
            textbook_dataset(id), title=TITLES[id], key=(id,), code=code, note=TEXTBOOK[id].credit
        )
    else:
        seed = form.read_setting(SEED)
        data = Data.from_dataset(
            create_blank_dataset(2 if id == "blank" else 0),
            title=TITLES[id],
            key=(id, seed),
            seed=seed,
            y_range=(0, 10),
        )

    # A drawing applies only to its base dataset, and is restored when that dataset is selected again.
    strokes = form.read_setting(replace(DRAWING, decode=partial(find_drawing, base=base))).strokes
    data = apply_drawing(data, Drawing(base, strokes))
    if data.insufficient_data_message and not allow_empty:
        raise UserFacingError(
            f"{data.insufficient_data_message} Draw more on the Data page, or pick another dataset."
        )
    return data.with_holdout(form.read_setting(HOLDOUT)) if HOLDOUT.id in form.query_params else data


def read_toy_data(form: Form, id: str, points: int, noise: float | None) -> Data:
    toy = TOYS[id]
    noise = form.read_setting(replace(NOISE, default=toy.default_noise if noise is None else noise))
    points = form.read_setting(replace(POINTS, default=points))
    label_noise = form.read_setting(LABEL_NOISE) if toy.n_classes else 0.0
    rotation = form.read_setting(ROTATION) if toy.n_features == 2 else 0
    return _make_toy_data(id, points, noise, label_noise, rotation, form.read_setting(SEED))


@lru_cache(maxsize=64)
def _make_toy_data(id: str, points: int, noise: float, label_noise: float, rotation: int, seed: int) -> Data:
    # The local names become the keyword arguments in `code`, so they must match those of `make_dataset`.
    code = f"make_dataset({id!r}, {points=}, {noise=}, {label_noise=}, {rotation=}, {seed=})"
    dataset = make_dataset(id, points, noise, label_noise, rotation, seed)
    return Data.from_dataset(
        dataset, title=TITLES[id], seed=seed, key=(code,), code=code, has_separate_test=True
    )


def _read_real_data(form: Form, id: str) -> Data:
    real = REAL[id]
    names = {str(index): name for index, name in enumerate(real.feature_names)}
    x_feature = form.read_setting(replace(X_FEATURE, default=str(real.default_features[0]), options=names))
    y_options = {index: name for index, name in names.items() if index != x_feature} | {"none": "Nothing"}
    y_default = next(str(index) for index in real.default_features[::-1] if str(index) != x_feature)
    y_feature = form.read_setting(replace(Y_FEATURE, default=y_default, options=y_options))
    features = tuple(int(index) for index in (x_feature, y_feature) if index != "none")
    test_share, seed = form.read_setting(TEST_FRACTION), form.read_setting(SEED)
    # The local names become the keyword arguments in `code`, so they must match those of `real_dataset`.
    code = f"real_dataset({id!r}, {features=}, {test_share=}, {seed=})"
    dataset = real_dataset(id, features, test_share, seed)
    return Data.from_dataset(dataset, title=real.title, seed=seed, key=(code,), code=code, note=real.credit)


def read_upload(form: Form, upload: Upload) -> Data:
    """Return the upload's plotted columns, split by the form's test fraction and seed."""
    form.read_setting(replace(TABLE_ID, default=upload.id))
    test_share, seed = form.read_setting(TEST_FRACTION), form.read_setting(SEED)
    row_count, dropped_count = len(upload.columns.y), upload.columns.left_out
    note = f"{upload.name}: {row_count:,} usable rows."
    if dropped_count:
        note += f" {dropped_count:,} left out for a gap in a chosen column."
    if row_count > MAX_POINTS:
        note += f" The pages use a seeded sample of {MAX_POINTS:,}."
    dataset = upload.dataset or split_dataset(upload.columns, test_share, seed)
    return Data.from_dataset(
        dataset, title="Your file", seed=seed, key=(upload.digest, test_share, seed), note=note
    )
