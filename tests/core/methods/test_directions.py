import pytest
from sklearn.pipeline import make_pipeline

from ensemble_core import AdaBoostClassifier, DecisionStump
from ensemble_core.data import make_dataset
from ensemble_core.methods.directions import Directions


def test_one_oblique_stump_separates_diagonal_classes():
    data = make_dataset("diagonal", noise=0)
    assert make_pipeline(Directions(4), DecisionStump()).fit(data.X, data.y).score(data.X, data.y) == 1


@pytest.mark.parametrize("seed", range(3))
def test_boosted_oblique_stumps_fit_xor_without_stopping_early(seed):
    data = make_dataset("xor", seed=seed)
    model = AdaBoostClassifier(make_pipeline(Directions(), DecisionStump()), 60).fit(data.X, data.y)
    assert len(model.alphas_) == 60
    assert model.score(data.X_test, data.y_test) > 0.85
