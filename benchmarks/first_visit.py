"""Measures a first visit in Chromium with an empty cache, against an empty Streamlit page in the same run."""

import statistics
import tempfile
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from playwright.sync_api import Browser

from benchmarks.driver import PLAYER_SELECTOR, launch_chromium, run_server

PICTURE_SELECTOR = f"{PLAYER_SELECTOR}[data-scene]"
AXES_SELECTOR = ".ep-axes .main-svg"
JOIN_FORM_SELECTOR = "[data-testid=app] form input"
REPEAT_COUNT = 5
TIMEOUT_MILLISECONDS = 120_000  # A new server must first start its workers.

# The time is taken after the first frame that shows the element.
RECORD_TIME_SCRIPT = """performance.setResourceTimingBufferSize(1000);
const observer = new MutationObserver(() => {
  if (!document.querySelector(SELECTOR)) return;
  observer.disconnect();
  window.insertionTime = performance.now();
  requestAnimationFrame(() => setTimeout(() => { window.paintTime = performance.now(); }));
});
observer.observe(document, { subtree: true, childList: true, attributes: true });"""
# A request that has started competes for the network, even if it ends after the element appears.
LIST_TRANSFERS_SCRIPT = """["navigation", "resource"].flatMap((type) => performance.getEntriesByType(type))
  .filter(({ startTime, name }) => startTime < window.insertionTime && name.startsWith("http"))
  .map(({ name, transferSize }) => [new URL(name).pathname, transferSize])"""


class Visit(NamedTuple):
    seconds: float
    bytes_by_path: Counter[str]  # as transferred, with all messages of Streamlit's session under "WebSocket"


def measure_visit(browser: Browser, url: str, selector: str, width: int = 1366) -> Visit:
    """Return the time and the bytes until `selector` matches an element."""
    bytes_by_path: Counter[str] = Counter()
    with browser.new_context(viewport={"width": width, "height": 768}) as context:
        page = context.new_page()
        page.set_default_timeout(TIMEOUT_MILLISECONDS)
        page.add_init_script(RECORD_TIME_SCRIPT.replace("SELECTOR", repr(selector)))
        page.on(
            "websocket",
            lambda socket: socket.on(
                "framereceived", lambda frame: bytes_by_path.update(WebSocket=len(frame))
            ),
        )
        page.goto(url)
        milliseconds = page.wait_for_function("window.paintTime", polling=300).json_value()
        page.wait_for_load_state("networkidle")
        for path, size in page.evaluate(LIST_TRANSFERS_SCRIPT):
            bytes_by_path[path] += size
    return Visit(milliseconds / 1000, bytes_by_path)


def main() -> None:
    with tempfile.TemporaryDirectory() as directory, launch_chromium() as browser, run_server() as server:
        Path(directory, "app.py").write_text("import streamlit as st\nst.text('Empty')\n")
        options = ("--server.address", "127.0.0.1", "--browser.gatherUsageStats", "false")
        with run_server(*options, working_directory=Path(directory)) as empty_server:
            targets = {
                "An empty Streamlit page": (empty_server.url, "[data-testid=stText]"),
                "The first picture": (server.url, PICTURE_SELECTOR),
                "Its axes": (server.url, AXES_SELECTOR),
                "The join form": (f"{server.url}/class", JOIN_FORM_SELECTOR),
            }
            # The first repeat only warms the servers. The targets alternate, to share any other load.
            _, *repeats = (
                [measure_visit(browser, *target) for target in targets.values()]
                for _ in range(REPEAT_COUNT + 1)
            )
    print("| Until | Time (s) | Against the empty page | Bytes (MB) |\n" + "|---" * 4 + "|")
    for index, title in enumerate(targets):
        seconds = statistics.median(visits[index].seconds for visits in repeats)
        ratio = statistics.median(visits[index].seconds / visits[0].seconds for visits in repeats)
        megabytes = statistics.median(visits[index].bytes_by_path.total() for visits in repeats) / 1e6
        print(f"| {title} | {seconds:.2f} | {ratio:.2f} | {megabytes:.2f} |")


if __name__ == "__main__":
    main()
