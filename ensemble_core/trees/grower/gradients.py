"""The regression trees of one round of gradient boosting, grown as a batch."""

from dataclasses import dataclass

import numpy as np

from ensemble_core.arrays import Bools, Floats
from ensemble_core.trees import pruning
from ensemble_core.trees.batch import Branches, Trees
from ensemble_core.trees.bins import Bins
from ensemble_core.trees.gains import compute_impurity_gains, compute_newton_gains
from ensemble_core.trees.groups import Groups
from ensemble_core.trees.grower.criteria import Criterion, NewtonCriterion, RegressionCriterion
from ensemble_core.trees.grower.grow import grow_trees
from ensemble_core.trees.grower.inputs import SortedFeatures
from ensemble_core.trees.grower.level import TreeSettings
from ensemble_core.trees.keys import NO_KEYS, RngKeys, spawn_keys_transposed


@dataclass(frozen=True)
class NewtonSettings:
    reg_lambda: float
    min_split_loss: float
    min_child_weight: float


class GradientGrower:
    """Grows C trees on each training set in X (runs, n, d). Targets and weights are (C, runs, n).

    Splits minimise the squared error of the negative gradient r. With `newton`, they also need the second
    derivative h, and maximise G² / (H + λ). `keys` (rounds, runs) seed the feature sampling.
    """

    def __init__(
        self,
        X: Floats,
        C: int,
        settings: TreeSettings,
        newton: NewtonSettings | None,
        max_bins: int | None,
        keys: RngKeys,
    ) -> None:
        set_indices = np.tile(np.arange(len(X)), C)
        self.newton, self.bins = newton, None if max_bins is None else Bins(X, max_bins)
        self._inputs = SortedFeatures(X if self.bins is None else self.bins.indices).build_inputs(set_indices)
        self._X, self._shape = X[set_indices], (len(set_indices), X.shape[1])
        self._settings, self._keys = settings, keys
        self._needs_pruning = bool(settings.max_leaf_nodes or (newton and newton.min_split_loss))

    def fit(self, m: int, r: Floats, w: Floats | None, h: Floats | None = None) -> tuple[Branches, Groups]:
        """Grow and prune the trees of round m. Return their branches, and all the rows grouped by leaf."""
        branches, leaves = self.grow_unpruned(m, r, w, h)
        if not self._needs_pruning:
            return branches, leaves
        is_kept = self.select_splits(branches, self.compute_gains(branches, leaves, r, h))
        branches, new_indices = pruning.prune_branches(branches, is_kept)
        return branches, Groups(new_indices[leaves.index], len(branches.left), w)

    def grow_unpruned(self, m: int, r: Floats, w: Floats | None, h: Floats | None) -> tuple[Branches, Groups]:
        """Like `fit`, but without pruning."""
        row_mask = None if w is None or w.all() else w.reshape(self._shape) > 0
        keys = spawn_keys_transposed(~self._keys[m], len(r)).ravel() if self._settings.is_random else NO_KEYS
        branches, leaf = grow_trees(
            self._inputs, self._create_criterion(r, w, h), self._settings, keys, row_mask
        )
        if self.bins is not None:
            branches = self.bins.restore_thresholds(branches)
        if row_mask is not None:
            leaf = branches.find_leaves(self._X)
        return branches, Groups(leaf.reshape(r.shape), len(branches.left), w)

    def compute_gains(self, branches: Branches, leaves: Groups, r: Floats, h: Floats | None) -> Floats:
        if self.newton is None or h is None:
            return compute_impurity_gains(Trees(branches, leaves.weight, leaves.compute_mean(r)[:, None]))
        return compute_newton_gains(
            branches, leaves.compute_sum(r), leaves.compute_sum(h), self.newton.reg_lambda
        )

    def select_splits(self, branches: Branches, gains: Floats) -> Bools:
        is_kept = pruning.select_best_first(branches, gains, self._settings.max_leaf_nodes)
        gamma = self.newton.min_split_loss if self.newton else 0
        return pruning.select_by_min_gain(branches, gains, gamma, is_kept)

    def _create_criterion(self, r: Floats, w: Floats | None, h: Floats | None) -> Criterion:
        r, w = r.reshape(self._shape), None if w is None else w.reshape(self._shape)
        if self.newton is not None and h is not None:
            return NewtonCriterion(
                r, h.reshape(r.shape), w, self.newton.reg_lambda, self.newton.min_child_weight
            )
        # Weights of 0 and 1 only select rows, and an unweighted tree is faster to grow.
        is_unweighted = w is None or np.count_nonzero(w == 1) == np.count_nonzero(w)
        return RegressionCriterion(r, None if is_unweighted else w)
