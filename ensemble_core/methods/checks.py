"""Validation of estimator parameters and input data. Each check raises ValueError for an invalid value."""

from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, is_classifier, is_regressor
from sklearn.utils import check_array, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from ensemble_core.arrays import Bools, Floats
from ensemble_core.trees.grower.level import TreeSettings

type Seed = int | np.random.RandomState | None
type MaxFeatures = int | float | str | None

# The grower multiplies targets by weights of up to 2^52.
MAX_TARGET = 1e290


def check_training_data(
    estimator: BaseEstimator, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None
) -> tuple[Floats, np.ndarray, Floats | None, Bools]:
    """Validate the training data, and reset the fitted attributes of `estimator`.

    Sets `n_features_in_`, `feature_names_in_` and, for a classifier, `classes_`. Returns X, the encoded y and
    the weights of the rows with positive weight, and the mask of those rows.
    """
    for attribute in [name for name in vars(estimator) if name.endswith("_") and not name.startswith("_")]:
        delattr(estimator, attribute)
    points, targets = validate_data(estimator, X, y, dtype=np.float64, y_numeric=not is_classifier(estimator))
    w = None if sample_weight is None else _check_weights(sample_weight, len(points))
    row_mask = np.ones(len(points), dtype=bool) if w is None else w > 0
    classes, targets = encode_targets(estimator, targets[row_mask])
    if classes is not None:
        estimator.classes_ = classes
    return points[row_mask], targets, None if w is None else w[row_mask], row_mask


def check_points(estimator: BaseEstimator, X: ArrayLike) -> Floats:
    """Validate the X passed to a fitted `estimator`, and return it as a C-contiguous float array."""
    check_is_fitted(estimator)
    return validate_data(estimator, X, dtype=np.float64, order="C", reset=False)


def get_classes(estimator: BaseEstimator) -> np.ndarray | None:
    """Return the `classes_` that `check_training_data` set, or None for a regressor."""
    return estimator.classes_ if isinstance(estimator, ClassifierMixin) else None


def encode_targets(estimator: BaseEstimator, y: np.ndarray) -> tuple[np.ndarray | None, np.ndarray]:
    """Return a classifier's classes and y as class indices; for a regressor, None and y as floats."""
    if not is_classifier(estimator):
        values = y.astype(float)
        if (max_target := np.abs(values).max()) > MAX_TARGET:
            raise ValueError(f"y reaches {max_target:g}, and sums overflow past {MAX_TARGET:g}. Rescale it.")
        return None, values
    check_classification_targets(y)
    return np.unique(y, return_inverse=True)


def draw_seed(random_state: Seed) -> int:
    if isinstance(random_state, Integral):
        return int(random_state) % 2**64
    return int(check_random_state(random_state).randint(2**31 - 1))


def check_estimator_type(name: str, model: object, is_classification: bool) -> None:
    estimator_type, has_expected_type = (
        ("classifier", is_classifier) if is_classification else ("regressor", is_regressor)
    )
    if isinstance(model, type) or not hasattr(model, "__sklearn_tags__") or not has_expected_type(model):
        raise ValueError(f"{name} must be a scikit-learn {estimator_type}, not {model!r}.")


def check_flag(name: str, value: Any) -> bool:
    """Reject a non-boolean `value`, such as the string "no", which is truthy."""
    check_choice(name, value, (True, False))
    return bool(value)


def check_count(name: str, value: Any, min_value: int = 1) -> int:
    if not isinstance(value, Integral) or int(value) < min_value:
        raise ValueError(f"{name} must be an integer of at least {min_value}, not {value!r}.")
    return int(value)


def check_positive(name: str, value: Any, max_value: float = 1e6) -> float:
    if not isinstance(value, Real) or not 0 < float(value) <= max_value:
        raise ValueError(f"{name} must be above 0 and at most {max_value:g}, not {value!r}.")
    return float(value)


def check_not_negative(name: str, value: Any) -> float:
    if not isinstance(value, Real) or not 0 <= float(value) < np.inf:
        raise ValueError(f"{name} must be a finite number of 0 or more, not {value!r}.")
    return float(value)


def check_choice(name: str, value: Any, choices: Collection[Any]) -> None:
    if value not in list(choices):
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")


def check_count_or_fraction(name: str, value: Any, total: int, may_exceed: bool = False) -> int:
    """Convert `value` to a count: `total` for None, itself for an int, a fraction for a float.

    The result is at least 1.
    """
    if value is None:
        return total
    if not isinstance(value, Integral):
        return max(1, int(check_positive(name, value, 1) * total + 1e-9))
    if check_count(name, value) > total and not may_exceed:
        raise ValueError(f"{name} is {value}, but there are only {total} to draw from.")
    return int(value)


def check_tree_settings(model: BaseEstimator, n_features: int) -> TreeSettings:
    """Validate the parameters that single trees and gradient boosting have in common."""
    max_depth = None if model.max_depth is None else check_count("max_depth", model.max_depth)
    max_leaf_nodes = (
        None if model.max_leaf_nodes is None else check_count("max_leaf_nodes", model.max_leaf_nodes, 2)
    )
    if max_leaf_nodes:  # A tree with max_leaf_nodes leaves has a depth of at most max_leaf_nodes - 1.
        max_depth = min(max_depth or max_leaf_nodes, max_leaf_nodes - 1)
    if isinstance(model.max_features, str):
        check_choice("max_features", model.max_features, ("sqrt", "log2"))
        n_sampled = max(1, int(np.sqrt(n_features) if model.max_features == "sqrt" else np.log2(n_features)))
    else:
        n_sampled = check_count_or_fraction("max_features", model.max_features, n_features, may_exceed=True)
    min_samples_leaf = check_count("min_samples_leaf", model.min_samples_leaf)
    return TreeSettings(
        max_depth,
        min_samples_leaf,
        n_sampled if n_sampled < n_features else None,
        max_leaf_nodes=max_leaf_nodes,
    )


def _check_weights(sample_weight: ArrayLike, n: int) -> Floats:
    w = check_array(sample_weight, ensure_2d=False, dtype=np.float64, input_name="sample_weight")
    if w.shape != (n,):
        raise ValueError(f"sample_weight must have shape ({n},), one weight for each row, not {w.shape}.")
    if (w < 0).any():
        raise ValueError(f"sample_weight must not be negative, but its minimum is {w.min():g}.")
    if not w.any():
        raise ValueError("sample_weight must contain at least one non-zero weight, but all are zero.")
    # The lower bound keeps products and fractions of a positive weight from underflowing to 0.
    return np.where(w > 0, np.maximum(w, w.max() * 1e-100), 0)
