"""A new method needs only an estimator and an entry in `METHODS`."""

import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[3]
# Runs in a subprocess, so that the method is registered before the topics are imported.
NEW_METHOD_SCRIPT = """
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from ensemble_ui.export.script import write_script
from ensemble_ui.settings import methods

def configure(form, data):
    cls = HistGradientBoostingClassifier if data.n_classes else HistGradientBoostingRegressor
    return cls(max_iter=form.read_setting(methods.ROUNDS))

methods.METHODS["new"] = methods.Method("new", "New method", "Watch it.", configure)
methods.METHOD.options["new"] = "New method"

from ensemble_ui.player.pack import pack_scene
from ensemble_ui.topics import TOPICS

for dataset in ("blobs", "sine"):
    for topic_id, query_params in [
        ("playground", {"method": "new", "rounds": "3"}),
        ("compare", {"a.method": "new", "a.rounds": "3"}),
        ("bias-variance", {"view": "refits", "method": "new", "rounds": "3", "sets": "10"}),
    ]:
        topic = TOPICS[topic_id]
        view = topic.build_view_from_params(query_params | {"dataset": dataset, "points": "60"})
        assert pack_scene(view.build_scene())
        script, namespace = write_script(view), {}
        assert "HistGradientBoosting" in script
        exec(script, namespace)
        assert namespace["metrics"]
"""


def test_registered_method_works_in_playground_compare_bias_variance_and_export():
    process = subprocess.run(
        [sys.executable, "-c", NEW_METHOD_SCRIPT], cwd=ROOT, capture_output=True, text=True, check=False
    )
    assert process.returncode == 0, process.stderr
