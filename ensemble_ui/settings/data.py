"""The data of a page: a dataset with its plot bounds, and with any drawing applied."""

from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from string import ascii_uppercase
from typing import Any, Self

import numpy as np

from ensemble_core.arrays import Floats
from ensemble_core.data import MAX_CLASSES, MAX_POINTS, Dataset, Process, compute_bounds
from ensemble_core.data.dataset import draw_validation_sample
from ensemble_ui.settings.drawing import CLEAR, ERASE, ERASER_RADIUS, MOVE, Drawing

TEST_POINT_INTERVAL = 4  # on an empty canvas, every fourth point of a class is a test point


@dataclass(frozen=True, eq=False, kw_only=True)
class Data(Dataset):
    """`process` is None unless the ground truth is known and new training sets can be sampled."""

    title: str
    origin: Process | None = None  # the process that generated the points, kept after drawing on them
    seed: int = 0
    holdout: str = "test"  # which errors a page reports: "test", "validation" or "both"
    key: tuple[object, ...] = field(default_factory=lambda: (object(),))  # equal keys mean equal data
    y_range: tuple[float, float] = (0.0, 1.0)  # the plot limits of a regression target
    code: str = ""  # a Python expression that recreates this dataset, if one exists
    has_separate_test: bool = False  # True for a generated test sample, False for held-out rows
    note: str = ""  # plain text: the attribution, or which rows were dropped
    drawing: Drawing = field(default_factory=Drawing)
    pens: tuple[tuple[int, str], ...] = ()  # the classes to draw with: (a stroke's tool, its name)
    class_styles: tuple[int, ...] = ()  # for each class, the index of its colour and shape

    @classmethod
    def from_dataset(cls, dataset: Dataset, **extras: Any) -> Self:
        values = {
            dataset_field.name: getattr(dataset, dataset_field.name) for dataset_field in fields(Dataset)
        }
        if not dataset.n_classes and len(dataset.y):
            values["y_range"] = tuple(
                compute_bounds(np.concatenate([dataset.y, dataset.y_test], dtype=float)[:, None])[0]
            )
        return cls(**values | extras, origin=dataset.process)

    @property
    def is_curve(self) -> bool:
        return self.n_features == 1 and not self.n_classes

    @property
    def plot_bounds(self) -> Floats:
        """The (low, high) limits of each plotted variable: the features, and for a curve the target."""
        return np.array([self.bounds[0], self.y_range]) if self.is_curve else self.bounds

    @property
    def has_test(self) -> bool:
        return len(self.y_test) > 0

    def with_holdout(self, holdout: str) -> Self:
        """If `holdout` is "validation", the test points are removed, so no scene can show their error."""
        test_rows = slice(0 if holdout == "validation" else None)
        test: dict[str, Any] = {"X_test": self.X_test[test_rows], "y_test": self.y_test[test_rows]}
        return replace(self, holdout=holdout, key=(*self.key, holdout), **test)

    @cached_property
    def validation(self) -> tuple[Floats, np.ndarray] | None:
        """X and y for model selection, or None. Only a toy dataset can generate more points."""
        return draw_validation_sample(self.process, self.seed) if self.process else None

    @property
    def reports_validation(self) -> bool:
        return self.holdout != "test" and self.process is not None

    @property
    def is_drawable(self) -> bool:
        """False for 2-D regression, where a click gives both features but no target."""
        return bool(self.n_classes) or self.is_curve

    @property
    def insufficient_data_message(self) -> str:
        """The message that explains why no model can be fitted yet, or "" if one can."""
        if self.n_classes and len(np.unique(self.y)) < 2:
            return "A model needs training points of at least two classes."
        return "A model needs at least two training points." if len(self.y) < 2 else ""


def create_blank_dataset(n_classes: int) -> Dataset:
    """Return an empty dataset to draw on: 2-D classification, or 1-D regression if `n_classes` is 0."""
    d = 2 if n_classes else 1
    X, y = np.empty((0, d)), np.empty(0, np.intp if n_classes else float)
    features, target = (("x₁", "x₂"), "class") if n_classes else (("x",), "y")
    return Dataset(
        X, y, X, y, tuple(ascii_uppercase[:n_classes]), features, target, np.tile([0.0, 10.0], (d, 1))
    )


