"""A drawing: strokes applied to a dataset, and their encoding in a link.

The encoding is `1.BASE.STROKES`: the format version, the base dataset, and the strokes in URL-safe Base64. A
stroke is a tool byte, a two-byte point count, and three bytes per point: 12 bits for x and 12 bits for y. A
MOVE has two points: it moves the training point nearest to the first point to the second point.
"""

import base64
import struct
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ensemble_core.arrays import Floats
from ensemble_core.data import MAX_CLASSES

MOVE, ERASE, CLEAR = 253, 254, 255
TOOL_NAMES = {MOVE: "move", ERASE: "erase", CLEAR: "clear"}
ERASER_RADIUS = 0.04  # as a fraction of the plot's size
MAX_COORDINATE = 4095
MAX_ENCODED_LENGTH = 7_000  # common web servers reject a URL of over 8,000 characters


@dataclass(frozen=True)
class Stroke:
    tool: int  # a class index (0 for regression), MOVE, ERASE or CLEAR
    packed_points: bytes

    @property
    def points(self) -> Floats:
        """The coordinates (n, 2), as fractions of the plot's width and height."""
        a, b, c = np.frombuffer(self.packed_points, np.uint8).astype(int).reshape(-1, 3).T
        return np.column_stack([a << 4 | b >> 4, (b & 15) << 8 | c]) / MAX_COORDINATE


@dataclass(frozen=True)
class Drawing:
    base: str = ""
    strokes: tuple[Stroke, ...] = ()


def encode_drawing(drawing: Drawing) -> str:
    packed = b"".join(
        struct.pack(">BH", stroke.tool, len(stroke.packed_points) // 3) + stroke.packed_points
        for stroke in drawing.strokes
    )
    return f"1.{drawing.base}.{base64.urlsafe_b64encode(packed).decode()}" if packed else ""


def decode_drawing(text: str) -> Drawing:
    error = ValueError(
        f"a whole drawing of at most {MAX_ENCODED_LENGTH:,} letters; the link may have been cut short"
    )
    try:
        version, base, payload = text.split(".")
        packed = base64.b64decode(payload, altchars=b"-_", validate=True)
    except ValueError:
        raise error from None
    if version != "1" or len(text) > MAX_ENCODED_LENGTH or len(packed) % 3:
        raise error
    strokes = []
    while packed:
        tool, point_count = struct.unpack_from(">BH", packed)
        packed_points, packed = packed[3 : 3 + 3 * point_count], packed[3 + 3 * point_count :]
        if len(packed_points) < 3 * point_count or not _is_valid_stroke(tool, point_count):
            raise error
        strokes.append(Stroke(tool, packed_points))
    return Drawing(base, tuple(strokes))


def find_drawing(texts: str, base: str) -> Drawing:
    """Return the drawing on `base`, or an empty one. `texts` holds space-separated encoded drawings."""
    return next(
        (drawing for drawing in map(decode_drawing, texts.split()) if drawing.base == base), Drawing(base)
    )


def replace_drawing(texts: str, drawing: Drawing) -> str:
    """Return the space-separated `texts`, with `drawing` replacing any other drawing on the same base."""
    other_texts = (text for text in texts.split() if not text.startswith(f"1.{drawing.base}."))
    return " ".join([encode_drawing(drawing), *other_texts])


def _is_valid_stroke(tool: object, point_count: int) -> bool:
    return point_count == 2 if tool == MOVE else tool in (*range(MAX_CLASSES), ERASE, CLEAR)


def parse_browser_strokes(base: str, strokes: Iterable[Mapping[str, Any]]) -> tuple[Drawing, str]:
    """Return a drawing of the leading `strokes` that fit in a link, and an error message if some do not."""
    tools = {name: tool for tool, name in TOOL_NAMES.items()}
    parsed_strokes = [
        Stroke(tools.get(stroke["tool"], stroke["tool"]), _pack_points(stroke["points"]))
        for stroke in strokes
    ]
    valid_strokes = [
        stroke for stroke in parsed_strokes if _is_valid_stroke(stroke.tool, len(stroke.packed_points) // 3)
    ]
    max_bytes = (MAX_ENCODED_LENGTH - len(f"1.{base}.")) // 4 * 3
    if sum(3 + len(stroke.packed_points) for stroke in valid_strokes) > max_bytes:
        # Only Undo needs the strokes before the last CLEAR.
        last_clear = max((i for i, stroke in enumerate(valid_strokes) if stroke.tool == CLEAR), default=0)
        valid_strokes = valid_strokes[last_clear:]
    cumulative_bytes = np.cumsum([3 + len(stroke.packed_points) for stroke in valid_strokes])
    stroke_count = int((cumulative_bytes <= max_bytes).sum())
    drawing = Drawing(base, tuple(valid_strokes[:stroke_count]))
    if stroke_count == len(valid_strokes):
        return drawing, ""
    return drawing, (
        "The last stroke was not added: the drawing is full. It is stored in the page's link, which can "
        f"hold {MAX_ENCODED_LENGTH:,} letters, or about 1,700 points. Undo some strokes, or clear the "
        "drawing."
    )


def serialize_strokes(drawing: Drawing) -> list[dict[str, Any]]:
    return [
        {"tool": TOOL_NAMES.get(stroke.tool, stroke.tool), "points": stroke.points.round(5).tolist()}
        for stroke in drawing.strokes
    ]


def _pack_points(points: list[list[float]]) -> bytes:
    quantized = np.rint(np.nan_to_num(points).clip(0, 1) * MAX_COORDINATE).astype(int)
    u, v = quantized.reshape(-1, 2)[:MAX_ENCODED_LENGTH].T
    return np.column_stack([u >> 4, (u & 15) << 4 | v >> 8, v & 255]).astype(np.uint8).tobytes()
