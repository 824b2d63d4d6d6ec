"""A lecture, from opening the class to downloading its results."""

import csv
import os
import re
import signal
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta

import httpx2
from playwright.sync_api import expect

from benchmarks import driver
from tests.browser.actions import click_button_or_link, expect_text, join_class, open_class

PHONE_OPTIONS = {"viewport": {"width": 390, "height": 720}, "is_mobile": True, "has_touch": True}
STUDENT_NAMES = ("Ann", "=Bob <b>", "20250417")


def draw_and_submit(student, *points, by_touch=False):
    expect(student.page.get_by_test_id("class-tool")).to_be_visible()
    pixels = [student.get_pixel("main", *point) for point in points]
    if by_touch:
        cdp_session = student.page.context.new_cdp_session(student.page)
        for i, (x, y) in enumerate(pixels):
            touch = {"type": "touchMove" if i else "touchStart", "touchPoints": [{"x": x, "y": y}]}
            cdp_session.send("Input.dispatchTouchEvent", touch)
        cdp_session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    else:
        student.page.mouse.move(*pixels[0])
        student.page.mouse.down()
        for pixel in pixels[1:]:
            student.page.mouse.move(*pixel)
        student.page.mouse.up()
    expect_text(student, "Sent.")


def run_poll(instructor, students):
    click_button_or_link(instructor, "Choose a question")
    click_button_or_link(instructor, "Can there be too many trees?")
    for student, option in zip(students, (1, 1, 2), strict=True):
        student.page.locator(f"#choose-{option}").click()
    expect_text(instructor, "3 of 3 answered")
    click_button_or_link(instructor, "Reveal the bars")
    expect(instructor.page.locator("[data-testid=option] > b")).to_have_text(["2", "1", "0"])
    click_button_or_link(instructor, "Play the picture")
    for participant in (instructor, *students):
        expect_text(participant, "✓")
        expect(participant.player).to_have_attribute("data-round", "200")
    click_button_or_link(instructor, "End")


def run_boosting(instructor, students):
    click_button_or_link(instructor, "Start boosting")
    for round_number, direction in ((1, "Horizontal cut"), (2, "Vertical cut")):
        for student, fraction in zip(students, (0.3, 0.5, 0.7), strict=True):
            expect_text(student, f"Round {round_number}: place a stump")
            click_button_or_link(student, direction)
            draw_and_submit(student, (fraction, fraction), by_touch=student is students[2])
        errors = [re.search(r"is (0\.\d+)", student.player.text_content())[1] for student in students]
        click_button_or_link(instructor, "Add the best stump")
        for participant in (instructor, *students):
            expect_text(participant, f"Its weighted error{min(errors)}")
        expect_text(students[errors.index(min(errors))], "Your stump was the room's best")
        click_button_or_link(instructor, "Next round")
    click_button_or_link(instructor, "End")


def run_follow_me(instructor, ann, phone):
    click_button_or_link(instructor, "Follow me")
    expect_text(ann, "Following")
    instructor.open_link("/adaboost?rounds=6&round=2&phase=1")
    expect(ann.page).to_have_title(re.compile("AdaBoost"))
    instructor.page.keyboard.press("]")
    for student in (ann, phone):
        expect(student.player).to_have_attribute("data-round", "3")
    ann.step_slider("noise")
    expect_text(ann, "Follow the instructor")
    instructor.page.keyboard.press("]")
    expect(phone.player).to_have_attribute("data-round", "4")
    assert ann.read_player_state("round") == 3
    click_button_or_link(ann, "Follow the instructor")
    expect(ann.player).to_have_attribute("data-round", "4")
    assert ann.query_params == instructor.query_params
    click_button_or_link(instructor, "Stop Follow me")
    click_button_or_link(instructor, "Back to the class")


def run_homework(instructor, ann):
    click_button_or_link(instructor, "Homework")
    instructor.page.get_by_label("Bagging and forests").check()
    instructor.page.get_by_label("Closing time").fill(f"{datetime.now() + timedelta(days=1):%Y-%m-%dT%H:%M}")
    click_button_or_link(instructor, "Set the homework")
    expect_text(instructor, "The homework closes on")
    click_button_or_link(instructor, "Board")
    ann.open_link("/workshop?lesson=bagging&step=out-of-bag")
    n = int(re.search(r"has (\d+) points", ann.page.locator("#text").text_content())[1])
    out_of_bag = (1 - 1 / n) ** n
    for answer, feedback in ((1 - out_of_bag, "at least once"), (out_of_bag, "Right.")):
        ann.page.get_by_label("Your answer").fill(f"{answer:.4f}")
        click_button_or_link(ann, "Check")
        expect_text(ann, feedback)
    expect(ann.page.locator("#solution")).to_have_count(0)
    expect(instructor.page.locator("[id='line-bagging/out-of-bag'] [data-count=right]")).to_have_text("1")


