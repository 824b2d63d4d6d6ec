"""The commands of students and of the instructor. Each is committed to disk before it is acknowledged."""

import json
import secrets
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from ensemble_ui.classroom import access, activities, homework, joining, records, simulation
from ensemble_ui.classroom.messages import (
    EntryMessage,
    HomeworkMessage,
    HomeworkNumberMessage,
    JoinMessage,
    Message,
    NameMessage,
    PresenterMessage,
    StartMessage,
    StepMessage,
    StudentMessage,
)
from ensemble_ui.classroom.records import Activity, Classroom
from ensemble_ui.classroom.store import Database, get_store
from ensemble_ui.settings.form import UserFacingError, quote_text
from ensemble_ui.topics import PAGES
from ensemble_ui.workshop.progress import SEEDS

MAX_CLASSES = 100
MAX_LINES, MAX_LINE_POINTS, MAX_PRESENTER_STATE_LENGTH = 8, 600, 16_000
CODE_LENGTH = 6
DELAYED_ERASURE_NOTICE = (
    "The records are deleted, but another program is reading the records file, so their bytes are still on "
    "the disk. Close that program, and they will be erased."
)

type CommandResult = dict[str, str] | None  # credential changes for the browser to store, or a "notice"


def submit_entry(message: EntryMessage, address: str) -> CommandResult:
    """Save a student's poll answer, drawing or stump."""
    with get_store().read() as db:
        classroom, student = access.authenticate_student(db, message.credentials)
    access.SUBMISSION_LIMITER.check_limit(student)
    access.SUBMISSION_LIMITER.record_event(student)
    if len(message.lines) > MAX_LINES or sum(map(len, message.lines)) > MAX_LINE_POINTS:
        raise UserFacingError(f"A drawing may have {MAX_LINES} lines, of {MAX_LINE_POINTS} points in all.")
    _check_round_open(classroom, message.step_id)
    content = activities.encode_entry(classroom.activity, student.id, message)
    # The fit ran outside the transaction, so the round may have closed since.
    with get_store().write() as db:
        classroom, student = access.authenticate_student(db, message.credentials)
        _check_round_open(classroom, message.step_id)
        records.save_entry(db, classroom, student, content)
    return None


def _check_round_open(classroom: Classroom, step_id: str) -> None:
    if not (
        classroom.activity.kind
        and classroom.activity.state == "open"
        and step_id == classroom.activity.step_id
    ):
        raise UserFacingError(
            "The instructor had already closed this round, so your last change does not count."
        )


def sign_in(message: Message, address: str) -> CommandResult:
    with get_store().read() as db:
        access.authenticate_instructor(db, message.credentials, address)
    return {"key": message.credentials.key, "code": ""}


def open_class(message: NameMessage, address: str) -> CommandResult:
    sign_in(message, address)
    title = joining.clean_name(message.name, "a name for the class")
    get_store().create_file()
    with get_store().write() as db:
        if len(records.list_classrooms(db)) >= MAX_CLASSES:
            raise UserFacingError(f"There are {MAX_CLASSES} classes, which is the limit. Delete one first.")
        while records.find_classroom(db, code := access.generate_code(CODE_LENGTH)):
            pass
        db.execute("INSERT INTO classes (code, title, opened) VALUES (?, ?, ?)", (code, title, time.time()))
        access.save_generated_key(db, message.credentials)
    return {"code": code}


type Command = Callable[[Any, str], CommandResult]


def _require_instructor(
    handler: Callable[[Database, Classroom, Any], None], deletes_rows: bool = False
) -> Command:
    def run_command(message: Message, address: str) -> CommandResult:
        # The key is checked before taking the write lock, so a wrong key cannot delay students' answers.
        sign_in(message, address)
        with get_store().write() as db:
            if (classroom := records.find_classroom(db, message.credentials.code)) is None:
                raise UserFacingError("This class has been deleted.")
            handler(db, classroom, message)
        if deletes_rows and not get_store().erase_deleted_rows():
            return {"notice": DELAYED_ERASURE_NOTICE}
        return None

    return run_command


def _start_activity(db: Database, classroom: Classroom, message: StartMessage) -> None:
    is_poll = message.kind == "poll"
    if message.subject not in (
        activities.list_polls(records.list_withheld_lessons(db))
        if is_poll
        else activities.DATASETS[message.kind]
    ):
        raise UserFacingError(f"This activity cannot be run on {quote_text(message.subject)}.")
    number, is_rehearsal = classroom.activity.number + 1, message.is_rehearsal and not is_poll
    activity = Activity(number, message.kind, message.subject, secrets.choice(SEEDS), is_rehearsal)
    records.save_activity(db, classroom.code, activity)


