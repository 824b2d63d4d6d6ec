"""Adapts a model that a user fitted to the interface that scenes expect."""

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, is_classifier, is_regressor
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from ensemble_core.protocols import Predictor, implements
from ensemble_ui.export.stages import StagesUnavailableError, adapt_to_stages

VERIFICATION_ROW_COUNT = 20


class _HasParams(Protocol):
    def get_params(self, deep: bool = True) -> dict[str, Any]: ...


class _Transformer(Protocol):
    def transform(self, X: Any, /) -> Any: ...


class _FittedSearch(Protocol):
    """A fitted hyperparameter search, such as `GridSearchCV`."""

    cv_results_: dict[str, Any]
    refit: object


class _RefittedSearch(_FittedSearch, Protocol):
    best_estimator_: BaseEstimator


class UserModel:
    """Unwraps nested searches and Pipelines into `transformers` and the `final_estimator`."""

    def __init__(self, model: object) -> None:
        if not implements(model, _HasParams):
            raise ValueError(
                f"model must be an estimator with scikit-learn's interface, not a {type(model).__name__}. "
                "For XGBoost and LightGBM, fit a class such as XGBClassifier or LGBMRegressor."
            )
        check_is_fitted(model)
        # scikit-learn's API makes both attributes optional.
        self._feature_names = getattr(model, "feature_names_in_", None)
        self.n_features: int | None = getattr(model, "n_features_in_", None)
        self.transformers, estimator = _unwrap_model(model)
        if not (is_classifier(estimator) or is_regressor(estimator)):
            raise ValueError(
                f"model must be a classifier or a regressor, and {type(estimator).__name__} is neither."
            )
        self.final_estimator: Predictor = estimator
        self.classes = np.asarray(estimator.classes_) if is_classifier(estimator) else None

    def transform_rows(self, rows: pd.DataFrame) -> Any:
        """Apply `transformers`. Column names are passed only to a model fitted with them, or it warns."""
        if self._feature_names is None:
            X: Any = rows.to_numpy()
        else:
            X = rows if isinstance(rows.columns[0], str) else rows.set_axis(self._feature_names, axis=1)
        for transformer in self.transformers:
            X = transformer.transform(X)
        return X

    def build_staged_model(self, rows: pd.DataFrame) -> tuple[Predictor, str]:
        """Return a model with `staged_predict` and "", or else `final_estimator` and a notice of why."""
        estimator = self.final_estimator
        try:
            return adapt_to_stages(estimator, self.transform_rows(rows[:VERIFICATION_ROW_COUNT])), ""
        except StagesUnavailableError as error:
            return estimator, f"{type(estimator).__name__} is shown as one picture, because {error}."


def _unwrap_model(model: BaseEstimator) -> tuple[list[_Transformer], BaseEstimator]:
    """Return the transformers of all nested Pipelines, in order, and the innermost estimator."""
    if isinstance(model, Pipeline):
        transformers = [step for _, step in model.steps[:-1] if implements(step, _Transformer)]
        inner_transformers, estimator = _unwrap_model(model[-1])
        return transformers + inner_transformers, estimator
    if implements(model, _RefittedSearch):
        return _unwrap_model(model.best_estimator_)
    if implements(model, _FittedSearch):
        raise ValueError("model is a search with refit=False, so it has no best_estimator_.")
    return [], model


class EncodedModel:
    """A proxy of `model` that applies `transform` to its input, and encodes its labels as 0 to K - 1.

    It has the same prediction methods as `model`. `leaf_sum` is exposed only if `is_identity` is set, which
    means that `transform` changes no value, so that the leaves are in the plot's coordinates.
    """

    def __init__(
        self,
        model: Predictor,
        transform: Callable[[Any], Any],
        classes: np.ndarray | None,
        is_identity: bool = False,
    ) -> None:
        self._model = model
        self._transform = transform
        self._classes = classes
        self._is_identity = is_identity

    def __getattr__(self, name: str) -> Any:
        if name == "leaf_sum" and not self._is_identity:
            raise AttributeError(name)
        attribute = getattr(self._model, name)
        if "predict" not in name and "probabilities" not in name:
            return attribute

        def call_method(X: Any) -> Any:
            result = attribute(self._transform(X))
            if "proba" in name:
                return result
            if "staged" in name:
                return map(self._encode_labels, result)
            return self._encode_labels(np.ravel(result) if name == "predict" else result)

        return call_method

    def _encode_labels(self, predictions: np.ndarray) -> np.ndarray:
        return predictions if self._classes is None else self._classes.searchsorted(predictions)
