import json
import re
import secrets
from dataclasses import dataclass, field

import pytest
from starlette.applications import Starlette
from starlette.testclient import TestClient

from ensemble_ui.classroom import access, joining, store
from ensemble_ui.server.routes import create_routes

INSTRUCTOR_KEY = "a key for the tests"


@dataclass
class Browser:
    """Calls the HTTP routes as the browser script does."""

    client: TestClient
    credentials: dict = field(default_factory=lambda: {"token": secrets.token_hex(16)})

    def send_command(self, command, **values):
        return self.client.post(f"/api/class/{command}", json={"member": self.credentials, **values})

    def run_command(self, command, **values):
        response = self.send_command(command, **values)
        assert response.status_code == 200, response.text
        return response.json()

    def expect_rejection(self, command, **values):
        response = self.send_command(command, **values)
        assert response.status_code == 422, response.text
        return response.text

    def post_request(self, route, page, link, **extra_fields):
        return self.client.post(
            f"/api/{route}", json={"page": page, "link": link, "member": self.credentials, **extra_fields}
        )

    def fetch_view(self, page="class", extra_fields=(), **link):
        for _ in range(300):
            content = self.post_request("view", page, link, **dict(extra_fields)).content
            reply = json.loads(content[4 : 4 + int.from_bytes(content[:4], "little")])
            if reply["ahead"] is None:
                return reply | {"html": "".join(reply["regions"].values())}
        pytest.fail("The scene was still queued after 300 requests.")

    def submit_action(self, exercise, type="answer", text="", id="", **extra_fields):
        lesson, step = exercise.split("/")
        link, action = {"lesson": lesson, "step": step}, {"type": type, "text": text, "id": id}
        response = self.post_request("exercise", "workshop", link, action=action, **extra_fields)
        assert response.status_code == 200, response.text
        outcome = response.json()
        reply = self.fetch_view("workshop", {"feedback": outcome["feedback"], **extra_fields}, **link)
        return reply | {"outcome": outcome}

    @property
    def recovery_code(self):
        return re.search('"recovery-code">([^<]+)', self.fetch_view()["html"])[1]

    @property
    def step_id(self):
        return self.fetch_view()["live"]["step"]


def copy_limiter(limiter):
    """Return a limiter with the same limit and no recorded events."""
    return access.FailedAttemptLimiter(limiter.max_events, "wrong codes")


@pytest.fixture(scope="module")
def client():
    with TestClient(Starlette(routes=create_routes())) as test_client:
        yield test_client


@pytest.fixture(autouse=True)
def records_directory(tmp_path, monkeypatch):
    monkeypatch.setenv(store.RECORDS_VARIABLE, str(tmp_path / "records"))
    monkeypatch.setenv(access.KEY_VARIABLE, INSTRUCTOR_KEY)
    monkeypatch.setattr(access, "WRONG_KEY_LIMITER", access.FailedAttemptLimiter(10, "wrong keys"))
    monkeypatch.setattr(access, "WRONG_CODE_LIMITER", copy_limiter(access.WRONG_CODE_LIMITER))
    monkeypatch.setattr(joining, "SEEDS", [987])  # It selects the out-of-bag exercise with 20 points.
    yield tmp_path / "records"
    store.get_store().close()


@pytest.fixture
def create_browser(client):
    def create(**credentials):
        browser = Browser(client)
        browser.credentials |= credentials
        return browser

    return create


@pytest.fixture
def instructor(create_browser):
    browser = create_browser(key=INSTRUCTOR_KEY, page_url="http://room.invalid/class")
    browser.credentials |= browser.run_command("open", name="Monday")
    return browser


@pytest.fixture
def join_class(create_browser, instructor):
    def join_student(name):
        browser = create_browser(code=instructor.credentials["code"])
        browser.run_command("join", name=name)
        return browser

    return join_student
