"""Each page in a stock Firefox, which supports WebDriver BiDi and so needs no driver."""

import json
import subprocess
from itertools import count

import pytest
from websockets.sync.client import connect

from benchmarks import driver
from tests.browser.smoke import EXPECTED_RESULT, PAGE_PATHS, RECORD_ERRORS_SCRIPT, STEP_FRAMES_SCRIPT


@pytest.fixture
def call_firefox(find_program, tmp_path):
    port, request_ids = driver.find_free_port(), count()
    command = [
        find_program("firefox-esr"),
        "--headless",
        "--profile",
        tmp_path,
        "--remote-debugging-port",
        str(port),
    ]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        driver.wait_for_port(port, process)
        with connect(f"ws://127.0.0.1:{port}/session", proxy=None, max_size=None, open_timeout=60) as socket:

            def call_method(method, **params):
                socket.send(json.dumps({"id": next(request_ids), "method": method, "params": params}))
                reply = json.loads(socket.recv(90))
                assert reply["type"] == "success", reply
                return reply["result"]

            call_method("session.new", capabilities={})
            yield call_method
    finally:
        process.terminate()
        process.wait(30)


def test_every_page_paints_and_steps(call_firefox, server):
    call_firefox("script.addPreloadScript", functionDeclaration=RECORD_ERRORS_SCRIPT)
    tab = call_firefox("browsingContext.create", type="tab")["context"]
    call_firefox("browsingContext.setViewport", context=tab, viewport={"width": 1366, "height": 768})
    for path in PAGE_PATHS:
        call_firefox("browsingContext.navigate", context=tab, url=f"{server.url}/{path}", wait="complete")
        result = call_firefox(
            "script.evaluate", expression=STEP_FRAMES_SCRIPT, target={"context": tab}, awaitPromise=True
        )
        assert result["result"]["value"] == EXPECTED_RESULT, path
