"""Request bodies of the class routes. Where a JSON key differs from its field's name, it is an alias."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

from ensemble_ui.shell.messages import Credentials

type UnitCoordinate = Annotated[float, Field(ge=0, le=1)]
type ShortText = Annotated[str, Field(max_length=200)]


class Message(BaseModel):
    credentials: Credentials = Field(alias="member")


class StatusMessage(Message):
    known_version: int = Field(-1, alias="seen")


class NameMessage(Message):
    """A student's name, or the title of a new class."""

    name: str


class JoinMessage(NameMessage):
    recovery_code: ShortText = ""  # required if the name is taken and this browser is not signed in under it


class EntryMessage(Message):
    """A poll's option, counted from 1, a drawing's lines, or a stump's split."""

    step_id: ShortText = Field(alias="step")
    option: int = 0
    lines: list[list[tuple[UnitCoordinate, UnitCoordinate]]] = []
    feature: Literal[0, 1] = 0
    threshold: UnitCoordinate = 0.5


class StartMessage(Message):
    kind: Literal["poll", "bagging", "boosting"]
    subject: ShortText
    is_rehearsal: bool = False


class StepMessage(Message):
    step_id: ShortText = Field(alias="step")


class PresenterState(BaseModel):
    """The instructor's view. It is stored by alias in the column `lead`, so its JSON keys are released."""

    page: ShortText = Field(alias="page")
    link: dict[ShortText, Annotated[str, Field(max_length=8000)]] = Field({}, max_length=200, alias="link")
    speed: int | None = Field(None, ge=0, le=60, alias="speed")  # None unless the scene is playing


class PresenterMessage(Message):
    presenter_state: PresenterState | None = Field(alias="lead")  # None stops Follow me.
    # If False, an update that arrives after Follow me was stopped is ignored.
    is_start: bool = Field(False, alias="begins")


class HomeworkNumberMessage(Message):
    number: int


class HomeworkMessage(Message):
    number: int | None = None  # None adds a homework.
    lessons: list[ShortText] = Field([], max_length=200)
    closing_time_iso: ShortText = Field("", alias="closes")  # in ISO 8601, with its offset from UTC


class StudentMessage(Message):
    student_id: int = Field(ge=0, lt=2**63, alias="student")
