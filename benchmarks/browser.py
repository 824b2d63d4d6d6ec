"""Times the first paint, playback, lesson steps and downloads in headless Chromium."""

import statistics
import time

from playwright.sync_api import Browser

from benchmarks.driver import AppPage, launch_chromium, run_server
from benchmarks.live import MAIN_LINKS, OTHER_LINKS
from ensemble_ui.workshop.library import load_library

EXPORT_LABELS = ("Player that works offline", "CSV", "Python", "PNG", "GIF")

# Returns the frames per second at the highest playback speed, restarting playback whenever it ends.
MEASURE_FRAME_RATE_SCRIPT = """async () => {
  const root = document.querySelector("[data-testid=player]");
  const speed = root.querySelector("select");
  speed.selectedIndex = speed.length - 1;
  root.querySelector("[aria-label='First round']").click();
  const waitForFrame = () => new Promise(requestAnimationFrame);
  const startTime = await waitForFrame();
  let [frameCount, now] = [0, startTime];
  for (; now - startTime < 2000; frameCount++) {
    root.querySelector("[aria-label=Play]")?.click();
    now = await waitForFrame();
  }
  root.querySelector("[aria-label=Pause]")?.click();
  return (1000 * frameCount) / (now - startTime);
}"""

RECORD_FIRST_PAINT_SCRIPT = """new MutationObserver(() => {
  const responseTime = performance.getEntriesByType("navigation")[0].responseStart;
  window.startupDurations ??= [responseTime, performance.now() - responseTime];
}).observe(document, { subtree: true, attributeFilter: ["data-scene"] })"""

MEASURE_STEP_SCRIPT = """async (title) => {
  const isStepVisible = () => document.querySelector(".words h2")?.textContent === title;
  const startTime = performance.now();
  document.querySelector("#next").click();
  while (!isStepVisible() && performance.now() - startTime < 20000) await new Promise(requestAnimationFrame);
  return performance.now() - startTime;
}"""


def measure_lesson_steps(app_page: AppPage) -> list[float]:
    """Return the milliseconds from a click on "Next" to the next step's text and scene, for every step."""
    app_page.open_link("/workshop?lesson=one-tree")
    durations = []
    for step in [step for lesson in load_library().lessons.values() for step in lesson.steps][1:]:
        app_page.page.wait_for_timeout(250)
        durations.append(app_page.page.evaluate(MEASURE_STEP_SCRIPT, step.title))
    return durations


def measure_exports(app_page: AppPage) -> list[float]:
    app_page.open_link("/bias-variance")
    durations = []
    for label in EXPORT_LABELS:
        start_time = time.perf_counter()
        app_page.download_file(label)
        durations.append(1000 * (time.perf_counter() - start_time))
    return durations


def measure_startup(browser: Browser) -> list[float]:
    """Return the milliseconds to a new server's first response, and from that response to the first paint."""
    with browser.new_context(viewport={"width": 1366, "height": 768}) as context:
        page = context.new_page()
        page.add_init_script(RECORD_FIRST_PAINT_SCRIPT)
        with run_server() as server:
            page.goto(server.url)
            return page.wait_for_function("window.startupDurations", polling=300).json_value()


def main(links: list[str] = MAIN_LINKS + OTHER_LINKS) -> None:
    with launch_chromium() as browser, run_server() as server:
        startup_durations = zip(*(measure_startup(browser) for _ in range(5)), strict=True)
        response_seconds, paint_seconds = (
            statistics.median(durations) / 1000 for durations in startup_durations
        )
        print(f"A fresh server answers {response_seconds:.1f} s after it binds its port.", end=" ")
        print(f"A fresh browser has its first picture {paint_seconds:.1f} s later.\n")
        app_page = AppPage(browser, server.url)
        print("| Link | Frames a second |\n|---|---|")
        for link in links:
            app_page.open_link(link)
            print(f"| `{link}` | {app_page.page.evaluate(MEASURE_FRAME_RATE_SCRIPT):.0f} |", flush=True)
        step_durations = measure_lesson_steps(app_page)
        median, maximum = statistics.median(step_durations), max(step_durations)
        print(f"\nA step of a lesson: median {median:.0f} ms, at most {maximum:.0f} ms.")
        for label, milliseconds in zip(EXPORT_LABELS, measure_exports(app_page), strict=True):
            print(f"{label}: {milliseconds:.0f} ms")


if __name__ == "__main__":
    main()
