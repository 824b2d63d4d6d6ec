from urllib.parse import parse_qsl, urlsplit

import pytest
from playwright.sync_api import expect

from ensemble_ui.topics import TOPICS


def press_keys(app_page, *keys):
    for key in keys:
        app_page.page.keyboard.press(key)


def tab_to_element(app_page, target, key="Tab"):
    for _ in range(100):
        press_keys(app_page, key)
        if target.evaluate("node => node === document.activeElement"):
            return
    pytest.fail(f"{key} never reaches {target}")


def get_crosshair(app_page, area):
    return app_page.page.locator(f"[data-area={area}] .ep-crosshair")


def build_view_from_url(app_page, topic, is_ready):
    app_page.page.wait_for_url(is_ready)
    return topic.build_view_from_params(dict(parse_qsl(urlsplit(app_page.page.url).query)))


def test_tab_reaches_filmstrip_and_enter_shows_rules(app_page):
    app_page.open_link("/?rounds=5")
    tab_to_element(app_page, app_page.page.locator(".ep-film"))
    press_keys(app_page, "Enter")
    expect(app_page.page.get_by_test_id("detail")).to_contain_text("Base learner 5")
    tab_to_element(app_page, app_page.page.get_by_role("button", name="Close"))


def test_members_downloads_and_presenter_view_work_by_keyboard(app_page):
    app_page.open_link("/voting?view=combine&members=linear,neighbours")
    page, get_button = app_page.page, lambda name: app_page.page.get_by_role("button", name=name).first
    tab_to_element(app_page, page.get_by_role("checkbox", name="Tree"))
    app_page.change_scene(lambda: press_keys(app_page, "Space"))
    page.wait_for_url("**members=tree%2Clinear%2Cneighbours*")

    tab_to_element(app_page, get_button("Download"))
    press_keys(app_page, "Enter")
    expect(get_button("Player that works offline")).to_be_visible()
    press_keys(app_page, "Tab")
    expect(get_button("Player that works offline")).to_be_focused()
    press_keys(app_page, "Escape")

    tab_to_element(app_page, get_button("Keys"))
    press_keys(app_page, "p", "Tab")
    expect(get_crosshair(app_page, "main")).to_be_focused()
    press_keys(app_page, "Shift+Tab")
    expect(get_button("Keys")).to_be_focused()


def test_point_is_drawn_and_undone_by_keyboard(app_page):
    app_page.open_link("/data?points=100")
    class_b_button, undo_button = (
        app_page.page.get_by_role("button", name=name, exact=True) for name in ("B", "Undo")
    )
    tab_to_element(app_page, class_b_button)
    press_keys(app_page, "Enter")
    tab_to_element(app_page, get_crosshair(app_page, "main"))
    expect(get_crosshair(app_page, "main")).to_have_css("opacity", "1")
    app_page.change_scene(lambda: press_keys(app_page, "Shift+ArrowLeft", "ArrowUp", "ArrowUp", "Space"))
    data = build_view_from_url(app_page, TOPICS["data"], lambda url: "drawing=" in url).data
    low, high = data.bounds.T
    assert (len(data.y), data.y[-1]) == (101, 1)
    assert (data.X[-1] - low) / (high - low) == pytest.approx([0.4, 0.54], abs=0.005)
    assert app_page.read_player_state("frame") == app_page.read_player_state("frames")

    app_page.change_scene(lambda: press_keys(app_page, "ArrowDown", "Enter"))
    tab_to_element(app_page, undo_button, "Shift+Tab")
    for _ in range(2):  # the button keeps the focus when the new scene arrives
        app_page.change_scene(lambda: press_keys(app_page, "Enter"))
    expect(undo_button).to_be_disabled()


def test_query_point_is_set_by_keyboard_and_arrows_step_frames_after_click(app_page):
    app_page.open_link("/bagging")
    app_page.change_scene(lambda: app_page.page.mouse.click(*app_page.get_pixel("member", 0.5, 0.2)))
    press_keys(app_page, "ArrowRight")
    assert app_page.read_player_state("frame") == 2

    tab_to_element(app_page, get_crosshair(app_page, "side"))
    app_page.change_scene(
        lambda: press_keys(app_page, "Shift+ArrowRight", "Shift+ArrowUp", "Shift+ArrowUp", "Enter")
    )
    view = build_view_from_url(app_page, TOPICS["bagging"], lambda url: "at_y=-" not in url)
    assert view.build_scene.keywords["query_point"] == pytest.approx(
        view.data.bounds[:, 1] * [0.2, 0.4], abs=0.01
    )
    press_keys(app_page, "PageDown")
    assert app_page.read_player_state("frame") == 3


def test_crosshair_labels_and_selects_point(app_page):
    app_page.open_link("/adaboost?dataset=li-hang-8-1")
    tab_to_element(app_page, get_crosshair(app_page, "member"))
    press_keys(app_page, *["Shift+ArrowDown"] * 2, "Shift+ArrowLeft", "ArrowLeft", "ArrowLeft", "Enter")
    expect(app_page.page.locator("[data-area=member] .ep-tip")).to_contain_text("Point 4 at 3")
    assert app_page.read_player_state("pick") == 3


def test_focused_slider_and_select_keep_their_keys(app_page):
    app_page.open_link("/?round=20")
    noise_slider = app_page.page.get_by_role("slider", name="Noise")
    noise_slider.focus()
    app_page.change_scene(lambda: press_keys(app_page, "Home"))
    assert (float(app_page.query_params["noise"]), app_page.read_player_state("round")) == (0, 20)
    press_keys(app_page, "PageDown")
    assert app_page.read_player_state("round") == 21

    app_page.get_control("method").get_by_role("combobox").focus()
    app_page.change_scene(lambda: press_keys(app_page, "s"))
    assert app_page.query_params["method"] == "stacking"
    app_page.change_scene(lambda: press_keys(app_page, "Home"))
    assert app_page.query_params["method"] == "tree"


def test_player_keeps_home_key_after_slider_is_clicked(app_page):
    app_page.open_link("/?round=20")
    app_page.change_scene(app_page.page.get_by_role("slider", name="Noise").click)
    press_keys(app_page, "Home")
    assert (float(app_page.query_params["noise"]), app_page.read_player_state("round")) == (0.5, 1)


def test_enter_closes_dataset_gallery(app_page):
    app_page.open_link("/")
    gallery_button = app_page.page.get_by_role("button", name="Dataset:")
    gallery_button.press("Enter")
    app_page.change_scene(lambda: press_keys(app_page, "Tab", "ArrowRight"))
    press_keys(app_page, "Enter")
    expect(app_page.page.locator(".gallery")).to_be_hidden()
    expect(gallery_button).to_be_focused()


def test_tab_skips_closed_sidebar_and_navigation_has_focus_ring(app_page):
    page = app_page.page
    app_page.open_link("/")
    page.get_by_test_id("stSidebarHeader").hover()
    page.get_by_test_id("stSidebarCollapseButton").get_by_role("button").click()
    expect(page.get_by_test_id("stSidebar")).to_have_attribute("data-collapsed", "true")
    page.get_by_role("button", name="Share this view").focus()
    playground_link = page.get_by_test_id("stTopNavLink").first
    tab_to_element(app_page, playground_link, "Shift+Tab")
    expect(playground_link).to_have_css("outline-style", "solid")
    for _ in range(5):
        press_keys(app_page, "Shift+Tab")
        expect(page.get_by_test_id("stSidebar").locator(":focus")).to_have_count(0)
