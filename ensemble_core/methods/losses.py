"""The losses of gradient boosting.

`value`, `negative_gradient` and `compute_curvature` are elementwise in the targets y and the scores F. Two
classes are y = 0 and 1. During fitting, arrays are (C, runs, n), where C is 1 unless each class has its own
score.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ensemble_core.arrays import Floats
from ensemble_core.trees.groups import Groups, divide_by_weight

# Bounds the Newton step G / H, because H is near 0 where every probability in a leaf is near 0 or 1.
MAX_NEWTON_STEP = 1e3


def encode_loss_targets(y: np.ndarray, n_classes: int) -> Floats:
    """Return y with a new first axis, which has length 1, or is one-hot if `n_classes` > 2."""
    return (np.equal.outer(np.arange(n_classes), y) if n_classes > 2 else y[None]).astype(float)


def sigmoid(F: Floats) -> Floats:
    return 1 / (1 + np.exp(np.minimum(-F, 700)))


def _compute_initial_quantile(y: Floats, rows: Groups, q: float) -> Floats:
    """Return quantile `q` of y. Unlike a leaf's step, it is interpolated if the rows are unweighted."""
    return np.quantile(y, q, axis=-1).ravel() if rows.w is None else rows.compute_quantile(y, q)


class Loss:
    def value(self, y: Floats, F: Floats) -> Floats:
        """Return the loss of each row.

        Parameters
        ----------
        y : ndarray
            The targets. Two classes are 0 and 1. With more, y is one-hot and classes are the first axis.
        F : ndarray
            The raw scores, with the same shape as y.

        Returns
        -------
        ndarray
            The shape of y, without the class axis if y is one-hot.
        """
        raise NotImplementedError

    def negative_gradient(self, y: Floats, F: Floats) -> Floats:
        """Return the pseudo-residuals, -dL/dF.

        Parameters
        ----------
        y, F : ndarray
            The targets and raw scores, as in `value`.

        Returns
        -------
        ndarray
            The shape of F.
        """
        raise NotImplementedError

    def compute_curvature(self, y: Floats, r: Floats) -> Floats:
        """Return the second derivative where the negative gradient is r; 1 for a piecewise linear loss."""
        return np.ones(np.shape(r))

    def fit_constant(self, y: Floats, rows: Groups) -> Floats:
        """Return the initial score F_0 for each group of `rows`."""
        raise NotImplementedError

    def compute_step(self, y: Floats, F: Floats, r: Floats, leaves: Groups) -> Floats:
        """Return each leaf's increment to F: the minimiser of the loss, or one Newton step towards it."""
        return self.compute_newton_step(
            leaves.compute_sum(r), leaves.compute_sum(self.compute_curvature(y, r))
        )

    def compute_newton_step(self, G: Floats, H: Floats) -> Floats:
        """Return G / H, for a leaf's summed negative gradient G and curvature H."""
        return divide_by_weight(G, H)

    def adapt_to_scores(self, y: Floats, F: Floats, w: Floats | None) -> Self:
        """Return the loss for the round that starts from the scores F."""
        return self


@dataclass(frozen=True)
class SquaredError(Loss):
    """(y - F)² / 2, whose negative gradient is the residual."""

    def value(self, y: Floats, F: Floats) -> Floats:
        return (y - F) ** 2 / 2

    def negative_gradient(self, y: Floats, F: Floats) -> Floats:
        return y - F

    def fit_constant(self, y: Floats, rows: Groups) -> Floats:
        return rows.compute_mean(y)

    def compute_step(self, y: Floats, F: Floats, r: Floats, leaves: Groups) -> Floats:
        return leaves.compute_mean(r)


@dataclass(frozen=True)
class AbsoluteError(Loss):
    """|y - F|. At y = F, the gradient is taken from the side where y > F."""

    def value(self, y: Floats, F: Floats) -> Floats:
        return np.abs(y - F)

    def negative_gradient(self, y: Floats, F: Floats) -> Floats:
        return 2.0 * (y >= F) - 1

    def fit_constant(self, y: Floats, rows: Groups) -> Floats:
        return _compute_initial_quantile(y, rows, 0.5)

    def compute_step(self, y: Floats, F: Floats, r: Floats, leaves: Groups) -> Floats:
        return leaves.compute_quantile(y - F, 0.5)


