"""Each page's script, run without a browser."""

from pathlib import Path

import pytest
from streamlit.testing.v1 import AppTest

from ensemble_ui.topics import TOPICS

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("topic", TOPICS.values(), ids=TOPICS)
def test_page_script_renders_its_explanation(topic):
    app = AppTest.from_file(str(ROOT / "pages" / f"{topic.directory.name}.py"), default_timeout=60).run()
    assert not app.exception
    explanation, _ = app.get("bidi_component")
    assert 'id=\\"explanation\\"><h3>' in explanation.proto.json
