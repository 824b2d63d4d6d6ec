"""The selected columns of a table, and their seeded split into training and test points."""

from dataclasses import dataclass

import numpy as np

from ensemble_core.arrays import Floats, Ints
from ensemble_core.data.dataset import MAX_POINTS, Dataset, compute_bounds


@dataclass(frozen=True, eq=False)
class Columns:
    """The complete rows of the selected columns of a table, as `load_table` returns them.

    Attributes
    ----------
    X : ndarray of shape (n, d)
        The features.
    y : ndarray of shape (n,)
        The targets or labels, as the numbers or strings in the source.
    feature_names : tuple of str
        The name of each column of `X`.
    target_name : str
        The name of the target.
    class_names : tuple of str
        The names of the sorted distinct values of `y`. Empty for regression.
    left_out : int
        The number of rows dropped for a missing value in a selected column.
    notes : tuple of str
        Messages that state what was skipped, merged or reinterpreted.
    """

    X: Floats
    y: np.ndarray
    feature_names: tuple[str, ...]
    target_name: str
    class_names: tuple[str, ...]
    left_out: int = 0
    notes: tuple[str, ...] = ()


def split_dataset(columns: Columns, test_share: float = 0.25, seed: int = 0) -> Dataset:
    """Split the rows into training and test points, stratified by class and preserving row order.

    Every class keeps at least one training point. Above 5,000 rows (`MAX_POINTS`), a stratified sample of
    that size is split.

    Parameters
    ----------
    columns : Columns
        The rows, with one or two features.
    test_share : float, default=0.25
        The fraction of rows in the test set. Increasing it only moves points from training to test.
    seed : int, default=0
        The random seed.

    Returns
    -------
    Dataset
        The training and test points, with labels encoded as class indices.

    Raises
    ------
    ValueError
        If `test_share` is outside [0, 1), or `columns` has more than two features.
    """
    if not 0 <= test_share < 1:
        raise ValueError(f"test_share must be at least 0 and below 1, not {test_share}.")
    if columns.X.shape[1] > 2:
        raise ValueError(f"columns must have one or two features, not {columns.X.shape[1]}.")
    strata = np.zeros(len(columns.y), dtype=np.intp)
    if columns.class_names:
        strata = np.unique(columns.y, return_inverse=True)[1]
    y = strata if columns.class_names else columns.y.astype(np.float64)

    rows = _shuffle_stratified(strata, np.random.default_rng(seed))[:MAX_POINTS]
    n_train = max(len(rows) - round(test_share * len(rows)), len(columns.class_names), 1)
    train, test = np.sort(rows[:n_train]), np.sort(rows[n_train:])
    return Dataset(
        columns.X[train],
        y[train],
        columns.X[test],
        y[test],
        columns.class_names,
        columns.feature_names,
        columns.target_name,
        compute_bounds(columns.X[rows]),
    )


def _shuffle_stratified(strata: Ints, rng: np.random.Generator) -> Ints:
    """Return a row permutation that starts with one row of each class, and whose prefixes are stratified."""
    relative_ranks = np.empty(len(strata))
    for k in range(strata.max() + 1):
        class_rows = rng.permutation(np.flatnonzero(strata == k))
        relative_ranks[class_rows] = (np.arange(len(class_rows)) + 0.5) / len(class_rows)
        relative_ranks[class_rows[0]] = 0.0
    return np.argsort(relative_ranks, kind="stable")
