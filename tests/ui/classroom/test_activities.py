"""The mathematics of the two activities, and their rehearsal."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ensemble_core import AdaBoostClassifier
from ensemble_ui.classroom import bagging, boosting, simulation
from ensemble_ui.classroom.bagging import Bagging
from ensemble_ui.classroom.boosting import Boosting
from ensemble_ui.classroom.drawing import Drawing
from ensemble_ui.classroom.unit_square import ScaledDataset

CORNERS = np.array([[0.2, 0.2], [0.8, 0.2], [0.2, 0.8], [0.8, 0.8]])
VERTICAL_LINE, HORIZONTAL_LINE = [[0.5, 0.4], [0.5, 0.6]], [[0.7, 0.5], [0.9, 0.5]]


def test_line_extends_to_border_or_earlier_line():
    y = np.array([0, 1, 0, 0])
    drawing = Drawing.fit([VERTICAL_LINE, HORIZONTAL_LINE], CORNERS, y)
    assert drawing.predict(CORNERS).tolist() == y.tolist()
    assert drawing.lines[0][[0, -1]].tolist() == [[0.5, 0], [0.5, 1]]
    assert drawing.lines[1][[0, -1], 0] == pytest.approx([0.5, 1], abs=0.02)
    refitted = Drawing.fit(drawing.lines, CORNERS, y)
    assert refitted.to_json() == drawing.to_json() == Drawing.from_json(drawing.to_json()).to_json()


def test_nearly_closed_loop_encloses_its_points():
    angles = np.linspace(0, 1.9 * np.pi, 30)
    loop = 0.5 + 0.2 * np.column_stack([np.cos(angles), np.sin(angles)])
    drawing = Drawing.fit([loop], np.vstack([CORNERS, [0.5, 0.5]]), np.array([0, 0, 0, 0, 1]))
    assert drawing.labels.mean() == pytest.approx(np.pi * 0.2**2, rel=0.06)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(st.lists(st.tuples(st.floats(0, 1), st.floats(0, 1)), max_size=12), max_size=8))
def test_drawing_error_never_exceeds_majority_class_error(strokes):
    ensemble = Bagging("moons", 1)
    X, y = ensemble.data.X[ensemble.sample_rows(5)], ensemble.data.y[ensemble.sample_rows(5)]
    assert (ensemble.fit_drawing(5, strokes).predict(X) != y).sum() <= np.bincount(y).min()


@pytest.mark.parametrize("dataset", bagging.NOISE_BY_DATASET)
def test_simulated_vote_error_is_below_mean_member_error(dataset):
    ensemble = Bagging(dataset, 3)
    drawings = [ensemble.simulate_drawing(number) for number in range(1, simulation.STUDENT_COUNT + 1)]
    final_metrics = {name: values[-1] for name, values in ensemble.compute_metrics(drawings).items()}
    predictions = np.array([drawing.predict(ensemble.data.X_test) for drawing in drawings])
    assert final_metrics["vote"] == np.mean((predictions.mean(axis=0) > 0.5) != ensemble.data.y_test)
    assert final_metrics["average"] == pytest.approx(
        np.mean([ensemble.compute_test_error(drawing) for drawing in drawings])
    )
    assert final_metrics["vote"] == pytest.approx(
        final_metrics["average"] - final_metrics["good"] + final_metrics["bad"]
    )
    pairs = [np.mean(a != b) for i, a in enumerate(predictions) for b in predictions[:i]]
    assert final_metrics["disagreement"] == pytest.approx(np.mean(pairs))
    assert final_metrics["vote"] < final_metrics["average"]


@pytest.mark.parametrize("dataset", boosting.NOISE_BY_DATASET)
def test_boosting_with_optimal_stumps_matches_adaboost(dataset):
    ensemble = Boosting(dataset, 3)
    X, y = ensemble.data.X, ensemble.data.y
    splits = [(f, t) for f in (0, 1) for t in np.convolve(np.unique(X[:, f]), [0.5, 0.5], "valid")]
    for _ in range(6):
        best_stump = ensemble.select_best_stump([ensemble.fit_stump(*split) for split in splits])
        assert ensemble.compute_error(best_stump) == pytest.approx(ensemble.min_error)
        ensemble = Boosting(dataset, 3, (*ensemble.stumps, best_stump))
        assert ensemble.compute_error(best_stump) == pytest.approx(0.5)
    model = AdaBoostClassifier(n_estimators=6).fit(X, y)
    assert ensemble.alphas == pytest.approx(model.alphas_)
    assert ensemble.compute_staged_errors(X, y)[-1] == np.mean(model.predict(X) != y)


@pytest.mark.parametrize("kind", ["bagging", "boosting"])
def test_rehearsal_is_labelled_and_adds_no_students(instructor, join_class, kind):
    ann = join_class("Ann")
    instructor.run_command("start", kind=kind, subject="moons", is_rehearsal=True)
    step_id = instructor.step_id
    assert "Nobody has answered" in instructor.expect_rejection("advance", step=step_id)
    for _ in range(simulation.STUDENT_COUNT):
        instructor.run_command("simulate", step=step_id)
    assert not instructor.fetch_view()["live"]["simulates"]
    instructor.run_command("advance", step=step_id)
    for reply in (instructor.fetch_view(), ann.fetch_view()):
        assert reply["scene"] and "Rehearsal with simulated students" in reply["html"]
    assert instructor.fetch_view(tab="board")["html"].count('id="student-') == 1


def test_simulate_is_ignored_outside_rehearsal(instructor):
    instructor.run_command("start", kind="bagging", subject="moons")
    instructor.run_command("simulate", step=instructor.step_id)
    assert "Nobody has answered" in instructor.expect_rejection("advance", step=instructor.step_id)


def test_removing_a_student_after_the_reveal_changes_every_screen(instructor, join_class):
    students = [join_class(name) for name in ("Ann", "Bob")]
    instructor.run_command("start", kind="bagging", subject="moons")
    for student, line in zip(students, (VERTICAL_LINE, HORIZONTAL_LINE), strict=True):
        student.run_command("enter", step=student.step_id, lines=[line])
    instructor.run_command("advance", step=instructor.step_id)
    late_student = join_class("Cem")
    previous_reply = late_student.fetch_view()
    assert "You saw" not in previous_reply["html"] and "You saw" in students[0].fetch_view()["html"]
    instructor.run_command("remove", student=1)
    assert late_student.fetch_view()["scene"] != previous_reply["scene"]
    instructor.run_command("remove", student=2)
    assert not late_student.run_command("watch")["activity"]


def test_perfect_stump_has_infinite_weight_and_no_mistakes(monkeypatch):
    X, y = np.tile(CORNERS, (10, 1)), np.tile([0, 1], 20)
    monkeypatch.setattr(Boosting, "data", ScaledDataset(X, y, X, y))
    stump = Boosting("moons", 1).fit_stump(0, 0.5)
    scene = boosting.build_round_scene(Boosting("moons", 1, (stump,)), (), "the room")
    assert "∞" in scene.panels[2].text.slots.values()
    assert "got wrong" not in repr(vars(scene.caption))
