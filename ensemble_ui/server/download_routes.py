"""The routes for downloads: single files, the offline page and the animation."""

import asyncio
import json
from collections.abc import AsyncIterator
from typing import Annotated

from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.routing import Route

from ensemble_ui.export.animation import MAX_ANIMATION_BYTES, MAX_FRAMES, encode_gif
from ensemble_ui.export.files import export_file
from ensemble_ui.export.offline import OfflineView
from ensemble_ui.export.page import render_offline_page
from ensemble_ui.jobs.queue import QUEUE, JobSpec, Priority
from ensemble_ui.jobs.scenes import PackedScene, SceneRequest
from ensemble_ui.jobs.waiting import ServerStoppingError, run_job
from ensemble_ui.server.endpoints import (
    STOPPING_MESSAGE,
    call_function,
    create_api_route,
    read_body,
    read_message,
    run_job_while_connected,
)
from ensemble_ui.server.view_routes import load_screen
from ensemble_ui.settings.form import POSITION_KEYS, UserFacingError
from ensemble_ui.shell.messages import Screen, ViewRequest
from ensemble_ui.topics.topic import View

CAPACITY_POLL_SECONDS = 0.05
_OFFLINE_BUILD_LOCK = asyncio.Lock()  # All offline pages together have one scene in the queue at a time.


class AnimationHeader(BaseModel):
    lengths: list[Annotated[int, Field(gt=0)]] = Field(min_length=2, max_length=MAX_FRAMES)  # of each PNG
    milliseconds: int = Field(ge=20, le=10_000)  # of each frame


async def download_file(request: Request) -> Response:
    message, name = await read_message(request, ViewRequest), request.path_params["name"]
    screen = await load_screen(message, request)
    content = await call_function(screen.export_page_file, name, may_block=bool(message.credentials))
    if content is None:
        view, scene_request = _get_exportable_view(screen)
        scene = await run_job_while_connected(request, scene_request.create_job())
        content = await asyncio.to_thread(export_file, name, view, scene)
    return Response(content, media_type="application/octet-stream")


async def download_offline_page(request: Request) -> Response:
    """Reply in lines of JSON with the progress. The last line has the file, or an error message."""
    message = await read_message(request, ViewRequest)
    screen = await load_screen(message, request)
    _, scene = _get_exportable_view(screen)
    position = {key: message.link[key] for key in POSITION_KEYS if key in message.link}
    link = dict(scene.settings.params) | (position or screen.reply.start)
    view = OfflineView(
        scene.topic, link, request.query_params.getlist("slider"), scene.settings.upload, scene.crop
    )

    async def stream_lines() -> AsyncIterator[str]:
        try:
            for values, scene_request in view.iter_requests():
                view.add_result(values, await _build_at_low_priority(scene_request))
                yield json.dumps(view.progress) + "\n"
                await asyncio.sleep(0)  # A cached scene does not yield to the event loop.
            html = await asyncio.to_thread(render_offline_page, view.contents)
            yield json.dumps(view.progress | {"html": html}) + "\n"
        except UserFacingError as error:
            yield json.dumps({"error_message": str(error)}) + "\n"
        except ServerStoppingError:
            yield json.dumps({"error_message": STOPPING_MESSAGE}) + "\n"

    # Compression would buffer the short lines.
    headers = {"Content-Encoding": "identity"}
    return StreamingResponse(stream_lines(), headers=headers, media_type="application/x-ndjson")


def _get_exportable_view(screen: Screen) -> tuple[View, SceneRequest]:
    # A screen has no view while an exercise withholds it.
    if screen.scene_request is None or screen.view is None:
        raise UserFacingError("These settings have no picture, so there is nothing to download.")
    if screen.has_secret_seed:
        raise UserFacingError(
            "In a class, the numbers of a computation are yours alone, so it has no downloads."
        )
    return screen.view, screen.scene_request


async def _build_at_low_priority(scene_request: SceneRequest) -> PackedScene | UserFacingError:
    """Wait for spare capacity, so that the scenes which users are waiting for go first."""
    async with _OFFLINE_BUILD_LOCK:
        while not (QUEUE.has_spare_capacity or QUEUE.is_stopping):
            await asyncio.sleep(CAPACITY_POLL_SECONDS)
        try:
            return await run_job(scene_request.create_job(), Priority.PREVIEW)
        except UserFacingError as error:
            return error


async def download_animation(request: Request) -> Response:
    """The body is concatenated PNG files. The header `X-Frames` gives their lengths."""
    if "x-frames" not in request.headers:
        raise HTTPException(400, "The header X-Frames is missing.")
    header = AnimationHeader.model_validate_json(request.headers["x-frames"])
    arguments = (await read_body(request, MAX_ANIMATION_BYTES), tuple(header.lengths), header.milliseconds)
    job = JobSpec(
        encode_gif, arguments, "animation", "Make the window smaller.", is_slow=True, is_cacheable=False
    )
    return Response(await run_job_while_connected(request, job, Priority.PREVIEW), media_type="image/gif")


def create_download_routes() -> list[Route]:
    return [
        create_api_route("download/{name}", download_file),
        create_api_route("offline", download_offline_page),
        create_api_route("animation", download_animation),
    ]
