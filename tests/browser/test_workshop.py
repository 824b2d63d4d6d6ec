import csv
import math
import re

from playwright.sync_api import expect

from benchmarks import driver
from tests.browser.actions import click_button_or_link


def click_by_partial_name(app_page, name):
    click_button_or_link(app_page, name, exact=False)


def submit_answer(app_page, number, expected_feedback):
    app_page.page.get_by_label("Your answer").fill(f"{number:.4f}")
    click_by_partial_name(app_page, "Check")
    expect(app_page.page.locator(".words")).to_contain_text(expected_feedback)


def read_lesson_numbers(app_page, pattern):
    expect(app_page.page.locator(".words")).to_contain_text(re.compile(pattern, re.S))
    return [
        float(group)
        for group in re.search(pattern, app_page.page.locator(".words").text_content(), re.S).groups()
    ]


def test_lesson_progress_survives_server_restart(create_app_page):
    port = driver.find_free_port()
    with driver.run_server(port=port) as server:
        app_page = create_app_page(server.url)
        page, lesson_text = app_page.page, app_page.page.locator(".words")
        app_page.open_link("/workshop?lesson=adaboost")
        page.wait_for_function("localStorage.length > 1")
        for title in ("Learning from mistakes", "Worked example", "Your turn"):
            click_by_partial_name(app_page, "Next step")
            expect(lesson_text.get_by_role("heading")).to_contain_text(title)

        (e,) = read_lesson_numbers(app_page, r"weighted error.*?= (0\.\d{4})")
        expect(page.get_by_test_id("caption")).to_be_hidden()
        submit_answer(app_page, math.log((1 - e) / e), "You left out the half")
        click_by_partial_name(app_page, "Give me a hint")
        expect(lesson_text).to_contain_text("Hint 1")
        submit_answer(app_page, math.log((1 - e) / e) / 2, "Solution.")
        expect(page.get_by_test_id("caption")).to_be_visible()
        app_page.click_and_wait("Next step")
        expect(lesson_text).to_contain_text("A wrong point now has weight 0.1667")
        app_page.click_and_wait("Next step")

        alpha, Z = read_lesson_numbers(app_page, r"= (\d\.\d{4}) and.*?= (0\.\d{4})")
        submit_answer(app_page, math.exp(alpha) / 30 / Z, "Right.")
        click_by_partial_name(app_page, "Next step")

        expect(lesson_text).to_contain_text("After the update")
        expect(app_page.player).to_contain_text("the training points")
        expect(app_page.player).to_have_attribute("data-frames", "1")
        page.get_by_text("It depends on the data").click()
        click_by_partial_name(app_page, "Commit and reveal")
        expect(lesson_text).to_contain_text(
            re.compile(r"You said: It depends on the data\s*The answer: Exactly half")
        )
        expect(page.get_by_test_id("caption")).to_contain_text("50.0%")
        app_page.click_and_wait("Next step")
        expect(lesson_text).to_contain_text("The weighted vote")
        app_page.click_and_wait("Next step")

        click_by_partial_name(app_page, "Check my model")
        expect(lesson_text).to_contain_text("Not met: validation error")
        for _ in range(3):
            app_page.step_slider("depth")
        expect(lesson_text).not_to_contain_text("Not met")
        click_by_partial_name(app_page, "Check my model")
        expect(lesson_text).to_contain_text("Goal reached")
        page.wait_for_function("localStorage['ensemble-playground/1/adaboost/xor']?.includes('true')")
        app_page.wait_until_idle()
        link = page.url.removeprefix(app_page.url)
        page.goto("about:blank")

    with driver.run_server(port=port):
        app_page.open_link(link)
        expect(app_page.get_control("depth").locator(".control-value")).to_have_text("4")
        app_page.open_link("/workshop")
        expect(lesson_text).to_contain_text("Where stumps fail")
        click_by_partial_name(app_page, "Progress: 4 of")
        with page.expect_download() as download:
            click_by_partial_name(app_page, "Download my results")
        rows = csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines())
        results = [(row["result"], row["tries"], row["hints"]) for row in rows if row["lesson"] == "AdaBoost"]
        assert results == [("right", "2", "1"), ("right", "1", "0"), ("wrong", "1", "0"), ("right", "2", "0")]

        page.get_by_text("I want to start again").click()
        click_by_partial_name(app_page, "Erase my progress")
        expect(page.get_by_role("button", name="Progress: 0 of")).to_be_visible()
        page.reload()
        expect(page.get_by_role("button", name="Progress: 0 of")).to_be_visible()
        page.goto("about:blank")


def test_glossary_has_chinese_terms(app_page):
    app_page.page.goto(f"{app_page.url}/workshop?lesson=glossary")
    expect(app_page.page.get_by_role("row", name="Out of bag 包外")).to_contain_text("about 37%")


def test_back_returns_through_steps_and_leaves_lesson(app_page):
    page, lesson_text = app_page.page, app_page.page.locator(".words")
    app_page.open_link("/workshop?lesson=voting")
    page.wait_for_function("localStorage.length > 1")
    click_by_partial_name(app_page, "Next step")
    expect(lesson_text).to_contain_text("Many weak voters")
    app_page.wait_until_idle()
    page.go_back()
    expect(lesson_text).to_contain_text("What you will learn")
    page.go_back()
    expect(page).to_have_url("about:blank")


def test_point_vote_table_fits_beside_lesson(app_page):
    app_page.open_link("/workshop?lesson=stacking")
    card = app_page.page.locator("[data-area=point] .ep-text")
    expect(card).to_contain_text("adds")
    assert card.evaluate("card => card.scrollWidth - card.clientWidth") == 0
