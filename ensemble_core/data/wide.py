"""Datasets with many features: full real datasets, two synthetic benchmarks, and added noise features."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ensemble_core.arrays import Floats
from ensemble_core.data.dataset import Dataset, compute_bounds
from ensemble_core.data.real import REAL, RealSet, load_real_arrays
from ensemble_core.data.split import Columns, split_dataset

MAX_FEATURES = 100
FORMULA_TEST_ROWS = 2_000
FORMULA_FEATURES = tuple(f"x{digit}" for digit in (*"₁₂₃₄₅₆₇₈₉", "₁₀"))

DIGITS = RealSet(
    "digits",
    "Digits",
    "E. Alpaydin and C. Kaynak (1998); UCI Machine Learning Repository",
    tuple(f"pixel ({row}, {column})" for row in range(1, 9) for column in range(1, 9)),
    default_features=(43, 21),
    target_name="digit",
    class_names=tuple("0123456789"),
)
DIGITS_ROWS = 1_797


@dataclass(frozen=True)
class Formula:
    """A synthetic benchmark with ten independent features.

    Attributes
    ----------
    title : str
        The display name.
    description : str
        A short description for the user.
    credit : str
        The citation of the source.
    sample_features : callable
        Draws X from a random generator and a shape.
    truth : callable
        Maps X to E[y | x] of shape (n,), or to P(y = k | x) of shape (n, K).
    class_names : tuple of str
        The name of each class. Empty for regression.
    """

    title: str
    description: str
    credit: str
    sample_features: Callable[[np.random.Generator, tuple[int, int]], Floats]
    truth: Callable[[Floats], Floats]
    class_names: tuple[str, ...] = ()

    def sample(self, n: int, seed: tuple[int, int]) -> tuple[Floats, np.ndarray]:
        """Draw a sample. Class labels are noiseless, and regression targets have noise of variance 1.

        Parameters
        ----------
        n : int
            The number of rows. Increasing it keeps the earlier rows.
        seed : (int, int)
            The random seed.

        Returns
        -------
        X : ndarray of shape (n, 10)
            The features.
        y : ndarray of shape (n,)
            The targets or class indices.
        """
        feature_rng, noise_rng = np.random.default_rng(seed).spawn(2)
        X = self.sample_features(feature_rng, (n, len(FORMULA_FEATURES)))
        truth = self.truth(X)
        return X, truth.argmax(axis=1) if self.class_names else truth + noise_rng.standard_normal(n)


def _evaluate_nested_spheres(X: Floats) -> Floats:
    # 9.34 is the median of a sum of ten squared Gaussians, so the two classes are equally common.
    is_outside = (X[:, :10] ** 2).sum(axis=1) > 9.34
    return np.column_stack([~is_outside, is_outside]).astype(float)


def _evaluate_friedman(X: Floats) -> Floats:
    x1, x2, x3, x4, x5 = X[:, :5].T
    return 10 * np.sin(np.pi * x1 * x2) + 20 * (x3 - 0.5) ** 2 + 10 * x4 + 5 * x5


FORMULAS = {
    "hastie": Formula(
        "Hastie 10.2",
        "Ten Gaussian features. A row is “outside” if the sum of their squares is above 9.34.",
        "T. Hastie, R. Tibshirani and J. Friedman, The Elements of Statistical Learning, equation 10.2",
        np.random.Generator.standard_normal,
        _evaluate_nested_spheres,
        ("inside", "outside"),
    ),
    "friedman": Formula(
        "Friedman 1",
        "y = 10 sin(π x₁ x₂) + 20 (x₃ − 0.5)² + 10 x₄ + 5 x₅ + noise of variance 1. "
        "The features x₆ to x₁₀ play no part.",
        "J. Friedman (1991), Multivariate Adaptive Regression Splines",
        np.random.Generator.random,
        _evaluate_friedman,
    ),
}


def formula_dataset(id: str, rows: int = 500, seed: int = 0) -> Dataset:
    """Generate a synthetic benchmark with ten features.

    Parameters
    ----------
    id : {"hastie", "friedman"}
        Hastie 10.2 (two classes) or Friedman 1 (regression).
    rows : int, default=500
        The number of training rows. Increasing it keeps the earlier rows.
    seed : int, default=0
        The random seed.

    Returns
    -------
    Dataset
        The training rows, and 2,000 test rows that do not depend on `rows`.

    Raises
    ------
    ValueError
        If `id` is unknown.
    """
    if id not in FORMULAS:
        raise ValueError(f"id must be one of {', '.join(FORMULAS)}, not {id!r}.")
    formula = FORMULAS[id]
    (X, y), test = formula.sample(rows, (seed, 0)), formula.sample(FORMULA_TEST_ROWS, (seed, 1))
    target_name = "class" if formula.class_names else "y"
    return Dataset(X, y, *test, formula.class_names, FORMULA_FEATURES, target_name, compute_bounds(X))


def whole_dataset(id: str, test_share: float = 0.25, seed: int = 0) -> Dataset:
    """Load all features of a real dataset, with the same split as `real_dataset`.

    Parameters
    ----------
    id : {"iris", "wine", "breast-cancer", "diabetes", "digits"}
        The dataset.
    test_share : float, default=0.25
        The fraction of rows in the test set.
    seed : int, default=0
        The random seed of the split.

    Returns
    -------
    Dataset
        The training and test rows.

    Raises
    ------
    ValueError
        If `id` is unknown, or `test_share` is outside [0, 1).
    """
    real_sets = REAL | {DIGITS.id: DIGITS}
    if id not in real_sets:
        raise ValueError(f"id must be one of {', '.join(real_sets)}, not {id!r}.")
    real_set = real_sets[id]
    columns = Columns(
        *load_real_arrays(id), real_set.feature_names, real_set.target_name, real_set.class_names
    )
    return split_columns(columns, test_share, seed)


def split_columns(columns: Columns, test_share: float, seed: int = 0) -> Dataset:
    """Split the rows as `split_dataset` does, for any number of features.

    Parameters
    ----------
    columns : Columns
        The rows.
    test_share : float
        The fraction of rows in the test set.
    seed : int, default=0
        The random seed.

    Returns
    -------
    Dataset
        The training and test rows.

    Raises
    ------
    ValueError
        If `test_share` is outside [0, 1).
    """
    row_indices = replace(columns, X=np.arange(len(columns.y), dtype=float)[:, None])
    split = split_dataset(row_indices, test_share, seed)
    X, X_test = (columns.X[rows[:, 0].astype(np.intp)] for rows in (split.X, split.X_test))
    return replace(split, X=X, X_test=X_test, bounds=compute_bounds(X))


def append_features[D: Dataset](dataset: D, names: tuple[str, ...], train: Floats, test: Floats) -> D:
    """Append feature columns to a dataset.

    Parameters
    ----------
    dataset : Dataset
        The dataset, which is not modified.
    names : tuple of str
        The names of the new features.
    train, test : ndarray
        Their values in the training rows and in the test rows, with one column for each name.

    Returns
    -------
    Dataset
        A copy of the same type, with the new columns last.
    """
    return replace(
        dataset,
        X=np.column_stack([dataset.X, train]),
        X_test=np.column_stack([dataset.X_test, test]),
        feature_names=dataset.feature_names + names,
        bounds=np.vstack([dataset.bounds, compute_bounds(train)]),
    )


def draw_noise_features(n: int, count: int, seed: tuple[int, ...]) -> Floats:
    """Draw uninformative standard normal features. Increasing `n` or `count` keeps the earlier values.

    Parameters
    ----------
    n : int
        The number of rows.
    count : int
        The number of features, at most `MAX_FEATURES`.
    seed : tuple of int
        The random seed.

    Returns
    -------
    ndarray of shape (n, count)
        The features.
    """
    return np.random.default_rng(seed).standard_normal((n, MAX_FEATURES))[:, :count]
