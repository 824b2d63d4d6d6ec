"""Gradient boosting: gradient descent in function space, with one small tree for each step."""

from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass, replace
from functools import partial
from itertools import repeat
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from ensemble_core.arrays import Bools, Floats
from ensemble_core.methods import losses
from ensemble_core.methods.base import (
    BoostedClassifier,
    Runs,
    StagedModel,
    StagedRegressor,
    expand_to_all_rows,
)
from ensemble_core.methods.checks import (
    MaxFeatures,
    Seed,
    check_choice,
    check_count,
    check_count_or_fraction,
    check_flag,
    check_not_negative,
    check_positive,
    check_tree_settings,
)
from ensemble_core.methods.combiners import WeightedSum
from ensemble_core.methods.docstrings import inherit_docstring
from ensemble_core.methods.early_stopping import EarlyStopping
from ensemble_core.methods.gradient_rounds import FittedRounds, GradientRound, NewtonRound
from ensemble_core.methods.losses import Loss, encode_loss_targets
from ensemble_core.methods.members import Members, merge_blocks
from ensemble_core.trees.batch import Trees
from ensemble_core.trees.bins import compute_bin_edges
from ensemble_core.trees.groups import Groups
from ensemble_core.trees.grower.gradients import GradientGrower, NewtonSettings
from ensemble_core.trees.keys import draw_counts


def fit_gradient_boosting(
    grower: GradientGrower, loss: Loss, y: Floats, F: Floats, samples: Iterator[Floats | None], rate: float
) -> Iterator[GradientRound]:
    """F_m = F_{m-1} + rate * tree_m. The targets y and the scores F have the shape (C, runs, n)."""
    for m, w in enumerate(samples):  # w holds the round's weights, with 0 outside its subsample.
        loss = loss.adapt_to_scores(y, F, w)  # Only Huber's loss changes: it sets its delta.
        r = loss.negative_gradient(y, F)  # the pseudo-residuals, -dL/dF
        if grower.newton is None:
            tree, leaves = grower.fit(m, r, w)  # Fit a regression tree to them.
            gamma = loss.compute_step(y, F, r, leaves)  # In each leaf, this step lowers the loss most.
        else:
            h = loss.compute_curvature(y, r)  # Newton boosting also uses the second derivative.
            tree, leaves = grower.fit(m, r, w, h)
            G, H = -leaves.compute_sum(r), leaves.compute_sum(h)
            gamma = loss.compute_newton_step(-G, H + grower.newton.reg_lambda)  # -G / (H + lambda)
        F = F + (rate * gamma)[leaves.index]
        yield GradientRound(Trees(tree, leaves.weight, gamma[:, None]), loss)


