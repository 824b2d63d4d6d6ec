"""A page's definition, independent of its rendering: settings -> view -> scene."""

import tomllib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from importlib import import_module
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl

from ensemble_ui.player import Scene
from ensemble_ui.settings.data import Data
from ensemble_ui.settings.form import Form, Settings, Upload
from ensemble_ui.settings.setting_types import Choice

NO_SETTINGS = Settings(frozendict())


@dataclass(frozen=True)
class Preset:
    title: str
    claim: str  # one sentence on what it shows, which a test verifies
    link: str  # a query string, which may also name a `round` and `phase`

    @property
    def query_params(self) -> dict[str, str]:
        return dict(parse_qsl(self.link))


@dataclass(frozen=True)
class Download:
    """A CSV file that only some views offer. `write_csv` takes the scene's metrics."""

    label: str
    write_csv: Callable[[Mapping[str, Any]], bytes]


@dataclass(frozen=True, eq=False)
class View:
    """A page with one choice of settings. Creating a view is fast, because only `build_scene()` fits models.

    The keyword arguments of `build_scene` are data, unfitted estimators, plain values, and dataclasses of
    these. It raises UserFacingError if no scene can be built.
    """

    data: Data | None
    headline: str
    build_scene: partial[Scene]
    code: Sequence[object] = ()  # the functions and classes that "The code that ran" prints
    render_member_detail: Callable[[int], str] | None = None  # HTML for a filmstrip member, by index
    downloads: Mapping[str, Download] = field(default_factory=dict)  # by file name
    library_calls: str = ""  # source that ends the exported script, in place of scikit-learn's model
    # `Topic.build_view` sets these two, which together are the view's link.
    topic: str = ""
    settings: Settings = NO_SETTINGS


@dataclass(frozen=True)
class Topic:
    """A subpackage with `settings.py`, `explanation.md` and optional TOML files."""

    id: str
    title: str

    @property
    def directory(self) -> Path:
        return Path(__file__).parent / self.id.replace("-", "_")

    def build_view(self, form: Form) -> View:
        """Read the page's settings from `form`. Raises UserFacingError if they allow no scene."""
        view = import_module(f"{__package__}.{self.directory.name}.settings").build_view(form)
        return replace(view, topic=self.id, settings=form.settings)

    def build_view_from_params(
        self, params: Mapping[str, str] | Settings, upload: Upload | None = None
    ) -> View:
        if isinstance(params, Settings):
            return self.build_view_from_params(params.params, params.upload)
        return self.build_view(Form(params, upload))

    @cached_property
    def tabs(self) -> list[str]:
        """The values of the `view` setting; one empty value if the page has no tabs."""
        form = Form({})
        self.build_view(form)
        if "view" not in form.setting_values:
            return [""]
        setting = form.setting_values["view"].setting
        assert isinstance(setting, Choice)
        return list(setting.options)

    @cached_property
    def presets(self) -> list[Preset]:
        return [Preset(**table) for table in self.read_toml("presets.toml").get("presets", [])]

    def get_algorithm(self, tab: str) -> dict[str, Any]:
        """Return the method's steps and training order from `algorithm.toml`, which may vary by `tab`."""
        table = self.read_toml("algorithm.toml")
        return table if "steps" in table else table.get(tab, {})

    def read_toml(self, file_name: str) -> dict[str, Any]:
        """Parse `file_name` in the topic's directory. A missing file gives an empty dict."""
        return _read_toml(self.directory / file_name)

    @cached_property
    def explanation(self) -> str:
        return (self.directory / "explanation.md").read_text("utf-8")


@cache
def _read_toml(path: Path) -> dict[str, Any]:
    return tomllib.loads(path.read_text("utf-8")) if path.exists() else {}
