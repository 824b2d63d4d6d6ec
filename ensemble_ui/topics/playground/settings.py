"""The settings of the Playground."""

from collections.abc import Callable
from functools import partial

from ensemble_ui.player import Scene
from ensemble_ui.plots.fitting import fit_estimator
from ensemble_ui.plots.member_rules import render_member_rules
from ensemble_ui.settings.datasets import read_data
from ensemble_ui.settings.form import Form
from ensemble_ui.settings.methods import METHOD, METHODS
from ensemble_ui.settings.setting_types import Toggle
from ensemble_ui.topics.playground.scene import build_scene
from ensemble_ui.topics.topic import View

TEST_POINTS = Toggle(
    "test_points", "Test points", "Shows the test set as hollow points. No model is trained on them.", False
)
TRUTH = Toggle(
    "truth",
    "True boundary",
    "Shows where the most probable class changes, which is the best possible boundary.",
    False,
)


def build_view(form: Form, scene_builder: Callable[..., Scene] = build_scene) -> View:
    data, form = read_data(form, allow_empty=True), form.create_section("Model")
    method = METHODS[form.read_setting(METHOD)]
    model = None if data.insufficient_data_message else method.configure(form, data)
    display_form = form.create_section("Show on the plot")
    test_points = data.has_test and display_form.read_setting(TEST_POINTS)
    truth = bool(data.n_classes and data.origin) and display_form.read_setting(TRUTH)
    title = f"{method.title} · {data.title}"
    bound_builder = partial(
        scene_builder, model=model, data=data, title=title, test_points=test_points, truth=truth
    )
    if model is None:
        return View(data, method.headline, bound_builder)
    return View(
        data,
        method.headline,
        bound_builder,
        render_member_detail=lambda index: render_member_rules(fit_estimator(model, data), index, data),
    )
