"""A scene: panels on a grid, driven by one set of playback controls."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ensemble_ui.player.diagram import Diagram
from ensemble_ui.player.layers import Layer, Ramp
from ensemble_ui.player.text import Text
from ensemble_ui.player.values import Value


@dataclass(frozen=True)
class Axis:
    """A fixed axis. With `label=None` it is hidden and has no margin."""

    label: str | None
    low: float
    high: float
    log: bool = False
    format: str = ""  # of the ticks, in d3's notation, such as ".0%"
    ticks: Mapping[float, str] | None = None
    grid: bool = True
    margin: int = 0  # pixels reserved for the tick labels and the title; 0 chooses automatically


@dataclass(frozen=True)
class LegendEntry:
    """One entry of a legend. `mark` is point, hollow, outline, line, dash or area."""

    label: str
    color: str | int | Ramp = "ink"
    mark: str = "line"
    shape: int = 0


@dataclass(frozen=True, eq=False)
class NearestPoint:
    """Hovering shows `tooltip` with `pick` set to the nearest point. With `follow`, a click selects it."""

    x: Value
    y: Value
    tooltip: Text | None = None
    follow: bool = False


@dataclass(frozen=True, eq=False)
class Seek:
    """A click or drag goes to the round whose `x` is nearest. Hovering shows `tooltip` for that round."""

    x: Value
    tooltip: Text | None = None


@dataclass(frozen=True)
class SetOnClick:
    """A click writes its coordinates into the settings with the ids `x` and `y`. Needs the server."""

    x: str
    y: str | None = None
    integer: bool = False


@dataclass(frozen=True, eq=False)
class SetOnDrag:
    """A click or a drag writes its coordinate on `axis` (0 is x) into `setting`. Needs the server.

    The setting's value is `prefix`, the coordinate, then `suffix`.
    """

    setting: str
    axis: Value = 0
    prefix: Value = ""
    suffix: Value = ""


@dataclass(frozen=True)
class Button:
    """Changes settings, so it needs the server. With `round`, the new scene opens at that round."""

    label: str
    changes: Mapping[str, str]
    pressed: bool | None = None
    round: int | None = None


@dataclass(frozen=True, eq=False)
class Panel:
    """Axes with animated `layers`, or a tree's `diagram`, or `text`, alone or above either.

    Panels that share an `area` of the grid become tabs.
    """

    area: str
    title: str | Text
    x: Axis | None = None
    y: Axis | None = None
    layers: Sequence[Layer] = ()
    legend: Sequence[LegendEntry] = ()
    pointer: NearestPoint | Seek | SetOnClick | SetOnDrag | None = None
    square: bool = False
    small: bool = False  # takes half the width on a phone
    text: Value = None  # a Text, or a ByPhase of them; above the axes if there are any
    id: str = ""  # a tab's id in the query parameter `show`; by default area and number, as in "side-2"
    log_y: Axis | None = None  # another y axis, which the user can switch to
    diagram: Diagram | None = None
    buttons: Value = ()  # a sequence of Button, or an IndexedValue of such sequences


@dataclass(frozen=True, eq=False)
class Filmstrip:
    """Thumbnails of the members: `layers` drawn for each round, on the axes of the panel in `area`.

    Hovering shows `preview` there instead of the panel's own layers. With `has_rules`, a click also requests
    that member's rules from the server.
    """

    area: str
    layers: Sequence[Layer]
    preview: Sequence[Layer]
    title: Text
    has_rules: bool = False


@dataclass(frozen=True, eq=False)
class Scene:
    """`grid` has a string of area names per row; `columns` and `rows` are CSS track sizes.

    The grid, the caption and the playback controls fit one screen. `var(--square)` is the width at which a
    square panel fills the grid's height. Panels whose area is not in `grid` flow below it.
    `narrow_layout` is the (grid, columns, rows) for a player that is under 900 pixels wide.
    """

    rounds: int
    panels: Sequence[Panel]
    grid: Sequence[str]
    columns: str = "var(--square) 1fr"
    rows: str = ""  # equal by default
    narrow_layout: tuple[Sequence[str], str, str] | None = field(default=None, kw_only=True)
    caption: Value = None  # a Text, or a ByPhase of them
    phases: Sequence[str] = ()
    filmstrip: Filmstrip | None = None
    unit: str = "Round"
    round_names: Sequence[str] = ()  # shown instead of "3 of 100"
    start: int = -1  # the round to open on, counted from 0; -1 is the last
    autoplay: bool = False  # play once from the first round when the page opens
    pick: int = 0  # the index of the initially selected point
    slow_phase: int | None = None  # the phase whose transition lasts seconds, as in a threshold sweep
    metrics: Mapping[str, Any] = field(default_factory=dict)  # name -> one value per round; not packed
