"""Ensemble Playground. Run it with `streamlit run app.py`."""

import gc
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

import streamlit as st
from starlette.middleware import Middleware
from streamlit.cli_util import open_browser
from streamlit.web.server.server_util import get_url

# Imported objects live until exit, so garbage collection skips them, during the imports and afterwards.
gc.disable()
try:
    from ensemble_ui.server.frontend import FrontendMiddleware
    from ensemble_ui.server.routes import create_routes
    from ensemble_ui.shell.frame import run_page
    from ensemble_ui.startup import manage_lifespan
finally:
    gc.freeze()
    gc.enable()


def main() -> None:
    run_page(Path(__file__).parent / "pages")


@asynccontextmanager
async def start_app(app: object) -> AsyncIterator[None]:
    """Open the browser, which Streamlit does for a plain script but not for an `st.App`."""
    async with manage_lifespan(app):
        if not st.get_option("server.headless"):
            open_browser(get_url(st.get_option("browser.serverAddress")))
        yield


app = st.App(main, routes=create_routes(), middleware=[Middleware(FrontendMiddleware)], lifespan=start_app)
