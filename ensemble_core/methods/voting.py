"""Voting: the weighted mean of the members' outputs, with equal or user-specified weights."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.base import RegressorMixin

from ensemble_core.arrays import Floats
from ensemble_core.methods.checks import check_choice
from ensemble_core.methods.combiners import compute_running_vote
from ensemble_core.methods.committee import ALL_STAGES, PROBABILITY_METHODS
from ensemble_core.methods.committee_model import ClassifierCommittee, Committee
from ensemble_core.methods.docstrings import inherit_docstring


def compute_hard_votes(outputs: Floats) -> Floats:
    """Hard voting: each base learner gives its whole vote to its most probable class."""
    return np.eye(outputs.shape[-1])[outputs.argmax(axis=-1)]


@dataclass(frozen=True, eq=False)
class Vote:
    """A rule that gives each base learner a weight."""

    stage_weights: Floats  # (stages, T); 0 for a member that is not in the stage
    hard: bool = False

    def weights(self, X: Floats) -> Floats:
        """Return the base learners' weights at each stage. They sum to 1 over the base learners.

        Parameters
        ----------
        X : ndarray of shape (n, d)

        Returns
        -------
        ndarray of shape (stages, T, n), or (stages, T, 1) if the weights do not depend on X
        """
        w = self._compute_raw_weights(X, ALL_STAGES)
        return w / w.sum(axis=1, keepdims=True)

    def compute_votes(self, outputs: Floats) -> Floats:
        return compute_hard_votes(outputs) if self.hard else outputs

    def compute_scores(self, outputs: Floats, X: Floats, stages: slice = ALL_STAGES) -> Floats:
        votes = self.compute_votes(outputs)
        with np.errstate(invalid="ignore"):  # The running vote is 0 / 0 before the first positive weight.
            return np.array(
                [compute_running_vote(votes, w[..., None])[-1] for w in self._compute_raw_weights(X, stages)]
            )

    def _compute_raw_weights(self, X: Floats, stages: slice) -> Floats:
        return self.stage_weights[stages, :, None]


class Voting(Committee):
    """Base class of the voting estimators.

    Parameters
    ----------
    weights : sequence of float or None
        One non-negative weight for each entry of `estimators`. None means equal weights.

    Attributes
    ----------
    rule_ : Vote
        The combination rule. `rule_.weights(X)` returns the base learners' weights at each stage.
    """

    weights: Sequence[float] | None

    def _make_vote(self, hard: bool) -> Vote:
        is_included = np.array([member != "drop" for _, member in self.estimators])
        w = np.ones(len(is_included)) if self.weights is None else np.asarray(self.weights, dtype=float)
        if w.shape != is_included.shape:
            raise ValueError(
                f"weights must have one number for each of the {len(is_included)} base learners, "
                f"not {self.weights}."
            )
        w = w[is_included]
        if not np.isfinite(w).all() or (w < 0).any() or not w.any():
            raise ValueError(
                f"weights must be finite and non-negative, and at least one must be above 0, not {w}."
            )
        in_stage = np.tri(len(w))
        # A stage whose members all have weight 0 uses equal weights.
        return Vote(np.where(w.cumsum()[:, None] > 0, in_stage * w, in_stage), hard)


@inherit_docstring
@dataclass(repr=False, eq=False)
class VotingClassifier(ClassifierCommittee, Voting):
    """The hard or soft vote of classifiers of any type."""

    voting: str = "hard"
    weights: Sequence[float] | None = None

    def fit_rule(self, outputs: Floats, X: Floats, y: np.ndarray, n_classes: int) -> Vote:
        check_choice("voting", self.voting, ("hard", "soft"))
        return self._make_vote(self.voting == "hard")

    def _get_output_methods(self) -> Sequence[str]:
        return () if self.voting == "hard" else PROBABILITY_METHODS


@inherit_docstring
@dataclass(repr=False, eq=False)
class VotingRegressor(RegressorMixin, Voting):
    """The weighted mean of regressors of any type."""

    weights: Sequence[float] | None = None

    def fit_rule(self, outputs: Floats, X: Floats, y: np.ndarray, n_classes: int) -> Vote:
        return self._make_vote(hard=False)
