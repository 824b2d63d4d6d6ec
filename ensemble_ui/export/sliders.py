"""Selects the sliders of an offline page, and the stops at which their scenes are built."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count

import numpy as np

from ensemble_ui.settings.form import Form, SettingValue, UserFacingError, quote_text
from ensemble_ui.settings.setting_types import Number

MAX_SLIDERS = 2
MAX_STOPS = 25  # for a single slider
REDUCED_MAX_STOPS = 12  # for each of two sliders, and on a course site


def get_sliders(form: Form) -> dict[str, SettingValue]:
    return {
        key: setting_value
        for key, setting_value in form.setting_values.items()
        if isinstance(setting_value.setting, Number)
        and not (setting_value.setting.has_number_input or setting_value.setting.is_hidden)
    }


def select_sliders(form: Form, keys: Sequence[str], max_stops: int = MAX_STOPS) -> list[SettingValue]:
    """Return the sliders named by `keys`, each with `setting.stops` set to the values to build."""
    available, keys = get_sliders(form), list(dict.fromkeys(keys))
    if len(keys) > MAX_SLIDERS:
        raise UserFacingError(f"An offline page can keep at most {MAX_SLIDERS} sliders, not {len(keys)}.")
    for key in keys:
        if key not in available:
            raise UserFacingError(
                f"This view has no slider {quote_text(key)}. It has: {', '.join(available) or 'none'}."
            )
    stop_limit = max_stops if len(keys) == 1 else REDUCED_MAX_STOPS
    return [_subsample_stops(available[key], stop_limit) for key in keys]


def _subsample_stops(slider: SettingValue, max_stops: int) -> SettingValue:
    setting = slider.setting
    assert isinstance(setting, Number)
    if setting.stops:
        indices = np.linspace(0, len(setting.stops) - 1, min(len(setting.stops), max_stops - 1)).round()
        values = {slider.value, *(setting.stops[int(index)] for index in indices)}
    else:
        strides = (digit * 10**power for power in count() for digit in (1, 2, 5))
        candidates = ({slider.value, *_list_strided_values(setting, stride)} for stride in strides)
        values = next(candidate for candidate in candidates if len(candidate) <= max_stops)
    stops = sorted(values, key=lambda value: (value is None, value))
    return replace(slider, setting=replace(setting, stops=tuple(stops)))


def _list_strided_values(setting: Number, stride: int) -> list[float]:
    """Return a uniform slider's endpoints and every `stride`th step, aligned to 0 to give 50, not 51."""
    step_count = round((setting.high - setting.low) / setting.step)
    low_in_steps = round(setting.low / setting.step, 9)
    first_index = -int(low_in_steps) % stride if low_in_steps.is_integer() else 0
    interior_values = (setting.low + index * setting.step for index in range(first_index, step_count, stride))
    return [
        setting.parse_value(setting.format_value(value))
        for value in (setting.low, *interior_values, setting.high)
    ]
