"""Measures slider latency in headless Chromium, optionally against another checkout in the same run."""

import argparse
import statistics
from contextlib import ExitStack
from pathlib import Path

from playwright.sync_api import FloatRect

from benchmarks.driver import STREAMLIT_COMMAND, AppPage, launch_chromium, run_server

MAX_SIZE_QUERY = "points=5000&rounds=500"
MAIN_LINKS = [
    *(f"/?method={method_id}&rounds=200" for method_id in ("random-forest", "adaboost", "gradient-boosting")),
    *(f"/{page}?points=300" for page in ("bagging", "adaboost", "gradient-boosting")),
]
OTHER_LINKS = [
    *("/?method=stacking", "/voting?view=combine", "/compare", "/compare?view=scoreboard"),
    *("/tree", "/xgboost", "/bias-variance", "/diversity", "/features", "/data"),
    f"/?dataset=ten-blobs&method=random-forest&{MAX_SIZE_QUERY}",
    f"/adaboost?dataset=spirals&{MAX_SIZE_QUERY}",
    f"/gradient-boosting?dataset=hills&{MAX_SIZE_QUERY}",
]

# From the event that moves the slider to the first task after the frame in which the new scene is painted.
MEASURE_LATENCY_SCRIPT = """(eventType) => { window.sceneLatency = new Promise((resolve, reject) => {
  setTimeout(() => reject(new Error("No new scene was painted within 20 s.")), 20000);
  let startTime;
  addEventListener(eventType, () => { startTime = performance.now(); }, { once: true, capture: true });
  const player = document.querySelector("[data-testid=player]");
  const previousSceneId = player.dataset.scene;
  new MutationObserver((_, observer) => {
    if (player.dataset.scene === previousSceneId) return;
    observer.disconnect();
    requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - startTime)));
  }).observe(player, { attributeFilter: ["data-scene"] });
}); }"""

# Returns the scenes per second during a simulated drag, which sets a new slider value in each frame.
MEASURE_DRAG_RATE_SCRIPT = """async (slider) => {
  const player = document.querySelector("[data-testid=player]");
  const sceneIds = new Set();
  const observer = new MutationObserver(() => sceneIds.add(player.dataset.scene));
  observer.observe(player, { attributeFilter: ["data-scene"] });
  slider.dispatchEvent(new PointerEvent("pointerdown", { bubbles: true }));
  const startTime = performance.now();
  for (let fraction = 0; fraction < 1; fraction = (performance.now() - startTime) / 1600) {
    slider.value = fraction * slider.max;
    slider.dispatchEvent(new Event("input", { bubbles: true }));
    await new Promise(requestAnimationFrame);
  }
  observer.disconnect();
  slider.dispatchEvent(new PointerEvent("pointerup", { bubbles: true }));
  return sceneIds.size / 1.6;
}"""


def get_slider_track_box(app_page: AppPage) -> FloatRect:
    """Streamlit's slider, which other checkouts may have, keeps its track in a group around the input."""
    slider = app_page.page.get_by_role("slider", name="Noise")
    group = slider.locator("xpath=ancestor::*[@role='group'][1]")
    box = (group if group.count() else slider).bounding_box()
    assert box is not None
    return box


def measure_jump_latency(app_page: AppPage, repeat_count: int) -> float:
    """Return the median milliseconds for a click on a value that was not prefetched."""
    page, box, latencies = app_page.page, get_slider_track_box(app_page), []
    for fraction in [0.52, 0.16, 0.46, 0.1, 0.58, 0.04, 0.4, 0.64, 0.34][:repeat_count]:
        page.mouse.move(box["x"] + fraction * box["width"], box["y"] + box["height"] / 2)
        page.wait_for_timeout(700)
        page.evaluate(MEASURE_LATENCY_SCRIPT, "pointerdown")
        page.mouse.down()
        page.mouse.up()
        latencies.append(page.evaluate("() => window.sceneLatency"))
    return statistics.median(latencies)


def measure_step_latency(app_page: AppPage, repeat_count: int) -> float:
    """Return the median milliseconds for an arrow key press, at four presses per second."""
    page, latencies = app_page.page, []
    page.get_by_role("slider", name="Noise").focus()
    for _ in range(repeat_count):
        page.wait_for_timeout(250)
        page.evaluate(MEASURE_LATENCY_SCRIPT, "keydown")
        page.keyboard.press("ArrowRight")
        latencies.append(page.evaluate("() => window.sceneLatency"))
    return statistics.median(latencies)


def measure_drag_rate(app_page: AppPage, link: str, repeat_count: int) -> float:
    """Return the median scenes per second. Each drag uses a different seed, to avoid cache hits."""
    rates = []
    for seed in range(1, repeat_count + 1):
        app_page.open_link(f"{link}{'&' if '?' in link else '?'}seed={seed}")
        app_page.page.wait_for_timeout(700)
        rates.append(app_page.page.get_by_role("slider", name="Noise").evaluate(MEASURE_DRAG_RATE_SCRIPT))
    return statistics.median(rates)


def measure_link(app_page: AppPage, link: str) -> str:
    """Return the table cells for the step latency, the jump latency and the drag's frame rate."""
    # The slider of noise features has few stops.
    repeat_count = 3 if MAX_SIZE_QUERY in link or link == "/features" else 9
    drag_rate = measure_drag_rate(app_page, link, repeat_count // 3)
    app_page.open_link(link)
    jump_latency, step_latency = (
        measure_jump_latency(app_page, repeat_count),
        measure_step_latency(app_page, repeat_count),
    )
    return f"{step_latency:.0f} | {jump_latency:.0f} | {drag_rate:.0f}"


def main(against: Path | None = None, links: list[str] = MAIN_LINKS + OTHER_LINKS) -> None:
    with launch_chromium() as browser, ExitStack() as servers:
        app_pages = {"this": AppPage(browser, servers.enter_context(run_server()).url)}
        if against:
            command = (str(against.resolve() / ".venv/bin/python"), *STREAMLIT_COMMAND[1:])
            app_pages["other"] = AppPage(
                browser, servers.enter_context(run_server(command=command, working_directory=against)).url
            )
        print("| Link | Checkout | A step (ms) | A jump (ms) | Pictures a second |\n" + "|---" * 5 + "|")
        for link in links:
            for checkout, app_page in app_pages.items():
                print(f"| `{link}` | {checkout} | {measure_link(app_page, link)} |", flush=True)
                app_page.page.goto("about:blank")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", type=Path, help="another checkout, which runs in its own .venv")
    parser.add_argument("links", nargs="*", default=MAIN_LINKS + OTHER_LINKS)
    main(**vars(parser.parse_args()))
