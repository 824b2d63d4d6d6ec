"""Read and write a class, its students and their submissions.

Column names and the keys of the stored JSON are a released format, so they are mapped to fields explicitly.
"""

import json
import time
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Self
lazy from sqlite3 import Row

from ensemble_ui.classroom.store import Database
from ensemble_ui.workshop.progress import ExerciseRecord

# Follow me expires after this long without an update, so that it cannot disturb the next day's homework.
PRESENTER_TIMEOUT_SECONDS = 2 * 3600
PRESENTER_TIME_KEY = "at"  # the key of the update time in the JSON of the column `lead`
PRESENTER_ACTIVITY_KEY = "activity"  # the key of the number of the last activity when Follow me began

# For the columns `activity` and `homeworks`: the JSON key of each field.
_ACTIVITY_JSON_KEYS = {
    "number": "number",
    "kind": "kind",
    "subject": "subject",
    "seed": "seed",
    "is_rehearsal": "is_rehearsal",
    "round": "round",
    "state": "state",
    "results": "results",
}
_HOMEWORK_JSON_KEYS = {
    "number": "number",
    "deadline": "closes",
    "assignment_times": "assigned",
    "exercise_types": "exercises",
}


def _encode_fields(instance: Activity | Homework, json_keys: dict[str, str]) -> dict[str, Any]:
    return {json_keys[name]: value for name, value in vars(instance).items()}


def _decode_fields(stored: dict[str, Any], json_keys: dict[str, str]) -> dict[str, Any]:
    return {name: stored[key] for name, key in json_keys.items()}


@dataclass
class Activity:
    """A poll, bagging or boosting. An activity that has ended keeps only its number, and has no `kind`."""

    number: int = 0
    kind: str = ""
    subject: str = ""  # a poll's exercise, or the dataset
    seed: int = 0
    is_rehearsal: bool = False
    round: int = 1
    state: str = "open"  # "open", "closed", and at the end of a poll "played"
    results: list[Any] = field(default_factory=list)  # one for each round that has closed

    @property
    def step_id(self) -> str:
        """Commands include this id, so that a late or repeated command cannot act on the next step."""
        return f"{self.number}/{self.round}/{self.state}"

    @classmethod
    def from_json(cls, text: str) -> Self:
        return cls(**_decode_fields(json.loads(text), _ACTIVITY_JSON_KEYS))

    def to_json(self) -> str:
        return json.dumps(_encode_fields(self, _ACTIVITY_JSON_KEYS))


@dataclass(frozen=True)
class Homework:
    """A lesson is in at most one homework of a class. A homework that has closed is never modified."""

    number: int
    deadline: float  # Unix time
    assignment_times: dict[str, float]  # by lesson id: when the lesson became homework
    # By lesson id, a copy of `Lesson.exercise_types`, so that editing a lesson file cannot change a mark.
    exercise_types: dict[str, dict[str, str]]

    @property
    def lesson_ids(self) -> list[str]:
        return list(self.assignment_times)

    @property
    def exercise_ids(self) -> list[str]:
        return [id for types in self.exercise_types.values() for id in types]

    @property
    def closing_time(self) -> datetime:
        return datetime.fromtimestamp(self.deadline, UTC)

    @property
    def is_open(self) -> bool:
        return time.time() < self.deadline


@dataclass(frozen=True)
class Classroom:
    """A row of the table `classes`. The long poll detects changes by its three version counters."""

    code: str
    title: str
    creation_time: float
    board_version: int  # counts changes to the instructor's board
    screen_version: int  # counts changes to the students' screens
    presenter_version: int  # counts changes to `presenter_state`
    presenter_state: dict[str, Any] | None  # the instructor's view, while Follow me is on
    activity: Activity
    homeworks: list[Homework]

    @classmethod
    def from_row(cls, row: Row) -> Self:
        presenter_state = json.loads(row["lead"] or "null")
        if presenter_state and time.time() - presenter_state[PRESENTER_TIME_KEY] >= PRESENTER_TIMEOUT_SECONDS:
            presenter_state = None
        homeworks = [
            Homework(**_decode_fields(stored, _HOMEWORK_JSON_KEYS))
            for stored in json.loads(row["homeworks"] or "[]")
        ]
        # A deadline changes the screens without a write, so it counts as a version.
        closed_count = sum(not homework.is_open for homework in homeworks)
        return cls(
            code=row["code"],
            title=row["title"],
            creation_time=row["opened"],
            board_version=row["board"] + closed_count,
            screen_version=row["screens"] + closed_count,
            presenter_version=row["steps"],
            presenter_state=presenter_state,
            activity=Activity.from_json(row["activity"]) if row["activity"] else Activity(),
            homeworks=homeworks,
        )

    @property
    def is_following_paused(self) -> bool:
        """An activity that started after Follow me has the students' screens until it ends."""
        state, activity = self.presenter_state, self.activity
        return bool(state and activity.kind and state.get(PRESENTER_ACTIVITY_KEY) != activity.number)

    def find_homework(self, lesson_id: str) -> Homework | None:
        return next((homework for homework in self.homeworks if lesson_id in homework.lesson_ids), None)


