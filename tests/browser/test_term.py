"""Three weeks of a class, and what a class does across tabs and windows."""

import csv
import math
import re
import shutil
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from benchmarks import driver
from tests.browser.actions import click_button_or_link, expect_text, join_class, open_class
from tests.browser.test_class import PHONE_OPTIONS

FIRST_PREDICTION, SECOND_PREDICTION = "lesson=bagging&step=more-trees", "lesson=adaboost&step=half"
SET_VISIBILITY_SCRIPT = """(isHidden) => {
  Object.defineProperty(document, "hidden", { value: isHidden, configurable: true });
  document.dispatchEvent(new Event("visibilitychange"));
}"""


def set_homework(instructor, lesson_title, local_time):
    click_button_or_link(instructor, "Homework")
    form = instructor.page.locator("form[id^=set-homework-after]")
    form.get_by_label(lesson_title).check()
    form.get_by_label("Closing time").fill(local_time)
    click_button_or_link(instructor, "Set the homework")
    expect_text(instructor, "The homework closes on")


def submit_prediction(student, query, option):
    student.open_link(f"/workshop?{query}")
    student.page.get_by_role("radio", name=option).check()
    click_button_or_link(student, "Commit")
    expect_text(student, "Your answer is saved")


def read_recovery_code(student):
    return student.page.get_by_test_id("recovery-code").text_content()


def pass_first_deadline(records_path):
    """Move the deadline into the past, as another replica could, without notifying any page."""
    deadline = (datetime.now(UTC) - timedelta(seconds=1)).timestamp()
    with closing(sqlite3.connect(records_path)) as db, db:
        db.execute("UPDATE classes SET homeworks = json_set(homeworks, '$[0].closes', ?)", (deadline,))


def test_three_weeks_with_two_homeworks_give_the_right_results(create_app_page, tmp_path):
    port, records_directory = driver.find_free_port(), tmp_path / "laptop"
    with driver.run_server(port=port, records_directory=records_directory) as server:
        # Week 1: Ann has a phone, and Bob and then Cem use the library's computer.
        instructor = create_app_page(server.url, timezone_id="America/New_York")
        phone = create_app_page(server.url, timezone_id="Asia/Tokyo", **PHONE_OPTIONS)
        library = create_app_page(server.url)
        for app_page in (instructor, library):
            app_page.page.on("dialog", lambda dialog: dialog.accept())
        code = open_class(instructor, server)
        set_homework(instructor, "Bagging and forests", "2099-01-15T18:00")
        join_class(phone, code, "Ann")
        expect_text(phone, "16 January 2099 at 08:00")
        recovery_codes = {"Ann": read_recovery_code(phone)}
        submit_prediction(phone, FIRST_PREDICTION, "Falls, then levels off")

        library.open_link(f"/workshop?{FIRST_PREDICTION}")
        expect_text(library, "its solutions are hidden")
        join_class(library, code, "Bob", is_shared=True)
        recovery_codes["Bob"] = read_recovery_code(library)
        submit_prediction(library, FIRST_PREDICTION, "Keeps falling towards 0")
        library.page.context.clear_cookies()  # Bob closes the browser without signing out.
        join_class(library, code, "Cem")
        click_button_or_link(library, "Sign out")
        expect_text(library, "Join a class")

        expect(phone.page.locator("#solution")).to_have_count(0)
        pass_first_deadline(records_directory / "classes.sqlite3")
        expect_text(phone, "Homework 1 closed")
        expect(phone.page.locator("#solution")).to_be_visible()
        for app_page in (instructor, phone, library):
            app_page.discard_connection_errors()

    # Week 2: the server restarts from a copy of the records file alone, and Safari has cleared the phone.
    shutil.copy(records_directory / "classes.sqlite3", tmp_path)
    with driver.run_server(port=port, records_directory=tmp_path) as server:
        instructor.page.goto(f"{server.url}/class")
        set_homework(instructor, "AdaBoost", "2099-01-22T18:00")
        phone.page.goto(f"{server.url}/_stcore/health")
        phone.page.evaluate("localStorage.clear(); sessionStorage.clear()")
        join_class(phone, code, "Ann", recovery_codes["Ann"])
        submit_prediction(phone, SECOND_PREDICTION, "Exactly half")
        phone.open_link("/workshop?lesson=adaboost&step=alpha")
        e = float(re.search(r"= (0\.\d{4})", phone.page.locator("#question").text_content())[1])
        phone.page.get_by_label("Your answer").fill(f"{math.log((1 - e) / e) / 2:.4f}")
        click_button_or_link(phone, "Check")
        expect_text(phone, "Right.")

        join_class(library, code, "Bob", recovery_codes["Bob"])
        submit_prediction(library, SECOND_PREDICTION, "Exactly half")
        library.open_link("/workshop?lesson=bagging&step=stable")
        expect(library.page.locator("#solution")).to_be_visible()
        expect(library.page.locator("#answer")).to_have_count(0)

        # Week 3: the instructor closes the second homework.
        click_button_or_link(instructor, "Close it now")
        expect(instructor.page.get_by_text("Its marks are final")).to_have_count(2)
        click_button_or_link(instructor, "Board")
        results_csv = instructor.download_file("Download the results").path().read_text("utf-8-sig")
        click_button_or_link(instructor, "Classes")
        expect_text(instructor, "The records are kept")
        assert b"Cem" in instructor.download_file("Download a backup").path().read_bytes()
        for app_page in (instructor, phone, library):
            app_page.discard_connection_errors()
        assert "Traceback" not in server.log_path.read_text()

    columns = ("homework 1 score", "homework 2 score", "homework score", "homework out of", "tries")
    assert {
        row["student"]: [int(row[name]) for name in columns]
        for row in csv.DictReader(results_csv.splitlines())
    } == {"Ann": [1, 2, 3, 8, 3], "Bob": [0, 1, 1, 8, 2], "Cem": [0, 0, 0, 8, 0]}


