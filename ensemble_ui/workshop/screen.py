"""The Workshop page for one request. The browser sends the student's progress, and stores what changes."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

from markupsafe import Markup

from ensemble_ui.jobs.queue import JobSpec
from ensemble_ui.jobs.scenes import Crop, SceneRequest
from ensemble_ui.markup import load_macros
from ensemble_ui.settings.controls import render_control
from ensemble_ui.settings.datasets import SEED
from ensemble_ui.settings.form import POSITION_KEYS, Form, SettingValue, UserFacingError
from ensemble_ui.settings.setting_types import Choice, Number
from ensemble_ui.shell.glossary import load_glossary
from ensemble_ui.shell.messages import Action, Screen, ViewRequest
from ensemble_ui.topics import TOPICS
from ensemble_ui.workshop.crops import SinglePlotCrop, crop_to_data, crop_to_grid
from ensemble_ui.workshop.formula import FormulaError, Variables, fill_placeholders
from ensemble_ui.workshop.grading import (
    Grade,
    build_step_form,
    collect_variables,
    grade_goal,
    grade_number,
    grade_prediction,
)
from ensemble_ui.workshop.lesson import Lesson, Step
from ensemble_ui.workshop.library import GLOSSARY_ID, load_library
from ensemble_ui.workshop.progress import LAST_STEP_KEY, Progress

HTML, PAGE_HTML = load_macros("workshop/screen.html"), load_macros("shell/page.html")
# An exercise may ask for exactly ten trees, which a mouse cannot select on a linear scale up to 500.
ROUND_STOPS = (*range(1, 11), 15, 20, 30, 50, 100, 200, 500)


class WorkshopScreen(Screen):
    """`lesson` is None on the glossary. A live class passes `progress` from its own records."""

    def __init__(
        self,
        request: ViewRequest,
        progress: Progress | None = None,
        withheld_lesson_ids: Collection[str] = (),
    ) -> None:
        super().__init__()
        self.request, self.library, self.progress = request, load_library(), progress or Progress()
        if progress is None:
            self.progress.load_entries(request.progress)
        self.progress.withheld_lesson_ids = withheld_lesson_ids
        # If the link names no lesson, the student resumes at the last step that they opened.
        navigation_form = Form(request.link if "lesson" in request.link else self.progress.last_step)
        self.lesson = self.library.lessons.get(_read_id(navigation_form, "lesson", self.library.titles))
        self.step: Step | None = None
        if self.lesson:
            steps = {step.id: step for step in self.lesson.steps}
            step_titles = {id: step.title for id, step in steps.items()}
            self.step = steps[_read_id(navigation_form, "step", step_titles)]
        self.step_params = dict(navigation_form.settings.params)
        self.progress.last_step = {"step": ""} | self.step_params
        link_errors = [
            setting_value.error_message
            for setting_value in navigation_form.setting_values.values()
            if setting_value.error_message and navigation_form.query_params is request.link
        ]
        self.reply.regions["notices"] = PAGE_HTML.notices([*self.library.error_messages, *link_errors])
        self._select_scene()

    def _select_scene(self) -> None:
        """While a prediction or a computation is unsolved, hide everything that could reveal its answer."""
        lesson, step, reply = self.lesson, self.step, self.reply
        self.control_values: list[SettingValue] = []
        is_answer_hidden = True
        if lesson and step:
            self.record = self.progress.get_record(lesson, step)
            # A script or an offline page holds every setting, including the seed that a class keeps secret.
            self.has_secret_seed = self.progress.is_in_class and step.compute is not None
            controls = [key for key in step.controls if not (self.has_secret_seed and key == SEED.id)]
            is_solution_visible = self.progress.is_solution_visible(lesson, step)
            is_answer_hidden = bool(step.predict or step.compute) and not is_solution_visible
            self.form = build_step_form(
                step, self.progress.seed, {} if is_answer_hidden else self.request.link, self.record.is_done
            )
            try:
                view = TOPICS[step.page].build_view(self.form)
                self.view = None if is_answer_hidden else view
                self.scene_request = SceneRequest.from_form(
                    step.page, self.form, _select_crop(step, is_answer_hidden)
                )
            except UserFacingError as error:
                reply.error_message = str(error)
            setting_values = self.form.setting_values
            if not is_answer_hidden:
                self.control_values = [setting_values[key] for key in controls if key in setting_values]
            reply.start = {key: text for key, text in step.query_params.items() if key in POSITION_KEYS}
        reply.link = self.step_params | {
            setting_value.key: setting_value.text for setting_value in self.control_values
        }
        reply.non_default_keys = [
            key for key in reply.link if key in self.step_params or key in self.request.link
        ]
        buttons = PAGE_HTML.share_and_download(None if self.has_secret_seed else self.view)
        reply.regions["headline"] = HTML.navigation_bar(
            self.library, self._get_lesson_titles(), lesson, step, self.progress, buttons
        )
        reply.progress = self._collect_changed_entries()

    def _get_lesson_titles(self) -> dict[str, str]:
        return self.library.titles

    def _collect_changed_entries(self) -> dict[str, str]:
        """Return the progress entries that differ from those which the browser sent."""
        return {
            key: text
            for key, text in self.progress.serialize_entries().items()
            if self.request.progress.get(key) != text
        }

    def complete_reply(self, metrics: Mapping[str, Any] | None) -> None:
        lesson, step = self.lesson, self.step
        if not (lesson and step):
            self.reply.regions["below"] = HTML.glossary(load_glossary())
            return
        controls = Markup().join(map(_render_step_control, self.control_values))
        if metrics is None:
            self.reply.regions["aside"] = HTML.step_without_metrics(step, controls, "")
            return
        variables = collect_variables(self.form, metrics)
        feedback = self.request.feedback
        grade = Grade(feedback.is_correct, feedback.message) if feedback else None
        if step.predict and self.record.is_done:
            is_graded = self.progress.is_solution_visible(lesson, step)
            grade = grade_prediction(step.predict, self.record.answer) if is_graded else None
        try:
            self.reply.regions["aside"] = HTML.step(
                lesson,
                step,
                self.progress,
                lambda text: fill_placeholders(text, variables),
                grade,
                controls,
                self._get_next_link(lesson, step),
            )
        except FormulaError as error:
            self.reply.regions["aside"] = HTML.step_without_metrics(
                step, controls, _describe_error(lesson, error)
            )

    def get_exercise_job(self) -> JobSpec:
        """Return the job whose metrics `submit_action` needs. Raises UserFacingError if there is none."""
        link = self.request.link
        # An unknown id selects the first lesson or step, which must not receive another step's answer.
        is_requested_step = all(link.get(key, "").lower() == id for key, id in self.step_params.items())
        if not (self.step and self.step.exercise and is_requested_step):
            raise UserFacingError("Your answer does not count, because its exercise no longer exists.")
        if self.scene_job is None:
            raise UserFacingError(self.reply.error_message)
        return self.scene_job

    def submit_action(self, action: Action, metrics: Mapping[str, Any]) -> dict[str, Any]:
        """Grade and record `action`. Return its feedback, and the progress entries that changed."""
        assert self.lesson and self.step
        try:
            grade = self._apply_action(self.lesson, self.step, action, collect_variables(self.form, metrics))
        except FormulaError as error:
            raise UserFacingError(_describe_error(self.lesson, error)) from None
        # The feedback on a prediction would reveal an open homework's solution. The view adds it if allowed.
        if grade and self.step.predict and self.record.is_done:
            grade = None
        entries = self._collect_changed_entries()
        entries.pop(LAST_STEP_KEY, None)  # The student may be at another step by now.
        return {
            "progress": entries,
            "feedback": grade and {"is_correct": grade.is_correct, "message": grade.feedback},
        }

    def _apply_action(self, lesson: Lesson, step: Step, action: Action, variables: Variables) -> Grade | None:
        """Update `self.record`, and return the grade if the action is an answer."""
        if lesson.id in self.progress.closed_lesson_ids:
            raise UserFacingError("The homework had already closed, so your last answer does not count.")
        if action.type == "answer" and self.progress.is_answer_blocked(lesson, step):
            raise UserFacingError(
                "This prediction is homework now, so only a student in a class can answer it."
            )
        record, answer, grade = self.record, action.text, None
        if action.type == "answer":
            if step.goal:
                grade = grade_goal(step.goal, variables)
                answer = "&".join(f"{value.key}={value.text}" for value in self.control_values)
            elif step.compute:
                grade = grade_number(step.compute, answer, variables)
            elif step.predict:
                grade = grade_prediction(step.predict, answer if answer in step.predict.options else None)
        if record.is_done or not step.exercise:
            return grade
        if grade and grade.is_attempt:
            record.attempt_count, record.answer, record.is_correct = (
                record.attempt_count + 1,
                answer,
                grade.is_correct,
            )
            record.is_done = record.is_correct or step.predict is not None  # A prediction has one attempt.
        elif action.type == "hint":
            record.hint_count = min(record.hint_count + 1, len(step.exercise.hints))
        elif (
            action.type == "solution"
            and not step.predict
            and lesson.id not in self.progress.withheld_lesson_ids
        ):
            record.is_done = True
        return grade

    def _get_next_link(self, lesson: Lesson, step: Step) -> tuple[str, str]:
        """Return the label and query string of the Next button."""
        if remaining_steps := lesson.steps[lesson.steps.index(step) + 1 :]:
            return "Next step", f"lesson={lesson.id}&step={remaining_steps[0].id}"
        ids = list(self.library.titles)
        next_id = ids[ids.index(lesson.id) + 1]
        return "Glossary" if next_id == GLOSSARY_ID else "Next lesson", f"lesson={next_id}"

    def export_page_file(self, name: str) -> bytes | None:
        if name != "results.csv":
            return None
        return self.progress.write_results_csv(self.library.lessons.values())


def _describe_error(lesson: Lesson, error: FormulaError) -> str:
    return f"This step of the lesson “{lesson.id}” is faulty: {error}."


def _select_crop(step: Step, is_answer_hidden: bool) -> Crop:
    if not is_answer_hidden:
        return crop_to_grid
    return SinglePlotCrop(step.compute.plot) if step.compute else crop_to_data


def _render_step_control(setting_value: SettingValue) -> Markup:
    setting = setting_value.setting
    if isinstance(setting, Number) and setting.id == "rounds":
        setting = replace(setting, stops=tuple(n for n in ROUND_STOPS if setting.low <= n <= setting.high))
    return Markup() if setting.is_hidden else render_control(replace(setting_value, setting=setting))


def _read_id(form: Form, key: str, titles: dict[str, str]) -> str:
    """Read the setting `key`, whose value is one of the ids in `titles`. The default is the first."""
    return form.read_setting(Choice(key, key.capitalize(), "", next(iter(titles)), titles))
