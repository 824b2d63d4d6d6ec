"""Each page in WebKitGTK, which has the engine of Safari and of every browser on an iPhone."""

import base64
import io
import subprocess
from contextlib import ExitStack

import httpx2
import numpy as np
import pytest
from PIL import Image

from benchmarks import driver
from ensemble_ui import show_link
from tests.browser.smoke import EXPECTED_RESULT, PAGE_PATHS, STEP_FRAMES_SCRIPT

SAVE_PNG_SCRIPT = """new Promise((resolve) => {
  HTMLAnchorElement.prototype.click = async function () {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result.split(",")[1]);
    reader.readAsDataURL(await (await fetch(this.href)).blob());
  };
  document.querySelector("[aria-label='Save the picture as PNG']").click();
})"""
STEP_SLIDER_SCRIPT = """(async () => {
  const player = document.querySelector("[data-testid=player]");
  const slider = document.querySelector("[role=slider]");
  const previousSceneId = player.dataset.scene;
  slider.stepUp();
  slider.dispatchEvent(new Event("input", { bubbles: true }));
  while (player.dataset.scene === previousSceneId) await new Promise((resolve) => setTimeout(resolve, 50));
  return slider.ariaValueText;
})()"""


class WebKitSession:
    def __init__(self, client):
        self.client = client
        self.session_path = "/session"
        self.session_path += "/" + self.send_command("", capabilities={})["sessionId"]
        self.send_command("/timeouts", script=90_000)
        self.send_command("/window/rect", width=1366, height=768)

    def send_command(self, path, **parameters):
        reply = self.client.post(self.session_path + path, json=parameters)
        assert reply.is_success, reply.text
        return reply.json()["value"]

    def evaluate_script(self, expression):
        return self.send_command("/execute/sync", script=f"return {expression}", args=[])

    def run_smoke_test(self, url):
        self.send_command("/url", url=url)
        return self.evaluate_script(STEP_FRAMES_SCRIPT)

    def close_session(self):
        self.client.delete(self.session_path)


def start_process(exit_stack, command, **options):
    process = subprocess.Popen(command, stderr=subprocess.DEVNULL, **options)
    exit_stack.callback(process.wait, 30)
    exit_stack.callback(process.terminate)
    return process


@pytest.fixture
def webkit(find_program, monkeypatch):
    port, xvfb, webdriver = driver.find_free_port(), find_program("Xvfb"), find_program("WebKitWebDriver")
    with ExitStack() as exit_stack:
        display = start_process(
            exit_stack, [xvfb, "-displayfd", "1", "-nolisten", "tcp"], stdout=subprocess.PIPE
        )
        monkeypatch.setenv("DISPLAY", f":{int(display.stdout.readline())}")
        driver.wait_for_port(
            port, start_process(exit_stack, [webdriver, f"--port={port}", "--host=127.0.0.1"])
        )
        client = httpx2.Client(base_url=f"http://127.0.0.1:{port}", timeout=120, trust_env=False)
        browser = WebKitSession(exit_stack.enter_context(client))
        exit_stack.callback(browser.close_session)
        yield browser


def test_pages_and_offline_file_paint_and_step_and_first_png_is_complete(webkit, server, tmp_path):
    for path in PAGE_PATHS:
        assert webkit.run_smoke_test(f"{server.url}/{path}") == EXPECTED_RESULT, path
        if not path:
            png = base64.b64decode(webkit.evaluate_script(SAVE_PNG_SCRIPT))
            pixels = np.asarray(Image.open(io.BytesIO(png)).convert("RGB")).astype(int)
            blueness = pixels[..., 2] - pixels[..., 0]
            assert min((blueness > 40).mean(), (blueness < -40).mean()) > 0.03

    file = tmp_path / "view.html"
    file.write_text(show_link("/adaboost?rounds=5&points=50", "depth").html, "utf-8")
    assert webkit.run_smoke_test(file.as_uri()) == EXPECTED_RESULT
    assert webkit.evaluate_script(STEP_SLIDER_SCRIPT) == "2"
