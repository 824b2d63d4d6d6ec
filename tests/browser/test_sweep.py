import os
import re
from urllib.parse import urlencode

import pytest

from tests.sweep import generate_links, iter_base_params

SEED = os.environ.get("SWEEP_SEED", "0")

# Collects the player's text in the first five frames and the last, and in every tab of the first and last.
COLLECT_TEXT_SCRIPT = """() => {
  const root = document.querySelector("[data-testid=player]");
  const texts = [];
  for (const key of ["Home", "PageDown", "PageDown", "PageDown", "PageDown", "End"]) {
    document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
    for (let i = 0; i < root.querySelectorAll("[role=tab]").length; i++) {
      if (key !== "PageDown") root.querySelectorAll("[role=tab]")[i].click();
      texts.push(root.innerText);
    }
    texts.push(root.innerText);
  }
  return texts.join(" ");
}"""


@pytest.mark.parametrize("sample_index", [0, 1])
@pytest.mark.parametrize("reloads", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_extreme_links_show_scene_or_error_message(app_page, sample_index, reloads):
    page, scene_count = app_page.page, 0
    app_page.open_link()
    for index, (topic_id, fixed_params) in enumerate(iter_base_params()):
        candidates = generate_links(topic_id, fixed_params, SEED)
        query_params = candidates[(7 * index + 11 * sample_index) % len(candidates)]
        link = f"/{topic_id.removeprefix('playground')}?{urlencode(query_params)}"
        if reloads:
            page.goto(app_page.url + link)
        else:
            app_page.navigate_to_link(link)
        page.wait_for_selector("[data-testid=player][data-scene], .notice-refusal:visible")
        assert "fault in the app" not in page.get_by_test_id("app").inner_text(), link
        if app_page.player.is_visible():
            scene_count += 1
            assert not re.search(
                r"NaN|\bnan\b|Infinity|\bnull\b|\[object", page.evaluate(COLLECT_TEXT_SCRIPT)
            ), link
        assert app_page.errors == [], link
    assert scene_count > 12
