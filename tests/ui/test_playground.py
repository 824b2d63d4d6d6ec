import pytest

from ensemble_ui.topics import TOPICS

TOPIC = TOPICS["playground"]


@pytest.mark.parametrize(
    ("query_params", "has_baseline"),
    [
        ({"method": "tree"}, False),
        ({"method": "tree", "depth": "30"}, False),
        ({"method": "tree", "dataset": "sine"}, False),
        ({"method": "tree", "depth": "3"}, True),
        ({"method": "extra-trees", "rounds": "1"}, True),
    ],
)
def test_full_tree_baseline_is_shown_unless_model_is_full_tree(query_params, has_baseline):
    _, metrics_panel, error_panel = TOPIC.build_view_from_params(query_params).build_scene().panels
    assert ("Full tree's test error" in metrics_panel.text.slots.values()) == has_baseline
    assert ("single full tree, test" in error_panel.x.ticks.values()) == has_baseline
