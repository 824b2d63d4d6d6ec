"""The HTML download and the animation, through their routes."""

import io
import json
import re
from base64 import b64decode

import pytest
from PIL import Image
from starlette.applications import Starlette
from starlette.testclient import TestClient

from ensemble_ui.export import offline
from ensemble_ui.export.offline import OfflineView
from ensemble_ui.export.page import measure_empty_page_bytes, render_offline_page
from ensemble_ui.export.sliders import MAX_STOPS, REDUCED_MAX_STOPS, get_sliders, select_sliders
from ensemble_ui.jobs.queue import QUEUE, JobQueue, Priority
from ensemble_ui.jobs.scenes import SceneRequest, build_packed_scene
from ensemble_ui.server.routes import create_routes
from ensemble_ui.settings.form import Form, UserFacingError
from ensemble_ui.topics import TOPICS

SMALL_PARAMS = {"points": "30", "rounds": "3"}


@pytest.fixture(scope="module")
def client():
    with TestClient(Starlette(routes=create_routes())) as test_client:
        yield test_client


def download_offline_page(client, page, link, *sliders, **extra_fields):
    reply = client.post(
        "/api/offline", params={"slider": sliders}, json={"page": page, "link": link, **extra_fields}
    )
    return [json.loads(line) for line in reply.text.splitlines()]


def parse_contents(html):
    return json.loads(re.search(r'id="contents">(.*?)</script>', html)[1])


def build_form(page, link):
    TOPICS[page].build_view(form := Form(link))
    return form


@pytest.mark.parametrize("page", TOPICS)
def test_slider_stops_are_valid_and_include_endpoints_and_current_value(page):
    for tab in TOPICS[page].tabs:
        form = build_form(page, {"view": tab, "noise": "0.37"})
        for key, slider in get_sliders(form).items():
            for max_stops in (REDUCED_MAX_STOPS, MAX_STOPS):
                stops = select_sliders(form, [key], max_stops)[0].setting.stops
                endpoints = slider.setting.stops or (slider.setting.low, slider.setting.high)
                assert {slider.value, endpoints[0], endpoints[-1]} <= set(stops)
                assert len(stops) <= max_stops
                assert [
                    slider.setting.parse_value(slider.setting.format_value(stop)) for stop in stops
                ] == list(stops)


def test_slider_stops_are_round_numbers_aligned_to_step():
    (rounds,) = select_sliders(build_form("adaboost", {"rounds": "7"}), ["rounds"])
    assert rounds.setting.stops == (1, 7, *range(50, 501, 50))
    (voters,) = select_sliders(build_form("voting", {}), ["voters"])
    assert all(count % 2 for count in voters.setting.stops)


def test_offline_scenes_match_app_and_progress_reports_file_size(client):
    *progress_lines, last_line = download_offline_page(
        client, "adaboost", SMALL_PARAMS | {"round": "2"}, "depth"
    )
    contents = parse_contents(last_line["html"])
    assert [line["done"] for line in progress_lines] == list(range(1, len(contents["table"]) + 1))
    assert last_line["bytes"] == pytest.approx(len(last_line["html"].encode()), rel=0.05)
    assert (contents["sliders"], contents["position"]) == ([["depth", "1"]], {"round": "2"})
    for depth, entry in contents["table"].items():
        expected_scene = build_packed_scene(
            SceneRequest.from_form("adaboost", build_form("adaboost", SMALL_PARAMS | {"depth": depth}))
        )
        assert b64decode(contents["scenes"][entry["scene"]]) == expected_scene.content


def test_size_limit_omits_most_distant_values(monkeypatch):
    limit = measure_empty_page_bytes() + 200_000
    monkeypatch.setattr(offline, "MAX_FILE_BYTES", limit)
    monkeypatch.setattr(offline, "RESERVED_BYTES", 150_000)
    view = OfflineView("adaboost", SMALL_PARAMS | {"noise": "0.5"}, ["noise"])
    contents = view.build_contents(build_packed_scene)
    distances = {entry.scene is None: abs(float(noise) - 0.5) for noise, entry in contents.table.items()}
    assert distances[False] < distances[True] == 0.5
    assert "left out" in contents.table["1"].error_message
    assert len(render_offline_page(contents).encode()) <= limit


def test_scene_error_is_stored_unless_it_is_for_initial_values():
    def build_small_scenes_only(request):
        if int(request.settings.params["points"]) > 30:
            raise UserFacingError("Too slow.")
        return build_packed_scene(request)

    table = OfflineView("adaboost", SMALL_PARAMS, ["points"]).build_contents(build_small_scenes_only).table
    assert (table["30"].scene, table["5000"].error_message) == (0, "Too slow.")
    with pytest.raises(UserFacingError):
        OfflineView("adaboost", {}, ["points"]).build_contents(build_small_scenes_only)


def test_download_waits_for_spare_capacity_and_uses_preview_priority(client, monkeypatch):
    events, capacity_states, submit_job = [], iter([False, False]), QUEUE.submit_job
    has_spare_capacity = property(lambda _: events.append(next(capacity_states, True)) or events[-1])
    monkeypatch.setattr(JobQueue, "has_spare_capacity", has_spare_capacity)
    monkeypatch.setattr(
        QUEUE, "submit_job", lambda *arguments: events.append(arguments[2].name) or submit_job(*arguments)
    )
    assert "html" in download_offline_page(client, "adaboost", SMALL_PARAMS)[-1]
    assert events[:4] == [False, False, True, Priority.PREVIEW.name]


def test_upload_name_is_html_escaped(client):
    name, token = "</script><img src=x onerror=alert(1)>.csv", "o" * 32
    table = "u,v,kind\n" + "".join(f"{i % 7},{i % 11},{'ab'[i % 7 > 3]}\n" for i in range(50))
    client.post("/api/table", content=table, headers={"X-Table": json.dumps({"token": token, "name": name})})
    html = download_offline_page(client, "adaboost", {"dataset": "upload", "show": name}, table=token)[-1][
        "html"
    ]
    assert "<img src=x" not in html
    assert "&lt;img src=x" in parse_contents(html)["table"][""]["regions"]["settings"]


def test_unknown_slider_returns_422(client):
    reply = client.post("/api/offline?slider=colour", json={"page": "adaboost"})
    assert (reply.status_code, "no slider “colour”" in reply.text) == (422, True)


def post_animation(client, images):
    frames = json.dumps({"lengths": list(map(len, images)), "milliseconds": 200})
    return client.post("/api/animation", content=b"".join(images), headers={"X-Frames": frames})


def encode_png(colour, size=8):
    Image.new("RGB", (size, size), colour).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def test_animation_preserves_colours_and_pauses_on_last_frame(client):
    colours = [(255, 255, 255), (243, 245, 249), (109, 63, 209)]
    animation = Image.open(
        io.BytesIO(post_animation(client, [encode_png(colour) for colour in colours]).content)
    )
    for index, duration in enumerate([200, 200, 2500]):
        animation.seek(index)
        assert (animation.convert("RGB").getpixel((0, 0)), animation.info["duration"]) == (
            colours[index],
            duration,
        )


@pytest.mark.parametrize("invalid_frame", [b"no picture", encode_png("red", 1000)], ids=["text", "large"])
def test_invalid_frame_returns_422(client, invalid_frame):
    reply = post_animation(client, [encode_png("red"), invalid_frame])
    assert (reply.status_code, "must be a PNG" in reply.text) == (422, True)
