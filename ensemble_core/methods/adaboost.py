"""AdaBoost: each member is fitted with larger weights on the rows that earlier members predicted badly.

Arrays have a leading axis of runs, so the same loop fits one training set or a batch of them. A run that has
stopped continues with alpha = 0 until all runs have stopped.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from ensemble_core.arrays import Bools, Floats, Ints
from ensemble_core.methods.base import (
    BoostedClassifier,
    Runs,
    StagedModel,
    StagedRegressor,
    StagedVotingClassifier,
    expand_to_all_rows,
)
from ensemble_core.methods.checks import Seed, check_choice, check_count, check_flag, check_positive
from ensemble_core.methods.combiners import WeightedMedian, WeightedSum
from ensemble_core.methods.docstrings import inherit_docstring
from ensemble_core.methods.members import Block, Members, merge_blocks
from ensemble_core.methods.tree import DecisionStump, DecisionTreeRegressor, select_learner
from ensemble_core.trees.batch import expand_probabilities

# The lower bound on a row's weight. It ensures that a weighted error of 0 means no misclassified row.
MIN_WEIGHT = 1e-280

type FitMember = Callable[[Floats, int], tuple[Block, np.ndarray]]

POINT_LOSSES: dict[str, Callable[[Floats], Floats]] = {
    "linear": lambda L: L,
    "square": np.square,
    "exponential": lambda L: 1 - np.exp(-L),
}


class AdaBoostRound(NamedTuple):
    G: Block
    L: np.ndarray  # (runs, n): each row's loss; for classification, whether it is misclassified
    e: Floats  # (runs, 1), as are alpha and Z
    alpha: Floats
    Z: Floats
    w: Floats  # (runs, n), after the update


def fit_adaboost(
    fit: FitMember, y: Ints, w: Floats, K: int, M: int, rate: float, stop: StoppingRule
) -> Iterator[AdaBoostRound]:
    """F = Σ alpha_m G_m, for K classes (SAMME). With K = 2, ln(K - 1) is 0: the textbook's AdaBoost."""
    for m in range(M):
        G, predicted = fit(w, m)  # Fit a weak learner to the weighted points.
        wrong = predicted != y
        e = (w * wrong).sum(axis=1, keepdims=True)  # its weighted error
        alpha = rate / 2 * (log_odds(e) + math.log(K - 1))  # log_odds(e) = ln((1 - e) / e)
        alpha = stop.adjust_alpha(e, alpha)  # Stop at a perfect learner, or one no better than chance.
        w = w * bounded_exp(np.where(wrong, alpha, -alpha))  # Mistakes gain weight, and the others lose it.
        Z = w.sum(axis=1, keepdims=True)
        w = np.maximum(w / Z, MIN_WEIGHT)  # The weights sum to 1 again, and none has been rounded to 0.
        yield AdaBoostRound(G, wrong, e, alpha, Z, w)
        if stop.all_stopped:
            break


def fit_adaboost_r2(
    fit: FitMember,
    y: Floats,
    w: Floats,
    loss: Callable[[Floats], Floats],
    M: int,
    rate: float,
    stop: StoppingRule,
) -> Iterator[AdaBoostRound]:
    """Drucker's AdaBoost.R2. The prediction is the median of the G_m, weighted by alpha_m."""
    for m in range(M):
        G, predicted = fit(w, m)
        L = loss(compute_relative_errors(y, predicted))  # |y - G| / max |y - G|, between 0 and 1
        e = (w * L).sum(axis=1, keepdims=True)
        alpha = rate * log_odds(e)  # ln(1 / beta), where beta = e / (1 - e)
        alpha = stop.adjust_alpha(e, alpha)  # Stop at a perfect learner, or one with e >= 1/2.
        w = w * bounded_exp(-alpha * (1 - L))  # w beta^(1 - L): the points that fit best lose most weight.
        Z = w.sum(axis=1, keepdims=True)
        w = np.maximum(w / Z, MIN_WEIGHT)  # The weights sum to 1 again, and none has been rounded to 0.
        yield AdaBoostRound(G, L, e, alpha, Z, w)
        if stop.all_stopped:
            break


def log_odds(e: Floats) -> Floats:
    return np.log(np.maximum(1 - e, MIN_WEIGHT) / np.maximum(e, MIN_WEIGHT))


def bounded_exp(x: Floats) -> Floats:
    """exp(x), clipped to stay finite and positive at any learning rate."""
    return np.exp(np.minimum(np.maximum(x, -600.0), 600.0))


def compute_relative_errors(y: Floats, predicted: Floats) -> Floats:
    errors = np.abs(y - predicted)
    max_error = errors.max(axis=1, keepdims=True)
    # If `max_error` is only the rounding error of a leaf mean, dividing by it would inflate the losses.
    is_exact = max_error <= 1e-14 * np.abs(y).max(axis=1, keepdims=True)
    return errors / np.where(is_exact, np.inf, max_error)


