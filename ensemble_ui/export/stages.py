"""Adapters that give other libraries' ensembles the staged prediction methods of `ensemble_core`."""

from collections.abc import Callable, Iterator
from itertools import accumulate
from typing import Any

import numpy as np
from scipy.sparse import issparse
from scipy.special import expit, softmax
from sklearn import ensemble
from sklearn.base import BaseEstimator, is_classifier

from ensemble_core.arrays import Floats
from ensemble_core.protocols import (
    Predictor,
    PredictsProbabilities,
    PredictsStagedProbabilities,
    PredictsStages,
    implements,
)

AVERAGING_ENSEMBLES = (
    ensemble.RandomForestClassifier,
    ensemble.RandomForestRegressor,
    ensemble.ExtraTreesClassifier,
    ensemble.ExtraTreesRegressor,
    ensemble.BaggingClassifier,
    ensemble.BaggingRegressor,
)


class StagesUnavailableError(Exception):
    """A model has no staged predictions. The message is a clause that gives the reason."""


class StagedAdapter:
    """`iter_scores(model, X)` yields the class probabilities or the values after each round."""

    def __init__(
        self,
        model: BaseEstimator,
        round_count: int,
        iter_scores: Callable[[BaseEstimator, Any], Iterator[Floats]],
    ) -> None:
        self._model, self._iter_scores = model, iter_scores
        # `grid_cost` estimates the prediction time from these two attributes.
        self.n_estimators, self.estimator = round_count, getattr(model, "estimator_", object())

    def predict(self, X: Any) -> np.ndarray:
        return self._model.predict(X)

    def staged_predict_proba(self, X: Any) -> Iterator[Floats]:
        return self._iter_scores(self._model, X)

    def staged_predict(self, X: Any) -> Iterator[np.ndarray]:
        stages = self._iter_scores(self._model, X)
        if not is_classifier(self._model):
            return map(np.ravel, stages)
        return (self._model.classes_[probabilities.argmax(axis=1)] for probabilities in stages)


class AveragingAdapter(StagedAdapter):
    """Adapts one of AVERAGING_ENSEMBLES, and also exposes each base learner's scores."""

    def __init__(self, model: BaseEstimator) -> None:
        super().__init__(model, len(model.estimators_), _iter_running_means)
        self.estimators_ = model.estimators_

    def member_predictions(self, X: Any) -> Floats:
        return np.array(list(_iter_member_scores(self._model, X)), np.float32)

    member_probabilities = member_predictions


def adapt_to_stages(model: Predictor, X: Any) -> Predictor:
    """Return `model`, or an adapter of it, with `staged_predict`.

    Raises StagesUnavailableError if there is no adapter, or if its last stage differs from the prediction of
    `model` on the rows `X`.
    """
    if _is_from_package(model, "ensemble_core") and implements(model, PredictsStages):
        return model
    adapter = _create_adapter(model)
    *_, actual = adapter.staged_predict_proba(X)
    expected = _predict_scores(model, X)
    if actual.size != expected.size or not np.allclose(
        actual.ravel(), expected.ravel(), rtol=1e-3, atol=1e-4 * np.abs(expected).max()
    ):
        raise StagesUnavailableError(
            "its objective or its settings combine the trees in a way that is not known here"
        )
    return adapter


def _create_adapter(model: BaseEstimator) -> StagedAdapter:
    if isinstance(model, AVERAGING_ENSEMBLES):
        return AveragingAdapter(model)
    if _is_from_package(model, "xgboost"):
        if model.booster == "gblinear":
            raise StagesUnavailableError("the linear booster keeps only its final coefficients")
        if "RF" in type(model).__name__:
            raise StagesUnavailableError("XGBoost stores all the trees of a forest as one round")
        return StagedAdapter(model, _count_xgboost_rounds(model), _iter_xgboost_scores)
    if _is_from_package(model, "lightgbm"):
        return StagedAdapter(model, _count_lightgbm_rounds(model), _iter_lightgbm_scores)
    if implements(model, PredictsStages):
        # Histogram boosting has `n_iter_`, and scikit-learn's other boosting models have `estimators_`.
        round_count = getattr(model, "n_iter_", None) or len(getattr(model, "estimators_", [model]))
        return StagedAdapter(model, round_count, _iter_native_scores)
    raise StagesUnavailableError(
        "it is not built one base learner at a time, as bagging, forests and boosting are"
    )


