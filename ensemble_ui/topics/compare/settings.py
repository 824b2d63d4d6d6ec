"""The settings of the Compare page."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations

from ensemble_core.protocols import Estimator
from ensemble_ui.settings.data import Data
from ensemble_ui.settings.datasets import SEED, read_data
from ensemble_ui.settings.form import Form, SettingValue, UserFacingError
from ensemble_ui.settings.methods import METHOD, METHODS, read_method
from ensemble_ui.settings.setting_types import Choice, Number
from ensemble_ui.topics.compare import scoreboard, side_by_side
from ensemble_ui.topics.compare.column import Column
from ensemble_ui.topics.topic import Download, View

DEFAULT_METHODS = {"a": "random-forest", "b": "adaboost", "c": "none", "d": "none"}

TAB = Choice(
    "view",
    "View",
    "One dataset round by round, or the final scores over several seeds.",
    "rounds",
    {"rounds": "Side by side", "scoreboard": "Scoreboard"},
    style="tabs",
)
OPTIONAL_METHOD = replace(METHOD, default="none", options={"none": "None", **METHOD.options})
PAIR = Choice("pair", "Map the disagreement of", "The two columns that the map compares.", "ab", {})
SEEDS = Number(
    "seeds",
    "Number of repeats",
    "How many times to repeat the comparison, each time with the next seed.",
    8,
    2,
    30,
    affects_runtime=True,
)


def build_view(form: Form) -> View:
    tab, data = form.read_setting(TAB), read_data(form)
    return _build_scoreboard_view(form, data) if tab == "scoreboard" else _build_side_by_side_view(form, data)


def _build_side_by_side_view(form: Form, data: Data) -> View:
    columns, pair = _read_columns(form, data), (0, 1)
    pairs = {columns[i].letter + columns[j].letter: (i, j) for i, j in combinations(range(len(columns)), 2)}
    if len(pairs) > 1:
        options = {pair_id: f"({pair_id[0]}) and ({pair_id[1]})" for pair_id in pairs}
        pair = pairs[form.create_section("Map").read_setting(replace(PAIR, options=options))]
    headline = "Each method is trained on the same points. The small plot shows where two models disagree."
    return View(data, headline, partial(side_by_side.build_scene, columns=columns, data=data, pair=pair))


def _build_scoreboard_view(form: Form, data: Data) -> View:
    repeat_count, columns = form.create_section("Model").read_setting(SEEDS), _read_columns(form, data)
    if not data.has_test:
        raise UserFacingError(
            "The scoreboard needs test points, and this set has none. Pick another dataset."
        )

    def generate_datasets() -> list[Data]:
        seeds = [(data.seed + i) % (int(SEED.high) + 1) for i in range(repeat_count)]
        return [read_data(Form({**form.query_params, SEED.id: str(seed)}, form.upload)) for seed in seeds]

    headline = "A method can win once by luck. Trust a difference only if it holds over many repeats."
    downloads = {
        "scoreboard.csv": Download("The scoreboard (CSV)", partial(scoreboard.write_scoreboard_csv, columns))
    }
    scene = partial(scoreboard.build_scene, columns=columns, generate_datasets=generate_datasets)
    return View(data, headline, scene, downloads=downloads)


def _read_columns(form: Form, data: Data) -> list[Column]:
    """Read every column before raising an error, so that valid columns keep their controls and link keys."""
    estimators: dict[str, Estimator] = {}
    error_messages = []
    for letter, default in DEFAULT_METHODS.items():
        section = form.create_section(f"Column ({letter})", f"{letter}.")
        if default == "none" and section.read_setting(OPTIONAL_METHOD) == "none":
            continue
        try:
            estimators[letter] = read_method(section, data, default)[1]
        except UserFacingError as error:
            error_messages.append(f"Column ({letter}): {error}")
    if error_messages:
        raise UserFacingError(" ".join(error_messages))
    values_by_column = {
        letter: {
            key.removeprefix(f"{letter}."): setting_value
            for key, setting_value in form.setting_values.items()
            if key.startswith(f"{letter}.")
        }
        for letter in estimators
    }
    return [
        Column(
            letter,
            _format_title(column_values, list(values_by_column.values())),
            "&".join(
                f"{setting_id}={setting_value.text}" for setting_id, setting_value in column_values.items()
            ),
            estimators[letter],
        )
        for letter, column_values in values_by_column.items()
    ]


def _format_title(
    column_values: Mapping[str, SettingValue], all_column_values: Sequence[Mapping[str, SettingValue]]
) -> str:
    method = column_values[METHOD.id].value
    same_method_columns = [other for other in all_column_values if other[METHOD.id].value == method]
    differences = [
        f"{setting_id.replace('_', ' ')} {setting_value.text}"
        for setting_id, setting_value in column_values.items()
        if _is_distinguishing(
            [other_values[setting_id] for other_values in same_method_columns if setting_id in other_values]
        )
    ]
    return " · ".join([METHODS[method].title, *differences[:2]])


def _is_distinguishing(setting_values: Sequence[SettingValue]) -> bool:
    """Return whether the values differ, ignoring differences that come only from dependent defaults."""
    has_non_default = any(
        setting_value.value != setting_value.setting.default for setting_value in setting_values
    )
    return has_non_default and len({setting_value.text for setting_value in setting_values}) > 1