@dataclass(frozen=True)
class QuantileLoss(Loss):
    """The pinball loss, which is minimal where a fraction `alpha` of the targets lies below F."""

    alpha: float = 0.9

    def value(self, y: Floats, F: Floats) -> Floats:
        return (y - F) * self.negative_gradient(y, F)

    def negative_gradient(self, y: Floats, F: Floats) -> Floats:
        return np.subtract(self.alpha, y < F)

    def fit_constant(self, y: Floats, rows: Groups) -> Floats:
        return _compute_initial_quantile(y, rows, self.alpha)

    def compute_step(self, y: Floats, F: Floats, r: Floats, leaves: Groups) -> Floats:
        return leaves.compute_quantile(y - F, self.alpha)


@dataclass(frozen=True)
class HuberLoss(Loss):
    """Quadratic within `delta` of the target, else linear. `delta` is the `alpha` quantile of |y - F|."""

    alpha: float = 0.9
    delta: float | Floats = 1.0

    def value(self, y: Floats, F: Floats) -> Floats:
        r = self.negative_gradient(y, F)
        return r * (y - F - r / 2)

    def negative_gradient(self, y: Floats, F: Floats) -> Floats:
        return np.minimum(np.maximum(y - F, -self.delta), self.delta)

    def fit_constant(self, y: Floats, rows: Groups) -> Floats:
        return _compute_initial_quantile(y, rows, 0.5)

    def compute_step(self, y: Floats, F: Floats, r: Floats, leaves: Groups) -> Floats:
        """Friedman's one step from the median."""
        median = leaves.compute_quantile(y - F, 0.5)
        return median + leaves.compute_mean(self.negative_gradient(y - F, median[leaves.index]))

    def adapt_to_scores(self, y: Floats, F: Floats, w: Floats | None) -> Self:
        return replace(
            self, delta=Groups.from_shape(F.shape, w).compute_quantile(np.abs(y - F), self.alpha)[:, None]
        )


class ClassLoss(Loss):
    def compute_probabilities(self, F: Floats) -> Floats:
        """Convert the scores F to class probabilities."""
        raise NotImplementedError

    def compute_newton_step(self, G: Floats, H: Floats) -> Floats:
        return G / np.maximum(H, np.abs(G) / MAX_NEWTON_STEP + 1e-150)


@dataclass(frozen=True)
class LogLoss(ClassLoss):
    """-ln p(y) for two classes, where F is the log-odds of class 1."""

    def compute_probabilities(self, F: Floats) -> Floats:
        return sigmoid(F)

    def value(self, y: Floats, F: Floats) -> Floats:
        return np.logaddexp(0, (1 - 2 * y) * F)

    def negative_gradient(self, y: Floats, F: Floats) -> Floats:
        return y - sigmoid(F)

    def compute_curvature(self, y: Floats, r: Floats) -> Floats:
        p = y - r
        return p * (1 - p)

    def fit_constant(self, y: Floats, rows: Groups) -> Floats:
        return np.log(rows.compute_sum(y) / rows.compute_sum(1 - y))


@dataclass(frozen=True)
class MultinomialLoss(LogLoss):
    """-ln p(y) for K classes, with p = softmax(F). Here y is one-hot, and classes are the first axis."""

    def compute_probabilities(self, F: Floats) -> Floats:
        p = np.exp(F - F.max(axis=0))
        p /= p.sum(axis=0)
        return p

    def value(self, y: Floats, F: Floats) -> Floats:
        F = F - F.max(axis=0)
        return np.log(np.exp(F).sum(axis=0)) - (y * F).sum(axis=0)

    def negative_gradient(self, y: Floats, F: Floats) -> Floats:
        return y - self.compute_probabilities(F)

    def fit_constant(self, y: Floats, rows: Groups) -> Floats:
        logs = np.log(rows.compute_mean(y)).reshape(len(y), -1)
        return (logs - logs.mean(axis=0)).ravel()

    def compute_step(self, y: Floats, F: Floats, r: Floats, leaves: Groups) -> Floats:
        K = len(y)
        return (K - 1) / K * super().compute_step(y, F, r, leaves)


@dataclass(frozen=True)
class ExponentialLoss(ClassLoss):
    """AdaBoost's loss, exp(-F) for class 1 and exp(F) for class 0. F is half the log-odds."""

    def compute_probabilities(self, F: Floats) -> Floats:
        return sigmoid(2 * F)

    def value(self, y: Floats, F: Floats) -> Floats:
        return np.exp(np.minimum((1 - 2 * y) * F, 300))

    def negative_gradient(self, y: Floats, F: Floats) -> Floats:
        return (2 * y - 1) * self.value(y, F)

    def compute_curvature(self, y: Floats, r: Floats) -> Floats:
        return np.abs(r)

    def fit_constant(self, y: Floats, rows: Groups) -> Floats:
        return LogLoss().fit_constant(y, rows) / 2
