"""The ambiguity decomposition: an ensemble's error is its members' mean error minus their ambiguity."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import log_softmax

from ensemble_core.arrays import Floats, Ints

type MemberMean = Callable[[np.ndarray], Floats]  # weighted mean over axis 0, the members


@dataclass(frozen=True, eq=False)
class Ambiguity:
    """The terms of ensemble_error = member_error − ambiguity, as floats or as arrays of one shape.

    Attributes
    ----------
    ensemble_error : float or ndarray
        The loss of the combined prediction.
    member_error : float or ndarray
        The weighted mean of the members' losses.
    ambiguity : float or ndarray
        The members' weighted mean divergence from the ensemble. For the "vote" loss, it is `good_diversity` −
        `bad_diversity`, and can be negative.
    bad_diversity : float or ndarray
        For the "vote" loss, the weight of the correct members where the ensemble is wrong. Otherwise 0.
    good_diversity : float or ndarray
        For the "vote" loss, the weight of the wrong members where the ensemble is correct. Otherwise equal to
        `ambiguity`.
    """

    ensemble_error: Any
    member_error: Any
    ambiguity: Any
    bad_diversity: Any

    @property
    def good_diversity(self) -> Any:
        return self.ambiguity + self.bad_diversity

    def mean(self) -> Ambiguity:
        """Average each term over the points.

        Returns
        -------
        Ambiguity
            The terms without their last axis.
        """
        return Ambiguity(*(term.mean(axis=-1) for term in vars(self).values()))


def compute_squared_ambiguity(G: Floats, y: Floats, mean: MemberMean) -> Ambiguity:
    """Decompose the squared error: (y − f)² = Σ w_t (y − G_t)² − Σ w_t (G_t − f)², where f = Σ w_t G_t.

    Parameters
    ----------
    G : ndarray of shape (T, points)
        The members' predictions.
    y : ndarray of shape (points,)
        The targets.
    mean : callable
        The weighted mean, or running mean, over the members.

    Returns
    -------
    Ambiguity
        The terms at each point.
    """
    # Centring on the full ensemble's prediction avoids catastrophic cancellation for large values.
    centre = np.atleast_2d(mean(G))[-1]
    G, y = G - centre, y - centre
    f = mean(G)
    ambiguity = np.maximum(mean(G**2) - f**2, 0)
    return Ambiguity((y - f) ** 2, mean((y - G) ** 2), ambiguity, np.zeros_like(f))


def compute_brier_ambiguity(p: Floats, y: Ints, mean: MemberMean) -> Ambiguity:
    """Decompose the Brier score ½ Σ_k (y_k − p_k)² of a soft vote.

    Parameters
    ----------
    p : ndarray of shape (T, points, K)
        The members' class probabilities.
    y : ndarray of shape (points,)
        Class indices.
    mean : callable
        The weighted mean, or running mean, over the members.

    Returns
    -------
    Ambiguity
        The terms at each point.
    """
    by_class = (
        compute_squared_ambiguity(p[..., k], (y == k).astype(float), mean) for k in range(p.shape[-1])
    )
    return Ambiguity(*reduce(np.add, (np.array(list(vars(terms).values())) / 2 for terms in by_class)))


def compute_cross_entropy_ambiguity(p: Floats, y: Ints, mean: MemberMean) -> Ambiguity:
    """Decompose the cross-entropy of the normalised geometric mean f. The ambiguity is Σ w_t KL(f ‖ p_t).

    Parameters
    ----------
    p : ndarray of shape (T, points, K)
        The members' class probabilities.
    y : ndarray of shape (points,)
        Class indices.
    mean : callable
        The weighted mean, or running mean, over the members.

    Returns
    -------
    Ambiguity
        The terms at each point.

    Raises
    ------
    ValueError
        If a probability is not positive.
    """
    if p.min() <= 0:
        raise ValueError(
            f"predictions must be above 0 for loss='cross-entropy', but their minimum is {p.min()}. "
            "Apply smooth_probabilities first."
        )
    mean_log, point_indices = mean(np.log(p)), np.arange(len(y))
    log_f = log_softmax(mean_log, axis=-1)
    ambiguity = np.maximum((np.exp(log_f) * (log_f - mean_log)).sum(axis=-1), 0)
    return Ambiguity(
        -log_f[..., point_indices, y], -mean_log[..., point_indices, y], ambiguity, np.zeros_like(ambiguity)
    )


def compute_vote_ambiguity(p: Floats, y: Ints, mean: MemberMean) -> Ambiguity:
    """Decompose the error rate of a majority vote into member error, good diversity and bad diversity.

    Parameters
    ----------
    p : ndarray of shape (T, points, K)
        The members' class probabilities. Each member votes for its most probable class.
    y : ndarray of shape (points,)
        Class indices.
    mean : callable
        The weighted mean, or running mean, over the members.

    Returns
    -------
    Ambiguity
        The terms at each point.
    """
    votes = mean(convert_to_votes(p))
    is_wrong = votes.argmax(axis=-1) != y
    correct_fraction = votes[..., np.arange(len(y)), y]
    good, bad = ~is_wrong * (1 - correct_fraction), is_wrong * correct_fraction
    return Ambiguity(is_wrong.astype(float), 1 - correct_fraction, good - bad, bad)


AMBIGUITY_BY_LOSS: dict[str, Callable[[Any, Any, MemberMean], Ambiguity]] = {
    "squared": compute_squared_ambiguity,
    "brier": compute_brier_ambiguity,
    "cross-entropy": compute_cross_entropy_ambiguity,
    "vote": compute_vote_ambiguity,
}


def ambiguity_decomposition(
    predictions: ArrayLike, y: ArrayLike, weights: ArrayLike | None = None, loss: str = "squared"
) -> Ambiguity:
    """Decompose an ensemble's mean error into member error and ambiguity.

    Parameters
    ----------
    predictions : array-like of shape (T, points) or (T, points, K)
        The members' values for the "squared" loss, and their class probabilities for the other losses.
    y : array-like of shape (points,)
        The targets, or class indices from 0 to K − 1.
    weights : array-like of shape (T,), optional
        Non-negative member weights, which are normalised to sum to 1. Equal by default.
    loss : {"squared", "brier", "cross-entropy", "vote"}, default="squared"
        The loss, which also determines the ensemble: the arithmetic mean for "squared" and "brier", the
        normalised geometric mean for "cross-entropy", and the majority vote for "vote".

    Returns
    -------
    Ambiguity
        `ensemble_error`, `member_error` and `ambiguity`, averaged over the points.

    Raises
    ------
    ValueError
        If `loss` is unknown, the shapes do not match, a value is not finite, `y` has an invalid class index,
        `weights` are negative or all zero, or `loss` is "cross-entropy" and a probability is 0.
    """
    G, targets, w = _check_inputs(predictions, y, weights, loss)
    return AMBIGUITY_BY_LOSS[loss](G, targets, lambda values: np.average(values, axis=0, weights=w)).mean()


def staged_ambiguity(
    predictions: ArrayLike, y: ArrayLike, weights: ArrayLike | None = None, loss: str = "squared"
) -> Ambiguity:
    """Compute the ambiguity decomposition of the first 1, 2, ..., T members at each point.

    Parameters
    ----------
    predictions : array-like of shape (T, points) or (T, points, K)
        The members' values for the "squared" loss, and their class probabilities for the other losses.
    y : array-like of shape (points,)
        The targets, or class indices from 0 to K − 1.
    weights : array-like of shape (T,), optional
        Non-negative member weights, which are normalised at each stage. Equal by default.
    loss : {"squared", "brier", "cross-entropy", "vote"}, default="squared"
        As in `ambiguity_decomposition`.

    Returns
    -------
    Ambiguity
        Terms of shape (T, points).

    Raises
    ------
    ValueError
        If `weights[0]` is 0, or for any input that `ambiguity_decomposition` rejects.
    """
    G, targets, w = _check_inputs(predictions, y, weights, loss)
    if not w[0]:
        raise ValueError("weights[0] must be above 0, not 0: the first stage has only that base learner.")
    return AMBIGUITY_BY_LOSS[loss](G, targets, lambda values: compute_running_mean(values, w))


def compute_staged_ensemble(predictions: Floats, weights: Floats, loss: str) -> Floats:
    """Combine the first 1, 2, ..., T members with the rule that belongs to `loss`.

    Parameters
    ----------
    predictions : ndarray of shape (T, points) or (T, points, K)
        The members' values or class probabilities.
    weights : ndarray of shape (T,)
        The member weights, which are normalised at each stage.
    loss : {"squared", "brier", "cross-entropy", "vote"}
        "cross-entropy" gives the normalised geometric mean, "vote" the vote fractions, and the others the
        arithmetic mean.

    Returns
    -------
    ndarray
        The ensemble's prediction at each stage, with the shape of `predictions`.
    """
    if loss == "cross-entropy":
        return np.exp(log_softmax(compute_running_mean(np.log(predictions), weights), axis=-1))
    return compute_running_mean(convert_to_votes(predictions) if loss == "vote" else predictions, weights)


def compute_member_weights(scheme: str, predictions: Floats, y: np.ndarray) -> Floats:
    """Compute the members' weights under a weighting scheme.

    Parameters
    ----------
    scheme : {"equal", "falling", "merit"}
        "falling" weights member t by 1/t. "merit" weights it by the inverse of its squared error on `y`.
    predictions : ndarray of shape (T, points) or (T, points, K)
        The members' values or class probabilities.
    y : ndarray of shape (points,)
        The targets or class indices.

    Returns
    -------
    ndarray of shape (T,)
        Weights that sum to 1.
    """
    if scheme == "merit":
        target = np.eye(predictions.shape[2])[y] if predictions.ndim == 3 else y
        errors = ((predictions - target) ** 2).reshape(len(predictions), -1).mean(axis=1)
        w = 1 / (errors + (0.05 * errors.mean() or 1))  # the offset keeps w finite at zero error
    else:
        w = np.arange(1.0, len(predictions) + 1) ** {"equal": 0, "falling": -1}[scheme]
    return w / w.sum()


def compute_running_mean(values: np.ndarray, w: Floats) -> Floats:
    """Compute the weighted mean of the first 1, 2, ..., T entries along axis 0.

    Parameters
    ----------
    values : ndarray of shape (T, ...)
        One entry for each member.
    w : ndarray of shape (T,)
        The member weights.

    Returns
    -------
    ndarray of shape (T, ...)
        The mean at each stage.
    """
    w = w.reshape(-1, *[1] * (values.ndim - 1))
    return (w * values).cumsum(axis=0) / w.cumsum(axis=0)


def convert_to_votes(p: Floats) -> np.ndarray:
    """Convert class probabilities to one-hot votes.

    Parameters
    ----------
    p : ndarray of shape (..., K)
        Class probabilities.

    Returns
    -------
    ndarray of bool, of shape (..., K)
        True at the most probable class.
    """
    return p.argmax(axis=-1)[..., None] == np.arange(p.shape[-1])


def smooth_probabilities(p: Floats, fraction: float = 0.05) -> Floats:
    """Mix class probabilities with the uniform distribution, so that none is 0.

    Parameters
    ----------
    p : ndarray of shape (..., K)
        Class probabilities.
    fraction : float, default=0.05
        The weight of the uniform distribution.

    Returns
    -------
    ndarray of shape (..., K)
        The smoothed probabilities.
    """
    return (1 - fraction) * p + fraction / p.shape[-1]


def _check_inputs(
    predictions: ArrayLike, y: ArrayLike, weights: ArrayLike | None, loss: str
) -> tuple[Floats, np.ndarray, Floats]:
    if loss not in AMBIGUITY_BY_LOSS:
        raise ValueError(f"loss must be one of {', '.join(AMBIGUITY_BY_LOSS)}, not {loss!r}.")
    G, targets = np.asarray(predictions, dtype=float), np.asarray(y, dtype=float)
    is_classification = loss != "squared"
    axis_names = ["base learners", "points", "classes"] if is_classification else ["base learners", "points"]
    if G.ndim != len(axis_names) or not G.size or G.shape[1:2] != targets.shape:
        raise ValueError(
            f"predictions must have shape ({', '.join(axis_names)}) and y shape (points,), "
            f"not {G.shape} and {targets.shape}."
        )
    for name, values in (("predictions", G), ("y", targets)):
        if not np.isfinite(values).all():
            invalid = values[~np.isfinite(values)]
            raise ValueError(f"{name} must not contain a missing or infinite value, but has {invalid[0]}.")
    if is_classification and len(invalid := np.setdiff1d(targets, np.arange(G.shape[2]))):
        raise ValueError(f"y must contain class indices from 0 to {G.shape[2] - 1}, not {invalid[0]:g}.")
    w = np.ones(len(G)) if weights is None else np.asarray(weights, dtype=float)
    if w.shape != (len(G),) or not np.isfinite(w).all() or w.min() < 0 or not w.any():
        raise ValueError(
            f"weights must be {len(G)} numbers, one for each base learner, none negative and not all zero, "
            f"but are {w}."
        )
    return G, targets.astype(np.intp) if is_classification else targets, w
