import csv
import json

import numpy as np
import pytest

from ensemble_ui.workshop.formula import FormulaError, evaluate_formula, fill_placeholders
from ensemble_ui.workshop.grading import parse_number
from ensemble_ui.workshop.library import LESSONS_DIRECTORY_VARIABLE, load_library
from ensemble_ui.workshop.progress import ExerciseCounts, ExerciseRecord, Progress

VARIABLES = {"alpha": np.array([0.5, 0.25, 2.0]), "rounds": 3}
LESSON = """format = 1
id = "mine"
title = "=Mine"

[[steps]]
id = "first"
title = "First"
page = "adaboost"
link = "rounds=5"
controls = ["depth"]

[steps.predict]
question = "Which?"
options = ["This", "That"]
answer = 2
solution = "That."
"""

PREDICT = LESSON[LESSON.index("[steps.predict]") : LESSON.index("\nsolution")]
COMPUTE = """[steps.compute]
question = "How much?"
answer = "alpha[1]"
slips = [{ value = "2 * alpha[5]", feedback = "Halve <<error>>." }]"""
GOAL = """[steps.goal]
question = "Lower it."
conditions = [{ check = "validation_error < 0.1", text = "now <<validation_error>>" }]
reached_by = 'depth=3'"""


@pytest.fixture
def lessons_directory(tmp_path, monkeypatch):
    monkeypatch.setenv(LESSONS_DIRECTORY_VARIABLE, str(tmp_path))
    return tmp_path


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("alpha", 2),
        ("alpha[2] * rounds", 0.75),
        ("-sqrt(min(alpha))", -0.5),
        ("alpha > 1 and rounds <= 2", 0),
        ("2 ** 3", 8),
    ],
)
def test_formula_evaluates_arithmetic_on_variables(formula, expected):
    assert evaluate_formula(formula, VARIABLES) == expected


@pytest.mark.parametrize(
    "formula",
    [
        "open('x')",
        "alpha.size",
        "'a' * 3",
        "[1][0]",
        "9 ** 9 ** 9",
        "1 / 0",
        "alpha[0]",
        "beta",
        "1 +",
        "ln(0)",
    ],
)
def test_invalid_formula_raises_formula_error(formula):
    with pytest.raises(FormulaError, match="cannot be worked out"):
        evaluate_formula(formula, VARIABLES)


def test_placeholders_are_replaced_by_formatted_values():
    assert (
        fill_placeholders(r"$\frac{a}{b}$ is <<alpha[2]:.0%>> of <<rounds>>", VARIABLES)
        == r"$\frac{a}{b}$ is 25% of 3"
    )


@pytest.mark.parametrize("text", ["0.25", " ,25 ", "1/4", "25%", "25 %", "2.5e-1", "０．２５"])
def test_parse_number_accepts_common_notations(text):
    assert parse_number(text) == 0.25


def test_instructor_lesson_with_bom_and_crlf_loads_after_built_in_lessons(lessons_directory):
    (lessons_directory / "Mine.TOML").write_bytes(LESSON.replace("\n", "\r\n").encode("utf-8-sig"))
    library = load_library()
    assert (library.error_messages, list(library.lessons)[-1]) == ([], "mine")


