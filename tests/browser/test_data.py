import psutil
from playwright.sync_api import expect

from ensemble_ui.topics import PAGES, TOPICS
from tests.browser.actions import MESSY_COLUMN_NAMES, MESSY_TABLE, draw_stroke, upload_table


def visit_every_page(app_page):
    for page_id, title in PAGES.items():
        if page_id in TOPICS:
            app_page.change_scene(lambda title=title: app_page.navigate_to_page(title))
            app_page.wait_until_idle()
            yield page_id


def test_drawing_survives_reload_download_and_navigation(app_page):
    page = app_page.page
    app_page.open_link("/data")
    app_page.click_and_wait("Empty plane")
    draw_stroke(app_page, (0.1, 0.2), (0.7, 0.9))
    expect(app_page.player).to_contain_text("at least two classes")
    page.get_by_role("button", name="B", exact=True).click()
    draw_stroke(app_page, (0.3, 0.1), (0.9, 0.8))
    drawn_scene_id = app_page.player.get_attribute("data-scene")
    for tool in ("Spray", "Erase"):
        page.get_by_role("button", name=tool).click()
        draw_stroke(app_page, (0.4, 0.5), (0.6, 0.5))
    app_page.change_scene(page.get_by_role("button", name="Clear").click)
    for _ in range(3):
        page.get_by_role("button", name="Undo").click()
    expect(app_page.player).to_have_attribute("data-scene", drawn_scene_id)

    app_page.wait_until_idle()
    page.reload()
    expect(app_page.player).to_have_attribute("data-scene", drawn_scene_id, timeout=30_000)
    points_csv = app_page.download_file("The points").path().read_text("utf-8")
    page.keyboard.press("Escape")
    for page_id in visit_every_page(app_page):
        assert "drawing=1.blank." in page.url or page_id in ("voting", "features")  # These use no drawing.

    app_page.change_scene(lambda: upload_table(app_page, points_csv))
    expect(page.get_by_test_id("stSidebar")).to_contain_text(
        f"{len(points_csv.splitlines()) - 1} usable rows"
    )


def test_outlier_added_in_playground_survives_dataset_change(app_page):
    app_page.open_link("/?method=tree")
    app_page.page.get_by_role("button", name="Draw", exact=True).click()
    app_page.change_scene(lambda: app_page.page.mouse.click(*app_page.get_pixel("main", 0.9, 0.1)))
    app_page.select_dataset("Circles")
    expect(app_page.page.get_by_test_id("caption")).to_contain_text("of 300")
    app_page.change_scene(lambda: app_page.page.mouse.click(*app_page.get_pixel("main", 0.9, 0.1)))
    app_page.select_dataset("Moons")
    expect(app_page.page.get_by_test_id("caption")).to_contain_text("of 301")


def test_upload_works_on_every_page_is_escaped_and_stays_private(app_page, create_app_page):
    page = app_page.page
    app_page.open_link("/data")
    app_page.change_scene(lambda: upload_table(app_page, MESSY_TABLE))
    expect(page.get_by_test_id("stSidebar")).to_contain_text("90 usable rows. 1 left out")
    assert page.get_by_test_id("preview").locator("th").all_inner_texts() == MESSY_COLUMN_NAMES
    for text in (MESSY_COLUMN_NAMES[0], MESSY_COLUMN_NAMES[1], "<b>up</b>", ":red[down]"):
        expect(app_page.player).to_contain_text(text)

    scene_id = app_page.player.get_attribute("data-scene")
    upload_table(app_page, "a,b,kind\n1,2,x\n3,oops,y\n5,6,x\n7,8,y\n9,1,x\n")
    expect(page.get_by_role("alert")).to_contain_text("oops")
    assert app_page.player.get_attribute("data-scene") == scene_id

    for page_id in visit_every_page(app_page):
        assert "dataset=upload" in page.url or page_id in ("voting", "features")  # These use no drawing.
        assert page.locator("img[src=x], a[href*='c.invalid']").count() == 0
    page.get_by_role("button", name="Share this view").click()
    expect(page.get_by_test_id("share")).to_contain_text("cannot carry your uploaded file")

    other_page = create_app_page()
    other_page.open_link(page.url.removeprefix(app_page.url))
    expect(other_page.page.get_by_role("alert").first).to_contain_text("uploaded file")
    expect(other_page.player).to_contain_text("Moons")


