"""A topic's page for one request: its controls, headline, notices and scene."""

from typing import Any

from ensemble_ui.jobs.scenes import SceneRequest
from ensemble_ui.markup import load_macros
from ensemble_ui.settings import drawing
from ensemble_ui.settings.controls import render_sections
from ensemble_ui.settings.data import Data
from ensemble_ui.settings.datasets import DATA_KEYS, DATASET, DRAWING, TABLE_ID
from ensemble_ui.settings.form import (
    NON_SETTING_KEYS,
    Form,
    Upload,
    UserFacingError,
    quote_text,
    validate_position,
)
from ensemble_ui.shell.messages import Screen, ViewRequest
from ensemble_ui.topics import TOPICS

HTML = load_macros("shell/page.html")


class TopicScreen(Screen):
    def __init__(self, request: ViewRequest, upload: Upload | None) -> None:
        super().__init__()
        reply, topic, notices = self.reply, TOPICS[request.page], []
        params = {key: text for key, text in request.link.items() if key not in NON_SETTING_KEYS}
        if request.drawing:
            new_drawing, warning = drawing.parse_browser_strokes(**request.drawing.model_dump())
            params[DRAWING.id] = drawing.replace_drawing(params.get(DRAWING.id, ""), new_drawing)
            notices += [warning] if warning else []
        # A link that names one table never shows another.
        if (
            upload
            and params.get(DATASET.id, "").lower() == "upload"
            and params.get(TABLE_ID.id, upload.id) != upload.id
        ):
            upload = None
        form = Form(params, upload)
        try:
            self.view = topic.build_view(form)
            self.scene_request = SceneRequest.from_form(request.page, form)
        except UserFacingError as error:
            reply.error_message = str(error)

        values = form.setting_values
        unread = {key: text for key, text in params.items() if key not in values and key != DRAWING.id}
        # An error stops the form early. The later settings stay in the link, to be used again.
        retained = unread if reply.error_message else {}
        reply.link = dict(form.settings.params) | retained
        reply.non_default_keys = [
            *retained,
            *(key for key, value in values.items() if value.differs_from_default),
        ]
        notices += _list_link_notices(request, form, [key for key in unread if key not in retained])

        data, controls = self.view and self.view.data, render_sections(values.values(), bool(request.table))
        reply.regions = {
            "settings": HTML.settings(controls, data),
            "headline": HTML.headline(topic, controls.get(""), self.view),
            "algorithm": HTML.algorithm(topic.get_algorithm(reply.link.get("view", ""))),
            "notices": HTML.notices(notices),
            "code": HTML.code(self.view),
        }
        if data and DRAWING.id in values:
            reply.drawing = _describe_drawing(data, request.page)


def _list_link_notices(request: ViewRequest, form: Form, unknown_keys: list[str]) -> list[str]:
    """Report every invalid value of a link that the user opened, but otherwise only an unusable dataset."""
    errors = {key: value.error_message for key, value in form.setting_values.items() if value.error_message}
    if not request.is_arrival:
        return [errors[DATASET.id]] if DATASET.id in errors else []
    notices = [*errors.values(), *validate_position(request.link)]
    # The settings of a rejected dataset are unused too, which needs no second notice.
    if DATASET.id in errors:
        unknown_keys = [key for key in unknown_keys if key not in DATA_KEYS]
    if unknown_keys:
        notices.append(f"This view has no setting {', '.join(map(quote_text, unknown_keys[:5]))}.")
    if (upload := form.settings.upload) and TABLE_ID.id not in form.query_params:
        notices.append(
            f"This link does not say which file it was made with. "
            f"It shows your file {quote_text(upload.name)}."
        )
    return notices


def _describe_drawing(data: Data, page: str) -> dict[str, Any]:
    """Points can be moved on every page. Two pages also have pens."""
    styles = data.class_styles
    return {
        "base": data.drawing.base,
        "frame": data.plot_bounds.tolist(),
        "strokes": drawing.serialize_strokes(data.drawing),
        "has_tools": page in ("playground", "data") and data.is_drawable,
        "pens": [{"tool": tool, "name": name, "color": styles.index(tool)} for tool, name in data.pens],
        "eraser": drawing.ERASER_RADIUS,
        "open": page == "data" or bool(data.insufficient_data_message),
    }
