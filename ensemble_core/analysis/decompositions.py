"""Bias–variance decompositions of the error over many training sets.

Axis 0 of the predictions indexes the training sets. Variances divide by the number of sets (ddof=0), which
makes each identity exact for the sample.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import is_classifier

from ensemble_core.arrays import Floats
from ensemble_core.methods.refit import TrainingSets, staged_refits
from ensemble_core.protocols import Estimator, Predictor, implements

# The number of predictions that `bias_variance` decomposes at once, chosen to fit in the CPU cache.
CHUNK_SIZE = 200_000


@dataclass(frozen=True, eq=False)
class Decomposition:
    """The terms of error = noise + bias2 + variance, as arrays of one shape.

    Attributes
    ----------
    bias2 : ndarray
        The squared bias. Under 0/1 loss, the bias.
    variance : ndarray
        The variance. Under 0/1 loss, the net variance `harmful_variance` − `helpful_variance`.
    noise : ndarray
        The irreducible error.
    helpful_variance : ndarray
        Under 0/1 loss, the part of the variance that reduces the error. Otherwise 0.
    harmful_variance : ndarray
        The part of the variance that increases the error.
    error : ndarray
        The expected loss.
    """

    bias2: Floats
    variance: Floats
    noise: Floats
    helpful_variance: Floats

    @property
    def error(self) -> Floats:
        return self.noise + self.bias2 + self.variance

    @property
    def harmful_variance(self) -> Floats:
        return self.variance + self.helpful_variance

    def mean(self) -> Decomposition:
        """Average each term over the points.

        Returns
        -------
        Decomposition
            The terms without their last axis.
        """
        return Decomposition(*(term.mean(axis=-1) for term in vars(self).values()))


def squared_decomposition(predictions: Floats, truth: Floats, noise: float | Floats = 0.0) -> Decomposition:
    """Decompose the squared error: E (y − f)² = noise + (f̄ − truth)² + E (f − f̄)².

    Parameters
    ----------
    predictions : ndarray of shape (sets, ..., points)
        The prediction f of the model fitted to each training set.
    truth : ndarray of shape (points,)
        E[y | x].
    noise : float or ndarray of shape (points,), default=0.0
        Var(y | x).

    Returns
    -------
    Decomposition
        Terms of shape (..., points).
    """
    average = predictions.mean(axis=0)
    bias2 = (average - truth) ** 2
    variance = ((predictions - average) ** 2).mean(axis=0)
    return Decomposition(bias2, variance, noise + np.zeros_like(bias2), np.zeros_like(bias2))


def brier_decomposition(probabilities: Floats, truth: Floats) -> Decomposition:
    """Decompose the Brier score ½ Σ_k (y_k − p_k)².

    Parameters
    ----------
    probabilities : ndarray of shape (sets, ..., points, K)
        The class probabilities p of the model fitted to each training set.
    truth : ndarray of shape (points, K)
        P(y = k | x).

    Returns
    -------
    Decomposition
        Terms of shape (..., points).
    """
    by_class = squared_decomposition(probabilities, truth, noise=truth * (1 - truth))
    return Decomposition(*(term.sum(axis=-1) / 2 for term in vars(by_class).values()))


def zero_one_decomposition(labels: np.ndarray, truth: Floats) -> Decomposition:
    """Decompose the error rate.

    The main prediction is the most frequent label. The bias is its excess error over the most probable class.
    Another label adds harmful variance if its class is less probable than the main prediction's, and helpful
    variance if it is more probable.

    Parameters
    ----------
    labels : ndarray of shape (sets, ..., points)
        The class indices predicted by the model fitted to each training set.
    truth : ndarray of shape (points, K)
        P(y = k | x).

    Returns
    -------
    Decomposition
        Terms of shape (..., points).
    """
    votes = np.stack([(labels == k).mean(axis=0) for k in range(truth.shape[1])], axis=-1)
    main_accuracy = truth[np.arange(len(truth)), votes.argmax(axis=-1)]  # P(y = main prediction | x)
    best_accuracy = truth.max(axis=1)
    excess_error = votes * (main_accuracy[..., None] - truth)
    harmful, helpful = excess_error.clip(min=0).sum(axis=-1), (-excess_error).clip(min=0).sum(axis=-1)
    noise = 1 - best_accuracy + np.zeros_like(main_accuracy)
    return Decomposition(best_accuracy - main_accuracy, harmful - helpful, noise, helpful)


def bias_variance(
    estimator: Estimator, training_sets: TrainingSets, X_test: ArrayLike, truth: ArrayLike, noise: float = 0.0
) -> Decomposition:
    """Fit a regressor to each training set, and decompose its mean squared error at each stage.

    Parameters
    ----------
    estimator : estimator
        Any scikit-learn regressor. One without `staged_predict`, such as a `Pipeline`, has one stage.
    training_sets : sequence of (X, y)
        The training sets. A clone of `estimator` is fitted to each.
    X_test : array-like of shape (points, d)
        The test points.
    truth : array-like of shape (points,)
        The true function's values at `X_test`. With observed targets instead, `bias2` is bias² + noise.
    noise : float, default=0.0
        The variance of y around `truth`.

    Returns
    -------
    Decomposition
        `bias2`, `variance`, `noise` and `error`, averaged over the points, each of shape (stages,).

    Raises
    ------
    ValueError
        If `estimator` is not a regressor instance, `training_sets` is empty, `truth` is not one finite number
        for each row of `X_test`, or `noise` is not a finite, non-negative scalar.
    """
    if not implements(estimator, Predictor) or isinstance(estimator, type):
        raise ValueError(f"estimator must be a regressor, such as BaggingRegressor(), not {estimator!r}.")
    if is_classifier(estimator):
        raise ValueError(
            f"bias_variance is for regressors, but estimator is a {type(estimator).__name__}. For a "
            "classifier, pass the probabilities from staged_refits to brier_decomposition, or their labels "
            "to zero_one_decomposition."
        )
    if callable(truth):
        raise ValueError(
            f"truth must be the function's values at X_test, not the function itself: {truth!r}."
        )
    target = np.asarray(truth, dtype=float)
    if target.shape != np.shape(X_test)[:1] or not np.isfinite(target).all():
        raise ValueError(
            f"truth must contain one finite number for each row of X_test, but has shape {target.shape} and "
            f"{np.count_nonzero(~np.isfinite(target))} non-finite values. "
            f"X_test has shape {np.shape(X_test)}."
        )
    if np.ndim(noise) or not 0 <= noise < np.inf:
        raise ValueError(f"noise is a variance, so it must be one number of 0 or more, not {noise!r}.")
    predictions = staged_refits(estimator, training_sets, X_test)
    chunks = np.array_split(
        predictions, min(predictions.size // CHUNK_SIZE + 1, predictions.shape[1]), axis=1
    )
    terms = [vars(squared_decomposition(chunk, target, noise).mean()).values() for chunk in chunks]
    return Decomposition(*map(np.concatenate, zip(*terms, strict=True)))


def project_to_dartboard(predictions: Floats, bias2: float, variance: float) -> Floats:
    """Project each fitted model to a point of the dartboard diagram, whose origin is the true function.

    Each model's deviation from the mean prediction is projected onto two fixed random directions. The points
    are then scaled and translated to match `variance` and `bias2`.

    Parameters
    ----------
    predictions : ndarray of shape (sets, ...)
        The predictions of the model fitted to each training set.
    bias2 : float
        The squared distance from the origin to the points' centroid.
    variance : float
        The points' mean squared distance from their centroid.

    Returns
    -------
    ndarray of shape (sets, 2)
        The coordinates of each model.
    """
    deviations = (predictions - predictions.mean(axis=0)).reshape(len(predictions), -1)
    coordinates = deviations @ np.random.default_rng(0).standard_normal((deviations.shape[1], 2))
    projected_variance = (coordinates**2).sum(axis=1).mean()
    scale = np.sqrt(variance / projected_variance) if projected_variance else 0.0
    return coordinates * scale + np.sqrt(bias2 / 2)
