"""Several homeworks over a term: final marks, deadlines, and who may see a solution or a seed."""

import json
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

from ensemble_ui.classroom import records
from ensemble_ui.workshop.library import LESSONS_DIRECTORY_VARIABLE
from tests.ui.classroom.test_class_lessons import (
    COMPUTE,
    PREDICT,
    download_results,
    get_options,
    set_homework,
)

PREDICT_LINK, COMPUTE_LINK = ({"lesson": "bagging", "step": id.split("/")[1]} for id in (PREDICT, COMPUTE))
FUTURE = "2099-01-01T00:00Z"


def select_homework_columns(row, number):
    return [row[f"homework {number} {name}"] for name in ("score", "out of")]


def test_closed_homework_keeps_its_marks_after_the_next_is_set(join_class, instructor):
    ann, bob = join_class("Ann"), join_class("Bob")
    set_homework(instructor)
    ann.submit_action(PREDICT, text=get_options(PREDICT)[0])
    instructor.run_command("close-homework", number=1)
    set_homework(instructor, "adaboost")
    bob.submit_action("adaboost/half", text="Exactly half")

    action = {"type": "answer", "text": get_options(PREDICT)[0]}
    assert "already closed" in bob.post_request("exercise", "workshop", PREDICT_LINK, action=action).text
    for command in ("set-homework", "close-homework", "cancel-homework"):
        assert "has closed" in instructor.expect_rejection(
            command, number=1, lessons=["voting"], closes=FUTURE
        )
    assert "in homework 1" in instructor.expect_rejection("set-homework", lessons=["bagging"], closes=FUTURE)
    assert [
        [
            *select_homework_columns(row, 1),
            *select_homework_columns(row, 2),
            row["homework score"],
            row["homework out of"],
        ]
        for row in download_results(instructor).values()
    ] == [["1", "4", "0", "4", "1", "8"], ["0", "4", "1", "4", "1", "8"]]
    html = bob.fetch_view("workshop", **PREDICT_LINK)["html"]
    assert "(homework 1, closed)" in html and "AdaBoost (homework 2)" in html


def test_closed_homework_keeps_its_marks_without_its_lesson_file(
    join_class, instructor, tmp_path, monkeypatch
):
    sample = Path(__file__).parents[2] / "released/samples/lesson.toml"
    (tmp_path / "mine.toml").write_text(sample.read_text("utf-8").replace('"adaboost"', '"mine"', 1), "utf-8")
    monkeypatch.setenv(LESSONS_DIRECTORY_VARIABLE, str(tmp_path))
    set_homework(instructor, "mine")
    join_class("Ann").submit_action("mine/half", text="Exactly half")
    instructor.run_command("close-homework", number=1)
    expected = download_results(instructor)
    monkeypatch.delenv(LESSONS_DIRECTORY_VARIABLE)
    assert download_results(instructor) == expected
    assert select_homework_columns(expected["Ann"], 1) == ["1", "4"]


def test_open_homework_can_be_changed_and_cancelled(join_class, instructor):
    ann = join_class("Ann")
    set_homework(instructor)
    instructor.run_command("set-homework", number=1, lessons=["voting"], closes="2099-01-01T09:00+09:00")
    assert download_results(instructor)["Ann"]["homework 1 closes"] == "2099-01-01T00:00:00Z"
    assert "Solution." in ann.submit_action(COMPUTE, "solution")["html"]
    instructor.run_command("cancel-homework", number=1)
    assert "homework score" not in download_results(instructor)["Ann"]


@pytest.mark.parametrize("closing_time", ["2099-01-01T09:00", "9999-12-31T23:59-12:00"])
def test_deadline_needs_a_time_zone_and_a_plausible_year(instructor, closing_time):
    assert "date and the time" in instructor.expect_rejection(
        "set-homework", lessons=["voting"], closes=closing_time
    )


def test_deadline_changes_the_version_of_open_pages(join_class, instructor, monkeypatch):
    browsers = join_class("Ann"), instructor
    set_homework(instructor)
    versions = [browser.run_command("watch")["screens"] for browser in browsers]
    monkeypatch.setattr(records, "time", SimpleNamespace(time=lambda: time.time() + 7200))
    assert [browser.run_command("watch")["screens"] - 1 for browser in browsers] == versions
    assert "Solution." in browsers[0].fetch_view("workshop", **PREDICT_LINK)["html"]


