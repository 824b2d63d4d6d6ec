"""What must be in view together on a phone, in a zoomed window and in the presenter view."""

import pytest
from playwright.sync_api import expect

from tests.browser.test_touch import PHONE_OPTIONS

IS_UNCOVERED_SCRIPT = """(node) => {
  const { x, y, width, height } = node.getBoundingClientRect();
  return node.contains(document.elementFromPoint(x + width / 2, y + height / 2));
}"""


def expect_in_viewport(app_page, *selectors):
    for selector in selectors:
        expect(app_page.page.locator(selector)).to_be_in_viewport(ratio=0.99)


def test_phone_shows_plot_caption_and_step_button_in_every_phase(create_app_page):
    app_page = create_app_page(**PHONE_OPTIONS)
    app_page.open_link("/")
    step_button = app_page.page.get_by_label("Step", exact=True)
    for page_id in ["", "tree", "bagging", "adaboost", "gradient-boosting", "xgboost", "compare"]:
        app_page.navigate_to_link(f"/{page_id}?round=1&phase=1")
        app_page.page.get_by_test_id("stMain").evaluate("(node) => node.scrollTo(0, 0)")
        for _ in range(max(1, app_page.page.locator(".ep-phases > button").count())):
            expect_in_viewport(app_page, ".ep-main .ep-plot", ".ep-caption", "[aria-label=Step]")
            assert (
                app_page.page.locator(".ep-caption").evaluate("(node) => node.scrollWidth - node.clientWidth")
                == 0
            )
            step_button.tap()

    expect_in_viewport(app_page, "[data-area=a] .ep-plot", "[data-area=b] .ep-plot")
    heading, slider = (
        app_page.page.get_by_role("group", name="Column (b)").get_by_role(role).first.bounding_box()
        for role in ("heading", "slider")
    )
    assert 0 < slider["y"] - heading["y"] < 150
    app_page.navigate_to_link("/tree?view=try")
    expect_in_viewport(app_page, ".ep-main .ep-plot", ".ep-caption")

    app_page.navigate_to_link("/?method=adaboost&depth=3&round=20")
    app_page.page.locator(".ep-film").tap()
    expect_in_viewport(app_page, ".ep-detail", ".ep-main .ep-plot")
    assert app_page.page.get_by_role("button", name="Close", exact=True).evaluate(IS_UNCOVERED_SCRIPT)


@pytest.mark.parametrize(("width", "height"), [(683, 384), (910, 440)])
def test_zoomed_window_keeps_plot_readable_and_play_uncovered(create_app_page, width, height):
    app_page = create_app_page(viewport={"width": width, "height": height})
    app_page.open_link("/")
    for link in ["/", "/?dataset=spirals&method=adaboost&depth=3&round=20", "/adaboost?dataset=li-hang-8-1"]:
        app_page.navigate_to_link(link)
        app_page.page.locator(".ep-main").evaluate("(node) => node.scrollIntoView()")
        expect_in_viewport(app_page, ".ep-main .ep-sheets", ".ep-caption", ".ep-play")
        box = app_page.page.locator(".ep-main .ep-sheets").bounding_box()
        assert min(box["width"], box["height"]) >= 200
        assert app_page.page.locator(".ep-play").evaluate(IS_UNCOVERED_SCRIPT)


def test_presenter_view_leaves_height_for_chart_with_text(create_app_page):
    app_page = create_app_page(viewport={"width": 1024, "height": 768})
    app_page.open_link("/adaboost?dataset=li-hang-8-1")
    app_page.page.keyboard.press("p")
    app_page.page.get_by_role("tab", name="Why α").click()
    assert app_page.page.locator("[data-area=side] .ep-sheets").bounding_box()["height"] > 120
