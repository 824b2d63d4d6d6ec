"""Parses a link's query parameters into typed settings, and records which settings were read.

A page's `build_view(form)` reads each setting that it needs, in order, so a later setting can depend on an
earlier value and a setting that has no effect is never read. The controls, the link, the cache key and the
exports all derive from that one record.
"""

from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass, field, replace
from typing import Any, Self

from ensemble_core.data import Columns, Dataset
from ensemble_ui.settings.setting_types import Number, Setting

# These query parameters hold the player's position. They do not change the scene.
POSITION_KEYS = ("round", "phase", "point", "show")
NON_SETTING_KEYS = (*POSITION_KEYS, "embed", "embed_options")  # Streamlit reads the last two.


class UserFacingError(ValueError):
    """No scene can be built for these settings. The plain-text message names the cause and the fix."""


@dataclass(frozen=True, eq=False)
class AllColumns:
    """Every usable column of a table. In `columns.X`, a missing value is NaN and a category is an index."""

    columns: Columns
    categories: Mapping[str, list[str]] = field(default_factory=dict)  # the labels, by column name
    id_columns: tuple[str, ...] = ()  # the columns that only identify the rows


@dataclass(frozen=True)
class Upload:
    """A user's table. Only that user's requests can refer to it. `digest` identifies it in cache keys."""

    digest: str
    name: str = field(compare=False)
    columns: Columns = field(compare=False)  # the one or two features that are plotted
    all_columns: AllColumns | None = field(default=None, compare=False)
    dataset: Dataset | None = field(default=None, compare=False)  # from the Python API, already split
    link_id: str = ""  # overrides `id`

    @property
    def id(self) -> str:
        """The table's identifier in links and in drawings."""
        return self.link_id or self.digest[:8]


@dataclass(frozen=True)
class Settings:
    """Every setting of one view, as query parameters."""

    params: frozendict[str, str]
    upload: Upload | None = None


@dataclass(frozen=True)
class SettingValue:
    key: str
    section: str
    setting: Setting[Any]
    value: Any
    error_message: str = ""  # why the query parameter was rejected

    @property
    def text(self) -> str:
        return self.setting.format_value(self.value)

    @property
    def differs_from_default(self) -> bool:
        """A default value is not a user's choice, so another page or method may use its own default."""
        return self.text != self.setting.format_value(self.setting.default)


class Form:
    def __init__(self, query_params: Mapping[str, str], upload: Upload | None = None) -> None:
        self.query_params = query_params
        self.upload = upload
        self.setting_values: dict[str, SettingValue] = {}
        self._prefix = self._section = ""
        self._defaults: dict[str, Any] = {}

    def create_section(self, title: str, prefix: str = "", **defaults: Any) -> Self:
        """Return a subform that records into this form, under the heading `title`.

        With `prefix` "a.", the setting `method` is read from `a.method`. `defaults` overrides, by id, the
        default of any setting that the subform reads.
        """
        subform = copy(self)
        subform._section, subform._prefix = title, self._prefix + prefix
        subform._defaults = self._defaults | defaults
        return subform

    def read_setting[T](self, setting: Setting[T]) -> T:
        key = self._prefix + setting.id
        if key not in self.setting_values:
            if setting.id in self._defaults:
                setting = replace(setting, default=self._defaults[setting.id])
            value, error_message = setting.default, ""
            if key in self.query_params:
                text = self.query_params[key].strip()
                try:
                    value = setting.parse_value(text)
                except ValueError as requirement:
                    error_message = f"{key} = {quote_text(text)} was not used: it must be {requirement}."
            self.setting_values[key] = SettingValue(key, self._section, setting, value, error_message)
        return self.setting_values[key].value

    @property
    def settings(self) -> Settings:
        params = frozendict(
            {
                key: setting_value.text
                for key, setting_value in self.setting_values.items()
                if setting_value.text
            }
        )
        return Settings(params, self.upload if params.get("dataset") == "upload" else None)


def quote_text(text: str) -> str:
    """Return the first 40 characters of `text` in quotation marks, for an error message."""
    return f"“{text[:40]}{'…' if len(text) > 40 else ''}”"


def validate_position(query_params: Mapping[str, str]) -> list[str]:
    """Return error messages for an invalid `round`, `phase` or `point`. The player ignores such values."""
    form = Form(query_params)
    for key in ("round", "phase", "point"):
        form.read_setting(Number(key, key, "", None, 1, 1_000_000))
    return [
        setting_value.error_message
        for setting_value in form.setting_values.values()
        if setting_value.error_message
    ]
