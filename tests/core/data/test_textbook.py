import numpy as np
import pytest

from ensemble_core.data import TEXTBOOK, textbook_dataset


@pytest.mark.parametrize("id", TEXTBOOK)
def test_all_points_are_training_points(id):
    data = textbook_dataset(id)
    assert (len(data.X), data.X_test.shape, data.y_test.shape) == (
        len(TEXTBOOK[id].y),
        (0, data.n_features),
        (0,),
    )


def test_li_hang_first_stump_misclassifies_6_7_and_8():
    data = textbook_dataset("li-hang-8-1")
    predictions = np.where(data.X[:, 0] < 2.5, "+1", "−1")
    assert data.X[predictions != np.array(data.class_names)[data.y], 0].tolist() == [6, 7, 8]


def test_li_hang_first_leaf_values_match_published_values():
    data = textbook_dataset("li-hang-8-2")
    left = data.X[:, 0] < 6.5
    assert (data.y[left].mean(), data.y[~left].mean()) == pytest.approx((6.24, 8.91), abs=0.005)


def test_freund_schapire_positive_points_match():
    data = textbook_dataset("freund-schapire")
    assert data.X[data.y == 1].tolist() == [[1, 5], [2, 2], [6, 8], [7, 9], [8, 7]]