@dataclass(frozen=True)
class Student:
    """A row of the table `students`, with the fields in the order of its columns."""

    id: int
    code: str
    name: str
    folded_name: str  # the case-folded name, which is unique within the class
    secret: str | None  # derives the recovery code; None while any browser may claim the name
    seed: int
    join_time: float


@dataclass(frozen=True)
class ExerciseWork:
    """One student's work on one exercise."""

    student_id: int
    exercise_id: str  # "lesson/step"
    record: ExerciseRecord
    common_error: str  # the lesson's feedback for the last wrong answer
    action_ids: str  # the ids of the last actions, separated by spaces
    first_action_time: float
    last_action_time: float

    @classmethod
    def from_row(cls, row: Row) -> Self:
        record = ExerciseRecord(
            bool(row["done"]), bool(row["correct"]), row["tries"], row["hints"], row["answer"]
        )
        return cls(
            row["student"], row["exercise"], record, row["slip"], row["action"], row["began"], row["ended"]
        )


def list_classrooms(db: Database) -> list[Classroom]:
    return [Classroom.from_row(row) for row in db.execute("SELECT * FROM classes ORDER BY opened DESC")]


def find_classroom(db: Database, code: str) -> Classroom | None:
    row = db.execute("SELECT * FROM classes WHERE code = ?", (code,)).fetchone()
    return row and Classroom.from_row(row)


def list_withheld_lessons(db: Database) -> set[str]:
    """Return the ids of the lessons that are open homework in any class. Their solutions are secret."""
    homeworks = (homework for classroom in list_classrooms(db) for homework in classroom.homeworks)
    return {id for homework in homeworks if homework.is_open for id in homework.lesson_ids}


def save_homeworks(db: Database, code: str, homeworks: list[Homework]) -> None:
    text = json.dumps([_encode_fields(homework, _HOMEWORK_JSON_KEYS) for homework in homeworks])
    db.execute("UPDATE classes SET homeworks = ? WHERE code = ?", (text, code))
    notify_change(db, code, to_students=True)


def save_activity(db: Database, code: str, activity: Activity) -> None:
    db.execute("UPDATE classes SET activity = ? WHERE code = ?", (activity.to_json(), code))
    notify_change(db, code, to_students=True)


def notify_change(db: Database, code: str, to_students: bool = False) -> None:
    """Increment the class's version counters, which completes the pending long polls on every replica."""
    db.execute(
        "UPDATE classes SET board = board + 1, screens = screens + ? WHERE code = ?", (to_students, code)
    )


def list_students(db: Database, code: str) -> list[Student]:
    rows = db.execute("SELECT * FROM students WHERE code = ? ORDER BY folded", (code,))
    return [Student(*row) for row in rows]


def count_students(db: Database, code: str) -> int:
    return db.execute("SELECT count(*) FROM students WHERE code = ?", (code,)).fetchone()[0]


def load_class_work(db: Database, code: str) -> list[ExerciseWork]:
    rows = db.execute("SELECT records.* FROM records JOIN students ON id = student WHERE code = ?", (code,))
    return [ExerciseWork.from_row(row) for row in rows]


def load_student_work(db: Database, student: Student) -> dict[str, ExerciseWork]:
    rows = db.execute("SELECT * FROM records WHERE student = ?", (student.id,))
    return {row["exercise"]: ExerciseWork.from_row(row) for row in rows}


def save_work(db: Database, student: Student, work: ExerciseWork) -> None:
    row = (student.id, work.exercise_id, *vars(work.record).values(), work.common_error, work.action_ids)
    db.execute(
        f"REPLACE INTO records VALUES ({','.join('?' * 11)})",
        (*row, work.first_action_time, work.last_action_time),
    )
    notify_change(db, student.code)


def list_entries(db: Database, classroom: Classroom) -> list[Row]:
    """Return this round's (`student`, `content`) rows in arrival order. `student` is None if simulated."""
    return db.execute(
        "SELECT student, content FROM entries WHERE code = ? AND activity = ? AND round = ? ORDER BY id",
        (classroom.code, classroom.activity.number, classroom.activity.round),
    ).fetchall()


def load_entry(db: Database, classroom: Classroom, student: Student) -> str:
    row = db.execute(
        "SELECT content FROM entries WHERE code = ? AND activity = ? AND round = ? AND student = ?",
        (classroom.code, classroom.activity.number, classroom.activity.round, student.id),
    ).fetchone()
    return row["content"] if row else ""


def save_entry(db: Database, classroom: Classroom, student: Student | None, content: str) -> None:
    """Insert or replace the student's entry for this round. An empty `content` deletes it."""
    activity = classroom.activity
    entry_key = (classroom.code, activity.number, activity.round, student and student.id)
    if content:
        db.execute(
            "INSERT INTO entries VALUES (NULL, ?, ?, ?, ?, ?, ?) "
            "ON CONFLICT (code, activity, round, student) DO UPDATE SET content = excluded.content",
            (*entry_key, activity.kind, content),
        )
    else:
        db.execute(
            "DELETE FROM entries WHERE code = ? AND activity = ? AND round = ? AND student = ?", entry_key
        )
    notify_change(db, classroom.code)