class StoppingRule:
    """Ends a run early, at a perfect member or at a member whose error reaches `max_error`.

    A perfect member gets 1 plus the sum of the earlier alphas, instead of an infinite alpha. A member whose
    error reaches `max_error` gets alpha = 0, unless it is the first member, which gets alpha = 1.
    """

    def __init__(self, n_runs: int, max_error: float) -> None:
        self.max_error = max_error - 1e-12
        self._all_running, self.all_stopped = True, False
        self._running = np.ones((n_runs, 1), dtype=bool)
        self._total_alpha = np.zeros((n_runs, 1))

    def adjust_alpha(self, e: Floats, alpha: Floats) -> Floats:
        """Return `alpha` (runs, 1), corrected for the runs that stop at error `e` or stopped earlier."""
        errors = e.ravel().tolist()
        if not (self._all_running and min(errors) > 0 and max(errors) < self.max_error):
            continues = self._running & (e > 0) & (e < self.max_error)
            is_decisive = self._running & ((e == 0) | (self._total_alpha == 0))
            alpha = np.where(continues, alpha, np.where(is_decisive, self._total_alpha + 1, 0.0))
            self._running, self._all_running, self.all_stopped = continues, False, not continues.any()
        self._total_alpha += alpha
        return alpha


@dataclass(repr=False, eq=False)
class _AdaBoost(StagedModel):
    """Base class of the AdaBoost estimators.

    Parameters
    ----------
    estimator : scikit-learn estimator, Pipeline or None
        The base learner. None means a `DecisionStump` for classification and a tree of depth 3 for
        regression. It receives the original labels and column names, and sample weights with mean 1. In a
        Pipeline, the weights go to the last step, and to any other step that has called
        `set_fit_request(sample_weight=True)`.
    learning_rate : float
        The factor that multiplies each alpha.
    resample : bool
        Whether to fit each base learner to a sample drawn with the weights as probabilities, instead of
        passing the weights. A base learner that accepts no `sample_weight` is always resampled. A sample with
        one class gets a constant base learner.

    Attributes
    ----------
    sample_weights_ : ndarray of shape (T + 1, n)
        The initial row weights, then the weights after each round.
    normalizers_ : ndarray of shape (T,)
        The sum Z by which each round's updated weights were divided.
    stop_reason_ : str or None
        A sentence on why there are fewer than `n_estimators` base learners, or None.

    Notes
    -----
    A perfect base learner ends the run. Its alpha is 1 plus the sum of the earlier alphas.
    """

    estimator: BaseEstimator | None = None
    n_estimators: int = 50
    learning_rate: float = 1.0
    resample: bool = False
    random_state: Seed = None

    def _prepare_rounds(
        self, runs: Runs, default_estimator: BaseEstimator
    ) -> tuple[FitMember, Floats, int, float]:
        """Return the function that fits round m's member, the initial weights, M and the learning rate."""
        keys = runs.spawn_member_keys(check_count("n_estimators", self.n_estimators))
        estimator = default_estimator if self.estimator is None else self.estimator
        learner = select_learner(estimator, runs, runs.X.shape[2])
        resample = check_flag("resample", self.resample) or not learner.supports_weights
        return (
            lambda w, m: learner.fit_weighted(w, keys[m], resample),
            _compute_initial_weights(runs),
            len(keys),
            check_positive("learning_rate", self.learning_rate),
        )

    def _explain_stop(self, m: int, e: float, is_kept: bool) -> str | None:
        """Return why the run ended at round `m` with error `e`, or None if it reached `n_estimators`."""
        raise NotImplementedError

    def _set_fitted_attributes(self, runs: Runs, history: list[AdaBoostRound], row_mask: Bools) -> None:
        rounds, last_round = history[: len(self.estimators_)], history[-1]
        _, _, e, alpha, Z, w = zip(*rounds, strict=True)
        self.estimator_errors_, self.alphas_, self.normalizers_ = map(np.ravel, (e, alpha, Z))
        self.sample_weights_ = expand_to_all_rows(
            np.concatenate([_compute_initial_weights(runs), *w]), row_mask
        )
        self.stop_reason_ = self._explain_stop(len(history), last_round.e.item(), len(rounds) == len(history))


def _compute_initial_weights(runs: Runs) -> Floats:
    w = np.ones(runs.y.shape) if runs.w is None else runs.w
    return np.maximum(w / w.sum(axis=1, keepdims=True), MIN_WEIGHT)


def _collect_members(runs: Runs, history: list[AdaBoostRound]) -> tuple[Members, Floats]:
    """Return the members whose alpha is positive in at least one run, and their alphas (T, runs)."""
    rounds = history if history[-1].alpha.any() else history[:-1]
    blocks = merge_blocks([boosting_round.G for boosting_round in rounds])
    members = Members(blocks, len(runs.X), runs.X.shape[2], runs.classes)
    return members, np.array([boosting_round.alpha for boosting_round in rounds])[..., 0]


