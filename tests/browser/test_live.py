"""The scene updates during a slider drag, a point drag and a stroke, before the pointer is released."""

import numpy as np
import pytest
from playwright.sync_api import expect

from ensemble_ui.topics import TOPICS

PHONE_OPTIONS = {"viewport": {"width": 390, "height": 844}, "has_touch": True}


def read_ticks(app_page):
    return app_page.page.locator(".ep-main .xtick").evaluate_all(
        "(ticks) => ticks.map((tick) => tick.outerHTML)"
    )


def get_slider_pixel(slider, fraction):
    box = slider.bounding_box()
    return box["x"] + fraction * box["width"], box["y"] + box["height"] / 2


@pytest.mark.parametrize(
    ("link", "label"),
    [
        ("/?method=random-forest", "Noise"),
        ("/gradient-boosting", "Learning rate"),
        ("/compare", "Noise"),
        ("/workshop?lesson=adaboost&step=xor", "Tree depth"),
    ],
)
def test_slider_drag_refits_with_fixed_axes(app_page, link, label):
    page = app_page.page
    app_page.open_link(link)
    slider, initial_ticks, history_length = (
        page.get_by_role("slider", name=label),
        read_ticks(app_page),
        page.evaluate("history.length"),
    )
    slider.scroll_into_view_if_needed()
    page.mouse.move(*get_slider_pixel(slider, 0.3))
    page.mouse.down()
    for fraction in (0.6, 0.95):
        app_page.change_scene(lambda fraction=fraction: page.mouse.move(*get_slider_pixel(slider, fraction)))
        assert read_ticks(app_page) == initial_ticks != []
    page.mouse.up()
    app_page.wait_until_idle()
    assert page.evaluate("history.length") == history_length + 1
    final_ticks, scene_id = read_ticks(app_page), app_page.player.get_attribute("data-scene")
    page.reload()
    expect(app_page.player).to_have_attribute("data-scene", scene_id)
    app_page.wait_until_idle()
    assert read_ticks(app_page) == final_ticks


@pytest.mark.parametrize(
    ("topic", "area"), [("playground", "main"), ("gradient-boosting", "fit"), ("bagging", "member")]
)
def test_point_drag_refits_and_back_undoes_it(app_page, topic, area):
    page = app_page.page
    app_page.open_link(f"/{topic}?points=30")
    initial_params = app_page.query_params
    data = TOPICS[topic].build_view_from_params(initial_params).data
    low, high = data.plot_bounds.T

    def compute_plot_fractions(dataset):
        return ((np.column_stack([dataset.X, dataset.y])[:, :2]) - low) / (high - low)

    page.mouse.move(*app_page.get_pixel(area, *compute_plot_fractions(data)[4]))
    page.mouse.down()
    app_page.change_scene(lambda: page.mouse.move(*app_page.get_pixel(area, 0.5, 0.5)))
    app_page.change_scene(lambda: page.mouse.move(*app_page.get_pixel(area, 0.9, 0.1)))
    page.mouse.up()
    moved_fractions = compute_plot_fractions(TOPICS[topic].build_view_from_params(app_page.query_params).data)
    assert moved_fractions[4] == pytest.approx([0.9, 0.1], abs=0.01)
    assert (
        np.delete(moved_fractions, 4, axis=0).tolist()
        == np.delete(compute_plot_fractions(data), 4, axis=0).tolist()
    )
    assert app_page.query_params.keys() - initial_params.keys() == {"drawing"}
    app_page.change_scene(page.go_back)
    assert app_page.query_params == initial_params


def test_stroke_refits_before_pointer_release(app_page):
    mouse = app_page.page.mouse
    app_page.open_link("/data")
    mouse.move(*app_page.get_pixel("main", 0.1, 0.1))
    app_page.change_scene(mouse.down)
    app_page.change_scene(lambda: mouse.move(*app_page.get_pixel("main", 0.5, 0.1)))
    mouse.up()
    assert len(TOPICS["data"].build_view_from_params(app_page.query_params).data.y) > 305


@pytest.mark.parametrize("link", ["/", "/adaboost", "/gradient-boosting"])
def test_phone_shows_plot_and_sliders_together(create_app_page, link):
    app_page = create_app_page(**PHONE_OPTIONS)
    app_page.open_link(link)
    noise_slider = app_page.page.get_by_role("slider", name="Noise")
    for locator in (app_page.page.locator(".ep-main .ep-plot"), noise_slider):
        expect(locator).to_be_in_viewport(ratio=1)
    app_page.change_scene(lambda: app_page.page.touchscreen.tap(*get_slider_pixel(noise_slider, 0.7)))
    assert float(app_page.query_params["noise"]) == pytest.approx(0.7, abs=0.06)
    app_page.page.get_by_role("button", name="All settings").tap()
    app_page.select_dataset("Circles")


def test_s_key_shows_sliders_in_presenter_view(app_page):
    app_page.open_link("/")
    noise_slider = app_page.page.get_by_role("slider", name="Noise")
    app_page.page.keyboard.press("p")
    expect(noise_slider).to_be_hidden()
    app_page.page.keyboard.press("s")
    app_page.change_scene(lambda: app_page.page.mouse.click(*get_slider_pixel(noise_slider, 0.7)))
    app_page.page.keyboard.press("Escape")
    expect(app_page.page.get_by_test_id("stSidebar").get_by_role("slider", name="Noise")).to_be_visible()


def test_non_uniform_slider_sets_aria_valuetext(app_page):
    app_page.open_link("/")
    depth_slider = app_page.get_control("depth").get_by_role("slider")
    expect(depth_slider).to_have_attribute("aria-valuetext", "no limit")
    app_page.step_slider("depth", "ArrowLeft")
    expect(depth_slider).to_have_attribute("aria-valuetext", "20")
