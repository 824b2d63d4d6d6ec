"""The base classes of voting, blending and stacking: named members, and a rule that combines them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, is_classifier
from sklearn.utils import Bunch

from ensemble_core.arrays import Floats
from ensemble_core.methods.checks import (
    Seed,
    check_estimator_type,
    check_flag,
    check_points,
    check_training_data,
    get_classes,
)
from ensemble_core.methods.committee import (
    ALL_STAGES,
    LAST_STAGE,
    PROBABILITY_METHODS,
    CombinationRule,
    Folds,
    compute_outputs,
    decode_scores,
    fit_clone,
    label_errors,
    predict_out_of_fold,
    split_folds,
)
from ensemble_core.methods.schema import EMPTY_SCHEMA, DataSchema


@dataclass(repr=False, eq=False)
class Committee(BaseEstimator):
    """An ensemble of named base learners of any estimator type.

    Parameters
    ----------
    estimators : list of (str, estimator) pairs
        The named base learners. "drop" instead of an estimator excludes it. A parameter such as
        `tree__max_depth` addresses the base learner named "tree".

    Attributes
    ----------
    estimators_ : list of estimators
        The base learners, fitted to all rows with the original labels and column names.
    named_estimators_ : Bunch
        The same base learners by name.
    n_features_in_ : int
        The number of features d.
    feature_names_in_ : ndarray of shape (d,)
        The column names. Set only if X was a data frame with string column names.
    """

    estimators: Sequence[tuple[str, Any]]  # an estimator of any library, or "drop"
    _schema = EMPTY_SCHEMA

    def fit_rule(self, outputs: Floats, X: Floats, y: np.ndarray, n_classes: int) -> CombinationRule:
        """Return the combination rule. A learned rule is fitted to the members' `outputs` (T, n, C) at X."""
        raise NotImplementedError

    def _compute_rule_inputs(self, X: Floats, y: np.ndarray) -> Floats:
        """Return the member outputs to fit the rule to. They are empty for a rule that is not learned."""
        return np.empty((len(self.estimators_), 0, 0))

    def _get_output_methods(self) -> Sequence[str]:
        """Return the prediction methods to try on a member classifier; see `compute_outputs`."""
        return PROBABILITY_METHODS

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit every base learner to all rows, and then fit the combination rule.

        Parameters
        ----------
        X : array-like of shape (n, d)
            Dense, finite, numeric features.
        y : array-like of shape (n,)
            Class labels of any type, or target values.

        Returns
        -------
        self
        """
        members = self._check_members()
        points, targets, _, _ = check_training_data(self, X, y)
        self._schema = schema = DataSchema.from_input(X, get_classes(self))
        self.named_estimators_ = Bunch()
        for name, estimator in members.items():
            with label_errors(name):
                self.named_estimators_[name] = fit_clone(
                    estimator, schema.restore_columns(points), targets, schema
                )
        self.estimators_ = list(self.named_estimators_.values())
        outputs = self._compute_rule_inputs(points, targets)
        self.rule_: Any = self.fit_rule(outputs, points, targets, self._n_classes)
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Predict class labels or target values.

        Parameters
        ----------
        X : array-like of shape (n, d)

        Returns
        -------
        ndarray of shape (n,)
        """
        return self._decode_scores(self._compute_scores(X, LAST_STAGE)[0])

    def staged_predict(self, X: ArrayLike) -> Iterator[np.ndarray]:
        """Yield the prediction of the first t base learners, for t from 1 to T.

        A learned rule is fitted separately for each stage.

        Parameters
        ----------
        X : array-like of shape (n, d)

        Yields
        ------
        ndarray of shape (n,)
        """
        return iter(self._decode_scores(self._compute_scores(X, ALL_STAGES)))

    def member_predictions(self, X: ArrayLike) -> np.ndarray:
        """Return each base learner's own label or value.

        Parameters
        ----------
        X : array-like of shape (n, d)

        Returns
        -------
        ndarray of shape (T, n)
        """
        return self._decode_scores(self._compute_outputs(check_points(self, X), ()))

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the estimator's parameters.

        Parameters
        ----------
        deep : bool, default=True
            Whether to include each base learner as `name`, and its parameters as `name__parameter`.

        Returns
        -------
        dict
        """
        params = super().get_params(deep)
        for name, member in self._get_named_estimators().items() if deep else ():
            member_params = member.get_params() if hasattr(member, "get_params") else {}
            params |= {name: member} | {f"{name}__{key}": value for key, value in member_params.items()}
        return params

    def set_params(self, **params: Any) -> Self:
        """Set the estimator's parameters.

        Parameters
        ----------
        **params
            `name` replaces that base learner, and `name__parameter` sets one of its parameters.

        Returns
        -------
        self
        """
        self.estimators = params.pop("estimators", self.estimators)
        if params.keys() & self._get_named_estimators().keys():
            self.estimators = [(name, params.pop(name, member)) for name, member in self.estimators]
        return super().set_params(**params)

    def _get_named_estimators(self) -> dict[str, BaseEstimator]:
        # By scikit-learn's convention only `fit` may raise for an invalid parameter.
        try:
            return dict(self.estimators)
        except TypeError, ValueError:
            return {}

    def _check_members(self) -> dict[str, BaseEstimator]:
        named, own_params = self._get_named_estimators(), self.get_params(deep=False)
        members = {name: member for name, member in named.items() if member != "drop"}
        if not members or isinstance(self.estimators, dict):
            raise ValueError(
                f"estimators must be a list of at least one (name, estimator) pair, not {self.estimators!r}."
            )
        if len(named) < len(self.estimators) or any(name in own_params or "__" in name for name in named):
            raise ValueError(
                "The names in estimators must be unique, contain no '__' and differ from parameter names, "
                f"not {[name for name, _ in self.estimators]}."
            )
        for name, member in members.items():
            check_estimator_type(f"The base learner {name!r}", member, is_classifier(self))
        return members

    @property
    def _n_classes(self) -> int:
        return len(self.classes_) if isinstance(self, ClassifierMixin) else 0

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "rule_")

    def _compute_outputs(self, X: Floats, methods: Sequence[str]) -> Floats:
        table, K = self._schema.restore_columns(X), self._n_classes
        return np.array(
            [compute_outputs(model, table, K, methods, self._schema) for model in self.estimators_]
        )

    def _compute_scores(self, X: ArrayLike, stages: slice) -> Floats:
        points = check_points(self, X)
        return self.rule_.compute_scores(
            self._compute_outputs(points, self._get_output_methods()), points, stages
        )

    def _decode_scores(self, scores: Floats) -> np.ndarray:
        predictions = decode_scores(scores, self._n_classes)
        return self.classes_[predictions] if self._n_classes else predictions


class CrossValidatedCommittee(Committee):
    """A committee whose rule is fitted to out-of-fold outputs.

    Parameters
    ----------
    cv : int, splitter, list of splits or None
        The cross-validation folds. An int gives that many of scikit-learn's folds, and None gives 5. A class
        with fewer rows than folds lowers the fold count. If a class has one row, rows are assigned to folds
        round-robin.
    shuffle : bool
        Whether to shuffle the rows before splitting, if `cv` is an int or None. Use it if the rows are
        sorted.

    Attributes
    ----------
    held_out_ : ndarray of shape (T, n, K), or (T, n, 1) for regression
        Each base learner's out-of-fold outputs.
    folds_ : list of (ndarray, ndarray) pairs
        Each fold's training and held-out row indices.
    """

    cv: Any
    shuffle: bool
    random_state: Seed

    def _compute_rule_inputs(self, X: Floats, y: np.ndarray) -> Floats:
        self.folds_ = self.make_folds(y, self._n_classes)
        outputs, K = [], self._n_classes
        for name, estimator in self._check_members().items():
            with label_errors(name):
                outputs.append(
                    predict_out_of_fold(
                        estimator, X, y, K, self.folds_, self._get_output_methods(), self._schema
                    )
                )
        self.held_out_ = np.array(outputs)
        return self.held_out_

    def make_folds(self, y: np.ndarray, n_classes: int) -> Folds:
        return split_folds(self.cv, y, n_classes, check_flag("shuffle", self.shuffle), self.random_state)


class ClassifierCommittee(ClassifierMixin, Committee):
    """A committee that predicts classes.

    Attributes
    ----------
    classes_ : ndarray of shape (K,)
        The sorted class labels.
    """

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
        return self._compute_scores(X, LAST_STAGE)[0]

    def staged_predict_proba(self, X: ArrayLike) -> Iterator[Floats]:
        """Yield the class probabilities of the first t base learners, for t from 1 to T.

        Parameters
        ----------
        X : array-like of shape (n, d)

        Yields
        ------
        ndarray of shape (n, K)
            The columns follow `classes_`.
        """
        return iter(self._compute_scores(X, ALL_STAGES))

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
        return self._compute_outputs(check_points(self, X), PROBABILITY_METHODS)
