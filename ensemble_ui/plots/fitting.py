"""Cached fits that scenes share, and the losses and metrics that they compute from a model."""

from collections.abc import Iterator

import numpy as np
from sklearn.base import clone

from ensemble_core.arrays import Floats
from ensemble_core.protocols import (
    Estimator,
    HasMembers,
    HasStopReason,
    Predictor,
    PredictsStages,
    implements,
)
from ensemble_ui.player.equations import ROUNDING_TOLERANCE
from ensemble_ui.plots.fit_cache import cache_by_fit
from ensemble_ui.settings.data import Data
from ensemble_ui.settings.form import UserFacingError

FIT_CACHE_BYTES = 40_000_000


def _estimate_entry_bytes(entry: tuple[Estimator, Data]) -> int:
    model, data = entry
    member_count = len(model.estimators_) if implements(model, HasMembers) else 1
    return 50_000 + member_count * len(data.y) * (40 + 8 * data.n_classes)


@cache_by_fit(FIT_CACHE_BYTES, _estimate_entry_bytes)
def _fit_cached(estimator: Estimator, data: Data) -> tuple[Estimator, Data]:
    try:
        return clone(estimator).fit(data.X, data.y), data
    except ValueError as error:
        raise UserFacingError(str(error)) from error


def fit_estimator[M: Estimator](estimator: M, data: Data) -> M:
    """Return a fitted clone of `estimator`. It is cached and shared, so callers must not mutate it."""
    return _fit_cached(estimator, data)[0]


def predict_stages(model: Predictor, X: Floats) -> Iterator[np.ndarray]:
    """Return the predictions after each stage. A model without `staged_predict` has a single stage."""
    return model.staged_predict(X) if implements(model, PredictsStages) else iter([model.predict(X)])


def compute_losses(predictions: np.ndarray, y: np.ndarray, data: Data) -> np.ndarray:
    """Return each point's 0-1 loss for classification, or its squared error for regression."""
    if data.n_classes:
        return predictions != y
    squares = (predictions - y) ** 2
    # Zero the rounding error of an exact fit, which would otherwise be printed as 1e-31.
    return squares * (squares > (ROUNDING_TOLERANCE * np.abs(data.y).max()) ** 2)


def compute_staged_losses(model: Predictor, data: Data) -> tuple[np.ndarray, np.ndarray]:
    """Return the training losses (stages, training points) and the test losses (stages, test points)."""
    X, y = np.vstack([data.X, data.X_test]), np.concatenate([data.y, data.y_test])
    stage_losses = np.array([compute_losses(predicted, y, data) for predicted in predict_stages(model, X)])
    return stage_losses[:, : len(data.y)], stage_losses[:, len(data.y) :]


def compute_validation_metrics(model: Predictor, data: Data) -> dict[str, Floats]:
    """Return the validation error after each stage, or no metrics unless `data.reports_validation`."""
    if not (data.reports_validation and data.validation):
        return {}
    X, y = data.validation
    errors = [compute_losses(predicted, y, data).mean() for predicted in predict_stages(model, X)]
    return {"validation_error": np.array(errors)}


def describe_early_stop(model: Predictor, data: Data) -> str:
    """Return why AdaBoost stopped before `n_estimators` rounds, or "" for any other fit."""
    if not implements(model, HasStopReason) or not model.stop_reason_:
        return ""
    error = model.estimator_errors_[-1]
    if error == 0:
        reason = "that round's learner fits every training point"
    elif data.n_classes:
        reason = "the next learner was no better than guessing on the weighted training points"
    else:
        reason = f"{'the next' if error < 0.5 - 1e-12 else 'that'} learner's weighted loss was not below 0.5"
    return f"AdaBoost stops after round {len(model.estimators_)}, because {reason}."


def compute_mean_loss(point_losses: np.ndarray) -> Floats:
    """Average over the last axis. The mean is NaN for no points, as in a textbook example's test set."""
    return point_losses.mean(axis=-1) if point_losses.shape[-1] else np.full(point_losses.shape[:-1], np.nan)
