"""The intermediate quantities of one ensemble round, for worked examples."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from ensemble_core.arrays import Floats, Ints
from ensemble_core.methods.adaboost import log_odds
from ensemble_core.methods.gradient_boosting import GradientBoostingClassifier, GradientBoostingRegressor
from ensemble_core.methods.losses import HuberLoss, encode_loss_targets
from ensemble_core.methods.members import CHUNK_SIZE
from ensemble_core.trees.batch import Trees

type GradientBoostingModel = GradientBoostingClassifier | GradientBoostingRegressor


def compute_exponential_loss(e: ArrayLike, alpha: ArrayLike, K: int = 2) -> tuple[Floats, Floats]:
    """Compute the exponential loss after one AdaBoost round, given a loss of 1 before it.

    Parameters
    ----------
    e : array-like
        The weak learner's weighted error.
    alpha : array-like
        The weak learner's weight. It is broadcast against `e`.
    K : int, default=2
        The number of classes. K > 2 uses SAMME's loss.

    Returns
    -------
    correct_loss, wrong_loss : ndarray
        The losses of the correctly and the wrongly classified points. For K = 2, they are (1 − e) exp(−alpha)
        and e exp(alpha).
    """
    e, step = np.asarray(e), 2 * np.asarray(alpha) / K
    return (1 - e) * np.exp(-(K - 1) * step), e * np.exp(step)


def compute_optimal_alpha(e: Floats, K: int = 2) -> Floats:
    """Compute the alpha that minimises the exponential loss.

    Parameters
    ----------
    e : ndarray
        Weighted errors.
    K : int, default=2
        The number of classes.

    Returns
    -------
    ndarray
        ½ (ln((1 − e)/e) + ln(K − 1)), or NaN where e = 0, since that loss has no minimum.
    """
    return np.where(e > 0, (log_odds(e) + np.log(K - 1)) / 2, np.nan)


def compute_out_of_bag_probability(n: int, draw_count: int, with_replacement: bool) -> float:
    """Compute the probability that a given row is absent from a random sample.

    Parameters
    ----------
    n : int
        The number of rows.
    draw_count : int
        The sample size.
    with_replacement : bool
        Whether a row can be drawn more than once.

    Returns
    -------
    float
        The probability.
    """
    return (1 - 1 / n) ** draw_count if with_replacement else 1 - draw_count / n


@dataclass(frozen=True)
class GradientSteps:
    """The state of gradient boosting at selected training points.

    With more than two classes, each point has the values of its own class's score and tree.

    Attributes
    ----------
    F : ndarray of shape (rounds + 1, points)
        The raw score, starting with F₀.
    r : ndarray of shape (rounds, points)
        The negative gradient.
    gamma : ndarray of shape (rounds, points)
        The value of the point's leaf, before shrinkage.
    leaf_r : ndarray of shape (rounds, points)
        −G: the sum of r over the leaf's rows in the round's subsample.
    leaf_h : ndarray of shape (rounds, points)
        H: the sum of the second derivative over the same rows.
    """

    F: Floats
    r: Floats
    gamma: Floats
    leaf_r: Floats
    leaf_h: Floats


def compute_gradient_steps(
    model: GradientBoostingModel, X: Floats, y: np.ndarray, rows: Ints
) -> GradientSteps:
    """Replay a gradient boosting model on its training data.

    Parameters
    ----------
    model : GradientBoostingClassifier or GradientBoostingRegressor
        The fitted model.
    X : ndarray of shape (n, d)
        The points that `model` was fitted to.
    y : ndarray of shape (n,)
        Their targets, or class indices from 0 to K − 1.
    rows : ndarray of int
        The indices of the points to return.

    Returns
    -------
    GradientSteps
        The state of those points in each round.
    """
    C = len(model.init_score_)
    score_indices = y[rows] if C > 1 else np.zeros(len(rows), np.intp)
    chunks = [[array[score_indices, :, rows].T for array in chunk] for chunk in _replay_rounds(model, X, y)]
    F, *other_arrays = (np.concatenate(parts) for parts in zip(*chunks, strict=True))
    return GradientSteps(np.vstack([model.init_score_[score_indices], F]), *other_arrays)


def _replay_rounds(model: GradientBoostingModel, X: Floats, y: np.ndarray) -> Iterator[tuple[Floats, ...]]:
    """Yield F, r, gamma, leaf_r and leaf_h in chunks of shape (C, rounds, n), to bound memory use."""
    C, n, first_round = len(model.init_score_), len(y), 0
    targets = encode_loss_targets(y, C)[:, None]
    F = np.tile(model.init_score_[:, None, None], n)
    X, chunk_tree_count = np.ascontiguousarray(X), max(1, CHUNK_SIZE // (n * C)) * C
    for block in model.estimators_.blocks:
        assert isinstance(block, Trees)
        for start in range(0, len(block), chunk_tree_count):
            tree_slice = slice(start, start + chunk_tree_count)
            leaf = block.branches.find_leaves(X, tree_slice).reshape(-1, C, n).swapaxes(0, 1)
            rounds = slice(first_round, first_round + leaf.shape[1])
            first_round = rounds.stop
            gamma, loss = block.get_leaf_values(leaf)[..., 0], model.loss_
            if isinstance(loss, HuberLoss):
                loss = replace(loss, delta=model.deltas_[rounds, None])
            F = np.concatenate([F[:, -1:], model.learning_rate * gamma], axis=1).cumsum(axis=1)
            r = loss.negative_gradient(targets, F[:, :-1])
            is_used = model.rows_used_[rounds]
            leaf_sums = (
                np.bincount(leaf.ravel(), (array * is_used).ravel())
                for array in (r, loss.compute_curvature(targets, r))
            )
            yield F[:, 1:], r, gamma, *(array[leaf] for array in leaf_sums)
