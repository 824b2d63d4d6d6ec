"""What the server does as it starts and stops."""

import asyncio
import os
import signal
import socket
import sys
import threading
from asyncio import base_events
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from types import FrameType
from typing import Any

import segno
from streamlit import get_option, net_util
from streamlit.runtime import app_session
from streamlit.web.server import server_util

from ensemble_ui.classroom.access import list_instructor_keys
from ensemble_ui.classroom.store import get_store
from ensemble_ui.jobs.queue import QUEUE
from ensemble_ui.server.asset_routes import compress_asset
from ensemble_ui.server.capacity import raise_open_file_limit
from ensemble_ui.server.frontend import compress_entry_assets
from ensemble_ui.server.table_routes import evict_unused_uploads
from ensemble_ui.shell.network import get_classroom_hosts
from ensemble_ui.workshop.library import LESSONS_DIRECTORY_VARIABLE, load_library

EVICTION_INTERVAL_SECONDS = 60


@asynccontextmanager
async def manage_lifespan(app: object) -> AsyncIterator[None]:
    # Streamlit asks an outside host for its own address when a page of another origin tries to connect.
    replace_attribute(net_util, "get_external_ip", lambda: None)
    replace_attribute(net_util, "get_internal_ip", lambda: None)
    replace_attribute(base_events, "_set_nodelay", _disable_nagle)
    raise_open_file_limit()
    script_loop = _share_script_event_loop()
    _stop_jobs_on_signal()
    compress_entry_assets()
    threading.Thread(target=QUEUE.start_workers, daemon=True).start()
    threading.Thread(target=compress_asset, args=("plotly.js",), daemon=True).start()
    # The port is bound by now, so these URLs are the real ones.
    url = server_util.get_url(get_option("browser.serverAddress"))
    print(f"\n  Ensemble Playground is running.\n  URL: {url}\n", flush=True)
    print_join_urls()
    # A locked records file blocks for seconds, which must not delay the other pages.
    threading.Thread(target=report_optional_parts).start()
    eviction_task = asyncio.create_task(_evict_uploads_periodically())
    try:
        yield
    finally:
        eviction_task.cancel()
        script_loop.close()
        get_store().close()


def replace_attribute(owner: object, name: str, replacement: object) -> None:
    """Patch a library's internals. Raises AttributeError if a new release no longer has `name`."""
    getattr(owner, name)
    setattr(owner, name, replacement)


def _share_script_event_loop() -> asyncio.AbstractEventLoop:
    """Streamlit gives each session an event loop, which holds three open files. No page of ours runs it."""
    shared_loop, initialize = asyncio.new_event_loop(), app_session.AppSession.__init__

    def initialize_session(session: app_session.AppSession, *arguments: Any, **options: Any) -> None:
        initialize(session, *arguments, **options)
        session._script_event_loop.close()
        session._script_event_loop = shared_loop

    replace_attribute(app_session.AppSession, "__init__", initialize_session)
    replace_attribute(app_session, "_close_script_event_loop", lambda loop: None)
    return shared_loop


def _disable_nagle(connection: socket.socket) -> None:
    """asyncio skips this for a socket made as Streamlit makes it, so each small reply would wait 40 ms."""
    if connection.family in (socket.AF_INET, socket.AF_INET6):
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)


def _stop_jobs_on_signal() -> None:
    """uvicorn waits for every open request before it exits, so requests must stop waiting for their jobs."""
    if threading.current_thread() is not threading.main_thread():
        return
    uvicorn_handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}

    def handle_signal(number: int, frame: FrameType | None) -> None:
        handler = uvicorn_handlers[signal.Signals(number)]
        # On a second signal uvicorn would cancel the open requests, with a traceback for each.
        if not QUEUE.is_stopping and callable(handler):
            QUEUE.is_stopping = True
            os.write(sys.stderr.fileno(), b"\n  Stopping...\n")  # `print` is not safe in a signal handler.
            handler(number, frame)

    for number, handler in uvicorn_handlers.items():
        if callable(handler):
            signal.signal(number, handle_signal)


async def _evict_uploads_periodically() -> None:
    while True:
        await asyncio.sleep(EVICTION_INTERVAL_SECONDS)
        evict_unused_uploads()


def print_join_urls() -> None:
    """In classroom mode, print the URL and the QR code with which students join."""
    urls = [server_util.get_url(host) for host in get_classroom_hosts()]
    if not urls:
        return
    print(f"  The room joins at {urls[0]}\n")
    segno.make_qr(urls[0]).terminal(compact=True)
    if urls[1:]:
        print(f"  If that does not answer, try {' or '.join(urls[1:])}")
    print("  “Share this view” shows a large QR code on any page.\n", flush=True)


def report_optional_parts() -> None:
    """Print the instructor's key, and any error in the class records or in the instructor's lessons."""
    try:
        get_store().check_writable()
        with get_store().read() as db:
            key = list_instructor_keys(db)[0]
        message = f"Instructor's key for a live class (keep it off the projector): {key}"
    except Exception as error:  # Live classes are optional, so no error here may stop the app.
        message = f"Live classes cannot be run with the records in {get_store().path}. {error}"
    print(f"  {message}\n", flush=True)
    if os.environ.get(LESSONS_DIRECTORY_VARIABLE):
        for error_message in load_library().error_messages:
            print(f"  {error_message}", flush=True)
