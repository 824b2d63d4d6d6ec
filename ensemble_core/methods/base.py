"""Base classes of trees, bagging and boosting: batched fitting of many runs, and staged prediction."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from ensemble_core.arrays import Bools, Floats
from ensemble_core.methods.checks import Seed, check_points, check_training_data, draw_seed, get_classes
from ensemble_core.methods.combiners import Combiner
from ensemble_core.methods.schema import DataSchema
from ensemble_core.trees.batch import Trees, expand_probabilities, find_majority_class
from ensemble_core.trees.gains import compute_impurity_gains, normalize_totals, sum_gains_by_feature
from ensemble_core.trees.keys import RngKeys, spawn_keys
from ensemble_core.trees.leaves import LeafSum


@dataclass(frozen=True)
class Runs:
    """Training sets with the same size and classes, fitted as one batch. `fit` uses a batch of one run."""

    X: Floats  # (runs, n, d)
    y: np.ndarray  # (runs, n): values, or indices into `classes`
    w: Floats | None  # (runs, n), all positive; None means equal weights
    seeds: RngKeys  # (runs,)
    schema: DataSchema

    @property
    def classes(self) -> np.ndarray | None:
        return self.schema.classes

    @property
    def n_classes(self) -> int:
        return 0 if self.classes is None else len(self.classes)

    def spawn_member_keys(self, n_members: int) -> RngKeys:
        """Return the RNG key of each member in each run, (n_members, runs)."""
        return spawn_keys(spawn_keys(self.seeds, 1)[:, 0], n_members).T


class StagedModel(BaseEstimator):
    """A model built in stages. Subclasses implement `fit_runs`, and optionally `_set_fitted_attributes`.

    Attributes
    ----------
    estimators_ : sequence of Member
        The T fitted base learners. Each has `predict(X)` on all d columns, and `root()` if it is one of this
        package's trees or `.estimator` if it is a scikit-learn estimator.
    feature_importances_ : ndarray of shape (d,)
        Each feature's fraction of the impurity decrease. Available only for this package's trees.
    n_features_in_ : int
        The number of features d.
    feature_names_in_ : ndarray of shape (d,)
        The column names. Set only if X was a data frame with string column names.
    """

    random_state: Seed
    _has_logit_scores = False

    def fit_runs(self, runs: Runs) -> tuple[Combiner, Any]:
        """Fit all `runs` without modifying self. Also return the history for `_set_fitted_attributes`."""
        raise NotImplementedError

    def _set_fitted_attributes(self, runs: Runs, history: Any, row_mask: Bools) -> None:
        """Set method-specific fitted attributes. `row_mask` marks the input rows that `runs` contains."""

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit the model.

        Parameters
        ----------
        X : array-like of shape (n, d)
            Dense, finite, numeric features.
        y : array-like of shape (n,)
            Class labels of any type, or target values.
        sample_weight : array-like of shape (n,), default=None
            Non-negative row weights. Rows of zero weight are removed before any other step.

        Returns
        -------
        self
        """
        points, targets, w, row_mask = check_training_data(self, X, y, sample_weight)
        seeds = np.array([draw_seed(self.random_state)], dtype=np.uint64)
        schema = DataSchema.from_input(X, get_classes(self))
        runs = Runs(points[None], targets[None], None if w is None else w[None], seeds, schema)
        self._combiner, history = self.fit_runs(runs)
        self.estimators_ = self._combiner.members
        self._set_fitted_attributes(runs, history, row_mask)
        return self

    def member_predictions(self, X: ArrayLike) -> np.ndarray:
        """Return each base learner's own label or value.

        Parameters
        ----------
        X : array-like of shape (n, d)

        Returns
        -------
        ndarray of shape (T, n)
            The shape is (T, n, K) for gradient boosting with K > 2, where a base learner is K trees.
        """
        points = check_points(self, X)
        predictions = self.estimators_.predict_all(points)
        return predictions[:, 0] if self.estimators_.width == 1 else predictions.transpose(0, 2, 1)

    def leaf_sum(self) -> LeafSum | None:
        """Return the model as a sum of axis-aligned rectangles, one for each leaf.

        Returns
        -------
        ensemble_core.trees.LeafSum or None
            None if the base learners are not this package's trees, or if the model predicts their median.
        """
        check_is_fitted(self)
        return self._combiner.build_leaf_sum(self._has_logit_scores)

    @property
    def feature_importances_(self) -> Floats:
        """Each feature's fraction (d,) of a tree's impurity decrease, averaged with the trees' weights."""
        check_is_fitted(self)
        trees = [block for block in self.estimators_.blocks if isinstance(block, Trees)]
        if not trees:
            raise AttributeError("feature_importances_ requires base learners that are ensemble_core trees.")
        gains = [
            sum_gains_by_feature(batch.branches, compute_impurity_gains(batch), self.n_features_in_)
            for batch in trees
        ]
        return normalize_totals(self._combiner.weight[:, 0] @ normalize_totals(np.concatenate(gains)))

    def convert_scores(self, scores: Floats, n_classes: int) -> Floats:
        """Convert scores (..., C) to values (...) or class probabilities (..., K)."""
        return (
            expand_probabilities(self._compute_probabilities(scores), n_classes)
            if n_classes
            else scores[..., 0]
        )

    def _compute_probabilities(self, scores: Floats) -> Floats:
        return scores

    def _compute_scores(self, X: ArrayLike) -> Floats:
        return deque(self._iter_staged_scores(X), maxlen=1)[0][-1]

    def _iter_staged_scores(self, X: ArrayLike) -> Iterator[Floats]:
        """Yield the scores in chunks of shape (stages, n, C)."""
        points = check_points(self, X)
        return (chunk[:, 0] for chunk in self._combiner.iter_staged_scores(points))

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "estimators_")

    def __repr__(self, N_CHAR_MAX: int = 1_000_000) -> str:
        # scikit-learn truncates a repr longer than N_CHAR_MAX with "...", which `eval` cannot restore.
        return super().__repr__(N_CHAR_MAX)


