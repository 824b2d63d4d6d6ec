"""Authorisation, storage and limits."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing

import pytest

from ensemble_ui.classroom import access, joining
from ensemble_ui.classroom.commands import COMMANDS
from ensemble_ui.classroom.store import Store, get_store
from ensemble_ui.settings.form import UserFacingError

COMMAND_FIELDS = {
    "name": "x",
    "kind": "bagging",
    "subject": "moons",
    "step": "0/1/open",
    "lead": None,
    "student": 1,
    "number": 1,
}


def test_nothing_is_stored_until_class_is_opened(create_browser, records_directory, monkeypatch):
    monkeypatch.delenv(access.KEY_VARIABLE)
    with get_store().read() as db:
        (printed_key,) = access.list_instructor_keys(db)
    browser = create_browser(key=printed_key.lower().replace("-", " "))
    browser.run_command("sign-in")
    assert "Open the class" in browser.fetch_view()["html"]
    assert "No class has the code" in create_browser(code="ABCDEF").expect_rejection("join", name="Ann")
    assert not records_directory.exists()

    browser.run_command("open", name="Monday")
    assert get_store().path.stat().st_mode & 0o077 == 0
    monkeypatch.setattr(access, "_GENERATED_KEY", "THE-KEY-OF-A-LATER-RUN")
    with Store(records_directory).read() as db:
        assert access.list_instructor_keys(db)[0] == printed_key


@pytest.mark.parametrize("command", sorted(COMMANDS.keys() - {"join", "enter"}))
def test_instructor_commands_reject_student(join_class, command):
    assert "not the instructor's key" in join_class("Ann").expect_rejection(command, **COMMAND_FIELDS)


def test_student_cannot_read_other_names_or_results(join_class, instructor):
    ann, _ = join_class("Ann"), join_class("Bartholomew")
    code = instructor.credentials["code"]
    assert "Bartholomew" in instructor.fetch_view(tab="board")["html"]
    assert (
        "Bartholomew" not in ann.fetch_view(code=code, tab="board")["html"] + instructor.fetch_view()["html"]
    )
    assert ann.post_request(f"download/class_{code}.csv", "class", {"code": code}).status_code == 422


def test_key_is_absent_from_pages_links_and_exports(join_class, instructor):
    join_class("Ann")
    code, key = instructor.credentials["code"], instructor.credentials["key"]
    responses = [str(instructor.fetch_view(tab=tab)) for tab in ("projector", "board", "homework", "classes")]
    assert f"room.invalid%2Fclass%3Fcode%3D{code}" in responses[0]
    responses.append(instructor.post_request(f"download/class_{code}.csv", "class", {}).text)
    assert not any(key in response or key.replace(" ", "+") in response for response in responses)


def test_wrong_key_rate_limit_exempts_signed_in_instructor(create_browser, instructor):
    for attempt in range(10):
        assert "not the instructor's key" in create_browser(key=f"guess {attempt}").expect_rejection(
            "sign-in"
        )
    assert "10 wrong keys a minute" in create_browser(key=instructor.credentials["key"]).expect_rejection(
        "sign-in"
    )
    instructor.run_command("end")


def test_typing_mistakes_of_a_room_do_not_lock_it_out(create_browser, join_class):
    for _ in range(300):
        assert "No class has" in create_browser(code="WRONG").expect_rejection("join", name="Eve")
    assert join_class("Ann").run_command("watch")["name"] == "Ann"


def test_guesses_are_limited_by_browser_and_by_address(create_browser, join_class, monkeypatch):
    monkeypatch.setattr(access, "WRONG_CODE_LIMITER", access.FailedAttemptLimiter(11, "wrong codes"))
    ann = join_class("Ann")
    first, second = (create_browser(code=ann.credentials["code"]) for _ in range(2))
    for browser, guess_count in ((first, 10), (second, 1)):
        for _ in range(guess_count):
            assert "not the personal code" in browser.expect_rejection("join", name="Ann", recovery_code="é")
        assert "wrong codes a minute" in browser.expect_rejection(
            "join", name="Ann", recovery_code=ann.recovery_code
        )
    assert ann.run_command("watch")["name"] == "Ann"


def test_recovery_code_signs_in_another_browser_until_released(create_browser, join_class, instructor):
    ann, bob = join_class("Ann"), join_class("Bob")
    phone, recovery_code = create_browser(code=ann.credentials["code"]), ann.recovery_code
    assert "not the personal code" in phone.expect_rejection(
        "join", name="Ann", recovery_code=bob.recovery_code
    )
    assert "Nobody has joined" in phone.expect_rejection("join", name="Anne", recovery_code=recovery_code)
    phone.run_command("join", name="ann", recovery_code=recovery_code.lower().replace("-", " "))
    assert [browser.run_command("watch")["name"] for browser in (ann, phone)] == ["Ann", "Ann"]

    instructor.run_command("release", student=1)
    assert all("gone" in browser.run_command("watch") for browser in (ann, phone))
    ann.run_command("join", name="Ann")
    assert "not the personal code" in phone.expect_rejection("join", name="Ann", recovery_code=recovery_code)


def test_shared_browser_is_signed_in_only_under_its_last_name(join_class, instructor):
    browser, first_code = join_class("Ann"), instructor.credentials["code"]
    second_code = instructor.run_command("open", name="Tuesday")["code"]
    for code, name in ((second_code, "Ann"), (first_code, "Ann"), (second_code, "Bob"), (first_code, "Cem")):
        browser.credentials["code"] = code
        browser.run_command("join", name=name)
        assert browser.run_command("watch")["name"] == name
    assert "already joined" in browser.expect_rejection("join", name="Ann")
    browser.credentials["code"] = second_code
    assert "gone" in browser.run_command("watch")


def test_name_is_bound_to_one_browser_until_released(create_browser, join_class, instructor):
    ann, code = join_class("Ann  Lée"), instructor.credentials["code"]
    assert ann.run_command("join", name="Ann Lée")["code"] == code
    other_browser = create_browser(code=f" {code[:3].lower()}-{code[3:]} ")
    assert "already joined" in other_browser.expect_rejection("join", name=" ANN LE\u0301E\u200b")
    instructor.run_command("release", student=1)
    other_browser.credentials |= other_browser.run_command("join", name="ann lée")
    assert other_browser.run_command("watch")["name"] == "Ann Lée"
    assert "no longer in the class" in ann.run_command("watch")["gone"]


def test_exceeded_limits_return_error_messages(create_browser, join_class, instructor, monkeypatch):
    ann, new_student = join_class("Ann"), create_browser(code=instructor.credentials["code"])
    assert "at most 60 letters" in new_student.expect_rejection("join", name="x" * 61)
    assert "Type your name" in new_student.expect_rejection("join", name=" \u200d ")
    monkeypatch.setattr(joining, "MAX_STUDENTS", 1)
    assert "full" in new_student.expect_rejection("join", name="Bob")
    instructor.run_command("start", kind="bagging", subject="moons")
    step_id = ann.step_id
    assert "8 lines" in ann.expect_rejection("enter", step=step_id, lines=[[[0, 0], [1, 1]]] * 9)
    assert ann.send_command("enter", step=step_id, lines=[[[0.5, 0.5]] * 9000]).status_code == 413
    assert ann.send_command("enter", step=step_id, lines=[[[0, 2]]]).status_code == 400
    monkeypatch.setattr(access.SUBMISSION_LIMITER, "max_events", 2)
    ann.run_command("enter", step=step_id)
    assert "2 submissions a minute" in ann.expect_rejection("enter", step=step_id)


def test_newer_schema_version_is_rejected(instructor, records_directory):
    with closing(sqlite3.connect(get_store().path)) as db:
        db.execute("PRAGMA user_version = 3")
    with pytest.raises(UserFacingError, match="newer release"), Store(records_directory).read():
        pass


def test_presenter_update_is_ignored_after_follow_me_stops(join_class, instructor):
    ann, presenter_state = join_class("Ann"), {"page": "adaboost", "link": {"round": "3"}, "speed": None}
    known_version = ann.run_command("watch")["version"]
    instructor.run_command("lead", lead=presenter_state, begins=True)
    assert ann.run_command("watch", seen=known_version)["lead"].items() >= presenter_state.items()
    instructor.run_command("lead", lead=None)
    instructor.run_command("lead", lead=presenter_state)
    assert ann.run_command("watch")["lead"] is None


def test_activity_pauses_follow_me_that_began_before_it(join_class, instructor):
    ann, presenter_state = join_class("Ann"), {"page": "adaboost"}
    instructor.run_command("lead", lead=presenter_state, begins=True)
    instructor.run_command("start", kind="bagging", subject="moons")
    instructor.run_command("lead", lead=presenter_state)
    assert ann.run_command("watch")["lead"] is None
    instructor.run_command("end")
    assert ann.run_command("watch")["lead"]
    instructor.run_command("start", kind="bagging", subject="moons")
    instructor.run_command("lead", lead=presenter_state, begins=True)
    assert ann.run_command("watch")["lead"]


def test_presenter_is_told_that_an_upload_is_not_sent(instructor):
    presenter_state = {"page": "adaboost", "link": {"dataset": "upload"}}
    assert "not sent to them" in instructor.expect_rejection("lead", lead=presenter_state, begins=True)


def test_write_lock_of_other_replica_blocks_only_writers(create_browser, join_class, instructor):
    ann, bob = join_class("Ann"), create_browser(code=instructor.credentials["code"])
    with ThreadPoolExecutor() as pool, closing(sqlite3.connect(get_store().path)) as other_connection:
        other_connection.execute("BEGIN IMMEDIATE")
        join_future = pool.submit(bob.run_command, "join", name="Bob")
        assert wait([join_future], 0.2).not_done
        assert "You joined as" in ann.fetch_view()["html"] and not join_future.done()
        other_connection.rollback()
    assert join_future.result()["code"] == instructor.credentials["code"]
