"""Starts the app on loopback and drives it in Chromium. The browser tests and the benchmarks share it."""

import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import reduce
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from playwright.sync_api import Browser, ConsoleMessage, Download, Locator, Page, Request, sync_playwright

from ensemble_ui.classroom.store import RECORDS_VARIABLE
from ensemble_ui.topics import GROUPS, PAGES

ROOT = Path(__file__).parent.parent
STREAMLIT_COMMAND = (sys.executable, "-m", "streamlit", "run", "app.py")
PLAYER_SELECTOR = "[data-testid=player]"


def limit_open_files(soft_limit: int, hard_limit: int | None = None) -> list[str]:
    """Return the command that starts the app with these limits on open files. It needs a POSIX shell."""
    hard_command = f"ulimit -Hn {hard_limit} && " if hard_limit else ""
    return ["sh", "-c", f'ulimit -Sn {soft_limit} && {hard_command}exec "$@"', "sh", *STREAMLIT_COMMAND]


def find_chromium() -> str | None:
    """Return $CHROMIUM, or else an executable on PATH, preferring the headless shell, which starts faster."""
    names = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome", "chrome")
    return os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, names)), None)


def find_free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_for_port(port: int, process: subprocess.Popen[bytes], timeout_seconds: float = 90) -> None:
    deadline = time.monotonic() + timeout_seconds
    while process.poll() is None and time.monotonic() < deadline:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.05)
    raise RuntimeError(
        f"Port {port} did not open within {timeout_seconds} s (process exit code: {process.poll()})."
    )


@dataclass(frozen=True)
class Server:
    port: int
    pid: int
    log_path: Path

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    @property
    def instructor_key(self) -> str:
        """The instructor's key, parsed from the server's log."""
        for _ in range(600):
            if match := re.search(r"Instructor's key.*: (\S+)\n", self.log_path.read_text("utf-8")):
                return match[1]
            time.sleep(0.05)
        raise RuntimeError(f"The server logged no instructor's key in {self.log_path} within 30 s.")


@contextmanager
def run_server(
    *options: str,
    command: Sequence[str] = STREAMLIT_COMMAND,
    port: int = 0,
    working_directory: Path = ROOT,
    records_directory: Path | None = None,
) -> Iterator[Server]:
    port = port or find_free_port()
    arguments = [*command, "--server.port", str(port), "--server.headless", "true", *options]
    with tempfile.TemporaryDirectory() as temp_directory, Path(temp_directory, "log").open("wb") as log_file:
        # The records of live classes must never go to the user's own data directory.
        environment = os.environ | {
            RECORDS_VARIABLE: str(records_directory or Path(temp_directory, "records"))
        }
        process = subprocess.Popen(
            arguments, cwd=working_directory, stdout=log_file, stderr=log_file, env=environment
        )
        try:
            wait_for_port(port, process)
            yield Server(port, process.pid, Path(log_file.name))
        finally:
            process.terminate()
            process.wait(30)


@contextmanager
def launch_chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_chromium())


