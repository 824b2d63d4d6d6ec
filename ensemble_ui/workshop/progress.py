"""A student's progress. The browser stores it, with one entry for each exercise, so it needs no account."""

import json
import re
import secrets
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, fields
from decimal import Decimal
from typing import Any, Self

from ensemble_tables import write_csv
from ensemble_ui.workshop.lesson import Exercise, Lesson, PredictExercise, Step

SEEDS = range(1, 1000)
# The released keys of two entries in the browser's storage. Every other key is "lesson/step".
SEED_KEY, LAST_STEP_KEY = "seed", "place"


@dataclass
class ExerciseRecord:
    """One exercise's state. Each `json_key` is released. A live class relies on the field order."""

    is_done: bool = field(default=False, metadata={"json_key": "done"})
    is_correct: bool = field(default=False, metadata={"json_key": "right"})
    attempt_count: int = field(default=0, metadata={"json_key": "tries"})
    hint_count: int = field(default=0, metadata={"json_key": "hints"})
    answer: str = field(default="", metadata={"json_key": "answer"})

    @classmethod
    def from_entry(cls, entry: Mapping[str, Any]) -> Self:
        """Convert each value of a stored `entry` to its field's type. Raises KeyError if one is missing."""
        field_types = {spec.metadata["json_key"]: type(getattr(cls, spec.name)) for spec in fields(cls)}
        return cls(*(field_type(entry[key]) for key, field_type in field_types.items()))

    def to_entry(self) -> dict[str, Any]:
        return {spec.metadata["json_key"]: getattr(self, spec.name) for spec in fields(self)}

    @property
    def csv_answer(self) -> str | Decimal:
        """A signed decimal is written as a number, because text with a leading sign gets an apostrophe."""
        is_signed_decimal = re.fullmatch(r"[-+][0-9]*\.?[0-9]+", self.answer.strip())
        return Decimal(self.answer) if is_signed_decimal else self.answer

    def describe_result(self, exercise_type: str) -> str:
        if not self.is_done:
            return "tried" if self.attempt_count else "not tried"
        if self.is_correct:
            return "right"
        # Only a prediction ends with a wrong answer. The others stay open until the solution is requested.
        return "wrong" if exercise_type == PredictExercise.kind else "saw the solution"


@dataclass(frozen=True)
class ExerciseCounts:
    correct_count: int
    done_count: int
    total_count: int


@dataclass
class Progress:
    seed: int = field(default_factory=lambda: secrets.choice(SEEDS))
    records: dict[str, ExerciseRecord] = field(default_factory=dict)
    last_step: dict[str, str] = field(default_factory=dict)  # the lesson id and the step id
    is_in_class: bool = False  # If True, the server stores the records and the seed.
    withheld_lesson_ids: Collection[str] = ()  # open homework in any class on this server
    closed_lesson_ids: Collection[str] = ()  # closed homework in the student's own class

    def is_solution_visible(self, lesson: Lesson, step: Step) -> bool:
        return lesson.id not in self.withheld_lesson_ids and (
            lesson.id in self.closed_lesson_ids or self.get_record(lesson, step).is_done
        )

    def is_answer_blocked(self, lesson: Lesson, step: Step) -> bool:
        """Outside a class the browser stores the grade, which would reveal a withheld prediction's answer."""
        return bool(step.predict) and lesson.id in self.withheld_lesson_ids and not self.is_in_class

    def describe_result(self, lesson: Lesson, step: Step) -> str:
        """Return the result as the student sees it. In open homework, a grade would reveal the answer."""
        record = self.get_record(lesson, step)
        if step.predict and record.is_done and lesson.id in self.withheld_lesson_ids:
            return "answered"
        return record.describe_result(step.exercise.kind) if step.exercise else ""

    def get_record(self, lesson: Lesson, step: Step) -> ExerciseRecord:
        return self.records.setdefault(f"{lesson.id}/{step.id}", ExerciseRecord())

    def count_exercises_by_lesson(self, lessons: Iterable[Lesson]) -> list[ExerciseCounts]:
        return [self.count_exercises(lesson) for lesson in lessons]

    def count_exercises(self, lesson: Lesson) -> ExerciseCounts:
        steps = [step for step in lesson.steps if step.exercise]
        correct_count = sum(self.describe_result(lesson, step) == "right" for step in steps)
        done_count = sum(self.get_record(lesson, step).is_done for step in steps)
        return ExerciseCounts(correct_count, done_count, len(steps))

    def serialize_entries(self) -> dict[str, str]:
        changed_records = {
            key: record.to_entry() for key, record in self.records.items() if record != ExerciseRecord()
        }
        return {
            key: json.dumps(value)
            for key, value in (changed_records | {SEED_KEY: self.seed, LAST_STEP_KEY: self.last_step}).items()
        }

    def load_entries(self, entries: Mapping[str, str]) -> None:
        """Load the browser's `entries`. A malformed entry is skipped, and does not affect the others."""
        for key, text in entries.items():
            try:
                value = json.loads(text)
                if key == SEED_KEY:
                    self.seed = SEEDS[SEEDS.index(value)]
                elif key == LAST_STEP_KEY:
                    self.last_step = {name: str(value[name]) for name in ("lesson", "step")}
                else:
                    self.records[key] = ExerciseRecord.from_entry(value)
            except ValueError, TypeError, KeyError, OverflowError:
                continue

    def write_results_csv(self, lessons: Iterable[Lesson]) -> bytes:
        rows = [
            self._build_csv_row(lesson, step, step.exercise)
            for lesson in lessons
            for step in lesson.steps
            if step.exercise
        ]
        return write_csv({name: [row[name] for row in rows] for name in rows[0]})

    def _build_csv_row(self, lesson: Lesson, step: Step, exercise: Exercise) -> dict[str, object]:
        record = self.get_record(lesson, step)
        return {
            "lesson": lesson.title,
            "exercise": step.title,
            "kind": exercise.kind,
            "result": self.describe_result(lesson, step),
            "tries": record.attempt_count,
            "hints": record.hint_count,
            "last answer": record.csv_answer,
            "seed": "" if self.is_in_class else self.seed,
        }
