"""Every equation holds for its printed digits. Node runs the player's code, and Decimal recomputes it."""

import base64
import decimal
import json
import operator
import random
import re
import subprocess
from decimal import Decimal
from pathlib import Path
from urllib.parse import parse_qsl

import numpy as np
import pytest

from ensemble_core.data import Columns
from ensemble_ui.player import Scene, Text
from ensemble_ui.player.equations import Equation, choose_number_format, format_equation
from ensemble_ui.player.pack import pack_scene
from ensemble_ui.player.text import SLOT_PATTERN
from ensemble_ui.settings.datasets import TITLES
from ensemble_ui.settings.form import Upload, UserFacingError
from ensemble_ui.topics import TOPICS

U = np.random.default_rng(0).random((40, 2))
TARGETS = {
    "timestamps": 1.7e9 + 50 * U[:, 0] + U[:, 1],
    "tiny units": 1e-20 * np.sin(6 * U[:, 0]),
    "huge units": 1e40 * U.sum(axis=1),
    "two levels": np.where(U[:, 0] > 0.5, 0.1, -0.1),
}
QUERIES = {
    "adaboost": [
        "",
        "by_hand=1&stumps=1:0.2,2:0,2:0,1:5",
        "depth=4",
        "rate=2&depth=2&rounds=40",
        "rate=0.123&point_loss=square",
    ],
    "tree": ["", "criterion=entropy&depth=none", "view=prune"],
    "xgboost": [
        "",
        "lambda=0&child_weight=0&rate=1&depth=4",
        "start=half&gamma=1&sample=0.6&split_features=1",
    ],
    "bagging": ["", "member=stump", "sampling=pasting&sample=0.35&depth=2"],
    "gradient-boosting": [
        "",
        "rate=1&sample=0.5&rounds=30",
        "loss=huber&start=zero",
        "loss=quantile&newton=1&lambda=0&rate=1",
        "loss=absolute",
        "loss=exponential&rate=2&rounds=30",
        "newton=1&lambda=0.3",
    ],
    "bias-variance": ["view=refits&sets=5", "view=curves&sets=5", "view=averaging&sets=5"],
    "diversity": ["view=ambiguity", "view=pairs", "view=mixer&rounds=3&score=brier"],
    "voting": [
        f"view=combine&members=stump,tree,linear&folds=2&combiner={combiner}"
        for combiner in ("soft", "hard", "fitted", "conditional", "stacking")
    ],
}
OPERATIONS = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "^": operator.pow,
    "<": lambda a, b: Decimal(a < b),
    "clip": lambda a, limit: max(-limit, min(a, limit)),
}
FUNCTIONS = {
    "ln": Decimal.ln,
    "exp": Decimal.exp,
    "sqrt": Decimal.sqrt,
    "sign": lambda a: Decimal(-1 if a < 0 else 1),
}


@pytest.fixture(scope="module")
def format_equations():
    """Yield a function that returns a scene's visible equations at each (round, phase, pick)."""
    command = ["node", "--no-warnings", Path(__file__).with_name("print_texts.mjs")]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8") as node:

        def request_equations(scene, states):
            states = [dict(zip(("round", "phase", "pick"), state, strict=True)) for state in states]
            request = {"packed": base64.b64encode(pack_scene(scene)).decode(), "states": states}
            print(json.dumps(request), file=node.stdin, flush=True)
            return json.loads(node.stdout.readline())

        yield request_equations


def parse_number(text):
    return Decimal(text.replace("−", "-").replace("%", "e-2"))


def rounds_to(value, text):
    unit = Decimal(1).scaleb(parse_number(text).as_tuple().exponent)
    return abs(value - parse_number(text)) <= unit * Decimal("0.5001") and (
        parse_number(text) or text != "0" or not value
    )


def check_equation(equation, data_magnitude):
    """`data_magnitude` is the magnitude of the data from which the operands were computed."""
    (postfix, result, *_), texts, stack = equation["equation"][1:].split("|"), equation["printed"], []
    if texts[result] == "undefined":
        assert equation["target"] is None
        return
    for token in postfix.split():
        if token in OPERATIONS:
            stack[-2:] = [OPERATIONS[token](*stack[-2:])]
        elif token in FUNCTIONS:
            stack[-1] = FUNCTIONS[token](stack[-1])
        elif token.startswith(":"):
            assert texts[token[1:]] == "–" or rounds_to(stack[-1], texts[token[1:]])
            stack[-1] = parse_number(texts[token[1:]].replace("–", "0"))
        else:
            # A dash marks a member that is not in the ensemble yet.
            stack.append(parse_number(texts.get(token, token).replace("–", "0")))
    assert rounds_to(stack[0], texts[result])
    # The printed result equals the value that Python computed, within float32 precision.
    magnitudes = [abs(parse_number(text)) for text in texts.values() if text != "–"]
    target = Decimal(equation["target"])
    tolerance = Decimal("1e-6") * max(magnitudes) + abs(target) / 1000
    is_tie = re.search(r"sign|<", postfix) and texts["y"] == texts["F"]
    assert (
        is_tie or rounds_to(target, texts[result]) or abs(target - parse_number(texts[result])) <= tolerance
    )
    assert not [magnitude for magnitude in magnitudes if 0 < magnitude < min(data_magnitude, 1) * 1e-15]


