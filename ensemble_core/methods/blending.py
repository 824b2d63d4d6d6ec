"""Blending: a vote whose weights are fitted to the members' out-of-fold predictions."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.optimize import nnls
from scipy.spatial import KDTree
from sklearn.base import RegressorMixin

from ensemble_core.arrays import Floats
from ensemble_core.methods.checks import Seed, check_choice, check_count
from ensemble_core.methods.committee import compute_errors
from ensemble_core.methods.committee_model import ClassifierCommittee, CrossValidatedCommittee
from ensemble_core.methods.docstrings import inherit_docstring
from ensemble_core.methods.voting import Vote


def fit_linear_weights(residuals: Floats) -> Floats:
    """The w >= 0 with Σ w = 1 that minimises |Σ_t w_t (g_t - y)|², from the residuals g - y, (T, n, C)."""
    columns = residuals.reshape(len(residuals), -1).T
    columns = columns / (np.linalg.norm(columns) or 1.0)
    # The last row penalises Σ w ≠ 1. Any remaining shortfall only scales w, which the division undoes.
    w, _ = nnls(np.vstack([columns, np.ones(len(residuals))]), np.append(np.zeros(len(columns)), 1.0))
    return w / w.sum()


def compute_local_weights(losses: Floats, neighbors: np.ndarray, distance: Floats) -> Floats:
    """q_t(x) ∝ 1 / E_t(x)⁴, (T, points), where E_t(x) is base learner t's held-out squared error near x.

    `losses` is (T, n). `neighbors` and `distance` are (points, k): the nearest training rows, nearest first.
    """
    kernel = 1 - (distance / (1.001 * distance[:, -1:] + 1e-300)) ** 2
    local_losses = np.array([(kernel * loss[neighbors]).sum(axis=1) for loss in losses])
    # The overall error counts as one more neighbour, so that a few exact predictions cannot make E zero.
    E = (local_losses + losses.mean(axis=1, keepdims=True)) / (kernel.sum(axis=1) + 1)
    return 1 / (E / (losses.mean() or 1.0) + 1e-12) ** 4


@dataclass(frozen=True, eq=False)
class LocalVote(Vote):
    """A vote in which a base learner's weight depends on the query point."""

    losses: Floats = field(kw_only=True)  # (T, n)
    X: Floats = field(kw_only=True)
    n_neighbors: int = field(kw_only=True)

    def _compute_raw_weights(self, X: Floats, stages: slice) -> Floats:
        std = self.X.std(axis=0)
        mean, scale = self.X.mean(axis=0), np.where(np.ptp(self.X, axis=0) > 0, std, np.inf)
        k = min(self.n_neighbors, len(self.X))
        distance, neighbors = KDTree((self.X - mean) / scale).query((X - mean) / scale, k)
        local_weights = compute_local_weights(
            self.losses, np.reshape(neighbors, (-1, k)), np.reshape(distance, (-1, k))
        )
        return self.stage_weights[stages, :, None] * local_weights


@dataclass(repr=False, eq=False)
class Blending(CrossValidatedCommittee):
    """Base class of the blending estimators.

    Parameters
    ----------
    blend : {"best", "linear", "conditional"}
        How the weights are fitted. "best" gives all weight to the base learner with the minimum out-of-fold
        error. "linear" uses the non-negative weights with sum 1 that minimise the out-of-fold squared error
        (the Brier score, for classification). "conditional" uses weights proportional to 1 / E(x)⁴, where
        E(x) is a base learner's out-of-fold squared error on the `n_neighbors` rows nearest to x.
    n_neighbors : int
        The number of neighbours for `blend="conditional"`.

    Attributes
    ----------
    rule_ : Vote
        The combination rule. `rule_.weights(X)` returns the base learners' weights at each stage.
    """

    blend: str = "linear"
    n_neighbors: int = 30
    cv: Any = None
    shuffle: bool = False
    random_state: Seed = None

    def fit_rule(self, outputs: Floats, X: Floats, y: np.ndarray, n_classes: int) -> Vote:
        check_choice("blend", self.blend, ("best", "linear", "conditional"))
        T = len(outputs)
        if self.blend == "best":
            error = compute_errors(outputs, y, n_classes)
            return Vote(np.eye(T)[[error[:t].argmin() for t in range(1, T + 1)]])
        residuals = outputs - (np.eye(n_classes)[y] if n_classes else y[:, None])
        if self.blend == "linear":
            return Vote(
                np.array([np.pad(fit_linear_weights(residuals[:t]), (0, T - t)) for t in range(1, T + 1)])
            )
        k = check_count("n_neighbors", self.n_neighbors)
        return LocalVote(np.tri(T), losses=(residuals**2).sum(axis=2), X=X.copy(), n_neighbors=k)


@inherit_docstring
class BlendingClassifier(ClassifierCommittee, Blending):
    """A weighted mean of classifiers' probabilities, with weights fitted to out-of-fold predictions."""


@inherit_docstring
class BlendingRegressor(RegressorMixin, Blending):
    """A weighted mean of regressors' predictions, with weights fitted to out-of-fold predictions."""
