"""The metrics of a gradient boosting run and of its comparison model, by round."""

from dataclasses import dataclass

import numpy as np

from ensemble_core import GradientBoostingClassifier, GradientBoostingRegressor
from ensemble_core.analysis.rounds import compute_gradient_steps
from ensemble_core.arrays import Floats
from ensemble_core.data import Columns, split_dataset
from ensemble_ui.player.equations import remove_rounding_error
from ensemble_ui.plots.fitting import (
    compute_mean_loss,
    compute_staged_losses,
    compute_validation_metrics,
    fit_estimator,
)
from ensemble_ui.plots.phase_plot import PhasePlot
from ensemble_ui.settings.data import Data

type BoostingModel = GradientBoostingClassifier | GradientBoostingRegressor

PHASES = ("Find the residuals", "Fit a tree", "Shrink it", "Add it")
RESIDUALS, FIT, SHRINK, ADD = range(len(PHASES))

LOSS_TITLES = {
    "squared_error": "squared loss",
    "absolute_error": "absolute loss",
    "huber": "Huber loss",
    "quantile": "quantile loss",
    "log_loss": "log loss",
    "exponential": "exponential loss",
}


@dataclass(frozen=True)
class Comparison:
    """A second `model` that differs in one setting, with its `label` and that of the main model."""

    model: BoostingModel
    label: str
    main_label: str

    @classmethod
    def from_models(cls, comparison_model: BoostingModel, model: BoostingModel) -> Comparison:
        if comparison_model.loss == model.loss:
            return cls(
                comparison_model, f"rate {comparison_model.learning_rate:g}", f"rate {model.learning_rate:g}"
            )
        return cls(comparison_model, LOSS_TITLES[comparison_model.loss], LOSS_TITLES[model.loss])


def _split_off_validation(data: Data) -> Data | None:
    """Hold out 25% of the training set, for data without a validation set.

    Return None if either part would be too small.
    """
    columns = Columns(data.X, data.y, data.feature_names, data.target_name, data.class_names)
    holdout = Data.from_dataset(
        split_dataset(columns, 0.25, data.seed), title=data.title, key=(*data.key, "three quarters")
    )
    return holdout if holdout.has_test and not holdout.insufficient_data_message else None


class BoostingMetrics:
    def __init__(
        self, model: BoostingModel, data: Data, comparison_model: BoostingModel | None = None
    ) -> None:
        self.model, self.data, self.round_count = model, data, len(model.estimators_)
        self.comparison = (
            None if comparison_model is None else Comparison.from_models(comparison_model, model)
        )
        self.plot = PhasePlot(data, self.round_count, PHASES)
        self.steps = compute_gradient_steps(model, data.X, data.y, self.plot.rows)
        self.in_subsample = model.rows_used_[:, self.plot.rows]
        self.subsample_size = int(model.rows_used_[0].sum())
        self.point_losses, self.metrics = self._compute_metrics(model)
        if not data.n_classes:
            self.metrics["summed_squared_error"] = self.point_losses.sum(axis=1)
        if model.loss == "huber":
            self.metrics["delta"] = model.deltas_
        if comparison_model is not None:
            self.metrics |= {
                f"rival_{name}": values for name, values in self._compute_metrics(comparison_model)[1].items()
            }
        # Follow the point at the 85th percentile of the first residuals: clearly visible, but no outlier.
        residuals = np.abs(self.steps.r[0] if data.n_classes else self.plot.data.y - self.steps.F[0])
        self.followed_index = int(residuals.argsort()[int(0.85 * len(residuals))])

    def _compute_metrics(self, model: BoostingModel) -> tuple[np.ndarray, dict[str, Floats]]:
        """Return the losses (rounds, training points) of `model`, and its metrics by name."""
        data = self.data
        train_losses, test_losses = compute_staged_losses(model, data)
        metrics = {
            "train_error": compute_mean_loss(train_losses),
            "test_error": compute_mean_loss(test_losses),
        }
        metrics["train_loss"] = self._compute_staged_loss(model, data.X, data.y)
        metrics["test_loss"] = self._compute_staged_loss(model, data.X_test, data.y_test)
        if data.origin and not data.n_classes and data.has_test:
            F = np.array(list(model.staged_predict(data.X_test)))
            metrics["truth_error"] = ((F - data.origin.truth(data.X_test)) ** 2).mean(axis=1)
        if data.validation:
            metrics["validation_loss"] = self._compute_staged_loss(model, *data.validation)
        elif data.has_test and (holdout := _split_off_validation(data)):
            metrics["validation_loss"] = self._compute_staged_loss(
                fit_estimator(model, holdout), holdout.X_test, holdout.y_test
            )
        return train_losses, metrics | compute_validation_metrics(model, data)

    def _compute_staged_loss(self, model: BoostingModel, X: Floats, y: np.ndarray) -> Floats:
        """Return the mean loss after each round, or NaN if `y` is empty.

        The comparison model is scored by the main model's loss function, so that the curves are comparable.
        """
        if not len(y):
            return np.full(self.round_count, np.nan)
        if self.data.n_classes:
            return model.staged_loss(X, y)
        residuals = remove_rounding_error(
            y - np.array(list(model.staged_predict(X))), np.abs(self.data.y).max()
        )
        return self.model.reported_loss_.value(residuals, np.zeros(1)).mean(axis=1)

    @property
    def is_subsampled(self) -> bool:
        return self.subsample_size < self.plot.total_point_count
