"""A user's own table on the Many features page."""

import csv
import json

import numpy as np
import pandas as pd
import pytest

from ensemble_ui.settings.form import Form, UserFacingError
from ensemble_ui.topics import TOPICS
from ensemble_ui.topics.data.upload import read_upload
from ensemble_ui.topics.features.source import prepare_data
from tests.ui.exported_scripts import assert_metrics_equal, run_script

TOPIC = TOPICS["features"]


def make_customer_table(row_count=200):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {"customer id": np.arange(row_count) + 1000}
        | {name: rng.normal(size=row_count).round(2) for name in "ab"}
    )
    table["age"] = rng.integers(18, 80, row_count)
    table["plan"] = rng.choice(["basic", "Plus", "=pro"], row_count)
    table["left"] = np.where((table["plan"] == "basic") & (table["age"] < 60), "gone", "stayed")
    for name in ("a", "age", "plan"):
        table[name] = table[name].mask(rng.random(row_count) < 0.08)
    return table


def upload_table(table, **choices):
    reading = read_upload(table.to_csv(index=False).encode(), "table.csv", json.dumps(choices))
    assert reading.upload, reading.error_message
    return reading.upload


def build_view(upload, **params):
    return TOPIC.build_view_from_params({"dataset": "upload", "rounds": "20"} | params, upload)


def prepare_upload(upload, **params):
    return prepare_data(build_view(upload, **params).build_scene.keywords["source"])


def test_upload_uses_all_rows_and_non_id_columns_and_reports_preprocessing():
    upload = upload_table(make_customer_table())
    prepared_data = prepare_upload(upload)
    assert prepared_data.data.feature_names == ("a", "b", "age", "plan")
    assert len(prepared_data.data.y) + len(prepared_data.data.y_test) == 200 > len(upload.columns.y)
    assert prepared_data.categories == {3: ["=pro", "basic", "Plus"]}
    assert all(
        word in " ".join(prepared_data.notes) for word in ("“customer id”", "OrdinalEncoder", "SimpleImputer")
    )
    assert prepare_upload(upload, ids="1").data.feature_names[0] == "customer id"

    view = build_view(upload, view="importance", duplicate="1", random_id="1")
    metrics = view.build_scene().metrics
    assert metrics["test_error"][-1] < 0.5 * metrics["baseline_error"][-1]
    rows = view.downloads["importance.csv"].write_csv(metrics).decode("utf-8-sig").splitlines()
    assert [row[0] for row in csv.reader(rows)] == [
        "column",
        "a",
        "b",
        "age",
        "plan",
        "random id",
        "copy of plan",
    ]


def test_imputer_and_encoder_are_fitted_on_training_rows_only():
    table = make_customer_table().assign(b=np.arange(200.0) ** 2)
    before = prepare_upload(upload_table(table)).data
    is_test = table["b"].isin(before.X_test[:, 1])
    table.loc[is_test & table["age"].notna(), "age"] = 1e6
    table.loc[is_test, "plan"] = "a plan that sorts early"
    after = prepare_upload(upload_table(table)).data
    np.testing.assert_array_equal(after.X, before.X)
    assert set(after.X_test[:, 2]) == {1e6, table.loc[~is_test, "age"].median()}
    assert set(after.X_test[:, 3]) == {-1}


@pytest.mark.parametrize("tab", TOPIC.tabs)
def test_exported_script_reproduces_encoding_and_imputation(tab):
    view = build_view(upload_table(make_customer_table(80)), view=tab, feature="3", rounds="5")
    assert_metrics_equal(run_script(view)["metrics"], view.build_scene())


@pytest.mark.parametrize("order", [["colour", "size", "doors", "buy"], ["class", "colour", "size", "doors"]])
def test_table_with_only_categorical_columns_loads(order):
    rng = np.random.default_rng(0)
    choices = {"colour": ["red", "green", "?"], "size": ["S", "M", "-"], "doors": ["two", "four"]}
    table = pd.DataFrame({name: rng.choice(values, 90) for name, values in choices.items()})
    table["buy"] = table["class"] = np.where(table["colour"] == "red", "good", "bad")
    upload = upload_table(table[order])
    assert upload.columns.class_names == ("bad", "good")
    assert "numbered" in upload.columns.notes[0]
    assert build_view(upload).build_scene().metrics["all_test_error"][-1] == 0


def test_invalid_column_is_omitted_with_note_and_repeated_text_is_categorical():
    table = make_customer_table().astype({"age": object}).assign(doors=["2", "4", "4", "5more"] * 50)
    table.loc[4, "age"] = "4O"
    prepared_data = prepare_upload(upload_table(table, x1="a", x2="b", target="left"))
    assert prepared_data.data.feature_names == ("a", "b", "plan", "doors")
    assert prepared_data.categories[3] == ["2", "4", "5more"]
    assert "“4O” in row 6" in " ".join(prepared_data.notes)


def test_oversized_table_reports_sampling_and_limits_tree_count():
    table = pd.DataFrame(np.random.default_rng(0).integers(0, 10, (5200, 104))).add_prefix("c")
    upload = upload_table(table.rename(columns={"c103": "label"}))
    form = Form({"dataset": "upload", "rounds": "500"}, upload)
    prepared_data = prepare_data(TOPIC.build_view(form).build_scene.keywords["source"])
    assert upload.all_columns.columns.X.shape == (5000, 100)
    assert all(
        text in " ".join(prepared_data.notes)
        for text in ("your 5,200", "“c100”", f"{len(prepared_data.data.y):,} of")
    )
    assert "from 1 to 20" in form.setting_values["rounds"].error_message
    assert len(np.unique(prepared_data.data.y)) == 10


def test_undersized_table_raises_user_facing_error():
    with pytest.raises(UserFacingError, match="at least 2 features and 20 rows, but your table has 4 and 12"):
        build_view(upload_table(make_customer_table(12)))
