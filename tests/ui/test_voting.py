from dataclasses import replace
from urllib.parse import parse_qsl

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from ensemble_core.data import Columns
from ensemble_ui.player import Disagreement, Raster
from ensemble_ui.player.pack import pack_scene
from ensemble_ui.plots.fitting import fit_estimator
from ensemble_ui.settings.combining import COMBINER, MEMBERS
from ensemble_ui.settings.form import Upload, UserFacingError
from ensemble_ui.topics import TOPICS
from ensemble_ui.topics.voting import outputs
from tests.ui.exported_scripts import assert_metrics_equal, run_script

TOPIC = TOPICS["voting"]

PRESETS = {preset.title: preset.link for preset in TOPIC.presets}
SEEDS = range(5)
ALL_MEMBERS = ",".join(MEMBERS.options)


def build_view(link, upload=None):
    return TOPIC.build_view_from_params(dict(parse_qsl(link)), upload)


def compute_metrics(link):
    return build_view(link).build_scene().metrics


def get_panel(scene, area):
    return next(panel for panel in scene.panels if panel.area == area)


def test_majority_error_matches_published_value():
    assert compute_metrics("voters=25&accuracy=0.65")["majority_error"][-1] == pytest.approx(
        0.060445, abs=5e-7
    )


def test_even_voter_count_rounds_down_to_odd():
    assert_array_equal(compute_metrics("voters=6")["voters"], [1, 3, 5])


def test_correlated_majority_is_less_accurate_than_five_independent_voters():
    metrics = compute_metrics(PRESETS["Correlated voters"])
    assert (
        metrics["majority_accuracy"][-1] < metrics["independent_accuracy"][list(metrics["voters"]).index(5)]
    )


def test_majority_accuracy_decreases_when_voter_accuracy_is_below_half():
    assert (np.diff(compute_metrics(PRESETS["Worse than guessing"])["majority_accuracy"]) < 0).all()


@pytest.mark.parametrize("seed", SEEDS)
def test_weak_members_degrade_hard_vote_and_fitted_weights_favour_best_member(seed):
    hard = compute_metrics(f"{PRESETS['Outvoted by the weak']}&seed={seed}")
    assert hard["test_error"][-1] > 2 * hard["member_test_error"][-1]
    assert compute_metrics(f"{PRESETS['Fitted weights']}&seed={seed}")["weight_neighbours"][-1] > 0.9


@pytest.mark.parametrize("seed", SEEDS)
def test_local_weights_have_lower_error_than_any_fixed_weights(seed):
    link = f"{PRESETS['Local weights']}&seed={seed}"
    view = build_view(link)
    stump, line = fit_estimator(view.build_scene.keywords["model"], view.data).member_predictions(
        view.data.X_test
    )
    fixed_weight_errors = [
        np.mean((w * stump + (1 - w) * line - view.data.y_test) ** 2) for w in np.linspace(0, 1, 51)
    ]
    assert compute_metrics(link)["test_error"][-1] < min(fixed_weight_errors)


@pytest.mark.parametrize("seed", range(8))
def test_leakage_overweights_tree_and_increases_test_error(seed):
    metrics = {
        name: values[0] for name, values in compute_metrics(f"{PRESETS['Data leakage']}&seed={seed}").items()
    }
    assert metrics["leaky_trust_tree"] > 0.8 > 0.5 > metrics["honest_trust_tree"]
    assert metrics["leaky_train_error"] < metrics["honest_train_error"]
    assert metrics["leaky_test_error"] > metrics["honest_test_error"]


@pytest.mark.parametrize(
    "link",
    [
        "correlation=0.2&voters=9",
        *(f"view=combine&combiner={combiner}&weight_tree=3&points=80" for combiner in COMBINER.options),
        f"view=combine&dataset=blobs&points=80&combiner=stacking&members={ALL_MEMBERS}",
        "view=combine&dataset=hills&points=80&combiner=conditional&members=svm,polynomial",
        "view=combine&dataset=li-hang-8-2&combiner=fitted",
        "view=stack&dataset=iris&second=tree&folds=3",
        "view=leak&dataset=sine&points=80&second=neighbours",
    ],
)
def test_exported_script_reproduces_scene_metrics(link):
    view = build_view(link)
    namespace, scene = run_script(view), view.build_scene()
    assert len(scene.metrics) >= 4
    assert_metrics_equal(namespace["metrics"], scene)


@pytest.mark.parametrize("dataset", ["moons", "pinwheel", "sine"])
@pytest.mark.parametrize("combiner", COMBINER.options)
def test_point_table_terms_sum_to_prediction(dataset, combiner):
    view = build_view(f"view=combine&dataset={dataset}&points=100&combiner={combiner}&weight_linear=2.5")
    slots = get_panel(view.build_scene(), "point").text.slots
    model, X, K = (
        fit_estimator(view.build_scene.keywords["model"], view.data),
        view.data.X,
        view.data.n_classes,
    )
    predictions = model.predict_proba(X) if K else model.predict(X)[:, None]
    assert_allclose(
        slots["result"].array[-1], predictions.max(axis=1) if K > 2 else predictions[:, -1], atol=1e-9
    )
    if "adds" in slots:
        total = slots["adds"].array[-1].sum(axis=1)
    else:
        member_values = slots["said"].array
        total = ((member_values[-1] if K > 2 else member_values) * slots["weight"].array[-1]).sum(axis=1)
    if combiner == "stacking":
        total = total + slots["intercept"].array[-1]
    expected = slots["result"].array[-1]
    if combiner == "stacking" and K:
        scores = model.final_estimator_.decision_function(model.transform(X))
        expected = scores.max(axis=1) if K > 2 else scores
    assert_allclose(total, expected, atol=1e-9)


