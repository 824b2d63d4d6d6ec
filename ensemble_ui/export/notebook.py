"""The player in a notebook: for a model that the user fitted, or for any view of the app."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from html import escape
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.sparse import issparse

from ensemble_core.data import MAX_CLASSES, MAX_POINTS, Dataset, compute_bounds
from ensemble_core.protocols import Predictor
from ensemble_ui.export.links import parse_link, validate_link
from ensemble_ui.export.offline import OfflineView
from ensemble_ui.export.page import render_offline_page, render_standalone_page
from ensemble_ui.export.slices import Slicer, build_slice_scene
from ensemble_ui.export.user_model import EncodedModel, UserModel
from ensemble_ui.jobs.scenes import build_packed_scene
from ensemble_ui.player import Scene
from ensemble_ui.player.pack import pack_scene
from ensemble_ui.plots.fitting import compute_losses, predict_stages
from ensemble_ui.settings.data import Data
from ensemble_ui.topics.playground.scene import build_fitted_scene

MAX_FEATURES = 1_000


class Sample(NamedTuple):
    rows: Any  # a DataFrame, which `predict_stages` passes through to the model
    targets: np.ndarray  # values, or class indices


@dataclass(frozen=True, eq=False)
class Player:
    """The result of `show` and `show_link`. A notebook displays it as an interactive player.

    Attributes
    ----------
    html : str
        A self-contained HTML page, which can be saved to a file.
    figures : mapping of str to ndarray
        The metrics, such as ``train_error``. Each has one entry per round.
    """

    html: str = field(repr=False)
    figures: Mapping[str, np.ndarray] = field(repr=False)

    def _repr_html_(self) -> str:
        style = "width: 100%; height: 620px; border: 0"
        return f'<iframe srcdoc="{escape(self.html)}" allowfullscreen style="{style}"></iframe>'


def show_link(link: str, sliders: str | Sequence[str] = ()) -> Player:
    """Show a view of the app in a notebook, with no server.

    Parameters
    ----------
    link : str
        A view's address, such as ``"/adaboost?rounds=20"``, or a whole URL. No host is contacted.
    sliders : str or sequence of str, default=()
        The link keys of at most two sliders that stay interactive. Their scenes are computed in advance.

    Returns
    -------
    Player
        Its `html` is the offline page, and its `figures` holds the metrics at the link's settings.

    Raises
    ------
    ValueError
        If `link` has an unknown page, setting or value, or needs the running app. Also if `sliders` has more
        than two keys, or one that is not a slider of the view.
    """
    topic, params = parse_link(link)
    validate_link(topic, params)
    view = OfflineView(topic.id, params, [sliders] if isinstance(sliders, str) else sliders)
    return Player(render_offline_page(view.build_contents(build_packed_scene)), view.metrics)


def show(
    model: Predictor,
    X: ArrayLike,
    y: ArrayLike,
    X_test: ArrayLike | None = None,
    y_test: ArrayLike | None = None,
    *,
    features: str | int | Sequence[str | int] | None = None,
) -> Player:
    """Show a fitted estimator in a notebook, round by round.

    Parameters
    ----------
    model : estimator
        A fitted classifier or regressor with scikit-learn's API, optionally inside a Pipeline or a fitted
        search. A model without staged predictions is shown as a single round.
    X : array-like of shape (n, d)
        The training features: at most 5,000 rows and 1,000 columns.
    y : array-like of shape (n,)
        The training labels, of at most 10 classes, or the target values.
    X_test : array-like of shape (m, d), optional
        The test features: at most 5,000 rows. Requires `y_test`.
    y_test : array-like of shape (m,), optional
        The test labels or target values. Requires `X_test`.
    features : str, int or sequence of these, optional
        The names or indices of one or two features to plot. The others are held at their median or mode, but
        the errors use all features. By default, the two that change the model's output most are plotted.

    Returns
    -------
    Player
        Its `html` is a self-contained page, and its `figures` holds each round's errors.

    Raises
    ------
    ValueError
        If `model` is not a fitted classifier or regressor, if the data does not match it or exceeds the
        limits above, or if `features` does not name one or two numeric columns.
    """
    user_model = UserModel(model)
    if (X_test is None) != (y_test is None):
        raise ValueError("Pass both X_test and y_test, or neither.")
    train = _validate_sample(X, y, user_model)
    if X_test is None:
        test = Sample(train.rows[:0], train.targets[:0])
    else:
        test = _validate_sample(X_test, y_test, user_model, suffix="_test")
    staged_model, notice = user_model.build_staged_model(train.rows)
    title = type(user_model.final_estimator).__name__
    target_name = getattr(y, "name", None) or next(iter(getattr(y, "columns", ["y"])))
    scene = _build_scene(user_model, staged_model, train, test, features, title, str(target_name))
    return Player(render_standalone_page(pack_scene(scene), title, [notice] if notice else []), scene.metrics)


def _build_scene(
    user_model: UserModel,
    staged_model: Predictor,
    train: Sample,
    test: Sample,
    features: str | int | Sequence[str | int] | None,
    title: str,
    target_name: str,
) -> Scene:
    rows, classes = train.rows, user_model.classes
    feature_count = rows.shape[1]
    slicer, all_indices = Slicer(rows), list(range(feature_count))
    final_model = EncodedModel(user_model.final_estimator, user_model.transform_rows, classes)
    if features is not None:
        feature_indices = slicer.resolve_features([features] if isinstance(features, str | int) else features)
    elif feature_count <= 2 and rows.select_dtypes("number").shape == rows.shape:
        feature_indices = all_indices
    else:
        feature_indices = slicer.select_influential_features(final_model)

    dataset = _build_plotted_dataset(train, test, feature_indices, classes, target_name)
    data = Data.from_dataset(dataset, title=title)
    plots_all_rows = len(data.y) + len(data.y_test) == len(train.targets) + len(test.targets)
    if len(feature_indices) == feature_count and plots_all_rows:

        def transform_points(points: np.ndarray) -> Any:
            return user_model.transform_rows(pd.DataFrame(points[:, feature_indices], columns=rows.columns))

        is_identity = feature_indices == all_indices and not user_model.transformers
        model = EncodedModel(staged_model, transform_points, classes, is_identity)
        return build_fitted_scene(model, data, title)

    full_model = EncodedModel(staged_model, user_model.transform_rows, classes)
    errors = {
        f"{name}_error": np.array(
            [compute_losses(predictions, y, data).mean() for predictions in predict_stages(full_model, X)]
        )
        for name, (X, y) in (("train", train), ("test", test))
        if len(y)
    }
    if data.n_classes > 1:
        slicer.move_to_decision_boundary(final_model, feature_indices, data.X)
    sliced_model = EncodedModel(
        staged_model,
        lambda points: user_model.transform_rows(slicer.build_rows(feature_indices, points)),
        classes,
    )
    return build_slice_scene(sliced_model, data, title, errors, feature_count, slicer.reference_description)


def _build_plotted_dataset(
    train: Sample, test: Sample, feature_indices: list[int], classes: np.ndarray | None, target_name: str
) -> Dataset:
    X, y = _select_plottable_points(train, feature_indices)
    X_test, y_test = _select_plottable_points(test, feature_indices)
    if not len(y):
        raise ValueError("Every row of X has a missing value in a plotted feature. Choose other features.")
    names = list(train.rows.columns)
    if not isinstance(names[0], str):
        names = {1: ["x"], 2: ["x₁", "x₂"]}.get(len(names), [f"feature {i}" for i in range(len(names))])
    return Dataset(
        X,
        y,
        X_test,
        y_test,
        class_names=() if classes is None else tuple(map(str, classes)),
        feature_names=tuple(str(names[index]) for index in feature_indices),
        target_name=target_name,
        bounds=compute_bounds(np.vstack([X, X_test])),
    )


def _select_plottable_points(sample: Sample, feature_indices: list[int]) -> tuple[np.ndarray, np.ndarray]:
    """Return the plotted columns and the targets of the rows that are finite in those columns."""
    points = sample.rows.iloc[:, feature_indices].to_numpy(float, na_value=np.nan)
    is_finite = np.isfinite(points).all(axis=1)
    return points[is_finite], sample.targets[is_finite]


def _validate_sample(X: Any, y: Any, user_model: UserModel, suffix: str = "") -> Sample:
    """`suffix` completes the parameter names in error messages: "_test" gives X_test and y_test."""
    if len(shape := np.shape(X)) != 2 or not shape[0]:
        raise ValueError(f"X{suffix} must be 2-D with at least one row, but its shape is {shape}.")
    if shape[0] > MAX_POINTS:
        raise ValueError(f"X{suffix} must have at most {MAX_POINTS:,} rows, not {shape[0]:,}. Pass a sample.")
    if shape[1] > MAX_FEATURES:
        raise ValueError(f"show takes at most {MAX_FEATURES:,} features, but X{suffix} has {shape[1]:,}.")
    if user_model.n_features not in (None, shape[1]):
        raise ValueError(
            f"The model was fitted to {user_model.n_features} features, but X{suffix} has {shape[1]}."
        )
    rows, targets = pd.DataFrame(X.toarray() if issparse(X) else X), np.asarray(y)
    if targets.shape not in ((len(rows),), (len(rows), 1)):
        raise ValueError(
            f"y{suffix} must hold one target for each of {len(rows):,} rows, but has shape {targets.shape}."
        )
    targets, classes = targets.ravel(), user_model.classes
    if pd.isna(targets).any():
        raise ValueError(f"y{suffix} has a missing value at index {pd.isna(targets).argmax()}.")
    if classes is None:
        return Sample(rows, targets.astype(float))
    if len(classes) > MAX_CLASSES:
        raise ValueError(f"show draws at most {MAX_CLASSES} classes, but the model has {len(classes)}.")
    if unknown_labels := set(targets.tolist()) - set(classes.tolist()):
        raise ValueError(
            f"y{suffix} has labels that are not in model.classes_: {sorted(unknown_labels)[:5]}."
        )
    return Sample(rows, classes.searchsorted(targets))
