"""Released lesson files and class records load without loss."""

import csv
import json
import shutil
import tomllib
from pathlib import Path

import pytest
from starlette.applications import Starlette
from starlette.testclient import TestClient

from ensemble_ui.classroom import store
from ensemble_ui.server.routes import create_routes
from ensemble_ui.workshop.library import LESSONS_DIRECTORY_VARIABLE, load_library
from tests.ui.classroom.conftest import Browser

SAMPLES = Path(__file__).parent / "samples"
RECORDS = json.loads((SAMPLES / "class_records.json").read_text("utf-8"))
BAGGING_CODE, BOOSTING_CODE = RECORDS["classes"]


@pytest.fixture
def client(tmp_path, monkeypatch):
    shutil.copy(SAMPLES / "classes.sqlite3", tmp_path)
    monkeypatch.setenv(store.RECORDS_VARIABLE, str(tmp_path))
    with TestClient(Starlette(routes=create_routes())) as client:
        yield client
    store.get_store().close()


def connect_instructor(client, code):
    return Browser(client, {"token": "i" * 32, "key": RECORDS["key"], "code": code})


def connect_student(client, code, name):
    return Browser(client, {"token": RECORDS["classes"][code]["students"][name], "code": code})


def test_lesson_file_loads_with_every_step_and_exercise(tmp_path, monkeypatch):
    text = (SAMPLES / "lesson.toml").read_text("utf-8").replace('id = "adaboost"', 'id = "sample"', 1)
    (tmp_path / "sample.toml").write_text(text, "utf-8")
    monkeypatch.setenv(LESSONS_DIRECTORY_VARIABLE, str(tmp_path))
    library = load_library()
    assert library.error_messages == []
    for step, table in zip(library.lessons["sample"].steps, tomllib.loads(text)["steps"], strict=True):
        assert (step.id, step.title, step.text) == (table["id"], table["title"], table.get("text", ""))
        if step.exercise:
            assert step.exercise.solution == table[step.exercise.kind]["solution"]


@pytest.mark.parametrize("code", RECORDS["classes"])
def test_class_keeps_its_results_and_its_activity(client, code):
    instructor, expected = connect_instructor(client, code), RECORDS["classes"][code]
    actual_csv = instructor.post_request(f"download/class_{code}.csv", "class", {}).content.decode(
        "utf-8-sig"
    )
    rows = zip(
        *(csv.DictReader(text.splitlines()) for text in (actual_csv, expected["results_csv"])), strict=True
    )
    for actual_row, expected_row in rows:
        assert actual_row.items() >= expected_row.items()
    reply = instructor.fetch_view()
    assert reply["scene"] and reply["live"]["step"] == expected["step"]


def test_homework_is_still_open_and_keeps_its_answers(client):
    html = connect_student(client, BAGGING_CODE, "Ann").fetch_view(
        "workshop", lesson="bagging", step="out-of-bag"
    )["html"]
    assert "2099" in html and "Right." in html and "Solution." not in html


def test_boosting_continues_from_its_stored_round(client):
    instructor = connect_instructor(client, BOOSTING_CODE)
    assert connect_student(client, BOOSTING_CODE, "Cem").fetch_view()["live"]["cut"] == [0, 0.3]
    instructor.run_command("advance", step=instructor.step_id)
    assert instructor.step_id == "1/2/closed"


def test_student_gets_a_recovery_code_that_restores_their_answers(client):
    recovery_code = connect_student(client, BAGGING_CODE, "Ann").recovery_code
    store.get_store().close()
    browser = Browser(client, {"token": "n" * 32, "code": BAGGING_CODE})
    assert "not the personal code" in browser.expect_rejection(
        "join", name="Bob", recovery_code=recovery_code
    )
    browser.run_command("join", name="Ann", recovery_code=recovery_code)
    assert "Right." in browser.fetch_view("workshop", lesson="bagging", step="out-of-bag")["html"]
