"""Chromium simulates the limits of older versions of Safari."""

import pytest
from playwright.sync_api import expect

STEP_INTERVAL_MS = 250
HISTORY_LIMIT_SCRIPT = """
window.historyWriteCount = 0;
for (const methodName of ["pushState", "replaceState"]) {
  const writeHistory = history[methodName].bind(history);
  history[methodName] = (...args) => {
    if (window.isHistoryBlocked) throw new DOMException("Too many history writes.", "SecurityError");
    window.historyWriteCount++;
    writeHistory(...args);
  };
}"""
REMOVE_LIGHT_DARK_SCRIPT = """async (link) => {
  const css = await (await fetch(link.href)).text();
  const textContent = css.replaceAll("light-dark(", "unsupported(");
  link.replaceWith(Object.assign(document.createElement("style"), { textContent }));
  return textContent !== css;
}"""


def test_refused_history_write_is_retried(create_app_page):
    app_page = create_app_page()
    page = app_page.page
    page.add_init_script(HISTORY_LIMIT_SCRIPT)
    app_page.open_link("/?round=20")
    page.evaluate("window.isHistoryBlocked = true")
    app_page.step_slider("noise")
    page.keyboard.press("PageDown")
    assert "round=20" in page.url
    page.evaluate("window.isHistoryBlocked = false")
    page.wait_for_url("**noise=0.26**round=21")


def test_stepping_stays_under_100_history_writes_in_30_seconds(create_app_page):
    app_page = create_app_page()
    page = app_page.page
    page.add_init_script(HISTORY_LIMIT_SCRIPT)
    page.clock.install(time=0)
    app_page.open_link("/?round=1")
    page.clock.pause_at(3600)
    for step_index in range(30_000 // STEP_INTERVAL_MS):
        page.keyboard.press("PageUp" if step_index % 2 else "PageDown")
        page.clock.run_for(STEP_INTERVAL_MS)
    assert 30 < page.evaluate("historyWriteCount") < 100


@pytest.mark.parametrize("color_scheme", ["light", "dark"])
def test_join_form_keeps_its_colors_without_light_dark(create_app_page, color_scheme):
    app_page = create_app_page(color_scheme=color_scheme)
    page = app_page.page
    page.goto(f"{app_page.url}/class")
    properties = [
        (page.get_by_role("button", name="Join", exact=True), "background-color"),
        (page.get_by_label("Your name or student number"), "border-top-color"),
    ]
    expected_colors = [
        locator.evaluate("(node, name) => getComputedStyle(node).getPropertyValue(name)", name)
        for locator, name in properties
    ]
    assert page.locator("link[href$='/styles.css']").evaluate(REMOVE_LIGHT_DARK_SCRIPT)
    for (locator, name), expected_color in zip(properties, expected_colors, strict=True):
        expect(locator).to_have_css(name, expected_color)
