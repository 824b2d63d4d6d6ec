import os
import signal
import socket
import subprocess
import sys
from pathlib import Path
from types import ModuleType

import httpx2
import pytest

from ensemble_ui.classroom.store import RECORDS_VARIABLE
from ensemble_ui.startup import replace_attribute, report_optional_parts
from ensemble_ui.workshop.library import LESSONS_DIRECTORY_VARIABLE

ROOT = Path(__file__).parents[2]
# These scripts run in a subprocess, because startup patches libraries. The first one disables connections.
FOREIGN_ORIGIN_SCRIPT = """
import asyncio, socket
from streamlit.web.server.server_util import is_url_from_allowed_origins
from ensemble_ui.startup import manage_lifespan

def reject_network_access(*arguments, **options):
    raise SystemExit("The server attempted network access.")

async def main():
    async with manage_lifespan(None):
        socket.socket.connect = socket.getaddrinfo = reject_network_access
        assert not is_url_from_allowed_origins("http://elsewhere.invalid")

asyncio.run(main())
"""
NO_DELAY_SCRIPT = """
import asyncio, socket
from ensemble_ui.startup import manage_lifespan

async def main():
    accepted = asyncio.Queue()
    listener = socket.create_server(("127.0.0.1", 0))  # Like Streamlit's, it names no protocol.
    async with manage_lifespan(None):
        await asyncio.start_server(lambda _, writer: accepted.put_nowait(writer), sock=listener)
        with socket.create_connection(listener.getsockname()):
            connection = (await accepted.get()).get_extra_info("socket")
            assert connection.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)

asyncio.run(main())
"""
BROKEN_RECORDS = {
    "corrupt file": "",
    "no sqlite3 module": "import sys; sys.modules['sqlite3'] = None",
    "unexpected error": "import sqlite3; sqlite3.connect = None",
}
REQUEST_PLAYGROUND_SCRIPT = """
from starlette.applications import Starlette
from starlette.testclient import TestClient
from ensemble_ui.server.routes import create_routes
from ensemble_ui.startup import manage_lifespan

with TestClient(Starlette(routes=create_routes(), lifespan=manage_lifespan)) as client:
    while b'"scene":"' not in (reply := client.post("/api/view", json={"page": "playground"})).content:
        assert reply.is_success
"""


def run_in_subprocess(code):
    return subprocess.run(
        [sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True, check=False, timeout=90
    )


def test_foreign_origin_triggers_no_address_lookup():
    process = run_in_subprocess(FOREIGN_ORIGIN_SCRIPT)
    assert process.returncode == 0, process.stderr


def test_accepted_connections_have_tcp_nodelay():
    process = run_in_subprocess(NO_DELAY_SCRIPT)
    assert process.returncode == 0, process.stderr


@pytest.mark.parametrize("failure", BROKEN_RECORDS)
def test_playground_is_served_when_class_records_fail(failure, tmp_path, monkeypatch):
    (tmp_path / "classes.sqlite3").write_text("This is not a database. " * 100)
    monkeypatch.setenv(RECORDS_VARIABLE, str(tmp_path))
    process = run_in_subprocess(BROKEN_RECORDS[failure] + REQUEST_PLAYGROUND_SCRIPT)
    assert process.returncode == 0, process.stderr
    assert "Live classes cannot be run" in process.stdout
    assert "Traceback" not in process.stderr


def test_patching_a_missing_attribute_raises():
    with pytest.raises(AttributeError, match="removed_function"):
        replace_attribute(ModuleType("library"), "removed_function", print)


@pytest.mark.parametrize(
    ("file_name", "expected"),
    [
        ("mine.toml", "mine.toml was not loaded: it is not valid TOML"),
        ("notes.txt", "has no .toml file"),
        (None, "does not exist"),
    ],
)
def test_unusable_lessons_are_reported_at_startup(file_name, expected, tmp_path, monkeypatch, capsys):
    if file_name:
        (tmp_path / "lessons").mkdir()
        (tmp_path / "lessons" / file_name).write_text("format = ")
    monkeypatch.setenv(LESSONS_DIRECTORY_VARIABLE, str(tmp_path / "lessons"))
    monkeypatch.setenv(RECORDS_VARIABLE, str(tmp_path))
    report_optional_parts()
    assert expected in capsys.readouterr().out


def test_read_only_records_directory_is_reported_at_startup(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv(RECORDS_VARIABLE, str(tmp_path / "records"))
    monkeypatch.setattr(os, "access", lambda path, mode: path != tmp_path)  # Root ignores permission bits.
    report_optional_parts()
    assert f"{tmp_path} cannot be written to" in capsys.readouterr().out


def test_join_url_has_the_bound_port_and_the_configured_prefix_and_ctrl_c_ends_a_download(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as occupying_socket:
        occupied_port = occupying_socket.getsockname()[1]
        # A default port may be replaced by a free one, which a port that the user names may not.
        code = (
            "from streamlit import config; from ensemble_ui.cli import main;"
            f"config._config_options_template['server.port'].set_value({occupied_port}, '<default>'); main()"
        )
        options = ["--classroom", "127.0.0.1", "--server.address", "127.0.0.1", "--server.headless", "true"]
        environment = os.environ | {
            "STREAMLIT_SERVER_BASE_URL_PATH": "course",
            RECORDS_VARIABLE: str(tmp_path),
        }
        command = [sys.executable, "-c", code, *options]
        with subprocess.Popen(
            command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8"
        ) as server:
            try:
                url = next(line for line in server.stdout if "The room joins at" in line).split()[-1]
                assert url.endswith("/course") and f":{occupied_port}/" not in url
                request = {"page": "bias-variance"}
                with httpx2.stream(
                    "POST",
                    f"{url}/api/offline?slider=noise&slider=points",
                    json=request,
                    trust_env=False,
                    timeout=60,
                ) as response:
                    lines = response.iter_lines()
                    next(lines)
                    for _ in range(2):
                        server.send_signal(signal.SIGINT)
                    assert "The server is stopping" in [*lines][-1]
                assert "Traceback" not in server.communicate(timeout=60)[0]
            finally:
                server.kill()
