"""Panels and text for rounds that are played in phases: captions, the gauge, tabs and the round table."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ensemble_ui.player import Axis, IndexedValue, Layer, Panel, Text, Value
from ensemble_ui.player.text import FORMULA_PATTERN, select_used_slots

MAX_TABLE_POINTS = 30  # the largest dataset whose points are listed in a table
MAX_TABLE_COLUMNS = 5  # the number that fits a phone's screen
GAUGE_COLUMNS = "1fr 4.4em 1fr"

type CaptionTemplate = tuple[str, str]  # a phase's sentence, and its formula


def index_by_round_and_point(values: np.ndarray, shift: int = 0, factor: float = 1.0) -> IndexedValue:
    """Index `values` (rounds, points) by the current round and the selected point."""
    return IndexedValue(values, ("round", "pick"), shift, factor)


def build_phase_caption(sentence: str, formula: str, slots: Mapping[str, Value]) -> Text:
    """Return a phase's caption: `sentence` on the first line and `formula` on the second."""
    # MathML does not wrap, so each step of an equation becomes a separate formula.
    formula = FORMULA_PATTERN.sub(lambda match: match[0].replace(" = ", "$<wbr>${} = "), formula)
    template = f"<p>{sentence}</p><p>{formula}</p>"
    return Text(template, "none", **select_used_slots(template, slots))


def build_gauge(title: str, layers: Sequence[Layer], low: float = 0.0, high: float = 1.0) -> Panel:
    """Return a narrow panel between two plots. x runs from -1 to 1, and y has margins for labels."""
    span = high - low
    return Panel(
        "gauge", title, Axis(None, -1, 1), Axis(None, low - 0.115 * span, high + 0.05 * span), layers
    )


def assign_tab_ids(panels: Mapping[str, Panel]) -> list[Panel]:
    """Set each panel's `id` to its key, which identifies its tab in a link."""
    return [replace(panel, id=id) for id, panel in panels.items()]


def build_round_table(
    columns: Sequence[tuple[str, str]], values: Mapping[str, Any], visible_row_count: int, **slots: Any
) -> Text:
    """Return a table with one row per round, showing `visible_row_count` rows around the current round.

    A column is (heading, cell template). A template refers to `values` by slots that end in @, such as
    `[[error@:.3f]]`.
    """
    round_count = len(next(iter(values.values())))
    visible_row_count = min(visible_row_count, round_count)
    current_round = np.arange(round_count)
    first_visible_round = np.clip(current_round - visible_row_count + 2, 0, round_count - visible_row_count)
    for row_index in range(visible_row_count):
        rounds = first_visible_round + row_index
        slots |= {
            f"{name}{row_index}": IndexedValue(np.asarray(array)[rounds]) for name, array in values.items()
        }
        slots[f"round{row_index}"] = IndexedValue(rounds + 1)
        slots[f"tone{row_index}"] = IndexedValue(np.where(rounds == current_round, "ink", "muted"))
        slots[f"mark{row_index}"] = IndexedValue(np.where(rounds == current_round, "▸", ""))
    # A wide table is split into column groups, which are side by side, or stacked on a phone.
    column_groups = [
        columns[max(end - MAX_TABLE_COLUMNS, 0) : end] for end in range(len(columns), 0, -MAX_TABLE_COLUMNS)
    ]
    tables = "".join(_format_table(group, visible_row_count) for group in reversed(column_groups))
    return Text(f'<div class="ep-tables">{tables}</div>', "", **slots)


def _format_table(columns: Sequence[tuple[str, str]], row_count: int) -> str:
    header = "".join(f"<th>{heading}</th>" for heading, _ in columns)
    cells = "".join(f"<td>{cell}</td>" for _, cell in columns)
    row = f'<tr data-tone="tone@"><td><b>[[round@:d]] [[mark@]]</b></td>{cells}</tr>'
    body = "".join(row.replace("@", str(row_index)) for row_index in range(row_count))
    return f'<table class="ep-compact"><tr><th>Round</th>{header}</tr>{body}</table>'
