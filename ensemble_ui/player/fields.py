"""Scores over the feature plane at each stage, in the two representations that the player can paint.

A field has one channel for regression or for two classes (the second class's probability), and otherwise one
channel per class.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ensemble_core.arrays import Floats
from ensemble_core.trees import LeafSum

UNDEFINED_CODE = 255


@dataclass(frozen=True, eq=False)
class Rectangles:
    """Leaves as pixel rectangles, which the browser sums up to the current round."""

    width: int
    height: int
    channels: int
    starts: NDArray[np.int32]  # stage t owns the rectangles starts[t]:starts[t + 1]
    edges: NDArray[np.uint16]  # (4, rectangles): left, right, bottom, top
    channel: NDArray[np.uint8]
    value: NDArray[np.floating]
    offset: list[float]
    scale: list[float]
    logits: bool
    quantized: bool  # send `value` in 4,096 levels: enough for a colour, but not to resolve a tied vote
    cumulative: bool = True

    @classmethod
    def from_leaf_sum(cls, leaves: LeafSum, bounds: Floats, quantized: bool = False) -> tuple[Self, Self]:
        """Return the ensemble's field and its members' field, which share their arrays."""
        channels = leaves.value.shape[1]
        resolution = 400 if channels <= 3 else 280
        pixel_size = (bounds[:, 1] - bounds[:, 0]) / resolution

        def find_first_pixel_above(edge: Floats) -> NDArray[np.uint16]:
            return np.floor((edge - bounds[:, 0]) / pixel_size + 0.5).clip(0, resolution).astype(np.uint16)

        low, high = find_first_pixel_above(leaves.low), find_first_pixel_above(leaves.high)
        is_1d = len(bounds) == 1
        bottom, top = (np.zeros_like(low), np.ones_like(low)) if is_1d else (low, high)
        leaf, channel = np.nonzero((leaves.value != 0) & (low < high).all(axis=1, keepdims=True))
        ensemble = cls(
            width=resolution,
            height=1 if is_1d else resolution,
            channels=channels,
            starts=np.searchsorted(leaves.stage[leaf], np.arange(len(leaves.scale) + 1)).astype(np.int32),
            edges=np.stack([low[leaf, 0], high[leaf, 0], bottom[leaf, -1], top[leaf, -1]]),
            channel=channel.astype(np.uint8),
            value=leaves.value[leaf, channel].astype(float if quantized else np.float32),
            offset=leaves.offset.tolist(),
            scale=leaves.scale.tolist(),
            logits=leaves.logits,
            quantized=quantized,
        )
        members = replace(
            ensemble, cumulative=False, offset=[0.0] * channels, scale=leaves.member_scale.tolist()
        )
        return ensemble, members


@dataclass(frozen=True, eq=False)
class Raster:
    """Scores at the centres of a grid's cells, quantized to one byte over each stage's own range."""

    width: int
    height: int
    channels: int
    codes: NDArray[np.uint8]  # (stages, channels, height, width)
    low: list[float]
    step: list[float]
    smooth: bool
    logits: bool = False

    @classmethod
    def from_scores(cls, scores: NDArray, smooth: bool = True) -> Self:
        """`scores` is (stages, height, width), or (stages, height, width, classes) for probabilities.

        Row 0 is at the bottom. Without `smooth` the cells are not interpolated, as in a heat map, and NaN is
        painted as undefined.
        """
        if scores.ndim == 3:
            scores = scores[..., None]
        elif scores.shape[3] == 2:
            scores = scores[..., 1:]
        stage_count, height, width, channels = scores.shape
        codes = np.empty((stage_count, channels, height, width), np.uint8)
        lows, steps = [], []
        for stage, planes in enumerate(np.moveaxis(scores, 3, 1)):
            is_defined = np.isfinite(planes)
            low, high = (
                (float(planes[is_defined].min()), float(planes[is_defined].max()))
                if is_defined.any()
                else (0, 0)
            )
            step = (high - low) / (UNDEFINED_CODE - 1) or 1.0
            codes[stage] = np.where(is_defined, np.rint((planes - low) / step), UNDEFINED_CODE)
            lows.append(low)
            steps.append(step)
        return cls(width, height, channels, codes, lows, steps, smooth)


type Field = Rectangles | Raster