def test_class_runs_poll_and_activities_survives_crash_and_exports_results(create_app_page, tmp_path):
    port = driver.find_free_port()
    with driver.run_server(port=port, records_directory=tmp_path) as server:
        instructor, instructor_key = create_app_page(server.url), server.instructor_key
        ann, bob, phone = students = [
            create_app_page(server.url, **options) for options in ({}, {}, PHONE_OPTIONS)
        ]
        instructor.page.on("dialog", lambda dialog: dialog.accept())
        code = open_class(instructor, server)
        for student, name in zip(students, STUDENT_NAMES, strict=True):
            join_class(student, code, name)
        expect_text(instructor, "3 students joined")
        run_poll(instructor, students)

        click_button_or_link(instructor, "Start bagging")
        draw_and_submit(ann, (0.1, 0.3), (0.35, 0.7), (0.65, 0.3), (0.9, 0.7))
        draw_and_submit(phone, (0.3, 0.45), (0.5, 0.5), (0.7, 0.55), by_touch=True)
        os.kill(server.pid, signal.SIGKILL)
    # This line is drawn while the server is down, and is sent after the restart.
    bob.page.mouse.move(*bob.get_pixel("main", 0.2, 0.5))
    bob.page.mouse.down()
    bob.page.mouse.move(*bob.get_pixel("main", 0.8, 0.5))
    bob.page.mouse.up()

    with driver.run_server(port=port, records_directory=tmp_path) as server:
        assert server.instructor_key == instructor_key
        expect_text(instructor, "3 of 3 answered")
        phone.page.reload()
        expect_text(phone, "Sent.")
        assert phone.page.evaluate("document.documentElement.scrollWidth") == 390
        click_button_or_link(instructor, "Reveal the errors")
        expect_text(instructor, "Average student's error")
        vote_error = re.search(r"The vote's error([\d.]+%)", instructor.player.text_content())[1]
        expect_text(phone, f"The room's vote{vote_error}")
        click_button_or_link(instructor, "End")

        run_boosting(instructor, students)
        run_follow_me(instructor, ann, phone)
        run_homework(instructor, ann)
        results_csv = instructor.download_file("Download the results").path().read_text("utf-8-sig")
        for participant in (instructor, *students):
            participant.discard_connection_errors()
        assert "Traceback" not in server.log_path.read_text()

    columns = ("homework score", "tries", "polls right", "drawings and stumps")
    assert {
        row["student"]: [row[name] for name in columns] for row in csv.DictReader(results_csv.splitlines())
    } == {
        "Ann": ["1", "2", "1", "3"],
        "'=Bob <b>": ["0", "0", "1", "3"],
        "20250417": ["0", "0", "0", "3"],
    }


def test_two_replicas_share_a_class(tmp_path):
    def send_command(server, command, credentials, **values):
        url = f"{server.url}/api/class/{command}"
        return httpx2.post(url, json={"member": credentials, **values}, trust_env=False, timeout=30).json()

    with (
        driver.run_server(records_directory=tmp_path) as first,
        driver.run_server(records_directory=tmp_path) as second,
    ):
        instructor = {"token": "i" * 32, "key": first.instructor_key}
        instructor |= send_command(first, "open", instructor, name="Monday")
        student = {"token": "s" * 32, "code": instructor["code"]}
        send_command(second, "join", student, name="Ann")
        version = send_command(first, "watch", student)["version"]
        with ThreadPoolExecutor() as pool:
            pending_poll = pool.submit(send_command, first, "watch", student, seen=version)
            send_command(second, "start", instructor, kind="boosting", subject="moons")
        assert (pending_poll.result()["name"], pending_poll.result()["activity"]) == ("Ann", 1)


def test_solo_use_makes_no_class_requests_or_records(create_app_page, server):
    app_page, requests = create_app_page(), []
    app_page.page.on("request", lambda request: requests.append(f"{request.url} {request.post_data}"))
    app_page.open_link("/workshop?lesson=bagging")
    app_page.click_and_wait("Next step")
    assert not [request for request in requests if re.search('/class|"member":', request)]
    assert not [key for key in app_page.page.evaluate("Object.keys(localStorage)") if "/class/" in key]
    assert not server.log_path.with_name("records").exists()
