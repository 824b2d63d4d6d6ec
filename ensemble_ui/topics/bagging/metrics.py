"""The metrics of a bagged ensemble or a forest, after each member."""

import numpy as np

from ensemble_core import (
    BaggingClassifier,
    BaggingRegressor,
    ExtraTreesClassifier,
    ExtraTreesRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from ensemble_core.analysis.rounds import compute_out_of_bag_probability
from ensemble_core.arrays import Floats
from ensemble_core.methods.combiners import compute_running_vote
from ensemble_core.protocols import Estimator
from ensemble_ui.plots.fitting import (
    compute_losses,
    compute_mean_loss,
    compute_staged_losses,
    compute_validation_metrics,
)
from ensemble_ui.plots.phase_plot import PhasePlot
from ensemble_ui.settings.data import Data

# Not a `type` statement, because `isinstance` needs the union itself.
Forest = RandomForestClassifier | RandomForestRegressor | ExtraTreesClassifier | ExtraTreesRegressor
type BaggedModel = BaggingClassifier | BaggingRegressor | Forest

PHASES = ("Draw a sample", "Train a base learner", "Add it")
DRAW, FIT, ADD = range(len(PHASES))


class BaggingMetrics:
    """The metrics of a fitted `model`, and its predictions at `query_point`.

    `single_model` is one base learner that was fitted to all of the data. `member_predictions` holds each
    member's label or value at `query_point`. `ensemble_predictions` holds the ensemble's output there after
    each member: a value, or a probability for each class.
    """

    def __init__(
        self, model: BaggedModel, single_model: Estimator, data: Data, query_point: tuple[float, ...]
    ) -> None:
        self.model = model
        self.data = data
        self.query_point = query_point
        self.round_count = len(model.estimators_)
        self.plot = PhasePlot(data, self.round_count, PHASES)
        n, counts, X_query = len(data.y), model.sample_counts_, np.array([query_point])
        self.sample_counts, self.sample_size = counts[:, self.plot.rows], int(counts[0].sum())
        self.oob_counts = np.count_nonzero(counts == 0, axis=1)
        self.oob_probability = compute_out_of_bag_probability(n, self.sample_size, model.bootstrap)

        predicted = model.member_predictions(np.vstack([data.X, data.X_test, X_query]))
        self.member_losses = compute_losses(predicted[:, :n], data.y, data)
        self.member_predictions = predicted[:, -1].copy()
        member_errors = compute_mean_loss(compute_losses(predicted[:, n:-1], data.y_test, data))
        self.ensemble_losses, test_losses = compute_staged_losses(model, data)
        self.metrics: dict[str, Floats] = {
            "train_error": compute_mean_loss(self.ensemble_losses),
            "test_error": compute_mean_loss(test_losses),
            "member_error": member_errors,
            "mean_member_error": compute_running_vote(member_errors),
            "single_error": compute_mean_loss(compute_staged_losses(single_model, data)[1]).repeat(
                self.round_count
            ),
        } | compute_validation_metrics(model, data)
        if self.oob_probability:
            self.metrics |= {
                "oob_error": model.staged_oob_error(),
                "oob_share": self.oob_counts / n,
                "mean_oob_share": compute_running_vote(self.oob_counts / n),
                "expected_oob_share": np.full(self.round_count, self.oob_probability),
            }
        if not data.n_classes:
            self.ensemble_predictions = compute_running_vote(self.member_predictions)
            self.metrics["prediction_here"] = self.ensemble_predictions
            return
        self.vote_counts = np.eye(data.n_classes, dtype=int)[self.member_predictions].cumsum(axis=0)
        self.vote_fractions = self.vote_counts / self.vote_counts.sum(axis=1, keepdims=True)
        self.ensemble_predictions = self.vote_fractions
        if model.voting == "soft":
            self.ensemble_predictions = compute_running_vote(model.member_probabilities(X_query)[:, 0])
        self.metrics |= {f"votes_here_{k}": votes for k, votes in enumerate(self.vote_counts.T)}

    @property
    def has_soft_votes(self) -> bool:
        """Whether the ensemble's output at `query_point` differs from the fractions of the hard votes.

        With pure leaves, soft voting does not differ.
        """
        return not np.allclose(self.ensemble_predictions, self.vote_fractions)

    @property
    def has_feature_subsets(self) -> bool:
        return self.model.estimators_features_.shape[1] < self.data.n_features
