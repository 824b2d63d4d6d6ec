"""Equations that hold for their printed digits.

An equation is written once, as an expression over a Text's slots. It yields both the LaTeX and the postfix
tokens that `web/equations.js` evaluates on the rounded operands, adding digits until the result matches.
"""

import ast
from functools import lru_cache
from typing import Any

import numpy as np

from ensemble_core.arrays import Floats

# Double precision keeps about 16 digits, and a few sums and means lose the last two.
ROUNDING_TOLERANCE = 1e-14
_OPERATORS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "^", ast.Lt: "<"}
_FUNCTIONS = {
    "ln": r"\ln {}",
    "exp": r"\exp({{{}}})",
    "sqrt": r"\sqrt{{{}}}",
    "sign": r"\text{{sign}}({})",
    "clip": r"\text{{clip}}({}, {{\pm {}}})",
}
_SUM, _PRODUCT, _POWER = range(3)  # operator precedence, lowest first


class Equation:
    """`Equation("(1 - e) / e", "odds:.3g")` states that the expression over the slot `e` equals `odds`.

    In `expression`, `name[2]` is entry 2 of a slot, and `(part := a * b)` names a subexpression that is also
    printed. A sum skips NaN. `result` is "slot:format". The operands start in `operand_format`, by default
    with three significant digits, or the result's if it has more.
    """

    def __init__(self, expression: str, result: str, operand_format: str = "") -> None:
        self._tree = ast.parse(expression, mode="eval").body
        self._result, spec = result.split(":")
        postfix = " ".join(_convert_to_postfix(self._tree))
        self._spec = f"={postfix}|{self._result}|{spec}|{operand_format}"

    def format_slot(self, name: str, bracket: bool = False) -> str:
        """Return the markup of one slot, for a custom layout. `bracket` parenthesizes a negative value."""
        return f"[[{name}:{'(' if bracket else ''}{self._spec}]]"

    @property
    def latex(self) -> str:
        return f"{self._format_node(self._tree)} = {self.format_slot(self._result)}"

    def _format_node(self, node: ast.expr, min_precedence: int = _SUM, is_first: bool = True) -> str:
        match node:
            case ast.Constant(value):
                return str(value)
            case ast.BinOp(left, ast.Div(), right):
                return rf"\frac{{{self._format_node(left)}}}{{{self._format_node(right)}}}"
            case ast.BinOp(ast.BinOp(op=ast.Div() | ast.Pow()) | ast.UnaryOp() as left, ast.Pow(), right):
                return rf"\left({self._format_node(left)}\right)^{{{self._format_node(right)}}}"
            case ast.BinOp(left, ast.Pow(), right):
                return f"{self._format_node(left, _POWER, False)}^{{{self._format_node(right)}}}"
            case ast.BinOp(left, op, right):
                precedence, sign = (
                    (_PRODUCT, r"\times") if isinstance(op, ast.Mult) else (_SUM, _OPERATORS[type(op)])
                )
                left_latex = self._format_node(left, precedence, is_first or precedence < min_precedence)
                latex = f"{left_latex} {sign} {self._format_node(right, _PRODUCT, False)}"
                if precedence >= min_precedence:
                    return latex
                return rf"\left({latex}\right)" if r"\frac" in latex else f"({latex})"
            case ast.UnaryOp(ast.USub(), operand):
                return f"-{self._format_node(operand, _PRODUCT, False)}"
            case ast.Compare(left, [ast.Lt()], [right]):
                return rf"[\,{self._format_node(left)} < {self._format_node(right)}\,]"
            case ast.Call(ast.Name(name), arguments):
                argument_precedence = _POWER if name == "ln" else _SUM
                return _FUNCTIONS[name].format(
                    *(self._format_node(argument, argument_precedence) for argument in arguments)
                )
        return self.format_slot(_get_slot_name(node), bracket=not is_first)


@lru_cache(maxsize=256)
def format_equation(expression: str, result: str, operand_format: str = "") -> str:
    """Return the LaTeX of `expression = result`, with a slot for each number. See `Equation`."""
    return Equation(expression, result, operand_format).latex


def _get_slot_name(node: ast.expr) -> str:
    match node:
        case ast.Name(name):
            return name
        case ast.Subscript(ast.Name(name), ast.Constant(index)):
            return f"{name}.{index!r}"
    raise ValueError(f"`expression` contains unsupported syntax: {ast.unparse(node)!r}.")


def _convert_to_postfix(node: ast.expr) -> list[str]:
    match node:
        case ast.Constant(value):
            return [str(value)]
        case ast.BinOp(left, op, right) | ast.Compare(left, [op], [right]):
            return [*_convert_to_postfix(left), *_convert_to_postfix(right), _OPERATORS[type(op)]]
        case ast.UnaryOp(ast.USub(), operand):
            return ["0", *_convert_to_postfix(operand), "-"]
        case ast.Call(ast.Name(name), arguments):
            return [*(token for argument in arguments for token in _convert_to_postfix(argument)), name]
        case ast.NamedExpr(ast.Name(name), value):
            return [*_convert_to_postfix(value), f":{name}"]
    return [_get_slot_name(node)]


def format_cases(slot: str, *variants: str) -> str:
    """Return HTML that shows only `variants[i]`, where i is the value of `slot`."""
    return "".join(
        f'<span data-case="{slot}" data-is="{i}">{variant}</span>' for i, variant in enumerate(variants)
    )


def remove_rounding_error(values: Any, magnitude: Any) -> Floats:
    """Replace by 0 the `values` that are within the rounding error of operands of this `magnitude`."""
    return np.where(np.abs(values) <= ROUNDING_TOLERANCE * magnitude, 0.0, values)


def choose_number_format(values: Any, digits: int = 4) -> str:
    """Return a format that shows about `digits` digits of the differences of `values`, even timestamps."""
    magnitude, spread = np.abs(values).max(initial=0), np.ptp(values) if np.size(values) else 0
    shared_digits = int(np.log10(magnitude / spread)) if magnitude > spread > 0 else 0
    return f".{min(digits + shared_digits, 15)}g"
