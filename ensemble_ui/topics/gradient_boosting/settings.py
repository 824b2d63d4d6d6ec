"""The settings of the Gradient boosting page, which can add a model that differs in one setting."""

from dataclasses import replace
from functools import partial

from sklearn.base import clone

from ensemble_core.methods.gradient_boosting import fit_gradient_boosting
from ensemble_ui.settings.data import Data
from ensemble_ui.settings.datasets import read_data
from ensemble_ui.settings.form import Form
from ensemble_ui.settings.methods import HUBER, LEARNING_RATE, LOSS, LOSS_NAMES, configure_gradient_boosting
from ensemble_ui.settings.setting_types import Choice
from ensemble_ui.topics.gradient_boosting.metrics import BoostingModel
from ensemble_ui.topics.gradient_boosting.scene import build_scene
from ensemble_ui.topics.topic import View

COMPARISON = Choice(
    "rival",
    "Compare with",
    "Adds a second model, drawn in gold, that differs in this one setting.",
    "none",
    {"none": "Nothing", "rate": "Another learning rate", "loss": "Another loss"},
)
COMPARISON_RATE = replace(
    LEARNING_RATE,
    id="rival_rate",
    label="Second learning rate",
    help="The learning rate of the second model.",
)
COMPARISON_LOSS = replace(LOSS, id="rival_loss", label="Second loss", help="The loss of the second model.")

HEADLINE = "Each round adds a tree that is fitted to the remaining errors."


def build_view(form: Form) -> View:
    data = read_data(form, "sine", points=100)
    # Shallow trees and a high learning rate make the effect of one round visible on a projector.
    form = form.create_section("Model", rounds=50, depth=2, rate=0.3)
    model = configure_gradient_boosting(form, data)
    comparison_model = _read_comparison_model(form, data, model)
    code = [fit_gradient_boosting, type(model.make_loss(data.n_classes))]
    return View(
        data, HEADLINE, partial(build_scene, model=model, data=data, comparison_model=comparison_model), code
    )


def _read_comparison_model(form: Form, data: Data, estimator: BoostingModel) -> BoostingModel | None:
    """Return a copy of `estimator` with another learning rate or loss, or None for no comparison.

    Another loss is offered only if no other parameter would have to change with it.
    """
    choice = COMPARISON
    if data.n_classes:
        # The two classification losses have scores on different scales.
        choice = COMPARISON.restrict_options("none", "rate")
    elif estimator.newton:
        rule = "none or rate with Newton boosting, because the other losses have no second derivative to use"
        choice = replace(COMPARISON.restrict_options("none", "rate"), unavailable={"loss": rule})
    varied_setting = form.read_setting(choice)
    if varied_setting == "rate":
        default_rate = 0.1 if estimator.learning_rate == 1 else 1.0
        return clone(estimator).set_params(
            learning_rate=form.read_setting(replace(COMPARISON_RATE, default=default_rate))
        )
    if varied_setting == "none":
        return None
    other_losses = [
        loss_id
        for loss_id in ("squared", "huber", "absolute")
        if LOSS_NAMES.get(loss_id, loss_id) != estimator.loss
    ]
    loss = form.read_setting(
        replace(COMPARISON_LOSS.restrict_options(*other_losses), default=other_losses[0])
    )
    return clone(estimator).set_params(loss=LOSS_NAMES.get(loss, loss), alpha=HUBER.default)
