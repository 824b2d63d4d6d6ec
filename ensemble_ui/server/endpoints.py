"""What all API routes share: reading a request within a size limit, and mapping errors to responses."""

import logging
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from pydantic import BaseModel, ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from ensemble_ui.classroom.store import StoreError
from ensemble_ui.jobs.queue import JobSpec, Priority
from ensemble_ui.jobs.waiting import ServerStoppingError, run_job
from ensemble_ui.settings.form import UserFacingError
from ensemble_ui.shell.asset_urls import get_path_prefix

MAX_REQUEST_BYTES = 600_000
STOPPING_MESSAGE = "The server is stopping. Try again when it is back."


def create_api_route(path: str, handler: Callable[[Request], Awaitable[Response]], *methods: str) -> Route:
    """A browser discards a request after a 4xx status, and may send it again after a 503."""

    async def handle_request(request: Request) -> Response:
        try:
            return await handler(request)
        except UserFacingError as error:
            return PlainTextResponse(str(error), 422)
        except ValidationError as error:
            first_error = error.errors()[0]
            return PlainTextResponse(
                f"The request is malformed: {first_error['loc']} {first_error['msg']}.", 400
            )
        except StoreError as error:
            logging.getLogger(__name__).error("%s", error)
            return PlainTextResponse(f"{error} Try again.", 503)
        except ServerStoppingError:
            return PlainTextResponse(STOPPING_MESSAGE, 503)
        except ClientDisconnect:
            return Response(status_code=499)

    return Route(f"{get_path_prefix()}api/{path}", handle_request, methods=methods or ["POST"])


async def read_message[M: BaseModel](
    request: Request, model: type[M], max_bytes: int = MAX_REQUEST_BYTES
) -> M:
    # A page of another origin cannot send this type without a CORS preflight, which is not answered.
    if request.headers.get("content-type") != "application/json":
        raise HTTPException(415, "Send JSON.")
    return model.model_validate_json(await read_body(request, max_bytes))


async def read_body(request: Request, max_bytes: int) -> bytes:
    chunks, size = [], 0
    async for chunk in request.stream():
        if (size := size + len(chunk)) > max_bytes:
            raise HTTPException(413, f"A request may hold at most {max_bytes:,} bytes.")
        chunks.append(chunk)
    return b"".join(chunks)


def get_client_address(request: Request) -> str:
    """The address only serves to rate-limit wrong keys and codes. It never identifies a user."""
    return request.client.host if request.client else ""


async def call_function[T](function: Callable[..., T], *arguments: Any, may_block: bool) -> T:
    """Call `function` in a thread if it `may_block` the event loop, as any access to class records may."""
    return await run_in_threadpool(function, *arguments) if may_block else function(*arguments)


async def run_job_while_connected(
    request: Request, spec: JobSpec, priority: Priority = Priority.FINAL
) -> Any:
    return await run_job(spec, priority, on_poll=partial(_check_connection, request))


async def _check_connection(request: Request) -> None:
    if await request.is_disconnected():
        raise ClientDisconnect
