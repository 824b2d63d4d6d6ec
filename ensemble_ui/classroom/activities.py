"""The rules of polls, bagging and boosting: the content of an entry, and the state transitions."""

import json
from collections.abc import Collection, Sequence
from dataclasses import replace

from ensemble_ui.classroom import bagging, boosting
from ensemble_ui.classroom.bagging import Bagging
from ensemble_ui.classroom.boosting import MAX_ROUNDS, Boosting, Stump
from ensemble_ui.classroom.drawing import Drawing
from ensemble_ui.classroom.messages import EntryMessage
from ensemble_ui.classroom.records import Activity
from ensemble_ui.settings.form import UserFacingError
from ensemble_ui.workshop.lesson import Lesson, PredictExercise, Step
from ensemble_ui.workshop.library import load_library

DATASETS = {"bagging": list(bagging.NOISE_BY_DATASET), "boosting": list(boosting.NOISE_BY_DATASET)}


def list_polls(withheld_lessons: Collection[str] = ()) -> dict[str, tuple[Lesson, Step, PredictExercise]]:
    """Return the prediction exercises by id, except those of the lessons in `withheld_lessons`."""
    lessons = [lesson for id, lesson in load_library().lessons.items() if id not in withheld_lessons]
    return {
        f"{lesson.id}/{step.id}": (lesson, step, step.predict)
        for lesson in lessons
        for step in lesson.steps
        if step.predict
    }


def get_poll(activity: Activity) -> tuple[Step, PredictExercise]:
    if (poll := list_polls().get(activity.subject)) is None:
        raise UserFacingError("The lesson of this poll is no longer loaded.")
    return poll[1:]


def build_bagging(activity: Activity) -> Bagging:
    return Bagging(activity.subject, activity.seed)


def build_boosting(activity: Activity) -> Boosting:
    return Boosting(activity.subject, activity.seed, tuple(Stump(*fields) for fields in activity.results))


def parse_stump(content: str) -> Stump:
    return Stump(*json.loads(content))


def encode_entry(activity: Activity, student_id: int, entry: EntryMessage) -> str:
    """Return the JSON to store for `entry`, or an empty string for a drawing without lines."""
    if activity.kind == "bagging":
        drawing = build_bagging(activity).fit_drawing(student_id, entry.lines)
        return drawing.to_json() if drawing.lines else ""
    if activity.kind == "boosting":
        return json.dumps(build_boosting(activity).fit_stump(entry.feature, entry.threshold))
    _, question = get_poll(activity)
    if not 1 <= entry.option <= len(question.options):
        raise UserFacingError(f"Choose one of the {len(question.options)} answers.")
    return json.dumps({"option": entry.option, "right": entry.option == question.answer})


def simulate_entry(activity: Activity, student_number: int) -> str:
    if activity.kind == "boosting":
        return json.dumps(build_boosting(activity).simulate_stump(student_number))
    # A sample of one class has no boundary to draw, so retry with another student number.
    while not (drawing := build_bagging(activity).simulate_drawing(student_number)).lines:
        student_number += 1000
    return drawing.to_json()


def advance_activity(activity: Activity, contents: Sequence[str]) -> Activity:
    """Return `activity` in its next state. `contents` holds the JSON of this round's entries."""
    if activity.state != "open":
        if activity.kind == "boosting" and has_next_round(activity):
            return replace(activity, round=activity.round + 1, state="open")
        return replace(activity, state="played") if activity.kind == "poll" else activity
    if activity.kind == "poll":
        return replace(activity, state="closed")
    if not contents:
        raise UserFacingError("Nobody has answered yet.")
    if activity.kind == "bagging":
        result = build_bagging(activity).compute_result([Drawing.from_json(content) for content in contents])
        return replace(activity, state="closed", results=[result])
    ensemble = build_boosting(activity)
    best_stump = ensemble.select_best_stump([parse_stump(content) for content in contents])
    if ensemble.compute_error(best_stump) >= 0.5 - 1e-9:
        raise UserFacingError(
            "No stump is better than guessing yet, so none can join. Let the room try again."
        )
    return replace(activity, state="closed", results=[*activity.results, best_stump])


def has_next_round(activity: Activity) -> bool:
    """AdaBoost also stops at a stump that makes no mistakes."""
    return activity.round < MAX_ROUNDS and build_boosting(activity).rounds[-1].e.item() > 0
