from urllib.parse import parse_qsl

import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score, confusion_matrix

from ensemble_core import BaggingClassifier
from ensemble_ui.player.pack import pack_scene
from ensemble_ui.settings.form import UserFacingError
from ensemble_ui.topics import TOPICS
from tests.ui.exported_scripts import assert_metrics_equal, run_script

TOPIC = TOPICS["diversity"]


def build_view(link):
    return TOPIC.build_view_from_params(dict(parse_qsl(link)))


def compute_metrics(link):
    return build_view(link).build_scene().metrics


PRESET_CHECKS = {
    "Better than its base learners": lambda metrics: (
        metrics["ambiguity"][-1] > metrics["member_error"][-1] / 5
    ),
    "Nothing to gain": lambda metrics: metrics["ambiguity"][-1] < metrics["member_error"][-1] / 20,
    "Good and bad diversity": lambda metrics: (
        metrics["good_diversity"][-1] > metrics["bad_diversity"][-1] > 0
    ),
    "Boosting disagrees on purpose": lambda metrics: (
        metrics["adaboost_kappa"][-1] < metrics["bagging_kappa"][-1]
        and metrics["adaboost_member_error"][-1] > metrics["bagging_member_error"][-1]
    ),
    "No randomness": lambda metrics: (
        not metrics["good_diversity"].any() and (metrics["ensemble_error"] == metrics["member_error"]).all()
    ),
    "Too much randomness": lambda metrics: (
        metrics["ensemble_error"].min() < metrics["ensemble_error"][0] < 0.4 < metrics["ensemble_error"][-1]
    ),
    "Rotate the features": lambda metrics: metrics["ensemble_error"][-1] < 0.7 * metrics["ensemble_error"][0],
}


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("preset", TOPIC.presets, ids=lambda preset: preset.title)
def test_preset_metrics_match_description(preset, seed):
    assert PRESET_CHECKS[preset.title](compute_metrics(f"{preset.link}&seed={seed}"))


@pytest.mark.parametrize(
    "link",
    [
        "view=ambiguity&dataset=sine&weights=merit",
        "view=ambiguity&dataset=hills&weights=falling",
        "view=ambiguity&dataset=iris&x2=none&score=cross-entropy",
        "view=ambiguity&dataset=pinwheel&score=vote",
        "view=pairs&method=adaboost&first=3&counting=right",
        "view=pairs&dataset=wine&member=linear",
        "view=kappa&dataset=blobs",
        "view=votes&method=adaboost",
        "view=mixer&dataset=diabetes&kinds=0.5&parameters=1",
        "view=mixer&sweep=features&feature_mode=subspace&score=cross-entropy",
    ],
)
def test_exported_script_reproduces_scene_metrics(link):
    view = build_view(f"{link}&rounds=5")
    scene = view.build_scene()
    assert pack_scene(scene)
    assert len(scene.metrics) >= 2
    assert_metrics_equal(run_script(view)["metrics"], scene)


@pytest.mark.parametrize("counting", ["labels", "right"])
def test_contingency_table_and_kappa_match_sklearn(counting):
    view = build_view(f"view=pairs&first=4&second=9&counting={counting}")
    data, metrics = view.data, view.build_scene().metrics
    members = BaggingClassifier(n_estimators=25, random_state=0).fit(data.X, data.y).estimators_
    outcomes = [
        members[t].predict(data.X_test) == (1 if counting == "labels" else data.y_test) for t in (3, 8)
    ]
    assert [metrics[name][0] for name in "dcba"] == confusion_matrix(*outcomes).ravel().tolist()
    assert metrics["kappa"] == pytest.approx([cohen_kappa_score(*outcomes)])


def test_equal_weights_reproduce_ensemble_error():
    ambiguity_metrics, votes_metrics = (
        compute_metrics(f"view={tab}&dataset=moons&noise=0.3&points=100") for tab in ("ambiguity", "votes")
    )
    np.testing.assert_allclose(ambiguity_metrics["ensemble_error"], votes_metrics["ensemble_error"])


@pytest.mark.parametrize(
    ("link", "error_message"),
    [
        ("view=kappa&dataset=sine", "this target is a number"),
        ("view=pairs&rounds=1", "two base learners"),
        ("view=pairs&method=adaboost&depth=none", "Choose learners up to 1"),
    ],
)
def test_unsupported_settings_raise_user_facing_error(link, error_message):
    with pytest.raises(UserFacingError, match=error_message):
        compute_metrics(link)
