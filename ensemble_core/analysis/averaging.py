"""The effect of averaging on bias and variance, measured over many training sets."""

from dataclasses import dataclass

import numpy as np

from ensemble_core.arrays import Floats


@dataclass(frozen=True, eq=False)
class AveragingEffect:
    """The terms of error = noise + member_bias2 + member_variance − diversity, for each ensemble size.

    Attributes
    ----------
    member_bias2 : ndarray of shape (T,)
        The members' mean squared bias.
    member_variance : ndarray of shape (T,)
        The members' mean variance over the training sets, s².
    diversity : ndarray of shape (T,)
        The members' mean squared deviation from their own ensemble.
    variance : ndarray of shape (T,)
        The ensemble's variance over the training sets.
    correlation : float
        ρ, the mean correlation of two members.
    predicted_variance : ndarray of shape (T,)
        The ensemble's variance as predicted from ρ and s².
    """

    member_bias2: Floats
    member_variance: Floats
    diversity: Floats
    variance: Floats

    @property
    def correlation(self) -> float:
        """ρ: the mean covariance over all pairs of members, divided by s². NaN if T = 1 or s² = 0."""
        T, s2 = len(self.variance), self.member_variance[-1]
        # T² variance sums every entry of the members' covariance matrix, and T s² its diagonal.
        return float((T * self.variance[-1] - s2) / ((T - 1) * s2)) if T > 1 and s2 else np.nan

    @property
    def predicted_variance(self) -> Floats:
        """ρ s² + (1 − ρ) s² / T for each T, using the full ensemble's ρ and s²."""
        rho, s2 = np.nan_to_num(self.correlation), self.member_variance[-1]
        return rho * s2 + (1 - rho) * s2 / np.arange(1, len(self.variance) + 1)


def averaging_effect(members: Floats, truth: Floats) -> AveragingEffect:
    """Measure how averaging the first 1, 2, ..., T members changes the error terms.

    Parameters
    ----------
    members : ndarray of shape (sets, T, points) or (sets, T, points, K)
        Each member's prediction for each training set, as `Trials.refit_members` returns them. Class
        probabilities are scored with the Brier score.
    truth : ndarray of shape (points,) or (points, K)
        E[y | x], or P(y = k | x).

    Returns
    -------
    AveragingEffect
        The terms, averaged over the points.
    """
    scale = truth.shape[1] / 2 if truth.ndim == 2 else 1  # converts a mean over K to half the sum
    ensemble, deviation_sum, stage_terms = np.zeros_like(members[:, 0]), 0.0, []
    for t, G in enumerate(members.swapaxes(0, 1), start=1):
        delta = G - ensemble
        ensemble += delta / t
        deviation_sum += np.mean(delta * (G - ensemble))  # Welford's update of Σ (G − ensemble)²
        member_bias2 = np.mean((G.mean(axis=0) - truth) ** 2)
        stage_terms.append([member_bias2, _compute_variance(G), deviation_sum, _compute_variance(ensemble)])
    bias2, s2, deviation_sums, variance = scale * np.array(stage_terms).T
    T = np.arange(1, len(stage_terms) + 1)
    return AveragingEffect(bias2.cumsum() / T, s2.cumsum() / T, deviation_sums / T, variance)


def _compute_variance(predictions: Floats) -> float:
    """Return the mean variance over axis 0. Subtracting row 0 makes it exactly 0 for identical rows."""
    return (predictions - predictions[0]).var(axis=0).mean()
