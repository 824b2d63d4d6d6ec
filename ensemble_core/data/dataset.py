"""The `Dataset` class that every page receives, and the function that generates a toy dataset."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ensemble_core.arrays import Floats, Ints
from ensemble_core.data.process import Process
from ensemble_core.data.toys import get_toy

MAX_POINTS = 5_000
MAX_CLASSES = 10
TEST_POINTS = 500
VALIDATION_POINTS = 500


@dataclass(frozen=True, eq=False)
class Dataset:
    """Training and test points, with the metadata needed to plot them.

    Attributes
    ----------
    X : ndarray of shape (n, d)
        The training points. d is 1 or 2, except in the results of `whole_dataset` and `formula_dataset`.
    y : ndarray of shape (n,)
        Float targets for regression, or integer indices into `class_names`.
    X_test : ndarray of shape (n_test, d)
        The test points. A textbook example has none.
    y_test : ndarray of shape (n_test,)
        Their targets or class indices.
    class_names : tuple of str
        The name of each class. Empty for regression.
    feature_names : tuple of str
        The name of each column of `X`.
    target_name : str
        The name of the target.
    bounds : ndarray of shape (d, 2)
        Each feature's axis range.
    process : Process or None
        The generator of a toy dataset, which provides the true function and further samples.
    categories : mapping of int to sequence of str, or None
        The category names of each categorical feature, by feature index. That column of `X` contains indices
        into the names.
    n_classes : int
        The number of classes, or 0 for regression.
    n_features : int
        The number of features, d.
    """

    X: Floats
    y: Floats | Ints
    X_test: Floats
    y_test: Floats | Ints
    class_names: tuple[str, ...]
    feature_names: tuple[str, ...]
    target_name: str
    bounds: Floats
    process: Process | None = None
    categories: Mapping[int, Sequence[str]] | None = None

    @property
    def n_classes(self) -> int:
        """The number of classes; 0 for regression."""
        return len(self.class_names)

    @property
    def n_features(self) -> int:
        return self.X.shape[1]


def compute_bounds(X: Floats) -> Floats:
    """Compute the bounding box of the points, with a margin that is non-zero at any scale.

    Parameters
    ----------
    X : ndarray of shape (n, d)
        The points.

    Returns
    -------
    ndarray of shape (d, 2)
        Each feature's lower and upper bound.
    """
    low, high = X.min(axis=0), X.max(axis=0)
    magnitude = np.maximum(np.abs(low), np.abs(high))
    margin = 0.06 * np.where(high > low, high - low, np.where(magnitude > 0, magnitude, 10.0))
    margin = np.maximum(margin, 4 * np.spacing(magnitude))
    return np.column_stack([low - margin, high + margin])


def draw_validation_sample(process: Process, seed: int) -> tuple[Floats, Floats | Ints]:
    """Draw a validation sample that is independent of the training and test points with the same seed.

    Parameters
    ----------
    process : Process
        The generator of the toy dataset.
    seed : int
        The dataset's random seed.

    Returns
    -------
    X : ndarray of shape (500, d)
        The points.
    y : ndarray of shape (500,)
        Their targets or class indices.
    """
    return process.sample(VALIDATION_POINTS, (seed, 1, 1))


def make_dataset(
    name: str,
    points: int = 300,
    noise: float | None = None,
    label_noise: float = 0.0,
    rotation: float = 0.0,
    seed: int = 0,
) -> Dataset:
    """Generate a toy dataset.

    Parameters
    ----------
    name : str
        A key of `TOYS`. Classification: "moons", "circles", "xor", "spirals", "blobs", "checkerboard",
        "diagonal", "imbalanced", "three-spirals", "pinwheel", "ten-blobs". Regression with one feature:
        "sine", "steps", "bumps", "outliers", "chirp". Regression with two: "hills", "saddle".
    points : int, default=300
        The number of training points, from 1 to 5,000. Increasing it keeps the earlier points. With 20 or
        more, every class is present.
    noise : float, optional
        The standard deviation of Gaussian noise, added to X for classification and to y for regression. The
        default depends on `name`. "blobs", "imbalanced" and "ten-blobs" have non-zero variance at 0.
    label_noise : float, default=0.0
        The probability that a label is replaced by another class, in the test sample too.
    rotation : float, default=0.0
        The anticlockwise rotation in degrees, for datasets with two features.
    seed : int, default=0
        The random seed. With a fixed seed, `noise`, `label_noise` and `rotation` transform the same points.

    Returns
    -------
    Dataset
        The training points, 500 test points that do not depend on `points`, and the generator as `process`.

    Raises
    ------
    ValueError
        If `name` is unknown, or `points`, `noise`, `label_noise` or `rotation` is out of range.
    """
    toy = get_toy(name)
    if not 1 <= points <= MAX_POINTS:
        raise ValueError(f"points must be from 1 to {MAX_POINTS:,}, not {points}.")
    process = Process(name, toy.default_noise if noise is None else noise, label_noise, rotation)
    return Dataset(
        *process.sample(points, seed),
        *process.sample(TEST_POINTS, (seed, 1)),
        class_names=tuple("ABCDEFGHIJ"[: toy.n_classes]),
        feature_names=("x₁", "x₂") if toy.n_features == 2 else ("x",),
        target_name="class" if toy.n_classes else "y",
        bounds=process.bounds,
        process=process,
    )
