"""An offline view: a table with one scene for each combination of the selected sliders' values."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from ensemble_ui.export.page import MACROS, PageContents, TableEntry, measure_empty_page_bytes
from ensemble_ui.export.sliders import MAX_STOPS, select_sliders
from ensemble_ui.jobs.scenes import Crop, PackedScene, SceneRequest
from ensemble_ui.markup import load_macros
from ensemble_ui.settings.controls import render_control
from ensemble_ui.settings.form import POSITION_KEYS, Form, SettingValue, Upload, UserFacingError
from ensemble_ui.settings.setting_types import Choice, MultiSelect, Toggle
from ensemble_ui.shell.glossary import load_glossary
from ensemble_ui.topics import TOPICS

MAX_FILE_BYTES = 25_000_000
RESERVED_BYTES = 1_500_000  # for the HTML of the table's entries, which exists even without a scene
SIZE_LIMIT_MESSAGE = f"This picture was left out, to keep the file under {MAX_FILE_BYTES / 1e6:g} MB."

type SliderValues = tuple[Any, ...]  # one for each selected slider


class OfflineView:
    """Build each request of `iter_requests` and pass the result to `add_result`. Then read `contents`."""

    def __init__(
        self,
        topic: str,
        link: Mapping[str, str],
        sliders: Sequence[str] = (),
        upload: Upload | None = None,
        crop: Crop | None = None,
        max_stops: int = MAX_STOPS,
    ) -> None:
        self.topic, self._upload, self._crop = TOPICS[topic], upload, crop
        self._position = {key: link[key] for key in POSITION_KEYS if key in link}
        form = Form(link, upload)
        self.topic.build_view(form)
        self._link = dict(form.settings.params)
        self.sliders = select_sliders(form, sliders, max_stops)
        self._initial_values = tuple(slider.value for slider in self.sliders)
        self._combinations = sorted(product(*map(_get_stops, self.sliders)), key=self._compute_distance)
        self._table: dict[SliderValues, TableEntry] = {}
        self._scene_indices: dict[bytes, int] = {}
        self._is_full = False
        self.metrics: Mapping[str, np.ndarray] = {}  # of the scene at the initial slider values

    @property
    def progress(self) -> dict[str, int]:
        """`missing` counts the combinations without a scene. `bytes` is the current file size."""
        return {
            "done": len(self._table),
            "total": len(self._combinations),
            "missing": sum(entry.scene is None for entry in self._table.values()),
            "bytes": self._file_bytes,
        }

    @property
    def _file_bytes(self) -> int:
        # Base64 encodes 3 bytes as 4.
        return measure_empty_page_bytes() + sum(map(len, self._scene_indices)) * 4 // 3

    def _compute_distance(self, values: SliderValues) -> int:
        """Count the stops from the initial values. The size limit omits the most distant scenes."""
        pairs = zip(self.sliders, values, strict=True)
        return sum(
            abs(_get_stops(slider).index(value) - _get_stops(slider).index(slider.value))
            for slider, value in pairs
        )

    def iter_requests(self) -> Iterator[tuple[SliderValues, SceneRequest]]:
        for values in self._combinations:
            sliders = [
                replace(slider, value=value) for slider, value in zip(self.sliders, values, strict=True)
            ]
            form = Form(self._link | {slider.key: slider.text for slider in sliders}, self._upload)
            try:
                view, error_message = self.topic.build_view(form), SIZE_LIMIT_MESSAGE if self._is_full else ""
            except UserFacingError as error:
                view, error_message = None, str(error)
            # One slider's range may depend on the other's value.
            slider_errors = (
                form.setting_values[slider.key].error_message
                for slider in sliders
                if slider.key in form.setting_values
            )
            error_message = error_message or " ".join(filter(None, slider_errors))
            regions = {
                "headline": MACROS.headline(self.topic, view),
                "settings": MACROS.settings_panel(
                    _render_controls(sliders), _list_fixed_settings(form, sliders), view and view.data
                ),
            }
            self._table[values] = TableEntry(regions, error_message=error_message)
            if not error_message:
                yield values, SceneRequest.from_form(self.topic.id, form, self._crop)

    def add_result(self, values: SliderValues, result: PackedScene | UserFacingError) -> None:
        """Store `result`. Raises UserFacingError if the initial values' scene failed or is too large."""
        if isinstance(result, PackedScene) and result.content not in self._scene_indices:
            self._is_full = self._file_bytes + len(result.content) * 4 // 3 > MAX_FILE_BYTES - RESERVED_BYTES
            result = UserFacingError(SIZE_LIMIT_MESSAGE) if self._is_full else result
        if isinstance(result, PackedScene):
            scene_index = self._scene_indices.setdefault(result.content, len(self._scene_indices))
            self._table[values] = replace(self._table[values], scene=scene_index)
            if values == self._initial_values:
                self.metrics = result.metrics
        elif values == self._initial_values:
            raise result
        else:
            self._table[values] = replace(self._table[values], error_message=str(result))

    def build_contents(self, build_scene: Callable[[SceneRequest], PackedScene]) -> PageContents:
        for values, request in self.iter_requests():
            try:
                result: PackedScene | UserFacingError = build_scene(request)
            except UserFacingError as error:
                result = error
            self.add_result(values, result)
        return self.contents

    @property
    def contents(self) -> PageContents:
        table = {self._format_table_key(values): entry for values, entry in self._table.items()}
        algorithm = load_macros("shell/page.html").algorithm(
            self.topic.get_algorithm(self._link.get("view", ""))
        )
        return PageContents(
            title=f"{self.topic.title} · Ensemble Playground",
            scenes=list(self._scene_indices),
            table=table,
            sliders={slider.key: slider.text for slider in self.sliders},
            position=self._position,
            footer_html=MACROS.explanation(self.topic),
            algorithm_html=algorithm,
            glossary=load_glossary(),
        )

    def _format_table_key(self, values: SliderValues) -> str:
        return " ".join(
            slider.setting.format_value(value) for slider, value in zip(self.sliders, values, strict=True)
        )


def _get_stops(slider: SettingValue) -> tuple[Any, ...]:
    return vars(slider.setting)["stops"]


def _render_controls(sliders: Sequence[SettingValue]) -> list[str]:
    controls: list[str] = []
    for slider in sliders:
        setting = slider.setting
        if "." in slider.key:  # Prefixed sliders can share a label, such as the depths of two models.
            setting = replace(setting, label=f"{slider.section}: {setting.label}")
        controls.append(render_control(replace(slider, setting=setting)))
    return controls


def _list_fixed_settings(form: Form, sliders: Sequence[SettingValue]) -> dict[str, list[tuple[str, str]]]:
    """Return the label and value of each visible setting that is not in `sliders`, by section."""
    slider_keys = {slider.key for slider in sliders}
    sections: dict[str, list[tuple[str, str]]] = {}
    for setting_value in form.setting_values.values():
        if not setting_value.setting.is_hidden and setting_value.key not in slider_keys:
            sections.setdefault(setting_value.section, []).append(
                (setting_value.setting.label, _describe_value(setting_value))
            )
    return sections


def _describe_value(setting_value: SettingValue) -> str:
    match setting_value.setting:
        case Choice(options=options):
            return options[setting_value.value]
        case MultiSelect(options=options):
            return ", ".join(options[id] for id in setting_value.value) or "none"
        case Toggle():
            return "on" if setting_value.value else "off"
    return setting_value.text.replace("none", "no limit")
