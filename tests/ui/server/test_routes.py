"""The routes, called as the browser calls them."""

import gc
import json
import weakref

import pytest
from starlette.applications import Starlette
from starlette.testclient import TestClient

from ensemble_ui.server.routes import create_routes
from ensemble_ui.topics.data.upload import UPLOADS

TABLE = "secret-column,v,kind\n" + "".join(f"{i % 7},{i % 11},{'ab'[i % 7 > 3]}\n" for i in range(50))
OWNER_TOKEN, OTHER_TOKEN = "m" * 32, "t" * 32


@pytest.fixture(scope="module")
def client():
    with TestClient(Starlette(routes=create_routes())) as test_client:
        yield test_client


def request_view(client, /, page="playground", link=(), **fields):
    for _ in range(300):
        content = client.post("/api/view", json={"page": page, "link": dict(link), **fields}).content
        reply = json.loads(content[4 : 4 + int.from_bytes(content[:4], "little")])
        if reply["ahead"] is None:
            return reply
    pytest.fail("The scene was still queued after 300 requests.")


def send_table(client, token, text=TABLE, method="POST"):
    header = json.dumps({"token": token, "name": "mine.csv"})
    return client.request(method, "/api/table", content=text, headers={"X-Table": header})


def test_view_route_validates_parameters_like_a_link(client):
    reply = request_view(client, link={"points": "5001", "rounds": "1e9", "colour": "<b>"}, is_arrival=True)
    assert reply["scene"] == request_view(client)["scene"]
    assert reply["regions"]["notices"].count("role=") == 3


def test_full_link_gives_same_view_and_lists_only_non_default_keys(client):
    first_reply = request_view(client, link={"method": "adaboost", "rounds": "30", "rate": "1"})
    assert first_reply["non_default_keys"] == ["method", "rounds"]
    assert request_view(client, link=first_reply["link"], is_arrival=True) == first_reply


@pytest.mark.parametrize(
    ("body", "status"),
    [
        ({"page": "elsewhere"}, 404),
        ({"page": "playground", "link": {"noise": [1]}}, 400),
        ({"page": "playground", "drawing": {"base": "a.b", "strokes": []}}, 400),
        ({"page": "playground", "link": {"noise": "1" * 700_000}}, 413),
        ([], 400),
    ],
)
def test_malformed_request_is_rejected_with_a_message(client, body, status):
    response = client.post("/api/view", json=body)
    assert (response.status_code, response.text.endswith(".")) == (status, True)


def test_strokes_with_unknown_tools_are_ignored(client):
    strokes = [{"tool": tool, "points": [[0.5, 0.5]]} for tool in (99, -1, "paint", "move")]
    assert "drawing" not in request_view(client, drawing={"base": "moons", "strokes": strokes})["link"]


def test_upload_requires_its_token_and_can_be_removed(client):
    assert json.loads(send_table(client, OWNER_TOKEN).text.splitlines()[-1])["usable"]
    link = {"dataset": "upload"}
    assert "secret-column" in str(request_view(client, "data", link, table=OWNER_TOKEN))
    assert request_view(client, "data", link, table=OTHER_TOKEN)["needs_table"]
    reply_without_token = request_view(client, "data", link)
    assert reply_without_token["link"]["dataset"] == "moons"
    assert "secret-column" not in str(reply_without_token)
    request = {"page": "data", "link": link, "table": OTHER_TOKEN}
    assert client.post("/api/download/points.csv", json=request).status_code == 409

    send_table(client, OWNER_TOKEN, "", "DELETE")
    assert OWNER_TOKEN not in UPLOADS


def test_file_over_size_limit_is_rejected(client):
    assert send_table(client, OWNER_TOKEN, "x" * 11_000_000).status_code == 413


def test_reply_contains_only_changed_progress_entries(client):
    link = {"lesson": "adaboost", "step": "alpha"}
    progress = {
        "seed": "7",
        "voting/other": '{"done": true, "right": true, "tries": 1, "hints": 0, "answer": ""}',
    }
    assert request_view(client, "workshop", link, progress=progress)["progress"].keys() == {"place"}
    reply = client.post(
        "/api/exercise", json={"link": link, "progress": progress, "action": {"type": "hint"}}
    )
    assert reply.json()["progress"].keys() == {"adaboost/alpha"}


@pytest.mark.parametrize(
    "link", [{"lesson": "deleted", "step": "alpha"}, {"lesson": "adaboost", "step": "deleted"}, {}]
)
def test_answer_to_a_missing_exercise_is_rejected(client, link):
    response = client.post("/api/exercise", json={"link": link, "action": {"type": "answer", "text": "1"}})
    assert (response.status_code, "no longer exists" in response.text) == (422, True)


def test_link_to_an_upload_shows_no_other_table(client):
    table_id = json.loads(send_table(client, "n" * 32).text.splitlines()[-1])["id"]
    matching, mismatched, unnamed = (
        request_view(client, link={"dataset": "upload", **link}, table="n" * 32, is_arrival=True)
        for link in ({"table": table_id}, {"table": "0" * 8}, {})
    )
    assert (matching["link"]["table"], matching["regions"]["notices"].strip()) == (table_id, "")
    assert mismatched["link"]["dataset"] == "moons" and "uploaded file" in mismatched["regions"]["notices"]
    assert unnamed["link"] == matching["link"] and "mine.csv" in unnamed["regions"]["notices"]


def test_removed_upload_is_garbage_collected(client):
    send_table(client, "r" * 32, TABLE + "3,3,a\n")
    upload_reference = weakref.ref(UPLOADS["r" * 32].upload)
    for page in ("data", "features"):
        assert request_view(client, page, {"dataset": "upload", "rounds": "3"}, table="r" * 32, client=page)[
            "scene"
        ]
    send_table(client, "r" * 32, "", "DELETE")
    gc.collect()
    assert upload_reference() is None


def test_streamlit_embed_parameters_give_no_notice(client):
    reply = request_view(client, link={"embed": "true", "embed_options": "dark_theme"}, is_arrival=True)
    assert not reply["regions"]["notices"].strip()


def test_playground_path_redirects_to_root(client):
    response = client.get("/playground?rounds=3", follow_redirects=False)
    assert response.headers["location"] == "./?rounds=3"