@pytest.mark.parametrize(
    ("old", "new", "expected_message"),
    [
        ('"mine"', "mine", "not valid TOML"),
        ("format = 1", "format = 2", "format = 1"),
        ('"mine"', '"adaboost"', "already has the id"),
        ('title = "First"', "", "steps 1 lacks “title”"),
        ("controls", "control", "has “control”"),
        ("answer = 2", 'answer = "2"', "steps 1, predict, answer must be a whole number"),
        ("answer = 2", "answer = 3", "from 1 to 2"),
        ('"adaboost"', '"boosting"', "page must be one of"),
        ("rounds=5", "rounds=5000", "rounds = “5000”"),
        ('["depth"]', '["height"]', "no setting “height”"),
        ('"That."', '"That is <<alpha +>>."', "alpha +"),
        ('"That."', '"That is <<alpah[1]>>."', "there is no “alpah”"),
        ('"That."', '"That is <<alpha[6]>>."', "alpha has rounds 1 to 5"),
        ("answer = 2", 'answer = 2\ncheck = "eror > 0"', "there is no “eror”"),
        (PREDICT, COMPUTE.replace("alpha[1]", "alpah[1]"), "there is no “alpah”"),
        (PREDICT, COMPUTE.replace("alpha[1]", "error[1]^2"), "write a power as **"),
        (PREDICT, COMPUTE.replace("2 * alpha", "2 * alfa"), "there is no “alfa”"),
        (PREDICT, COMPUTE.replace("<<error>>", "<<eror>>"), "there is no “eror”"),
        (PREDICT, COMPUTE + "\nplot = 40", "asks for plot 40"),
        (PREDICT, COMPUTE + "\ntolerance = nan", "tolerance must be"),
        (PREDICT, GOAL.replace("< 0.1", "< 0.1 < 1"), "not plain arithmetic"),
        (PREDICT, GOAL.replace("<<validation_error>>", "<<loss>>"), "there is no “loss”"),
    ],
)
def test_invalid_file_is_reported_and_other_lessons_load(lessons_directory, old, new, expected_message):
    valid_ids = list(load_library().lessons)
    (lessons_directory / "faulty.toml").write_text(LESSON.replace(old, new), "utf-8")
    library = load_library()
    (error_message,) = library.error_messages
    assert error_message.startswith("faulty.toml was not loaded")
    assert expected_message in error_message
    assert list(library.lessons) == valid_ids


@pytest.mark.parametrize("exercise", [COMPUTE, GOAL, GOAL.replace("validation", "test")])
def test_lesson_with_valid_formulas_loads(lessons_directory, exercise):
    (lessons_directory / "mine.toml").write_text(LESSON.replace(PREDICT, exercise), "utf-8")
    assert load_library().error_messages == []


def test_progress_format_1_round_trips_and_skips_malformed_entries():
    entries = {
        "seed": "42",
        "place": '{"lesson": "adaboost", "step": "alpha"}',
        "adaboost/alpha": '{"done": true, "right": true, "tries": 2, "hints": 1, "answer": "0.42"}',
    }
    progress = Progress()
    progress.load_entries({"voting/three": "{", "voting/how-many": "[]"} | entries)
    assert progress.records == {"adaboost/alpha": ExerciseRecord(True, True, 2, 1, "0.42")}
    assert {key: json.loads(text) for key, text in progress.serialize_entries().items()} == {
        key: json.loads(text) for key, text in entries.items()
    }


def test_results_csv_escapes_spreadsheet_formulas(lessons_directory):
    (lessons_directory / "mine.toml").write_text(LESSON, "utf-8")
    progress = Progress(records={"mine/first": ExerciseRecord(True, False, 1, 0, "=1+1")})
    text = progress.write_results_csv(load_library().lessons.values()).decode("utf-8-sig")
    last_row = list(csv.DictReader(text.splitlines()))[-1]
    assert (last_row["lesson"], last_row["result"], last_row["last answer"]) == ("'=Mine", "wrong", "'=1+1")


def test_solution_request_after_wrong_attempts_is_reported():
    lesson = load_library().lessons["adaboost"]
    progress = Progress(records={"adaboost/alpha": ExerciseRecord(attempt_count=2, answer="7")})
    progress.records["adaboost/alpha"].is_done = True
    first_row = next(csv.DictReader(progress.write_results_csv([lesson]).decode("utf-8-sig").splitlines()))
    assert (first_row["result"], first_row["tries"], first_row["last answer"]) == (
        "saw the solution",
        "2",
        "7",
    )
    assert progress.count_exercises(lesson) == ExerciseCounts(correct_count=0, done_count=1, total_count=4)


@pytest.mark.parametrize(
    ("variants", "expected_error"),
    [
        ('["depth=2&k=1.5", "depth=3&k=-2"]', None),
        ('["k=1", "k=many"]', "have a number as its value"),
        ('["k=1", "depth=2"]', "the same keys"),
        ('["k=1&depth=2", "k=1&depth=deep"]', "depth"),
    ],
)
def test_every_variant_is_validated(lessons_directory, variants, expected_error):
    compute = COMPUTE.replace('"alpha[1]"', f'"k * alpha[1]"\nvariants = {variants}')
    (lessons_directory / "mine.toml").write_text(LESSON.replace(PREDICT, compute), "utf-8")
    error_messages = load_library().error_messages
    assert expected_error in error_messages[0] if expected_error else error_messages == []
