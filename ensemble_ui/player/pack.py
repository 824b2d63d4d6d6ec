"""Serializes a scene as a zlib-compressed JSON header and binary arrays. `web/unpack.js` decodes it.

The header holds the dataclasses' class and field names, so renaming one requires the same change in `web/`.
"""

import json
import math
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import fields, is_dataclass
from html import escape
from types import NoneType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ensemble_ui.player.fields import Rectangles
from ensemble_ui.player.palette import build_theme
from ensemble_ui.player.scene import Axis, Scene
from ensemble_ui.player.text import Text
from ensemble_ui.player.values import IndexedValue

MAX_QUANTIZED_CODE = 4095
JSON_SCALAR_TYPES = (str, int, NoneType)


def pack_scene(scene: Scene, class_styles: Sequence[int] = ()) -> bytes:
    """Class k gets the colour and the shape with index `class_styles[k]`, or by default with index k."""
    packer = _Packer()
    description = packer.serialize(scene)
    themes = [build_theme(dark, class_styles) for dark in (False, True)]
    header = {
        "scene": description,
        "arrays": [dict(array_description) for _, array_description in packer.array_indices],
        "themes": themes,
    }
    return zlib.compress(encode_frame(header, b"".join(chunk for chunk, _ in packer.array_indices)), 1)


def encode_frame(header: Mapping[str, Any], body: bytes) -> bytes:
    """Concatenate the JSON header's length (4 bytes, little-endian), the header and `body`."""
    text = json.dumps(header, separators=(",", ":"), allow_nan=False).encode()
    return len(text).to_bytes(4, "little") + text + body


class _Packer:
    def __init__(self) -> None:
        # The index of each array, by its bytes and its description, so that equal arrays are sent once.
        self.array_indices: dict[tuple[bytes, tuple[tuple[str, Any], ...]], int] = {}
        # id(array) -> (array, index). The reference keeps its id from being reused.
        self._indices_by_id: dict[int, tuple[object, int]] = {}

    def serialize(self, item: Any) -> Any:
        if isinstance(item, JSON_SCALAR_TYPES):
            return item
        if isinstance(item, float):
            return item if math.isfinite(item) else None
        if isinstance(item, np.ndarray):
            return self._serialize_array(item)
        if isinstance(item, np.generic):
            return self.serialize(item.item())
        if isinstance(item, Axis):
            return _serialize_axis(item)
        if isinstance(item, Text):
            return {"kind": "Text", **self.serialize(vars(item))}
        if isinstance(item, IndexedValue | Rectangles) and item.quantized:
            self._serialize_array(
                item.array if isinstance(item, IndexedValue) else item.value, quantized=True
            )
        if is_dataclass(item):
            field_names = (field.name for field in fields(item) if field.name != "metrics")
            return {
                "kind": type(item).__name__,
                **{name: self.serialize(getattr(item, name)) for name in field_names},
            }
        if isinstance(item, Mapping):
            return {key: self.serialize(value) for key, value in item.items()}
        return [self.serialize(entry) for entry in item]

    def _serialize_array(self, array: NDArray, quantized: bool = False) -> Any:
        if array.dtype.kind in "OU" or array.ndim == 0:
            return self.serialize(array.tolist())
        if id(array) not in self._indices_by_id:
            codes, decoding = _encode_array(array, quantized)
            # Byte shuffle: grouping the bytes by significance compresses far better.
            chunk = codes.ravel().view(np.uint8).reshape(-1, codes.itemsize).T.tobytes()
            description = {"type": codes.dtype.name, "shape": array.shape, **decoding}
            index = self.array_indices.setdefault(
                (chunk, tuple(description.items())), len(self.array_indices)
            )
            self._indices_by_id[id(array)] = array, index
        return {"kind": "Array", "index": self._indices_by_id[id(array)][1]}


def _encode_array(array: NDArray, quantized: bool) -> tuple[NDArray, dict[str, float]]:
    """Return `array` in the smallest dtype that is precise enough to draw, and its decoding parameters."""
    if array.dtype.kind != "f":
        fits_uint8 = array.size == 0 or (array.min() >= 0 and array.max() < 256)
        if fits_uint8:
            return array.astype(np.uint8), {}
        return array.astype(np.uint16 if array.dtype == np.uint16 else np.int32), {}
    finite = np.isfinite(array)
    if (array.dtype == np.float32 and not quantized) or not finite.any():
        return array.astype(np.float32), {}
    low = float(array.min(where=finite, initial=np.inf))
    high = float(array.max(where=finite, initial=-np.inf))
    if quantized and finite.all():
        step = (high - low) / MAX_QUANTIZED_CODE or 1.0
        return np.rint((array - low) / step).astype(np.uint16), {"low": low, "step": step}
    # Single precision would merge timestamps, and overflow or underflow on extreme units.
    max_magnitude = max(-low, high)
    fits_float32 = high - low >= 1e-3 * max_magnitude and 1e-30 < max_magnitude < 1e30
    return array.astype(np.float32 if fits_float32 else np.float64), {}


def _serialize_axis(axis: Axis) -> dict[str, Any]:
    """Plotly interprets HTML tags in its strings, so each string is escaped."""
    low, high = float(axis.low), float(axis.high)
    layout: dict[str, Any] = {
        "visible": axis.label is not None,
        "title": {"text": escape(axis.label or "", quote=False), "standoff": 3},
        "type": "log" if axis.log else "linear",
        "range": [math.log10(low), math.log10(high)] if axis.log else [low, high],
        "tickformat": axis.format,
        "showgrid": axis.grid,
    }
    if axis.ticks is not None:
        layout["tickvals"] = [float(value) for value in axis.ticks]
        layout["ticktext"] = [escape(text, quote=False) for text in axis.ticks.values()]
    return {"layout": layout, "margin": axis.margin}
