"""A model's predictions over the whole plot at each stage: a field, or curves for 1-D regression."""

from collections.abc import Callable, Iterable

import numpy as np

from ensemble_core.arrays import Floats
from ensemble_core.methods.bagging import AveragingEnsemble
from ensemble_core.methods.combiners import compute_running_vote
from ensemble_core.methods.members import Members
from ensemble_core.protocols import (
    HasLeafSum,
    HasMembers,
    Predictor,
    PredictsMemberProbabilities,
    PredictsMembers,
    PredictsProbabilities,
    PredictsStagedProbabilities,
    PredictsStages,
    implements,
)
from ensemble_ui.player import Field, Raster, Rectangles
from ensemble_ui.plots.fitting import predict_stages
from ensemble_ui.plots.grid_cost import estimate_max_grid_points
from ensemble_ui.settings.data import Data

type PredictionSurface = Field | Floats  # curves are (stages, CURVE_POINTS)

CURVE_POINTS = 400
MAX_RASTER_BYTES = 900_000
MAX_LEAVES = 1_200_000  # above this, rectangles need more memory and a larger payload than a raster


def build_grid(data: Data, resolution: int) -> Floats:
    """Return the grid's cell centres, row by row from the bottom: (resolution², 2) or (CURVE_POINTS, 1)."""
    cell_count = resolution if data.n_features == 2 else CURVE_POINTS
    axes = [low + (np.arange(cell_count) + 0.5) * (high - low) / cell_count for low, high in data.bounds]
    return np.column_stack([axis.ravel() for axis in np.meshgrid(*axes)])


def build_prediction_surface(data: Data, scores: np.ndarray) -> PredictionSurface:
    """Convert `scores` at the points of `build_grid` to a prediction surface.

    `scores` holds values (stages, points) or class probabilities (stages, points, K).
    """
    if data.is_curve:
        return scores
    resolution = round(np.sqrt(scores.shape[1]))
    shape = (resolution, resolution) if data.n_features == 2 else (1, scores.shape[1])
    return Raster.from_scores(scores.reshape(len(scores), *shape, *scores.shape[2:]))


def choose_raster_resolution(model: Predictor, data: Data, stage_count: int) -> int:
    """Return the most cells per axis, from 36 to 160, that the time and payload budgets allow."""
    channel_count = data.n_classes if data.n_classes > 2 else 1
    point_count = min(estimate_max_grid_points(data, model), MAX_RASTER_BYTES / (stage_count * channel_count))
    return int(np.clip(np.sqrt(point_count), 36, 160))


def predict_scores(model: Predictor, X: Floats, data: Data) -> Floats:
    """Return values (n,) or class probabilities (n, K), which are one-hot without `predict_proba`."""
    if not data.n_classes:
        return model.predict(X)
    if implements(model, PredictsProbabilities):
        return model.predict_proba(X)
    return np.eye(data.n_classes)[model.predict(X)]


def predict_staged_scores(model: Predictor, X: Floats, data: Data) -> Floats:
    stages: Iterable[np.ndarray]
    if not data.n_classes:
        return np.array(list(predict_stages(model, X)))
    if implements(model, PredictsStagedProbabilities):
        stages = model.staged_predict_proba(X)
    elif implements(model, PredictsStages):
        stages = (np.eye(data.n_classes)[labels] for labels in model.staged_predict(X))
    else:
        stages = [predict_scores(model, X, data)]
    return np.array([probabilities.astype(np.float32) for probabilities in stages])


def compute_prediction_surfaces(
    model: Predictor, data: Data
) -> tuple[PredictionSurface, PredictionSurface | None]:
    """Return the surface of `model` after each stage, and that of each member (None if unavailable)."""
    exceeds_max_leaves = _count_leaves(model) > MAX_LEAVES
    if implements(model, HasLeafSum) and not (data.is_curve or exceeds_max_leaves):
        leaves = model.leaf_sum()
        if leaves is not None:
            return Rectangles.from_leaf_sum(leaves, data.bounds, quantized=not data.n_classes)
    stage_count = len(model.estimators_) if implements(model, PredictsMembers) else 1
    resolution = choose_raster_resolution(model, data, stage_count)
    predict_members = _get_member_score_method(model, data)
    if exceeds_max_leaves:
        resolution = 56 if data.n_classes > 3 else 96
    elif (
        predict_members
        and isinstance(model, AveragingEnsemble)
        and model.get_params(deep=False).get("voting", "soft") == "soft"
    ):
        # The ensemble is the members' running mean, so slow members such as k-NN predict only once.
        members = predict_members(build_grid(data, resolution))
        return build_prediction_surface(data, compute_running_vote(members)), build_prediction_surface(
            data, members
        )
    ensemble = build_prediction_surface(
        data, predict_staged_scores(model, build_grid(data, resolution), data)
    )
    if predict_members is None:
        return ensemble, None
    X = build_grid(data, resolution * 2 // 3 if exceeds_max_leaves else resolution)
    return ensemble, build_prediction_surface(data, predict_members(X))


def _count_leaves(model: Predictor) -> int:
    """Count the leaves of the members that are `ensemble_core` trees."""
    if implements(model, HasMembers) and isinstance(model.estimators_, Members):
        return model.estimators_.n_leaves
    return 0


def _get_member_score_method(model: Predictor, data: Data) -> Callable[[Floats], Floats] | None:
    """Return the method for the members' values (T, n) or class probabilities (T, n, K), if there is one.

    A single classification tree and a gradient boosting classifier have `member_predictions`, but no
    `member_probabilities`.
    """
    if not implements(model, PredictsMembers):
        return None
    if not data.n_classes:
        return model.member_predictions
    return model.member_probabilities if implements(model, PredictsMemberProbabilities) else None
