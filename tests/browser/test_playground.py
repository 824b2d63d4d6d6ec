from urllib.parse import parse_qsl

import numpy as np
import psutil
import pytest
from playwright.sync_api import expect

from benchmarks import driver
from ensemble_ui.player.palette import CLASS_COLORS
from ensemble_ui.plots.fitting import fit_estimator
from ensemble_ui.plots.prediction_surface import build_grid
from ensemble_ui.settings.methods import METHODS
from ensemble_ui.topics import TOPICS

TOPIC = TOPICS["playground"]

READ_PIXELS_SCRIPT = """(gridSize) => {
  const canvas = document.querySelector("[data-area=main] .ep-sheet");
  const toPixel = (index, size) => Math.floor(((index + 0.5) / gridSize) * size);
  const readPixel = (x, y) => [...canvas.getContext("2d").getImageData(x, y, 1, 1).data];
  return Array.from({ length: gridSize * gridSize }, (_, i) => {
    const [column, row] = [i % gridSize, gridSize - 1 - Math.floor(i / gridSize)];
    return readPixel(toPixel(column, canvas.width), toPixel(row, canvas.height));
  });
}"""


def test_deep_link_to_cold_server_plays_scrubs_and_switches_methods(create_app_page):
    with driver.run_server() as cold_server:
        app_page = create_app_page(cold_server.url)
        page = app_page.page
        app_page.open_link("/adaboost?dataset=circles&rounds=40&round=3")
        expect(app_page.player).to_have_attribute("data-round", "3")
        app_page.change_scene(lambda: app_page.navigate_to_page("Playground"))
        expect(app_page.player).to_contain_text("Random forest · Circles")
        listening_addresses = [
            connection.laddr.ip
            for connection in psutil.Process(cold_server.pid).net_connections()
            if connection.status == "LISTEN"
        ]
        assert listening_addresses == ["127.0.0.1"]

        page.locator(".ep-scrubber").fill("3")
        for method in METHODS.values():
            app_page.select_option("method", method.title)
            expect(app_page.player).to_contain_text(f"{method.title} · Circles")
            assert app_page.read_player_state("frame") == min(3, app_page.read_player_state("frames"))
        app_page.select_option("method", "AdaBoost")
        page.get_by_label("Play", exact=True).click()
        expect(app_page.player).to_have_attribute("data-frame", "100", timeout=30_000)


def test_autoplay_runs_once_and_playback_makes_no_requests(create_app_page):
    app_page, api_requests = create_app_page(reduced_motion="no-preference"), []
    app_page.page.on("request", lambda request: "/api/" in request.url and api_requests.append(request))
    app_page.open_link("/?rounds=60")
    initial_request_count = len(api_requests)
    assert app_page.read_player_state("frame") < 60
    expect(app_page.player).to_have_attribute("data-frame", "60", timeout=30_000)
    expect(app_page.page.get_by_label("Play", exact=True)).to_be_visible()
    app_page.page.locator(".ep-film").hover(position={"x": 300, "y": 20})
    expect(app_page.page.locator("[data-area=main] .ep-title")).to_contain_text("alone")
    app_page.page.mouse.click(*app_page.get_pixel("errors", 0.5, 0.5))
    assert app_page.read_player_state("frame") in (30, 31)
    assert len(api_requests) == initial_request_count > 0


def test_keys_step_frames_after_slider_use_and_link_reproduces_scene(app_page, create_app_page):
    page = app_page.page
    app_page.open_link("/?method=gradient-boosting")
    assert app_page.read_player_state("frame") == 100
    app_page.step_slider("noise")
    app_page.get_control("noise").get_by_role("slider").blur()
    for key, frame in [("Home", 1), ("PageDown", 2), ("End", 100), ("PageUp", 99)]:
        page.keyboard.press(key)
        assert app_page.read_player_state("frame") == frame
    app_page.step_slider("depth")
    page.wait_for_url("**depth=4**round=99")
    assert app_page.query_params["noise"] == "0.26"

    other_page = create_app_page()
    other_page.open_link(page.url.removeprefix(app_page.url))
    assert other_page.read_player_state("frame") == 99
    assert other_page.player.get_attribute("data-scene") == app_page.player.get_attribute("data-scene")

    app_page.change_scene(page.go_back)
    assert app_page.query_params["depth"] == "3"
    scene_id = app_page.player.get_attribute("data-scene")
    app_page.change_scene(lambda: app_page.navigate_to_page("Bagging"))
    page.go_back()
    expect(app_page.player).to_have_attribute("data-scene", scene_id)


