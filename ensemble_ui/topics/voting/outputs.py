"""Cached outputs of each member, and the ensemble scores that a combining rule computes from them.

An ensemble's `fit` would refit every member after each change of a setting. Its rule needs only the outputs.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from ensemble_core.arrays import Floats
from ensemble_core.methods.committee import (
    ALL_STAGES,
    CombinationRule,
    Folds,
    compute_outputs,
    label_errors,
    predict_out_of_fold,
    split_folds,
)
from ensemble_core.protocols import Estimator
from ensemble_ui.plots.fit_cache import cache_by_fit
from ensemble_ui.plots.fitting import compute_losses, compute_mean_loss, fit_estimator
from ensemble_ui.plots.prediction_surface import PredictionSurface, build_grid, build_prediction_surface
from ensemble_ui.settings.combining import get_member_title
from ensemble_ui.settings.data import Data
from ensemble_ui.settings.form import UserFacingError


def build_raster_points(data: Data) -> Floats:
    """The grid depends only on `data`, so a member's cached raster stays valid when other members change."""
    return build_grid(data, 128 if len(data.y) <= 1000 and data.n_classes <= 3 else 88)


def _stack_all_points(data: Data) -> Floats:
    return np.vstack([data.X, data.X_test, build_raster_points(data), _get_validation_set(data)[0]])


def _get_validation_set(data: Data) -> tuple[Floats, np.ndarray]:
    return data.validation if data.reports_validation and data.validation else (data.X[:0], data.y[:0])


def compute_losses_from_scores(scores: Floats, y: np.ndarray, data: Data) -> np.ndarray:
    return compute_losses(scores.argmax(axis=-1) if data.n_classes else scores[..., 0], y, data)


def _compute_errors(scores: Floats, y: np.ndarray, data: Data) -> Floats:
    return compute_mean_loss(compute_losses_from_scores(scores, y, data))


def make_folds(data: Data, fold_count: int) -> Folds:
    return split_folds(fold_count, data.y, data.n_classes, True, data.seed)


@cache_by_fit(24_000_000)
def _compute_final_outputs(estimator: Estimator, data: Data) -> Floats:
    return compute_outputs(fit_estimator(estimator, data), _stack_all_points(data), data.n_classes)


@cache_by_fit(8_000_000)
def _compute_held_out_outputs(estimator: Estimator, data: Data, fold_count: int) -> Floats:
    return predict_out_of_fold(estimator, data.X, data.y, data.n_classes, make_folds(data, fold_count))


@dataclass(frozen=True, eq=False)
class Scores:
    """Class probabilities or regression outputs.

    `values` has shape (stages or members, points, C). It holds the training, test, raster and validation
    points, in that order.
    """

    data: Data
    values: Floats

    @property
    def train(self) -> Floats:
        return self.values[:, : len(self.data.y)]

    @property
    def test(self) -> Floats:
        return self.values[:, len(self.data.y) : len(self.data.y) + len(self.data.y_test)]

    @property
    def train_error(self) -> Floats:
        return _compute_errors(self.train, self.data.y, self.data)

    @property
    def test_error(self) -> Floats:
        return _compute_errors(self.test, self.data.y_test, self.data)

    @property
    def validation_metrics(self) -> dict[str, Floats]:
        y = _get_validation_set(self.data)[1]
        return (
            {"validation_error": _compute_errors(self.values[:, -len(y) :], y, self.data)} if len(y) else {}
        )

    def build_prediction_surface(self) -> PredictionSurface:
        data = self.data
        scores = self.values[:, len(data.y) + len(data.y_test) : -len(_get_validation_set(data)[1]) or None]
        if data.n_classes:
            return build_prediction_surface(data, scores)
        # A polynomial diverges in the corners, which would exhaust the raster's quantisation levels.
        low, high = data.y_range
        return build_prediction_surface(data, scores[..., 0].clip(2 * low - high, 2 * high - low))


@dataclass(frozen=True, eq=False)
class MemberOutputs(Scores):
    ids: list[str]
    titles: list[str]
    held_out: Floats  # (T, n, C), out of fold

    @classmethod
    def from_members(cls, members: Sequence[tuple[str, Estimator]], data: Data, fold_count: int) -> Self:
        ids, final_outputs, held_out = [member_id for member_id, _ in members], [], []
        titles = [get_member_title(member_id, data) for member_id in ids]
        try:
            for title, (_, estimator) in zip(titles, members, strict=True):
                with label_errors(title):
                    final_outputs.append(_compute_final_outputs(estimator, data))
                    held_out.append(_compute_held_out_outputs(estimator, data, fold_count))
        except ValueError as error:
            raise UserFacingError(f"{error} Remove it from Base learners.") from error
        return cls(data, np.array(final_outputs), ids, titles, np.array(held_out))

    @property
    def cross_validation_error(self) -> Floats:
        return _compute_errors(self.held_out, self.data.y, self.data)

    def combine_scores(self, rule: CombinationRule, stages: slice = ALL_STAGES) -> Scores:
        return Scores(self.data, rule.compute_scores(self.values, _stack_all_points(self.data), stages))

    def find_max_variance_point(self) -> int:
        """Return the index of the training point where the members' outputs have the largest variance."""
        return int(self.train.var(axis=0).sum(axis=1).argmax())