def check_view_equations(format_equations, page, query, upload=None):
    try:
        view = TOPICS[page].build_view_from_params(dict(parse_qsl(query)), upload)
        scene = view.build_scene()
    except UserFacingError:
        return 0
    rng, data = random.Random(query), view.data
    rounds = [0, scene.rounds - 1, *rng.choices(range(scene.rounds), k=6)]
    states = [
        (t, phase, rng.randrange(len(data.y))) for t in rounds for phase in range(len(scene.phases) or 1)
    ]
    equations = format_equations(scene, states)
    # Boosting's weights and gradients can be legitimately tiny, and errors are in the target's units squared.
    is_in_units = page in ("gradient-boosting", "voting", "bagging") and not data.n_classes
    for equation in equations:
        try:
            with decimal.localcontext(prec=60):
                check_equation(equation, np.abs(data.y).max() if is_in_units else 0)
        except (AssertionError, ArithmeticError) as error:
            raise AssertionError(f"{page}?{query}: {equation}") from error
    return len(equations)


@pytest.mark.parametrize(("page", "query"), [(page, query) for page in QUERIES for query in QUERIES[page]])
def test_every_equation_holds_as_printed(format_equations, page, query):
    base_query = f"points=40&rounds=12&{query}"
    equation_count = sum(
        check_view_equations(format_equations, page, f"{base_query}&dataset={dataset}") for dataset in TITLES
    )
    equation_count += check_view_equations(format_equations, page, f"{base_query}&dataset=steps&noise=0")
    for name, y in TARGETS.items():
        upload = Upload(f"target: {name}", name, Columns(U[:, :1], y, ("x",), "y", ()))
        equation_count += check_view_equations(format_equations, page, f"{base_query}&dataset=upload", upload)
    assert equation_count > 100


@pytest.mark.parametrize(
    ("expression", "spec", "values", "expected"),
    [
        ("a - b", ".3f", (0.0853, 0.0356, 0.0497), ["0.0853", "0.0356", "0.050"]),
        (
            "a - b",
            ".4g",
            (1700000011.25, 1700000025.16, -13.91),
            ["1700000011.25", "1700000025.16", "−13.91"],
        ),
        ("a * b", ".4g", (0.3, 2, 0.6), ["0.3", "2", "0.6000"]),
    ],
)
def test_operands_use_minimum_sufficient_precision(format_equations, expression, spec, values, expected):
    text = Text(f"${format_equation(expression, f'c:{spec}')}$", **dict(zip("abc", values, strict=True)))
    (equation,) = format_equations(Scene(1, [], [], caption=text), [(0, 0, 0)])
    assert list(equation["printed"].values()) == expected


def test_sum_terms_and_total_have_equal_decimals(format_equations):
    text = Text(f"${format_equation('a - b', 'c:.3f', '.3f')}$", a=0.08512, b=0.03559, c=0.04953)
    (equation,) = format_equations(Scene(1, [], [], caption=text), [(0, 0, 0)])
    assert list(equation["printed"].values()) == ["0.0851", "0.0356", "0.0495"]


def test_check_equation_rejects_result_that_differs_from_target(format_equations):
    text = Text(f"${format_equation('a / b', 'c:.4g')}$", a=6.0, b=1e-9, c=1000.0)
    (equation,) = format_equations(Scene(1, [], [], caption=text), [(0, 0, 0)])
    with pytest.raises(AssertionError):
        check_equation(equation | {"target": 1e5}, 0)


@pytest.mark.parametrize(
    ("expression", "latex"),
    [
        ("a - (b - c)", "a - (b - c)"),
        ("a * (b + c)", r"a \times (b + c)"),
        ("(1 - 1 / a) ** b", r"\left(1 - \frac{1}{a}\right)^{b}"),
        ("a * exp(-b * (1 - c)) / d", r"\frac{a \times \exp({-b \times (1 - c)})}{d}"),
        ("ln(a - 1)", r"\ln (a - 1)"),
    ],
)
def test_latex_matches_expression(expression, latex):
    assert SLOT_PATTERN.sub(r"\1", format_equation(expression, "z:.3f")) == f"{latex} = z"


def test_number_format_adds_shared_leading_digits():
    assert [choose_number_format(np.array(values)) for values in ([-1, 1], [1.7e9, 1.7e9 + 50], [3, 3])] == [
        ".4g",
        ".11g",
        ".4g",
    ]


@pytest.mark.parametrize(
    ("page", "query", "phase", "expected_text"),
    [
        ("gradient-boosting", "dataset=checkerboard&rate=1&sample=0.5", 1, "the step is capped"),
        ("adaboost", "depth=4", 3, "no weight changes"),
    ],
)
def test_special_case_text_replaces_equation(format_equations, page, query, phase, expected_text):
    scene = TOPICS[page].build_view_from_params(dict(parse_qsl(query))).build_scene()
    states = [(t, phase, pick) for t in range(scene.rounds) for pick in range(0, 100, 9)]
    equations, caption = format_equations(scene, states), scene.caption.values[phase]
    assert 0 < len(equations) < len(states)
    assert expected_text in getattr(caption, "array", [caption])[-1].html
    for equation in equations:
        check_equation(equation, 0)


@pytest.mark.parametrize("expression", ["(a / b) ** 2", "(-a) ** 2", "(a ** b) ** 2"])
def test_compound_base_of_power_is_parenthesized(expression):
    assert re.fullmatch(r"\\left\(.*\\right\)\^\{2\} = .*", Equation(expression, "c:.3g").latex)
