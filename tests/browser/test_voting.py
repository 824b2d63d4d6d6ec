import numpy as np
from playwright.sync_api import expect

from ensemble_ui.plots.fitting import fit_estimator
from ensemble_ui.topics import TOPICS

TOPIC = TOPICS["voting"]


def test_majority_vote_combine_and_leakage_tabs(app_page):
    page = app_page.page
    caption = page.get_by_test_id("caption")
    app_page.open_link("/voting")
    expect(caption).to_contain_text("0.0604")
    app_page.step_slider("correlation")
    expect(caption).to_contain_text("Correlated voters")

    app_page.click_and_wait("Combine")
    page.keyboard.press("End")
    assert app_page.read_player_state("frames") == 6
    app_page.change_scene(app_page.get_control("members").get_by_text("Naive Bayes").click)
    assert app_page.read_player_state("frames") == 8
    app_page.select_option("combiner", "Local weights")
    page.keyboard.press("End")
    page.keyboard.press("PageUp")
    expect(page.locator("[data-area=main] .ep-title")).to_have_text("The learner with the largest weight")

    app_page.click_and_wait("Data leakage")
    page.get_by_role("button", name="Leakage: in sample").click()
    expect(page.locator("[data-area=main] .ep-title")).to_contain_text("Leakage")
    expect(caption).to_contain_text("Tree has an error of 0.0%")


def test_clicked_point_shows_model_probability(app_page):
    app_page.open_link("/voting?view=combine&combiner=fitted")
    view = TOPIC.build_view_from_params({"view": "combine", "combiner": "fitted"})
    data, point_index = view.data, int(view.data.X[:, 0].argmin())
    fractions = (data.X[point_index] - data.bounds[:, 0]) / np.ptp(data.bounds, axis=1)
    app_page.page.mouse.click(*app_page.get_pixel("main", *fractions))
    probability = fit_estimator(view.build_scene.keywords["model"], data).predict_proba(data.X)[
        point_index, 1
    ]
    card = app_page.page.locator("[data-area=point]")
    expect(card).to_contain_text(f"Point {point_index + 1},")
    expect(card).to_contain_text(f"P(B) = {probability:.2f}")


def test_empty_member_list_shows_error_and_recovers(app_page):
    app_page.open_link("/voting?view=combine&members=tree")
    tree_checkbox = app_page.get_control("members").get_by_text("Tree")
    tree_checkbox.click()
    expect(app_page.page.get_by_role("alert")).to_contain_text("No base learners are chosen")
    tree_checkbox.click()
    expect(app_page.player).to_have_attribute("data-frames", "2")