def _is_from_package(model: object, package: str) -> bool:
    """Compare module names instead of classes, because `package` may not be installed."""
    return any(cls.__module__.partition(".")[0] == package for cls in type(model).__mro__)


def _predict_scores(model: BaseEstimator, X: Any) -> Floats:
    """Return values (n,) or class probabilities (n, K), which are one-hot without `predict_proba`."""
    if not is_classifier(model):
        return model.predict(X)
    if implements(model, PredictsProbabilities):
        return model.predict_proba(X)
    return _encode_one_hot(model.predict(X), model.classes_)


def _iter_native_scores(model: BaseEstimator, X: Any) -> Iterator[Floats]:
    if not is_classifier(model):
        return model.staged_predict(X)
    if implements(model, PredictsStagedProbabilities):
        return model.staged_predict_proba(X)
    return (_encode_one_hot(labels, model.classes_) for labels in model.staged_predict(X))


def _encode_one_hot(labels: np.ndarray, classes: np.ndarray) -> Floats:
    return (labels[:, None] == classes).astype(float)


def _iter_member_scores(model: BaseEstimator, X: Any) -> Iterator[Floats]:
    """scikit-learn fits each base learner to arrays without column names, and to class indices."""
    X = X.tocsr() if issparse(X) else np.asarray(X)
    member_columns = getattr(model, "estimators_features_", [slice(None)] * len(model.estimators_))
    for member, columns in zip(model.estimators_, member_columns, strict=True):
        if not is_classifier(model):
            yield member.predict(X[:, columns])
            continue
        probabilities = np.zeros((X.shape[0], len(model.classes_)))
        # A small sample may lack some of the classes.
        probabilities[:, member.classes_.astype(int)] = _predict_scores(member, X[:, columns])
        yield probabilities


def _iter_running_means(model: BaseEstimator, X: Any) -> Iterator[Floats]:
    return (total / count for count, total in enumerate(accumulate(_iter_member_scores(model, X)), 1))


def _count_xgboost_rounds(model: BaseEstimator) -> int:
    """After early stopping, XGBoost and LightGBM predict with the rounds up to the best iteration."""
    return getattr(model, "best_iteration", model.get_booster().num_boosted_rounds() - 1) + 1


def _iter_xgboost_scores(model: BaseEstimator, X: Any) -> Iterator[Floats]:
    """Each round starts from the previous round's margin, so earlier trees are not evaluated again."""
    predict = model.predict_proba if is_classifier(model) else model.predict
    margin = None
    for t in range(_count_xgboost_rounds(model)):
        yield predict(X, iteration_range=(t, t + 1), base_margin=margin)
        margin = model.predict(X, iteration_range=(t, t + 1), base_margin=margin, output_margin=True)


def _count_lightgbm_rounds(model: BaseEstimator) -> int:
    return model.best_iteration_ or model.booster_.current_iteration()


def _iter_lightgbm_scores(model: BaseEstimator, X: Any) -> Iterator[Floats]:
    booster = model.booster_
    steps = (
        booster.predict(X, start_iteration=t, num_iteration=1, raw_score=True)
        for t in range(_count_lightgbm_rounds(model))
    )
    for count, total in enumerate(accumulate(steps), 1):
        raw_scores = total / count if model.boosting_type in ("rf", "random_forest") else total
        if not is_classifier(model):
            yield np.exp(raw_scores) if model.objective_ in ("poisson", "gamma", "tweedie") else raw_scores
        elif raw_scores.ndim == 1:
            yield np.column_stack([expit(-raw_scores), expit(raw_scores)])
        else:
            yield softmax(raw_scores, axis=1)
