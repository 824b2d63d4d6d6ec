"""The Workshop page on a server that has classes. A student's progress comes from the database."""

import time
from contextlib import suppress
from dataclasses import replace

from markupsafe import Markup

from ensemble_ui.classroom import access, records
from ensemble_ui.classroom.homework import sync_exercises
from ensemble_ui.classroom.records import Classroom, ExerciseWork
from ensemble_ui.classroom.store import StoreError, get_store
from ensemble_ui.markup import load_macros
from ensemble_ui.settings.form import UserFacingError
from ensemble_ui.shell.messages import Action, Credentials, ExerciseRequest, ViewRequest
from ensemble_ui.workshop.formula import PLACEHOLDER_PATTERN, Variables, evaluate_formula, fill_placeholders
from ensemble_ui.workshop.grading import Grade, grade_number
from ensemble_ui.workshop.lesson import Lesson, PredictExercise, Step
from ensemble_ui.workshop.progress import LAST_STEP_KEY, ExerciseRecord, Progress
from ensemble_ui.workshop.screen import WorkshopScreen

STUDENT_MACROS = load_macros("classroom/student.html")
MAX_ACTION_IDS = 20  # A record keeps the ids of this many actions, to detect a retried request.


def create_workshop_screen(request: ViewRequest, address: str) -> WorkshopScreen:
    """Only the instructor gets the solutions of a lesson that is open homework in any class."""
    credentials, withheld_ids = request.credentials, set[str]()
    if credentials and not credentials.key:
        try:
            return ClassWorkshopScreen(request, credentials)
        except StoreError:
            # The browser keeps an answer for the class, and sends it again.
            if isinstance(request, ExerciseRequest):
                raise
            screen = WorkshopScreen(request)
            screen.reply.regions["notices"] += STUDENT_MACROS.unreadable_records_notice()
            screen.reply.live = {"is_outside_class": True}
            return screen
    # Unusable records must not stop a user who works alone, and a wrong key only gives that user's view.
    with suppress(StoreError, UserFacingError):
        if get_store().path.exists():
            with get_store().read() as db:
                withheld_ids = records.list_withheld_lessons(db)
                if credentials and withheld_ids:
                    access.authenticate_instructor(db, credentials, address)
                    withheld_ids = set()
    screen = WorkshopScreen(request, withheld_lesson_ids=withheld_ids)
    if screen.lesson and screen.lesson.id in withheld_ids:
        screen.reply.regions["notices"] += STUDENT_MACROS.withheld_notice(is_in_class=False)
    return screen


