"""The routes that serve the scripts, the styles, Plotly, the dataset thumbnails and QR codes."""

import gzip
from functools import cache

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from ensemble_ui import assets
from ensemble_ui.plots.thumbnails import render_thumbnail
from ensemble_ui.settings.datasets import TITLES, WIDE_TITLES
from ensemble_ui.shell.asset_urls import ASSET_DIRECTORY, TEXT_ASSETS, get_path_prefix
from ensemble_ui.shell.network import MAX_QR_LENGTH, render_qr_svg

MEDIA_TYPES = {"js": "text/javascript", "css": "text/css", "svg": "image/svg+xml"}


@cache
def compress_asset(name: str) -> bytes:
    if name.endswith(".svg"):
        return gzip.compress(render_thumbnail(name.removesuffix(".svg")).encode())
    return gzip.compress(
        assets.read_plotly_script() if name == "plotly.js" else TEXT_ASSETS[name].encode(), 6
    )


def create_asset_response(name: str, compressed_content: bytes) -> Response:
    """The asset's URL must change with its content, because browsers cache the response for a year."""
    headers = {"Content-Encoding": "gzip", "Cache-Control": "public, max-age=31536000, immutable"}
    return Response(compressed_content, headers=headers, media_type=MEDIA_TYPES[name.rpartition(".")[2]])


def _serve_asset(request: Request) -> Response:
    name = request.path_params["name"]
    is_thumbnail = name in {f"{id}.svg" for id in (*TITLES, *WIDE_TITLES, "upload")}
    if not (is_thumbnail or name in TEXT_ASSETS or name == "plotly.js"):
        return Response(status_code=404)
    return create_asset_response(name, compress_asset(name))


def _serve_qr_code(request: Request) -> Response:
    link = request.query_params.get("link", "")
    if not 0 < len(link.encode()) <= MAX_QR_LENGTH:
        return Response(status_code=204)
    return Response(render_qr_svg(link), media_type="image/svg+xml")


def create_asset_routes() -> list[Route]:
    directory = get_path_prefix() + ASSET_DIRECTORY
    return [Route(f"{directory}/qr", _serve_qr_code), Route(f"{directory}/{{name:path}}", _serve_asset)]
