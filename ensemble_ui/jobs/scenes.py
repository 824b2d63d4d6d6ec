"""The jobs that build a page's scene, as functions of frozen settings that any process can run."""

import hashlib
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ensemble_ui.jobs.queue import JobSpec
from ensemble_ui.player import Scene
from ensemble_ui.player.pack import pack_scene
from ensemble_ui.settings.data import Data
from ensemble_ui.settings.form import Form, Settings
from ensemble_ui.settings.setting_types import Number
from ensemble_ui.topics import TOPICS

type Crop = Callable[[Scene, Data | None], Scene]  # It selects the part of a scene that a lesson shows.


@dataclass(frozen=True)
class SceneRequest:
    topic: str
    settings: Settings
    advice: str  # what the user can change if the job exceeds a limit
    cost_key: Hashable  # the settings without those that cannot change the job's duration
    crop: Crop | None = None

    @classmethod
    def from_form(cls, topic: str, form: Form, crop: Crop | None = None) -> Self:
        numbers = {
            key: value.setting
            for key, value in form.setting_values.items()
            if isinstance(value.setting, Number)
        }
        runtime_labels = {key: setting.label for key, setting in numbers.items() if setting.affects_runtime}
        settings = form.settings
        ignored_keys = (numbers.keys() - runtime_labels.keys()) | {"drawing"}
        cost_params = frozendict(
            {key: text for key, text in settings.params.items() if key not in ignored_keys}
        )
        labels = ", ".join(dict.fromkeys(runtime_labels.values()))
        advice = f"Lower one of these settings: {labels}." if labels else "Choose a simpler model."
        return cls(topic, settings, advice, (topic, cost_params), crop)

    def create_job(self, function: Callable[..., Any] | None = None, *arguments: Hashable) -> JobSpec:
        """Return the job `function(self, *arguments)`, which by default builds the packed scene."""
        upload = self.settings.upload
        return JobSpec(
            function or build_packed_scene,
            (self, *arguments),
            self.cost_key,
            self.advice,
            upload_digest=upload.digest if upload else "",
        )


@dataclass(frozen=True, eq=False)
class PackedScene:
    id: str  # equal for equal scenes
    content: bytes
    metrics: dict[str, np.ndarray]

    @property
    def nbytes(self) -> int:
        return len(self.content) + sum(values.nbytes for values in self.metrics.values())


def build_packed_scene(request: SceneRequest) -> PackedScene:
    view = TOPICS[request.topic].build_view_from_params(request.settings)
    scene = view.build_scene()
    cropped = request.crop(scene, view.data) if request.crop else scene
    content = pack_scene(cropped, view.data.class_styles if view.data else ())
    digest = hashlib.sha256(repr((request.topic, request.settings.params)).encode() + content).hexdigest()
    metrics = {name: np.asarray(values) for name, values in scene.metrics.items()}
    return PackedScene(digest[:16], content, metrics)


def render_member_detail(request: SceneRequest, member_index: int) -> str:
    view = TOPICS[request.topic].build_view_from_params(request.settings)
    return view.render_member_detail(member_index) if view.render_member_detail else ""
