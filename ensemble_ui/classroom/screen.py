"""The Live class page for one request: the join form, a student's screen, or the instructor's."""

import json
from collections import Counter
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any
from urllib.parse import urlencode
lazy from sqlite3 import Row

from ensemble_ui.classroom import access, activities, bagging, boosting, records, simulation
from ensemble_ui.classroom.records import Classroom, Student
from ensemble_ui.classroom.results import Board, build_results_csv
from ensemble_ui.classroom.store import Database, StoreError, get_store
from ensemble_ui.classroom.unit_square import build_packed_scene
from ensemble_ui.jobs.queue import JobSpec
from ensemble_ui.jobs.scenes import SceneRequest
from ensemble_ui.markup import load_macros
from ensemble_ui.player import Scene
from ensemble_ui.settings.datasets import TITLES
from ensemble_ui.settings.form import POSITION_KEYS, UserFacingError
from ensemble_ui.shell.asset_urls import get_asset_url
from ensemble_ui.shell.messages import Credentials, Screen, ViewRequest
from ensemble_ui.topics import TOPICS
from ensemble_ui.workshop.crops import crop_to_data, crop_to_grid
from ensemble_ui.workshop.formula import FormulaError, fill_placeholders
from ensemble_ui.workshop.grading import build_step_form, collect_variables
from ensemble_ui.workshop.library import load_library

STUDENT_MACROS, INSTRUCTOR_MACROS = (
    load_macros("classroom/student.html"),
    load_macros("classroom/instructor.html"),
)
PAGE_MACROS = load_macros("shell/page.html")
TABS = {"projector": "Projector", "board": "Board", "homework": "Homework", "classes": "Classes"}
COST_BUCKET_SIZE = 50  # Scenes whose entry counts are in one bucket take about as long to build.


