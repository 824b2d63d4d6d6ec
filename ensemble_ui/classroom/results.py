"""Summaries of a class's records for the instructor: the board and the CSV file."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime

from ensemble_tables import write_csv
from ensemble_ui.classroom import records
from ensemble_ui.classroom.records import Classroom, ExerciseWork
from ensemble_ui.classroom.store import Database
from ensemble_ui.workshop.lesson import Exercise, Lesson, Step
from ensemble_ui.workshop.library import load_library
from ensemble_ui.workshop.progress import ExerciseRecord

STUCK_ATTEMPT_COUNT = 3


@dataclass
class BoardRow:
    """One exercise on the board."""

    lesson: Lesson
    step: Step
    exercise: Exercise
    status_counts: Counter[str] = field(default_factory=Counter)
    error_counts: Counter[str] = field(default_factory=Counter)

    @property
    def id(self) -> str:
        return f"{self.lesson.id}/{self.step.id}"

    def classify_record(self, record: ExerciseRecord) -> str:
        """Return "right", "wrong", or "stuck": unsolved after a hint, three tries or the solution."""
        result = record.describe_result(self.exercise.kind)
        if result in ("right", "wrong"):
            return result
        return (
            "stuck"
            if record.is_done or record.hint_count or record.attempt_count >= STUCK_ATTEMPT_COUNT
            else "wrong"
        )


class Board:
    """`rows` has the exercises of the homeworks, and of each lesson in which someone has worked."""

    def __init__(self, db: Database, classroom: Classroom) -> None:
        self.classroom, self.students = classroom, records.list_students(db, classroom.code)
        homework_lessons = [id for homework in classroom.homeworks for id in homework.lesson_ids]
        all_work = records.load_class_work(db, classroom.code)
        started_lessons = {work.exercise_id.split("/")[0] for work in all_work}.union(homework_lessons)
        rows = (
            BoardRow(lesson, step, step.exercise)
            for lesson in load_library().lessons.values()
            for step in lesson.steps
            if step.exercise and lesson.id in started_lessons
        )
        self.rows = {row.id: row for row in rows}
        # The keys are the student id, and then the exercise id.
        self.work: defaultdict[int, dict[str, ExerciseWork]] = defaultdict(dict)
        self.status_counts: defaultdict[int, Counter[str]] = defaultdict(Counter)  # by student
        for work in all_work:
            self.work[work.student_id][work.exercise_id] = work
            if row := self.rows.get(work.exercise_id):
                status = row.classify_record(work.record)
                row.status_counts[status] += 1
                self.status_counts[work.student_id][status] += 1
                if work.common_error:
                    row.error_counts[work.common_error] += 1


def build_results_csv(db: Database, classroom: Classroom) -> bytes:
    """Return a row for each student. Simulated students have no records, so they never appear."""
    board = Board(db, classroom)
    exercise_types = {id: row.exercise.kind for id, row in board.rows.items()}
    for homework in classroom.homeworks:
        for lesson_types in homework.exercise_types.values():
            exercise_types |= lesson_types
    work_by_student = [
        {id: work for id, work in board.work[student.id].items() if id in exercise_types}
        for student in board.students
    ]
    columns: dict[str, Sequence[object]] = {"student": [student.name for student in board.students]}

    def add_score_columns(prefix: str, exercise_ids: Collection[str]) -> None:
        columns[f"{prefix}score"] = [_compute_score(work, exercise_ids) for work in work_by_student]
        columns[f"{prefix}out of"] = [len(exercise_ids)] * len(work_by_student)

    add_score_columns("", exercise_types)
    if classroom.homeworks:
        add_score_columns(
            "homework ", [id for homework in classroom.homeworks for id in homework.exercise_ids]
        )
    for homework in classroom.homeworks:
        prefix = f"homework {homework.number} "
        add_score_columns(prefix, homework.exercise_ids)
        columns[f"{prefix}closes"] = [_format_timestamp(homework.deadline)] * len(work_by_student)
    columns |= {
        "tries": [
            sum(work.record.attempt_count for work in student_work.values())
            for student_work in work_by_student
        ],
        "hints": [
            sum(work.record.hint_count for work in student_work.values()) for student_work in work_by_student
        ],
        "joined": [_format_timestamp(student.join_time) for student in board.students],
        "first action": [
            _format_timestamp(min((work.first_action_time for work in student_work.values()), default=None))
            for student_work in work_by_student
        ],
        "last action": [
            _format_timestamp(max((work.last_action_time for work in student_work.values()), default=None))
            for student_work in work_by_student
        ],
    }
    for title, condition in {
        "polls answered": "kind = 'poll'",
        "polls right": "kind = 'poll' AND json_extract(content, '$.right')",
        "drawings and stumps": "kind != 'poll'",
    }.items():
        query = f"SELECT student, count(*) FROM entries WHERE code = ? AND {condition} GROUP BY student"
        counts = dict(db.execute(query, (classroom.code,)).fetchall())
        columns[title] = [counts.get(student.id, 0) for student in board.students]
    columns["seed"] = [student.seed for student in board.students]
    for id, exercise_type in exercise_types.items():
        exercise_work = [student_work.get(id) for student_work in work_by_student]
        exercise_records = [work.record if work else ExerciseRecord() for work in exercise_work]
        columns[f"{id} result"] = [record.describe_result(exercise_type) for record in exercise_records]
        columns[f"{id} tries"] = [record.attempt_count for record in exercise_records]
        columns[f"{id} hints"] = [record.hint_count for record in exercise_records]
        columns[f"{id} last answer"] = [record.csv_answer for record in exercise_records]
        columns[f"{id} time"] = [
            _format_timestamp(work.last_action_time if work else None) for work in exercise_work
        ]
    return write_csv(columns)


def _compute_score(work: dict[str, ExerciseWork], exercise_ids: Iterable[str]) -> int:
    return sum(work[id].record.is_correct for id in exercise_ids if id in work)


def _format_timestamp(seconds: float | None) -> str | None:
    return None if seconds is None else f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%dT%H:%M:%SZ}"
