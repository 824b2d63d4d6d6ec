"""Feature importance, partial dependence and member correlation of a fitted ensemble, at each stage.

scikit-learn's `permutation_importance` and `partial_dependence` give only the last stage. Calling them for
every stage takes O(T²) time, whereas one pass of `staged_predict` gives all T stages.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from ensemble_core.arrays import Floats
from ensemble_core.methods.forest import (
    ExtraTreesClassifier,
    ExtraTreesRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from ensemble_core.protocols import PredictsStages, implements
from ensemble_core.trees.batch import Trees
from ensemble_core.trees.gains import compute_impurity_gains, normalize_totals, sum_gains_by_feature

type Forest = RandomForestClassifier | RandomForestRegressor | ExtraTreesClassifier | ExtraTreesRegressor


class _Classifier(Protocol):
    classes_: np.ndarray


class _PredictsStagedProbabilities(Protocol):
    def staged_predict_proba(self, X: Any, /) -> Iterator[Floats]: ...


class Importance(NamedTuple):
    """Permutation importances at each stage.

    Attributes
    ----------
    mean : ndarray of shape (T, features)
        The increase in loss, averaged over the rows.
    standard_error : ndarray of shape (T, features)
        The standard error of `mean` over the rows.
    """

    mean: Floats
    standard_error: Floats


def staged_impurity_importance(forest: Forest) -> Floats:
    """Compute `feature_importances_` of the first 1, 2, ..., T trees of a forest.

    Parameters
    ----------
    forest : Forest
        A fitted random forest or extra-trees model of this package.

    Returns
    -------
    ndarray of shape (T, d)
        Each feature's fraction of the impurity decrease.
    """
    d = forest.n_features_in_
    blocks = [block for block in forest.estimators_.blocks if isinstance(block, Trees)]
    gains = np.concatenate(
        [sum_gains_by_feature(trees.branches, compute_impurity_gains(trees), d) for trees in blocks]
    )
    return normalize_totals(normalize_totals(gains).cumsum(axis=0))


def staged_permutation_importance(
    model: PredictsStages, X: Floats, y: np.ndarray, orders: np.ndarray, features: Sequence[int] | None = None
) -> Importance:
    """Compute the increase in error rate or mean squared error when a feature is permuted, at each stage.

    Parameters
    ----------
    model : estimator
        A fitted model with `staged_predict`.
    X : ndarray of shape (n, d)
        The rows to evaluate.
    y : ndarray of shape (n,)
        Their labels or targets.
    orders : ndarray of shape (repeats, n)
        One permutation of the row indices in each row. The increase is averaged over them.
    features : sequence of int, optional
        The indices of the features to permute. All by default.

    Returns
    -------
    Importance
        `mean` and `standard_error`, each of shape (T, features).
    """

    def compute_losses(points: Floats) -> Floats:
        predicted = np.array(list(model.staged_predict(points)))
        predicted = predicted.reshape(len(predicted), -1, len(y))
        losses = predicted != y if implements(model, _Classifier) else (predicted - y) ** 2
        return losses.mean(axis=1)

    baseline_losses, means, standard_deviations = compute_losses(X), [], []
    # Without scaling, the squares in `std` would overflow or underflow for extreme losses.
    scale = baseline_losses.max() or 1.0
    for feature in range(X.shape[1]) if features is None else features:
        shuffled = np.tile(X, (len(orders), 1))
        shuffled[:, feature] = X[orders.ravel(), feature]
        increase = (compute_losses(shuffled) - baseline_losses) / scale
        # The mean of equal losses can differ from them by a rounding error.
        increase[np.abs(increase) < 1e-12] = 0
        means.append(increase.mean(axis=1))
        standard_deviations.append(increase.std(axis=1))
    return Importance(
        scale * np.transpose(means), scale * np.transpose(standard_deviations) / np.sqrt(max(len(y) - 1, 1))
    )


def expand_over_grid(X: Floats, feature: int, grid: Floats) -> Floats:
    """Repeat each row once for each grid value, and substitute that value for one feature.

    Parameters
    ----------
    X : ndarray of shape (n, d)
        The rows to repeat.
    feature : int
        The index of the feature to replace.
    grid : ndarray of shape (m,)
        The values to substitute.

    Returns
    -------
    ndarray of shape (n × m, d)
        The copies. Those of one row are consecutive.
    """
    points = X.repeat(len(grid), axis=0)
    points[:, feature] = np.tile(grid, len(X))
    return points


def predict_staged_response(model: PredictsStages, X: Floats, target: int = -1) -> Iterator[Floats]:
    """Predict a regressor's value, or a classifier's probability of one class, at each stage.

    Parameters
    ----------
    model : estimator
        A fitted regressor with `staged_predict`, or classifier with `staged_predict_proba`.
    X : ndarray of shape (n, d)
        The rows to predict.
    target : int, default=-1
        For a classifier, the index of the class.

    Returns
    -------
    iterator of ndarray of shape (n,)
        The response at each stage.

    Raises
    ------
    TypeError
        If `model` is a classifier without `staged_predict_proba`.
    """
    if not implements(model, _Classifier):
        return model.staged_predict(X)
    if not implements(model, _PredictsStagedProbabilities):
        raise TypeError(f"model is a classifier without staged_predict_proba: {model!r}.")
    return (probabilities[:, target] for probabilities in model.staged_predict_proba(X))


def staged_individual_curves(
    model: PredictsStages, X: Floats, feature: int, grid: Floats, target: int = -1
) -> Iterator[Floats]:
    """Compute each row's individual conditional expectation (ICE) curve at each stage.

    Parameters
    ----------
    model : estimator
        A fitted regressor with `staged_predict`, or classifier with `staged_predict_proba`.
    X : ndarray of shape (n, d)
        The rows to predict.
    feature : int
        The index of the feature to vary.
    grid : ndarray of shape (m,)
        The values of that feature.
    target : int, default=-1
        For a classifier, the index of the class whose probability is predicted.

    Yields
    ------
    ndarray of shape (n, m)
        Each row's prediction along `grid`. The mean over the rows is the partial dependence.

    Raises
    ------
    TypeError
        If `model` is a classifier without `staged_predict_proba`.
    """
    for response in predict_staged_response(model, expand_over_grid(X, feature, grid), target):
        yield response.reshape(len(X), len(grid))


def compute_staged_correlation(errors: Floats) -> Floats:
    """Compute the mean pairwise correlation of the errors of the first 1, 2, ..., T base learners.

    As in Breiman (2001), each pair is weighted by the product of its two standard deviations.

    Parameters
    ----------
    errors : ndarray of shape (T, n)
        Each base learner's error on each row.

    Returns
    -------
    ndarray of shape (T,)
        The correlation, or NaN at a stage with fewer than two base learners whose errors vary.
    """
    errors = errors / (np.abs(errors).max() or 1.0)
    variances = errors.var(axis=1)
    # The variance of a sum is the sum of the variances and of every pair's covariance.
    covariances = errors.cumsum(axis=0).var(axis=1) - variances.cumsum()
    std_products = np.sqrt(variances).cumsum() ** 2 - variances.cumsum()
    return np.divide(covariances, std_products, out=np.full(len(errors), np.nan), where=std_products > 1e-12)
