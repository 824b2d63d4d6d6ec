"""The messages between the browser and the view route, and the base class of a page's screen."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from pydantic import BaseModel, Field

from ensemble_ui.jobs.queue import JobSpec, Priority
from ensemble_ui.jobs.scenes import SceneRequest
from ensemble_ui.player.pack import encode_frame
from ensemble_ui.topics.topic import View

# Load tests read these keys of a reply, so they keep their spelling on the wire.
_REPLY_KEYS = {"scene_id": "scene", "queue_position": "ahead", "error_message": "refusal"}


class StrokeMessage(BaseModel):
    tool: int | str
    points: list[tuple[float, float]]


class DrawingMessage(BaseModel):
    base: str = Field(pattern=r"^[\w-]{1,60}$")
    strokes: list[StrokeMessage]


class Credentials(BaseModel):
    """A browser's membership of a live class. Only the instructor's has a `key`."""

    token: str = Field(min_length=32, max_length=80)  # the browser's secret
    code: str = Field("", max_length=40)
    key: str = Field("", max_length=200)
    page_url: str = Field("", max_length=500)  # the URL of the class's page, as students reach it


class Feedback(BaseModel):
    """The response to a student's last answer. The browser sends it back to have it rendered."""

    is_correct: bool
    message: str = Field(max_length=20_000)  # Markdown


class ViewRequest(BaseModel):
    """`link` is parsed by the same form as any link. The other fields come from the browser's storage."""

    page: str
    link: dict[str, str] = Field({}, max_length=200)
    client: str = Field("", max_length=80)
    priority: Priority = Priority.FINAL
    is_arrival: bool = False  # The user opened this link, so its invalid values are reported.
    drawing: DrawingMessage | None = None  # strokes that `link` does not hold yet
    table: str = Field("", max_length=80)  # the secret token of an upload
    progress: dict[str, str] = Field({}, max_length=2000)
    feedback: Feedback | None = None
    credentials: Credentials | None = Field(None, alias="member")


class Action(BaseModel):
    """What a student did in an exercise."""

    type: Literal["answer", "hint", "solution"]
    text: str = Field("", max_length=2000)
    id: str = Field("", pattern=r"^\w{0,80}$")  # In a class, an action that is sent twice counts once.


class ExerciseRequest(ViewRequest):
    """An action, with the view in which the student took it."""

    page: Literal["workshop"] = "workshop"
    action: Action


@dataclass
class Reply:
    link: dict[str, str] = field(default_factory=dict)  # every setting, as the address will hold it
    non_default_keys: list[str] = field(default_factory=list)  # of `link`
    regions: dict[str, str] = field(default_factory=dict)  # HTML, by the region's name
    error_message: str = ""  # why there is no scene
    scene_id: str | None = None
    queue_position: int | None = None  # None unless the scene is still being built
    start: dict[str, str] = field(default_factory=dict)  # the player's position, if the link has none
    drawing: dict[str, Any] | None = None  # the strokes and pens, where points can be changed
    progress: dict[str, str] = field(default_factory=dict)  # entries for the browser to store
    needs_table: bool = False  # The upload is no longer cached, so the browser must send it again.
    live: dict[str, Any] = field(default_factory=dict)  # the state of a live class's activity

    def serialize(self, packed_scene: bytes = b"") -> bytes:
        return encode_frame(
            {_REPLY_KEYS.get(name, name): value for name, value in vars(self).items()}, packed_scene
        )


class Screen:
    """A page for one request. The route runs `scene_job`, if any, and then calls `complete_reply`."""

    view: View | None = None
    scene_request: SceneRequest | None = None
    has_secret_seed = False  # If True, `view` and `scene_request` must not be exported.

    def __init__(self) -> None:
        self.reply = Reply()

    @property
    def scene_job(self) -> JobSpec | None:
        return self.scene_request.create_job() if self.scene_request else None

    def complete_reply(self, metrics: Mapping[str, Any] | None) -> None:
        """Render the regions that depend on the scene's `metrics`, which are None if it has no scene."""

    def export_page_file(self, name: str) -> bytes | None:
        """Return the download called `name`, if it needs no scene."""
        return None
