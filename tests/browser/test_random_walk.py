"""After any sequence of actions, the screen equals a fresh load of its URL. SWEEP_SEED seeds the actions."""

import os
import random
from contextlib import ExitStack

from playwright.sync_api import expect

from benchmarks import driver
from ensemble_ui.topics import PAGES, TOPICS

SEED, STEP_COUNT = os.environ.get("SWEEP_SEED", "0"), int(os.environ.get("WALK_STEPS", "24"))

READ_SCREEN_SCRIPT = """() => {
  const mapElements = (selector, readValue) => [...document.querySelectorAll(selector)].map(readValue);
  const player = document.querySelector("[data-testid=player]");
  const { scene, frame, frames, pick } = player.dataset;
  const readControl = (node) => [node.ariaLabel, node.value, node.checked];
  return {
    player: scene ? [scene, frame, frames, pick, player.querySelector(".ep-screen").innerText] : null,
    headline: mapElements(".headline h1, .notice-refusal, .words h2, .code", (node) => node.textContent),
    controls: mapElements("[data-setting] :is(input, select)", readControl),
    values: mapElements(".control-value", (node) => node.textContent),
  };
}"""


def read_screen(app_page):
    app_page.wait_until_idle()
    page_id = app_page.page.evaluate("document.querySelector('[data-testid=app]').dataset.page")
    expect(app_page.page).to_have_title(f"{PAGES[page_id]} · Ensemble Playground")
    if page_id in TOPICS:
        expect(app_page.page.locator(".settings")).to_be_attached()
        expect(app_page.page.locator(".code")).to_be_attached()
    return app_page.page.evaluate(READ_SCREEN_SCRIPT)


def perform_random_action(app_page, rng):
    page = app_page.page
    action = rng.choice(
        ["page", "tab", "tab", "slider", "slider", "menu", "dataset", "link", "key", "back", "back", "reload"]
    )
    selector = {
        "tab": ".control-tabs input, .ep-tabs button",
        "slider": "[data-setting] [type=range]",
        "menu": "[data-setting] select",
        "dataset": ".chosen-picture",
        "link": "a[data-open]",
    }.get(action)
    if selector and (candidates := page.locator(selector).filter(visible=True).all()):
        target = rng.choice(candidates)
        if action == "slider":
            target.press(rng.choice(["ArrowLeft", "ArrowRight"]))
        elif action == "menu":
            target.select_option(index=rng.randrange(target.locator("option").count()))
        else:
            target.click()
        if action == "dataset":
            rng.choice(page.locator(".gallery input").all()).click()
    elif action == "key":
        page.keyboard.press(rng.choice(["PageDown", "PageUp", "Home", "End", "]", "n"]))
    elif action == "back" and page.evaluate("navigation.canGoBack"):
        page.go_back()
    elif action == "reload":
        page.reload()
    else:
        app_page.navigate_to_page(rng.choice(list(PAGES.values())))
    return action


def test_screen_always_matches_fresh_load_of_url(create_app_page):
    rng, port, actions = random.Random(SEED), driver.find_free_port(), []
    with ExitStack() as exit_stack:
        server = exit_stack.enter_context(driver.run_server(port=port))
        walk_page, fresh_page = create_app_page(server.url), create_app_page(server.url)
        # Both pages need the same student seed, which determines the numbers in the exercises.
        for app_page in (walk_page, fresh_page):
            app_page.page.add_init_script("try { localStorage['ensemble-playground/1/seed'] = 7 } catch {}")
        walk_page.open_link("/")
        for step_index in range(STEP_COUNT):
            if step_index == STEP_COUNT // 2:
                exit_stack.close()
                exit_stack.enter_context(driver.run_server(port=port))
            actions.append(perform_random_action(walk_page, rng))
            walk_screen = read_screen(walk_page)
            fresh_page.page.goto(walk_page.page.evaluate("location.href"))
            assert read_screen(fresh_page) == walk_screen, (actions, fresh_page.page.url)
            expect(fresh_page.page.locator(".notices [role=alert]")).to_have_count(0)
        for app_page in (walk_page, fresh_page):
            app_page.discard_connection_errors()