@pytest.mark.parametrize("viewer", ["alone", "wrong key", "other class", "closed in other class"])
def test_only_instructor_gets_solutions_of_open_homework(create_browser, instructor, viewer):
    other_instructor = create_browser(
        **instructor.credentials | instructor.run_command("open", name="Tuesday")
    )
    browser = create_browser(code=other_instructor.credentials["code"])
    browser.run_command("join", name="Eve")
    browser.credentials = {"alone": None, "wrong key": browser.credentials | {"key": "wrong"}}.get(
        viewer, browser.credentials
    )
    if viewer == "closed in other class":
        set_homework(other_instructor)
        other_instructor.run_command("close-homework", number=1)
    other_instructor.run_command("start", kind="poll", subject=PREDICT)
    set_homework(instructor)
    assert not other_instructor.run_command("watch")["activity"]
    assert "cannot be run" in other_instructor.expect_rejection("start", kind="poll", subject=PREDICT)

    option = get_options(PREDICT)[0]
    solved = json.dumps({"done": True, "right": False, "tries": 1, "hints": 0, "answer": option})
    fields = {"progress": dict.fromkeys((PREDICT, COMPUTE), solved)}
    for link in (PREDICT_LINK, COMPUTE_LINK):
        html = browser.fetch_view("workshop", fields, **link)["html"]
        assert "solutions are hidden" in html and "Solution." not in html and "Right:" not in html
        assert browser.post_request("download/view.csv", "workshop", link, **fields).status_code == 422
        assert "Solution." in instructor.fetch_view("workshop", fields, **link)["html"]
    response = browser.post_request(
        "exercise", "workshop", PREDICT_LINK, action={"type": "answer", "text": option}
    )
    assert "right" not in response.text.lower()


def test_no_download_holds_the_seed_of_a_student(join_class):
    ann, link = join_class("Ann"), {"lesson": "adaboost", "step": "alpha"}
    html = ann.submit_action("adaboost/alpha", "solution")["html"]
    assert "Solution." in html and "view.py" not in html
    for route in ("download/view.py", "offline"):
        assert ann.post_request(route, "workshop", link).status_code == 422
    assert ann.post_request("download/view.py", "workshop", link | {"step": "vote"}).status_code == 200


def test_exercise_whose_solution_was_seen_earlier_takes_an_answer(join_class, instructor):
    ann, predictions = join_class("Ann"), ("voting/worse-than-chance", "voting/correlated")
    ann.submit_action("voting/three", "solution")
    for id in predictions:
        ann.submit_action(id, text=get_options(id)[1])
    set_homework(instructor, "voting")
    html = ann.fetch_view("workshop", lesson="voting", step="three")["html"]
    assert "Answer the exercise again" in html and "Your answer, within" in html
    ann.submit_action(predictions[0], text=get_options(predictions[0])[0])
    for option in reversed(get_options(predictions[1])):  # The homework allows only one attempt.
        ann.submit_action(predictions[1], text=option)
    row = download_results(instructor)["Ann"]
    assert (row["homework score"], row[f"{predictions[1]} result"]) == ("1", "wrong")


def test_running_activity_does_not_hide_homework(join_class, instructor):
    set_homework(instructor)
    instructor.run_command("start", kind="bagging", subject="moons")
    assert "workshop?lesson=bagging" in join_class("Ann").fetch_view()["regions"]["notices"]


def test_student_is_told_about_progress_from_outside_the_class(join_class):
    ann, notice = join_class("Ann"), "from outside the class"
    assert notice not in ann.fetch_view("workshop", **COMPUTE_LINK)["html"]
    assert notice in ann.fetch_view("workshop", {"progress": {PREDICT: "{}"}}, **COMPUTE_LINK)["html"]


@pytest.mark.parametrize(("answer", "expected"), [("-0.5", "-0.5"), ("-1/2", "'-1/2")])
def test_negative_answer_is_a_number_in_the_results(join_class, instructor, answer, expected):
    join_class("Ann").submit_action(COMPUTE, text=answer)
    assert download_results(instructor)["Ann"][f"{COMPUTE} last answer"] == expected