@dataclass(repr=False, eq=False)
class _GradientBoosting(StagedModel):
    """Base class of the gradient boosting estimators.

    Parameters
    ----------
    learning_rate : float
        The shrinkage factor that multiplies each round's step.
    subsample : float
        The fraction of the rows sampled, without replacement, for each round.
    init : "zero" or None
        The initial score F₀: 0, or for None the constant that minimises the loss.
    newton : bool
        Whether to split by the gain in G² / (H + λ) and set each leaf to −G / (H + λ), as XGBoost does. G and
        H are the sums of the first and second derivatives of the loss. The absolute, Huber and quantile
        losses use a second derivative of 1. A step on the log-odds is at most 1,000.
    reg_lambda : float
        The L2 penalty λ on leaf values. Used only with `newton=True`.
    max_bins : int or None
        Restricts thresholds to the edges of at most this many bins, with about equal row counts. Each edge is
        midway between two values, and the bins ignore `sample_weight`. None allows every threshold.
    min_split_loss : float
        Splits with a smaller gain are pruned from the bottom up, after `max_leaf_nodes` is applied. Requires
        `newton=True`.
    min_child_weight : float
        The minimum H on each side of a split. Requires `newton=True`.
    n_iter_no_change : int or None
        The patience of early stopping, which None disables. Boosting stops after the first round whose
        validation loss is not more than `tol` below that of any of the previous `n_iter_no_change` rounds. As
        in scikit-learn, every fitted round is kept.
    validation_fraction : float
        The fraction of the rows held out for early stopping, stratified by class.
    tol : float
        The tolerance of early stopping. As in scikit-learn, it applies to twice the squared loss and twice
        the two-class log loss.

    Attributes
    ----------
    estimators_ : sequence of Member
        Each round's step before shrinkage, with `predict(X)` and `root()`. With K > 2, it predicts (n, K),
        and `.trees` lists its K trees.
    feature_importances_ : ndarray of shape (d,)
        Each feature's fraction of the impurity decrease, or with `newton=True` of the gain.
    n_estimators_ : int
        The number of fitted rounds T.
    loss_ : Loss
        The loss, with elementwise `value(y, F)` and `negative_gradient(y, F)`. Two classes are y = 0 and 1.
        With more, y is one-hot and classes are the first axis. The Huber loss has the last round's delta.
    reported_loss_ : Loss
        The loss of `staged_loss` and early stopping. It equals `loss_`, except that the Huber loss has the
        first round's delta, so that rounds are comparable and none depends on a later one.
    init_score_ : ndarray of shape (C,)
        The initial score F₀.
    residuals_ : ndarray of shape (T, n, C)
        The negative gradient that each round fitted. Recomputed on each access.
    rows_used_ : ndarray of shape (T, n)
        The boolean mask of each round's subsample.
    bin_edges_ : list of d ndarrays
        Each feature's bin edges. Set only with `max_bins`.
    validation_rows_ : ndarray of shape (n,)
        The boolean mask of the held-out rows. Set only with `n_iter_no_change`.
    validation_loss_ : ndarray of shape (T,)
        The loss on those rows after each round. Set only with `n_iter_no_change`.

    Notes
    -----
    C is 1 for regression and for two classes, and otherwise K.
    """

    loss: str = "squared_error"
    n_estimators: int = 100
    learning_rate: float = 0.1
    max_depth: int | None = 3
    min_samples_leaf: int = 1
    subsample: float = 1.0
    init: str | None = None
    newton: bool = False
    reg_lambda: float = 1.0
    random_state: Seed = None
    _: KW_ONLY
    max_leaf_nodes: int | None = None
    max_features: MaxFeatures = None
    max_bins: int | None = None
    min_split_loss: float = 0.0
    min_child_weight: float = 0.0
    n_iter_no_change: int | None = None
    validation_fraction: float = 0.1
    tol: float = 1e-4

    def make_loss(self, n_classes: int) -> Loss:
        """Return the loss to minimise for `n_classes` classes. `n_classes` is 0 for regression."""
        raise NotImplementedError

    def _encode_targets(self, y: ArrayLike) -> np.ndarray:
        return np.asarray(y, dtype=float)

    def fit_runs(self, runs: Runs) -> tuple[WeightedSum, tuple[FittedRounds, EarlyStopping | None]]:
        check_choice("init", self.init, (None, "zero"))
        loss, rate = self.make_loss(runs.n_classes), check_positive("learning_rate", self.learning_rate)
        keys = runs.spawn_member_keys(check_count("n_estimators", self.n_estimators))
        newton, stopping = self._check_newton_settings(), self._make_early_stopping(runs)
        runs = stopping.training if stopping else runs
        if runs.w is not None and newton is None:
            # Without reg_lambda, the scale of w is arbitrary. Rescale it, or a tiny w acts as zero curvature.
            runs = replace(runs, w=np.ldexp(runs.w, 1 - np.frexp(runs.w.max())[1]))
        (n_runs, n, d), y = runs.X.shape, encode_loss_targets(runs.y, runs.n_classes)
        w = None if runs.w is None else np.broadcast_to(runs.w, y.shape)
        F_0 = np.zeros(y.shape[:2])
        if self.init is None:
            F_0 = loss.fit_constant(y, Groups.from_shape(y.shape, w)).reshape(F_0.shape)

        n_rows = check_count_or_fraction("subsample", check_positive("subsample", self.subsample, 1), n)
        row_masks = np.ones((len(keys), n_runs, n), dtype=bool)
        samples: Iterator[Floats | None] = repeat(w, len(keys))
        if n_rows < n:
            row_masks = draw_counts(keys, n, n_rows, replace=False) > 0
            samples = (rows * (np.ones(y.shape) if w is None else w) for rows in row_masks)

        max_bins = None if self.max_bins is None else check_count("max_bins", self.max_bins, 2)
        settings = check_tree_settings(self, d)
        make_grower = partial(GradientGrower, runs.X, len(y), settings, newton, max_bins, keys)
        rounds = fit_gradient_boosting(
            make_grower(), loss, y, F_0[..., None].repeat(n, axis=2), samples, rate
        )
        try:
            with np.errstate(over="raise"):
                trees, round_losses = zip(
                    *stopping.monitor_rounds(rounds, F_0, rate) if stopping else rounds, strict=True
                )
        except FloatingPointError:
            raise ValueError(
                f"Boosting diverged: at a learning_rate of {rate:g}, each step overshoots more."
            ) from None
        rates = np.where(stopping.is_running if stopping else np.ones(keys.shape, dtype=bool), rate, 0.0)
        model = WeightedSum(Members(merge_blocks(trees), F_0.size, d), rates, start=F_0.T)
        fitted = FittedRounds(runs, make_grower, model, list(round_losses), row_masks[: len(trees)])
        return model, (fitted, stopping)

    def _check_newton_settings(self) -> NewtonSettings | None:
        if self.reg_lambda != 0:
            check_positive("reg_lambda", self.reg_lambda, 1e12)
        gamma = check_not_negative("min_split_loss", self.min_split_loss)
        min_H = check_not_negative("min_child_weight", self.min_child_weight)
        if check_flag("newton", self.newton):
            return NewtonSettings(self.reg_lambda, gamma, min_H)
        if gamma or min_H:
            raise ValueError(f"{'min_split_loss' if gamma else 'min_child_weight'} needs newton=True.")
        return None

    def _make_early_stopping(self, runs: Runs) -> EarlyStopping | None:
        fraction = check_positive("validation_fraction", self.validation_fraction, 1)
        tol = check_not_negative("tol", self.tol)
        if self.n_iter_no_change is None:
            return None
        return EarlyStopping(runs, fraction, check_count("n_iter_no_change", self.n_iter_no_change), tol)

    def _set_fitted_attributes(
        self, runs: Runs, history: tuple[FittedRounds, EarlyStopping | None], row_mask: Bools
    ) -> None:
        rounds, stopping = history
        self._rounds, self._is_fitted_row = rounds, row_mask.copy()
        if stopping:
            self.validation_rows_ = expand_to_all_rows(stopping.is_held_out, row_mask)[0]
            self.validation_loss_ = np.ravel(stopping.losses)
            self._is_fitted_row &= ~self.validation_rows_
        if self.max_bins is not None:
            self.bin_edges_ = [compute_bin_edges(x, self.max_bins) for x in rounds.runs.X[0].T]
        self.n_estimators_ = len(rounds.losses)
        self.init_score_ = np.ravel(np.asarray(rounds.model.start))
        self.rows_used_ = expand_to_all_rows(rounds.row_masks[:, 0], self._is_fitted_row)
        self.loss_ = self.reported_loss_ = rounds.losses[-1]
        if isinstance(self.loss_, losses.HuberLoss):
            self.deltas_ = np.ravel([vars(loss)["delta"] for loss in rounds.losses])
            self.loss_ = replace(self.loss_, delta=float(self.deltas_[-1]))
            self.reported_loss_ = replace(self.loss_, delta=float(self.deltas_[0]))

    @property
    def residuals_(self) -> Floats:
        """The negative gradient (T, n, C) that each round fitted. Recomputed on each access."""
        check_is_fitted(self)
        residuals = np.array([r[:, 0].T for r, _, _ in self._rounds.iter_derivatives()])
        return expand_to_all_rows(residuals, self._is_fitted_row)

    @property
    def feature_importances_(self) -> Floats:
        """Each feature's fraction (d,) of the total split gain. Recomputed on each access."""
        check_is_fitted(self)
        return self._rounds.compute_feature_importances()

    def newton_round(self, index: int, tree: int = 0) -> NewtonRound:
        """Return one round's derivatives and its tree before pruning. Requires `newton=True`.

        Parameters
        ----------
        index : int
            The round, from 0 to `n_estimators_` - 1.
        tree : int, default=0
            The class index of the tree, for K > 2.

        Returns
        -------
        NewtonRound
            `g` and `h`, of shape (n,), are each training row's weighted first and second derivative. `nodes`
            lists the nodes level by level. Each has the position, split, region and rows of a node from
            `ensemble_core.trees.tree_nodes`, and `G`, `H`, `gain`, its step `value` and `keeps_split`.
        """
        check_is_fitted(self)
        for name, value, count in (
            ("index", index, self.n_estimators_),
            ("tree", tree, len(self.init_score_)),
        ):
            if not isinstance(value, Integral) or not 0 <= value < count:
                raise ValueError(f"{name} must be an integer from 0 to {count - 1}, not {value!r}.")
        return self._rounds.build_newton_round(index, tree, self._is_fitted_row)

    def staged_raw(self, X: ArrayLike) -> Iterator[Floats]:
        """Yield the raw score F after each round.

        Parameters
        ----------
        X : array-like of shape (n, d)

        Yields
        ------
        ndarray of shape (n, C)
            C is 1 for regression and for two classes, and otherwise K.
        """
        for scores in self._iter_staged_scores(X):
            yield from scores

    def staged_loss(self, X: ArrayLike, y: ArrayLike) -> Floats:
        """Return the mean of `reported_loss_` after each round.

        Parameters
        ----------
        X : array-like of shape (n, d)
        y : array-like of shape (n,)
            The true labels or target values.

        Returns
        -------
        ndarray of shape (T,)
        """
        chunks = self._iter_staged_scores(X)
        targets = encode_loss_targets(self._encode_targets(y), self._rounds.runs.n_classes)[:, None]
        values = (self.reported_loss_.value(targets, scores.transpose(2, 0, 1)) for scores in chunks)
        return np.concatenate([chunk.mean(axis=-1).ravel() for chunk in values])


