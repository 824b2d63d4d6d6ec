"""The class-conditional distributions of the toy classification datasets.

A shape samples noiseless points and adds Gaussian noise. It also computes the resulting density, from which
Bayes' rule gives the true class probabilities.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np
from scipy.special import log_ndtr, logsumexp

from ensemble_core.arrays import Floats, Ints


class Shape(Protocol):
    """The distribution of a point in the plane, given its class."""

    def sample_points(self, classes: Ints, uniform: Floats, normal: Floats, noise: float) -> Floats:
        """Transform random draws into points.

        Parameters
        ----------
        classes : ndarray of shape (n,)
            Each point's class index.
        uniform : ndarray of shape (n, 3)
            Uniform draws on [0, 1).
        normal : ndarray of shape (n, 2)
            Standard normal draws.
        noise : float
            The standard deviation of the Gaussian noise.

        Returns
        -------
        ndarray of shape (n, 2)
            The points.
        """

    def compute_log_density(self, X: Floats, k: int, noise: float) -> Floats:
        """Compute ln p(x | class k), up to a term that is equal for all classes.

        Parameters
        ----------
        X : ndarray of shape (n, 2)
            The points to evaluate.
        k : int
            The class index.
        noise : float
            The standard deviation of the Gaussian noise. It must be positive.

        Returns
        -------
        ndarray of shape (n,)
            The log density.
        """


@dataclass(frozen=True)
class Curves:
    """A `Shape` in which each class lies along a parametric curve.

    Attributes
    ----------
    curve : callable
        `curve(k, t)` returns x + iy for class k, where t is uniform on [0, 1].
    """

    curve: Callable[[Ints, Floats], np.ndarray]

    def sample_points(self, classes: Ints, uniform: Floats, normal: Floats, noise: float) -> Floats:
        return self._evaluate_curve(classes, uniform[:, 0]) + noise * normal

    def compute_log_density(self, X: Floats, k: int, noise: float) -> Floats:
        t, weights = self._quadrature
        centres = self._evaluate_curve(np.full(len(t), k), t)
        # -|x - c|^2 / 2 without the |x|^2 term, which is equal for all classes.
        slopes, offsets = centres.T / noise**2, -(centres**2).sum(axis=1) / (2 * noise**2)
        result = np.empty(len(X))
        for start in range(0, len(X), 256):  # chunks that fit in the CPU cache
            exponent = X[start : start + 256] @ slopes + offsets
            max_exponent = exponent.max(axis=1, keepdims=True)
            # Terms below e^-50 are negligible, and underflow is slow.
            terms = np.exp(np.maximum(exponent - max_exponent, -50.0))
            result[start : start + 256] = max_exponent[:, 0] + np.log(terms @ weights)
        return result

    @cached_property
    def _quadrature(self) -> tuple[Floats, Floats]:
        nodes, weights = np.polynomial.legendre.leggauss(160)
        return (nodes + 1) / 2, weights / 2

    def _evaluate_curve(self, classes: Ints, t: Floats) -> Floats:
        z = self.curve(classes, t)
        return np.column_stack([z.real, z.imag])


@dataclass(frozen=True)
class Blobs:
    """A `Shape` in which each class is an isotropic Gaussian.

    Attributes
    ----------
    centres : tuple of (float, float)
        Each class's mean.
    standard_deviations : tuple of float
        Each class's standard deviation before noise is added.
    """

    centres: tuple[tuple[float, float], ...]
    standard_deviations: tuple[float, ...]

    def sample_points(self, classes: Ints, uniform: Floats, normal: Floats, noise: float) -> Floats:
        return (
            np.array(self.centres)[classes]
            + np.hypot(self.standard_deviations, noise)[classes, None] * normal
        )

    def compute_log_density(self, X: Floats, k: int, noise: float) -> Floats:
        variance = self.standard_deviations[k] ** 2 + noise**2
        return -((X - self.centres[k]) ** 2).sum(axis=1) / (2 * variance) - np.log(variance)


@dataclass(frozen=True)
class Checkerboard:
    """A `Shape` in which two classes occupy alternate cells of a square grid.

    Attributes
    ----------
    cells_per_side : int
        The number of cells along each axis. It must be even.
    cell_width : float
        The side length of a cell.
    """

    cells_per_side: int
    cell_width: float

    def sample_points(self, classes: Ints, uniform: Floats, normal: Floats, noise: float) -> Floats:
        centres = np.stack([self._compute_centres(0), self._compute_centres(1)])
        cell_indices = (uniform[:, 2] * centres.shape[1]).astype(np.intp)
        return centres[classes, cell_indices] + (uniform[:, :2] - 0.5) * self.cell_width + noise * normal

    def compute_log_density(self, X: Floats, k: int, noise: float) -> Floats:
        offsets = X - self._compute_centres(k)[:, None]
        return logsumexp(
            _compute_log_interval_probability(offsets, self.cell_width, noise).sum(axis=2), axis=0
        )

    def _compute_centres(self, k: int) -> Floats:
        squares = np.argwhere(np.indices((self.cells_per_side, self.cells_per_side)).sum(axis=0) % 2 == k)
        return (squares - (self.cells_per_side - 1) / 2) * self.cell_width


@dataclass(frozen=True)
class DiagonalHalves:
    """A `Shape` in which two classes occupy a square below and above its diagonal.

    The noise is perpendicular to the diagonal.

    Attributes
    ----------
    width : float
        The side length of the square.
    """

    width: float

    def sample_points(self, classes: Ints, uniform: Floats, normal: Floats, noise: float) -> Floats:
        lower_triangle = np.sort(uniform[:, :2] - 0.5, axis=1)[:, ::-1] * self.width
        noiseless = np.where(classes[:, None] == 0, lower_triangle, lower_triangle[:, ::-1])
        return noiseless + noise * normal[:, :1] * np.array([-1.0, 1.0]) / np.sqrt(2)

    def compute_log_density(self, X: Floats, k: int, noise: float) -> Floats:
        parallel, perpendicular = (X[:, 0] + X[:, 1]) / np.sqrt(2), (X[:, 1] - X[:, 0]) / np.sqrt(2)
        # The density is 0 beyond the square's corners, so the corner's probabilities are extrapolated.
        depth = np.maximum(self.width / np.sqrt(2) - np.abs(parallel), 1e-6)
        return _compute_log_interval_probability(perpendicular - (k - 0.5) * depth, depth, noise)


def _compute_log_interval_probability(offset: Floats, width: Floats | float, noise: float) -> Floats:
    """Return ln P(|offset + noise Z| < width / 2) for a standard normal Z, accurately in the tails."""
    log_upper = log_ndtr((width / 2 - np.abs(offset)) / noise)
    log_lower = log_ndtr((-width / 2 - np.abs(offset)) / noise)
    return log_upper + np.log(-np.expm1(np.minimum(log_lower - log_upper, -1e-300)))
