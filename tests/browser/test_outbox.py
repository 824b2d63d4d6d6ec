"""What the user did while the server could not be reached is sent later, and counts exactly once."""

import csv
import json

import pytest
from playwright.sync_api import expect

from benchmarks import driver
from tests.browser.actions import (
    click_button_or_link,
    draw_stroke,
    join_class,
    open_class,
    wait_until_outbox_is_empty,
)

EXERCISE_LINK = "/workshop?lesson=adaboost&step=alpha"
ALL_ROUTES = "**/api/**"


def block_requests(app_page):
    app_page.page.route(ALL_ROUTES, lambda route: route.abort())
    app_page.page.route("**/_stcore/health", lambda route: route.abort())


def unblock_requests(app_page):
    app_page.page.unroute_all()


def submit_answer(app_page, text):
    app_page.page.get_by_label("Your answer").fill(text)
    click_button_or_link(app_page, "Check")


def read_record(app_page):
    return json.loads(app_page.page.evaluate("localStorage['ensemble-playground/1/adaboost/alpha']"))


@pytest.mark.parametrize("should_reload", [False, True], ids=["same page", "after a reload"])
def test_offline_answers_count_after_moving_to_the_next_step(app_page, should_reload):
    app_page.open_link(EXERCISE_LINK)
    block_requests(app_page)
    for text in ("98", "99"):
        submit_answer(app_page, text)
    click_button_or_link(app_page, "Next step")
    expect(app_page.page.get_by_role("alert")).to_contain_text("Your work is safe")
    if should_reload:
        app_page.page.reload()
    unblock_requests(app_page)
    wait_until_outbox_is_empty(app_page)
    assert app_page.query_params["step"] != "alpha"
    assert (read_record(app_page)["tries"], read_record(app_page)["answer"]) == (2, "99")
    expect(app_page.page.get_by_role("alert")).to_have_count(0)
    expect(app_page.page.locator("#mark .notice")).to_have_count(0)
    app_page.discard_connection_errors()


def test_double_click_on_check_counts_one_try(app_page):
    app_page.open_link(EXERCISE_LINK)
    app_page.page.get_by_label("Your answer").fill("99")
    app_page.page.get_by_role("button", name="Check").dblclick(delay=100)
    expect(app_page.page.locator("#mark")).to_contain_text("Not yet")
    wait_until_outbox_is_empty(app_page)
    assert read_record(app_page)["tries"] == 1


def test_offline_stroke_is_kept_after_picking_another_dataset(app_page):
    app_page.open_link("/data")
    block_requests(app_page)
    app_page.page.mouse.click(*app_page.get_pixel("main", 0.9, 0.1))
    click_button_or_link(app_page, "Iris")
    unblock_requests(app_page)
    assert app_page.query_params["dataset"] == "iris"
    wait_until_outbox_is_empty(app_page)
    app_page.select_dataset("Moons")
    assert "drawing" in app_page.query_params
    app_page.discard_connection_errors()


def test_offline_stroke_is_shown_after_a_reload(app_page):
    app_page.open_link("/data")
    draw_stroke(app_page, (0.1, 0.1), (0.3, 0.1))
    first_drawing = app_page.query_params["drawing"]
    wait_until_outbox_is_empty(app_page)
    block_requests(app_page)
    app_page.page.mouse.click(*app_page.get_pixel("main", 0.9, 0.1))
    app_page.page.reload()
    unblock_requests(app_page)
    wait_until_outbox_is_empty(app_page)
    assert (
        app_page.query_params["drawing"].startswith(first_drawing)
        and app_page.query_params["drawing"] != first_drawing
    )
    app_page.discard_connection_errors()


def test_class_answer_and_vote_count_once_when_replies_are_lost(create_app_page):
    def drop_reply(route):
        route.fetch()
        route.abort()

    with driver.run_server() as server:
        instructor, student = create_app_page(server.url), create_app_page(server.url)
        join_class(student, open_class(instructor, server), "Ann")
        student.open_link(EXERCISE_LINK)
        student.page.route("**/api/exercise", drop_reply, times=2)
        submit_answer(student, "99")
        expect(student.page.locator("#mark")).to_contain_text("Not yet")

        click_button_or_link(instructor, "Choose a question")
        click_button_or_link(instructor, "Can there be too many trees?")
        student.page.route("**/api/class/enter", lambda route: route.abort())
        student.page.locator("#choose-1").click()
        student.page.reload()
        student.page.unroute_all()
        expect(instructor.page.get_by_test_id("app")).to_contain_text("1 of 1 answered")

        click_button_or_link(instructor, "Board")
        text = instructor.download_file("Download the results").path().read_text("utf-8-sig")
        for app_page in (instructor, student):
            app_page.discard_connection_errors()
    (row,) = csv.DictReader(text.splitlines())
    assert (row["tries"], row["polls answered"]) == ("1", "1")


def test_presenter_view_shows_the_lost_connection_until_it_is_back(app_page):
    app_page.open_link("/adaboost")
    for key in "ps":
        app_page.page.keyboard.press(key)
    block_requests(app_page)
    app_page.get_control("noise").get_by_role("slider").press("ArrowRight")
    notice = app_page.player.get_by_role("alert")
    expect(notice).to_be_in_viewport()
    unblock_requests(app_page)
    expect(notice).to_have_count(0)
    assert app_page.query_params["noise"] == "0.26"
    app_page.discard_connection_errors()


def test_notice_of_a_failed_download_disappears_when_the_server_is_back(app_page):
    app_page.open_link("/adaboost")
    block_requests(app_page)
    click_button_or_link(app_page, "Download")
    click_button_or_link(app_page, "Figures by round (CSV)")
    expect(app_page.page.get_by_role("alert")).to_contain_text("cannot be reached. Try again.")
    unblock_requests(app_page)
    expect(app_page.page.get_by_role("alert")).to_have_count(0)
    app_page.discard_connection_errors()
