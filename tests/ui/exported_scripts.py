"""Running a view's exported script, and comparing its metrics with the scene's."""

import numpy as np

from ensemble_ui.export.script import write_script


def run_script(view, until=None):
    """Return the script's globals. With `until`, the script stops before that text."""
    source, namespace = write_script(view), {}
    exec(source.partition(until)[0] if until else source, namespace)
    return namespace


def assert_metrics_equal(script_metrics, scene):
    """The script adds the column `round`, and pads with NaN a column that ends early."""
    assert list(script_metrics) == list({"round": None} | dict(scene.metrics))
    for name, expected in scene.metrics.items():
        actual, padding = np.split(script_metrics[name], [len(expected)])
        np.testing.assert_allclose(actual, expected, rtol=1e-12, atol=1e-12, err_msg=name)
        assert np.isnan(padding.astype(float)).all()
