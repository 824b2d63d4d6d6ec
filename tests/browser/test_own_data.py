"""Links and other tabs never replace a user's drawing or table. Only selected data carries across pages."""

import json
from pathlib import Path

from playwright.sync_api import expect

from ensemble_ui.settings.drawing import encode_drawing, parse_browser_strokes
from tests.browser.actions import click_button_or_link, draw_stroke, upload_table, wait_until_outbox_is_empty

SHARED_DRAWING = encode_drawing(parse_browser_strokes("moons", [{"tool": 1, "points": [[0.5, 0.9]]}])[0])
RELEASED_STORAGE = json.loads(
    (Path(__file__).parents[1] / "released/samples/browser_storage.json").read_text("utf-8")
)
WRITE_STORAGE_SCRIPT = """({ localStorage: entries, table }) => new Promise((resolve) => {
  Object.assign(localStorage, entries);
  const request = indexedDB.open("ensemble-playground", 1);
  request.onupgradeneeded = () => request.result.createObjectStore("files");
  request.onsuccess = () => {
    const transaction = request.result.transaction("files", "readwrite");
    const content = new TextEncoder().encode(table.content).buffer;
    transaction.objectStore("files").put({ ...table, content }, "table");
    transaction.oncomplete = resolve;
  };
})"""


def create_table(column_name):
    return f"{column_name},v,kind\n" + "".join(f"{i % 7},{i % 11},{'ab'[i % 7 > 3]}\n" for i in range(50))


def open_in_new_tab(app_page, link):
    """A new tab shares the browser's storage, but not the session storage."""
    wait_until_outbox_is_empty(app_page)
    app_page.page.goto(f"{app_page.url}/_stcore/health")
    app_page.page.evaluate("sessionStorage.clear()")
    app_page.open_link(link)


def add_point(app_page):
    app_page.change_scene(lambda: app_page.page.mouse.click(*app_page.get_pixel("main", 0.9, 0.1)))
    return app_page.query_params["drawing"]


def test_drawing_survives_new_tab_plain_link_and_shared_link(app_page):
    app_page.open_link("/data")
    draw_stroke(app_page, (0.1, 0.1), (0.5, 0.1))
    own_drawing = app_page.query_params["drawing"]
    open_in_new_tab(app_page, "/data?dataset=moons")
    second_drawing = add_point(app_page)
    open_in_new_tab(app_page, f"/data?drawing={SHARED_DRAWING}")
    edited_shared_drawing = add_point(app_page)
    assert edited_shared_drawing.startswith(SHARED_DRAWING)

    open_in_new_tab(app_page, "/data")
    assert app_page.query_params["drawing"] == own_drawing
    saved_drawings = app_page.page.get_by_role("button", name="Open it")
    expect(saved_drawings).to_have_count(2)
    app_page.change_scene(saved_drawings.first.click)
    assert app_page.query_params["drawing"] == second_drawing
    app_page.page.once("dialog", lambda dialog: dialog.accept())
    app_page.page.get_by_role("button", name="Delete it").last.click()
    expect(saved_drawings).to_have_count(1)
    app_page.change_scene(saved_drawings.click)
    assert app_page.query_params["drawing"] == own_drawing


def test_stroke_undone_with_back_does_not_return(app_page):
    app_page.open_link("/data")
    draw_stroke(app_page, (0.1, 0.1), (0.5, 0.1))
    first_drawing = app_page.query_params["drawing"]
    add_point(app_page)
    wait_until_outbox_is_empty(app_page)
    app_page.change_scene(app_page.page.go_back)
    app_page.click_and_wait("Bagging")
    assert app_page.query_params["drawing"] == first_drawing
    open_in_new_tab(app_page, "/?dataset=circles")
    app_page.select_dataset("Moons")
    assert app_page.query_params["drawing"] == first_drawing
    expect(app_page.page.get_by_role("button", name="Open it")).to_have_count(1)


def test_each_link_keeps_its_own_table(app_page):
    app_page.open_link("/data")
    app_page.change_scene(lambda: upload_table(app_page, create_table("first")))
    first_link = f"/data?dataset=upload&table={app_page.query_params['table']}"
    open_in_new_tab(app_page, "/data")
    app_page.click_and_wait("Use this table")
    expect(app_page.player).to_contain_text("first")
    app_page.change_scene(lambda: upload_table(app_page, create_table("second")))

    open_in_new_tab(app_page, first_link)
    expect(app_page.player).to_contain_text("first")
    app_page.click_and_wait("Use")
    expect(app_page.player).to_contain_text("second")
    click_button_or_link(app_page, "Remove")
    expect(app_page.page.get_by_role("button", name="Use", exact=True)).to_have_count(0)

    open_in_new_tab(app_page, first_link)
    expect(app_page.page.get_by_role("alert")).to_contain_text("uploaded file")
    expect(app_page.player).to_contain_text("Moons")


