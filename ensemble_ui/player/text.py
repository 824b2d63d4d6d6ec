"""Sentences and formulas with slots that the player fills from its state."""

import re
from collections.abc import Mapping
from functools import lru_cache

from latex2mathml.converter import convert

from ensemble_ui.player.values import Value

SLOT_PATTERN = re.compile(r"\[\[(\w+)(?:\.(\d+))?(?::([^\]]+))?\]\]")
CASE_PATTERN = re.compile(r'data-case="(\w+)"')
FORMULA_PATTERN = re.compile(r"\$(.+?)\$", re.DOTALL)
# Corrections where a browser renders the converter's MathML differently from a textbook.
MATHML_REPLACEMENTS = {
    "<mi>ln</mi>": '<mo lspace="0.17em" rspace="0.17em">ln</mo>',
    "<mi>&#x003A3;</mi>": '<mi mathvariant="normal">&#x003A3;</mi>',
    "<mo>&#x0002F;</mo>": '<mo lspace="0.1em" rspace="0.1em">/</mo>',
}


class Text:
    """Trusted HTML, with `$LaTeX$` formulas and `[[name:format]]` slots inside or outside them.

    Formats are Python's `d`, `.3f`, `+.3f`, `.3g` and `.1%`. `[[name.2]]` takes entry 2 of an array, and
    NaN is shown as `missing`. Slots are filled as plain text, so user input must go in a slot, never in
    `template`. An element with `data-tone="name"` takes its colour from the slot `name`. One with
    `data-round="3"` (counted from 0) has the CSS class `now` in that round and `later` before it.
    Write arithmetic on slots with `equations.py`, so that it holds for the printed digits.
    """

    def __init__(self, template: str, /, missing: str = "undefined", **slots: Value) -> None:
        self.html = _render_template(template)
        self.missing = missing
        self.slots = slots


def select_used_slots(template: str, slots: Mapping[str, Value]) -> dict[str, Value]:
    """Return the `slots` that `template` refers to, so that unused ones are not packed."""
    names = [slot[1] for slot in SLOT_PATTERN.finditer(template)] + CASE_PATTERN.findall(template)
    return {name: slots[name] for name in names}


def truncate_name(name: str, max_length: int) -> str:
    """Truncate `name` to `max_length` characters, including the ellipsis."""
    return name if len(name) <= max_length else f"{name[: max_length - 1]}…"


@lru_cache(maxsize=256)
def _render_template(template: str) -> str:
    with_formulas = FORMULA_PATTERN.sub(lambda formula: _render_formula(formula[1]), template)
    return SLOT_PATTERN.sub(lambda slot: _render_slot("span", slot), with_formulas)


def convert_to_mathml(latex: str, display: str = "inline") -> str:
    """Convert `latex` to MathML, in which multi-letter identifiers, such as exp, are upright."""
    mathml = convert(latex, display=display)
    for original, replacement in MATHML_REPLACEMENTS.items():
        mathml = mathml.replace(original, replacement)
    return re.sub(r"<mi>(?=[A-Za-z]{2,}<)", '<mi mathvariant="normal">', mathml)


def _render_formula(latex: str) -> str:
    slots = list(SLOT_PATTERN.finditer(latex))
    mathml = convert_to_mathml(SLOT_PATTERN.sub(r"{\\text{SLOT}}", latex))
    for slot in slots:
        mathml = mathml.replace("<mtext>SLOT</mtext>", _render_slot("mn", slot), 1)
    return mathml


def _render_slot(tag: str, slot: re.Match[str]) -> str:
    name, index, number_format = slot.groups("")
    return f'<{tag} data-slot="{name}" data-entry="{index}" data-format="{number_format}"></{tag}>'
