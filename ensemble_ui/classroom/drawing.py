"""Convert the lines that a student draws into a classifier.

Each line is extended until it meets the border or an earlier line. The lines divide the unit square into
regions, and each region predicts the majority class of the student's points in it, as a tree's leaf does.
"""

import base64
import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from ensemble_core.arrays import Bools, Floats, Ints

GRID_SIZE = 96  # cells along each axis
SAMPLE_SPACING = 0.5 / GRID_SIZE
# A shorter line is ignored as an accidental touch. A line may also overshoot an earlier one by this much.
MIN_LINE_LENGTH = 0.04
TANGENT_LENGTH = 0.08  # A line is extended in the direction of its last part of this length.
MAX_LOOP_GAP = 0.25  # A long line whose ends are this close is a loop.


@dataclass(frozen=True, eq=False)
class Drawing:
    lines: list[Floats]
    labels: np.ndarray  # (SIDE, SIDE), with the lowest row first

    @classmethod
    def fit(cls, strokes: Sequence[ArrayLike], X: Floats, y: Ints) -> Self:
        lines, boundary_mask = [], np.zeros((GRID_SIZE, GRID_SIZE), bool)
        for stroke in strokes:
            points = np.clip(np.reshape(stroke, (-1, 2)), 0.0, 1.0)
            if len(points) > 1 and _compute_arc_lengths(points)[-1] >= MIN_LINE_LENGTH:
                lines.append(_complete_line(points, boundary_mask).round(3))
                path = _interpolate_line(
                    lines[-1],
                    np.arange(0, _compute_arc_lengths(lines[-1])[-1] + SAMPLE_SPACING, SAMPLE_SPACING),
                )
                # A boundary two cells thick has no diagonal gap through which a later line could pass.
                for shift in ((-1, -1), (-1, 1), (1, -1), (1, 1)):
                    boundary_mask[_locate_cells(path + SAMPLE_SPACING * np.array(shift))] = True
        return cls(lines, _label_regions(boundary_mask, X, y))

    def predict(self, X: Floats) -> Ints:
        return self.labels[_locate_cells(X)]

    def to_json(self) -> str:
        labels = base64.b64encode(np.packbits(self.labels).tobytes()).decode()
        return json.dumps({"lines": [line.tolist() for line in self.lines], "labels": labels})

    @staticmethod
    @lru_cache(maxsize=600)  # The projector's scene parses every drawing again at each new entry.
    def from_json(text: str) -> Drawing:
        stored = json.loads(text)
        labels = np.unpackbits(np.frombuffer(base64.b64decode(stored["labels"]), np.uint8))
        return Drawing([np.array(line) for line in stored["lines"]], labels.reshape(GRID_SIZE, GRID_SIZE))


def _locate_cells(points: Floats) -> tuple[Ints, Ints]:
    columns, rows = (points * GRID_SIZE).astype(np.intp).clip(0, GRID_SIZE - 1).T
    return rows, columns


def _compute_arc_lengths(line: Floats) -> Floats:
    return np.append(0.0, np.hypot(*np.diff(line, axis=0).T).cumsum())


def _interpolate_line(line: Floats, distances: ArrayLike) -> Floats:
    lengths = _compute_arc_lengths(line)
    return np.column_stack([np.interp(np.asarray(distances), lengths, axis) for axis in line.T])


def _complete_line(line: Floats, boundary_mask: Bools) -> Floats:
    """Close `line` if it is nearly a loop, and otherwise extend both of its ends."""
    end_distance = np.hypot(*(line[0] - line[-1]))
    if end_distance < min(MAX_LOOP_GAP, _compute_arc_lengths(line)[-1] / 5):
        return np.vstack([line, line[:1]]) if end_distance else line
    return np.vstack([_find_extension(line, boundary_mask), line, _find_extension(line[::-1], boundary_mask)])


def _find_extension(line: Floats, boundary_mask: Bools) -> Floats:
    """Return the end of `line` extended beyond its first point: shape (1, 2), or (0, 2) if it ends there."""
    direction = line[0] - _interpolate_line(line, [TANGENT_LENGTH])[0]
    distances = np.arange(-MIN_LINE_LENGTH / 2, 1.5, SAMPLE_SPACING)
    ray = line[0] + distances[:, None] * direction / (np.hypot(*direction) or 1)
    end = (boundary_mask[_locate_cells(ray)] | ((ray <= 0) | (ray >= 1)).any(axis=1)).argmax()
    return ray[end : end + 1].clip(0, 1) if distances[end] > SAMPLE_SPACING else ray[:0]


def _label_regions(boundary_mask: Bools, X: Floats, y: Ints) -> np.ndarray:
    """Return each cell's class. An empty or tied region takes that of the point nearest to its centre."""
    regions, region_count = ndimage.label(~boundary_mask)
    # A boundary cell belongs to the nearest region.
    nearest = ndimage.distance_transform_edt(boundary_mask, return_distances=False, return_indices=True)
    regions = regions[tuple(nearest)]
    vote_margins = np.bincount(regions[_locate_cells(X)], 2 * y - 1, region_count + 1)
    sizes = np.bincount(regions.ravel(), minlength=region_count + 1).clip(1)
    rows, columns = (np.indices(regions.shape).reshape(2, -1) + 0.5) / GRID_SIZE
    centres = np.column_stack(
        [
            np.bincount(regions.ravel(), coordinates, region_count + 1) / sizes
            for coordinates in (columns, rows)
        ]
    )
    nearest_labels = y[((centres[:, None] - X) ** 2).sum(axis=2).argmin(axis=1)]
    return np.where(vote_margins == 0, nearest_labels, vote_margins > 0).astype(np.uint8)[regions]
