"""The metrics of an AdaBoost run, by round."""

from dataclasses import replace

import numpy as np

from ensemble_core import AdaBoostClassifier, AdaBoostRegressor
from ensemble_core.arrays import Bools, Floats
from ensemble_ui.plots.fitting import compute_mean_loss, compute_staged_losses, compute_validation_metrics
from ensemble_ui.plots.phase_plot import PhasePlot
from ensemble_ui.settings.data import Data

type AdaBoostModel = AdaBoostClassifier | AdaBoostRegressor

PHASES = ("Train a learner", "Find its error", "Compute α", "Update weights", "Add it")
FIT, ERROR, ALPHA, REWEIGHT, ADD = range(len(PHASES))


def find_flipped_labels(data: Data) -> Bools | None:
    """Return the mask of training points whose label was changed by label noise, or None if none was."""
    if not (data.process and data.process.label_noise):
        return None
    is_flipped = replace(data.process, label_noise=0.0).sample(len(data.y), data.seed)[1] != data.y
    return is_flipped if is_flipped.any() else None


class AdaBoostMetrics:
    """The metrics of a fitted `model`, and the arrays that its scene plots.

    `weights` (rounds + 1, points) and `losses` (rounds, points) cover only the plotted points, `plot.rows`.
    """

    def __init__(self, model: AdaBoostModel, data: Data) -> None:
        self.model, self.data, self.round_count = model, data, len(model.alphas_)
        self.plot = PhasePlot(data, self.round_count, PHASES)
        self.chance_error = 1 - 1 / max(data.n_classes, 2)  # the error at which alpha is 0
        w, alpha = model.sample_weights_, model.alphas_
        L = model.member_predictions(data.X) != data.y if data.n_classes else model.point_losses_
        self.ensemble_losses, test_losses = compute_staged_losses(model, data)
        self.metrics: dict[str, Floats] = {
            "error": model.estimator_errors_,
            "alpha": alpha,
            "normalizer": model.normalizers_,
            "train_error": compute_mean_loss(self.ensemble_losses),
            "test_error": compute_mean_loss(test_losses),
            "error_after": np.einsum("tn,tn->t", w[1:], L),
            "largest_weight": w[1:].max(axis=1),
        } | compute_validation_metrics(model, data)
        if data.n_classes == 2:
            self.metrics["bound"] = model.normalizers_.cumprod()
        if data.n_classes:
            self.margins = model.staged_margins(data.X, data.y)
            self.margins.sort(axis=1)
            self.metrics |= {
                "member_mistakes": L.sum(axis=1),
                "train_mistakes": self.ensemble_losses.sum(axis=1),
                "smallest_margin": self.margins[:, 0].copy(),
                "median_margin": self.margins[:, [(len(data.y) - 1) // 2, len(data.y) // 2]].mean(axis=1),
            }
        self.is_flipped = find_flipped_labels(data)
        if self.is_flipped is not None:
            self.metrics["flipped_weight"] = w[1:] @ self.is_flipped

        self.weights, self.losses = w[:, self.plot.rows], L[:, self.plot.rows]
        # Among the points with the largest loss in round 1, follow the one with the largest summed weight.
        self.followed_index = int(np.lexsort((self.weights.sum(axis=0), self.losses[0]))[-1])

    @property
    def formula_alphas(self) -> Floats:
        """The alphas, with NaN for one that a stopping rule set, whose large value would flatten a chart."""
        alpha = self.metrics["alpha"]
        return np.append(alpha[:-1], np.nan) if self.is_last_alpha_overridden else alpha

    @property
    def is_last_alpha_overridden(self) -> bool:
        """Whether the last learner's alpha was set by a stopping rule, and not by the formula."""
        e = self.metrics["error"][-1]
        return bool(e == 0 or (not self.data.n_classes and e >= 0.5 - 1e-12))
