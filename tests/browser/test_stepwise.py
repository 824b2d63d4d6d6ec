import re

import pytest
from playwright.sync_api import expect

from ensemble_ui.topics import GROUPS


@pytest.mark.parametrize(
    "link", ["/adaboost?label_noise=0.1", "/bagging", "/gradient-boosting?dataset=moons"]
)
def test_every_tab_fills_text_slots_and_playback_controls_stay_in_viewport(app_page, link):
    app_page.open_link(link)
    tabs = app_page.player.get_by_role("tab").all()
    assert len(tabs) >= 3
    for tab in tabs:
        tab.click()
        app_page.page.keyboard.press("]")
        assert "" not in app_page.page.locator("[data-area=side] .ep-text [data-slot]").all_text_contents()
        expect(app_page.player).not_to_contain_text(re.compile("NaN|undefined"))
        expect(app_page.page.locator(".ep-transport")).to_be_in_viewport(ratio=1)
    assert app_page.read_player_state("round") == 1 + len(tabs)


@pytest.mark.parametrize("link", ["/adaboost?dataset=iris&rate=0.5", "/gradient-boosting?dataset=iris"])
def test_plot_height_is_constant_across_phases(app_page, link):
    app_page.open_link(link)
    heights = set()
    for _ in range(5):
        heights.add(app_page.page.locator(".ep-stage").bounding_box()["height"])
        app_page.page.keyboard.press("PageDown")
    assert len(heights) == 1


def test_space_toggles_playback_after_preset_or_tab_click(app_page):
    app_page.open_link("/adaboost")
    page = app_page.page
    app_page.click_and_wait("Li Hang, example 8.1")
    page.keyboard.press("Space")
    expect(page.get_by_label("Pause", exact=True)).to_be_in_viewport()
    page.get_by_role("tab", name="Errors").click()
    page.keyboard.press("Space")
    expect(page.get_by_label("Play", exact=True)).to_be_visible()


def test_preset_on_phone_scrolls_to_plot_and_playback_controls_stay_in_viewport(create_app_page):
    app_page = create_app_page(viewport={"width": 390, "height": 844})
    app_page.open_link("/bagging")
    app_page.click_and_wait("A stable learner gains nothing")
    expect(app_page.page.locator("[data-area=member]")).to_be_in_viewport(ratio=1)
    app_page.page.locator("[data-area=side]").evaluate("(node) => node.scrollIntoView({block: 'center'})")
    expect(app_page.page.get_by_label("Step", exact=True)).to_be_in_viewport(ratio=1)


def test_navigation_groups_fit_small_projector(create_app_page):
    app_page = create_app_page(viewport={"width": 1280, "height": 720})
    app_page.open_link("/gradient-boosting")
    header = app_page.page.get_by_test_id("stHeader")
    for group in filter(None, GROUPS):
        expect(header.get_by_text(group, exact=True).first).to_be_in_viewport(ratio=1)
