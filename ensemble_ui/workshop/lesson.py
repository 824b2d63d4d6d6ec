"""The lesson dataclasses and their TOML parser. The field names are the keys of the released file format."""

import re
import tomllib
from dataclasses import MISSING, dataclass, fields, is_dataclass
from types import UnionType
from typing import Any, ClassVar, get_args, get_origin, get_type_hints
from urllib.parse import parse_qsl

from ensemble_ui.workshop.formula import PLACEHOLDER_PATTERN, find_identifiers

FORMAT_VERSION = 1
ID_PATTERN = re.compile(r"[a-z0-9]+(-[a-z0-9]+)*")
_TYPE_DESCRIPTIONS = {
    list: "a list",
    dict: "a table",
    str: "text in quotes",
    int: "a whole number",
    float: "a number",
}


class LessonError(ValueError):
    pass


@dataclass(frozen=True, kw_only=True)
class Exercise:
    kind: ClassVar[str]  # the name of its TOML table, and its value in the CSV column "kind"
    question: str
    solution: str
    hints: tuple[str, ...] = ()
    follow_up: str = ""  # what to try with the step's controls, which a poll does not have


@dataclass(frozen=True, kw_only=True)
class PredictExercise(Exercise):
    """The scene stays hidden until the student commits. The formula `check` verifies `answer`."""

    kind = "predict"
    options: tuple[str, ...]
    answer: int  # counted from 1
    check: str = ""


@dataclass(frozen=True)
class CommonError:
    """A wrong answer that has its own feedback. `value` is a formula."""

    value: str
    feedback: str


@dataclass(frozen=True, kw_only=True)
class ComputeExercise(Exercise):
    """`answer` is a formula, evaluated on the scene for the student's own seed."""

    kind = "compute"
    answer: str
    tolerance: float = 0.005
    slips: tuple[CommonError, ...] = ()
    plot: int = 1  # the number of the only plot that is visible until the exercise is solved
    # Query strings, of which the seed selects one. A key that is not a setting is a constant for formulas.
    variants: tuple[str, ...] = ()


@dataclass(frozen=True)
class Condition:
    check: str
    text: str


@dataclass(frozen=True, kw_only=True)
class GoalExercise(Exercise):
    """Met when every condition holds for the student's model. `reached_by` is a query string that does so."""

    kind = "goal"
    conditions: tuple[Condition, ...]
    reached_by: str

    @property
    def uses_validation(self) -> bool:
        names = (name for condition in self.conditions for name in find_identifiers(condition.check))
        return any(name.startswith("validation_") for name in names)


@dataclass(frozen=True, kw_only=True)
class Step:
    id: str
    title: str
    text: str = ""
    page: str
    link: str = ""
    controls: tuple[str, ...] = ()
    predict: PredictExercise | None = None
    compute: ComputeExercise | None = None
    goal: GoalExercise | None = None

    @property
    def exercise(self) -> Exercise | None:
        return self.predict or self.compute or self.goal

    @property
    def formulas(self) -> list[str]:
        texts, formulas = [self.text], []
        if self.exercise:
            texts += [
                self.exercise.question,
                self.exercise.solution,
                self.exercise.follow_up,
                *self.exercise.hints,
            ]
        if self.predict and self.predict.check:
            formulas.append(self.predict.check)
        if self.compute:
            formulas += [self.compute.answer, *(common_error.value for common_error in self.compute.slips)]
            texts += [common_error.feedback for common_error in self.compute.slips]
        if self.goal:
            formulas += [condition.check for condition in self.goal.conditions]
            texts += [condition.text for condition in self.goal.conditions]
        return formulas + [match[1] for text in texts for match in PLACEHOLDER_PATTERN.finditer(text)]

    @property
    def query_params(self) -> dict[str, str]:
        return dict(parse_qsl(self.link))


@dataclass(frozen=True, kw_only=True)
class Lesson:
    format: int
    id: str
    title: str
    steps: tuple[Step, ...]

    @property
    def exercise_types(self) -> dict[str, str]:
        """The `kind` of each exercise, by its id "lesson/step"."""
        return {f"{self.id}/{step.id}": step.exercise.kind for step in self.steps if step.exercise}


def read_lesson(content: bytes) -> Lesson:
    try:
        table = tomllib.loads(content.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise LessonError("it is not saved as UTF-8") from None
    except (ValueError, RecursionError) as error:
        raise LessonError(f"it is not valid TOML: {error}") from None
    if table.get("format") != FORMAT_VERSION:
        raise LessonError(
            f"it must begin with “format = {FORMAT_VERSION}”, the only format that this release reads"
        )
    lesson: Lesson = _parse_value(Lesson, table, "the lesson")
    ids = [step.id for step in lesson.steps]
    if not ids or len(set(ids)) < len(ids):
        raise LessonError("it needs at least one step, and each step an id of its own")
    for id in (lesson.id, *ids):
        if not ID_PATTERN.fullmatch(id):
            raise LessonError(f"the id “{id}” must be lower-case letters and digits, joined by hyphens")
    return lesson


def _parse_value(annotation: Any, value: Any, location: str) -> Any:
    """Validate a TOML `value` and convert it to the type `annotation`. Errors name its `location`."""
    if get_origin(annotation) is UnionType:
        return _parse_value(get_args(annotation)[0], value, location)
    toml_type = _get_toml_type(annotation)
    if type(value) is not toml_type and (annotation, type(value)) != (float, int):
        raise LessonError(f"{location} must be {_TYPE_DESCRIPTIONS[toml_type]}")
    if toml_type is list:
        return tuple(
            _parse_value(get_args(annotation)[0], item, f"{location} {i}") for i, item in enumerate(value, 1)
        )
    return _parse_table(annotation, value, location) if toml_type is dict else value


def _get_toml_type(annotation: Any) -> type:
    if get_origin(annotation) is tuple:
        return list
    return dict if is_dataclass(annotation) else annotation


def _parse_table(cls: Any, table: dict[str, Any], location: str) -> Any:
    field_names = [field.name for field in fields(cls)]
    if unknown_keys := [name for name in table if name not in field_names]:
        raise LessonError(f"{location} has “{unknown_keys[0]}”, which is not one of {', '.join(field_names)}")
    required_keys = [field.name for field in fields(cls) if field.default is MISSING]
    if missing_keys := [name for name in required_keys if name not in table]:
        raise LessonError(f"{location} lacks “{missing_keys[0]}”")
    annotations = get_type_hints(cls)
    prefix = "" if cls is Lesson else f"{location}, "
    return cls(**{name: _parse_value(annotations[name], item, prefix + name) for name, item in table.items()})
