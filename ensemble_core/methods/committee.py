"""Fitting, prediction and cross-validation for committee members of any estimator type.

A member's *outputs* at n points are (n, K) class probabilities or (n, 1) values. A rule depends only on these
outputs, so one set of fitted members can be reused with many rules.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from numbers import Integral
from typing import Any, Protocol

import numpy as np
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import KFold, StratifiedKFold, check_cv
from sklearn.utils import check_random_state

from ensemble_core.arrays import Floats, Ints
from ensemble_core.methods.checks import Seed
from ensemble_core.methods.schema import EMPTY_SCHEMA, DataSchema

type Folds = Sequence[tuple[Ints, Ints]]  # each fold's training rows and held-out rows

ALL_STAGES, LAST_STAGE = slice(None), slice(-1, None)
PROBABILITY_METHODS = ("predict_proba",)


class CombinationRule(Protocol):
    def compute_scores(self, outputs: Floats, X: Floats, stages: slice = ALL_STAGES) -> Floats:
        """Combine `outputs` (T, n, C) into (stages, n, C). Stage t combines the first t + 1 members."""


def fit_clone(
    estimator: BaseEstimator,
    X: Any,
    y: np.ndarray,
    schema: DataSchema = EMPTY_SCHEMA,
    settings: dict[str, Any] | None = None,
    **fit_params: Any,
) -> BaseEstimator:
    """Clone `estimator`, apply `settings`, and fit the clone to X and the original labels of y."""
    labels = schema.decode_labels(y)
    if y.min() == y.max() and is_classifier(estimator):
        return DummyClassifier().fit(X, labels)  # Many classifiers reject a single class.
    model = clone(estimator)
    if settings:
        model.set_params(**settings)
    if schema.classes is not None and len(missing := np.delete(schema.classes, y)):
        _drop_class_weights(model, missing.tolist())
    model.fit(X, labels, **fit_params)
    return model


def _drop_class_weights(model: BaseEstimator, labels: list[Any]) -> None:
    """Remove `labels` from each `class_weight`: scikit-learn rejects a weight for a class absent from y."""
    for name, weights in model.get_params().items():
        if name.endswith("class_weight") and isinstance(weights, dict):
            model.set_params(**{name: {label: w for label, w in weights.items() if label not in labels}})


def compute_outputs(
    model: BaseEstimator,
    X: Any,
    n_classes: int,
    methods: Sequence[str] = PROBABILITY_METHODS,
    schema: DataSchema = EMPTY_SCHEMA,
) -> Floats:
    """Return the outputs (n, C). A classifier uses the first of `methods` that it has, or one-hot labels."""
    method = next((name for name in methods if hasattr(model, name)), None)
    if not n_classes:
        outputs = np.asarray(model.predict(X), dtype=float).reshape(-1, 1)
    elif method is None or method == "predict":
        outputs = np.eye(n_classes)[schema.encode_labels(model.predict(X))]
    else:
        scores = getattr(model, method)(X)
        scores = np.column_stack([-scores, scores]) if scores.ndim == 1 else scores
        # A class absent from the model's training data gets probability 0, or the minimum score.
        outputs = np.full((len(X), n_classes), 0.0 if method == "predict_proba" else scores.min())
        outputs[:, schema.encode_labels(model.classes_)] = scores
    if not np.isfinite(outputs).all():
        raise ValueError("A model predicted something that is not a finite number.")
    return outputs


def predict_out_of_fold(
    estimator: BaseEstimator,
    X: Floats,
    y: np.ndarray,
    n_classes: int,
    folds: Folds,
    methods: Sequence[str] = PROBABILITY_METHODS,
    schema: DataSchema = EMPTY_SCHEMA,
) -> Floats:
    """Each row's outputs (n, C) from a copy of the base learner that was fitted without that row."""
    outputs = np.empty((len(X), n_classes or 1))
    for training, held_out in folds:
        model = fit_clone(estimator, schema.restore_columns(X[training]), y[training], schema)
        outputs[held_out] = compute_outputs(
            model, schema.restore_columns(X[held_out]), n_classes, methods, schema
        )
    return outputs


def split_folds(cv: Any, y: np.ndarray, n_classes: int, shuffle: bool = False, seed: Seed = None) -> Folds:
    """Return scikit-learn's folds for `cv`: a fold count, a splitter or a list of splits.

    A fold count is reduced to the row count of the smallest class, if that class has at least two rows.
    """
    n, cv = len(y), 5 if cv is None else cv
    if not isinstance(cv, Integral):
        folds = list(check_cv(cv, y, classifier=bool(n_classes)).split(y[:, None], y))
        if not np.array_equal(np.sort(np.concatenate([held_out for _, held_out in folds])), np.arange(n)):
            raise ValueError("cv must hold out every row exactly once.")
        return folds
    if int(cv) < 2:
        raise ValueError(f"cv must be at least 2 folds, not {cv}.")
    if n < 2:
        raise ValueError("Folds need at least two rows, but there is only 1 sample.")
    min_class_count = int(np.bincount(y).min()) if n_classes else n
    if min_class_count > 1:
        splitter_class = StratifiedKFold if n_classes else KFold
        splitter = splitter_class(
            min(int(cv), min_class_count), shuffle=shuffle, random_state=seed if shuffle else None
        )
        return list(splitter.split(y[:, None], y))
    # A class with one row cannot be stratified, so assign the rows to the folds round-robin.
    rows = check_random_state(seed).permutation(n) if shuffle else np.arange(n)
    rows, n_folds = rows[np.argsort(y[rows], kind="stable")], min(int(cv), n)
    return [(np.setdiff1d(rows, rows[i::n_folds]), rows[i::n_folds]) for i in range(n_folds)]


def decode_scores(scores: Floats, n_classes: int) -> np.ndarray:
    """Convert `scores` (..., C) to values, or to the index of the top class (the lowest index in a tie)."""
    return scores.argmax(axis=-1) if n_classes else scores[..., 0]


def compute_errors(scores: Floats, y: np.ndarray, n_classes: int) -> Floats:
    """Return the error rate or the mean squared error of `scores` (..., n, C) over the n points."""
    predictions = decode_scores(scores, n_classes)
    return np.mean(predictions != y if n_classes else (predictions - y) ** 2, axis=-1)


@contextmanager
def label_errors(name: str) -> Iterator[None]:
    """Add the base learner's `name` to the message of any ValueError."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"The base learner {name!r} cannot fit this data. {error}") from error
