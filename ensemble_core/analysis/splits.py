"""Score every split of a feature with cumulative sums. `trees/cart.py` scores splits one at a time."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import entr

from ensemble_core.arrays import Floats
from ensemble_core.trees.batch import Branches, Trees
from ensemble_core.trees.grower.level import interpolate_threshold

type AxisSplit = tuple[int, float]  # feature index and threshold


class SplitScores(NamedTuple):
    """The candidate splits of one feature.

    Attributes
    ----------
    thresholds : ndarray of shape (splits,)
        The allowed thresholds, in ascending order.
    scores : ndarray of shape (splits,)
        The score of each.
    """

    thresholds: Floats
    scores: Floats


def compute_child_sums(
    x: Floats, statistics: Floats, thresholds: Floats | None = None
) -> tuple[Floats, Floats, Floats]:
    """Sum per-point statistics over the left and right child of each split.

    Parameters
    ----------
    x : ndarray of shape (n,)
        The feature's values.
    statistics : ndarray of shape (C, n)
        The quantities to sum.
    thresholds : ndarray, optional
        The candidate thresholds. By default, the midpoints of adjacent distinct values of `x`.

    Returns
    -------
    thresholds : ndarray of shape (splits,)
        The candidates for which neither child is empty.
    left, right : ndarray of shape (C, splits)
        The sums where x <= threshold, and where x > threshold.
    """
    order = x.argsort()
    x, statistics = x[order], statistics[:, order]
    if thresholds is None:
        last_left = np.flatnonzero(x[:-1] < x[1:])
        thresholds = interpolate_threshold(x[last_left], x[last_left + 1], 0.5)
    else:
        thresholds = thresholds[(x[0] <= thresholds) & (thresholds < x[-1])]
        last_left = x.searchsorted(thresholds, "right") - 1
    # Subtracting `left` from the total would lose a right child of tiny weights to cancellation.
    left = statistics.cumsum(axis=1)[:, last_left]
    right = statistics[:, ::-1].cumsum(axis=1)[:, len(x) - 2 - last_left]
    return thresholds, left, right


def score_splits_by_impurity(
    x: Floats, y: np.ndarray, criterion: str, min_samples_leaf: int = 1
) -> SplitScores:
    """Score each split by the weighted mean impurity of its children.

    Parameters
    ----------
    x : ndarray of shape (n,)
        The feature's values.
    y : ndarray of shape (n,)
        The targets or class indices.
    criterion : {"gini", "entropy", "squared_error"}
        The impurity measure.
    min_samples_leaf : int, default=1
        The minimum number of points in each child.

    Returns
    -------
    SplitScores
        The allowed splits. A lower score is better.
    """
    if criterion == "squared_error":
        centred = y - y.mean()
        statistics = np.array([np.ones(len(y)), centred, centred**2])
    else:
        statistics = np.vstack([np.ones(len(y)), np.arange(y.max() + 1)[:, None] == y])
    thresholds, left, right = compute_child_sums(x, statistics)
    scores = (
        left[0] * _compute_impurity(left, criterion) + right[0] * _compute_impurity(right, criterion)
    ) / len(y)
    is_allowed = np.minimum(left[0], right[0]) >= min_samples_leaf
    return SplitScores(thresholds[is_allowed], scores[is_allowed])


def _compute_impurity(sums: Floats, criterion: str) -> Floats:
    means = sums[1:] / sums[0]
    if criterion == "squared_error":
        return np.maximum(means[1] - means[0] ** 2, 0)
    return 1 - (means**2).sum(axis=0) if criterion == "gini" else entr(means).sum(axis=0) / np.log(2)


def score_splits_by_gain(
    x: Floats, g: Floats, h: Floats, lam: float, min_child_weight: float = 0, edges: Floats | None = None
) -> SplitScores:
    """Score each split by XGBoost's gain.

    Parameters
    ----------
    x, g, h : ndarray of shape (n,)
        Each point's feature value, gradient and Hessian.
    lam : float
        The regularisation parameter λ.
    min_child_weight : float, default=0
        The minimum sum of `h` in each child.
    edges : ndarray, optional
        The bin edges. If given, they are the only candidate thresholds.

    Returns
    -------
    SplitScores
        The allowed splits. A higher score is better.
    """
    thresholds, left, right = compute_child_sums(x, np.array([g, h]), edges)
    is_allowed = np.minimum(left[1], right[1]) >= min_child_weight
    return SplitScores(thresholds[is_allowed], compute_split_gain(left, right, lam)[is_allowed])


def compute_split_gain(left: Floats, right: Floats, lam: float) -> Floats:
    """Compute the gain G_L² / (H_L + λ) + G_R² / (H_R + λ) - G² / (H + λ).

    Parameters
    ----------
    left, right : ndarray of shape (2, ...)
        G and H of each child.
    lam : float
        The regularisation parameter λ.

    Returns
    -------
    ndarray of shape (...)
        The gain of each split.
    """
    left_score, right_score, parent_score = (
        G**2 / np.maximum(H + lam, 1e-150) for G, H in (left, right, left + right)
    )
    return left_score + right_score - parent_score


def score_splits_by_error(x: Floats, y: np.ndarray, w: Floats) -> SplitScores:
    """Score each split by its weighted error, if each child predicts its class of greatest weight.

    Parameters
    ----------
    x, y, w : ndarray of shape (n,)
        Each point's feature value, class index and weight.

    Returns
    -------
    SplitScores
        All splits. A lower score is better.
    """
    thresholds, left, right = compute_child_sums(x, w * (np.arange(y.max() + 1)[:, None] == y))
    return SplitScores(thresholds, np.sort([left, right], axis=1)[:, :-1].sum(axis=(0, 1)))


def find_lowest_split(scores_by_feature: Sequence[SplitScores]) -> tuple[AxisSplit, float]:
    """Find the split with the lowest score. Ties go to the first feature, then to the first threshold.

    Parameters
    ----------
    scores_by_feature : sequence of SplitScores
        The candidates of each feature.

    Returns
    -------
    split : (int, float)
        The feature index and the threshold.
    score : float
        Its score.
    """
    scores = np.concatenate([feature_scores.scores for feature_scores in scores_by_feature])
    best_index = np.argmax(scores <= scores.min() + 1e-12 * np.abs(scores).max())
    features = np.repeat(
        np.arange(len(scores_by_feature)),
        [len(feature_scores.scores) for feature_scores in scores_by_feature],
    )
    thresholds = np.concatenate([feature_scores.thresholds for feature_scores in scores_by_feature])
    return (int(features[best_index]), float(thresholds[best_index])), float(scores[best_index])


def clamp_split(split: AxisSplit, X: Floats) -> AxisSplit:
    """Move a split to the nearest one that leaves neither child empty.

    Parameters
    ----------
    split : (int, float)
        The feature index and the threshold. A constant feature is replaced by the first that varies.
    X : ndarray of shape (n, d)
        The training points.

    Returns
    -------
    (int, float)
        The adjusted split.

    Raises
    ------
    ValueError
        If all rows of `X` are equal. Pages show this message to the user.
    """
    varying_features = np.flatnonzero(np.ptp(X, axis=0)).tolist()
    if not varying_features:
        raise ValueError("All the training points lie at one place, so no cut can separate them.")
    feature, threshold = split if split[0] in varying_features else (varying_features[0], split[1])
    x = X[:, feature]
    if not x.min() <= threshold < x.max():
        values = np.unique(x)
        threshold = interpolate_threshold(values[:-1], values[1:], 0.5)[0 if threshold < x.min() else -1]
    return feature, float(threshold)


def build_stump(split: AxisSplit, X: Floats, Y: np.ndarray, w: Floats, n_classes: int) -> Trees:
    """Build a tree with one given split. Each leaf predicts its weighted mean of `Y`.

    Parameters
    ----------
    split : (int, float)
        The feature index and the threshold.
    X : ndarray of shape (n, d)
        The training points.
    Y : ndarray of shape (n, C)
        The targets or votes.
    w : ndarray of shape (n,)
        The sample weights.
    n_classes : int
        The number of classes, or 0 for regression.

    Returns
    -------
    Trees
        A batch of one tree.
    """
    feature, threshold = split
    goes_left = X[:, feature] <= threshold
    weights = w * np.array([np.ones(len(w)), goes_left, ~goes_left])
    branches = Branches(
        np.array([0]),
        np.array([feature, 0, 0]),
        np.array([threshold, np.inf, np.inf]),
        np.array([1, 1, 2]),
        1,
    )
    return Trees(branches, weights.sum(axis=1), weights @ Y / weights.sum(axis=1, keepdims=True), n_classes)