class ClassScreen(Screen):
    """`reply.live` tells the script which `step` is shown, whether it `plays`, and with which `tool`."""

    def __init__(self, request: ViewRequest, address: str) -> None:
        super().__init__()
        self.request = request
        self.reply.regions = dict.fromkeys(("headline", "notices", "aside", "below"), "")
        self._activity_job: JobSpec | None = None
        self._render_poll: Callable[[Mapping[str, Any]], str] | None = None
        self._exportable_classroom: Classroom | None = None
        self._is_instructor = False
        credentials, code = request.credentials, access.normalize_code(request.link.get("code", "")[:40])
        try:
            if credentials and credentials.key:
                with get_store().read() as db:
                    access.authenticate_instructor(db, credentials, address)
                    self._show_instructor_view(db, credentials, code or credentials.code)
            elif credentials and code in ("", credentials.code):
                with get_store().read() as db:
                    self._show_student_view(db, *access.authenticate_student(db, credentials))
            else:
                self._show_join_form(code)
        except access.AccessDeniedError:
            self._show_join_form(code)
        except UserFacingError as error:
            self.reply.error_message = str(error)
        except StoreError as error:
            self.reply.regions["below"] = STUDENT_MACROS.unreadable_records_page(str(error))
        self.reply.non_default_keys = list(self.reply.link)

    @property
    def scene_job(self) -> JobSpec | None:
        return self._activity_job or super().scene_job

    def _set_scene(self, build_scene: Callable[..., Scene], *arguments: Any, entry_count: int = 0) -> None:
        cost_key = (build_scene, entry_count // COST_BUCKET_SIZE)
        self._activity_job = JobSpec(
            build_packed_scene, (build_scene, *arguments), cost_key, "Start the activity again."
        )

    def _show_join_form(self, code: str) -> None:
        self.reply.link = {"code": code} if code else {}
        self.reply.regions["below"] = STUDENT_MACROS.join_form(code)

    def _show_student_view(self, db: Database, classroom: Classroom, student: Student) -> None:
        activity, reply = classroom.activity, self.reply
        recovery_code, titles = access.derive_recovery_code(student.secret or ""), load_library().titles
        reply.regions["below"] = STUDENT_MACROS.home(classroom, student, recovery_code, titles)
        if not activity.kind:
            return
        reply.regions["notices"] = STUDENT_MACROS.homework_reminder(classroom.homeworks, titles)
        entry, is_open = records.load_entry(db, classroom, student), activity.state == "open"
        reply.live = {"step": activity.step_id}
        if activity.kind == "poll":
            self._show_poll(db, classroom, json.loads(entry)["option"] if entry else 0)
        elif activity.kind == "bagging":
            bagging_ensemble = activities.build_bagging(activity)
            reply.regions["aside"] = STUDENT_MACROS.bagging_task(
                activity, bool(entry), bagging.SAMPLE_SIZE, bagging.POINT_COUNT
            )
            if is_open:
                self._set_scene(bagging.build_student_scene, bagging_ensemble, student.id, entry)
                reply.live |= {"tool": "pen", "lines": json.loads(entry)["lines"] if entry else []}
            else:
                self._set_scene(
                    bagging.build_student_result_scene, bagging_ensemble, tuple(activity.results[0]), entry
                )
        else:
            ensemble = activities.build_boosting(activity)
            stump = activities.parse_stump(entry) if entry else None
            if is_open:
                self._set_scene(boosting.build_student_scene, ensemble, stump)
                reply.live |= {"tool": "cut", "cut": stump and stump[:2]}
            else:
                self._set_scene(boosting.build_round_scene, ensemble, (), "the room")
                reply.live["plays"] = True
            is_best = stump is not None and not is_open and stump == ensemble.stumps[-1]
            reply.regions["aside"] = STUDENT_MACROS.boosting_task(activity, is_best)

    def _show_poll(self, db: Database, classroom: Classroom, selected_option: int | None) -> None:
        """`selected_option` counts from 1. It is 0 before the student chooses, and None on the projector."""
        activity = classroom.activity
        step, question = activities.get_poll(activity)
        form, is_played = build_step_form(step, 0, {}), activity.state == "played"
        TOPICS[step.page].build_view(form)
        self.scene_request = SceneRequest.from_form(
            step.page, form, crop_to_grid if is_played else crop_to_data
        )
        entries = [] if activity.state == "open" else records.list_entries(db, classroom)
        votes = Counter(json.loads(entry["content"])["option"] for entry in entries)
        position = {key: text for key, text in step.query_params.items() if key in POSITION_KEYS}
        self.reply.live |= {"plays": is_played, "position": position}

        def render_poll(metrics: Mapping[str, Any]) -> str:
            fill_text = partial(fill_placeholders, variables=collect_variables(form, metrics))
            return STUDENT_MACROS.poll(activity, step, question, fill_text, votes, selected_option)

        self._render_poll = render_poll

    def complete_reply(self, metrics: Mapping[str, Any] | None) -> None:
        if self._render_poll and metrics is not None:
            try:
                self.reply.regions["aside"] = self._render_poll(metrics)
            except FormulaError as error:
                self.reply.regions["notices"] = PAGE_MACROS.notices(
                    [f"The lesson of this poll is faulty: {error}."]
                )

    def _show_instructor_view(self, db: Database, credentials: Credentials, code: str) -> None:
        classroom, reply = records.find_classroom(db, code), self.reply
        tab, self._is_instructor = self.request.link.get("tab", ""), True
        if classroom is None:
            tab = "classes"
        elif tab not in TABS:
            tab = "projector"
        reply.link = {"code": classroom.code, "tab": tab} if classroom else {}
        reply.live = {"code": classroom.code if classroom else ""}
        self._exportable_classroom, controls = classroom, ""
        if classroom is None or tab == "classes":
            classroom_sizes = [
                (listed, records.count_students(db, listed.code)) for listed in records.list_classrooms(db)
            ]
            reply.regions["below"] = INSTRUCTOR_MACROS.class_list(classroom_sizes, get_store().path)
        elif tab == "board":
            reply.regions["below"] = INSTRUCTOR_MACROS.board(Board(db, classroom))
        elif tab == "homework":
            reply.regions["below"] = INSTRUCTOR_MACROS.homework_list(classroom, load_library())
        elif classroom.activity.kind:
            controls = self._show_activity(db, classroom, records.list_entries(db, classroom))
        else:
            url = f"{credentials.page_url}?{urlencode({'code': classroom.code})}"
            qr_url = get_asset_url(f"qr?{urlencode({'link': url})}")
            withheld_ids = records.list_withheld_lessons(db)
            choices = activities.DATASETS, TITLES, activities.list_polls(withheld_ids)
            reply.regions["below"] = INSTRUCTOR_MACROS.projector(
                Board(db, classroom), withheld_ids, credentials.page_url, qr_url, *choices
            )
        reply.regions["headline"] = INSTRUCTOR_MACROS.headline(classroom, TABS, tab, controls)

    def _show_activity(self, db: Database, classroom: Classroom, entries: list[Row]) -> str:
        """Show the activity on the projector, and return the HTML of the buttons that advance it."""
        activity, live = classroom.activity, self.reply.live
        is_open, contents = activity.state == "open", tuple(entry["content"] for entry in entries)
        simulated_count = sum(entry["student"] is None for entry in entries)
        real_count = len(entries) - simulated_count
        participants = _format_participants(real_count, simulated_count)
        live["step"] = activity.step_id
        live["simulates"] = activity.is_rehearsal and is_open and simulated_count < simulation.STUDENT_COUNT
        can_advance = is_open
        if activity.kind == "poll":
            self._show_poll(db, classroom, None)
            can_advance = activity.state != "played"
        elif activity.kind == "bagging":
            ensemble = activities.build_bagging(activity)
            self._set_scene(
                bagging.build_projector_scene,
                ensemble,
                contents,
                not is_open,
                participants,
                entry_count=len(contents),
            )
            live["plays"] = not is_open
        else:
            build_scene = boosting.build_projector_scene if is_open else boosting.build_round_scene
            self._set_scene(
                build_scene,
                activities.build_boosting(activity),
                tuple(map(activities.parse_stump, contents)),
                participants,
            )
            live["plays"] = not is_open
            can_advance = is_open or activities.has_next_round(activity)
        return INSTRUCTOR_MACROS.controls(
            activity, real_count, records.count_students(db, classroom.code), can_advance
        )

    def export_page_file(self, name: str) -> bytes | None:
        if self._is_instructor and name == get_store().path.name:
            return get_store().export_backup()
        if self._exportable_classroom is None or name != f"class_{self._exportable_classroom.code}.csv":
            raise UserFacingError("Only the instructor can download a class's records.")
        with get_store().read() as db:
            return build_results_csv(db, self._exportable_classroom)


def _format_participants(real_count: int, simulated_count: int) -> str:
    groups = ((real_count, "student"), (simulated_count, "simulated student"))
    return " and ".join(f"{count} {noun}{'' if count == 1 else 's'}" for count, noun in groups if count)
