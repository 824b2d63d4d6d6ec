"""Seeded links for every page, tab, method and dataset, with extreme and malformed values."""

import random
from contextlib import suppress

from ensemble_ui.settings.datasets import TITLES
from ensemble_ui.settings.form import Form, UserFacingError
from ensemble_ui.settings.methods import METHODS
from ensemble_ui.settings.setting_types import Choice, MultiSelect, Number, Toggle
from ensemble_ui.topics import TOPICS

MALFORMED_VALUES = ["", "-1", "1e999", "nan", "0x10", "١٢", "a,b", "<b>", "%", "9" * 400]
# With these settings at their maximums a sweep would take an hour. The benchmarks cover the maximums.
SMALL_VALUES = {
    "points": ["10", "11", "40", "90"],
    "rounds": ["1", "2", "7"],
    "sets": ["2", "10"],
    "seeds": ["2", "3"],
}
QUICK_FOLDS = ["2", "3"]


def draw_extreme_value(setting, rng):
    if rng.random() < 0.04:
        return rng.choice(MALFORMED_VALUES)
    if setting.id in SMALL_VALUES:
        return rng.choice(
            [size for size in SMALL_VALUES[setting.id] if int(size) >= setting.low] or [str(setting.low)]
        )
    match setting:
        case Number():
            return setting.format_value(
                rng.choice([setting.low, setting.high, setting.default, *setting.stops[-1:]])
            )
        case Choice():
            return rng.choice(list(setting.options))
        case MultiSelect():
            return setting.format_value(
                tuple(option_id for option_id in setting.options if rng.random() < 0.45)
            )
        case Toggle():
            return rng.choice("01")
    return ""


def generate_link(topic_id, fixed_params, seed, upload=None, is_quick=True):
    """Return query parameters, drawn one at a time since each value determines which settings are read."""
    link, rng = dict(fixed_params), random.Random(f"{topic_id} {fixed_params} {seed}")
    while True:
        form = Form(link, upload)
        with suppress(UserFacingError):
            TOPICS[topic_id].build_view(form)
        key = next((key for key in form.setting_values if key not in link), None)
        if key is None:
            return link
        link[key] = draw_extreme_value(form.setting_values[key].setting, rng)
        if is_quick and key.split(".")[-1] == "folds":
            link[key] = rng.choice(QUICK_FOLDS)
        # A curve refits its model hundreds of times. With many base learners, it exceeds the limit.
        if is_quick and key == "members" and link.get("view") == "curves":
            link[key] = "stump,tree"


def iter_base_params():
    """Yield (topic id, query parameters) for each Playground method and each tab of the other pages."""
    yield from (("playground", {"method": method}) for method in METHODS)
    for topic_id in list(TOPICS)[1:]:
        yield from ((topic_id, {"view": tab} if tab else {}) for tab in TOPICS[topic_id].tabs)


def generate_links(topic_id, fixed_params, seed=0, is_quick=True):
    return [
        generate_link(topic_id, fixed_params | {"dataset": dataset}, seed, is_quick=is_quick)
        for dataset in TITLES
    ]
