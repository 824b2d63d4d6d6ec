"""Renders the HTML control for each setting of a form. `shell/web/controls.js` handles their events."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from markupsafe import Markup

from ensemble_core.data import REAL, TEXTBOOK, TOYS
from ensemble_ui.markup import load_macros
from ensemble_ui.settings.datasets import WIDE_TITLES
from ensemble_ui.settings.form import SettingValue
from ensemble_ui.settings.setting_types import Choice, MultiSelect, Number

_MACROS = load_macros("settings/controls.html")


@dataclass
class Section:
    basic_controls: list[Markup] = field(default_factory=list)
    advanced_controls: list[Markup] = field(default_factory=list)


def render_sections(setting_values: Iterable[SettingValue], has_table: bool = False) -> dict[str, Section]:
    """Return the controls by section title. The title "" holds the tabs, which are in no section."""
    sections_by_title: dict[str, Section] = {}
    for setting_value in setting_values:
        if not setting_value.setting.is_hidden:
            section = sections_by_title.setdefault(setting_value.section, Section())
            controls = (
                section.advanced_controls if setting_value.setting.is_advanced else section.basic_controls
            )
            controls.append(render_control(setting_value, has_table))
    return sections_by_title


def render_control(setting_value: SettingValue, has_table: bool = False) -> Markup:
    match setting_value.setting:
        case Number() as setting if setting.has_number_input:
            return _MACROS.render_number_input(setting_value)
        case Number() as setting:
            return _MACROS.render_slider(setting_value, _format_stops(setting, setting_value.value))
        case Choice(style="menu"):
            return _MACROS.render_menu(setting_value)
        case Choice(style="pictures") as setting:
            options = {**setting.options, "upload": "Your file"} if has_table else setting.options
            return _MACROS.render_gallery(setting_value, options, _group_datasets(options), TOYS)
        case Choice() as setting:
            return _MACROS.render_buttons(setting_value, "radio", [setting_value.value], setting.style)
        case MultiSelect():
            return _MACROS.render_buttons(setting_value, "checkbox", setting_value.value, "several")
    return _MACROS.render_toggle(setting_value)


def _format_stops(setting: Number, value: float | None) -> list[str]:
    """Return the values of a non-uniform slider, including `value`, or [] for a uniform slider."""
    stops = {*setting.stops, value} if setting.stops else set()
    return [setting.format_value(stop) for stop in sorted(stops, key=lambda stop: (stop is None, stop))]


def _group_datasets(dataset_ids: Collection[str]) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {}
    for id in dataset_ids:
        if id in TOYS:
            title = "Classification" if TOYS[id].n_classes else "Regression"
        elif id in REAL or id in TEXTBOOK or id in WIDE_TITLES:
            title = "Real data and textbook examples"
        else:
            title = "Your own data"
        groups.setdefault(title, []).append(id)
    return groups
