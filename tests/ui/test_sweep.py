"""Every link produces a scene or a user-facing error message. SWEEP_SEED seeds the links."""

import os
from dataclasses import fields, is_dataclass
from urllib.parse import urlencode

import numpy as np
import pytest

from ensemble_core.data import Columns
from ensemble_ui.export.script import write_script
from ensemble_ui.player import Axis
from ensemble_ui.player.pack import pack_scene
from ensemble_ui.settings.form import Upload, UserFacingError
from ensemble_ui.topics import TOPICS
from tests.sweep import generate_link, generate_links, iter_base_params

SEED = os.environ.get("SWEEP_SEED", "0")
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "ignore::RuntimeWarning:sklearn")
COMMITTEE_VIEWS = [
    ("playground", {"method": "stacking"}),
    *(("voting", {"view": tab}) for tab in ("combine", "stack", "leak")),
    *(("compare", {"view": tab, "a.method": "stacking"}) for tab in ("rounds", "scoreboard")),
    ("bias-variance", {"view": "refits", "method": "stacking"}),
    ("bias-variance", {"view": "curves"}),
]
RNG = np.random.default_rng(0)
U = RNG.random((40, 2))
EDGE_CASE_TABLES = {
    "timestamps": (1.7e9 + 50 * U, U[:, 0] > U[:, 1]),
    "tiny units": (1e-30 * U[:, :1], 1e-20 * np.sin(6 * U[:, 0])),
    "huge units": (1e50 * U, 1e40 * U.sum(axis=1)),
    "constant feature": (U * [1, 0], U[:, 0] > 0.5),
    "constant target": (U[:, :1], np.full(40, 3.0)),
    "identical rows with both labels": (np.ones((40, 2)), U[:, 0] > 0.5),
    "class with one row": (U, np.r_[2, U[1:, 0] > 0.5]),
    "two rows": (U[:2], np.array([True, False])),
    "two regression rows": (U[:2, :1], U[:2, 1]),
}


def iter_axes(item):
    if isinstance(item, Axis):
        yield item
    elif is_dataclass(item) or isinstance(item, list | tuple):
        for child in [getattr(item, field.name) for field in fields(item)] if is_dataclass(item) else item:
            yield from iter_axes(child)


def check_link(topic_id, link, upload=None):
    """Check the link's scene and return True, or check its error message and return False."""
    topic = TOPICS[topic_id]
    try:
        view = topic.build_view_from_params(link, upload)
        scene = view.build_scene()
    except UserFacingError as error:
        assert len(str(error).split()) >= 5
        return False
    except Exception as error:
        error.add_note(f"{topic_id}?{urlencode(link)[:500]} {upload and upload.name}")
        raise
    assert pack_scene(scene) and scene.rounds >= 1 and view.headline
    assert all(0 < abs(axis.high - axis.low) < np.inf for axis in iter_axes(scene.panels)), link
    compile(write_script(view), "script", "exec")
    if view.render_member_detail and scene.filmstrip and scene.filmstrip.has_rules:
        assert "Base learner 1" in view.render_member_detail(0)
    return True


@pytest.mark.parametrize(("topic_id", "fixed_params"), list(iter_base_params()), ids=str)
def test_extreme_and_malformed_links(topic_id, fixed_params):
    assert sum(check_link(topic_id, link) for link in generate_links(topic_id, fixed_params, SEED)) >= 5


@pytest.mark.slow
@pytest.mark.parametrize(("topic_id", "fixed_params"), COMMITTEE_VIEWS, ids=str)
def test_extreme_links_with_many_folds_and_large_committees(topic_id, fixed_params):
    quick_links = generate_links(topic_id, fixed_params, SEED)
    links = [
        link
        for link in generate_links(topic_id, fixed_params, SEED, is_quick=False)
        if link not in quick_links
    ]
    assert sum(check_link(topic_id, link) for link in links) >= 1


@pytest.mark.parametrize(("topic_id", "fixed_params"), list(iter_base_params()), ids=str)
def test_synthetic_dataset_with_classes_missing_from_training_set(topic_id, fixed_params):
    link = {"dataset": "ten-blobs", "points": "11", "label_noise": "0.5", "seed": "999999", "rounds": "3"}
    data = TOPICS["playground"].build_view_from_params(link).data
    assert (data.n_classes, data.validation) == (7, None)
    check_link(topic_id, fixed_params | link | {"sets": "10", "seeds": "2"})


@pytest.mark.parametrize(("topic_id", "fixed_params"), list(iter_base_params()), ids=str)
def test_edge_case_uploads(topic_id, fixed_params):
    scene_count = 0
    for name, (X, y) in EDGE_CASE_TABLES.items():
        class_names = () if y.dtype == float else tuple(f"<{label}>" for label in np.unique(y))
        upload = Upload(name, name, Columns(X, y, ("<u>", "$v$")[: X.shape[1]], "=y", class_names))
        default_params = fixed_params | {"dataset": "upload", "rounds": "5", "sets": "10"}
        scene_count += check_link(topic_id, default_params, upload)
        check_link(
            topic_id, generate_link(topic_id, fixed_params | {"dataset": "upload"}, SEED, upload), upload
        )
    assert scene_count >= 2
