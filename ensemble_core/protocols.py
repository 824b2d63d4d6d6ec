"""Protocols for the capabilities of a model, from `ensemble_core` or from another library."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Protocol, Self, TypeIs, get_protocol_members

import numpy as np

from ensemble_core.arrays import Floats

if TYPE_CHECKING:
    from ensemble_core.trees import LeafSum


class Predictor(Protocol):
    def predict(self, X: Any, /) -> np.ndarray: ...


class Estimator(Predictor, Protocol):
    """A model that follows scikit-learn's API."""

    def fit(self, X: Any, y: Any, /) -> Self: ...
    def get_params(self, deep: bool = True) -> dict[str, Any]: ...
    def set_params(self, **params: Any) -> Self: ...


class PredictsProbabilities(Protocol):
    def predict_proba(self, X: Any, /) -> Floats: ...


class PredictsStages(Protocol):
    def staged_predict(self, X: Any, /) -> Iterator[np.ndarray]: ...


class PredictsStagedProbabilities(Protocol):
    def staged_predict_proba(self, X: Any, /) -> Iterator[Floats]: ...


class HasMembers(Protocol):
    """A fitted ensemble that exposes its base learners."""

    @property
    def estimators_(self) -> Sequence[Predictor]: ...


class HasNamedMembers(Protocol):
    """A fitted ensemble of named base learners, as in voting and stacking."""

    @property
    def named_estimators_(self) -> Mapping[str, Predictor]: ...


class PredictsMembers(HasMembers, Protocol):
    """An ensemble that returns each base learner's labels or values, of shape (T, n)."""

    def member_predictions(self, X: Any, /) -> np.ndarray: ...


class PredictsMemberProbabilities(Protocol):
    """An ensemble that returns each base learner's class probabilities, of shape (T, n, K)."""

    def member_probabilities(self, X: Any, /) -> Floats: ...


class HasLeafSum(Protocol):
    """A model that can be written as a sum of leaf rectangles. `leaf_sum` returns None if this fit cannot."""

    def leaf_sum(self) -> LeafSum | None: ...


class HasInitialScore(Protocol):
    """A gradient boosting model, whose base learners are corrections to the constant `init_score_`."""

    init_score_: Floats


class HasStopReason(HasMembers, Protocol):
    """An AdaBoost model. `stop_reason_` is set if it stopped before `n_estimators` rounds."""

    estimator_errors_: Floats
    stop_reason_: str | None


def implements[P](model: object, protocol: type[P]) -> TypeIs[P]:
    """Unlike `isinstance`, this respects `__getattr__` wrappers and scikit-learn's conditional methods."""
    return all(hasattr(model, name) for name in get_protocol_members(protocol))
