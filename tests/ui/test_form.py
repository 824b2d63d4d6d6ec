import pickle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ensemble_ui.jobs.scenes import SceneRequest
from ensemble_ui.settings.datasets import NOISE, POINTS
from ensemble_ui.settings.form import Form
from ensemble_ui.settings.learners import DEPTH
from ensemble_ui.settings.methods import METHOD, METHODS, RESAMPLE
from ensemble_ui.settings.setting_types import MultiSelect
from ensemble_ui.topics import TOPICS

FRUIT = MultiSelect("fruit", "Fruit", "Help.", ("fig",), {"fig": "Fig", "plum": "Plum"})


def build_form(topic_id, **query_params):
    form = Form(query_params)
    TOPICS[topic_id].build_view(form)
    return form


@pytest.mark.parametrize(
    ("setting", "text", "value"),
    [
        (NOISE, " 0.333 ", 0.333),
        (POINTS, "1e3", 1000),
        (DEPTH, "None", None),
        (DEPTH, "7", 7),
        (METHOD, "AdaBoost", "adaboost"),
        (RESAMPLE, "true", True),
        (FRUIT, "plum,fig", ("fig", "plum")),
        (FRUIT, "none", ()),
    ],
)
def test_setting_value_round_trips_through_link_text(setting, text, value):
    assert Form({setting.id: text}).read_setting(setting) == value
    assert setting.parse_value(setting.format_value(value)) == value


@pytest.mark.parametrize(
    ("setting", "text"),
    [
        (NOISE, "nan"),
        (NOISE, "1.01"),
        (POINTS, "5001"),
        (POINTS, "30.5"),
        (DEPTH, "0"),
        (METHOD, "magic"),
        (FRUIT, "kiwi"),
    ],
)
def test_invalid_value_falls_back_to_default_with_error_message(setting, text):
    form = Form({setting.id: text})
    assert form.read_setting(setting) == setting.default
    assert f"{setting.id} = “{text}”" in form.setting_values[setting.id].error_message


@settings(derandomize=True, deadline=None)
@given(st.sampled_from([NOISE, POINTS, DEPTH, METHOD, RESAMPLE, FRUIT]), st.text() | st.floats().map(str))
def test_any_text_yields_value_that_round_trips(setting, text):
    value = Form({setting.id: text}).read_setting(setting)
    assert setting.parse_value(setting.format_value(value)) == pytest.approx(value)


@pytest.mark.parametrize("topic_id", TOPICS)
def test_view_settings_round_trip_through_query_params(topic_id):
    original = build_form(topic_id).settings
    reloaded = build_form(topic_id, **original.params)
    assert reloaded.settings == original == pickle.loads(pickle.dumps(original))
    assert not [
        setting_value.error_message
        for setting_value in reloaded.setting_values.values()
        if setting_value.error_message
    ]
    assert all(setting_value.setting.help for setting_value in reloaded.setting_values.values())


def test_setting_without_effect_is_not_read():
    assert {"rotation", "label_noise", "criterion"} <= build_form("playground").setting_values.keys()
    assert (
        not {"rotation", "label_noise", "criterion", "split_features"}
        & build_form("playground", dataset="sine").setting_values.keys()
    )
    assert "rounds" not in build_form("playground", method="tree").setting_values
    assert "voting" not in build_form("playground").setting_values
    assert "voting" in build_form("playground", depth="3").setting_values


@pytest.mark.parametrize("method", METHODS)
def test_each_method_accepts_maximum_points_and_rounds(method):
    query_params = {"dataset": "ten-blobs", "method": method, "points": "5000", "rounds": "500"}
    assert len(TOPICS["playground"].build_view_from_params(query_params).data.y) == 5000


def test_limit_advice_lists_settings_that_affect_runtime():
    form = build_form("playground", method="bagging", member="neighbours")
    assert SceneRequest.from_form("playground", form).advice.endswith(
        "Training points, Number of base learners."
    )


def test_cost_key_ignores_settings_that_do_not_affect_runtime():
    default, noisy, large = (
        SceneRequest.from_form("bagging", build_form("bagging", **query_params)).cost_key
        for query_params in ({}, {"noise": "0.5", "seed": "3"}, {"points": "5000"})
    )
    assert default == noisy != large


def test_link_to_missing_upload_reports_error():
    assert (
        "uploaded file" in build_form("playground", dataset="upload").setting_values["dataset"].error_message
    )
