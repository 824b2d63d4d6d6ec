"""The route that reads a user's table into the server's cache, or removes it from there."""

import json
from collections.abc import AsyncIterator
from contextlib import aclosing

from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.routing import Route

from ensemble_tables import MAX_BYTES
from ensemble_ui.jobs.queue import QUEUE, JobSpec
from ensemble_ui.jobs.waiting import ServerStoppingError, watch_job
from ensemble_ui.server.endpoints import create_api_route, read_body
from ensemble_ui.settings.form import UserFacingError
from ensemble_ui.topics.data import screen as data_page
from ensemble_ui.topics.data import upload


async def read_table(request: Request) -> Response:
    """Reply in lines of JSON: the job's queue position while it waits, and then the result."""
    message = _read_header(request)
    content = await read_body(request, MAX_BYTES)
    job = JobSpec(
        upload.read_upload,
        (content, message.name, json.dumps(message.choices)),
        cost_key=message.token,
        advice="Use a smaller file.",
        is_slow=len(content) > upload.SLOW_JOB_BYTES,
        is_cacheable=False,
    )

    async def stream_lines() -> AsyncIterator[str]:
        try:
            async with aclosing(watch_job(job)) as statuses:
                async for status in statuses:
                    if status.queue_position is not None:
                        yield json.dumps({"ahead": status.queue_position}) + "\n"
            reading = status.result
        except UserFacingError as error:
            reading = upload.ReadResult(message.name, error_message=str(error))
        except ServerStoppingError:
            return
        yield json.dumps(data_page.accept_upload(message.token, reading)) + "\n"

    return StreamingResponse(stream_lines(), media_type="application/x-ndjson")


async def remove_table(request: Request) -> Response:
    upload.UPLOADS.pop(_read_header(request).token, None)
    evict_unused_uploads()
    return Response(status_code=204)


def evict_unused_uploads() -> None:
    """Free everything that was computed from an upload which has been removed or has expired."""
    upload.UPLOADS.expire()
    QUEUE.evict_uploads([reading.upload.digest for reading in upload.UPLOADS.values() if reading.upload])


def _read_header(request: Request) -> upload.TableRequest:
    return upload.TableRequest.model_validate_json(request.headers.get("x-table", ""))


def create_table_routes() -> list[Route]:
    return [create_api_route("table", read_table), create_api_route("table", remove_table, "DELETE")]
