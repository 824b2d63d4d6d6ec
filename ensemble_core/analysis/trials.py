"""The bias–variance experiment: many training sets, and one set of test points."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ensemble_core.analysis.decompositions import (
    Decomposition,
    brier_decomposition,
    squared_decomposition,
    zero_one_decomposition,
)
from ensemble_core.arrays import Floats
from ensemble_core.data.process import Process
from ensemble_core.methods.refit import member_refits, staged_refits
from ensemble_core.protocols import Estimator


@dataclass(frozen=True, eq=False)
class Trials:
    """Training sets and test points for measuring bias and variance. Create one with `fresh` or `resampled`.

    Attributes
    ----------
    training_sets : list of (X, y)
        The training sets. Classes are indices from 0 to K − 1.
    X_test : ndarray of shape (points, d)
        The test points.
    truth : ndarray of shape (points,) or (points, K)
        E[y | x] or P(y = k | x). If that is unknown, the observed targets, one-hot for classes.
    noise : float
        The noise variance of a regression target. For classes, the noise is derived from `truth`.
    y_test : ndarray of shape (sets, points) or (sets, points, K)
        The targets on which each fitted model is scored, one-hot for classes.
    """

    training_sets: list[tuple[Floats, np.ndarray]]
    X_test: Floats
    truth: Floats
    noise: float
    y_test: Floats

    @classmethod
    def fresh(cls, process: Process, n: int, X_test: Floats, sets: int, seed: int) -> Self:
        """Draw independent training sets, and for each one new targets at the test points.

        Parameters
        ----------
        process : Process
            The generator of a toy dataset, `Dataset.process`.
        n : int
            The number of points in each training set.
        X_test : ndarray of shape (points, d)
            The test points.
        sets : int
            The number of training sets. Increasing it leaves the earlier sets unchanged.
        seed : int
            The random seed.

        Returns
        -------
        Trials
            Trials with the true `truth` and `noise`.
        """
        training_sets = [process.sample(n, (seed, 2, i)) for i in range(sets)]
        truth = process.truth(X_test)
        if truth.ndim == 2:
            one_hot_labels = np.random.default_rng((seed, 3)).multinomial(1, truth, (sets, len(truth)))
            return cls(training_sets, X_test, truth, 0.0, one_hot_labels.astype(float))
        y_test = process.labels(np.tile(X_test, (sets, 1)), (seed, 3)).reshape(sets, -1).astype(float)
        return cls(training_sets, X_test, truth, process.noise_variance, y_test)

    @classmethod
    def resampled(
        cls,
        X: Floats,
        y: np.ndarray,
        X_test: Floats,
        y_test: np.ndarray,
        n_classes: int,
        sets: int,
        seed: int,
    ) -> Self:
        """Draw bootstrap resamples of one training set, stratified by class.

        Parameters
        ----------
        X : ndarray of shape (n, d)
            The training points.
        y : ndarray of shape (n,)
            Their targets or class indices.
        X_test : ndarray of shape (points, d)
            The test points.
        y_test : ndarray of shape (points,)
            Their targets or class indices.
        n_classes : int
            The number of classes, or 0 for regression.
        sets : int
            The number of resamples.
        seed : int
            The random seed.

        Returns
        -------
        Trials
            Trials whose `truth` is the observed `y_test`, so the bias includes the noise.
        """
        groups = y if n_classes else np.zeros(len(y), dtype=np.intp)
        by_group, sizes = groups.argsort(kind="stable"), np.bincount(groups)
        starts = sizes.cumsum() - sizes
        # Interleave the classes, so that a truncated training set keeps the class proportions.
        relative_ranks = np.concatenate([np.arange(size) / size for size in sizes[sizes > 0]])
        row_groups = groups[by_group][relative_ranks.argsort(kind="stable")]
        uniform = np.random.default_rng((seed, 2)).random((sets, len(y)))
        rows = by_group[starts[row_groups] + (uniform * sizes[row_groups]).astype(np.intp)]
        truth = np.eye(n_classes)[y_test] if n_classes else y_test.astype(float)
        y_test_by_set = np.broadcast_to(truth, (sets, *truth.shape))
        return cls([(X[set_rows], y[set_rows]) for set_rows in rows], X_test, truth, 0.0, y_test_by_set)

    def truncate_training_sets(self, n: int) -> Self:
        """Truncate every training set.

        Parameters
        ----------
        n : int
            The number of leading points to keep.

        Returns
        -------
        Trials
            A copy with the shorter training sets.
        """
        return replace(self, training_sets=[(X[:n], y[:n]) for X, y in self.training_sets])

    def refit(self, estimator: Estimator, stages: Sequence[int] = (-1,), X: Floats | None = None) -> Floats:
        """Fit an estimator to each training set, and predict at selected stages.

        Parameters
        ----------
        estimator : estimator
            An unfitted classifier or regressor.
        stages : sequence of int, default=(-1,)
            The indices of the stages. By default, only the last.
        X : ndarray of shape (points, d), optional
            The points to predict. By default, `X_test`.

        Returns
        -------
        ndarray of shape (stages, sets, points) or (stages, sets, points, K)
            The predicted values or class probabilities.
        """
        predictions = staged_refits(estimator, self.training_sets, self.X_test if X is None else X, stages)
        return self._add_missing_classes(predictions).swapaxes(0, 1)

    def refit_members(self, estimator: Estimator) -> Floats:
        """Fit an ensemble to each training set, and predict `X_test` with each of its members.

        Parameters
        ----------
        estimator : estimator
            An unfitted bagging or forest model of this package.

        Returns
        -------
        ndarray of shape (sets, T, points) or (sets, T, points, K)
            The predicted values or class probabilities.
        """
        return self._add_missing_classes(member_refits(estimator, self.training_sets, self.X_test))

    def _add_missing_classes(self, predictions: Floats) -> Floats:
        if self.truth.ndim == 1 or predictions.shape[-1] == self.truth.shape[1]:
            return predictions
        training_classes = np.unique(np.concatenate([y for _, y in self.training_sets]))
        return predictions @ np.eye(self.truth.shape[1])[training_classes]

    def decompose(self, predictions: Floats, loss: str, truth: Floats | None = None) -> Decomposition:
        """Decompose the error at each point into noise, bias and variance.

        Parameters
        ----------
        predictions : ndarray of shape (sets, points) or (sets, points, K)
            One stage of the result of `refit`.
        loss : {"squared", "brier", "zero-one"}
            The loss to decompose.
        truth : ndarray of shape (points,) or (points, K), optional
            E[y | x] or P(y = k | x), for points other than `X_test`.

        Returns
        -------
        Decomposition
            Terms of shape (points,).
        """
        truth = self.truth if truth is None else truth
        if loss == "zero-one":
            return zero_one_decomposition(predictions.argmax(axis=-1), truth)
        if loss == "brier":
            return brier_decomposition(predictions, truth)
        return squared_decomposition(predictions, truth, self.noise)

    def test_errors(self, predictions: Floats, loss: str) -> Floats:
        """Compute each fitted model's error on `y_test` directly, without a decomposition.

        Parameters
        ----------
        predictions : ndarray of shape (sets, points) or (sets, points, K)
            One stage of the result of `refit`.
        loss : {"squared", "brier", "zero-one"}
            The loss to average.

        Returns
        -------
        ndarray of shape (sets,)
            The mean loss over the test points.
        """
        y = self.y_test[: len(predictions)]
        if loss == "zero-one":
            return (predictions.argmax(axis=-1) != y.argmax(axis=-1)).mean(axis=1)
        squared_errors = ((predictions - y) ** 2).reshape(len(predictions), -1).sum(axis=1)
        return squared_errors / len(self.X_test) / (2 if loss == "brier" else 1)
