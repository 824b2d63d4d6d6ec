"""A real server under macOS's usual limit of 256 open files."""

import asyncio
import sys
from contextlib import AsyncExitStack

import httpx2
import psutil
import pytest

from benchmarks.driver import limit_open_files, run_server
from benchmarks.visitor import visit_page
from tests.event_loops import run_in_new_thread

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no limit on open sockets.")


def test_soft_limit_is_raised_and_a_session_holds_one_file():
    async def connect_students(server):
        async with AsyncExitStack() as sessions:
            for _ in range(60):
                await sessions.enter_async_context(visit_page(server.port, "class"))
            assert psutil.Process(server.pid).num_fds() < 2 * 60
            # These exceed the soft limit at the start.
            for _ in range(256):
                _, writer = await asyncio.open_connection("127.0.0.1", server.port)
                sessions.callback(writer.close)
            await sessions.enter_async_context(visit_page(server.port, "class"))

    with run_server(command=limit_open_files(256)) as server:
        run_in_new_thread(asyncio.wait_for(connect_students(server), 120))


def test_full_room_refuses_new_visitors_and_serves_admitted_ones():
    async def fill_room(server, client):
        async with AsyncExitStack() as sessions:
            with pytest.raises(ConnectionRefusedError, match="503"):
                for _ in range(128):
                    await sessions.enter_async_context(visit_page(server.port, "class"))
            # The refused visitor's predecessor may still have been closing its download connections.
            for _ in range(8):
                _, writer = await asyncio.open_connection("127.0.0.1", server.port)
                sessions.callback(writer.close)
            assert "The room is full" in client.get("/class").text
            assert client.post("/api/view", json={"page": "class"}).is_success
        async with visit_page(server.port, "class"):
            pass

    with (
        run_server(command=limit_open_files(128, 128)) as server,
        httpx2.Client(base_url=server.url, trust_env=False, timeout=60) as client,
    ):
        run_in_new_thread(asyncio.wait_for(fill_room(server, client), 120))
        log = server.log_path.read_text()
    assert log.count("The room is full") == 1 and "Traceback" not in log