@inherit_docstring
@dataclass(repr=False, eq=False)
class GradientBoostingRegressor(_GradientBoosting, StagedRegressor):
    """Gradient boosting of regression trees.

    Parameters
    ----------
    loss : {"squared_error", "absolute_error", "huber", "quantile"}
        The loss to minimise.
    alpha : float
        The quantile of the quantile loss, or the fraction of the rows within the delta of the Huber loss.

    Attributes
    ----------
    deltas_ : ndarray of shape (T,)
        Each round's delta. Set only with `loss="huber"`.
    """

    alpha: float = 0.9

    def make_loss(self, n_classes: int) -> Loss:
        alpha = check_positive("alpha", self.alpha, 1)
        choices = {
            "squared_error": losses.SquaredError(),
            "absolute_error": losses.AbsoluteError(),
            "huber": losses.HuberLoss(alpha),
            "quantile": losses.QuantileLoss(alpha),
        }
        check_choice("loss", self.loss, choices)
        return choices[self.loss]


@inherit_docstring
@dataclass(repr=False, eq=False)
class GradientBoostingClassifier(_GradientBoosting, BoostedClassifier):
    """Gradient boosting of regression trees on the log-odds.

    Each round fits one tree for two classes, and otherwise one tree for each class.

    Parameters
    ----------
    loss : {"log_loss", "exponential"}
        The loss to minimise. "exponential" supports only two classes.
    """

    loss: str = "log_loss"
    _has_logit_scores = True

    def make_loss(self, n_classes: int) -> losses.ClassLoss:
        check_choice("loss", self.loss, ("log_loss", "exponential"))
        if n_classes == 1:
            raise ValueError(
                "Gradient boosting needs at least two classes, but the data holds only one class."
            )
        if self.loss == "log_loss":
            return losses.LogLoss() if n_classes == 2 else losses.MultinomialLoss()
        if n_classes > 2:
            raise ValueError(f"The exponential loss is for two classes, not {n_classes}. Use the log loss.")
        return losses.ExponentialLoss()

    def _encode_targets(self, y: ArrayLike) -> np.ndarray:
        return self._encode_labels(y)

    def _compute_probabilities(self, scores: Floats) -> Floats:
        return self.make_loss(max(scores.shape[-1], 2)).compute_probabilities(scores.T).T
