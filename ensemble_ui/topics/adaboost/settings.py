"""The settings of the AdaBoost page."""

from functools import partial

from ensemble_core.methods.adaboost import fit_adaboost, fit_adaboost_r2
from ensemble_ui.settings import methods
from ensemble_ui.settings.datasets import read_data
from ensemble_ui.settings.form import Form
from ensemble_ui.settings.setting_types import Toggle
from ensemble_ui.topics.adaboost import manual_stumps
from ensemble_ui.topics.adaboost.scene import build_scene
from ensemble_ui.topics.topic import View

HEADLINE = "Each round trains a weak learner, then gives its mistakes more weight."
MANUAL_HEADLINE = "You are the weak learner. Drag each round's stump, and watch the weights answer."
MANUAL_MODE = Toggle(
    "by_hand", "Be the weak learner", "Place each round's stump yourself, by dragging on the plot.", False
)


def build_view(form: Form) -> View:
    data, form = read_data(form, points=100), form.create_section("Model", rounds=50)
    if data.n_classes and form.read_setting(MANUAL_MODE):
        scene_builder = partial(
            manual_stumps.build_scene, data=data, splits=form.read_setting(manual_stumps.STUMPS)
        )
        return View(data, MANUAL_HEADLINE, scene_builder, [fit_adaboost])
    model = methods.configure_adaboost(form, data)
    code = [fit_adaboost if data.n_classes else fit_adaboost_r2]
    return View(data, HEADLINE, partial(build_scene, model=model, data=data), code)
