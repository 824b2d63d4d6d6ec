"""Estimates the prediction time per grid point, which sets the resolution of a prediction surface."""

import math
from collections.abc import Sequence
from typing import Protocol

from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import Pipeline
from sklearn.svm import SVC, SVR

from ensemble_core import GradientBoostingClassifier, GradientBoostingRegressor
from ensemble_core.methods.bagging import AveragingEnsemble
from ensemble_core.methods.base import StagedModel
from ensemble_core.protocols import Predictor, implements
from ensemble_ui.settings.data import Data

GRID_BUDGET_SECONDS = 0.12  # the prediction time allowed for one surface


# These hyperparameters are protocols, not classes, because a user's model can come from any library.
class _HasEstimators(Protocol):
    estimators: Sequence[tuple[str, Predictor]]


class _HasEstimator(Protocol):
    estimator: Predictor | None


class _HasRegressor(Protocol):
    regressor: Predictor | None


class _HasEstimatorCount(Protocol):
    n_estimators: int


class _HasMaxDepth(Protocol):
    max_depth: int | None


def estimate_max_grid_points(data: Data, *estimators: Predictor) -> float:
    """Estimate how many points all of `estimators` together can predict in GRID_BUDGET_SECONDS."""
    return GRID_BUDGET_SECONDS / sum(_estimate_seconds_per_point(estimator, data) for estimator in estimators)


def _estimate_seconds_per_point(model: Predictor, data: Data) -> float:
    n, K = len(data.y), data.n_classes
    if isinstance(model, Pipeline):
        return _estimate_seconds_per_point(model[-1], data)
    if implements(model, _HasEstimators):
        return sum(_estimate_seconds_per_point(member, data) for _, member in model.estimators)
    member_count = model.n_estimators if implements(model, _HasEstimatorCount) else 1
    if (inner_estimator := _get_inner_estimator(model)) is not None:
        return member_count * _estimate_seconds_per_point(inner_estimator, data)
    if isinstance(model, StagedModel):
        depth = min(_get_max_depth(model) or math.inf, 1.4 * math.log2(n + 1))
        if K <= 2:
            class_factor = 1.0
        elif isinstance(model, GradientBoostingClassifier | GradientBoostingRegressor):
            class_factor = 0.7 * K  # Each round has one tree per class.
        else:
            class_factor = 1 + K / 15
        return member_count * 4e-9 * (2 + depth) * class_factor
    if isinstance(model, KNeighborsClassifier | KNeighborsRegressor):
        return 1e-6 + 1.5e-7 * model.n_neighbors
    return 1e-7 + (1.5e-8 * n if isinstance(model, SVC | SVR) else 0)


def _get_inner_estimator(model: Predictor) -> Predictor | None:
    if implements(model, _HasEstimator):
        return model.estimator
    return model.regressor if implements(model, _HasRegressor) else None


def _get_max_depth(model: StagedModel) -> int | None:
    if implements(model, _HasMaxDepth):
        return model.max_depth
    # Bagging's default base learner is an unlimited tree. The remaining models consist of stumps.
    return None if isinstance(model, AveragingEnsemble) else 1
