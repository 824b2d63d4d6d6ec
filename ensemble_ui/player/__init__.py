"""The scene description types. Python builds a scene from them, and the script in `web/` renders it."""

from ensemble_ui.player.diagram import Diagram
from ensemble_ui.player.fields import Field, Raster, Rectangles
from ensemble_ui.player.layers import (
    Bars,
    Cursor,
    Disagreement,
    EntranceAnimation,
    Labels,
    Layer,
    Lines,
    Points,
    Ramp,
    Segments,
    Surface,
    Surface3D,
)
from ensemble_ui.player.scene import (
    Axis,
    Button,
    Filmstrip,
    LegendEntry,
    NearestPoint,
    Panel,
    Scene,
    Seek,
    SetOnClick,
    SetOnDrag,
)
from ensemble_ui.player.text import Text
from ensemble_ui.player.values import ByPhase, IndexedValue, Value

__all__ = [
    "Axis",
    "Bars",
    "Button",
    "ByPhase",
    "Cursor",
    "Diagram",
    "Disagreement",
    "EntranceAnimation",
    "Field",
    "Filmstrip",
    "IndexedValue",
    "Labels",
    "Layer",
    "LegendEntry",
    "Lines",
    "NearestPoint",
    "Panel",
    "Points",
    "Ramp",
    "Raster",
    "Rectangles",
    "Scene",
    "Seek",
    "Segments",
    "SetOnClick",
    "SetOnDrag",
    "Surface",
    "Surface3D",
    "Text",
    "Value",
]
