"""The URLs of the scripts, styles, Plotly and thumbnails. They change with the content, to allow caching."""

import hashlib
from importlib.metadata import version

import streamlit as st

from ensemble_ui import assets

SCRIPTS = assets.read_sources("**/web/*.js")
TEXT_ASSETS = SCRIPTS | {"styles.css": assets.read_styles()}
_DIGEST = hashlib.sha256(repr([version("plotly"), sorted(TEXT_ASSETS.items())]).encode()).hexdigest()
ASSET_DIRECTORY = f"assets-{_DIGEST[:10]}"


def get_path_prefix() -> str:
    base = st.get_option("server.baseUrlPath").strip("/")
    return f"/{base}/" if base else "/"


def get_asset_url(name: str = "") -> str:
    """The URL is relative unless the server has a path prefix, so a proxy that strips one works too."""
    prefix = get_path_prefix()
    return f"{'./' if prefix == '/' else prefix}{ASSET_DIRECTORY}/{name}"
