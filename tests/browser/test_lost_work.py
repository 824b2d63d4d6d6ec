"""The user's work survives a lost connection, a server restart, a second tab and a reload."""

import re

import pytest
from playwright.sync_api import expect

from benchmarks import driver
from tests.browser.actions import MESSY_TABLE, draw_stroke, upload_table

PREDICTION_LINK = "/workshop?lesson=adaboost&step=half"
RECORD_DIALOG_SCRIPT = """new MutationObserver((mutations) => {
  window.hadDialog ||= mutations.some(({ addedNodes }) => addedNodes[0]?.matches?.(".stDialog"));
}).observe(document.body, { childList: true })"""


def read_scene_id(app_page):
    app_page.wait_until_idle()
    return app_page.player.get_attribute("data-scene")


def submit_correct_prediction(app_page):
    app_page.page.get_by_text("Exactly half").click()
    app_page.click_and_wait("Commit and reveal")
    expect(get_progress_button(app_page.page)).to_contain_text("1 of")


def get_progress_button(page):
    return page.get_by_role("button", name="Progress:")


def test_state_survives_server_restart_and_first_click_works(create_app_page):
    port = driver.find_free_port()
    with driver.run_server(port=port) as server:
        upload_page, drawing_page, lesson_page, navigation_page = (
            create_app_page(server.url) for _ in range(4)
        )
        upload_page.open_link("/data")
        upload_page.change_scene(lambda: upload_table(upload_page, MESSY_TABLE))
        upload_page.page.locator(".ep-scrubber").fill("7")
        drawing_page.open_link("/data")
        draw_stroke(drawing_page, (0.1, 0.1), (0.3, 0.1))
        drawing = drawing_page.query_params["drawing"]
        lesson_page.open_link("/workshop?lesson=adaboost&step=alpha")
        lesson_page.page.get_by_label("Your answer").fill("99")
        navigation_page.open_link("/?dataset=spirals")
        navigation_page.page.evaluate(RECORD_DIALOG_SCRIPT)
    for app_page in (upload_page, drawing_page, lesson_page, navigation_page):
        expect(app_page.page.get_by_test_id("stApp")).not_to_have_attribute(
            "data-test-connection-state", "CONNECTED"
        )

    # Streamlit's dialog about the lost connection must not block the player.
    navigation_page.page.wait_for_function("window.hadDialog")
    navigation_page.page.get_by_role("button", name="First round").click()
    assert navigation_page.read_player_state("round") == 1

    # A change that is made while the server is down is applied after the restart.
    drawing_page.get_control("method").get_by_role("combobox").select_option("bagging")
    expect(drawing_page.page.get_by_role("alert")).to_contain_text("cannot be reached")

    with driver.run_server(port=port):
        navigation_page.change_scene(lambda: navigation_page.navigate_to_page("AdaBoost"))
        expect(navigation_page.page.get_by_test_id("stMain")).to_contain_text("exponential loss")
        assert navigation_page.query_params["dataset"] == "spirals"

        assert len(upload_page.download_file("The points").path().read_text("utf-8").splitlines()) == 91
        upload_page.page.keyboard.press("Escape")
        upload_page.select_option("method", "Extra trees")
        expect(upload_page.player).to_contain_text("Your file")
        assert upload_page.read_player_state("round") == 7

        expect(drawing_page.player).to_contain_text("Bagging")
        assert drawing_page.query_params["drawing"] == drawing
        drawing_page.select_dataset("Circles")
        assert "drawing" not in drawing_page.query_params

        lesson_page.page.get_by_role("button", name="Check").click()
        expect(lesson_page.page.locator("#mark")).to_contain_text("Not yet")
        for app_page in (upload_page, drawing_page, lesson_page, navigation_page):
            app_page.discard_connection_errors()


