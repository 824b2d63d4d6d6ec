"""Refits of a model on many training sets, and their bias–variance decomposition in each frame."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from ensemble_core.analysis import Decomposition, Trials
from ensemble_core.analysis.ambiguity import convert_to_votes
from ensemble_core.arrays import Floats
from ensemble_core.protocols import Estimator
from ensemble_ui.plots.charts import ErrorMetric
from ensemble_ui.plots.decomposition_charts import Term
from ensemble_ui.plots.grid_cost import estimate_max_grid_points
from ensemble_ui.plots.prediction_surface import build_grid
from ensemble_ui.plots.scoring import EvaluationSample, get_error_metric
from ensemble_ui.settings.data import Data
from ensemble_ui.settings.form import UserFacingError

BIAS_COLOR, VARIANCE_COLOR, NOISE_COLOR, ERROR_REDUCTION_COLOR = "gold", "accent", "muted", "good"
MAX_TEST_POINTS = 300
CURVE_POINT_COUNT = 160
MAX_VISIBLE_FITS = 20  # Limits drawing only: the metrics use all fits.
MAX_GRID_PREDICTIONS = 3_000_000


@dataclass(frozen=True, eq=False)
class Study:
    """A simulation that fits a model to `set_count` training sets and decomposes its `loss`."""

    data: Data
    set_count: int
    loss: str
    max_test_points: int = MAX_TEST_POINTS

    @property
    def measure(self) -> ErrorMetric:
        return get_error_metric(self.loss, self.data)

    @cached_property
    def evaluation_set(self) -> EvaluationSample:
        return EvaluationSample.from_data(self.data, self.max_test_points)

    @property
    def n_test(self) -> int:
        return len(self.evaluation_set.y)

    @cached_property
    def trials(self) -> Trials:
        data, evaluation_set = self.data, self.evaluation_set
        if data.process:
            return Trials.fresh(data.process, len(data.y), evaluation_set.X, self.set_count, data.seed)
        return Trials.resampled(
            data.X, data.y, evaluation_set.X, evaluation_set.y, data.n_classes, self.set_count, data.seed
        )

    @property
    def set_name(self) -> str:
        return "training set" if self.data.process else "bootstrap sample"

    @property
    def bias_name(self) -> str:
        name = "bias" if self.loss == "zero-one" else "bias²"
        return name if self.data.process else f"{name} + noise"

    @property
    def caveat(self) -> str:
        """A caption note for data whose true function is unknown; otherwise empty."""
        if self.data.process:
            return ""
        evaluation_clause = "" if self.data.has_test else " and scored on the training set"
        return (
            f"The true function is unknown, so the models are fitted to bootstrap samples{evaluation_clause}."
        )

    def build_terms(self, decomposition: Decomposition) -> list[Term]:
        """Return the terms of `decomposition` in stacking order, bottom first."""
        terms = [Term("noise", decomposition.noise, NOISE_COLOR)] if self.data.process else []
        terms.append(Term(self.bias_name, decomposition.bias2, BIAS_COLOR))
        if self.loss != "zero-one":
            return [*terms, Term("variance", decomposition.variance, VARIANCE_COLOR)]
        return [
            *terms,
            Term("harmful variance", decomposition.harmful_variance, VARIANCE_COLOR),
            Term("helpful variance", decomposition.helpful_variance, ERROR_REDUCTION_COLOR, sign=-1),
        ]

    def build_grid_points(self, estimators: Sequence[Estimator], frame_count: int) -> Floats:
        """Return the plot's prediction points: a 1-D range, or a grid within the time and memory budget."""
        data = self.data
        if data.is_curve:
            x = np.concatenate([data.X, data.X_test])
            return np.linspace(x.min(), x.max(), CURVE_POINT_COUNT)[:, None]
        memory_limit = MAX_GRID_PREDICTIONS / (frame_count * max(data.n_classes, 1))
        point_count = min(estimate_max_grid_points(data, *estimators), memory_limit) / self.set_count
        return build_grid(data, int(np.clip(np.sqrt(point_count), 24, 56)))

    def predict_refits(
        self, estimator: Estimator, stages: Sequence[int], grid_points: Floats, row_count: int | None = None
    ) -> Floats:
        """Refit `estimator` on the first `row_count` rows of each training set, or on all rows if None.

        Return predictions of shape (stages, sets, test points + grid points[, K]), test points first.
        """
        trials = self.trials if row_count is None else self.trials.truncate_training_sets(row_count)
        with translate_fit_errors():
            return trials.refit(estimator, stages, np.vstack([trials.X_test, grid_points]))


