import csv

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from benchmarks import driver
from ensemble_core import AdaBoostClassifier
from ensemble_core.data import make_dataset
from ensemble_ui import show


def test_exported_page_plays_without_server(create_app_page, tmp_path):
    with driver.run_server() as server:
        app_page = create_app_page(server.url)
        app_page.open_link("/adaboost?dataset=li-hang-8-1&rounds=3")
        app_page.download_file("Player that works offline").save_as(tmp_path / "view.html")
        rows = list(
            csv.DictReader(
                app_page.download_file("Figures by round").path().read_text("utf-8-sig").splitlines()
            )
        )
        script = app_page.download_file("Script that").path().read_text("utf-8")
        app_page.page.goto("about:blank")
    assert [round(float(row["alpha"]), 6) for row in rows] == [0.423649, 0.649641, 0.752039]
    assert "textbook_dataset('li-hang-8-1')" in script

    offline_page = create_app_page(tmp_path.as_uri(), offline=True)
    offline_page.open_link("/view.html")
    for _ in range(2):
        offline_page.page.keyboard.press("PageDown")
    expect(offline_page.page.get_by_test_id("caption")).to_contain_text("0.4236")
    offline_page.page.get_by_label("Speed").select_option("15")
    offline_page.page.keyboard.press("Escape")
    offline_page.page.get_by_label("Play", exact=True).click()
    expect(offline_page.player).to_have_attribute("data-round", "3")
    offline_page.page.emulate_media(color_scheme="dark")
    expect(offline_page.player).to_have_css("color-scheme", "dark")


def test_scene_downloads_as_png(app_page):
    app_page.open_link("/?method=tree&depth=2")
    pixels = np.asarray(
        Image.open(app_page.download_file("Save the picture as PNG").path()).convert("RGB")
    ).astype(int)
    blueness = pixels[..., 2] - pixels[..., 0]
    assert pixels.shape[1] > 1800
    assert (blueness > 40).mean() > 0.05
    assert (blueness < -40).mean() > 0.05


@pytest.mark.parametrize("label", ["Draw", "Log scale"])
def test_png_excludes_buttons(app_page, label):
    app_page.open_link("/?rounds=5")
    button_box = app_page.page.get_by_role("button", name=label, exact=True).bounding_box()
    screen_box = app_page.page.locator(".ep-screen").bounding_box()
    left, top = (2 * (button_box[axis] - screen_box[axis] + 12) for axis in "xy")
    image = Image.open(app_page.download_file("Save the picture as PNG").path()).convert("L")
    assert image.crop(
        (left, top, left + 2 * button_box["width"], top + 2 * button_box["height"])
    ).getextrema() == (
        255,
        255,
    )


def test_gif_download_preserves_current_round(app_page):
    app_page.open_link("/?method=adaboost&rounds=6&round=2")
    animation = Image.open(app_page.download_file("Animation for slides").path())
    assert (animation.format, animation.n_frames, app_page.read_player_state("round")) == ("GIF", 6, 2)


def test_png_on_phone_contains_main_plot(create_app_page):
    app_page = create_app_page(viewport={"width": 390, "height": 844})
    app_page.open_link("/adaboost")
    image = Image.open(app_page.download_file("Save the picture as PNG").path()).convert("RGB")
    pixels = np.asarray(image).astype(int)
    assert min(image.size) > 700
    assert (pixels[..., 2] - pixels[..., 0] > 20).mean() > 0.1


def test_share_dialog_preserves_round_and_shows_qr_code(app_page):
    page = app_page.page
    app_page.open_link("/bagging?dataset=spirals")
    page.keyboard.press("]")
    page.get_by_role("button", name="Share this view").click()
    link = page.get_by_role("textbox", name="Link").input_value()
    assert link.startswith(f"{app_page.url}/bagging?dataset=spirals")
    assert f"round={app_page.read_player_state('round')}" in link
    page.wait_for_function("document.querySelector('.share img').naturalWidth > 0")
    embed_code, round_number = (
        page.get_by_role("textbox", name="Embed code").input_value(),
        app_page.read_player_state("round"),
    )
    page.goto(f"{app_page.url}/_stcore/health")
    page.set_content(embed_code)
    expect(page.frame_locator("iframe").get_by_test_id("player")).to_have_attribute(
        "data-round", str(round_number)
    )


def test_presenter_view_fills_viewport_with_larger_font(app_page):
    page = app_page.page
    app_page.open_link()
    font_size_script = "(node) => parseFloat(getComputedStyle(node).fontSize)"
    default_font_size = app_page.player.evaluate(font_size_script)
    page.keyboard.press("p")
    assert app_page.player.bounding_box() == {"x": 0, "y": 0, "width": 1366, "height": 768}
    assert app_page.player.evaluate(font_size_script) > 1.2 * default_font_size
    page.keyboard.press("?")
    expect(page.get_by_test_id("detail")).to_contain_text("Play or pause")
    page.keyboard.press("Escape")
    page.keyboard.press("Escape")
    assert app_page.player.bounding_box()["x"] > 200


def test_notebook_iframe_plays_fitted_model(app_page):
    data = make_dataset("moons")
    labels = np.array(["cat", "dog"])[data.y]
    model = AdaBoostClassifier(n_estimators=12).fit(data.X, labels)
    app_page.page.set_content(show(model, data.X, labels)._repr_html_())
    player = app_page.page.frame_locator("iframe").get_by_test_id("player")
    expect(player).to_have_attribute("data-frame", "12", timeout=30_000)
    expect(player).to_contain_text(f"{(model.predict(data.X) != labels).sum()} of 300 training points")
    expect(player).to_contain_text("dog")