def test_two_tabs_merge_progress_and_erasing_applies_to_both(create_app_page):
    app_page = create_app_page()
    app_page.open_link(PREDICTION_LINK)
    other_tab = app_page.page.context.new_page()
    other_tab.goto(f"{app_page.url}/workshop?lesson=voting")
    expect(get_progress_button(other_tab)).to_contain_text("0 of")
    submit_correct_prediction(app_page)
    expect(get_progress_button(other_tab)).to_contain_text("1 of")
    other_tab.get_by_role("link", name="Next step").click()
    app_page.page.reload()
    expect(get_progress_button(app_page.page)).to_contain_text("1 of")

    get_progress_button(app_page.page).click()
    app_page.page.get_by_text("I want to start again").click()
    app_page.page.get_by_role("button", name="Erase my progress").click()
    other_tab.get_by_role("link", name="Next step").click()
    for page in (other_tab, app_page.page):
        expect(get_progress_button(page)).to_contain_text("0 of")
        page.reload()
        expect(get_progress_button(page)).to_contain_text("0 of")


@pytest.mark.parametrize(
    "break_storage_script",
    [
        "Storage.prototype.setItem = (key) => { if (key.startsWith('ensemble')) throw new Error('full') }",
        "Object.defineProperty(window, 'localStorage', { get() { throw new Error('blocked') } })",
    ],
    ids=["full", "blocked"],
)
def test_app_warns_and_works_without_local_storage(create_app_page, break_storage_script):
    app_page = create_app_page()
    app_page.page.add_init_script(break_storage_script)
    app_page.open_link(PREDICTION_LINK)
    expect(app_page.page.get_by_role("alert")).to_contain_text("cannot store anything")
    submit_correct_prediction(app_page)
    get_progress_button(app_page.page).click()
    expect(app_page.page.get_by_text("This browser keeps your progress")).to_be_hidden()


@pytest.mark.parametrize("other_view", ["Workshop", "Iris"])
def test_drawing_survives_reload_on_another_view(app_page, other_view):
    app_page.open_link("/data")
    app_page.click_and_wait("Empty plane")
    draw_stroke(app_page, (0.1, 0.2), (0.7, 0.9))
    drawing = app_page.query_params["drawing"]
    app_page.click_and_wait(other_view)
    app_page.wait_until_idle()
    app_page.page.reload()
    app_page.wait_until_idle()
    app_page.click_and_wait("Data" if other_view == "Workshop" else "Empty plane")
    assert app_page.query_params["drawing"] == drawing


def test_upload_survives_reload_until_removed(app_page):
    app_page.open_link("/data")
    app_page.change_scene(lambda: upload_table(app_page, MESSY_TABLE))
    scene_id = read_scene_id(app_page)
    app_page.page.reload()
    assert read_scene_id(app_page) == scene_id
    expect(app_page.page.get_by_role("alert")).to_have_count(0)

    link = app_page.page.url.removeprefix(app_page.url)
    app_page.click_and_wait("Remove this table")
    expect(app_page.player).to_contain_text("Moons")
    app_page.open_link(link)
    expect(app_page.page.get_by_role("alert")).to_have_text(re.compile("uploaded file"))


@pytest.mark.parametrize("initial_hint_count", [0, 1])
def test_double_tap_on_hint_button_shows_one_hint(app_page, initial_hint_count):
    page = app_page.page
    app_page.open_link("/workshop?lesson=adaboost&step=alpha")
    for _ in range(initial_hint_count):
        page.locator("[data-help=hint]").click()
        page.wait_for_timeout(800)
    # The button is queried again for the second tap, because the first may have replaced it.
    page.evaluate("""async () => {
      document.querySelector("[data-help]").click();
      await new Promise((resolve) => setTimeout(resolve, 180));
      document.querySelector("[data-help]").click();
    }""")
    app_page.wait_until_idle()
    expect(page.locator(".notice-hint")).to_have_count(initial_hint_count + 1)
    expect(page.locator("#solution")).to_have_count(0)
