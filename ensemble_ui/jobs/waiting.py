"""Waiting for a job from a coroutine, and turning its failure into a message for the user."""

import asyncio
import logging
from collections.abc import AsyncGenerator, Awaitable, Callable, Hashable
from contextlib import aclosing, suppress
from typing import Any, NamedTuple

from ensemble_ui.jobs.queue import (
    CLIENT_TIMEOUT_SECONDS,
    QUEUE,
    Job,
    JobQueue,
    JobSpec,
    LimitExceededError,
    Priority,
)
from ensemble_ui.settings.form import UserFacingError

# The poll interval grows with the queue position. Otherwise the polls of a full queue would use all CPU time.
MIN_POLL_SECONDS, POLL_SECONDS_PER_JOB, MAX_POLL_SECONDS = 0.4, 0.04, CLIENT_TIMEOUT_SECONDS / 2
UNEXPECTED_ERROR = "This picture could not be made, because of a fault in the app. Try other settings."


class ServerStoppingError(Exception):
    """The server is shutting down, so a request must not wait for its job."""


class JobStatus(NamedTuple):
    queue_position: int | None  # None once the job has finished
    result: Any = None


async def watch_job(
    spec: JobSpec, client: Hashable = None, priority: Priority = Priority.FINAL, queue: JobQueue = QUEUE
) -> AsyncGenerator[JobStatus]:
    """Submit a job, yield its queue position after each poll interval, and finally yield its result.

    A named `client` that stops iterating keeps its job for `CLIENT_TIMEOUT_SECONDS`, so that a browser can
    resume with its next request. Raises UserFacingError if the job fails.
    """
    subscriber, job = client or object(), None
    try:
        while not queue.is_stopping:
            job = queue.submit_job(subscriber, spec, priority)
            interval = max(MIN_POLL_SECONDS, POLL_SECONDS_PER_JOB * queue.get_queue_position(job))
            if await _wait_until_done(job, min(interval, MAX_POLL_SECONDS)):
                yield JobStatus(None, _get_result(job))
                return
            yield JobStatus(queue.get_queue_position(job))
        raise ServerStoppingError
    finally:
        if job and (job.future.done() or not client):
            queue.unsubscribe_client(subscriber, job)


async def run_job(
    spec: JobSpec,
    priority: Priority = Priority.FINAL,
    on_poll: Callable[[], Awaitable[None]] | None = None,
    queue: JobQueue = QUEUE,
) -> Any:
    """Return a job's result. `on_poll` runs after each poll interval, and may raise to cancel the job."""
    async with aclosing(watch_job(spec, priority=priority, queue=queue)) as statuses:
        async for status in statuses:
            if on_poll and status.queue_position is not None:
                await on_poll()
    return status.result


async def _wait_until_done(job: Job, timeout_seconds: float) -> bool:
    if not job.future.done():
        loop, done = asyncio.get_running_loop(), asyncio.Event()
        job.future.add_done_callback(lambda _: loop.is_closed() or loop.call_soon_threadsafe(done.set))
        with suppress(TimeoutError):
            await asyncio.wait_for(done.wait(), timeout_seconds)
    return job.future.done() and not job.future.cancelled()


def _get_result(job: Job) -> Any:
    """Raises a new exception each time, because the cached one would accumulate tracebacks."""
    match job.future.exception():
        case None:
            return job.future.result()
        case LimitExceededError() as error:
            raise LimitExceededError(f"{error} {job.spec.advice}".strip())
        case UserFacingError() as error:
            raise UserFacingError(str(error))
        case error:
            logging.getLogger(__name__).error("A job failed.", exc_info=error)
            raise UserFacingError(UNEXPECTED_ERROR)