def apply_drawing(data: Data, drawing: Drawing) -> Data:
    """Replay the strokes, which add, move and erase training points. Only CLEAR changes the test set."""
    data = replace(data, drawing=drawing)
    if drawing.strokes:
        data = replace(_replay_strokes(data), process=None, code="", key=(*data.key, drawing))
    return drop_absent_classes(data)


def drop_absent_classes(data: Data) -> Data:
    """Drop the classes without training points and renumber the rest, because pages assume none is empty."""
    if not data.n_classes:
        return data
    unused_names = (letter for letter in ascii_uppercase if letter not in data.class_names)
    names = [*data.class_names, *unused_names][:MAX_CLASSES]
    present: list[int] = np.unique(data.y).astype(int).tolist()
    absent = [k for k in range(MAX_CLASSES) if k not in present]
    kept_classes = present if len(present) > 1 else sorted([*present, *absent][:2])
    pens = range(
        min(max(data.n_classes, kept_classes[-1] + 1) + 1, MAX_CLASSES)
    )  # The last one adds a class.
    is_kept_test_row = np.isin(data.y_test, kept_classes)
    if len(kept_classes) < data.n_classes:  # New samples from `process` would use the old class indices.
        data = replace(data, process=None, code="")
    return replace(
        data,
        y=np.searchsorted(kept_classes, data.y),
        X_test=data.X_test[is_kept_test_row],
        y_test=np.searchsorted(kept_classes, data.y_test[is_kept_test_row]),
        class_names=tuple(names[k] for k in kept_classes),
        pens=tuple((k, names[k]) for k in pens),
        class_styles=(*kept_classes, *(k for k in absent if k not in kept_classes)),
    )


def _replay_strokes(data: Data) -> Data:
    bounds = data.plot_bounds
    low, size, d = bounds[:, 0], bounds[:, 1] - bounds[:, 0], len(bounds)
    is_cleared = not len(data.y)
    drawn_counts = np.zeros(MAX_CLASSES, int)
    # Each row holds the plot coordinates, the target, and 1 if the point is held out.
    coordinates = np.column_stack([data.X, data.y]) if data.is_curve else data.X
    rows = np.column_stack([coordinates, data.y, np.zeros(len(data.y))])
    for stroke in data.drawing.strokes:
        points = stroke.points[:, :d]
        if stroke.tool == CLEAR:
            rows, is_cleared, drawn_counts = rows[:0], True, drawn_counts * 0
        elif stroke.tool == ERASE:
            rows = rows[~_is_under_eraser((rows[:, :d] - low) / size, points)]
        elif stroke.tool == MOVE and len(training := np.flatnonzero(rows[:, -1] == 0)):
            nearest = training[(((rows[training, :d] - low) / size - points[0]) ** 2).sum(axis=1).argmin()]
            rows[nearest, :d] = low + points[1] * size
            if data.is_curve:
                rows[nearest, d] = rows[nearest, 1]
        elif stroke.tool != MOVE and data.is_drawable:
            new_points = low + points * size
            target = new_points[:, 1] if data.is_curve else np.full(len(new_points), stroke.tool)
            is_held_out = is_cleared & (
                (drawn_counts[stroke.tool] + np.arange(1, len(new_points) + 1)) % TEST_POINT_INTERVAL == 0
            )
            drawn_counts[stroke.tool] += len(new_points)
            rows = np.vstack([rows, np.column_stack([new_points, target, is_held_out])])
    rows = rows[-MAX_POINTS:]
    X, y, is_test = rows[:, : data.n_features], rows[:, d].astype(data.y.dtype), rows[:, -1] == 1
    X_test, y_test = (X[is_test], y[is_test]) if is_cleared else (data.X_test, data.y_test)
    return replace(
        data,
        X=X[~is_test],
        y=y[~is_test],
        X_test=X_test,
        y_test=y_test,
        origin=None if is_cleared else data.origin,
        has_separate_test=data.has_separate_test and not is_cleared,
    )


def _is_under_eraser(coordinates: np.ndarray, centres: Floats) -> np.ndarray:
    is_erased = np.zeros(len(coordinates), bool)
    for centre in centres:
        is_erased |= ((coordinates - centre) ** 2).sum(axis=1) <= ERASER_RADIUS**2
    return is_erased
