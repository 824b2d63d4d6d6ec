"""Pages that work with no server: the download with sliders, and the course site."""

import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from ensemble_ui.export.site import write_site


def read_caption(app_page):
    return app_page.page.get_by_test_id("caption").inner_text()


def test_offline_file_sliders_match_app(app_page, create_app_page, tmp_path):
    page = app_page.page
    app_page.open_link("/?dataset=circles&method=random-forest&rounds=4&depth=1&round=3")
    page.get_by_role("button", name="Download", exact=True).click()
    page.get_by_role("button", name="Player with working sliders").click()
    dialog = page.get_by_test_id("download")
    for label in ("depth", "Features"):
        dialog.get_by_role("checkbox", name=label).check()
    expect(dialog.get_by_role("checkbox", name="Rotation")).to_be_disabled()
    app_page.download_file("Build the file").save_as(tmp_path / "view.html")
    expect(dialog).to_contain_text(f"{(tmp_path / 'view.html').stat().st_size / 1e6:.1f} MB")
    page.keyboard.press("Escape")

    offline_page = create_app_page(tmp_path.as_uri(), offline=True)
    offline_page.open_link("/view.html")
    assert offline_page.page.locator("h1").inner_text() == page.locator("#headline").inner_text()
    assert offline_page.page.locator("#explanation").inner_text() == page.locator("#explanation").inner_text()
    expect(offline_page.page.locator("#fixed")).to_contain_text("Circles")
    initial_caption = read_caption(offline_page)
    for window in (app_page, offline_page):
        window.step_slider("depth")
    assert initial_caption != read_caption(offline_page) == read_caption(app_page)
    offline_page.page.wait_for_url("**/view.html?depth=2*")
    offline_page.page.reload()
    expect(offline_page.page.get_by_test_id("caption")).to_have_text(read_caption(app_page))
    assert offline_page.read_player_state("round") == 3


@pytest.fixture(scope="module")
def site_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("host") / "my course" / "ensembles"
    list(write_site(directory, ["adaboost"]))
    return directory


@pytest.fixture
def site_url(site_directory):
    handler = partial(SimpleHTTPRequestHandler, directory=site_directory.parents[1])
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as file_server:
        threading.Thread(target=file_server.serve_forever).start()
        yield f"http://127.0.0.1:{file_server.server_port}/my%20course/ensembles"
        file_server.shutdown()


def test_site_works_from_file_url_on_phone(site_directory, create_app_page):
    app_page = create_app_page(site_directory.as_uri(), offline=True, viewport={"width": 390, "height": 844})
    page = app_page.page
    page.goto(f"{app_page.url}/index.html")
    page.get_by_role("link", name="Start here").click()
    expect(app_page.player).to_have_attribute("data-round", "1")
    expect(page.locator(".control-slider input")).to_be_in_viewport()
    app_page.change_scene(lambda: page.locator(".control-slider input").click())
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    page.get_by_role("link", name="All examples").click()
    expect(page.locator(".presets a")).to_have_count(len(list(site_directory.glob("adaboost/*.html"))))


def test_site_works_under_path_prefix_and_embed_code_preserves_view(site_url, create_app_page):
    app_page = create_app_page(site_url, viewport={"width": 1366, "height": 625})
    page = app_page.page
    app_page.open_link("/adaboost/")
    expect(page.get_by_label("Play", exact=True)).to_be_in_viewport(ratio=1)
    page.keyboard.press("]")
    app_page.step_slider("depth")
    expected = read_caption(app_page)
    page.get_by_role("button", name="Share").click()
    embed_code = page.get_by_role("textbox", name="Embed code").input_value()
    page.goto(f"{site_url}/index.html")
    page.set_content(embed_code)
    expect(page.frame_locator("iframe").get_by_test_id("caption")).to_have_text(expected, use_inner_text=True)
