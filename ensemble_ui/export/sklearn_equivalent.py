"""Converts an `ensemble_core` estimator to its closest scikit-learn equivalent, and lists the differences."""

import inspect
from collections.abc import Iterator
from typing import Any

import sklearn.ensemble
import sklearn.tree
from sklearn.base import BaseEstimator, is_classifier
from sklearn.model_selection import KFold, StratifiedKFold
from sklearn.pipeline import Pipeline, make_pipeline

import ensemble_core as core

# Keyed by the `ensemble_core` parameter that the scikit-learn class lacks.
UNSUPPORTED_PARAMETER_NOTES = {
    "voting": "Its bagging and forests always use soft voting.",
    "resample": "Its AdaBoostClassifier always passes weights, and never resamples.",
    "subsample": "Its Newton boosting uses every point in every round.",
    "init": "Its Newton boosting always starts from the best constant.",
}


def iter_changed_parameters(estimator: BaseEstimator) -> Iterator[tuple[str, Any]]:
    """Yield the name and value of each parameter that differs from its default."""
    defaults = inspect.signature(type(estimator)).parameters
    for key, value in estimator.get_params(deep=False).items():
        if repr(value) != repr(defaults[key].default):
            yield key, value


def build_sklearn_equivalent(model: Any, differences: list[str]) -> Any:
    """Return the equivalent of `model`, or None if there is none. Appends notes to `differences`.

    `model` can also be any parameter value: lists and tuples are converted recursively, and objects from
    outside `ensemble_core` are returned unchanged.
    """
    if isinstance(model, list | tuple):
        return type(model)(build_sklearn_equivalent(item, differences) for item in model)
    if isinstance(model, core.DecisionStump):
        differences.append("Its stump minimises Gini impurity, whereas ours minimises the weighted error.")
        return sklearn.tree.DecisionTreeClassifier(max_depth=1)
    if not type(model).__module__.startswith("ensemble_core"):
        return model
    name, params = type(model).__name__, dict(iter_changed_parameters(model))
    if params.pop("newton", False):
        name, params = f"Hist{name}", _convert_newton_params(model, params, differences)
    if params.pop("shuffle", False):
        splitter_class = StratifiedKFold if is_classifier(model) else KFold
        params["cv"] = splitter_class(model.cv, shuffle=True, random_state=model.random_state)
    if isinstance(model, core.AdaBoostRegressor) and not params.pop("resample", False):
        differences.append("Its AdaBoostRegressor always resamples by weight, whereas ours passes weights.")
    transformers = []
    if name.startswith("AdaBoost") and isinstance(model.estimator, Pipeline):
        # scikit-learn's AdaBoost cannot pass weights through a Pipeline.
        *transformers, params["estimator"] = (step for _, step in model.estimator.steps)
        differences.append("It prepares the features once, whereas ours does so in every round.")
    cls = getattr(sklearn.ensemble, name, None) or getattr(sklearn.tree, name, None)
    if cls is None:
        return None
    supported_params = inspect.signature(cls).parameters
    differences += [
        UNSUPPORTED_PARAMETER_NOTES[key]
        for key in params
        if key in UNSUPPORTED_PARAMETER_NOTES and key not in supported_params
    ]
    reference_model = cls(
        **{
            key: build_sklearn_equivalent(item, differences)
            for key, item in params.items()
            if key in supported_params
        }
    )
    return make_pipeline(*transformers, reference_model) if transformers else reference_model


def _convert_newton_params(
    model: core.GradientBoostingClassifier | core.GradientBoostingRegressor,
    params: dict[str, Any],
    differences: list[str],
) -> dict[str, Any]:
    """scikit-learn's Newton boosting is its histogram-based model, which has other names and defaults."""
    differences.append("Its Newton boosting first sorts each feature into at most 255 bins.")
    if params.pop("loss", "") == "exponential":
        differences.append("Its Newton boosting has no exponential loss, so it uses log loss.")
    return params | {
        "max_iter": model.n_estimators,
        "l2_regularization": model.reg_lambda,
        "max_depth": model.max_depth,
        "min_samples_leaf": model.min_samples_leaf,
        "max_leaf_nodes": None,
        "early_stopping": False,
    }
