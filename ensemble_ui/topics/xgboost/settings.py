"""The settings of the XGBoost and LightGBM page."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import clone

from ensemble_core import GradientBoostingClassifier, GradientBoostingRegressor
from ensemble_core.analysis.splits import compute_split_gain, score_splits_by_gain
from ensemble_core.analysis.subtrees import order_leaf_wise, order_level_wise
from ensemble_core.methods.gradient_boosting import fit_gradient_boosting
from ensemble_core.trees.bins import compute_bin_edges
from ensemble_core.trees.pruning import select_by_min_gain
from ensemble_ui.settings import learners, methods
from ensemble_ui.settings.data import Data
from ensemble_ui.settings.datasets import read_data
from ensemble_ui.settings.form import Form
from ensemble_ui.settings.setting_types import Choice, Number
from ensemble_ui.topics.topic import View
from ensemble_ui.topics.xgboost import bins, growth, one_round
from ensemble_ui.topics.xgboost.libraries import write_library_calls
from ensemble_ui.topics.xgboost.metrics import BoostingModel

VIEW = Choice(
    "view",
    "View",
    "Which part of the page to show.",
    "round",
    {"round": "One round", "growth": "Level-wise or leaf-wise", "bins": "Histogram bins"},
    style="tabs",
)
POSITIVE = Choice("positive", "Class to detect", "This page tells one class from all the others.", "1", {})
ROUNDS = replace(
    methods.ROUNDS,
    help="Each round adds one tree. In XGBoost and LightGBM: n_estimators.",
    default=10,
    high=50,
)
DEPTH = replace(
    learners.DEPTH,
    help="The largest number of splits from the root to a leaf. In XGBoost and LightGBM: max_depth.",
    default=2,
    high=6,
    stops=(),
)
RATE = replace(
    methods.LEARNING_RATE,
    help="Multiplies each tree before it is added. In XGBoost and LightGBM: learning_rate.",
    default=0.3,
    high=1.0,
    stops=methods.LEARNING_RATE.stops[:-2],
)
LAMBDA = replace(
    methods.LAMBDA,
    help="Pulls each leaf's weight towards 0, most of all in a small leaf. "
    "In XGBoost and LightGBM: reg_lambda.",
    is_advanced=False,
)
GAMMA = Number(
    "gamma",
    "Minimum gain γ",
    "Splits that gain less are pruned, from the bottom up. In XGBoost: gamma. In LightGBM: min_split_gain.",
    0.0,
    0.0,
    1e9,
    stops=(0.0, 0.1, 0.2, 0.5, 1.0, 2.0, 3.0, 5.0, 10.0, 20.0, 50.0, 100.0, 130.0, 150.0, 1000.0),
)
CHILD_WEIGHT = Number(
    "child_weight",
    "Minimum child weight",
    "Each side of a cut needs at least this sum of Hessians. For squared loss, that is its number of points. "
    "In XGBoost and LightGBM: min_child_weight.",
    1.0,
    0.0,
    1000.0,
    stops=(0.0, 0.5, 1.0, 2.0, 3.0, 5.0, 10.0, 20.0),
)
ROW_SAMPLING = replace(
    methods.SUBSAMPLE,
    label="Row sampling",
    help="The share of the training points that each tree is fitted to. In XGBoost and LightGBM: subsample.",
)
COLUMN_SAMPLING = replace(
    methods.SPLIT_FEATURES,
    label="Column sampling",
    help="How many of the two features, drawn at random, each split may use. In XGBoost, as a share: "
    "colsample_bynode. In LightGBM: feature_fraction_bynode.",
    default=2,
)
START = replace(
    methods.INITIAL_PREDICTION,
    help="The prediction, or the probability, before the first tree. In XGBoost: base_score.",
    options={"best": "Best constant", "half": "0.5"},
)
LEAVES = Number(
    "leaves",
    "Number of leaves",
    "Both trees get this many. In LightGBM: num_leaves. In XGBoost: max_leaves.",
    7,
    2,
    16,
)
BINS = Number(
    "bins",
    "Number of bins",
    "Each feature is cut into bins that hold about equally many points. In XGBoost and LightGBM: max_bin.",
    8,
    2,
    255,
    stops=(2, 3, 4, 6, 8, 12, 16, 32, 64, 128, 255),
)
GREY_STYLE = 9  # the style index of the merged "other classes"

HEADLINES = {
    "round": "Each tree is grown from the first and second derivatives of the loss.",
    "growth": "With the same number of leaves, which leaf should be split next?",
    "bins": "Bins make the search for a split much shorter. Too few bins cost accuracy.",
}


def build_view(form: Form) -> View:
    tab = form.read_setting(VIEW)
    data, form = read_data(form, "sine", points=300 if tab == "bins" else 100), form.create_section("Model")
    data, offset = _binarise_classes(form, data), 0.0
    cls = GradientBoostingClassifier if data.n_classes else GradientBoostingRegressor
    model = cls(newton=True, random_state=data.seed)
    code: list[Any]
    if tab == "growth":
        model.set_params(
            n_estimators=1, learning_rate=1.0, max_depth=None, max_leaf_nodes=form.read_setting(LEAVES)
        )
        scene = partial(growth.build_scene, model=_apply_regularisation(form, model), data=data)
        code = [order_level_wise, order_leaf_wise]
    elif tab == "bins":
        model.set_params(max_bins=form.read_setting(BINS), **_read_boosting_parameters(form))
        comparison_model = clone(_apply_regularisation(form, model)).set_params(max_bins=BINS.high)
        scene = partial(bins.build_scene, model=model, data=data, comparison_model=comparison_model)
        code = [compute_bin_edges, score_splits_by_gain]
    else:
        model.set_params(**_read_boosting_parameters(form))
        _apply_regularisation(form, model).set_params(
            min_split_loss=form.read_setting(GAMMA), subsample=form.read_setting(ROW_SAMPLING)
        )
        if data.n_features == 2 and form.read_setting(COLUMN_SAMPLING) == 1:
            model.set_params(max_features=1)
        if form.read_setting(START) == "half":
            # A probability of 0.5 is a log-odds of 0.
            model, offset = model.set_params(init="zero"), 0.0 if data.n_classes else 0.5
        scene = partial(one_round.build_scene, model=model, data=data, offset=offset)
        code = [fit_gradient_boosting, compute_split_gain, select_by_min_gain]
    return View(data, HEADLINES[tab], scene, code, library_calls=write_library_calls(model, data, offset))


def _read_boosting_parameters(form: Form) -> dict[str, Any]:
    return {
        "n_estimators": form.read_setting(ROUNDS),
        "max_depth": form.read_setting(DEPTH),
        "learning_rate": form.read_setting(RATE),
    }


def _apply_regularisation(form: Form, model: BoostingModel) -> BoostingModel:
    return model.set_params(
        reg_lambda=form.read_setting(LAMBDA), min_child_weight=form.read_setting(CHILD_WEIGHT)
    )


def _binarise_classes(form: Form, data: Data) -> Data:
    """Convert a multiclass dataset to one-vs-rest, with the selected class as the positive class."""
    if data.n_classes <= 2:
        return data
    k = int(
        form.read_setting(
            replace(POSITIVE, options={str(k): name for k, name in enumerate(data.class_names)})
        )
    )
    style = data.class_styles[k] if data.class_styles else k
    binary_styles = [GREY_STYLE if style != GREY_STYLE else 0, style]
    return replace(
        data,
        y=(data.y == k).astype(np.intp),
        y_test=(data.y_test == k).astype(np.intp),
        class_names=("the other classes", data.class_names[k]),
        class_styles=(
            *binary_styles,
            *(other for other in range(GREY_STYLE + 1) if other not in binary_styles),
        ),
        process=None,
        origin=None,
        code="",
        key=(*data.key, "positive", k),
    )
