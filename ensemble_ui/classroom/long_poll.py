"""The long poll for a class's status. The reply is delayed until the class changes or a timeout expires.

Changes are detected in the database, so it does not matter which replica made them.
"""

import asyncio
import random
from contextlib import suppress
from typing import Any

from starlette.concurrency import run_in_threadpool

from ensemble_ui.classroom import access, records
from ensemble_ui.classroom.messages import StatusMessage
from ensemble_ui.classroom.records import Classroom
from ensemble_ui.classroom.store import get_store

POLL_INTERVAL_SECONDS = 0.05
# Server shutdown waits for pending polls, so the timeout is short. Drawing it at random staggers the replies.
TIMEOUT_RANGE_SECONDS = 3, 5


class Watcher:
    """One task polls the database for all pending requests, and runs only while there are any."""

    def __init__(self) -> None:
        self._pending: dict[asyncio.Future[Classroom | None], tuple[str, bool, int]] = {}
        self._task: asyncio.Task[None] | None = None

    async def wait_for_change(self, classroom: Classroom, is_instructor: bool) -> Classroom | None:
        """Return the class after its next change, `classroom` on timeout, or None if it was deleted."""
        future = asyncio.get_running_loop().create_future()
        self._pending[future] = classroom.code, is_instructor, _get_version(classroom, is_instructor)
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._poll_database())
        try:
            with suppress(TimeoutError):
                return await asyncio.wait_for(future, random.uniform(*TIMEOUT_RANGE_SECONDS))
            return classroom
        finally:
            del self._pending[future]

    async def _poll_database(self) -> None:
        while self._pending:
            codes = {code for code, _, _ in self._pending.values()}
            classrooms = await asyncio.to_thread(_load_classrooms, codes)
            for future, (code, is_instructor, known_version) in self._pending.items():
                if code not in classrooms or future.done():
                    continue
                if (classroom := classrooms[code]) is None or _get_version(
                    classroom, is_instructor
                ) > known_version:
                    future.set_result(classroom)
            await asyncio.sleep(POLL_INTERVAL_SECONDS)


WATCHER = Watcher()


def _load_classrooms(codes: set[str]) -> dict[str, Classroom | None]:
    with get_store().read() as db:
        return {code: records.find_classroom(db, code) for code in codes}


def _get_version(classroom: Classroom, is_instructor: bool) -> int:
    return (
        classroom.board_version if is_instructor else classroom.screen_version + classroom.presenter_version
    )


def _authenticate_client(message: StatusMessage, address: str) -> tuple[Classroom | None, str]:
    """Return the class and the student's name, which is empty for the instructor."""
    with get_store().read() as db:
        if message.credentials.key:
            access.authenticate_instructor(db, message.credentials, address)
            return records.find_classroom(db, message.credentials.code), ""
        classroom, student = access.authenticate_student(db, message.credentials)
        return classroom, student.name


async def poll_status(message: StatusMessage, address: str) -> dict[str, Any]:
    is_instructor = bool(message.credentials.key)
    try:
        classroom, name = await run_in_threadpool(_authenticate_client, message, address)
    except access.AccessDeniedError as error:
        return {"gone": str(error), "forget": "key" if is_instructor else "code"}
    if classroom and _get_version(classroom, is_instructor) == message.known_version:
        classroom = await WATCHER.wait_for_change(classroom, is_instructor)
    if classroom is None:
        return {"gone": "The class has been deleted.", "forget": "code"}
    return {
        "version": _get_version(classroom, is_instructor),
        "screens": classroom.board_version if is_instructor else classroom.screen_version,
        "title": classroom.title,
        "name": name,
        "lead": None if classroom.is_following_paused and not is_instructor else classroom.presenter_state,
        "is_following_paused": classroom.is_following_paused,
        "activity": classroom.activity.number if classroom.activity.kind else 0,
    }
