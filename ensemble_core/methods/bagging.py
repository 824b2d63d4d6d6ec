"""Bagging, pasting, random subspaces and random patches: independently fitted members, averaged."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.metrics import r2_score
from sklearn.utils.validation import check_is_fitted

from ensemble_core.arrays import Bools, Floats, Ints
from ensemble_core.methods.base import (
    Runs,
    StagedModel,
    StagedRegressor,
    StagedVotingClassifier,
    expand_to_all_rows,
)
from ensemble_core.methods.checks import Seed, check_choice, check_count, check_count_or_fraction, check_flag
from ensemble_core.methods.combiners import WeightedSum
from ensemble_core.methods.docstrings import inherit_docstring
from ensemble_core.methods.learners import Learner
from ensemble_core.methods.members import Members
from ensemble_core.methods.tree import DecisionTreeClassifier, DecisionTreeRegressor, select_learner
from ensemble_core.trees.batch import find_majority_class
from ensemble_core.trees.keys import RngKeys, draw_counts, draw_subset, spawn_keys


def fit_bagging(
    learner: Learner, keys: RngKeys, n_rows: int, n_features: int, replace: bool, hard: bool
) -> tuple[WeightedSum, Ints, Ints]:
    """Fit each base learner G_t to a random sample of its own, and give all of them an equal vote."""
    T, (n_runs, n, d) = len(keys), learner.runs.X.shape
    row_keys, feature_keys, fit_keys = spawn_keys(keys, 3).transpose(2, 0, 1)  # random seeds

    # 1. Sample. u[t] counts how often base learner t drew each row, and features[t] lists its columns.
    u = draw_counts(row_keys, n, n_rows, replace)
    features = draw_subset(feature_keys, d, n_features)

    # 2. Fit. No base learner depends on another, so each t here is a batch of them.
    G = []
    for t in learner.split_batches(T, n_features):
        G.append(learner.fit_samples(u[t], features[t], fit_keys[t]))

    # 3. Vote. `compute_weighted_vote` combines the base learners, with every weight equal to 1.
    vote = WeightedSum(Members(G, n_runs, d, learner.runs.classes), weight=np.ones((T, n_runs)), hard=hard)
    return vote, u, features


class OutOfBagResult(NamedTuple):
    errors: Floats  # (T,)
    score: float


class AveragingEnsemble(StagedModel):
    """Base class of bagging and forests.

    Parameters
    ----------
    max_samples : int, float or None
        The rows sampled for each base learner: a count (int), a fraction of n (float), or n (None). It also
        applies with `bootstrap=False`.
    bootstrap : bool
        Whether rows are sampled with replacement.
    oob_score : bool
        Whether `fit` computes `oob_score_`.

    Attributes
    ----------
    sample_counts_ : ndarray of shape (T, n)
        How many times each row occurs in each base learner's sample.
    estimators_features_ : ndarray of shape (T, number of sampled features)
        The column indices of each base learner.
    oob_score_ : float
        Accuracy or R² over the rows that were out of bag at least once, or NaN if there is none. Set only
        with `oob_score=True`.
    n_never_out_of_bag_ : int
        The number of rows that `oob_score_` excludes.

    Notes
    -----
    `sample_weight` multiplies a row's count in each sample. It does not change the sampling probabilities.
    """

    n_estimators: int
    max_samples: int | float | None
    bootstrap: bool
    oob_score: bool

    def _configure_member(self, n_features: int) -> tuple[BaseEstimator, int]:
        """Return the base estimator and the number of features that each copy receives."""
        raise NotImplementedError

    def fit_runs(self, runs: Runs) -> tuple[WeightedSum, tuple[Ints, Ints]]:
        _, n, d = runs.X.shape
        voting = "soft" if isinstance(self, StagedRegressor) else self.voting
        check_choice("voting", voting, ("soft", "hard"))
        keys = runs.spawn_member_keys(check_count("n_estimators", self.n_estimators))
        replace = check_flag("bootstrap", self.bootstrap)
        n_rows = check_count_or_fraction("max_samples", self.max_samples, n, may_exceed=replace)
        estimator, n_features = self._configure_member(d)
        learner = select_learner(estimator, runs, n_features)
        vote, u, features = fit_bagging(learner, keys, n_rows, n_features, replace, hard=voting == "hard")
        return vote, (u, features)

    def _set_fitted_attributes(self, runs: Runs, history: tuple[Ints, Ints], row_mask: Bools) -> None:
        counts, features = history
        self._runs, self._is_out_of_bag = runs, counts[:, 0] == 0
        self.sample_counts_ = expand_to_all_rows(counts[:, 0], row_mask)
        self.estimators_features_ = features[:, 0]
        self.n_never_out_of_bag_ = int(np.count_nonzero(~self._is_out_of_bag.any(axis=0)))
        self._oob_result = self._evaluate_out_of_bag() if check_flag("oob_score", self.oob_score) else None
        if self._oob_result:
            self.oob_score_ = self._oob_result.score

    def staged_oob_error(self) -> Floats:
        """Return the out-of-bag error after each base learner.

        Returns
        -------
        ndarray of shape (T,)
            The error rate or mean squared error over the rows that have been out of bag so far. It is NaN
            while there is no such row.
        """
        check_is_fitted(self)
        return (self._oob_result or self._evaluate_out_of_bag()).errors

    def _evaluate_out_of_bag(self) -> OutOfBagResult:
        """Predict each training row with only the members whose sample excludes it."""
        runs, combiner = self._runs, self._combiner
        X, y = np.ascontiguousarray(runs.X[0]), runs.y[0]
        w = np.ones(len(y)) if runs.w is None else runs.w[0]
        errors = np.full(len(self._is_out_of_bag), np.nan)
        if not self._is_out_of_bag.any():
            return OutOfBagResult(errors, np.nan)
        output_sums = np.zeros((len(y), runs.n_classes if runs.n_classes > 2 else 1))
        vote_counts = np.zeros(len(y))
        predicted, loss, oob_weights = np.zeros(len(y)), np.zeros(len(y)), np.zeros(len(y))
        for t, is_out_of_bag in enumerate(self._is_out_of_bag):
            rows = np.flatnonzero(is_out_of_bag)
            if len(rows):
                output_sums[rows] += self.estimators_.predict_stage(t, X.take(rows, axis=0), combiner.hard)
                vote_counts[rows] += 1
                mean = output_sums.take(rows, axis=0) / vote_counts[rows, None]
                predicted[rows] = prediction = find_majority_class(mean) if runs.n_classes else mean[:, 0]
                loss[rows] = prediction != y[rows] if runs.n_classes else (prediction - y[rows]) ** 2
                oob_weights[rows] = w[rows]
            if total_weight := oob_weights.sum():
                errors[t] = loss @ oob_weights / total_weight
        if runs.n_classes:
            return OutOfBagResult(errors, float(1 - errors[-1]))
        has_votes = vote_counts > 0
        if has_votes.sum() < 2:  # R² is undefined.
            return OutOfBagResult(errors, np.nan)
        score = r2_score(y[has_votes], predicted[has_votes], sample_weight=w[has_votes])
        return OutOfBagResult(errors, float(score))


@dataclass(repr=False, eq=False)
class _Bagging(AveragingEnsemble):
    """Base class of the bagging estimators.

    Parameters
    ----------
    estimator : scikit-learn estimator, Pipeline or None
        The base learner. None means a fully grown tree. It receives the original labels and column names. A
        sample with one class gets a constant base learner.
    max_features : int or float
        The features sampled once for each base learner: a count (int) or a fraction of d (float).
    """

    estimator: BaseEstimator | None = None
    n_estimators: int = 10
    max_samples: int | float | None = None
    max_features: int | float = 1.0
    bootstrap: bool = True
    oob_score: bool = False
    random_state: Seed = None

    def _configure_member(self, n_features: int) -> tuple[BaseEstimator, int]:
        default = DecisionTreeRegressor() if isinstance(self, StagedRegressor) else DecisionTreeClassifier()
        estimator = default if self.estimator is None else self.estimator
        return estimator, check_count_or_fraction("max_features", self.max_features, n_features)


@inherit_docstring
@dataclass(repr=False, eq=False)
class BaggingClassifier(_Bagging, StagedVotingClassifier):
    """The vote of copies of a classifier, each fitted to a random sample of the rows and columns."""

    voting: str = "soft"


@inherit_docstring
@dataclass(repr=False, eq=False)
class BaggingRegressor(_Bagging, StagedRegressor):
    """The mean of copies of a regressor, each fitted to a random sample of the rows and columns."""
