"""The statements in captions agree with the plotted values on every built-in dataset."""

import re
from contextlib import suppress
from urllib.parse import parse_qsl

import numpy as np
import pytest
from scipy import stats

from ensemble_ui.player import Bars
from ensemble_ui.plots.fitting import compute_losses, fit_estimator
from ensemble_ui.plots.scoring import compute_significant_sign
from ensemble_ui.settings.datasets import TITLES
from ensemble_ui.settings.form import Form, UserFacingError
from ensemble_ui.topics import TOPICS
from tests.sweep import iter_base_params
from tests.ui.test_stepwise import resolve_value


def build_view_and_scene(page, link):
    view = TOPICS[page].build_view_from_params(dict(parse_qsl(link)))
    return view, view.build_scene()


def build_for_all_datasets(page, link):
    results = []
    for dataset in TITLES:
        with suppress(UserFacingError):
            results.append(build_view_and_scene(page, f"dataset={dataset}&points=60&{link}"))
    assert len(results) >= 15
    return results


def test_significant_change_matches_paired_t_test():
    rng, seen = np.random.default_rng(0), set()
    for _ in range(100):
        before, after = rng.random((2, 30)) + rng.normal(0, 0.1, (2, 1))
        reference = stats.ttest_rel(after, before)
        seen.add(change := compute_significant_sign(before, after))
        assert change == np.sign(reference.statistic) * (reference.pvalue < 0.05)
    assert seen == {-1, 0, 1}
    assert compute_significant_sign(np.zeros(500, bool), np.arange(500) == 0) == 0


def test_bootstrap_sample_error_counts_duplicate_rows():
    for view, scene in build_for_all_datasets("bagging", "member=stump&rounds=3"):
        data = view.data
        model = fit_estimator(view.build_scene.keywords["model"], data)
        rows = np.repeat(np.arange(len(data.y)), model.sample_counts_[2])
        expected = compute_losses(model.member_predictions(data.X[rows])[2], data.y[rows], data).mean()
        assert scene.caption.values[1].slots["own_train"].array[2] == pytest.approx(expected)


@pytest.mark.parametrize("voting", ["soft", "hard"])
def test_caption_names_predicted_class_and_soft_voting(voting):
    for view, scene in build_for_all_datasets("bagging", f"member=stump&rounds=15&voting={voting}"):
        if view.data.n_classes:
            model, caption = (
                fit_estimator(view.build_scene.keywords["model"], view.data),
                scene.caption.values[2],
            )
            (winner,) = model.predict(np.array([view.build_scene.keywords["query_point"]]))
            votes = [scene.metrics[f"votes_here_{k}"][-1] for k in range(view.data.n_classes)]
            assert model.voting == voting
            assert caption.slots["winner"].array[-1] == view.data.class_names[winner]
            assert votes[winner] == max(votes) or "soft voting" in caption.html


def test_early_stop_is_reported_only_in_last_round():
    _, scene = build_view_and_scene("playground", "dataset=spirals&method=adaboost&depth=6")
    notes = [resolve_value(scene.caption.slots["stop"], t, 0, 0) for t in range(scene.rounds)]
    assert not any(notes[:-1])
    assert f"after round {scene.rounds}," in notes[-1]
    _, kappa_scene = build_view_and_scene("diversity", "view=kappa&depth=10")
    assert re.search("AdaBoost stops .* training point", kappa_scene.caption.slots["notes"])


def test_axis_ranges_exclude_alpha_of_perfect_learner():
    _, scene = build_view_and_scene("adaboost", "depth=4")
    panels, alpha = {panel.id: panel for panel in scene.panels}, scene.metrics["alpha"]
    assert max(panels["says"].y.high, panels["why"].x.high) < 2 * alpha[:-1].max() < alpha[-1]


def test_mixer_caption_matches_direction_of_metrics():
    seen = set()
    for _, scene in build_for_all_datasets(
        "diversity", "view=mixer&rounds=4&sweep=features&samples=0&labels=0"
    ):
        for step, note in enumerate(scene.caption.slots["note"].array):
            for name, metric in (("learner", "member_error"), ("ensemble", "ensemble_error")):
                if match := re.search(f"{name} error is (lower|higher)", note):
                    seen.add((name, match[1]))
                    assert (scene.metrics[metric][step] > scene.metrics[metric][0]) == (match[1] == "higher")
    assert {("learner", "lower"), ("learner", "higher"), ("ensemble", "lower")} <= seen


def test_leakage_is_reported_only_if_several_test_points_differ():
    conclusions = set()
    for link in ("members=stump,linear", "members=tree,linear"):
        for view, scene in build_for_all_datasets("voting", f"view=leak&folds=3&{link}"):
            conclusions.add(conclusion := scene.caption.values[-1].slots["moral"])
            error_difference = scene.metrics["leaky_test_error"][0] - scene.metrics["honest_test_error"][0]
            if "clearly worse" in conclusion:
                assert error_difference > (2.5 / len(view.data.y_test) if view.data.n_classes else 0)
    assert len(conclusions) >= 2


def test_stacked_bar_height_equals_error_despite_negative_net_variance():
    negative_count = 0
    for _, scene in build_for_all_datasets("bias-variance", "view=cures&rounds=3&sets=5"):
        for panel in scene.panels:
            if (name := panel.area.removesuffix("-sum")) != panel.area:
                bars = next(layer for layer in panel.layers if isinstance(layer, Bars))
                top = max(bars.y0.array[-1].max(), bars.y1.array[-1].max())
                assert top == pytest.approx(scene.metrics[f"{name}_error"][-1])
                negative_count += scene.metrics[f"{name}_variance"][-1] < 0
    assert negative_count


@pytest.mark.parametrize(("page", "query_params"), list(iter_base_params()), ids=str)
def test_headlines_and_settings_use_textbook_terms(page, query_params):
    form = Form(query_params)
    texts = [TOPICS[page].build_view(form).headline, TOPICS[page].explanation]
    texts += [f"{preset.title} {preset.claim}" for preset in TOPICS[page].presets]
    texts += [
        f"{setting_value.setting.label} {setting_value.setting.help}"
        for setting_value in form.setting_values.values()
    ]
    assert not re.findall(
        r"(?i)\b(?:members?|second level|smallest leaf|(?:its|no|a) say)\b", " ".join(texts)
    )
