"""The metrics of a Newton boosting run, by round."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ensemble_core import GradientBoostingClassifier, GradientBoostingRegressor
from ensemble_core.analysis.rounds import compute_gradient_steps
from ensemble_core.analysis.splits import SplitScores, compute_split_gain, score_splits_by_gain
from ensemble_core.arrays import Floats
from ensemble_core.trees.nodes import NewtonNode
from ensemble_ui.player.equations import remove_rounding_error
from ensemble_ui.plots.fitting import compute_losses, compute_mean_loss, fit_estimator
from ensemble_ui.plots.phase_plot import PhasePlot
from ensemble_ui.plots.tree_diagram import NodeCard, format_node_value
from ensemble_ui.settings.data import Data

type BoostingModel = GradientBoostingClassifier | GradientBoostingRegressor

PHASES = ("Find g and h", "Try every cut", "Grow and prune", "Leaf weights", "Add the tree")
GRADIENTS, SPLIT_SEARCH, PRUNE, LEAF_WEIGHTS, ADD_TREE = range(len(PHASES))
NO_SPLITS = SplitScores(np.empty(0), np.empty(0))


def compute_errors_by_round(
    model: BoostingModel, data: Data, offset: float = 0.0, with_validation: bool = True
) -> dict[str, Floats]:
    """Return the training, test and optional validation errors after each round.

    `offset` is added to regression predictions. Only synthetic datasets have validation points.
    """
    samples = {"train_error": (data.X, data.y), "test_error": (data.X_test, data.y_test)}
    if with_validation and data.validation:
        samples["validation_error"] = data.validation
    X, y = (np.concatenate(parts) for parts in zip(*samples.values(), strict=True))
    staged_point_losses = compute_losses(np.array(list(model.staged_predict(X))) + offset, y, data)
    ends = np.cumsum([len(targets) for _, targets in samples.values()])
    return dict(
        zip(samples, map(compute_mean_loss, np.split(staged_point_losses, ends[:-1], axis=1)), strict=True)
    )


def estimate_gradient_magnitude(data: Data) -> float:
    """Return the magnitude of the operands in a gradient sum, which sets the scale of its rounding error."""
    return len(data.y) * (1.0 if data.n_classes else float(np.abs(data.y).max()))


def build_node_cards(nodes: Sequence[NewtonNode], data: Data, with_sums: bool = True) -> list[NodeCard]:
    cards = []
    gradient_sums = remove_rounding_error(
        [node.G for node in nodes], estimate_gradient_magnitude(data)
    ).tolist()
    for node, G in zip(nodes, gradient_sums, strict=True):
        weight = node.value if G else 0.0
        # A leaf has the colour of its region on the plot.
        color = int(weight > 0) if data.n_classes else "orange" if weight > 0 or data.is_curve else "blue"
        if with_sums:
            sums = [f"G {format_node_value(G)}, H {format_node_value(node.H)}"]
            cards.append(
                NodeCard(
                    f"w = {format_node_value(weight)}",
                    color,
                    sums,
                    [f"gain {format_node_value(node.gain, '.4g')}"],
                )
            )
        else:
            cards.append(
                NodeCard(
                    format_node_value(weight, "+.2g"), color, [], [f"gain {format_node_value(node.gain)}"]
                )
            )
    return cards


class NewtonMetrics:
    """The metrics of one fit.

    The estimator starts from 0 or the best constant. To start from `offset`, it is fitted to y - offset.
    """

    def __init__(self, model: BoostingModel, data: Data, offset: float = 0.0) -> None:
        shifted_data = (
            replace(data, y=data.y.astype(float) - offset, key=(*data.key, "less", offset))
            if offset
            else data
        )
        model = fit_estimator(model, shifted_data)
        self.model = model
        self.data, self.offset, self.round_count = data, offset, model.n_estimators_
        self.plot = PhasePlot(data, self.round_count, PHASES)
        self.steps = compute_gradient_steps(model, data.X, shifted_data.y, self.plot.rows)
        self.F = self.steps.F + offset
        self.h = (
            np.abs(self.steps.r) * (1 - np.abs(self.steps.r))
            if data.n_classes
            else np.ones_like(self.steps.r)
        )
        self.in_sample = model.rows_used_[:, self.plot.rows]
        newton_rounds = [model.newton_round(t) for t in range(self.round_count)]
        self.trees: list[list[NewtonNode]] = [newton_round.nodes for newton_round in newton_rounds]
        self.root_splits = [self._compute_root_splits(*newton_round) for newton_round in newton_rounds]
        self.metrics = self._compute_root_metrics() | self._compute_pruning_metrics()
        self.metrics |= compute_errors_by_round(model, data, offset, data.reports_validation)
        # The 85th percentile of |g| in the first round: a clearly visible gradient, but not an outlier.
        self.default_point = int(np.abs(self.steps.r[0]).argsort()[int(0.85 * len(self.plot.rows))])

    def _compute_root_splits(self, g: Floats, h: Floats, nodes: list[NewtonNode]) -> list[SplitScores]:
        """Return the candidate splits by feature. With `max_features`, only the root's feature has any."""
        model, root = self.model, nodes[0]
        return [
            score_splits_by_gain(x, g[root.rows], h[root.rows], model.reg_lambda, model.min_child_weight)
            if model.max_features is None or feature == root.feature
            else NO_SPLITS
            for feature, x in enumerate(self.data.X[root.rows].T)
        ]

    def _compute_root_metrics(self) -> dict[str, Floats]:
        """Return the statistics of each round's root split, with NaN where the root is a leaf."""
        rows = np.full((self.round_count, 6), np.nan)
        for t, (root, *descendants) in enumerate(self.trees):
            if descendants:
                left, right = descendants[:2]
                rows[t] = root.feature, root.threshold, left.G, left.H, right.G, right.H
        feature, threshold, G_L, H_L, G_R, H_R = rows.T
        magnitude = estimate_gradient_magnitude(self.data)
        G_L, G_R = remove_rounding_error(G_L, magnitude), remove_rounding_error(G_R, magnitude)
        return {
            "feature": feature + 1,
            "threshold": threshold,
            "left_gradient": G_L,
            "left_hessian": H_L,
            "right_gradient": G_R,
            "right_hessian": H_R,
            "gradient": remove_rounding_error(G_L + G_R, magnitude),
            "hessian": H_L + H_R,
            "gain": compute_split_gain(np.array([G_L, H_L]), np.array([G_R, H_R]), self.model.reg_lambda),
        }

    def _compute_pruning_metrics(self) -> dict[str, np.ndarray]:
        gains = [[node.gain for node in tree if node.children] for tree in self.trees]
        kept_counts = np.array([sum(node.keeps_split for node in tree) for tree in self.trees])
        grown_counts = np.array([len(tree_gains) for tree_gains in gains])
        return {
            "grown_splits": grown_counts,
            "pruned_splits": grown_counts - kept_counts,
            "weak_splits": np.array(
                [sum(gain < self.model.min_split_loss for gain in tree_gains) for tree_gains in gains]
            ),
            "smallest_gain": np.array([min(tree_gains, default=np.nan) for tree_gains in gains]),
            "leaves": kept_counts + 1,
        }
