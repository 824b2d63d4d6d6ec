"""Lessons in a class: the server's record, the board, homework and the CSV file."""

import csv
import json
import re
from datetime import UTC, datetime, timedelta

from ensemble_ui.workshop.library import load_library

COMPUTE, PREDICT, GOAL = "bagging/out-of-bag", "bagging/more-trees", "bagging/small-forest"
OUT_OF_BAG = 0.95**20


def get_options(exercise):
    """Return the correct option and an incorrect one."""
    lesson, id = exercise.split("/")
    (question,) = (step.predict for step in load_library().lessons[lesson].steps if step.id == id)
    return question.options[question.answer - 1], question.options[question.answer - 2]


def download_results(instructor):
    response = instructor.post_request(f"download/class_{instructor.credentials['code']}.csv", "class", {})
    return {row["student"]: row for row in csv.DictReader(response.content.decode("utf-8-sig").splitlines())}


def set_homework(instructor, lesson="bagging", **values):
    closing_time = (datetime.now(UTC) + timedelta(hours=1)).isoformat()
    instructor.run_command("set-homework", lessons=[lesson], closes=closing_time, **values)


def test_client_progress_and_seed_are_ignored(join_class, instructor):
    ann, link = join_class("Ann"), {"lesson": "adaboost", "step": "alpha"}
    solved = json.dumps({"done": True, "right": True, "tries": 1, "hints": 0, "answer": "1"})
    expected = ann.fetch_view("workshop", **link)
    for seed in ("1", "2"):
        actual = ann.fetch_view("workshop", {"progress": {"seed": seed, "adaboost/alpha": solved}}, **link)
        assert actual["scene"] == expected["scene"]
        assert actual["regions"] | {"notices": ""} == expected["regions"] | {"notices": ""}
    assert ann.submit_action(COMPUTE, "hint")["progress"].keys() == {"place"}
    assert download_results(instructor)["Ann"]["score"] == "0"


def test_board_counts_statuses_and_common_errors(join_class, instructor):
    for name, answers in {"A": [OUT_OF_BAG], "B": [1 - OUT_OF_BAG], "C": [1 - OUT_OF_BAG, 7, 0.95]}.items():
        student = join_class(name)
        for answer in answers:
            student.submit_action(COMPUTE, text=str(answer))
    join_class("D").submit_action(COMPUTE, text=str(1 - OUT_OF_BAG))
    student.submit_action(GOAL)
    html = instructor.fetch_view()["html"]
    row_html = html.split(f"line-{COMPUTE}")[1].split("</tr>")[0]
    assert re.findall(r'data-count="(\w+)">(\d+)', row_html) == [
        ("right", "1"),
        ("wrong", "2"),
        ("stuck", "1"),
    ]
    assert re.search("<b>2 ×</b> [^<]*at least once", row_html)
    assert re.search("<b>1 ×</b> Not met: [^<]*validation error", html)


def test_retried_answer_counts_once(join_class, instructor):
    ann = join_class("Ann")
    for id in ("first", "first", "second", "first"):
        assert "Not yet" in ann.submit_action(COMPUTE, text="7", id=id)["html"]
    assert download_results(instructor)["Ann"][f"{COMPUTE} tries"] == "2"


def test_open_homework_replies_do_not_reveal_prediction_result(join_class, instructor):
    set_homework(instructor)
    link, responses = {"lesson": "bagging", "step": "more-trees"}, []
    for name, option in zip(("Ann", "Bob"), get_options(PREDICT), strict=True):
        student = join_class(name)
        before = student.fetch_view("workshop", **link)
        replies = [student.submit_action(PREDICT, text=option), student.fetch_view("workshop", **link)]
        assert replies[1]["scene"] == before["scene"]
        csv_text = student.post_request("download/results.csv", "workshop", link).text
        responses.append((str(replies) + csv_text).replace(option, ""))
    assert responses[0] == responses[1]
    assert [row["homework score"] for row in download_results(instructor).values()] == ["1", "0"]


def test_solutions_are_withheld_until_homework_closes(join_class, instructor):
    set_homework(instructor)
    ann, link = join_class("Ann"), {"lesson": "bagging", "step": "out-of-bag"}
    pages = [ann.submit_action(COMPUTE, kind)["html"] for kind in ("hint", "hint", "solution")]
    pages.append(ann.submit_action(COMPUTE, text=str(OUT_OF_BAG))["html"])
    assert "Right." in pages[-1]
    assert not any(text in "".join(pages) for text in ("Solution.", "Show the solution", "Your seed"))
    for route in ("detail/0", "download/view.csv", "download/view.py", "download/view.html"):
        assert ann.post_request(route, "workshop", link).status_code == 422
    assert "cannot be run" in instructor.expect_rejection("start", kind="poll", subject=PREDICT)
    assert "Solution." in ann.submit_action("adaboost/alpha", "solution")["html"]

    instructor.run_command("close-homework", number=1)
    link = {"lesson": "bagging", "step": "more-trees"}
    action = {"type": "answer", "text": get_options(PREDICT)[0]}
    assert "already closed" in ann.post_request("exercise", "workshop", link, action=action).text
    assert "Solution." in ann.fetch_view("workshop", **link)["html"]
    row = download_results(instructor)["Ann"]
    assert (row["homework score"], row[f"{PREDICT} result"], row["hints"]) == ("1", "not tried", "1")


def test_homework_requires_future_closing_time_and_lesson(instructor):
    assert "already passed" in instructor.expect_rejection(
        "set-homework", lessons=["bagging"], closes="2020-01-01T10:00Z"
    )
    assert "date and the time" in instructor.expect_rejection(
        "set-homework", lessons=["bagging"], closes="soon"
    )
    assert "at least one lesson" in instructor.expect_rejection(
        "set-homework", lessons=["none"], closes="2999-01-01"
    )


def test_names_and_answers_are_escaped(join_class, instructor):
    name = '=1+1 <i onclick="x">**b**</i> $x$'
    student = join_class(name)
    student.submit_action(PREDICT, text="<script>")
    for html in (student.fetch_view()["html"], instructor.fetch_view(tab="board")["html"]):
        assert "=1+1 &lt;i onclick=&#34;x&#34;&gt;**b**&lt;/i&gt; $x$" in html
        assert "<i onclick" not in html and "<script>" not in html
    assert list(download_results(instructor)) == [f"'{name}"]


def test_poll_reveals_votes_before_answer(join_class, instructor):
    ann, bob = join_class("Ann"), join_class("Bob")
    instructor.run_command("start", kind="poll", subject=PREDICT)
    step_id = ann.step_id
    for student, option in ((ann, 2), (ann, 1), (bob, 1)):
        student.run_command("enter", step=step_id, option=option)
    assert "3 answers" in bob.expect_rejection("enter", step=step_id, option=4)
    assert "100.0%" not in instructor.fetch_view()["html"]
    for _ in range(2):  # A double click advances by only one step.
        instructor.run_command("advance", step=step_id)
    closed_reply = ann.fetch_view()
    assert "--share: 100.0%" in closed_reply["html"] and "✓" not in closed_reply["html"]
    assert "already closed" in ann.expect_rejection("enter", step=step_id, option=2)
    instructor.run_command("advance", step=closed_reply["live"]["step"])
    played_reply = ann.fetch_view()
    assert "✓" in played_reply["html"] and played_reply["scene"] != closed_reply["scene"]
    assert download_results(instructor)["Bob"]["polls right"] == "1"