def _advance_activity(db: Database, classroom: Classroom, message: StepMessage) -> None:
    if classroom.activity.kind and message.step_id == classroom.activity.step_id:
        contents = [entry["content"] for entry in records.list_entries(db, classroom)]
        records.save_activity(db, classroom.code, activities.advance_activity(classroom.activity, contents))


def _end_activity(db: Database, classroom: Classroom, message: Message) -> None:
    records.save_activity(db, classroom.code, Activity(classroom.activity.number))


def _simulate_student(db: Database, classroom: Classroom, message: StepMessage) -> None:
    """Add one simulated student's entry, unless the round already has `STUDENT_COUNT` of them."""
    activity = classroom.activity
    simulated_count = sum(entry["student"] is None for entry in records.list_entries(db, classroom))
    is_open = activity.state == "open" and message.step_id == activity.step_id
    if activity.is_rehearsal and is_open and simulated_count < simulation.STUDENT_COUNT:
        records.save_entry(db, classroom, None, activities.simulate_entry(activity, simulated_count + 1))


def _set_presenter_state(db: Database, classroom: Classroom, message: PresenterMessage) -> None:
    state, previous, text = message.presenter_state, classroom.presenter_state or {}, None
    if state:
        if not (previous or message.is_start):
            return
        activity_key = records.PRESENTER_ACTIVITY_KEY
        text = json.dumps(
            state.model_dump(by_alias=True)
            | {
                records.PRESENTER_TIME_KEY: time.time(),
                activity_key: classroom.activity.number if message.is_start else previous.get(activity_key),
            }
        )
        if state.page not in PAGES or len(text) > MAX_PRESENTER_STATE_LENGTH:
            raise UserFacingError("The students cannot follow this view.")
        if state.link.get("dataset", "").lower() == "upload":
            raise UserFacingError(
                "The students cannot follow this view, because your uploaded table is not sent to them. "
                "Their screens have not changed."
            )
    db.execute("UPDATE classes SET lead = ?, steps = steps + 1 WHERE code = ?", (text, classroom.code))
    if message.is_start or bool(state) != bool(previous):
        records.notify_change(db, classroom.code)


def _remove_student(db: Database, classroom: Classroom, message: StudentMessage) -> None:
    db.execute("DELETE FROM students WHERE code = ? AND id = ?", (classroom.code, message.student_id))
    activity = classroom.activity
    # The students' screens show the stored vote, and the projector computes it from the remaining drawings.
    if activity.kind == "bagging" and activity.state != "open":
        contents = [entry["content"] for entry in records.list_entries(db, classroom)]
        activity = replace(activity, state="open", results=[])
        activity = activities.advance_activity(activity, contents) if contents else Activity(activity.number)
    records.save_activity(db, classroom.code, activity)


def _release_name(db: Database, classroom: Classroom, message: StudentMessage) -> None:
    """Revoke the student's browsers and recovery code. The next browser to use the name gets the record."""
    student_key = (classroom.code, message.student_id)
    db.execute("UPDATE students SET secret = NULL WHERE code = ? AND id = ?", student_key)
    db.execute("DELETE FROM browsers WHERE code = ? AND student = ?", student_key)
    records.notify_change(db, classroom.code, to_students=True)


def _delete_class(db: Database, classroom: Classroom, message: Message) -> None:
    db.execute("DELETE FROM classes WHERE code = ?", (classroom.code,))


COMMANDS: dict[str, tuple[type[Message], Command]] = {
    "join": (JoinMessage, joining.join_class),
    "enter": (EntryMessage, submit_entry),
    "sign-in": (Message, sign_in),
    "open": (NameMessage, open_class),
    "start": (StartMessage, _require_instructor(_start_activity)),
    "advance": (StepMessage, _require_instructor(_advance_activity)),
    "end": (Message, _require_instructor(_end_activity)),
    "simulate": (StepMessage, _require_instructor(_simulate_student)),
    "lead": (PresenterMessage, _require_instructor(_set_presenter_state)),
    "set-homework": (HomeworkMessage, _require_instructor(homework.set_homework)),
    "close-homework": (HomeworkNumberMessage, _require_instructor(homework.close_homework)),
    "cancel-homework": (HomeworkNumberMessage, _require_instructor(homework.cancel_homework)),
    "release": (StudentMessage, _require_instructor(_release_name)),
    "remove": (StudentMessage, _require_instructor(_remove_student, deletes_rows=True)),
    "delete": (Message, _require_instructor(_delete_class, deletes_rows=True)),
}
