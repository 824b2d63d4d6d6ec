"""Fits one estimator to many training sets, to measure its bias and variance.

Set i is fitted with `random_state=set_seeds(estimator.random_state, len(training_sets))[i]`, so the sets'
members are independent, and appending sets does not change the earlier results. This package's estimators fit
all sets with the same size and classes as one batch, with the same results as a loop of single fits.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, clone, is_classifier

from ensemble_core.arrays import Floats, Ints
from ensemble_core.methods.bagging import AveragingEnsemble
from ensemble_core.methods.base import Runs, StagedModel
from ensemble_core.methods.checks import Seed, check_count, draw_seed, encode_targets
from ensemble_core.methods.combiners import Combiner
from ensemble_core.methods.learners import find_seed_parameters
from ensemble_core.methods.schema import DataSchema
from ensemble_core.protocols import Estimator, PredictsProbabilities, PredictsStages, implements
from ensemble_core.trees.keys import spawn_keys

# These keep one round of a batch within the CPU cache, and bound its memory over all stages.
ROUND_CELLS, BATCH_CELLS, BATCH_ROWS = 80_000, 6_000_000, 2_500_000

type TrainingSets = Sequence[tuple[ArrayLike, ArrayLike]]


def set_seeds(random_state: Seed, n_sets: int) -> list[int]:
    """Return the `random_state` with which each training set is fitted.

    Parameters
    ----------
    random_state : int, RandomState or None
        The estimator's `random_state`.
    n_sets : int
        The number of training sets.

    Returns
    -------
    list of int
    """
    return (spawn_keys(np.array(draw_seed(random_state), dtype=np.uint64), n_sets) >> 32).tolist()


def staged_refits(
    estimator: Estimator, training_sets: TrainingSets, X_test: ArrayLike, stages: Sequence[int] | None = None
) -> Floats:
    """Fit `estimator` to each training set, and return its staged predictions at `X_test`.

    Parameters
    ----------
    estimator : estimator
        It is not modified. Estimators of other libraries are cloned and fitted sequentially.
    training_sets : sequence of (X, y) pairs
        Sets with the same size and classes are fitted as one batch, with the results of single fits.
    X_test : array-like of shape (points, d)
    stages : sequence of int, default=None
        The indices of the stages to return. None returns all stages.

    Returns
    -------
    ndarray of shape (sets, stages, points), or (sets, stages, points, K) for a classifier
        Values or class probabilities. The K classes are the sorted labels of all sets together. There are
        `n_estimators` stages, and a run that stopped early repeats its last stage. An estimator without
        staged prediction has one stage.
    """
    refits = _Refits(estimator, training_sets, X_test)
    if not isinstance(estimator, StagedModel):
        return refits.fit_sequentially(stages)
    requested = _check_stage_indices(stages, refits.n_stages)
    result = refits.allocate_result(len(requested))
    for sets, runs, combiner in refits.fit_batches(estimator):
        for positions, scores in _select_stages(combiner.iter_staged_scores(refits.X_test), requested):
            refits.store_predictions(
                result, sets, positions, estimator.convert_scores(scores, runs.n_classes), runs.classes
            )
        del combiner  # before the next batch is fitted
    return result


def member_refits(
    estimator: Estimator, training_sets: TrainingSets, X_test: ArrayLike, stages: Sequence[int] | None = None
) -> Floats:
    """Fit `estimator` to each training set, and return each base learner's output at `X_test`.

    Parameters
    ----------
    estimator : bagging or forest estimator of this package
    training_sets : sequence of (X, y) pairs
    X_test : array-like of shape (points, d)
    stages : sequence of int, default=None
        The indices of the base learners to return. None returns all of them.

    Returns
    -------
    ndarray of shape (sets, members, points), or (sets, members, points, K) for a classifier
        The terms of the ensemble's mean. With hard voting, they are one-hot votes, not probabilities.
    """
    if not isinstance(estimator, AveragingEnsemble):
        raise ValueError(f"estimator must be a bagging or forest estimator, not {type(estimator).__name__}.")
    refits = _Refits(estimator, training_sets, X_test)
    requested = _check_stage_indices(stages, refits.n_stages)
    result = refits.allocate_result(len(requested))
    for sets, runs, combiner in refits.fit_batches(estimator):
        for positions, outputs in _select_stages(
            combiner.members.iter_outputs(refits.X_test, combiner.hard), requested
        ):
            refits.store_predictions(
                result, sets, positions, estimator.convert_scores(outputs, runs.n_classes), runs.classes
            )
        del combiner
    return result


class _Refits:
    def __init__(self, estimator: Estimator, training_sets: TrainingSets, X_test: ArrayLike) -> None:
        self.estimator, self.X_test = estimator, np.ascontiguousarray(X_test, dtype=float)
        self.sets = [(np.asarray(X, dtype=float), np.asarray(y)) for X, y in training_sets]
        if not self.sets:
            raise ValueError("training_sets must contain at least one training set.")
        if self.X_test.ndim != 2 or not self.X_test.size or not np.isfinite(self.X_test).all():
            raise ValueError(
                f"X_test must be a non-empty 2-D array of finite numbers (got shape {self.X_test.shape})."
            )
        for i, (X, y) in enumerate(self.sets):
            if y.ndim != 1 or not len(y) or X.shape != (len(y), self.X_test.shape[1]):
                raise ValueError(
                    f"Training set {i} has X of shape {X.shape} and y of shape {y.shape}. It needs at "
                    f"least one row, a target for each, and the {self.X_test.shape[1]} features of X_test."
                )
            if not np.isfinite(X).all() or (y.dtype.kind == "f" and not np.isfinite(y).all()):
                raise ValueError(f"Training set {i} contains a missing or infinite value.")
        self.n_stages = check_count("n_estimators", getattr(estimator, "n_estimators", 1))
        self.classes, _ = encode_targets(estimator, np.concatenate([y for _, y in self.sets]))
        self.schema = DataSchema.from_input(training_sets[0][0], None)
        tables = [*(X for X, _ in training_sets), X_test]
        if len({tuple(X.columns) for X in tables if hasattr(X, "columns")}) > 1:
            raise ValueError("The training sets and X_test must have the same columns, in the same order.")

    def allocate_result(self, n_stages: int) -> Floats:
        classes = () if self.classes is None else self.classes.shape
        return np.zeros((len(self.sets), n_stages, len(self.X_test), *classes))

    def store_predictions(
        self, result: Floats, sets: Ints, positions: Ints, predictions: Floats, classes: np.ndarray | None
    ) -> None:
        """Write `predictions` (positions, sets, points[, classes]) into `result`, padding absent classes."""
        if self.classes is not None and classes is not None and len(classes) < len(self.classes):
            predictions = predictions @ np.equal.outer(classes, self.classes)
        result[sets, positions[:, None]] = predictions

    def fit_batches(self, estimator: StagedModel) -> Iterator[tuple[Ints, Runs, Combiner]]:
        seeds = np.array(set_seeds(estimator.random_state, len(self.sets)), dtype=np.uint64)
        groups = defaultdict(list)
        for i, (_, y) in enumerate(self.sets):
            groups[len(y), () if self.classes is None else tuple(np.unique(y))].append(i)
        n_points, d = self.X_test.shape
        for (n, labels), group in groups.items():
            batch_size = min(
                ROUND_CELLS // (n * d * max(len(labels), 2)),
                BATCH_CELLS // (self.n_stages * n_points),
                BATCH_ROWS // (self.n_stages * n),
            )
            for sets in np.array_split(group, math.ceil(len(group) / max(batch_size, 1))):
                classes, y = encode_targets(estimator, np.concatenate([self.sets[i][1] for i in sets]))
                X = np.array([self.sets[i][0] for i in sets])
                runs = Runs(
                    X, y.reshape(len(sets), n), None, seeds[sets], replace(self.schema, classes=classes)
                )
                yield sets, runs, estimator.fit_runs(runs)[0]

    def fit_sequentially(self, stages: Sequence[int] | None) -> Floats:
        """Fit a clone to each set. Every `random_state` parameter, even a nested one, varies by set."""
        settings = self.estimator.get_params()
        seeds = {
            name: set_seeds(settings[name], len(self.sets)) for name in find_seed_parameters(self.estimator)
        }
        models = (
            clone(self.estimator)
            .set_params(**{name: values[i] for name, values in seeds.items()})
            .fit(self.schema.restore_columns(X), y)
            for i, (X, y) in enumerate(self.sets)
        )
        fits = [
            (self._predict_stages(model), model.classes_ if is_classifier(model) else None)
            for model in models
        ]
        n_stages = max(len(staged) for staged, _ in fits)
        if implements(self.estimator, PredictsStages):
            n_stages = max(n_stages, self.n_stages)
        requested = _check_stage_indices(stages, n_stages)
        result = self.allocate_result(len(requested))
        for i, (staged, classes) in enumerate(fits):
            for positions, selected in _select_stages([staged[:, None]], requested):
                self.store_predictions(result, np.array([i]), positions, selected, classes)
        return result

    def _predict_stages(self, model: BaseEstimator) -> Floats:
        has_probabilities = is_classifier(model) and implements(model, PredictsProbabilities)
        method = "predict_proba" if has_probabilities else "predict"
        staged = getattr(model, f"staged_{method}", None)
        X = self.schema.restore_columns(self.X_test)
        predictions = np.array(list(staged(X)) if staged else [getattr(model, method)(X)])
        if is_classifier(model) and not has_probabilities:
            return np.equal.outer(predictions, model.classes_)
        return predictions


def _check_stage_indices(stages: Sequence[int] | None, n_stages: int) -> Ints:
    requested = np.arange(n_stages) if stages is None else np.asarray(stages, dtype=np.intp)
    if ((requested < -n_stages) | (requested >= n_stages)).any():
        raise ValueError(f"stages must be indices into the model's {n_stages} stages, not {stages}.")
    return requested % n_stages


def _select_stages(chunks: Iterable[Floats], requested: Ints) -> Iterator[tuple[Ints, Floats]]:
    """Yield positions in `requested` and their stages, from consecutive `chunks`. The last stage repeats."""
    start = 0
    for chunk in chunks:
        positions = np.flatnonzero((requested >= start) & (requested < start + len(chunk)))
        if len(positions):
            selected = requested[positions] - start
            yield positions, chunk if np.array_equal(selected, range(len(chunk))) else chunk[selected]
        start += len(chunk)
    yield np.flatnonzero(requested >= start), chunk[-1:]
