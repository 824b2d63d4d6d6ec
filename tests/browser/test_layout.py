"""Nothing is clipped, overlapping or off the screen: every page and tab, six viewports, light and dark."""

import os
from itertools import product
from pathlib import Path
from urllib.parse import quote

import pytest

from ensemble_ui.topics import TOPICS

VIEWPORTS = [
    (1366, 625, "light"),
    (1024, 768, "dark"),
    (1920, 1080, "light"),
    (1366, 1700, "dark"),
    (390, 844, "light"),
    (683, 384, "light"),  # a laptop at 200% zoom
]
DENSE_QUERIES = {
    "adaboost": ["dataset=li-hang-8-1&rounds=3&round=2&phase=4", "dataset=iris&round=3&phase=3&show=errors"],
    "gradient-boosting": [
        "dataset=li-hang-8-2&rounds=6&depth=1&rate=1&start=zero&round=4",
        "dataset=moons&round=5",
    ],
    "compare": [
        "c.method=gradient-boosting&d.method=stacking",
        "view=scoreboard&c.method=gradient-boosting&d.method=stacking",
        "a.method=gradient-boosting&a.rate=1&b.method=gradient-boosting",
    ],
    "bias-variance": ["dataset=circles"],
    "playground": ["dataset=diabetes", "dataset=imbalanced&show=confusion"],
}
FIND_ERRORS_SCRIPT = """async () => {
  for (let frames = 0; frames < 4; frames++) await new Promise(requestAnimationFrame);
  return findLayoutErrors();
}"""


def iter_links():
    for topic in TOPICS.values():
        for query in [f"view={tab}" if tab else "" for tab in topic.tabs] + DENSE_QUERIES.get(topic.id, []):
            yield f"/{topic.id.removeprefix('playground')}?{query}"


def find_layout_errors(page, label):
    """If LAYOUT_SCREENSHOTS names a directory, a screenshot of a failing page is saved there."""
    if not page.evaluate(FIND_ERRORS_SCRIPT):
        return []
    # Streamlit animates its sidebar, so an error counts only if it persists.
    page.wait_for_timeout(500)
    errors = page.evaluate(FIND_ERRORS_SCRIPT)
    if errors and (output_directory := os.environ.get("LAYOUT_SCREENSHOTS")):
        page.screenshot(path=Path(output_directory, f"{quote(label, safe='')[:200]}.png"))
    return [f"{label}: {errors[:6]}"] if errors else []


def open_page_with_layout_script(create_app_page, **options):
    app_page = create_app_page(**options)
    app_page.page.add_init_script(path=Path(__file__).with_name("layout.js"))
    app_page.open_link("/")
    return app_page


@pytest.mark.parametrize(("width", "height", "color_scheme"), VIEWPORTS)
def test_no_text_is_clipped_overlapping_or_off_screen(create_app_page, width, height, color_scheme):
    viewport, errors = {"width": width, "height": height}, []
    app_page = open_page_with_layout_script(create_app_page, viewport=viewport, color_scheme=color_scheme)
    for link in iter_links():
        app_page.navigate_to_link(link)
        errors += find_layout_errors(app_page.page, f"{link} {width}x{height}")
    assert not errors, "\n".join(errors)


@pytest.mark.slow
def test_layout_follows_each_resize_and_change_of_color_scheme(create_app_page):
    app_page, errors = open_page_with_layout_script(create_app_page), []
    for link in iter_links():
        app_page.navigate_to_link(link)
        for (width, height, _), color_scheme in product(VIEWPORTS, ("light", "dark")):
            app_page.page.set_viewport_size({"width": width, "height": height})
            app_page.page.emulate_media(color_scheme=color_scheme)
            errors += find_layout_errors(app_page.page, f"{link} {width}x{height} {color_scheme}")
    assert not errors, "\n".join(errors)
