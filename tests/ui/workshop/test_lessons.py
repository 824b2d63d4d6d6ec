"""Verifies the claims and answers of every built-in exercise."""

import math
import re
from urllib.parse import parse_qsl

import numpy as np
import pytest

from ensemble_ui.settings.form import Form
from ensemble_ui.shell.glossary import load_glossary
from ensemble_ui.topics import TOPICS
from ensemble_ui.workshop.crops import SinglePlotCrop, crop_to_data
from ensemble_ui.workshop.formula import evaluate_formula, fill_placeholders
from ensemble_ui.workshop.grading import (
    build_step_form,
    collect_variables,
    grade_goal,
    grade_number,
    grade_prediction,
)
from ensemble_ui.workshop.lesson import read_lesson
from ensemble_ui.workshop.library import BUILT_IN_DIRECTORY, load_library, validate_formulas
from ensemble_ui.workshop.progress import SEEDS

LIBRARY = load_library()
BUILT_IN_LESSONS = [read_lesson(path.read_bytes()) for path in sorted(BUILT_IN_DIRECTORY.glob("*.toml"))]


def list_step_params(exercise_type=None):
    return [
        pytest.param(step, id=f"{lesson.id}/{step.id}")
        for lesson in LIBRARY.lessons.values()
        for step in lesson.steps
        if exercise_type is None or getattr(step, exercise_type)
    ]


def get_step(name):
    lesson, id = name.split("/")
    return next(step for step in LIBRARY.lessons[lesson].steps if step.id == id)


def compute_variables(step, form):
    topic = TOPICS[step.page]
    metrics = topic.build_view(form).build_scene().metrics
    assert not [
        setting_value.error_message
        for setting_value in form.setting_values.values()
        if setting_value.error_message
    ]
    return collect_variables(form, metrics)


def test_built_in_lessons_cover_every_exercise_type():
    assert LIBRARY.error_messages == []
    assert len(BUILT_IN_LESSONS) >= 8
    counts = [len(list_step_params(exercise_type)) for exercise_type in ("predict", "compute", "goal")]
    assert sum(counts) >= 24
    assert min(counts) >= 6


@pytest.mark.parametrize("lesson", BUILT_IN_LESSONS, ids=lambda lesson: lesson.id)
def test_lesson_ends_with_recap_that_cites_textbooks(lesson):
    last_step = lesson.steps[-1]
    assert "recap" in last_step.title.lower()
    text = " ".join(last_step.text.split())
    for book in ("ISLR|Introduction to Statistical", "ESL|Elements of Statistical", "Zhou", "Li Hang"):
        assert re.search(book, text), book


def test_glossary_is_sorted_and_has_plain_text_entries():
    terms = [entry["term"].lower().replace("-", " ") for entry in load_glossary()]
    assert terms == sorted(set(terms))
    # The browser puts the terms into a regular expression, and shows the meanings as plain text.
    assert all(re.fullmatch(r"[a-z]+( [a-z]+)*", term) for term in terms)
    assert all(re.fullmatch(r"[^<>&$*]+[.”]", entry["meaning"]) for entry in load_glossary())
    assert {"集成学习", "误差-分歧分解", "不合度量"} <= {entry["chinese"] for entry in load_glossary()}


@pytest.mark.parametrize(
    ("name", "saved_answer"),
    [
        ("one-tree/full-tree", "Training 0%, test over 10%"),
        ("voting/worse-than-chance", "Less than 10%"),
        ("voting/correlated", "About 70%"),
        ("bagging/more-trees", "Falls, then levels off"),
        ("bagging/stable", "Next to nothing"),
        ("adaboost/half", "Exactly half"),
        ("gradient-boosting/too-long", "Falls, then climbs"),
        ("bias-variance/cures", "Bagging variance, boosting bias"),
        ("diversity/kappa", "AdaBoost's"),
        ("diversity/too-much", "It stays level, or creeps up"),
        ("stacking/soft", "Hard A, soft B"),
        ("stacking/leak", "The full tree"),
    ],
)
def test_saved_correct_prediction_is_still_correct(name, saved_answer):
    """Progress stores the text of the selected option."""
    assert grade_prediction(get_step(name).predict, saved_answer).is_correct


@pytest.mark.parametrize(
    ("name", "compute_answer"),
    [
        ("adaboost/alpha", lambda e: math.log((1 - e) / e) / 2),
        ("adaboost/new-weight", lambda alpha, Z: math.exp(alpha) / 30 / Z),
        ("gradient-boosting/loss", lambda before, after, v: before - v * (2 - v) * (before - after)),
        ("bias-variance/add-up", lambda error, bias2: error - bias2 - 0.4**2),
        ("bias-variance/floor", lambda s2, rho: rho / 2 * s2 + (1 - rho / 2) * s2 / 10),
        ("diversity/subtract", lambda learner, ensemble, _: (learner - ensemble) / learner),
        ("diversity/q", lambda a, b, c, d: (a * d - b * c) / (a * d + b * c)),
    ],
)
def test_computation_is_solvable_from_numbers_in_question(name, compute_answer):
    step = get_step(name)
    for seed in (1, 500, 999):
        variables = compute_variables(step, build_step_form(step, seed, {}))
        printed_numbers = re.findall(
            r"\d+\.\d+|(?<== )\d+", fill_placeholders(step.compute.question, variables)
        )
        assert grade_number(
            step.compute, f"{compute_answer(*map(float, printed_numbers)):.3f}", variables
        ).is_correct


