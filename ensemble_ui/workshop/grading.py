"""Builds a step's form, and grades the answers to its exercise."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from unicodedata import normalize
from urllib.parse import parse_qsl

from ensemble_ui.settings.datasets import HOLDOUT, SEED
from ensemble_ui.settings.form import POSITION_KEYS, Form
from ensemble_ui.workshop.formula import Variables, evaluate_formula, fill_placeholders
from ensemble_ui.workshop.lesson import ComputeExercise, GoalExercise, PredictExercise, Step

CONSTANT_PATTERN = re.compile(r"-?[0-9]+(\.[0-9]+)?")


@dataclass(frozen=True)
class Grade:
    is_correct: bool
    feedback: str  # Markdown
    is_attempt: bool = True  # False for an answer that is missing or cannot be parsed


def build_step_form(
    step: Step, student_seed: int, control_params: Mapping[str, str], is_solved: bool = False
) -> Form:
    """Only a computation uses `student_seed`: a goal or a prediction is the same for the whole class.

    Of `control_params`, only the keys in `step.controls` apply. A goal that is graded on the validation set
    hides the test set until `is_solved`.
    """
    step_defaults = {SEED.id: str(student_seed)} if step.compute else {}
    if step.goal and step.goal.uses_validation:
        step_defaults[HOLDOUT.id] = "both" if is_solved else "validation"
    variants = step.compute.variants if step.compute else ()
    return Form(
        step_defaults
        | step.query_params
        | dict(parse_qsl(variants[student_seed % len(variants)]) if variants else ())
        | {key: text for key, text in control_params.items() if key in step.controls}
    )


def collect_variables(form: Form, metrics: Variables) -> Variables:
    """Return a variant's constants, the numeric settings (None becomes infinity) and the scene's metrics."""
    settings = {
        key.replace(".", "_"): math.inf if setting_value.value is None else setting_value.value
        for key, setting_value in form.setting_values.items()
        if isinstance(setting_value.value, int | float | None)
    }
    constants = {
        key: float(text)
        for key, text in form.query_params.items()
        if key not in (*form.setting_values, *POSITION_KEYS) and CONSTANT_PATTERN.fullmatch(text)
    }
    return constants | settings | dict(metrics)


def grade_prediction(exercise: PredictExercise, answer: str | None) -> Grade:
    correct_option = exercise.options[exercise.answer - 1]
    if answer is None:
        return Grade(False, "Choose an answer first.", is_attempt=False)
    if answer == correct_option:
        return Grade(True, f"Right: {correct_option}")
    return Grade(False, f"You said: {answer}  \nThe answer: **{correct_option}**")


def parse_number(text: str) -> float:
    """Parse a decimal with a point or a comma, a fraction such as 3/14, or a percentage."""
    normalized = "".join(normalize("NFKC", text[:40]).split()).replace("−", "-").replace(",", ".")
    digits = normalized.removesuffix("%")
    number = float(Fraction(digits) if "/" in digits else digits)
    if not math.isfinite(number):
        raise ValueError(f"text must be a finite number, got {text!r}.")
    return number / 100 if normalized.endswith("%") else number


def grade_number(exercise: ComputeExercise, text: str, variables: Variables) -> Grade:
    try:
        number = parse_number(text)
    except ValueError, ZeroDivisionError:
        return Grade(False, "Type one number, such as 0.42, 3/14 or 12%.", is_attempt=False)

    def is_close(target: float, tolerance_factor: float = 1) -> bool:
        return abs(number - target) <= tolerance_factor * exercise.tolerance

    expected = evaluate_formula(exercise.answer, variables)
    if is_close(expected):
        return Grade(True, "Right.")
    for common_error in exercise.slips:
        if is_close(evaluate_formula(common_error.value, variables)):
            return Grade(False, fill_placeholders(common_error.feedback, variables))
    if is_close(-expected):
        return Grade(
            False, "Your number has the wrong sign. Check whether it should be positive or negative."
        )
    if is_close(expected, 4):
        return Grade(False, f"You are close. Keep more digits, to get within {exercise.tolerance:g}.")
    return Grade(False, "Not yet. Check your calculation, or ask for a hint.")


def grade_goal(exercise: GoalExercise, variables: Variables) -> Grade:
    results = [bool(evaluate_formula(condition.check, variables)) for condition in exercise.conditions]
    lines = (
        f"- {'Met' if is_met else '**Not met**'}: {fill_placeholders(condition.text, variables)}"
        for is_met, condition in zip(results, exercise.conditions, strict=True)
    )
    summary = "Goal reached." if all(results) else "You have not reached the goal yet."
    return Grade(all(results), "\n".join([summary, *lines]))
