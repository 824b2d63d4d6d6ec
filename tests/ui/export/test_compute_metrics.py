import csv
import io
from dataclasses import replace

import numpy as np
import pytest

from ensemble_core import AdaBoostClassifier
from ensemble_core.data import make_dataset, whole_dataset
from ensemble_ui import compute_metrics
from ensemble_ui.export.files import write_metrics_csv
from ensemble_ui.topics import TOPICS

CIRCLES = make_dataset("circles", 80, seed=3)


@pytest.mark.parametrize("prefix", ["", "http://localhost:8501", "https://school.example/playground"])
def test_metrics_equal_the_csv_columns(prefix):
    # The second model stops after one round, so its columns end early.
    params = {"a.method": "bagging", "a.rounds": "6", "b.method": "adaboost", "b.depth": "15", "points": "60"}
    metrics = compute_metrics(f"{prefix}/compare?{'&'.join(map('='.join, params.items()))}&round=3")
    text = write_metrics_csv(TOPICS["compare"].build_view_from_params(params).build_scene().metrics).decode(
        "utf-8-sig"
    )
    rows = list(csv.DictReader(io.StringIO(text)))
    assert list(metrics) == list(rows[0])
    for name, values in metrics.items():
        np.testing.assert_allclose(values, [float(row[name] or "nan") for row in rows], err_msg=name)


def test_data_replaces_the_dataset_of_the_link():
    metrics = compute_metrics("/adaboost?dataset=spirals&noise=0.5&rounds=7", CIRCLES)
    model = AdaBoostClassifier(n_estimators=7).fit(CIRCLES.X, CIRCLES.y)
    expected = [np.mean(labels != CIRCLES.y_test) for labels in model.staged_predict(CIRCLES.X_test)]
    assert metrics["test_error"].tolist() == expected


def test_many_features_accepts_a_wide_dataset():
    link = "/features?dataset=wine&rounds=5"
    np.testing.assert_equal(compute_metrics(link, whole_dataset("wine")), compute_metrics(link))


@pytest.mark.parametrize(
    ("link", "data", "message"),
    [
        ("/nowhere", None, "does not exist"),
        ("/workshop", None, "needs the running app"),
        ("/adaboost?rounds=9999", None, "rounds = “9999”"),
        ("/adaboost?colour=red", None, "no setting “colour”"),
        ("/adaboost?dataset=upload", None, "uploaded file"),
        ("/adaboost", whole_dataset("wine"), "one or two features"),
        ("/adaboost", replace(CIRCLES, y=CIRCLES.y + 1), "indices of class_names"),
        ("/adaboost", replace(CIRCLES, y_test=CIRCLES.y_test[:5]), r"X_test must have the shape \(5, 2\)"),
    ],
)
def test_invalid_input_raises_value_error_that_names_it(link, data, message):
    with pytest.raises(ValueError, match=message):
        compute_metrics(link, data)


def test_data_of_another_type_raises_type_error():
    with pytest.raises(TypeError, match="not a tuple"):
        compute_metrics("/adaboost", (CIRCLES.X, CIRCLES.y))
