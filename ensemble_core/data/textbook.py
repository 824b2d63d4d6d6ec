"""Worked examples from textbooks, small enough for manual calculation."""

from dataclasses import dataclass

import numpy as np

from ensemble_core.data.dataset import Dataset, compute_bounds


@dataclass(frozen=True)
class TextbookExample:
    """The data and metadata of a textbook example.

    Attributes
    ----------
    id : str
        The identifier in links and in `TEXTBOOK`.
    title : str
        The display name.
    credit : str
        The citation of the source.
    features : tuple of tuple of float
        One tuple of values for each feature.
    y : tuple of float
        The targets. With two classes, −1 is the first class and +1 the second.
    n_classes : int
        2, or 0 for regression.
    feature_names : tuple of str
        If empty, the features are named x, or x₁ and x₂.
    class_names : tuple of str
        The name of each class. Unused for regression.
    target_name : str
        The name of the target.
    n_features : int
        The number of features.
    """

    id: str
    title: str
    credit: str
    features: tuple[tuple[float, ...], ...]
    y: tuple[float, ...]
    n_classes: int
    feature_names: tuple[str, ...] = ()
    class_names: tuple[str, ...] = ("−1", "+1")
    target_name: str = "y"

    @property
    def n_features(self) -> int:
        return len(self.features)


# Each melon's density and sugar content, in the book's order.
_GOOD_MELONS = [
    (0.697, 0.460),
    (0.774, 0.376),
    (0.634, 0.264),
    (0.608, 0.318),
    (0.556, 0.215),
    (0.403, 0.237),
    (0.481, 0.149),
    (0.437, 0.211),
]
_BAD_MELONS = [
    (0.666, 0.091),
    (0.243, 0.267),
    (0.245, 0.057),
    (0.343, 0.099),
    (0.639, 0.161),
    (0.657, 0.198),
    (0.360, 0.370),
    (0.593, 0.042),
    (0.719, 0.103),
]

TEXTBOOK: dict[str, TextbookExample] = {
    example.id: example
    for example in [
        TextbookExample(
            "li-hang-8-1",
            "Li Hang, example 8.1",
            "Li Hang, Statistical Learning Methods, example 8.1",
            features=(tuple(range(10)),),
            y=(1, 1, 1, -1, -1, -1, 1, 1, 1, -1),
            n_classes=2,
        ),
        TextbookExample(
            "li-hang-8-2",
            "Li Hang, example 8.2",
            "Li Hang, Statistical Learning Methods, example 8.2",
            features=(tuple(range(1, 11)),),
            y=(5.56, 5.70, 5.91, 6.40, 6.80, 7.05, 8.90, 8.70, 9.00, 9.05),
            n_classes=0,
        ),
        TextbookExample(
            "freund-schapire",
            "Freund and Schapire's ten points",
            "A common reconstruction of Freund and Schapire's picture of AdaBoost",
            features=((1, 2, 6, 7, 8, 3, 4, 6, 9, 10), (5, 2, 8, 9, 7, 1, 6, 5, 8, 2)),
            y=(1, 1, 1, 1, 1, -1, -1, -1, -1, -1),
            n_classes=2,
        ),
        TextbookExample(
            "watermelons",
            "Zhou's watermelons",
            "Zhou Zhihua, Machine Learning, watermelon data set 3.0α",
            features=tuple(zip(*_GOOD_MELONS, *_BAD_MELONS, strict=True)),
            y=(1,) * len(_GOOD_MELONS) + (-1,) * len(_BAD_MELONS),
            n_classes=2,
            feature_names=("density", "sugar"),
            class_names=("bad", "good"),
            target_name="melon",
        ),
        TextbookExample(
            "xor-corners",
            "XOR, four points",
            "The truth table of exclusive or",
            features=((0, 0, 1, 1), (0, 1, 0, 1)),
            y=(-1, 1, 1, -1),
            n_classes=2,
        ),
        TextbookExample(
            "four-doses",
            "Four doses",
            "Josh Starmer, StatQuest, XGBoost Part 1: Regression",
            features=((10, 20, 25, 35),),
            y=(-10, 7, 8, -7),
            n_classes=0,
            feature_names=("dose",),
            target_name="effect",
        ),
    ]
}


def textbook_dataset(id: str) -> Dataset:
    """Load a textbook example.

    Parameters
    ----------
    id : str
        A key of `TEXTBOOK`: "li-hang-8-1", "li-hang-8-2", "freund-schapire", "watermelons", "xor-corners" or
        "four-doses".

    Returns
    -------
    Dataset
        All points as training points, in the source's order. The test set is empty.

    Raises
    ------
    ValueError
        If `id` is unknown.
    """
    if id not in TEXTBOOK:
        raise ValueError(f"id must be one of {', '.join(TEXTBOOK)}, not {id!r}.")
    example = TEXTBOOK[id]
    X, book_targets = np.column_stack(example.features).astype(np.float64), np.array(example.y)
    y = (book_targets > 0).astype(np.intp) if example.n_classes else book_targets.astype(np.float64)
    return Dataset(
        X,
        y,
        X[:0],
        y[:0],
        class_names=example.class_names if example.n_classes else (),
        feature_names=example.feature_names or (("x₁", "x₂") if example.n_features == 2 else ("x",)),
        target_name=example.target_name,
        bounds=compute_bounds(X),
    )
