"""The layers that the player draws over a panel's axes. Coordinates are in data units, sizes in pixels.

A property typed `Value` is a constant, an array with one entry per mark, an `IndexedValue` or a `ByPhase`.
A colour is a name from `palette.COLORS` or a class index. A mark with a NaN coordinate is not drawn.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from ensemble_ui.player.fields import Field
from ensemble_ui.player.values import Value


@dataclass(frozen=True)
class Ramp:
    """A colour scale from `palette.RAMPS`, mapped to the range `low` to `high`."""

    name: str
    low: float
    high: float


@dataclass(frozen=True, eq=False)
class EntranceAnimation:
    """Animates a layer when its phase begins. `begin` and `end` are fractions of the transition's duration.

    The `effect` "trace" draws a curve from left to right, and "appear" shows the layer from `end` on.
    "pass" interpolates from the properties in `start` to the layer's own, and hides it before and after.
    """

    effect: Literal["trace", "appear", "pass"]
    begin: float = 0.0
    end: float = 1.0
    start: Mapping[str, Value] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Layer:
    phases: tuple[int, ...] | None = field(default=None, kw_only=True)  # None: shown in every phase
    alpha: Value = field(default=1.0, kw_only=True)
    entrance: EntranceAnimation | None = field(default=None, kw_only=True)  # by default it fades in


@dataclass(frozen=True, eq=False)
class Surface(Layer):
    """A field over the whole panel: class regions and their boundary, or numbers on `ramp`.

    It shows `stage`, or by default the stage `round + round_offset`. A negative stage draws nothing.
    """

    source: Field
    ramp: Ramp | None = None
    round_offset: Value = 0
    stage: Value = None
    fill: bool = True  # False draws the boundary alone
    boundary: Value = "ink"  # its colour, or None


@dataclass(frozen=True, eq=False)
class Surface3D(Layer):
    """A numeric field as 3D columns, which the user can rotate. It must be a panel's only layer.

    `true_surface` is a square grid of heights that spans `bounds`, drawn as a wireframe. `axis_names` label
    the three axes.
    """

    source: Field
    round_offset: Value  # as for a Surface
    ramp: Ramp
    true_surface: Value
    axis_names: list[str]
    bounds: list[list[float]]


@dataclass(frozen=True, eq=False)
class Disagreement(Layer):
    """Shades where two surfaces predict different classes, or colours their absolute difference on `ramp`."""

    first: Surface
    second: Surface
    ramp: Ramp | None = None
    color: Value = "accent"


@dataclass(frozen=True, eq=False)
class Points(Layer):
    x: Value
    y: Value
    color: Value = "ink"  # numbers on `ramp`, if there is one
    shape: Value = 0  # a class index
    size: float = 4.5  # the radius at weight 1
    weight: Value = 1.0  # multiplies the area; 0 hides a point
    hollow: Value = False
    outline: Value = False  # a dark ring, which marks a misclassified point
    ramp: Ramp | None = None
    shows_weight: bool = False  # labels each point with its weight
    draggable: bool = False  # set for training points, which the user may drag


@dataclass(frozen=True, eq=False)
class Lines(Layer):
    """One curve through (x, y), or several if `y` has a row for each; they share `x`."""

    x: Value
    y: Value
    color: Value = "ink"
    width: float = 2.5
    dash: bool = False
    base: Value = None  # fill down to this number or curve instead of stroking
    curve_count: Value = None  # draw only the first `curve_count` curves; None draws all
    window: int = 40  # with `curve_count`, draw only the last `window` of those curves


@dataclass(frozen=True, eq=False)
class Segments(Layer):
    x0: Value
    y0: Value
    x1: Value
    y1: Value
    color: Value = "muted"
    width: float = 1.25
    dash: bool = False
    arrow: bool = False


@dataclass(frozen=True, eq=False)
class Bars(Layer):
    x0: Value
    x1: Value
    y0: Value
    y1: Value
    color: Value = "accent"
    hollow: bool = False


@dataclass(frozen=True, eq=False)
class Labels(Layer):
    """Strings, or numbers in `format` (NaN is skipped), moved by `offset` pixels right and up."""

    x: Value
    y: Value
    text: Value
    format: str = "d"
    color: Value = "ink"
    size: float = 13
    align: str = "center"
    offset: tuple[float, float] = (0, 0)
    halo: bool = True
    weight: Value = 1.0  # of the labelled point; above 1, `offset` scales with the point's radius


@dataclass(frozen=True, eq=False)
class Cursor(Layer):
    """A vertical line at `x`, which dims the plot to its right if `dims_right` is set."""

    x: Value
    dims_right: bool = True
