"""Streamlit renders the static parts of a page: the navigation, the presets and the explanation.

The browser renders whatever depends on the settings, in the regions that are mounted here. Streamlit's
session holds no state, so nothing is lost when it expires.
"""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import streamlit as st

from ensemble_ui import assets
from ensemble_ui.markup import load_macros
from ensemble_ui.settings.datasets import DATA_KEYS
from ensemble_ui.shell.asset_urls import get_asset_url
from ensemble_ui.shell.glossary import load_glossary
from ensemble_ui.shell.network import get_classroom_hosts
from ensemble_ui.topics import GROUPS, PAGES, TOPICS

ICON = (Path(__file__).parent / "icon.svg").read_text("utf-8")


def run_page(pages_directory: Path) -> None:
    """Run the script in `pages_directory` that the URL's path selects."""
    pages = {
        page_id: st.Page(
            pages_directory / f"{page_id.replace('-', '_')}.py",
            title=title,
            url_path=page_id,
            default=page_id == "playground",
        )
        for page_id, title in PAGES.items()
    }
    groups = {title: [pages[page_id] for page_id in page_ids] for title, page_ids in GROUPS.items()}
    page = st.navigation(groups, position="top", expanded=True)
    st.set_page_config(f"{page.title} · Ensemble Playground", ICON, layout="wide")
    mount_region("main")
    if (page.url_path or "playground") in TOPICS:
        with st.sidebar:
            mount_region("sidebar")
    page.run()


def render_explanation(topic_id: str) -> None:
    """Render the presets, the explanation and the code listings below a topic's player."""
    topic = TOPICS[topic_id]
    mount_region("explanation", load_macros("shell/page.html").explanation(topic))
    mount_region("code")


def mount_region(region: str, html: str = "") -> None:
    _register_component()(key=region, data={"region": region, "html": html, "assets": get_asset_url()})


def build_setup() -> dict[str, Any]:
    """Return the browser app's startup data, which `server/frontend.py` embeds in the page."""
    return {
        "pages": list(PAGES),
        "dataKeys": sorted(DATA_KEYS),
        "classroomHost": next(iter(get_classroom_hosts()), None),
        "glossary": load_glossary(),
        "tour": TOPICS["playground"].read_toml("tour.toml")["steps"],
    }


@cache
def _register_component() -> Callable[..., Any]:
    """Register the component on the first call, and return the function that mounts it."""
    (script,) = assets.read_sources("shell/web/component.js").values()
    return st.components.v2.component("region", js=script, isolate_styles=False)
