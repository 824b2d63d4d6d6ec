"""Middleware that serves Streamlit's page and scripts, so that a first visit is small and fast.

It is not a route, because Streamlit reserves the path `static/`.
"""

import gzip
import logging
from functools import cache
from pathlib import Path

from cachetools.func import ttl_cache
from jinja2.utils import htmlsafe_json_dumps
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send
from streamlit import file_util

from ensemble_ui import assets
from ensemble_ui.server.asset_routes import create_asset_response
from ensemble_ui.server.capacity import is_room_full
from ensemble_ui.shell.asset_urls import SCRIPTS, get_asset_url, get_path_prefix
from ensemble_ui.shell.frame import build_setup

STREAMLIT_DIRECTORY = Path(file_util.get_static_dir())
STREAMLIT_ASSETS = {
    path.relative_to(STREAMLIT_DIRECTORY).as_posix()
    for pattern in ("static/js/*.js", "static/css/*.css")
    for path in STREAMLIT_DIRECTORY.glob(pattern)
}
ICON_FONT = "font-family:Material Symbols Rounded;"
ROOM_FULL_PAGE = """<!doctype html>
<html lang="en">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>The room is full · Ensemble Playground</title>
<main style="font: 1.1rem/1.5 system-ui; max-width: 32rem; margin: 3rem auto; padding: 1rem">
<h1>The room is full</h1>
<p>This server cannot take another visitor now. Tell your instructor, and reload this page in a minute.</p>
</main>
"""


class FrontendMiddleware:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_get = scope["type"] == "http" and scope["method"] == "GET"
        response = await _create_response(Request(scope)) if is_get else None
        await (response or self.app)(scope, receive, send)


async def _create_response(request: Request) -> Response | None:
    """Return None for a request that the routes must handle."""
    path, prefix = request.scope["path"], get_path_prefix()
    if not path.startswith(prefix):
        return None
    name = path.removeprefix(prefix)
    accepts_gzip = "gzip" in request.headers.get("accept-encoding", "")
    if name in STREAMLIT_ASSETS and accepts_gzip:
        return create_asset_response(name, await run_in_threadpool(compress_streamlit_asset, name))
    if not _is_page_path(name):
        return None
    if is_room_full():
        _log_full_room()
        return HTMLResponse(ROOM_FULL_PAGE, 503, {"Connection": "close", "Cache-Control": "no-store"})
    headers = {"Cache-Control": "no-cache"}
    if accepts_gzip:
        return HTMLResponse(
            _compress_index_page(name == "class"), headers=headers | {"Content-Encoding": "gzip"}
        )
    return HTMLResponse(render_index_page(name == "class"), headers=headers)


def _is_page_path(name: str) -> bool:
    """Streamlit shows its first page for an unknown name. `playground` redirects to the root."""
    is_file = name in ("favicon.png", "manifest.json")
    return name != "playground" and "/" not in name and not is_file


@ttl_cache(ttl=60)
def _log_full_room() -> None:
    logging.getLogger(__name__).warning(
        "The room is full: new visitors are refused, because the server is near its limit of open files. "
        "Raise the hard limit (ulimit -Hn), and start the server again."
    )


@cache
def compress_streamlit_asset(name: str) -> bytes:
    content = (STREAMLIT_DIRECTORY / name).read_bytes()
    if name.startswith("static/css/index."):
        # Streamlit preloads the font for a space. With this range it loads only when an icon needs it.
        content = _replace_once(content.decode(), ICON_FONT, f"{ICON_FONT}unicode-range:U+21-7E;").encode()
    return gzip.compress(content, 9)


def compress_entry_assets() -> None:
    """Fill the cache before a room arrives, whose simultaneous requests would each compress the same file."""
    page = render_index_page(False)
    for name in STREAMLIT_ASSETS:
        if name in page:
            compress_streamlit_asset(name)


@cache
def _compress_index_page(is_class_page: bool) -> bytes:
    return gzip.compress(render_index_page(is_class_page).encode())


@cache
def render_index_page(is_class_page: bool) -> str:
    """Return Streamlit's page with the app's styles and startup data, and with links that preload modules."""
    page = (STREAMLIT_DIRECTORY / "index.html").read_text("utf-8")
    entry_modules = ["shell/web/live_app.js", *(["classroom/web/classroom.js"] if is_class_page else [])]
    module_urls = [
        *(f"./{name}" for name in _list_component_modules() if name not in page),
        *map(get_asset_url, assets.list_imported_modules(entry_modules, SCRIPTS.__getitem__)),
    ]
    # Streamlit appends its styles to the head, so ours are in the body, where they win at equal specificity.
    elements = [
        f'<link rel="stylesheet" href="{get_asset_url("styles.css")}">',
        *(f'<link rel="modulepreload" href="{url}">' for url in module_urls),
        f'<script type="application/json" id="ensemble-setup">{htmlsafe_json_dumps(build_setup())}</script>',
    ]
    page = _replace_once(page, "<title>Streamlit</title>", "<title>Ensemble Playground</title>")
    return _replace_once(page, "</body>", f"{''.join(elements)}</body>")


def _list_component_modules() -> list[str]:
    """Return the modules that Streamlit would request only after its session has sent the first region."""
    (entry_module,) = (name for name in STREAMLIT_ASSETS if name.startswith("static/js/BidiComponent."))
    return assets.list_imported_modules(
        [entry_module], lambda name: (STREAMLIT_DIRECTORY / name).read_text("utf-8")
    )


def _replace_once(text: str, old: str, new: str) -> str:
    """Patch one of Streamlit's files. Raises RuntimeError, as the server starts, if a new release differs."""
    if text.count(old) != 1:
        raise RuntimeError(f"Streamlit's file has {text.count(old)} occurrences of {old!r}, not 1.")
    return text.replace(old, new)
