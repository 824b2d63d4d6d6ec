"""The documentation's code runs, its links resolve, and its example lesson loads."""

import json
import re
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import pytest

from ensemble_ui.settings.form import Form
from ensemble_ui.topics import TOPICS
from ensemble_ui.workshop.grading import build_step_form, collect_variables, grade_goal
from ensemble_ui.workshop.library import GLOSSARY_ID, LESSONS_DIRECTORY_VARIABLE, load_library

ROOT = Path(__file__).parent.parent
DOCS = {
    str(path.relative_to(ROOT)): path.read_text("utf-8")
    for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
}
LINKS = sorted({(name, link) for name, text in DOCS.items() for link in re.findall(r"\]\(([^)\s]+)\)", text)})
RELEASED_EXAMPLES = json.loads((ROOT / "tests/released/samples/manual_examples.json").read_text("utf-8"))
APP_URL = "http://localhost:8501"


def find_code_blocks(name, language):
    return re.findall(rf"```{language}\n(.*?)```", DOCS[name], re.S)


@pytest.fixture
def example_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("beetles.csv").write_text("length,mass,species\n1,2,a\n2,3,b\n3,1,a\n4,4,b\n")
    Path("cars.csv").write_text(
        "make;km;price\n" + "".join(f"{'ab'[i % 2]};{i},5;{i * i}\n" for i in range(9))
    )


@pytest.mark.parametrize("name", [name for name in DOCS if find_code_blocks(name, "python")])
def test_examples_run(name, example_files):
    for code in find_code_blocks(name, "python"):
        exec(compile(code, name, "exec"), {})


@pytest.mark.parametrize("name", RELEASED_EXAMPLES)
def test_examples_of_the_released_manual_still_run(name, example_files):
    exec(compile(RELEASED_EXAMPLES[name], name, "exec"), {})


@pytest.mark.parametrize(("name", "link"), [pair for pair in LINKS if "://" not in pair[1]])
def test_relative_links_resolve_to_file_and_heading(name, link):
    file, _, anchor = link.partition("#")
    target = (ROOT / name).parent / (file or Path(name).name)
    assert target.exists()
    if anchor:
        headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
        assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("link", sorted({link for _, link in LINKS if link.startswith(APP_URL)}))
def test_app_links_use_every_query_parameter(link):
    url = urlsplit(link)
    query_params = dict(parse_qsl(url.query))
    if url.path == "/workshop":
        assert query_params["lesson"] in (*load_library().lessons, GLOSSARY_ID)
        return
    topic, form = TOPICS[url.path.strip("/") or "playground"], Form(query_params)
    assert topic.build_view(form).build_scene().rounds >= int(query_params.pop("round", 1))
    query_params.pop("show", None)
    assert query_params.items() <= form.settings.params.items()


def test_example_lesson_loads_and_its_goal_is_reachable(tmp_path, monkeypatch):
    (tmp_path / "stumps.toml").write_text(*find_code_blocks(str(Path("docs/lessons.md")), "toml"), "utf-8")
    monkeypatch.setenv(LESSONS_DIRECTORY_VARIABLE, str(tmp_path))
    step = load_library().lessons["stumps"].steps[1]
    topic, results = TOPICS[step.page], []
    for control_params in ({}, dict(parse_qsl(step.goal.reached_by))):
        form = build_step_form(step, 1, control_params)
        results.append(
            grade_goal(
                step.goal, collect_variables(form, topic.build_view(form).build_scene().metrics)
            ).is_correct
        )
    assert results == [False, True]