class AppPage:
    """A page in its own browser context. `errors` collects console errors and requests to other hosts."""

    def __init__(self, browser: Browser, url: str, **options: Any) -> None:
        default_options: dict[str, Any] = {
            "viewport": {"width": 1366, "height": 768},
            "reduced_motion": "reduce",
        }
        self.url = url
        self.page: Page = browser.new_context(**default_options | options).new_page()
        self.errors: list[str] = []
        self.page.on("pageerror", lambda error: self.errors.append(error.stack or error.message))
        self.page.on("console", self._record_console_error)
        self.page.on("request", self._record_external_request)

    def _record_console_error(self, message: ConsoleMessage) -> None:
        # On a deep link Streamlit also requests /_stcore/ under the page's path, which returns 404.
        if message.type == "error" and "/_stcore/" not in message.location["url"]:
            self.errors.append(f"{message.text} {message.location['url']}")

    def _record_external_request(self, request: Request) -> None:
        if not request.url.startswith(("http://127.0.0.1:", "data:", "blob:", "file:", "about:")):
            self.errors.append(f"Request to {request.url}")

    def discard_connection_errors(self) -> None:
        """Navigate to about:blank, and discard the errors that an unreachable server is expected to cause."""
        self.page.goto("about:blank")
        expected_fragments = ("ERR_", "WebSocket", "Client Error", "is not responding", "status of 409")
        self.errors[:] = [
            error for error in self.errors if not any(fragment in error for fragment in expected_fragments)
        ]

    @property
    def player(self) -> Locator:
        return self.page.locator(PLAYER_SELECTOR)

    def open_link(self, link: str = "/") -> None:
        """Load `link` and wait until its scene is painted, with its axes."""
        self.page.goto(self.url + link)
        self.page.wait_for_selector(f"[data-testid=app]:not([data-settling]) {PLAYER_SELECTOR}[data-scene]")

    def navigate_to_link(self, link: str) -> None:
        """Navigate to `link` with a popstate event, as the Forward button does, without reloading the app."""
        self.page.evaluate(
            "(url) => { history.pushState({}, '', url); dispatchEvent(new PopStateEvent('popstate')); }",
            self.url + link,
        )
        self.wait_until_idle()
        title = PAGES[urlsplit(link).path.strip("/") or "playground"]
        self.page.wait_for_function("(title) => document.title.startsWith(title)", arg=title)

    def read_player_state(self, name: str) -> int:
        """Return the player's data attribute `name`: "frame", "frames", "round", "phase" or "pick"."""
        return int(self.player.get_attribute(f"data-{name}") or 0)

    def change_scene(self, action: Callable[[], object]) -> None:
        """Call `action`, and wait until a new scene is painted."""
        previous_scene_id = self.player.get_attribute("data-scene")
        action()
        self.page.wait_for_selector(f'{PLAYER_SELECTOR}[data-scene]:not([data-scene="{previous_scene_id}"])')

    def wait_until_idle(self) -> None:
        """Wait until the page shows the response to its latest request and has updated its URL."""
        self.page.wait_for_function(
            """() => document.querySelector("[data-testid=app][aria-busy=false]:not([data-settling])")
              && window.ensembleApp.then((app) => app.address.flush())"""
        )

    @property
    def query_params(self) -> dict[str, str]:
        """The URL's query parameters, once the page is idle."""
        self.wait_until_idle()
        return dict(parse_qsl(urlsplit(self.page.evaluate("location.href")).query))

    def get_control(self, key: str) -> Locator:
        return self.page.locator(f'[data-setting="{key}"]')

    def step_slider(self, key: str, arrow_key: str = "ArrowRight") -> None:
        self.change_scene(lambda: self.get_control(key).get_by_role("slider").press(arrow_key))

    def select_option(self, key: str, label: str) -> None:
        self.change_scene(lambda: self.get_control(key).get_by_role("combobox").select_option(label=label))

    def click_and_wait(self, label: str) -> None:
        """Click the button, link, tab or navigation entry named `label`, and wait for the new scene."""
        if label in PAGES.values():
            self.change_scene(lambda: self.navigate_to_page(label))
            return
        roles: list[Any] = ["button", "link", "radio", "checkbox"]
        locators = (self.page.get_by_role(role, name=label, exact=True) for role in roles)
        self.change_scene(reduce(Locator.or_, locators).first.click)

    def select_dataset(self, dataset: str) -> None:
        self.page.get_by_role("button", name="Dataset:").click()
        self.change_scene(self.page.get_by_role("radio", name=dataset, exact=True).click)

    def download_file(self, label: str) -> Download:
        """Click the download button `label`, first opening the Download menu if the button is hidden."""
        button = self.page.get_by_role("button", name=label)
        menu_button = self.page.get_by_role("button", name="Download", exact=True)
        button.or_(menu_button).first.wait_for()  # The view that has the button may still be loading.
        if not button.is_visible():
            menu_button.click()
        with self.page.expect_download() as download_info:
            button.click()
        return download_info.value

    def navigate_to_page(self, title: str) -> None:
        """Click `title` in the navigation bar, first opening its group if it has one."""
        if group := next(name for name, pages in GROUPS.items() if title in pages.values()):
            self.page.get_by_test_id("stHeader").get_by_text(group, exact=True).first.click()
        links = self.page.locator("a[data-testid^=stTopNav]")
        links.get_by_text(title, exact=True).locator("visible=true").click()

    def get_pixel(self, area: str, x_fraction: float, y_fraction: float) -> tuple[float, float]:
        """Return the viewport coordinates of a point in the plot of `area`. (0, 0) is its bottom left."""
        box = self.page.locator(f"[data-area={area}] .ep-sheets").bounding_box()
        assert box is not None
        return box["x"] + x_fraction * box["width"], box["y"] + (1 - y_fraction) * box["height"]