@pytest.mark.parametrize("step", list_step_params())
def test_every_placeholder_has_a_finite_value(step):
    exercise, variables = step.exercise, compute_variables(step, build_step_form(step, 7, {}, is_solved=True))
    texts = [
        step.text,
        *([exercise.question, exercise.solution, exercise.follow_up, *exercise.hints] if exercise else []),
    ]
    assert not exercise or exercise.hints
    assert validate_formulas(step) == ""
    for text in texts:
        assert "not known" not in fill_placeholders(text, variables)
        assert not {"nan", "inf", "<<"} & set(fill_placeholders(text, variables).replace("%", " ").split())


@pytest.mark.parametrize("step", list_step_params("predict"))
def test_prediction_holds_on_default_seed_and_most_others(step):
    results = [
        evaluate_formula(
            step.predict.check, compute_variables(step, Form(step.query_params | {"seed": str(seed)}))
        )
        for seed in range(20)
    ]
    assert results[0]
    assert sum(results) >= 18


@pytest.mark.parametrize("step", list_step_params("compute"))
def test_computation_accepts_answer_and_recognises_each_common_error(step):
    exercise, reported_errors = step.compute, set()
    for seed in SEEDS[::67]:
        variables = compute_variables(step, build_step_form(step, seed, {}))
        assert grade_number(
            exercise, f"{evaluate_formula(exercise.answer, variables):.4f}", variables
        ).is_correct
        assert not grade_number(exercise, "77", variables).is_correct
        for common_error in exercise.slips:
            grade = grade_number(exercise, str(evaluate_formula(common_error.value, variables)), variables)
            if not grade.is_correct and grade.feedback == fill_placeholders(common_error.feedback, variables):
                reported_errors.add(common_error)
    assert reported_errors == set(exercise.slips)


@pytest.mark.parametrize("step", list_step_params("compute"))
def test_answer_of_one_student_is_not_right_for_everyone(step):
    variable_sets = [compute_variables(step, build_step_form(step, seed, {})) for seed in range(1, 8)]
    answer = str(evaluate_formula(step.compute.answer, variable_sets[0]))
    assert not all(grade_number(step.compute, answer, variables).is_correct for variables in variable_sets)


@pytest.mark.parametrize("step", list_step_params("predict"))
def test_solution_of_a_poll_does_not_ask_to_use_a_control(step):
    assert not re.search(r"\. (Try|Move|Raise|Add) |your current", step.predict.solution)


def test_diversity_answer_is_distinguishable_from_its_complement():
    step = get_step("diversity/subtract")
    for seed in SEEDS[::40]:
        variables = compute_variables(step, build_step_form(step, seed, {}))
        assert evaluate_formula(step.compute.answer, variables) < 0.4


@pytest.mark.parametrize(
    "name", ["one-tree/search", "adaboost/update", "gradient-boosting/gain", "bias-variance/example"]
)
def test_worked_example_arithmetic_holds_as_printed(name):
    step = get_step(name)
    text = fill_placeholders(step.text, compute_variables(step, build_step_form(step, 7, {})))
    equations = re.findall(r"(\(?[\d.]+ [+−×/] [\d.+−×/() ]+) [=≈] \**(\d+\.\d+)", text)
    assert equations
    for arithmetic, result in equations:
        value = evaluate_formula(arithmetic.replace("×", "*").replace("−", "-"), {})
        assert value == pytest.approx(float(result), abs=0.002), arithmetic


@pytest.mark.parametrize("name", ["friedman", "random-id", "stumps"])
def test_wide_table_prediction_shows_rows_and_no_result(name):
    step = get_step(f"many-features/{name}")
    view = TOPICS[step.page].build_view(build_step_form(step, 7, {}))
    (card,) = crop_to_data(view.build_scene(), view.data).panels
    assert (card.title, card.layers) == ("The data", ())
    assert ("random id" in card.text.slots.values()) == (name == "random-id")


@pytest.mark.parametrize("step", list_step_params("compute"))
def test_unsolved_computation_shows_one_plot_and_no_text(step):
    topic = TOPICS[step.page]
    scene = SinglePlotCrop(step.compute.plot)(topic.build_view(build_step_form(step, 7, {})).build_scene())
    (plot,) = scene.panels
    assert plot.layers
    assert (scene.caption, plot.text, plot.pointer) == (None, None, None)


@pytest.mark.parametrize("step", list_step_params("goal"))
def test_goal_hides_test_set_until_solved(step):
    assert not any("test_" in condition.check for condition in step.goal.conditions)
    if not step.goal.uses_validation:
        return
    forms = [build_step_form(step, 7, {}, is_solved) for is_solved in (False, True)]
    unsolved_view, solved_view = (TOPICS[step.page].build_view(form) for form in forms)
    default_view = TOPICS[step.page].build_view_from_params(step.query_params)
    assert not unsolved_view.data.has_test
    np.testing.assert_array_equal(
        solved_view.build_scene().metrics["test_error"], default_view.build_scene().metrics["test_error"]
    )
    assert len({grade_goal(step.goal, compute_variables(step, form)) for form in forms}) == 1
    assert "<<test_" in step.goal.solution


@pytest.mark.parametrize("step", list_step_params("goal"))
def test_goal_is_initially_unmet_and_reachable_with_its_controls(step):
    assert not grade_goal(step.goal, compute_variables(step, build_step_form(step, 7, {}))).is_correct
    control_params = dict(parse_qsl(step.goal.reached_by))
    assert control_params.keys() <= set(step.controls)
    assert grade_goal(step.goal, compute_variables(step, build_step_form(step, 7, control_params))).is_correct
