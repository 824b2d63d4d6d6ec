"""The table of all routes that the app adds to Streamlit's."""

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from ensemble_ui.server.asset_routes import create_asset_routes
from ensemble_ui.server.command_routes import create_command_routes
from ensemble_ui.server.download_routes import create_download_routes
from ensemble_ui.server.table_routes import create_table_routes
from ensemble_ui.server.view_routes import create_view_routes
from ensemble_ui.shell.asset_urls import get_path_prefix


def create_routes() -> list[Route]:
    return [
        *create_view_routes(),
        *create_command_routes(),
        *create_table_routes(),
        *create_download_routes(),
        *create_asset_routes(),
        Route(f"{get_path_prefix()}playground", _redirect_to_root),
    ]


def _redirect_to_root(request: Request) -> Response:
    return RedirectResponse(f"./?{request.url.query}".removesuffix("?"))
