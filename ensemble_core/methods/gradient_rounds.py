"""The rounds of gradient boosting. A fitted model recomputes their derivatives and gains on demand."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from ensemble_core.arrays import Bools, Floats
from ensemble_core.methods.base import Runs, expand_to_all_rows
from ensemble_core.methods.combiners import WeightedSum
from ensemble_core.methods.losses import Loss, encode_loss_targets
from ensemble_core.trees import pruning
from ensemble_core.trees.batch import Trees
from ensemble_core.trees.gains import normalize_totals, sum_gains_by_feature, sum_subtrees
from ensemble_core.trees.groups import Groups
from ensemble_core.trees.grower.gradients import GradientGrower
from ensemble_core.trees.nodes import NewtonNode, traverse_nodes


class GradientRound(NamedTuple):
    trees: Trees
    loss: Loss


class NewtonRound(NamedTuple):
    g: Floats  # (n,): each training row's gradient, times its weight; 0 if not in the round's subsample
    h: Floats  # (n,): the weighted second derivative, likewise
    nodes: list[NewtonNode]  # the tree as it was grown, before pruning


@dataclass(frozen=True)
class FittedRounds:
    runs: Runs  # the rows that the trees were fitted to
    make_grower: Callable[[], GradientGrower]  # A grower holds copies of the data, so it is not kept.
    model: WeightedSum
    losses: list[Loss]
    row_masks: Bools  # (T, runs, n)

    def iter_derivatives(self) -> Iterator[tuple[Floats, Floats, Floats]]:
        """Yield r, h and the row weights, each (C, 1, n), for each round of the first run."""
        X, y = np.ascontiguousarray(self.runs.X[0]), encode_loss_targets(self.runs.y, self.runs.n_classes)
        scores_after = chain.from_iterable(self.model.iter_staged_scores(X))
        scores_before = chain([np.asarray(self.model.start)[:, None]], scores_after)
        weights = np.broadcast_to(1.0 if self.runs.w is None else self.runs.w, y.shape)
        for loss, F, row_mask in zip(self.losses, scores_before, self.row_masks, strict=False):
            r = loss.negative_gradient(y, F.transpose(2, 0, 1))
            yield r, loss.compute_curvature(y, r), row_mask * weights

    def compute_feature_importances(self) -> Floats:
        """Return each feature's fraction of the total split gain."""
        X, members = np.ascontiguousarray(self.runs.X[0]), self.model.members
        totals, derivatives, grower = np.zeros(X.shape[1]), self.iter_derivatives(), self.make_grower()
        for block in members.blocks:
            assert isinstance(block, Trees)
            r, h, w = map(np.concatenate, zip(*islice(derivatives, len(block) // members.width), strict=True))
            leaves = Groups(block.branches.find_leaves(X)[:, None], len(block.weight), w)
            gains = grower.compute_gains(block.branches, leaves, r, h)
            totals += sum_gains_by_feature(block.branches, gains, len(totals)).sum(axis=0)
        return normalize_totals(totals)

    def build_newton_round(self, m: int, tree: int, is_fitted: Bools) -> NewtonRound:
        """Regrow one tree of round `m`. `is_fitted` marks the input rows that `runs` contains."""
        grower = self.make_grower()
        if grower.newton is None:
            raise ValueError("newton_round requires a model fitted with newton=True, not newton=False.")
        r, h, w = next(islice(self.iter_derivatives(), m, None))
        branches, leaves = grower.grow_unpruned(m, r, w, h)
        gains = grower.compute_gains(branches, leaves, r, h)
        pruned_branches, new_index = pruning.prune_branches(branches, grower.select_splits(branches, gains))
        keeps_split = pruned_branches.left[new_index] != new_index
        G, H = sum_subtrees(branches, -leaves.compute_sum(r)), sum_subtrees(branches, leaves.compute_sum(h))
        value = self.losses[m].compute_newton_step(-G, H + grower.newton.reg_lambda)

        nodes, rows = [], np.flatnonzero(is_fitted)
        root = Trees(branches, leaves.weight, value[:, None]).get_root(tree)
        for node, tree_node in traverse_nodes(root, self.runs.X[0], w[tree, 0]):
            tree_node.rows = rows[tree_node.rows]
            statistics = (array.item(node.index) for array in (G, H, value, gains, keeps_split))
            nodes.append(NewtonNode(*vars(tree_node).values(), *statistics))
        g, h = expand_to_all_rows(np.concatenate([-r[tree], h[tree]]) * w[tree], is_fitted)
        return NewtonRound(g, h, nodes)
