"""The settings of the Bias–variance page, one function for each tab."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

import ensemble_core as core
from ensemble_core.analysis import squared_decomposition, zero_one_decomposition
from ensemble_core.methods.bagging import AveragingEnsemble
from ensemble_core.methods.base import StagedModel
from ensemble_core.protocols import Estimator
from ensemble_ui.settings import learners
from ensemble_ui.settings.data import Data
from ensemble_ui.settings.datasets import read_data
from ensemble_ui.settings.form import Form, UserFacingError
from ensemble_ui.settings.learners import NEIGHBOURS
from ensemble_ui.settings.methods import (
    LEARNERS,
    LEARNING_RATE,
    METHOD,
    METHODS,
    ROUNDS,
    Method,
    read_method,
    read_method_of_type,
)
from ensemble_ui.settings.setting_types import Choice, Number
from ensemble_ui.topics.bias_variance import averaging, bagging_vs_boosting, refits, sweep
from ensemble_ui.topics.bias_variance.study import Study
from ensemble_ui.topics.bias_variance.sweep import RefitBatch
from ensemble_ui.topics.topic import View

TAB = Choice(
    "view",
    "View",
    "Four ways to look at the same experiment.",
    "cures",
    {
        "cures": "Bagging vs boosting",
        "refits": "Many training sets",
        "curves": "Complexity curves",
        "averaging": "Averaging",
    },
    style="tabs",
)
SET_COUNT = Number(
    "sets",
    "Number of training sets",
    "The model is fitted once to each training set. More sets give more reliable figures.",
    30,
    5,
    100,
    5,
    affects_runtime=True,
    is_advanced=True,
)
SCORE = Choice(
    "score",
    "Error measure",
    "0/1 loss counts wrong labels. The Brier score is the squared error of the probabilities.",
    "zero-one",
    {"zero-one": "0/1 loss", "brier": "Brier"},
    style="buttons",
)
SWEEP = Choice(
    "sweep",
    "Setting on the x-axis",
    "The setting that the curves vary. The player steps through its values.",
    "rounds",
    {
        "rounds": "Ensemble size",
        "depth": "Tree depth",
        "rate": "Learning rate",
        "sample": "Sample size",
        "neighbours": "Number of neighbours",
        "points": "Training set size",
    },
)
SWEPT_VALUES = {
    "sample": (0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.8, 1.0),
    "neighbours": (1, 2, 3, 5, 10, 20, 50),
}

CODE_LISTINGS = (squared_decomposition, zero_one_decomposition)
MAX_MEMBER_PREDICTIONS = 6_000_000  # held in memory at the same time


def build_view(form: Form) -> View:
    tab = form.read_setting(TAB)
    data = read_data(form, "sine", points=80, noise=0.4)
    form = form.create_section("Model", rounds=50)
    view_builders = {
        "cures": _build_bagging_vs_boosting_view,
        "refits": _build_refits_view,
        "curves": _build_sweep_view,
        "averaging": _build_averaging_view,
    }
    return view_builders[tab](form, data)


def _is_batched(estimator: Estimator) -> bool:
    """Return whether `estimator` fits all training sets in one batch, as models of our own trees do."""
    if not isinstance(estimator, StagedModel):
        return False
    member = estimator.get_params(deep=False).get("estimator")
    return member is None or isinstance(member, StagedModel)


def _read_set_count(form: Form, estimator: Estimator) -> int:
    return form.read_setting(SET_COUNT if _is_batched(estimator) else replace(SET_COUNT, default=10))


def _read_study(form: Form, data: Data, estimator: Estimator) -> Study:
    return Study(
        data, _read_set_count(form, estimator), form.read_setting(SCORE) if data.n_classes else "squared"
    )


def _build_bagging_vs_boosting_view(form: Form, data: Data) -> View:
    rounds = form.read_setting(LEARNERS)
    learning_rate = form.read_setting(replace(LEARNING_RATE, default=0.5, label="Boosting’s learning rate"))
    bagging_class = core.BaggingClassifier if data.n_classes else core.BaggingRegressor
    boosting_class = core.GradientBoostingClassifier if data.n_classes else core.GradientBoostingRegressor
    models = {
        "tree": learners.build_tree(data, random_state=data.seed),
        "bagging": bagging_class(n_estimators=rounds, random_state=data.seed),
        "stump": learners.build_tree(data, max_depth=1, random_state=data.seed),
        "boosting": boosting_class(
            n_estimators=rounds, learning_rate=learning_rate, max_depth=1, random_state=data.seed
        ),
    }
    setup = bagging_vs_boosting.ComparisonSetup(
        _read_study(form, data, models["tree"]), models, _compute_log_spaced_integers(1, rounds, 16)
    )
    headline = "Bagging aims to reduce variance, and boosting to reduce bias. See how each does here."
    return View(data, headline, partial(bagging_vs_boosting.build_scene, setup=setup), CODE_LISTINGS)


def _build_refits_view(form: Form, data: Data) -> View:
    method, estimator = read_method(form, data, "tree")
    setup = refits.RefitsSetup(_read_study(form, data, estimator), method.title, estimator)
    headline = (
        "Variance is how much a model changes with its training set. Bias is how far its average is off."
    )
    return View(data, headline, partial(refits.build_scene, setup=setup), CODE_LISTINGS)


def _build_sweep_view(form: Form, data: Data) -> View:
    method = METHODS[form.read_setting(replace(METHOD, default="gradient-boosting"))]
    sweepable_ids = _list_sweepable_settings(method, form, data)
    swept_id = form.read_setting(replace(SWEEP.restrict_options(*sweepable_ids), default=sweepable_ids[0]))
    values, batches = _plan_sweep(method, swept_id, form, data)
    label, study = SWEEP.options[swept_id], _read_study(form, data, batches[0].estimator)
    if len(values) < 2:
        raise UserFacingError(
            f"{label} can take only one value here, and a curve needs two. Raise it, or choose "
            f"another setting."
        )
    setup = sweep.SweepSetup(study, method.title, label, values, batches)
    headline = "See how bias and variance change with one setting. Drag along the curves to see the models."
    return View(data, headline, partial(sweep.build_scene, setup=setup), CODE_LISTINGS)


def _reset_query_params(form: Form, *setting_ids: str) -> dict[str, str]:
    """Return `form.query_params` with `setting_ids` reset to values that are valid for any dataset."""
    query_params = {key: text for key, text in form.query_params.items() if key not in setting_ids}
    return query_params | ({NEIGHBOURS.id: "1"} if NEIGHBOURS.id in setting_ids else {})


def _list_sweepable_settings(method: Method, form: Form, data: Data) -> list[str]:
    """Return the ids of the `SWEEP` options that `method` reads in a dry run, and "points".

    A `UserFacingError` in the dry run is suppressed, because the real run raises it again.
    """
    dry_run_form = Form(_reset_query_params(form, *SWEEP.options))
    with suppress(UserFacingError):
        method.configure(dry_run_form, data)
    return [id for id in SWEEP.options if id in dry_run_form.setting_values or id == "points"]


def _plan_sweep(method: Method, swept_id: str, form: Form, data: Data) -> tuple[list[Any], list[RefitBatch]]:
    """Return the swept values and their refit batches. One staged fit covers all ensemble sizes."""
    row_count = len(data.y)
    has_slider = swept_id in (ROUNDS.id, "points")  # The slider sets the sweep's maximum.
    if not has_slider:
        form.query_params = _reset_query_params(form, swept_id)
    estimator = method.configure(form, data)
    if swept_id == ROUNDS.id:
        sizes = _compute_log_spaced_integers(1, form.read_setting(ROUNDS), 24)
        return sizes, [RefitBatch(estimator, [size - 1 for size in sizes], row_count)]
    fixed_params = dict(form.settings.params)
    variants: dict[Any, tuple[dict[str, str], Data]]
    if swept_id == "points":
        sizes = _compute_log_spaced_integers(max(min(10, row_count // 2), data.n_classes), row_count, 9)
        variants = {size: (fixed_params, replace(data, X=data.X[:size], y=data.y[:size])) for size in sizes}
    else:
        setting: Any = form.setting_values.pop(swept_id).setting
        values = SWEPT_VALUES.get(swept_id) or setting.stops or range(1, setting.high + 1)
        variants = {value: (fixed_params | {swept_id: setting.format_value(value)}, data) for value in values}
    batches = {}
    for value, (query_params, subset) in variants.items():
        with suppress(UserFacingError):  # Skip invalid values, such as more neighbours than rows.
            batches[value] = RefitBatch(method.configure(Form(query_params), subset), [-1], len(subset.y))
    return list(batches), list(batches.values())


def _build_averaging_view(form: Form, data: Data) -> View:
    method, estimator = read_method_of_type(
        form, data, (AveragingEnsemble,), "a method that averages its base learners"
    )
    set_count = _read_set_count(form, estimator)
    predictions_per_point = set_count * estimator.n_estimators * max(data.n_classes, 1)
    study = Study(
        data,
        set_count,
        "brier" if data.n_classes else "squared",
        max(min(MAX_MEMBER_PREDICTIONS // predictions_per_point, 300), 30),
    )
    setup = averaging.AveragingSetup(study, method.title, estimator)
    headline = "Averaging cannot remove the part of the variance that correlated base learners share."
    return View(data, headline, partial(averaging.build_scene, setup=setup), CODE_LISTINGS)


def _compute_log_spaced_integers(low: int, high: int, count: int) -> list[int]:
    """Return up to `count` distinct integers from `low` to `high`, spaced geometrically."""
    return np.unique(np.geomspace(low, high, count).round().astype(int)).tolist()
