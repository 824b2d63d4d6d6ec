"""The routes that turn a link into a page's regions and its scene. They change nothing but caches."""

import gzip
from collections.abc import Hashable
from contextlib import aclosing

from cachetools import TTLCache
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from ensemble_ui.classroom.lessons import create_workshop_screen
from ensemble_ui.classroom.screen import ClassScreen
from ensemble_ui.jobs.queue import QUEUE, JobSpec, Priority
from ensemble_ui.jobs.scenes import render_member_detail
from ensemble_ui.jobs.waiting import JobStatus, watch_job
from ensemble_ui.server.endpoints import (
    call_function,
    create_api_route,
    get_client_address,
    read_message,
    run_job_while_connected,
)
from ensemble_ui.settings.form import UserFacingError
from ensemble_ui.shell.messages import Reply, Screen, ViewRequest
from ensemble_ui.shell.topic_screen import TopicScreen
from ensemble_ui.topics import TOPICS
from ensemble_ui.topics.data import screen as data_page
from ensemble_ui.topics.data.upload import UPLOADS

LARGE_REPLY_BYTES = 300_000  # Larger replies are compressed in a thread.

# A class that follows the instructor, or opens one link, requests the same reply at the same moment.
_RECENT_REPLIES: TTLCache[Hashable, bytes] = TTLCache(10_000_000, 5, getsizeof=len)


async def serve_view(request: Request) -> Response:
    """Reply with the page's regions and its packed scene, or with the scene's queue position."""
    message = await read_message(request, ViewRequest)
    accepts_gzip = "gzip" in request.headers.get("accept-encoding", "")
    headers = {"Content-Encoding": "gzip"} if accepts_gzip else {}
    is_public = message.page in TOPICS and not (message.table or message.drawing)
    cache_key = (message.page, frozendict(message.link), message.is_arrival, accepts_gzip)
    if is_public and (content := _RECENT_REPLIES.get(cache_key)):
        QUEUE.unsubscribe_client(message.client)
        return Response(content, headers=headers)
    if message.priority == Priority.PREFETCH and not QUEUE.has_spare_capacity:
        return Response(status_code=204)
    screen = await _create_screen(message, request)
    if screen is None:
        return Response(Reply(needs_table=True).serialize())
    reply, scene = screen.reply, None
    if job := screen.scene_job:
        try:
            reply.queue_position, scene = await _poll_scene(message, job)
        except UserFacingError as error:
            reply.error_message = str(error)
        if reply.queue_position is not None:
            return Response(reply.serialize())
    reply.scene_id = scene.id if scene else None
    await call_function(screen.complete_reply, scene and scene.metrics, may_block=bool(message.credentials))
    content = reply.serialize(scene.content if scene else b"")
    if accepts_gzip:
        content = await call_function(gzip.compress, content, 1, may_block=len(content) > LARGE_REPLY_BYTES)
    if is_public and scene and len(content) < _RECENT_REPLIES.maxsize:
        _RECENT_REPLIES[cache_key] = content
    return Response(content, headers=headers)


async def _poll_scene(message: ViewRequest, job: JobSpec) -> JobStatus:
    """Return the job's status after one poll interval. The browser repeats its request until it is done."""
    async with aclosing(watch_job(job, message.client, message.priority)) as statuses:
        status = await anext(statuses)
        # A class's scene changes with every answer, so a repeated request might never get one.
        while message.page == "class" and status.queue_position is not None:
            status = await anext(statuses)
    return status


async def serve_member_detail(request: Request) -> Response:
    """Reply with HTML about one base learner."""
    screen = await load_screen(await read_message(request, ViewRequest), request)
    # A screen has no view while an exercise withholds it.
    if screen.scene_request is None or screen.view is None:
        raise UserFacingError("These settings have no picture.")
    job = screen.scene_request.create_job(render_member_detail, request.path_params["index"])
    return Response(await run_job_while_connected(request, job))


async def load_screen(message: ViewRequest, request: Request) -> Screen:
    """Raises status 409 if the browser must first send its upload again."""
    if (screen := await _create_screen(message, request)) is None:
        raise HTTPException(409, "The upload must be sent again.")
    return screen


async def _create_screen(message: ViewRequest, request: Request) -> Screen | None:
    """Return None if the page needs an upload that is no longer cached."""
    if message.page == "class":
        address = get_client_address(request)
        return await call_function(ClassScreen, message, address, may_block=bool(message.credentials))
    if message.page == "workshop":
        return await call_function(
            create_workshop_screen, message, get_client_address(request), may_block=True
        )
    if message.page not in TOPICS:
        raise HTTPException(404, "There is no such page.")
    reading = UPLOADS.get(message.table)
    needs_table = message.page == "data" or message.link.get("dataset", "").lower() == "upload"
    if message.table and needs_table and reading is None:
        return None
    screen = TopicScreen(message, reading.upload if reading else None)
    if message.page == "data":
        screen.reply.regions |= data_page.render_regions(
            reading, screen.reply.link.get("dataset") == "upload"
        )
    return screen


def create_view_routes() -> list[Route]:
    return [create_api_route("view", serve_view), create_api_route("detail/{index:int}", serve_member_detail)]
