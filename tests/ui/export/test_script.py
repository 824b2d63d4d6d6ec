import ast
import io
import re
import runpy
from pathlib import Path
from urllib.parse import parse_qsl

import pytest

from ensemble_core.data import load_table
from ensemble_ui.export.script import write_script
from ensemble_ui.settings.form import Upload
from ensemble_ui.settings.methods import METHODS
from ensemble_ui.topics import TOPICS
from tests.ui.exported_scripts import assert_metrics_equal

SMALL_PARAMS = {"points": "60", "rounds": "8", "sets": "10"}
DOCS_TEXT = "".join(path.read_text("utf-8") for path in (Path(__file__).parents[3] / "docs").rglob("*.md"))
CODE_INJECTION = '"""+exit()+"""'


def assert_script_reproduces_metrics(topic_id, query_params, output_directory, upload=None):
    topic = TOPICS[topic_id]
    view = topic.build_view_from_params(query_params, upload)
    path = output_directory / "view.py"
    path.write_text(write_script(view), "utf-8")
    assert_metrics_equal(runpy.run_path(str(path))["metrics"], view.build_scene())
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("ensemble_"):
            assert node.module in ("ensemble_ui", "ensemble_core", "ensemble_core.data")
            # The docs name a classifier and its regressor together, by their common prefix.
            prefixes = (re.sub("Classifier|Regressor", "", alias.name) for alias in node.names)
            assert [prefix for prefix in prefixes if prefix not in DOCS_TEXT] == []


@pytest.mark.parametrize(
    ("topic_id", "tab", "dataset"),
    [
        (id, tab, dataset)
        for id in TOPICS
        for tab in TOPICS[id].tabs
        for dataset in ("moons", "sine", "iris")
        if dataset != "sine" or tab not in ("pairs", "kappa", "votes")  # these compare class labels
    ],
)
def test_script_reproduces_metrics_of_each_page(topic_id, tab, dataset, tmp_path):
    assert_script_reproduces_metrics(topic_id, SMALL_PARAMS | {"dataset": dataset, "view": tab}, tmp_path)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("dataset", ["blobs", "hills"])
def test_script_runs_sklearn_comparison_for_each_method(method, dataset, tmp_path, capsys):
    assert_script_reproduces_metrics(
        "playground", SMALL_PARAMS | {"dataset": dataset, "method": method}, tmp_path
    )
    assert "# scikit-learn, test error:" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("link", "difference"),
    [
        ("method=adaboost&member=linear", "prepares the features once"),
        ("method=adaboost&member=linear&dataset=sine", "always resamples"),
        ("method=adaboost&member=line", "Gini"),
        ("method=adaboost&depth=2&resample=1", "never resamples"),
        ("method=bagging&member=neighbours&voting=hard", "soft voting"),
        ("method=gradient-boosting&dataset=spirals&newton=1&lambda=100", "255 bins"),
        ("method=gradient-boosting&dataset=sine&newton=1&lambda=30&sample=0.8", "every point"),
        ("method=gradient-boosting&newton=1&loss=exponential&start=zero", "no exponential loss"),
        ("method=gradient-boosting&dataset=outliers&loss=huber", ""),
        ("method=stacking&dataset=iris&members=tree,svm,polynomial", ""),
    ],
)
def test_sklearn_equivalent_has_similar_error_and_lists_differences(link, difference, capsys):
    source = write_script(TOPICS["playground"].build_view_from_params(dict(parse_qsl(f"rounds=40&{link}"))))
    exec(source, {})
    error, reference_error = map(float, re.findall(r"test error: (\S+)", capsys.readouterr().out))
    assert reference_error == pytest.approx(error, abs=0.04, rel=0.15)
    assert difference in source


def test_script_reproduces_metrics_with_validation_holdout(tmp_path):
    assert_script_reproduces_metrics("playground", SMALL_PARAMS | {"holdout": "validation"}, tmp_path)


@pytest.mark.parametrize("topic_id", TOPICS)
def test_script_embeds_upload_and_escapes_its_names(topic_id, tmp_path):
    rows = "".join(
        f"{i * 1e-7}\t{1.7e9 + i * 37 % 41}\t{['=a', 'b + exit()'][i % 3 == 0]}\n" for i in range(60)
    )
    columns = load_table(io.BytesIO(f"a{CODE_INJECTION}\tb\\\tlabel\n{rows}".encode()), [0, 1], 2)
    query_params = (
        SMALL_PARAMS | {"dataset": "upload"} | ({"view": "combine"} if topic_id == "voting" else {})
    )
    assert_script_reproduces_metrics(
        topic_id, query_params, tmp_path, Upload("digest", f"{CODE_INJECTION}\n.csv", columns)
    )
