"""Values that depend on the player's state: the round, the phase and `pick`, the selected point's index."""

from dataclasses import dataclass
from typing import Any, Literal

# A number, a string, an array, a list of strings, an IndexedValue or a ByPhase.
Value = Any


@dataclass(frozen=True, eq=False)
class IndexedValue:
    """An array (or a list of strings) that the browser indexes by the player's state.

    `index_by` names the index of each leading axis; "all" keeps an axis. `IndexedValue(weights)` is
    `weights[round]`, and `IndexedValue(weights, ("all", "pick"))` is `weights[:, pick]`. `round_offset` is
    added to the round, and an out-of-range index is clamped. The result is multiplied by `scale`, then
    `offset` is added.

    An array object is sent once, however many values use it. `quantized` sends it in 4,096 levels, which is
    precise enough to draw but not to print.
    """

    array: Any
    index_by: tuple[Literal["round", "pick", "all"], ...] = ("round",)
    round_offset: int = 0
    scale: float = 1.0
    offset: float = 0.0
    quantized: bool = False


@dataclass(frozen=True, eq=False)
class ByPhase:
    """One value for each phase of a round. Positions and sizes are interpolated between phases."""

    values: tuple[Value, ...]