class ClassWorkshopScreen(WorkshopScreen):
    def __init__(self, request: ViewRequest, credentials: Credentials) -> None:
        self.credentials = credentials
        with get_store().read() as db:
            self.classroom, student = access.authenticate_student(db, credentials)
            self._work_by_exercise = records.load_student_work(db, student)
            withheld_ids = records.list_withheld_lessons(db)
        progress = Progress(
            student.seed,
            {id: _get_current_record(self.classroom, work) for id, work in self._work_by_exercise.items()},
            is_in_class=True,
            closed_lesson_ids=_list_closed_lessons(self.classroom),
        )
        progress.load_entries({key: text for key, text in request.progress.items() if key == LAST_STEP_KEY})
        super().__init__(request, progress, withheld_ids)
        if self.lesson and self.step:
            self.reply.regions["notices"] += self._render_notices(self.lesson, self.step)

    def _render_notices(self, lesson: Lesson, step: Step) -> Markup:
        notices, homework = [], self.classroom.find_homework(lesson.id)
        if homework:
            notices.append(STUDENT_MACROS.homework_notice(homework))
        if lesson.id in self.progress.withheld_lesson_ids and not (homework and homework.is_open):
            notices.append(STUDENT_MACROS.withheld_notice(is_in_class=True))
        work = self._work_by_exercise.get(f"{lesson.id}/{step.id}")
        if work and work.record.is_done and not self.record.is_done:
            notices.append(STUDENT_MACROS.reopened_notice())
        exercise_ids = lesson.exercise_types.keys()
        if exercise_ids & self.request.progress.keys() and not exercise_ids & self._work_by_exercise.keys():
            notices.append(STUDENT_MACROS.earlier_progress_notice())
        return Markup().join(notices)

    def _get_lesson_titles(self) -> dict[str, str]:
        titles = self.library.titles
        return titles | {
            id: f"{titles[id]} (homework {homework.number}{'' if homework.is_open else ', closed'})"
            for homework in self.classroom.homeworks
            for id in homework.lesson_ids
            if id in titles
        }

    def _collect_changed_entries(self) -> dict[str, str]:
        """The browser's records are the student's work outside the class, which a class leaves unchanged."""
        return {key: text for key, text in super()._collect_changed_entries().items() if key == LAST_STEP_KEY}

    def _apply_action(self, lesson: Lesson, step: Step, action: Action, values: Variables) -> Grade | None:
        """The record is read again inside the transaction, so that concurrent answers all count."""
        exercise_id, now = f"{lesson.id}/{step.id}", time.time()
        with get_store().write() as db:
            classroom, student = access.authenticate_student(db, self.credentials)
            previous = records.load_student_work(db, student).get(exercise_id) or ExerciseWork(
                student.id, exercise_id, ExerciseRecord(), "", "", now, 0
            )
            self.progress.closed_lesson_ids = _list_closed_lessons(classroom)
            self.progress.withheld_lesson_ids = records.list_withheld_lessons(db)
            if (homework := classroom.find_homework(lesson.id)) and homework.is_open:
                sync_exercises(db, classroom, homework)
            previous = replace(previous, record=_get_current_record(classroom, previous))
            access.SUBMISSION_LIMITER.check_limit(student)
            access.SUBMISSION_LIMITER.record_event(student)
            vars(self.record).update(vars(previous.record))
            mark = super()._apply_action(lesson, step, action, values)
            action_ids = previous.action_ids.split()
            if action.id not in action_ids and self.record != previous.record:
                is_wrong = (
                    self.record.attempt_count > previous.record.attempt_count and not self.record.is_correct
                )
                common_error = self._describe_error(step, mark, values) if is_wrong else previous.common_error
                recent_ids = " ".join([*action_ids, action.id][-MAX_ACTION_IDS:])
                work = ExerciseWork(
                    student.id,
                    exercise_id,
                    self.record,
                    common_error,
                    recent_ids,
                    previous.first_action_time,
                    now,
                )
                records.save_work(db, student, work)
        return mark

    def _describe_error(self, step: Step, mark: Grade | None, values: Variables) -> str:
        """Return the feedback for a wrong answer without its numbers, which differ between students."""
        if step.goal:
            unmet = (
                condition.text
                for condition in step.goal.conditions
                if not evaluate_formula(condition.check, values)
            )
            return f"Not met: {PLACEHOLDER_PATTERN.sub('…', next(unmet))}"
        if step.compute and mark:
            masked_feedback = {
                fill_placeholders(error.feedback, values): PLACEHOLDER_PATTERN.sub("…", error.feedback)
                for error in step.compute.slips
            }
            # A number that matches no common error gets the generic feedback, which is not recorded.
            masked_feedback[grade_number(step.compute, "1e300", values).feedback] = ""
            return masked_feedback.get(mark.feedback, mark.feedback)
        return self.record.answer  # A prediction's answer is one of the lesson's own options.


def _list_closed_lessons(classroom: Classroom) -> list[str]:
    return [id for homework in classroom.homeworks if not homework.is_open for id in homework.lesson_ids]


def _get_current_record(classroom: Classroom, work: ExerciseWork) -> ExerciseRecord:
    """An exercise that ended without a point before it became homework takes answers again."""
    record, lesson_id = work.record, work.exercise_id.split("/")[0]
    homework = classroom.find_homework(lesson_id)
    if not (homework and homework.is_open and record.is_done and not record.is_correct):
        return record
    # In open homework, only a prediction can end without a point.
    is_prediction = homework.exercise_types[lesson_id].get(work.exercise_id) == PredictExercise.kind
    is_earlier = not is_prediction or work.last_action_time < homework.assignment_times[lesson_id]
    return replace(record, is_done=not is_earlier)