@inherit_docstring
@dataclass(repr=False, eq=False)
class AdaBoostClassifier(_AdaBoost, StagedVotingClassifier, BoostedClassifier):
    """AdaBoost for two classes, and SAMME for more.

    `predict_proba` returns each class's fraction of the alpha-weighted vote, not a calibrated probability.

    Attributes
    ----------
    estimator_errors_ : ndarray of shape (T,)
        Each base learner's weighted error e.
    alphas_ : ndarray of shape (T,)
        learning_rate · ½ (ln((1 − e) / e) + ln(K − 1)). This is the textbook's alpha, and half of
        scikit-learn's `estimator_weights_`.

    Notes
    -----
    A base learner that is no better than chance ends the run and is discarded. If it is the first one, `fit`
    raises ValueError.
    """

    def fit_runs(self, runs: Runs) -> tuple[WeightedSum, list[AdaBoostRound]]:
        fit, w, M, rate = self._prepare_rounds(runs, DecisionStump())
        K = max(runs.n_classes, 2)
        stop = StoppingRule(len(w), max_error=1 - 1 / K)
        history = list(fit_adaboost(fit, runs.y, w, K, M, rate, stop))
        if (e := history[0].e.max()) >= stop.max_error:
            raise ValueError(
                f"AdaBoost cannot start: its first weak learner is no better than chance (weighted error "
                f"{e:.3f}, where guessing gives {1 - 1 / K:.3f}). Try a stronger one, such as a deeper tree."
            )
        members, alphas = _collect_members(runs, history)
        return WeightedSum(members, alphas, hard=True), history

    def _explain_stop(self, m: int, e: float, is_kept: bool) -> str | None:
        if e == 0:
            return (
                f"Weak learner {m} makes no mistakes on the training set, so it decides the vote and "
                "AdaBoost stops."
            )
        if is_kept:
            return None
        return (
            f"Weak learner {m} was no better than chance (weighted error {e:.3f}), so AdaBoost stopped "
            "without it."
        )

    def _compute_decision_scores(self, scores: Floats) -> Floats:
        """Use scikit-learn's scale: a vote counts 1 for its class and -1 / (K - 1) for each other class."""
        K = len(self.classes_)
        return 4 * scores - 2 if K <= 2 else scores - (1 - scores) / (K - 1)

    def staged_margins(self, X: ArrayLike, y: ArrayLike) -> Floats:
        """Return each row's voting margin after each round.

        Parameters
        ----------
        X : array-like of shape (n, d)
        y : array-like of shape (n,)
            The true labels, which must all be in `classes_`.

        Returns
        -------
        ndarray of shape (T, n)
            The true class's vote fraction minus the largest fraction of any other class. For two classes,
            this is y F / Σ alpha.
        """
        chunks, margins = self._iter_staged_scores(X), []
        true_classes = self._encode_labels(y)
        rows = np.arange(len(true_classes))
        for scores in chunks:
            fractions = expand_probabilities(scores, max(len(self.classes_), 2))
            true_fractions = fractions[:, rows, true_classes]
            fractions[:, rows, true_classes] = 0
            margins.append(true_fractions - fractions.max(axis=2))
        return np.concatenate(margins)


@inherit_docstring
@dataclass(repr=False, eq=False)
class AdaBoostRegressor(_AdaBoost, StagedRegressor):
    """AdaBoost.R2, which predicts the alpha-weighted median of the base learners.

    Parameters
    ----------
    loss : {"linear", "square", "exponential"}
        The function that maps a row's absolute error, divided by the maximum error, to its loss.

    Attributes
    ----------
    estimator_errors_ : ndarray of shape (T,)
        Each base learner's weighted mean loss e.
    alphas_ : ndarray of shape (T,)
        learning_rate · ln((1 − e) / e).
    point_losses_ : ndarray of shape (T, n)
        Each row's loss in each round, between 0 and 1.

    Notes
    -----
    A base learner with e ≥ ½ ends the run and is discarded. If it is the first one, it is kept as the only
    base learner, with an alpha of 1.
    """

    loss: str = "linear"

    def fit_runs(self, runs: Runs) -> tuple[WeightedMedian, list[AdaBoostRound]]:
        check_choice("loss", self.loss, POINT_LOSSES)
        fit, w, M, rate = self._prepare_rounds(runs, DecisionTreeRegressor(max_depth=3))
        history = list(
            fit_adaboost_r2(
                fit, runs.y, w, POINT_LOSSES[self.loss], M, rate, StoppingRule(len(w), max_error=0.5)
            )
        )
        return WeightedMedian(*_collect_members(runs, history)), history

    def _set_fitted_attributes(self, runs: Runs, history: list[AdaBoostRound], row_mask: Bools) -> None:
        super()._set_fitted_attributes(runs, history, row_mask)
        self.point_losses_ = expand_to_all_rows(
            np.concatenate([boosting_round.L for boosting_round in history[: len(self.alphas_)]]), row_mask
        )

    def _explain_stop(self, m: int, e: float, is_kept: bool) -> str | None:
        if e == 0:
            return f"Weak learner {m} fits every training point exactly, so it decides the median alone."
        if not is_kept:
            return (
                f"Weak learner {m} had a mean loss of {e:.3f}, not below 1/2, so AdaBoost stopped without it."
            )
        if m == 1 and e >= 0.5 - 1e-12:
            return f"The first weak learner has a mean loss of {e:.3f}, not below 1/2, so it is the only one."
        return None
