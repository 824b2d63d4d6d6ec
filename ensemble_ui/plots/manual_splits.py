"""Splits that the user places manually: their setting, and the buttons that select a split's feature."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from ensemble_core.analysis.splits import AxisSplit, clamp_split
from ensemble_ui.player import Button
from ensemble_ui.player.equations import choose_number_format
from ensemble_ui.settings.data import Data
from ensemble_ui.settings.form import UserFacingError
from ensemble_ui.settings.setting_types import EncodedSetting


def encode_splits(splits: Sequence[AxisSplit]) -> str:
    """Encode `splits` for a link, where features are numbered from 1."""
    return ",".join(f"{feature + 1}:{threshold!r}" for feature, threshold in splits)


def build_splits_setting(id: str, label: str, max_splits: int) -> EncodedSetting:
    requirement = "a feature (1 or 2), a colon and a threshold, such as 1:0.5"
    if max_splits > 1:
        requirement = f"at most {max_splits} cuts with commas between them, each {requirement}"

    def decode(text: str) -> tuple[AxisSplit, ...]:
        try:
            parts = [part.split(":") for part in text.split(",")] if text else []
            splits = tuple((("1", "2").index(feature), float(threshold)) for feature, threshold in parts)
        except ValueError:
            raise ValueError(requirement) from None
        if len(splits) > max_splits or not all(math.isfinite(threshold) for _, threshold in splits):
            raise ValueError(requirement)
        return splits

    return EncodedSetting(id, label, "Drag on the plot to set it.", (), decode, encode_splits)


def compute_midpoint_split(data: Data, feature: int = 0) -> AxisSplit:
    """Return the initial position of a new split: the midpoint of the bounds of `feature`."""
    bounds = data.bounds[feature]
    return feature, float(f"{np.mean(bounds):{choose_number_format(bounds, 2)}}")


def clip_splits_to_data(splits: Sequence[AxisSplit], data: Data) -> list[AxisSplit]:
    """Move each split so that it has points on both sides. Empty `splits` gives the midpoint split."""
    try:
        return [clamp_split(split, data.X) for split in splits or [compute_midpoint_split(data)]]
    except ValueError as error:
        raise UserFacingError(str(error)) from error


def build_feature_buttons(
    data: Data, split: AxisSplit, get_params: Callable[[AxisSplit], dict[str, str]]
) -> list[Button]:
    """Return one button per feature, or none for 1-D data. `get_params` maps a split to link settings."""
    if data.n_features == 1:
        return []
    return [
        Button(
            f"Cut {name}",
            get_params(split if feature == split[0] else compute_midpoint_split(data, feature)),
            feature == split[0],
        )
        for feature, name in enumerate(data.feature_names)
    ]
