"""The data, frame, keyboard focus and history as a user navigates between pages and tabs."""

import re

from playwright.sync_api import expect

from ensemble_ui.topics import TOPICS
from tests.browser.actions import draw_stroke


def build_data_from_url(app_page, topic):
    return TOPICS[topic].build_view_from_params(app_page.query_params).data


def test_drawn_points_are_identical_on_every_page(app_page):
    app_page.open_link("/data")
    app_page.page.get_by_role("button", name="Erase").click()
    draw_stroke(app_page, (0.4, 0.5), (0.6, 0.5))
    drawn_data = build_data_from_url(app_page, "data")
    assert len(drawn_data.y) < 300
    for topic_id in ("bagging", "gradient-boosting", "bias-variance", "diversity"):
        app_page.click_and_wait(TOPICS[topic_id].title)
        assert build_data_from_url(app_page, topic_id).X.tolist() == drawn_data.X.tolist()


def test_pen_keeps_class_and_color(app_page):
    app_page.open_link("/data?dataset=blank")
    pen = app_page.page.get_by_role("button", name="C", exact=True)
    pen.click()
    color = pen.locator("i").evaluate("node => getComputedStyle(node).backgroundColor")
    for y_fraction in (0.3, 0.6):
        draw_stroke(app_page, (0.2, y_fraction), (0.6, y_fraction))
    data = build_data_from_url(app_page, "data")
    assert {data.class_names[k] for k in data.y} == {"C"}
    expect(pen.locator("i")).to_have_css("background-color", color)


def test_each_real_dataset_opens_with_its_default_features(app_page):
    app_page.open_link("/data")
    app_page.click_and_wait("Wine")
    default_features = app_page.query_params["x1"], app_page.query_params["x2"]
    app_page.click_and_wait("Breast cancer")
    expect(app_page.get_control("x1").locator(":checked")).not_to_contain_text("alcohol")
    app_page.click_and_wait("Iris")
    app_page.select_option("x1", "sepal width (cm)")
    app_page.click_and_wait("Wine")
    app_page.step_slider("rounds")
    assert (app_page.query_params["x1"], app_page.query_params["x2"]) == default_features


def test_dataset_selection_survives_page_without_data(app_page):
    app_page.open_link("/data")
    for label in ("Wine", "Voting and stacking", "Bagging"):
        app_page.click_and_wait(label)
    app_page.change_scene(app_page.page.go_back)
    app_page.click_and_wait("Combine")
    assert app_page.query_params["dataset"] == "wine"


def test_setting_restored_to_default_does_not_carry_to_other_method(app_page):
    app_page.open_link("/")
    for key, arrow_key in [("depth", "ArrowLeft"), ("depth", "ArrowRight"), ("rounds", "ArrowRight")]:
        app_page.step_slider(key, arrow_key)
    app_page.select_option("method", "AdaBoost")
    assert (app_page.query_params["depth"], app_page.query_params["rounds"]) == ("1", "101")


def test_reload_does_not_mark_default_dataset_as_selected(app_page):
    app_page.open_link("/diversity")
    app_page.wait_until_idle()
    app_page.page.reload()
    app_page.wait_until_idle()
    app_page.click_and_wait("Pairs")
    app_page.wait_until_idle()
    app_page.page.reload()
    app_page.wait_until_idle()
    app_page.click_and_wait("Kappa–error")
    assert app_page.read_player_state("frame") == app_page.read_player_state("frames") > 1


def test_each_tab_keeps_its_own_frame(app_page):
    app_page.open_link("/compare")
    app_page.page.locator(".ep-scrubber").fill("5")
    app_page.click_and_wait("Scoreboard")
    assert app_page.read_player_state("frame") == app_page.read_player_state("frames") == 8
    app_page.click_and_wait("Side by side")
    assert app_page.read_player_state("frame") == 5


def test_player_on_last_frame_stays_on_last_frame(app_page):
    app_page.open_link("/voting")
    app_page.change_scene(lambda: app_page.get_control("voters").get_by_role("slider").fill("101"))
    assert app_page.read_player_state("frame") == app_page.read_player_state("frames") == 51
    app_page.click_and_wait("Combine")
    assert app_page.read_player_state("frame") == app_page.read_player_state("frames")
    app_page.click_and_wait("Stump")
    assert (app_page.read_player_state("frame"), app_page.read_player_state("round")) == (
        app_page.read_player_state("frames"),
        4,
    )


def test_link_reload_and_export_preserve_round_tab_and_selected_point(app_page, create_app_page, tmp_path):
    app_page.open_link(
        "/adaboost?points=2000&rounds=200"
    )  # so many that only a sample of the points is drawn
    app_page.page.get_by_role("tab", name="Errors").click()
    for key in ("]", "]", "PageUp", "n", "n"):
        app_page.page.keyboard.press(key)
    caption = app_page.page.get_by_test_id("caption").inner_text()
    assert re.search(rf"\b{app_page.query_params['point']}\b", caption)
    app_page.download_file("Player that works offline").save_as(tmp_path / "view.html")

    other_page, offline_page = create_app_page(), create_app_page(tmp_path.as_uri())
    other_page.open_link(app_page.page.url.removeprefix(app_page.url))
    offline_page.open_link("/view.html")
    app_page.page.reload()
    for window in (app_page, other_page, offline_page):
        expect(window.page.get_by_test_id("caption")).to_have_text(caption, use_inner_text=True)
        expect(window.page.get_by_role("tab", selected=True)).to_have_text("Errors")


def test_player_receives_keys_after_control_use(app_page):
    page = app_page.page
    app_page.open_link("/adaboost")
    app_page.select_dataset("Circles")
    for key in ("p", "ArrowRight"):
        page.keyboard.press(key)
    assert (app_page.query_params["dataset"], app_page.read_player_state("frame")) == ("circles", 2)
    page.keyboard.press("Escape")

    app_page.click_and_wait("Playground")
    app_page.get_control("method").get_by_role("combobox").focus()
    app_page.change_scene(lambda: page.keyboard.press("ArrowDown"))
    app_page.get_control("rounds").get_by_role("slider").focus()
    page.keyboard.press("Space")
    expect(page.get_by_label("Pause", exact=True)).to_be_visible()
    page.keyboard.press("p")
    expect(app_page.player).to_have_class(re.compile("ep-presenting"))


def test_each_gesture_adds_one_history_entry(app_page):
    page = app_page.page
    app_page.open_link("/")
    initial_params, history_length = app_page.query_params, page.evaluate("history.length")
    app_page.get_control("noise").get_by_role("slider").focus()
    for _ in range(27):
        page.keyboard.down("ArrowRight")
    page.keyboard.up("ArrowRight")
    assert app_page.query_params["noise"] == "0.52"
    app_page.click_and_wait("Bagging")
    expect(page).to_have_title(re.compile("Bagging"))
    assert page.evaluate("history.length") == history_length + 2

    app_page.change_scene(page.go_back)
    expect(page).to_have_title(re.compile("Playground ·"))
    app_page.change_scene(page.go_back)
    assert app_page.query_params == initial_params