@pytest.fixture(scope="module")
def class_server(browser):
    """The session's server must never have a class, so these tests share another."""
    with driver.run_server() as server:
        yield server


@pytest.fixture
def room(create_app_page, class_server):
    """The instructor's page, and that of a student with a phone."""
    instructor = create_app_page(class_server.url, timezone_id="America/New_York")
    student = create_app_page(class_server.url, reduced_motion="no-preference", **PHONE_OPTIONS)
    instructor.page.on("dialog", lambda dialog: dialog.accept())
    join_class(student, open_class(instructor, class_server), "Ann")
    return instructor, student


def test_hidden_tab_holds_no_long_poll_and_catches_up(room):
    instructor, student = room
    student.page.set_viewport_size({"width": 720, "height": 340})  # The square must fit a sideways phone.
    student.page.wait_for_event("request", lambda request: request.url.endswith("/watch"))
    with student.page.expect_event("requestfailed", lambda request: request.url.endswith("/watch")):
        student.page.evaluate(SET_VISIBILITY_SCRIPT, True)
    click_button_or_link(instructor, "Start bagging")
    expect_text(instructor, "0 of 1 answered")
    expect(student.page.get_by_test_id("class-tool")).to_have_count(0)
    student.page.evaluate(SET_VISIBILITY_SCRIPT, False)
    expect(student.page.get_by_test_id("class-tool")).to_be_in_viewport(ratio=0.99)


def test_double_click_advances_once_and_stale_rejection_disappears(room):
    instructor, student = room
    click_button_or_link(instructor, "Start boosting")
    click_button_or_link(instructor, "Add the best stump")
    expect_text(instructor, "Nobody has answered yet")
    student.page.get_by_test_id("class-tool").tap()
    expect(instructor.page.get_by_text("Nobody has answered yet")).to_have_count(0)
    instructor.page.get_by_role("button", name="Add the best stump").hover()
    instructor.page.mouse.down()
    instructor.page.mouse.up()
    instructor.page.get_by_role("button", name="Next round").hover()
    instructor.page.mouse.down(click_count=2)
    instructor.page.mouse.up(click_count=2)
    instructor.page.reload()
    expect_text(instructor, "Boosting, round 1")
    instructor.errors[:] = [error for error in instructor.errors if "422" not in error]


def test_poll_plays_to_the_frame_of_its_lesson(room):
    instructor, _ = room
    click_button_or_link(instructor, "Choose a question")
    instructor.page.locator("button[value*='xgboost/gamma']").click()
    for label in ("Reveal the bars", "Play the picture"):
        click_button_or_link(instructor, label)
    for participant in room:
        expect_text(participant, "✓")
        expect(participant.player).to_have_attribute("data-phase", "3")
        participant.page.wait_for_function(
            "window.ensembleApp.then((app) => !app.player.transport.isPlaying)"
        )
        assert participant.read_player_state("frame") == 3 < participant.read_player_state("frames")


def test_deadline_stays_when_lessons_change_in_another_time_zone(room, create_app_page):
    instructor, _ = room
    set_homework(instructor, "Bagging and forests", "2099-01-15T18:00")
    tokyo = create_app_page(
        instructor.url, timezone_id="Asia/Tokyo", storage_state=instructor.page.context.storage_state()
    )
    tokyo.page.goto(f"{tokyo.url}/class?tab=homework")
    tokyo.page.get_by_text("Change the homework").click()
    form = tokyo.page.locator("#set-homework-1")
    expect(form.get_by_label("Closing time")).to_have_value("2099-01-16T08:00")
    form.get_by_label("AdaBoost").check()
    click_button_or_link(tokyo, "Save the changes")
    expect_text(instructor, "Bagging and forests, 4. AdaBoost")
    expect_text(instructor, "15 January 2099 at 18:00")
    click_button_or_link(instructor, "Cancel it")
    expect(instructor.page.locator("#homework-1")).to_have_count(0)


def test_follow_me_keeps_its_class_and_ends_on_sign_out(room):
    instructor, student = room
    code = instructor.page.get_by_test_id("code").text_content()
    click_button_or_link(instructor, "Follow me")
    expect_text(student, "Following")
    other_tab = instructor.page.context.new_page()
    other_tab.goto(f"{instructor.url}/class?tab=classes")
    other_tab.get_by_label("Name of a new class").fill("Tuesday")
    other_tab.get_by_role("button", name="Open the class").click()
    expect(other_tab.get_by_role("heading", name="Tuesday")).to_be_visible()
    instructor.open_link("/adaboost")
    expect_text(instructor, f"Class code {code}")
    expect(student.page).to_have_title(re.compile("AdaBoost"))
    for label in ("Back to the class", "Classes", "Sign out of this browser"):
        click_button_or_link(instructor, label)
    expect(student.page.get_by_text("Following")).to_have_count(0)