class StagedRegressor(RegressorMixin, StagedModel):
    def predict(self, X: ArrayLike) -> Floats:
        """Predict target values.

        Parameters
        ----------
        X : array-like of shape (n, d)

        Returns
        -------
        ndarray of shape (n,)
        """
        return self._compute_scores(X)[:, 0]

    def staged_predict(self, X: ArrayLike) -> Iterator[Floats]:
        """Yield the predicted values after each base learner. A single tree has one stage.

        Parameters
        ----------
        X : array-like of shape (n, d)

        Yields
        ------
        ndarray of shape (n,)
        """
        for scores in self._iter_staged_scores(X):
            yield from scores[..., 0]


class StagedClassifier(ClassifierMixin, StagedModel):
    """A staged model that predicts classes.

    Attributes
    ----------
    classes_ : ndarray of shape (K,)
        The sorted class labels.
    """

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Predict class labels.

        Parameters
        ----------
        X : array-like of shape (n, d)

        Returns
        -------
        ndarray of shape (n,)
        """
        return self._select_labels(self._compute_scores(X))

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Predict class probabilities.

        Parameters
        ----------
        X : array-like of shape (n, d)

        Returns
        -------
        ndarray of shape (n, K)
            The columns follow `classes_`.
        """
        return self.convert_scores(self._compute_scores(X), len(self.classes_))

    def staged_predict(self, X: ArrayLike) -> Iterator[np.ndarray]:
        """Yield the predicted labels after each base learner. A single tree has one stage.

        Parameters
        ----------
        X : array-like of shape (n, d)

        Yields
        ------
        ndarray of shape (n,)
        """
        for scores in self._iter_staged_scores(X):
            yield from self._select_labels(scores)

    def staged_predict_proba(self, X: ArrayLike) -> Iterator[Floats]:
        """Yield the class probabilities after each base learner. A single tree has one stage.

        Parameters
        ----------
        X : array-like of shape (n, d)

        Yields
        ------
        ndarray of shape (n, K)
            The columns follow `classes_`.
        """
        for scores in self._iter_staged_scores(X):
            yield from self.convert_scores(scores, len(self.classes_))

    def _select_labels(self, scores: Floats) -> np.ndarray:
        return self.classes_.take(find_majority_class(self._compute_probabilities(scores)))

    def _encode_labels(self, y: ArrayLike) -> np.ndarray:
        labels = np.asarray(y)
        if len(unknown := np.setdiff1d(labels, self.classes_)):
            raise ValueError(f"y contains labels that are not in classes_: {unknown.tolist()}.")
        return self.classes_.searchsorted(labels)


class StagedVotingClassifier(StagedClassifier):
    """A staged classifier whose members are classifiers."""

    def member_probabilities(self, X: ArrayLike) -> Floats:
        """Return each base learner's class probabilities.

        Parameters
        ----------
        X : array-like of shape (n, d)

        Returns
        -------
        ndarray of shape (T, n, K)
            A base learner without `predict_proba` gives probability 1 to its label.
        """
        points, K, start = check_points(self, X), len(self.classes_), 0
        probabilities = np.empty((len(self.estimators_), len(points), K))
        for chunk in self.estimators_.iter_outputs(points):
            probabilities[start : start + len(chunk)] = expand_probabilities(chunk[:, 0], K)
            start += len(chunk)
        return probabilities


class BoostedClassifier(StagedClassifier):
    def decision_function(self, X: ArrayLike) -> Floats:
        """Return the class scores, on scikit-learn's scale.

        Parameters
        ----------
        X : array-like of shape (n, d)

        Returns
        -------
        ndarray of shape (n, K), or (n,) for two classes
            With two classes, a positive score predicts `classes_[1]`.
        """
        return deque(self.staged_decision_function(X), maxlen=1)[0]

    def staged_decision_function(self, X: ArrayLike) -> Iterator[Floats]:
        """Yield `decision_function` after each round.

        Parameters
        ----------
        X : array-like of shape (n, d)

        Yields
        ------
        ndarray of shape (n, K), or (n,) for two classes
        """
        for scores in map(self._compute_decision_scores, self._iter_staged_scores(X)):
            yield from scores[..., 0] if scores.shape[-1] == 1 else scores

    def _compute_decision_scores(self, scores: Floats) -> Floats:
        return scores


def expand_to_all_rows(values: np.ndarray, row_mask: Bools) -> np.ndarray:
    """Expand `values` (T, selected rows) to (T, all rows), with zeros where `row_mask` is False."""
    if row_mask.all():
        return values
    expanded = np.zeros((len(values), len(row_mask), *values.shape[2:]), dtype=values.dtype)
    expanded[:, row_mask] = values
    return expanded