def test_large_upload_is_sampled_and_not_written_to_disk(app_page, server):
    app_page.open_link("/data")
    rows = "\n".join(f"{i % 997}.25,{i % 991}.5,{'ab'[i % 2]}" for i in range(150_000))
    initial_write_bytes = psutil.Process(server.pid).io_counters().write_bytes
    app_page.change_scene(lambda: upload_table(app_page, f"u,v,kind\n{rows}"))
    expect(app_page.page.get_by_test_id("stSidebar")).to_contain_text("seeded sample of 5,000")
    assert psutil.Process(server.pid).io_counters().write_bytes - initial_write_bytes < len(rows) / 2


def test_pasted_table_and_real_dataset_label_axes(app_page):
    page = app_page.page
    app_page.open_link("/data")
    app_page.click_and_wait("Iris")
    app_page.select_option("x2", "sepal width (cm)")
    expect(app_page.player).to_contain_text("sepal width (cm)")
    expect(page.get_by_test_id("stSidebar")).to_contain_text("Fisher")
    page.get_by_text("Or paste a table").click()
    page.locator("textarea").fill(
        "dose (mg)\tresponse\n" + "\n".join(f"{i / 2}\t{i * i / 8}" for i in range(20))
    )
    app_page.click_and_wait("Read it")
    expect(app_page.player).to_contain_text("dose (mg)")
    expect(app_page.page.locator("[data-area=main] .ep-legend")).to_contain_text("model")


def test_preview_shows_skipped_rows_and_types_and_accepts_overrides(app_page):
    page = app_page.page
    app_page.open_link("/data")
    app_page.change_scene(lambda: upload_table(app_page, MESSY_TABLE))
    expect(page.get_by_test_id("skipped")).to_contain_text("Measurements")
    expect(page.get_by_test_id("preview").locator("tr").nth(1)).to_have_text(r"number number category")
    expect(page.get_by_role("combobox", name="Separator")).to_contain_text("Automatic: semicolon")

    page.get_by_label("Also skip these rows").fill("4, 10-18")
    app_page.change_scene(lambda: page.keyboard.press("Enter"))
    expect(page.get_by_test_id("stSidebar")).to_contain_text("80 usable rows")

    page.get_by_role("combobox", name="Separator").select_option(label="tab")
    expect(page.get_by_role("alert")).to_be_visible()
    expect(page.get_by_test_id("stSidebar")).to_contain_text("80 usable rows")
    app_page.click_and_wait("Reset all choices")
    expect(page.get_by_test_id("stSidebar")).to_contain_text("90 usable rows")


def test_ambiguous_table_offers_both_interpretations(app_page):
    app_page.open_link("/data")
    upload_table(app_page, "km;hours;kind\n12.500;3;a\n980;2;b\n1.200;5;a\n760;1;b\n")
    interpretations = app_page.page.locator("[data-table=attempt] .buttons button")
    expect(interpretations).to_have_count(2)
    app_page.change_scene(interpretations.filter(has_text="12500").click)
    assert "12500" in app_page.download_file("The points").path().read_text("utf-8")


def test_invalid_or_oversized_file_shows_error_and_keeps_current_table_menus(app_page):
    page = app_page.page
    app_page.open_link("/data")
    app_page.change_scene(lambda: upload_table(app_page, MESSY_TABLE))
    for text, error_message in [("x" * 11_000_000, "the limit is 10 MB"), ("only\nwords\nhere\n", "column")]:
        upload_table(app_page, text)
        expect(page.get_by_role("alert")).to_contain_text(error_message)
        expect(page.locator("[data-table=in-use]").get_by_role("combobox", name="Target")).to_be_visible()
