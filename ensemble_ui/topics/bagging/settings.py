"""The settings of the Bagging page."""

import sys
from dataclasses import replace
from functools import partial

from ensemble_core.methods.bagging import fit_bagging
from ensemble_core.methods.combiners import compute_weighted_sums, compute_weighted_vote
from ensemble_core.protocols import Estimator
from ensemble_core.trees.keys import draw_with_replacement, draw_without_replacement
from ensemble_ui.settings.data import Data
from ensemble_ui.settings.datasets import read_data
from ensemble_ui.settings.form import Form
from ensemble_ui.settings.learners import build_tree
from ensemble_ui.settings.methods import (
    SAMPLE_SIZE,
    Method,
    configure_bagging,
    configure_extra_trees,
    configure_random_forest,
)
from ensemble_ui.settings.setting_types import Choice, Number
from ensemble_ui.topics.bagging.metrics import BaggedModel
from ensemble_ui.topics.bagging.scene import QUERY_POINT_IDS, build_scene
from ensemble_ui.topics.topic import View


def read_pasting(form: Form, data: Data) -> BaggedModel:
    # Without replacement, a full-sized sample would be the same for every member.
    form.read_setting(replace(SAMPLE_SIZE, default=0.5, is_advanced=False))
    return configure_bagging(form, data).set_params(bootstrap=False)


def read_random_subspaces(form: Form, data: Data) -> BaggedModel:
    return configure_bagging(form, data, use_all_rows=True).set_params(bootstrap=False, max_features=1)


def read_random_patches(form: Form, data: Data) -> BaggedModel:
    return read_pasting(form, data).set_params(max_features=1)


SAMPLINGS = {
    method.id: method
    for method in [
        Method(
            "bagging",
            "Bagging",
            "Each base learner is trained on its own bootstrap sample of the points.",
            configure_bagging,
        ),
        Method(
            "pasting",
            "Pasting",
            "Pasting trains each base learner on a sample that is drawn without replacement.",
            read_pasting,
        ),
        Method(
            "subspaces",
            "Random subspaces",
            "With random subspaces, each base learner gets all the points and a random choice of features.",
            read_random_subspaces,
        ),
        Method(
            "patches",
            "Random patches",
            "With random patches, each base learner gets a random choice of both points and features.",
            read_random_patches,
        ),
        Method(
            "random-forest",
            "Random forest",
            "A random forest draws a bootstrap sample for each tree, and draws features at each split.",
            configure_random_forest,
        ),
        Method(
            "extra-trees",
            "Extra trees",
            "Extra trees gives each tree all the points, and draws features and thresholds at each split.",
            configure_extra_trees,
        ),
    ]
}
SAMPLING = Choice(
    "sampling",
    "Sampling",
    "What is drawn at random to make the base learners differ.",
    "bagging",
    {method_id: method.title for method_id, method in SAMPLINGS.items()},
)
QUERY_COORDINATE = Number(
    "",
    "Place",
    "The place at which each base learner's prediction is shown.",
    0.0,
    -sys.float_info.max,
    sys.float_info.max,
    is_hidden=True,
)


def build_view(form: Form) -> View:
    data, form = read_data(form, points=100), form.create_section("Model", rounds=50)
    method = SAMPLINGS[form.read_setting(SAMPLING)]
    model = method.configure(form, data)
    query_point = _read_query_point(form, data)
    scene_builder = partial(
        build_scene,
        model=model,
        single_model=_build_single_model(model, data),
        data=data,
        query_point=query_point,
    )
    sampler = draw_with_replacement if model.bootstrap else draw_without_replacement
    return View(
        data,
        method.headline,
        scene_builder,
        [fit_bagging, sampler, compute_weighted_vote, compute_weighted_sums],
    )


def _build_single_model(model: BaggedModel, data: Data) -> Estimator:
    """Return the unfitted baseline: one base learner, to be fitted to all rows and all features."""
    params = model.get_params(deep=False)
    if "estimator" in params:
        return params["estimator"]
    return build_tree(data, **{name: params[name] for name in ("criterion", "max_depth", "min_samples_leaf")})


def _read_query_point(form: Form, data: Data) -> tuple[float, ...]:
    """Read the query point. A coordinate outside `data.bounds` is replaced by the midpoint.

    That happens when the point was chosen on another dataset.
    """
    coordinates = []
    for setting_id, (low, high) in zip(QUERY_POINT_IDS, data.bounds.tolist(), strict=False):
        midpoint = float(QUERY_COORDINATE.format_value((low + high) / 2))
        value = form.read_setting(replace(QUERY_COORDINATE, id=setting_id, default=midpoint))
        coordinates.append(value if low <= value <= high else midpoint)
    return tuple(coordinates)
