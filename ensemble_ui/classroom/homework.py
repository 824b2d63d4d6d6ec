"""The instructor's commands that set, change, close and cancel a class's homeworks."""

import time
from dataclasses import replace
from datetime import datetime

from ensemble_ui.classroom import records
from ensemble_ui.classroom.messages import HomeworkMessage, HomeworkNumberMessage
from ensemble_ui.classroom.records import Activity, Classroom, Homework
from ensemble_ui.classroom.store import Database
from ensemble_ui.settings.form import UserFacingError
from ensemble_ui.workshop.library import load_library

MAX_DEADLINE_YEAR = 2999  # Windows cannot convert a later Unix time.


def set_homework(db: Database, classroom: Classroom, message: HomeworkMessage) -> None:
    """Add a homework, or change the open one that has `message.number`."""
    if message.number is None:
        previous = Homework(max((other.number for other in classroom.homeworks), default=0) + 1, 0, {}, {})
    else:
        previous = _get_open_homework(classroom, message.number)
    library = load_library()
    # A lesson whose file is not loaded stays in its homework, if the message still names it.
    exercise_types = previous.exercise_types | {
        id: lesson.exercise_types for id, lesson in library.lessons.items()
    }
    lesson_ids = [id for id in library.lessons | exercise_types if id in message.lessons]
    if not lesson_ids:
        raise UserFacingError("Choose at least one lesson for the homework.")
    for id in lesson_ids:
        if (other := classroom.find_homework(id)) and other.number != previous.number:
            raise UserFacingError(
                f"The lesson “{library.titles.get(id, id)}” is already in homework {other.number}."
            )
    homework = Homework(
        previous.number,
        _parse_deadline(message.closing_time_iso),
        {id: previous.assignment_times.get(id, time.time()) for id in lesson_ids},
        {id: exercise_types[id] for id in lesson_ids},
    )
    _save_homework(db, classroom, homework)
    # A poll in any class would show a solution of this homework.
    for listed in records.list_classrooms(db):
        if listed.activity.kind == "poll" and listed.activity.subject.split("/")[0] in lesson_ids:
            records.save_activity(db, listed.code, Activity(listed.activity.number))


def close_homework(db: Database, classroom: Classroom, message: HomeworkNumberMessage) -> None:
    homework = _get_open_homework(classroom, message.number)
    _save_homework(db, classroom, replace(_update_exercises(homework), deadline=time.time()))


def cancel_homework(db: Database, classroom: Classroom, message: HomeworkNumberMessage) -> None:
    """Its lessons become ordinary lessons again, and keep the students' answers."""
    homework = _get_open_homework(classroom, message.number)
    records.save_homeworks(db, classroom.code, [other for other in classroom.homeworks if other != homework])


def sync_exercises(db: Database, classroom: Classroom, homework: Homework) -> None:
    """Store any change that the instructor has made to the lesson files of the open `homework`."""
    if (updated := _update_exercises(homework)) != homework:
        _save_homework(db, classroom, updated)


def _update_exercises(homework: Homework) -> Homework:
    lessons = load_library().lessons
    loaded_types = {id: lessons[id].exercise_types for id in homework.lesson_ids if id in lessons}
    return replace(homework, exercise_types=homework.exercise_types | loaded_types)


def _get_open_homework(classroom: Classroom, number: int) -> Homework:
    homework = next((homework for homework in classroom.homeworks if homework.number == number), None)
    if homework is None:
        raise UserFacingError(f"This class has no homework {number}.")
    if not homework.is_open:
        raise UserFacingError(f"Homework {number} has closed, so it can no longer be changed.")
    return homework


def _parse_deadline(text: str) -> float:
    """`text` is in ISO 8601. It needs an offset from UTC, since the server's time zone may be nobody's."""
    try:
        closing_time = datetime.fromisoformat(text)
    except ValueError:
        closing_time = None
    if closing_time is None or closing_time.tzinfo is None or closing_time.year > MAX_DEADLINE_YEAR:
        raise UserFacingError("Give the date and the time at which the homework closes.")
    # A deadline in the past would reveal every solution at once, so a mistyped date is rejected.
    if closing_time.timestamp() <= time.time():
        raise UserFacingError("That closing time has already passed. Choose a later one.")
    return closing_time.timestamp()


def _save_homework(db: Database, classroom: Classroom, homework: Homework) -> None:
    by_number = {listed.number: listed for listed in (*classroom.homeworks, homework)}
    records.save_homeworks(db, classroom.code, list(by_number.values()))
