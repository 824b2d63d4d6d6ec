"""A swipe only scrolls, and changing data takes Draw or a long press. The touch events are real input."""

import time

import numpy as np
import pytest
from playwright.sync_api import expect

from ensemble_ui.topics import TOPICS

PHONE_OPTIONS = {"viewport": {"width": 390, "height": 720}, "is_mobile": True, "has_touch": True}
PLAYGROUND_LINK = "/?dataset=moons&method=adaboost&depth=3&round=20"


class Finger:
    def __init__(self, app_page):
        self.cdp_session = app_page.page.context.new_cdp_session(app_page.page)

    def dispatch_event(self, event_type, *positions, **options):
        touch_points = [{"x": x, "y": y} for x, y in positions]
        self.cdp_session.send(
            "Input.dispatchTouchEvent", {"type": event_type, "touchPoints": touch_points, **options}
        )

    def press_at(self, position):
        self.position = np.array(position)
        self.dispatch_event("touchStart", position)

    def move_by(self, offset):
        for _ in range(5):
            self.position = self.position + np.array(offset) / 5
            self.dispatch_event("touchMove", self.position)

    def swipe_from(self, position, offset):
        self.press_at(position)
        self.move_by(offset)
        # A late timestamp makes the finger's final velocity 0, so that no fling follows.
        self.dispatch_event("touchEnd", timestamp=time.time() + 0.2)


def read_scroll_top(app_page):
    return app_page.page.get_by_test_id("stMain").evaluate("(node) => node.scrollTop")


def read_state(app_page):
    return app_page.query_params, app_page.page.evaluate("JSON.stringify(localStorage)")


def scroll_to_center(locator):
    """Return a position in `locator`, left of its centre."""
    locator.evaluate("(node) => node.scrollIntoView({block: 'center'})")
    box = locator.bounding_box()
    return box["x"] + 0.4 * box["width"], box["y"] + box["height"] / 2


def read_data(app_page):
    return TOPICS["playground"].build_view_from_params(app_page.query_params).data


def get_first_point_pixel(app_page):
    data = read_data(app_page)
    low, high = data.plot_bounds.T
    return app_page.get_pixel("main", *(data.X[0] - low) / (high - low))


@pytest.fixture
def phone(create_app_page):
    return create_app_page(**PHONE_OPTIONS)


def test_swipe_scrolls_and_changes_nothing(phone):
    finger = Finger(phone)
    phone.open_link(PLAYGROUND_LINK)
    for link, selector in [
        (PLAYGROUND_LINK, ".ep-main .ep-sheets"),
        (PLAYGROUND_LINK, "[data-area=errors] .ep-sheets"),
        (PLAYGROUND_LINK, ".ep-scrubber"),
        (PLAYGROUND_LINK, "[data-setting=noise] input"),
        ("/data", ".ep-main .ep-sheets"),
        ("/tree?view=try", ".ep-main .ep-sheets"),
        ("/bagging", ".ep-main .ep-sheets"),
    ]:
        phone.navigate_to_link(link)
        position = scroll_to_center(phone.page.locator(selector))
        expected_state, scroll_top = read_state(phone), read_scroll_top(phone)
        finger.swipe_from(position, (10, -90))
        assert read_scroll_top(phone) > scroll_top, (link, selector)
        assert read_state(phone) == expected_state, (link, selector)


def test_point_moves_only_after_long_press(phone):
    finger = Finger(phone)
    phone.open_link(PLAYGROUND_LINK)
    original_points = read_data(phone).X
    for end_event, expected_moved_count in [("touchCancel", 0), ("touchEnd", 1)]:
        finger.press_at(get_first_point_pixel(phone))
        expect(phone.page.locator(".ep-main .ep-grip")).to_be_visible()
        phone.change_scene(lambda: finger.move_by((0, -40)))
        finger.dispatch_event(end_event)
        phone.page.wait_for_function("!Object.keys(localStorage).some((key) => key.includes('/outbox/'))")
        assert (original_points != read_data(phone).X).any(axis=1).sum() == expected_moved_count
        assert read_scroll_top(phone) == 0

    expected_state = read_state(phone)
    for offset in [(60, 0), (0, -60)]:
        finger.swipe_from(get_first_point_pixel(phone), offset)
        assert read_state(phone) == expected_state


def test_finger_draws_after_draw_is_pressed(phone):
    phone.open_link("/data")
    phone.page.get_by_role("button", name="Draw", exact=True).tap()
    position = scroll_to_center(phone.page.locator(".ep-main .ep-sheets"))
    scroll_top = read_scroll_top(phone)
    Finger(phone).swipe_from(position, (0, -70))
    phone.page.wait_for_url("**drawing=*")
    assert len(read_data(phone).y) > 303
    assert read_scroll_top(phone) == scroll_top


def test_tap_and_horizontal_drag_operate_charts_and_sliders(phone):
    phone.open_link(PLAYGROUND_LINK)
    phone.page.touchscreen.tap(*scroll_to_center(phone.page.locator("[data-area=errors] .ep-sheets")))
    assert phone.read_player_state("round") == pytest.approx(40, abs=3)
    Finger(phone).swipe_from(scroll_to_center(phone.page.get_by_role("slider", name="Noise")), (60, 0))
    assert float(phone.query_params["noise"]) > 0.65


@pytest.mark.parametrize(("link", "area"), [(PLAYGROUND_LINK, "errors"), ("/bagging?round=3", "member")])
def test_enlarge_button_does_not_click_chart(app_page, link, area):
    app_page.open_link(link)
    expected_params = app_page.query_params
    button = app_page.page.locator(f"[data-area={area}]").get_by_role("button", name="Enlarge this chart")
    button.click()
    expect(button).to_have_attribute("aria-pressed", "true")
    assert app_page.query_params == expected_params


def test_double_click_does_not_reach_what_first_click_revealed(app_page):
    app_page.open_link(PLAYGROUND_LINK)
    box = app_page.page.locator("[data-area=errors] .ep-enlarge").bounding_box()
    mouse = app_page.page.mouse
    mouse.click(box["x"] + 3, box["y"] + box["height"] / 2)
    expect(app_page.page.locator("[data-area=main]")).to_be_hidden()
    mouse.move(*app_page.get_pixel("errors", 0.8, 0.5))
    mouse.down(click_count=2)
    mouse.up(click_count=2)
    assert app_page.read_player_state("round") == 20
