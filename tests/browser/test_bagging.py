import pytest
from playwright.sync_api import expect

from ensemble_ui.topics import TOPICS

TOPIC = TOPICS["bagging"]


def test_page_down_steps_through_member_and_click_shows_all_votes(app_page):
    app_page.open_link("/bagging?dataset=moons")
    page, metrics = app_page.page, TOPIC.build_view_from_params({}).build_scene().metrics
    for expected_text in (
        f"{100 * metrics['oob_share'][0]:.0f} points that are never drawn",
        f"{metrics['member_error'][0]:.1%} on the test set",
        f"{metrics['oob_error'][0]:.1%} out of bag",
        "Base learner 2 gets 100 points, drawn with replacement",
    ):
        expect(page.get_by_test_id("caption")).to_contain_text(expected_text)
        page.keyboard.press("PageDown")

    page.keyboard.press("End")
    page.get_by_role("tab", name="Votes").click()
    app_page.change_scene(lambda: page.mouse.click(*app_page.get_pixel("member", 0.75, 0.4)))
    page.wait_for_url(lambda url: "at_x=0&" not in url)
    view = TOPIC.build_view_from_params(
        page.evaluate("Object.fromEntries(new URLSearchParams(location.search))")
    )
    assert view.build_scene.keywords["query_point"] == pytest.approx(
        view.data.bounds[:, 1] * [0.5, -0.2], abs=0.03
    )
    point_metrics = view.build_scene().metrics
    expected_votes = [str(point_metrics[f"votes_here_{k}"][-1]) for k in (0, 1)]
    expect(page.locator("[data-area=side] .ep-text b")).to_have_text(expected_votes)
