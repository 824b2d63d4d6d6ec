from urllib.parse import parse_qsl

import pytest

from ensemble_ui.topics import TOPICS

PLAYGROUND = TOPICS["playground"]


@pytest.mark.parametrize("seed", "012")
def test_deep_tree_overfits_and_both_ensembles_have_lower_test_error(seed):
    links = (dict(parse_qsl(step["link"]), seed=seed) for step in PLAYGROUND.read_toml("tour.toml")["steps"])
    _, tree, forest, boosting = (
        PLAYGROUND.build_view_from_params(link).build_scene().metrics for link in links
    )
    assert (tree["train_error"][-1], tree["test_error"][-1] > 0.2) == (0, True)
    assert max(forest["test_error"][-1], boosting["test_error"][-1]) < tree["test_error"][-1]