def test_many_features_keeps_the_picked_axes_and_drawing_through_a_reload_and_back(app_page):
    app_page.open_link("/data")
    app_page.click_and_wait("Wine")
    app_page.select_option("x1", "ash")
    add_point(app_page)
    expected = {key: app_page.query_params[key] for key in ("dataset", "x1", "x2", "drawing")}
    app_page.click_and_wait("Many features")
    app_page.wait_until_idle()
    app_page.page.reload()
    app_page.wait_until_idle()
    app_page.click_and_wait("Playground")
    app_page.change_scene(app_page.page.go_back)
    app_page.click_and_wait("Bagging")
    assert app_page.query_params.items() >= expected.items()


def test_preset_data_does_not_carry_to_other_pages(app_page):
    app_page.open_link("/adaboost")
    app_page.change_scene(app_page.page.locator(".presets a[href*=li-hang]").click)
    app_page.page.keyboard.press("]")
    preset_params = app_page.query_params
    app_page.page.locator("#explanation").scroll_into_view_if_needed()
    app_page.click_and_wait("Bias–variance")
    assert app_page.query_params["dataset"] == "sine"
    expect(app_page.page.locator("#headline")).to_be_in_viewport()
    app_page.click_and_wait("AdaBoost")
    assert app_page.query_params == preset_params
    app_page.click_and_wait("Reset this page")
    assert (app_page.query_params["dataset"], app_page.query_params["round"]) == ("moons", "1")


def test_noise_carries_to_other_tabs_without_its_dataset(app_page):
    app_page.open_link("/diversity")
    app_page.step_slider("noise")
    noise = app_page.query_params["noise"]
    app_page.click_and_wait("Pairs")
    assert app_page.query_params["noise"] == noise
    expect(app_page.page.get_by_role("alert")).to_have_count(0)


def test_dataset_selection_undone_with_back_does_not_carry_to_other_pages(app_page):
    app_page.open_link("/")
    app_page.select_dataset("Circles")
    app_page.select_dataset("Spirals")
    app_page.change_scene(app_page.page.go_back)
    app_page.click_and_wait("Gradient boosting")
    assert app_page.query_params["dataset"] == "circles"


def test_link_preserves_open_member_detail(app_page):
    app_page.open_link("/?rounds=5&depth=2&round=3")
    app_page.page.locator(".ep-film").press("Enter")
    rules = app_page.page.get_by_test_id("detail")
    expect(rules).to_contain_text("Base learner 3")
    assert app_page.query_params["show"] == "rules"
    app_page.page.reload()
    expect(rules).to_contain_text("Base learner 3")
    rules.get_by_label("Close").click()
    assert "show" not in app_page.query_params


def test_released_browser_storage_loads_completely(app_page):
    entries = RELEASED_STORAGE["localStorage"]
    # The sample's class is not on this server. tests/released checks its token against the sample records.
    own_entries = {key: text for key, text in entries.items() if not key.endswith("/class/code")}
    app_page.page.goto(f"{app_page.url}/_stcore/health")
    app_page.page.evaluate(WRITE_STORAGE_SCRIPT, RELEASED_STORAGE | {"localStorage": own_entries})
    for _ in range(2):  # The first load migrates the table.
        app_page.open_link(RELEASED_STORAGE["upload_link"])
        points = app_page.download_file("The points").path().read_text("utf-8-sig")
        assert points == RELEASED_STORAGE["upload_points"]
    app_page.page.keyboard.press("Escape")
    expect(app_page.page.get_by_role("button", name="Use", exact=True)).to_have_count(0)
    for label, base in [("Iris", "iris-2-3"), ("Empty plane", "blank"), ("Empty curve", "blank-curve")]:
        app_page.click_and_wait(label)
        assert app_page.query_params["drawing"] == entries[f"ensemble-playground/drawings/{base}"]
    app_page.click_and_wait("Workshop")
    assert app_page.query_params["step"] == "alpha"
    expect(app_page.page.get_by_role("button", name="Progress:")).to_contain_text("1 of")
    expect(app_page.page.locator("#hint-1")).to_be_visible()
    assert app_page.page.evaluate("({ ...localStorage })").items() >= own_entries.items()
