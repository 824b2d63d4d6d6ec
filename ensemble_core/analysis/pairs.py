"""Pairwise diversity measures for classifiers: disagreement, correlation, Q and kappa."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ensemble_core.arrays import Floats

MEASURES = ("disagreement", "correlation", "q", "kappa")


@dataclass(frozen=True, eq=False)
class PairDiversity:
    """Diversity measures, as floats for one pair or as (T, T) arrays for all pairs. NaN where undefined.

    The greater of two labels is +1. With more than two labels there is no 2 × 2 contingency table, so `a` to
    `d`, `correlation` and `q` are NaN.

    Attributes
    ----------
    a, b, c, d : float or ndarray
        The number of points where both members predict +1, only the first, only the second, and neither.
    agreement : float or ndarray
        p₁, the fraction of points with equal predictions.
    chance_agreement : float or ndarray
        p₂, the expected agreement of independent members with the same label frequencies.
    disagreement : float or ndarray
        1 − p₁.
    correlation : float or ndarray
        (ad − bc) / √((a + b)(a + c)(c + d)(b + d)).
    q : float or ndarray
        Yule's Q, (ad − bc) / (ad + bc).
    kappa : float or ndarray
        Cohen's kappa, (p₁ − p₂) / (1 − p₂).
    """

    a: Any
    b: Any
    c: Any
    d: Any
    agreement: Any
    chance_agreement: Any

    @property
    def disagreement(self) -> Any:
        return 1 - self.agreement

    @property
    def correlation(self) -> Any:
        a, b, c, d = self.a, self.b, self.c, self.d
        return _divide_or_nan(a * d - b * c, np.sqrt((a + b) * (a + c) * (c + d) * (b + d)))

    @property
    def q(self) -> Any:
        return _divide_or_nan(self.a * self.d - self.b * self.c, self.a * self.d + self.b * self.c)

    @property
    def kappa(self) -> Any:
        return _divide_or_nan(self.agreement - self.chance_agreement, 1 - self.chance_agreement)

    def get_pair(self, first: int, second: int) -> PairDiversity:
        """Get one pair's measures from the result of `all_pairs`.

        Parameters
        ----------
        first, second : int
            The indices of the two members.

        Returns
        -------
        PairDiversity
            The measures, as floats.
        """
        return PairDiversity(*(float(matrix[first, second]) for matrix in vars(self).values()))


def all_pairs(labels: ArrayLike, y: ArrayLike | None = None) -> PairDiversity:
    """Compute the diversity measures of every pair of base learners.

    Parameters
    ----------
    labels : array-like of shape (T, points)
        Each base learner's predicted labels.
    y : array-like of shape (points,), optional
        The true labels. If given, +1 means a correct prediction and −1 a wrong one.

    Returns
    -------
    PairDiversity
        Matrices of shape (T, T).

    Raises
    ------
    ValueError
        If `labels` is empty, the shapes do not match, or a label is missing.
    """
    predictions = _check_labels(labels, y)
    if y is None:
        classes = np.unique(predictions)
    else:
        predictions, classes = predictions == np.asarray(y), np.array([False, True])
    member_count, n = predictions.shape
    agreement_counts, chance_counts = np.zeros((2, member_count, member_count))
    for label in classes:
        has_label = (predictions == label).astype(float)
        joint_counts, label_counts = has_label @ has_label.T, has_label.sum(axis=1)
        agreement_counts += joint_counts
        chance_counts += np.outer(label_counts, label_counts)
    a = joint_counts if len(classes) <= 2 else np.full_like(joint_counts, np.nan)
    b, c = label_counts[:, None] - a, label_counts - a
    return PairDiversity(a, b, c, n - a - b - c, agreement_counts / n, chance_counts / n**2)


def pair_diversity(first: ArrayLike, second: ArrayLike, y: ArrayLike | None = None) -> PairDiversity:
    """Compute the diversity measures of two base learners.

    Parameters
    ----------
    first, second : array-like of shape (points,)
        The two base learners' predicted labels.
    y : array-like of shape (points,), optional
        The true labels. If given, +1 means a correct prediction and −1 a wrong one.

    Returns
    -------
    PairDiversity
        `a` to `d`, `disagreement`, `correlation`, `q` and `kappa`, as floats. NaN where undefined.

    Raises
    ------
    ValueError
        If the labels are empty, the shapes do not match, or a label is missing.
    """
    if np.shape(first) != np.shape(second):
        raise ValueError(
            f"first and second must be labels of one shape, not {np.shape(first)} and {np.shape(second)}."
        )
    return all_pairs(np.array([first, second]), y).get_pair(0, 1)


def average_over_pairs(matrix: Floats) -> tuple[Floats, np.ndarray]:
    """Average a pairwise measure over the pairs among the first 1, 2, ..., T members.

    Parameters
    ----------
    matrix : ndarray of shape (T, T)
        One measure from `all_pairs`.

    Returns
    -------
    means : ndarray of shape (T,)
        The mean over the pairs for which the measure is defined, or NaN if there is none.
    undefined_counts : ndarray of shape (T,)
        The number of pairs for which it is undefined.
    """
    is_pair = np.tri(len(matrix), k=-1, dtype=bool)
    is_defined = is_pair & np.isfinite(matrix)
    totals, counts = np.where(is_defined, matrix, 0).sum(axis=1).cumsum(), is_defined.sum(axis=1).cumsum()
    return _divide_or_nan(totals, counts), (is_pair & ~is_defined).sum(axis=1).cumsum()


def _check_labels(labels: ArrayLike, y: ArrayLike | None) -> np.ndarray:
    predictions = np.asarray(labels)
    if predictions.ndim != 2 or not predictions.size:
        raise ValueError(
            f"labels must have a non-empty shape (base learners, points), not {predictions.shape}."
        )
    _check_not_missing("labels", predictions)
    if y is not None:
        if np.shape(y) != predictions.shape[1:]:
            raise ValueError(
                f"y must have one label for each of {predictions.shape[1]} points, not shape {np.shape(y)}."
            )
        _check_not_missing("y", np.asarray(y))
    return predictions


def _check_not_missing(name: str, labels: np.ndarray) -> None:
    if labels.dtype == object:  # pandas marks a missing string with None, NaN or pd.NA
        is_present = [
            isinstance(label, str) or (np.isscalar(label) and label == label) for label in labels.flat
        ]
        is_missing = ~np.reshape(is_present, labels.shape)
    elif labels.dtype.kind == "f":
        is_missing = np.isnan(labels)
    else:
        return
    if is_missing.any():
        raise ValueError(f"{name} has a missing label at index {np.argwhere(is_missing)[0].tolist()}.")


def _divide_or_nan(numerator: Any, denominator: Any) -> Any:
    return numerator / np.where(denominator == 0, np.nan, denominator)