def test_invalid_params_fall_back_with_escaped_notices(app_page):
    app_page.open_link("/?noise=7&method=<img src=x>**b**&round=0&colour=red")
    notices = " ".join(app_page.page.get_by_role("alert").all_inner_texts())
    for expected_text in ("noise = “7”", "method = “<img src=x>**b**”", "round = “0”", "no setting “colour”"):
        assert expected_text in notices
    expect(app_page.player).to_contain_text("Random forest · Moons")


def test_thumbnail_click_selects_round_and_shows_rules(app_page):
    app_page.open_link("/?dataset=li-hang-8-1&method=adaboost&rounds=3")
    app_page.page.locator(".ep-film").click(position={"x": 75, "y": 20})
    expect(app_page.page.get_by_test_id("detail")).to_contain_text("x ≤ 8.5")
    assert app_page.read_player_state("frame") == 2


@pytest.mark.parametrize(
    "link",
    [
        "dataset=moons&method=random-forest",
        "dataset=blobs&method=extra-trees",
        "dataset=circles&method=adaboost",
        "dataset=blobs&method=gradient-boosting",
        "dataset=spirals&method=gradient-boosting",
        "dataset=blobs&method=bagging&member=linear&rounds=10",
    ],
)
def test_painted_color_matches_predicted_class(app_page, link):
    app_page.open_link(f"/?{link}&round=10")
    app_page.page.keyboard.press("PageUp")
    view = TOPIC.build_view_from_params(dict(parse_qsl(link)))
    predicted = list(
        fit_estimator(view.build_scene.keywords["model"], view.data).staged_predict(build_grid(view.data, 16))
    )[8]
    inverted_pixels = 255 - np.array(app_page.page.evaluate(READ_PIXELS_SCRIPT, 16))[:, :3]
    inverted_class_colors = 255 - np.array([list(bytes.fromhex(light[1:])) for light, _ in CLASS_COLORS[:3]])
    cosine_similarity = (
        inverted_pixels
        @ inverted_class_colors.T
        / np.outer(np.linalg.norm(inverted_pixels, axis=1), np.linalg.norm(inverted_class_colors, axis=1))
    )
    # The regions are pale tints. The markers are strong colours, and the boundary is grey.
    is_region = (cosine_similarity.max(axis=1) > 0.998) & (inverted_pixels.max(axis=1) < 110)
    assert is_region.mean() > 0.75
    assert (cosine_similarity.argmax(axis=1) == predicted)[is_region].mean() > 0.99


def test_member_no_better_than_chance_shows_error(app_page):
    xor_drawing = "1.blank.AAACQAQAwAwAAQACQAwAwAQA"
    app_page.page.goto(f"{app_page.url}/?dataset=blank&method=adaboost&drawing={xor_drawing}")
    expect(app_page.page.get_by_role("alert")).to_contain_text("no better than chance", timeout=30_000)


def test_slow_job_shows_progress_over_previous_scene(app_page):
    app_page.open_link("/?method=adaboost&dataset=saddle&points=5000&rounds=500&seed=77")
    app_page.get_control("method").get_by_role("combobox").select_option(label="Extra trees")
    expect(app_page.page.get_by_text("Fitting…")).to_be_in_viewport()
    expect(app_page.player).to_contain_text("AdaBoost")
    expect(app_page.player).to_contain_text("Extra trees")
    expect(app_page.page.get_by_text("Fitting…")).to_be_hidden()


def test_job_over_limit_is_stopped_and_controls_stay_usable(app_page):
    app_page.page.goto(
        f"{app_page.url}/?method=bagging&member=neighbours&neighbours=50&points=5000&rounds=500"
    )
    expect(app_page.page.get_by_role("alert")).to_contain_text("Lower one of these settings", timeout=120_000)
    app_page.select_option("member", "Stump")
