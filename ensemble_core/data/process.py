"""The data-generating process of a toy dataset, which provides samples and the true function."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.special import softmax

from ensemble_core.arrays import Floats, Ints
from ensemble_core.data.toys import ClassDistribution, RegressionDistribution, Toy, get_toy

type Seed = int | Sequence[int]

MIN_POINTS_FOR_ALL_CLASSES = 20  # a sample of at least this size contains every class
OUTLIER_MAGNITUDE_RANGE = (2.0, 4.0)  # an outlier's offset has a uniform magnitude and a random sign
_MIN_NOISE = 1e-5  # `truth` at noise = 0 is defined as the limit for small noise


@dataclass(frozen=True)
class Process:
    """The data-generating process of a toy dataset, available as `Dataset.process`.

    Parameters
    ----------
    toy_id : str
        A key of `TOYS`.
    noise : float
        The standard deviation of Gaussian noise, added to X for classification and to y for regression.
    label_noise : float, default=0.0
        The probability that a label is replaced by another class.
    rotation : float, default=0.0
        The anticlockwise rotation in degrees, for datasets with two features.

    Attributes
    ----------
    toy : Toy
        The definition of the dataset.
    noise_variance : float
        The irreducible squared error of a regression dataset.
    bounds : ndarray of shape (d, 2)
        Each feature's axis range.

    Raises
    ------
    ValueError
        If `toy_id` is unknown, `noise` is negative or not finite, `label_noise` is outside [0, 1], or
        `rotation` is not finite.
    """

    toy_id: str
    noise: float
    label_noise: float = 0.0
    rotation: float = 0.0

    def __post_init__(self) -> None:
        get_toy(self.toy_id)
        if not 0 <= self.noise < np.inf:
            raise ValueError(f"noise must be 0 or more, not {self.noise}.")
        if not 0 <= self.label_noise <= 1:
            raise ValueError(f"label_noise must be from 0 to 1, not {self.label_noise}.")
        if not np.isfinite(self.rotation):
            raise ValueError(f"rotation must be a number of degrees, not {self.rotation}.")

    @property
    def toy(self) -> Toy:
        return get_toy(self.toy_id)

    def sample(self, n: int, seed: Seed) -> tuple[Floats, Floats | Ints]:
        """Draw a sample.

        Point i uses row i of each random stream, regardless of the parameters. A larger `n` therefore keeps
        the earlier points, and other values of `noise` or `rotation` transform the same points.

        Parameters
        ----------
        n : int
            The number of points.
        seed : int or sequence of int
            The random seed.

        Returns
        -------
        X : ndarray of shape (n, d)
            The points.
        y : ndarray of shape (n,)
            Their targets or class indices.
        """
        distribution = self.toy.distribution
        if isinstance(distribution, RegressionDistribution):
            X = _create_rng(seed, 0).uniform(
                -distribution.half_width, distribution.half_width, (n, distribution.n_features)
            )
            y = distribution.f(*X.T) + self._draw_errors(distribution, n, seed, stream=1)
            return self._rotate_points(X, self.rotation), y
        sample_size = max(n, MIN_POINTS_FOR_ALL_CLASSES)
        cycle = np.array(distribution.cycle, dtype=np.intp)
        classes = cycle[np.arange(sample_size) % len(cycle)]
        uniform = _create_rng(seed, 0).random((sample_size, 3))
        normal = _create_rng(seed, 1).standard_normal((sample_size, 2))
        X = distribution.shape.sample_points(classes, uniform, normal, self.noise)
        labels = self._add_label_noise(classes, _create_rng(seed, 2))
        return self._rotate_points(X[:n], self.rotation), labels[:n]

    def truth(self, X: Floats) -> Floats:
        """Compute the true mean or the true class probabilities.

        Parameters
        ----------
        X : ndarray of shape (n, d)
            The points to evaluate.

        Returns
        -------
        ndarray of shape (n,) or (n, K)
            E[y | x] for regression, or P(y = k | x) including `label_noise`.
        """
        distribution = self.toy.distribution
        X_unrotated = self._rotate_points(np.asarray(X, dtype=np.float64), -self.rotation)
        if isinstance(distribution, RegressionDistribution):
            return distribution.f(*X_unrotated.T)
        class_counts, noise = np.bincount(distribution.cycle), max(self.noise, _MIN_NOISE)
        log_joint = [
            np.log(count) + distribution.shape.compute_log_density(X_unrotated, k, noise)
            for k, count in enumerate(class_counts)
        ]
        posterior = softmax(np.column_stack(log_joint), axis=1)
        K = len(class_counts)
        return posterior * (1 - self.label_noise) + (1 - posterior) * self.label_noise / (K - 1)

    def labels(self, X: Floats, seed: Seed) -> Floats | Ints:
        """Draw new targets at given points, independently of those that `sample` draws.

        Parameters
        ----------
        X : ndarray of shape (n, d)
            The points.
        seed : int or sequence of int
            The random seed.

        Returns
        -------
        ndarray of shape (n,)
            The targets or class indices.
        """
        distribution, truth = self.toy.distribution, self.truth(X)
        if isinstance(distribution, RegressionDistribution):
            return truth + self._draw_errors(distribution, len(truth), seed, stream=3)
        return (_create_rng(seed, 3).random((len(truth), 1)) >= truth.cumsum(axis=1)[:, :-1]).sum(axis=1)

    @property
    def noise_variance(self) -> float:
        """Var(y | x) of a regression dataset, including outliers. Raises ValueError for classification."""
        distribution = self.toy.distribution
        if isinstance(distribution, ClassDistribution):
            raise ValueError(
                f"noise_variance is defined only for regression, not for toy_id={self.toy_id!r}."
            )
        low, high = OUTLIER_MAGNITUDE_RANGE
        return self.noise**2 + distribution.outlier_probability * (low**2 + low * high + high**2) / 3

    @property
    def bounds(self) -> Floats:
        """The axis ranges, of shape (d, 2), which contain over 99.9% of the points."""
        return np.outer(_compute_half_widths(self.toy_id, self.noise, self.rotation), [-1, 1])

    def _draw_errors(self, distribution: RegressionDistribution, n: int, seed: Seed, stream: int) -> Floats:
        outlier_draw, magnitude_draw, sign_draw = _create_rng(seed, stream + 1).random((n, 3)).T
        outliers = (
            (outlier_draw < distribution.outlier_probability)
            * np.interp(magnitude_draw, (0, 1), OUTLIER_MAGNITUDE_RANGE)
            * np.sign(sign_draw - 0.5)
        )
        return self.noise * _create_rng(seed, stream).standard_normal(n) + outliers

    def _add_label_noise(self, classes: Ints, rng: np.random.Generator) -> Ints:
        K = self.toy.n_classes
        flip_draw, class_draw = rng.random((len(classes), 2)).T
        y = np.where(
            flip_draw < self.label_noise, (classes + 1 + (class_draw * (K - 1)).astype(np.intp)) % K, classes
        )
        # If label noise removes a class from a small sample, restore the label of that class's first point.
        while not (counts := np.bincount(y[:MIN_POINTS_FOR_ALL_CLASSES], minlength=K)).all():
            first_index = np.argmax(classes == counts.argmin())
            y[first_index] = classes[first_index]
        return y

    @staticmethod
    def _rotate_points(X: Floats, degrees: float) -> Floats:
        if X.shape[1] == 1:
            return X
        cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
        return np.column_stack([cos * X[:, 0] - sin * X[:, 1], sin * X[:, 0] + cos * X[:, 1]])


def _create_rng(seed: Seed, stream: int) -> np.random.Generator:
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(stream,)))


@lru_cache(maxsize=256)
def _compute_half_widths(toy_id: str, noise: float, rotation: float) -> Floats:
    """Return half of each axis range, from one large fixed sample, so that it is independent of the seed."""
    X, _ = Process(toy_id, noise, rotation=rotation).sample(10_000, seed=0)
    # Round up to a multiple of 0.2, so that a small change in `noise` does not change the axes.
    return np.ceil(5 * 1.02 * np.quantile(np.abs(X), 0.9997, axis=0)) / 5
