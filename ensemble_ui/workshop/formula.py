"""Evaluates a lesson's formulas over a scene's metrics. They are parsed, and never executed as code.

`alpha[2]` is a metric in round 2. A bare name is a metric's last value, or a numeric setting's value.
"""

import ast
import math
import operator
import re
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

type Variables = Mapping[str, Any]

MAX_ROUNDS = 500
PLACEHOLDER_PATTERN = re.compile(r"<<(.+?)(?::([+]?\.\d[fg%]))?>>")
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: math.pow,
    ast.USub: operator.neg,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
    ast.And: all,
    ast.Or: any,
}
_FUNCTIONS: dict[str, Callable[[float], float]] = {
    "ln": math.log,
    "log10": math.log10,
    "exp": math.exp,
    "sqrt": math.sqrt,
    "abs": abs,
}
_REDUCTIONS: dict[str, Callable[..., Any]] = {"min": np.fmin.reduce, "max": np.fmax.reduce}


class FormulaError(ValueError):
    pass


def evaluate_formula(formula: str, variables: Variables) -> float:
    """Return the value of `formula`, where a comparison gives 1 or 0. Raises FormulaError."""
    try:
        return _evaluate_node(ast.parse(formula.strip(), mode="eval").body, variables)
    except (SyntaxError, ValueError, ArithmeticError, RecursionError, MemoryError) as error:
        raise FormulaError(f"the formula “{formula}” cannot be worked out: {error}") from None


def check_syntax(formula: str) -> None:
    """Raise FormulaError for any error that can be found before the metrics' names are known."""
    evaluate_formula(formula, dict.fromkeys(find_identifiers(formula), np.full(MAX_ROUNDS, np.nan)))


def find_identifiers(formula: str) -> list[str]:
    return re.findall(r"[^\W\d]\w*", formula)


def fill_placeholders(text: str, variables: Variables) -> str:
    """Replace each `<<formula:format>>` in `text` by its value. A hidden or undefined metric is NaN."""

    def format_placeholder(match: re.Match[str]) -> str:
        value = evaluate_formula(match[1], variables)
        return "not known" if math.isnan(value) else format(value, match[2] or ".4g")

    return PLACEHOLDER_PATTERN.sub(format_placeholder, text)


def _evaluate_node(node: ast.expr, variables: Variables) -> float:
    match node:
        case ast.Constant(value=int(number) | float(number)):
            return float(number)
        case ast.Name(name):
            return float(_get_series(name, variables)[-1])
        case ast.Subscript(ast.Name(name), ast.Constant(value=int(round_number))):
            series = _get_series(name, variables)
            if not 1 <= round_number <= len(series):
                raise ValueError(f"{name} has rounds 1 to {len(series)}")
            return float(series[round_number - 1])
        case ast.Call(ast.Name(name), [ast.Name(variable_name)], []) if name in _REDUCTIONS:
            return float(_REDUCTIONS[name](_get_series(variable_name, variables)))
        case ast.Call(ast.Name(name), [argument], []) if name in _FUNCTIONS:
            return _FUNCTIONS[name](_evaluate_node(argument, variables))
        case ast.UnaryOp(op, operand) if type(op) in _OPERATORS:
            return _OPERATORS[type(op)](_evaluate_node(operand, variables))
        case ast.BinOp(left, op, right) | ast.Compare(left, [op], [right]) if type(op) in _OPERATORS:
            return float(
                _OPERATORS[type(op)](_evaluate_node(left, variables), _evaluate_node(right, variables))
            )
        case ast.BoolOp(op, operands):
            return float(_OPERATORS[type(op)]([_evaluate_node(part, variables) for part in operands]))
    advice = "; write a power as **" if "^" in ast.unparse(node) else ""
    raise ValueError(f"“{ast.unparse(node)}” is not plain arithmetic{advice}")


def _get_series(name: str, variables: Variables) -> np.ndarray:
    if name not in variables:
        available = f"; there are {', '.join(variables)}" if variables else ""
        raise ValueError(f"there is no “{name}”{available}")
    return np.ravel(variables[name])
