"""Loads the built-in lessons, then an instructor's. An invalid file is reported and the rest still load."""

import os
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from urllib.parse import parse_qsl

import numpy as np

from ensemble_ui.settings.form import POSITION_KEYS, Form, UserFacingError
from ensemble_ui.topics import TOPICS
from ensemble_ui.workshop.crops import SinglePlotCrop
from ensemble_ui.workshop.formula import MAX_ROUNDS, FormulaError, check_syntax, evaluate_formula
from ensemble_ui.workshop.grading import CONSTANT_PATTERN, build_step_form, collect_variables
from ensemble_ui.workshop.lesson import Lesson, LessonError, Step, read_lesson

# This environment variable names the directory of an instructor's lessons.
LESSONS_DIRECTORY_VARIABLE = "ENSEMBLE_PLAYGROUND_LESSONS"
BUILT_IN_DIRECTORY = Path(__file__).parent / "lessons"
GLOSSARY_ID = "glossary"
# Formulas are validated on a scene with these settings at most, which is fast to build.
VALIDATION_SIZES = {"rounds": 2, "sets": 5, "seeds": 2, "points": 300}


@dataclass(frozen=True)
class LessonLibrary:
    lessons: dict[str, Lesson]
    error_messages: list[str]

    @property
    def titles(self) -> dict[str, str]:
        """The numbered lesson titles and then the glossary's title, by id."""
        numbered_titles = {
            id: f"{number}. {lesson.title}" for number, (id, lesson) in enumerate(self.lessons.items(), 1)
        }
        return numbered_titles | {GLOSSARY_ID: "Glossary"}


def load_library() -> LessonLibrary:
    """Files are read again when they change, so an instructor can edit one and reload."""
    library = LessonLibrary({}, [])
    for directory in filter(None, (str(BUILT_IN_DIRECTORY), os.environ.get(LESSONS_DIRECTORY_VARIABLE))):
        paths = sorted(Path(directory).glob("[!.]*.[tT][oO][mM][lL]"))
        if not paths:
            reason = "has no .toml file" if Path(directory).is_dir() else "does not exist"
            library.error_messages.append(
                f"No lesson was added: the folder “{Path(directory).name}” {reason}."
            )
        for path in paths:
            try:
                lesson = _load_lesson(path, path.stat().st_mtime_ns)
                if isinstance(lesson, str):
                    raise LessonError(lesson)
                if lesson.id in (*library.lessons, GLOSSARY_ID):
                    raise LessonError(f"another lesson already has the id “{lesson.id}”")
                library.lessons[lesson.id] = lesson
            except (LessonError, OSError) as error:
                library.error_messages.append(
                    f"{path.name} was not loaded: {getattr(error, 'strerror', error)}."
                )
    return library


@lru_cache(maxsize=256)
def _load_lesson(path: Path, mtime_ns: int) -> Lesson | str:
    """Return the lesson, or an error message, which is not raised so that it too is cached by `mtime_ns`."""
    try:
        lesson = read_lesson(path.read_bytes())
    except LessonError as error:
        return str(error)
    # The tests validate the built-in lessons in full, so the server need not fit their models.
    validators = (
        (_validate_step,) if path.parent == BUILT_IN_DIRECTORY else (_validate_step, validate_formulas)
    )
    for step in lesson.steps:
        for validate in validators:
            if error_message := validate(step):
                return f"in step “{step.id}”, {error_message.rstrip('.')}"
    return lesson


def validate_formulas(step: Step) -> str:
    """Return the first error in the step's formulas, or "". A small scene supplies the metrics and plots."""
    if not step.formulas:
        return ""
    topic, form = TOPICS[step.page], build_step_form(step, 0, {}, is_solved=True)
    topic.build_view(form)
    sizes = {
        key: setting_value.value
        for key, setting_value in form.setting_values.items()
        if key.split(".")[-1] in VALIDATION_SIZES
    }
    reduced_params = {
        key: str(min(size, VALIDATION_SIZES[key.split(".")[-1]])) for key, size in sizes.items()
    }
    # A reduced setting may determine the number of rounds, and a control may increase it.
    round_counts = [size for key, size in sizes.items() if key != "points"]
    if any(key.split(".")[-1] in (*VALIDATION_SIZES, "voters") for key in step.controls):
        round_counts.append(MAX_ROUNDS)
    try:
        scene = topic.build_view(Form({**form.query_params, **reduced_params})).build_scene()
        if step.compute:
            SinglePlotCrop(step.compute.plot)(scene)
        nan_series = np.full(max([scene.rounds, *round_counts]), np.nan)
        for formula in step.formulas:
            evaluate_formula(formula, collect_variables(form, dict.fromkeys(scene.metrics, nan_series)))
    except (UserFacingError, FormulaError) as error:
        return str(error)
    return ""


def _validate_step(step: Step) -> str:
    """Return the first error that can be found without fitting a model, or ""."""
    if step.page not in TOPICS:
        return f"page must be one of {', '.join(TOPICS)}"
    if sum(exercise is not None for exercise in (step.predict, step.compute, step.goal)) > 1:
        return "there is more than one exercise"
    if step.predict and not 1 <= step.predict.answer <= len(step.predict.options):
        return f"answer must be from 1 to {len(step.predict.options)}, the number of options"
    if step.compute and not 0 <= step.compute.tolerance < np.inf:
        return "tolerance must be a number, 0 or more"
    if step.goal and not (step.controls and step.goal.conditions):
        return "a goal needs controls and conditions"
    try:
        for formula in step.formulas:
            check_syntax(formula)
    except FormulaError as error:
        return str(error)
    variants = [dict(parse_qsl(text)) for text in (step.compute.variants if step.compute else ())]
    if any(variant.keys() != variants[0].keys() for variant in variants):
        return "every variant must have the same keys"
    return next(filter(None, (_validate_link(step, variant) for variant in variants or [{}])), "")


def _validate_link(step: Step, variant: dict[str, str]) -> str:
    form = Form(step.query_params | variant)
    try:
        TOPICS[step.page].build_view(form)
    except UserFacingError as error:
        return str(error)
    for key in (*step.query_params, *step.controls):
        if key not in (*form.setting_values, *POSITION_KEYS):
            return f"this view has no setting “{key}”; it has {', '.join(form.setting_values)}"
    for key, text in variant.items():
        if key not in form.setting_values and not CONSTANT_PATTERN.fullmatch(text):
            return f"the variant's “{key}” must be a setting of this view, or have a number as its value"
    for setting_value in form.setting_values.values():
        if setting_value.error_message:
            return setting_value.error_message
    return ""