@contextmanager
def translate_fit_errors() -> Iterator[None]:
    """Re-raise a `ValueError` from fitting as a `UserFacingError`."""
    try:
        yield
    except ValueError as error:
        raise UserFacingError(f"One of the training sets could not be fitted. {error}") from error


class Fits:
    """The predictions of a study's fitted models, and their statistics, with frames as the first axis.

    `decomposition` is the mean over the test points. `grid_decomposition` has a value per grid point.
    """

    def __init__(self, study: Study, grid_points: Floats, frames: Iterable[Floats]) -> None:
        self.study, self.grid_points = study, grid_points
        trials, process, n_test = study.trials, study.data.process, study.n_test
        self.truth = process.truth(grid_points) if process else None
        self.test_predictions, self.visible_predictions = [], []
        decompositions, grid_decompositions, test_errors, averages = [], [], [], []
        for predictions in frames:
            test_predictions, grid_predictions = predictions[:, :n_test], predictions[:, n_test:]
            pointwise = trials.decompose(test_predictions, study.loss)
            decompositions.append(pointwise.mean())
            test_errors.append(trials.test_errors(test_predictions, study.loss))
            averages.append(
                (convert_to_votes(grid_predictions) if study.loss == "zero-one" else grid_predictions).mean(
                    axis=0
                )
            )
            grid_decompositions.append(self._decompose_on_grid(grid_predictions, pointwise))
            self.test_predictions.append(test_predictions)
            self.visible_predictions.append(grid_predictions[:MAX_VISIBLE_FITS])
        self.decomposition = _stack_decompositions(decompositions)
        self.grid_decomposition = _stack_decompositions(grid_decompositions)
        self.average_prediction = np.array(averages)
        self.measured_error = np.array([set_errors.mean() for set_errors in test_errors])
        self.margin_of_error = np.array(
            [2 * set_errors.std() / np.sqrt(max(len(set_errors) - 1, 1)) for set_errors in test_errors]
        )

    def _decompose_on_grid(self, grid_predictions: Floats, pointwise: Decomposition) -> Decomposition:
        if self.truth is not None:
            return self.study.trials.decompose(grid_predictions, self.study.loss, self.truth)
        return Decomposition(
            *(term[self._nearest_test_indices].mean(axis=1) for term in vars(pointwise).values())
        )

    @cached_property
    def _nearest_test_indices(self) -> np.ndarray:
        """The nearest test points of each grid point. Their mean is used if the truth is unknown."""
        low, high = self.study.data.bounds.T
        tree = KDTree((self.study.trials.X_test - low) / (high - low))
        return tree.query((self.grid_points - low) / (high - low), range(1, max(tree.n // 25, 1) + 1))[1]

    def get_metrics(self, prefix: str = "") -> dict[str, Floats]:
        decomposition = self.decomposition
        metrics = {
            "bias2": decomposition.bias2,
            "variance": decomposition.variance,
            "noise": decomposition.noise,
            "error": decomposition.error,
        }
        if self.study.loss == "zero-one":
            metrics |= {
                "harmful_variance": decomposition.harmful_variance,
                "helpful_variance": decomposition.helpful_variance,
            }
        metrics["measured_error"] = self.measured_error
        return {prefix + name: values for name, values in metrics.items()}


def _stack_decompositions(frames: list[Decomposition]) -> Decomposition:
    return Decomposition(*map(np.array, zip(*(vars(frame).values() for frame in frames), strict=True)))