def test_hard_and_soft_votes_are_marked_where_they_differ():
    hard, soft = (build_view(f"view=combine&combiner={vote}") for vote in ("hard", "soft"))
    first, second = (
        fit_estimator(view.build_scene.keywords["model"], view.data).predict(view.data.X_test)
        for view in (hard, soft)
    )
    scene = soft.build_scene()
    assert scene.metrics["test_points_where_votes_differ"][-1] == (first != second).sum() > 0
    assert any(isinstance(layer, Disagreement) for layer in get_panel(scene, "main").layers)


def test_two_member_surface_matches_meta_learner_probabilities():
    view = build_view("view=stack&members=linear,neighbours")
    surface, *_, points = get_panel(view.build_scene(), "main").layers
    model, raster = fit_estimator(view.build_scene.keywords["model"], view.data), surface.source
    assert_allclose([points.x, points.y], model.held_out_[..., 1], atol=0.03)
    column, row = (
        ((coordinate + 0.05) / 1.1 * raster.width).astype(int) for coordinate in (points.x, points.y)
    )
    actual = raster.low[0] + raster.step[0] * raster.codes[0, 0, row, column]
    expected = model.final_estimator_.predict_proba(model.held_out_[..., 1].T)[:, 1]
    assert_allclose(actual, expected, atol=0.07)


@pytest.mark.parametrize("combiner", ["best", "fitted", "conditional", "stacking"])
def test_test_labels_do_not_affect_fitting_or_selection(combiner):
    view = build_view(f"view=combine&combiner={combiner}&points=100")
    flipped_data = replace(view.data, y_test=1 - view.data.y_test, key=("flipped test labels",))
    before, after = view.build_scene().metrics, view.build_scene(data=flipped_data).metrics
    assert_allclose(after["test_error"], 1 - before["test_error"])
    for name in before.keys() - {"test_error", "member_test_error"}:
        assert_array_equal(after[name], before[name])


def test_changing_one_member_recomputes_only_that_member(monkeypatch):
    calls = []

    def record_calls(function):
        def wrapper(model, *args):
            calls.append(type(model).__name__)
            return function(model, *args)

        return wrapper

    for name in ("fit_estimator", "compute_outputs", "predict_out_of_fold"):
        monkeypatch.setattr(outputs, name, record_calls(getattr(outputs, name)))
    link = "view=combine&seed=4321"
    compute_metrics(link)
    assert len(calls) == 9
    calls.clear()
    compute_metrics(f"{link}&depth=2")
    assert calls == ["DecisionTreeClassifier"] * 3
    calls.clear()
    for change in ("combiner=stacking", "combiner=conditional", "members=tree,neighbours", "view=stack"):
        compute_metrics(f"{link}&{change}")
    assert calls == []


@pytest.mark.parametrize(
    ("link", "message"),
    [
        ("view=combine&members=none", "No base learners are chosen"),
        ("view=combine&dataset=sine&members=bayes", "Naive Bayes predicts classes"),
        ("view=combine&points=20&neighbours=18", "18 neighbours need at least 18 points"),
        ("view=combine&dataset=ten-blobs&points=20&members=svm", "The SVM needs 3 points of each class"),
        ("view=combine&members=tree&combiner=hand&weight_tree=0", "Every weight is 0"),
        ("view=leak&members=tree", "at least two base learners"),
    ],
)
def test_invalid_settings_raise_specific_error(link, message):
    with pytest.raises(UserFacingError, match=message):
        compute_metrics(link)


def make_upload(X, y, classes=()):
    names = ("<b>[[x]]$", "#")[: X.shape[1]]
    return Upload(f"{X.tobytes().hex()[:40]}{y.sum()}{classes}", "file", Columns(X, y, names, "<i>", classes))


@pytest.mark.parametrize(
    "view", ["combine&combiner=conditional", "combine&combiner=stacking", "stack", "leak"]
)
@pytest.mark.parametrize("classes", [(), ("<u>", "[[#]]$")])
def test_metrics_are_invariant_to_feature_scale_and_names_are_escaped(view, classes):
    x = np.random.default_rng(0).normal(size=(80, 2))
    y = (x.prod(axis=1) > 0).astype(int) if classes else x.prod(axis=1)
    link = f"view={view}&dataset=upload&members=tree,linear,neighbours,svm,polynomial"
    unscaled = build_view(link, make_upload(x, y, classes)).build_scene()
    scaled = build_view(link, make_upload(x * [1e3, 1e-6] + [1.7e9, 0], y, classes)).build_scene()
    assert pack_scene(scaled)
    for name, values in unscaled.metrics.items():
        assert_allclose(scaled.metrics[name], values, atol=2e-3, err_msg=name)
    assert not any("<u>" in panel.text.html for panel in scaled.panels if panel.text)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_fit_error_names_the_member():
    constant = make_upload(np.ones((40, 2)), np.arange(40) % 2, ("A", "B"))
    with pytest.raises(UserFacingError, match="Naive Bayes needs points that are not all in one place"):
        build_view("view=combine&dataset=upload&members=tree,bayes", constant).build_scene()


@pytest.mark.parametrize("method", ["voting", "stacking"])
def test_playground_adds_one_member_per_round(method):
    playground = TOPICS["playground"]
    view = playground.build_view_from_params(
        {"method": method, "members": "stump,tree,linear,svm", "points": "80"}
    )
    scene = view.build_scene()
    members = scene.filmstrip.layers[0].source
    assert isinstance(members, Raster)
    assert scene.rounds == len(members.codes) == 4
    assert "data-diagram" in view.render_member_detail(1)
    assert "Base learner 4: SVM" in view.render_member_detail(3)
