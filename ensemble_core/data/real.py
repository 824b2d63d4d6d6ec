"""The real datasets bundled with scikit-learn, which are loaded from its installed files on first use."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from ensemble_core.arrays import Floats
from ensemble_core.data.dataset import Dataset
from ensemble_core.data.split import Columns, split_dataset


@dataclass(frozen=True)
class RealSet:
    """The metadata of a real dataset.

    Attributes
    ----------
    id : str
        The identifier in links and in `REAL`.
    title : str
        The display name.
    credit : str
        The citation of the source.
    feature_names : tuple of str
        The name of each feature.
    default_features : (int, int)
        The indices of the features that are plotted by default.
    target_name : str
        The name of the target.
    class_names : tuple of str
        The name of each class. Empty for regression.
    n_classes : int
        The number of classes, or 0 for regression.
    """

    id: str
    title: str
    credit: str
    feature_names: tuple[str, ...]
    default_features: tuple[int, int]
    target_name: str
    class_names: tuple[str, ...] = ()

    @property
    def n_classes(self) -> int:
        """The number of classes; 0 for regression."""
        return len(self.class_names)


_NUCLEUS_MEASUREMENTS = (
    *("radius", "texture", "perimeter", "area", "smoothness"),
    *("compactness", "concavity", "concave points", "symmetry", "fractal dimension"),
)

REAL: dict[str, RealSet] = {
    real.id: real
    for real in [
        RealSet(
            "iris",
            "Iris",
            "R. A. Fisher (1936), The use of multiple measurements in taxonomic problems",
            ("sepal length (cm)", "sepal width (cm)", "petal length (cm)", "petal width (cm)"),
            default_features=(2, 3),
            target_name="species",
            class_names=("setosa", "versicolor", "virginica"),
        ),
        RealSet(
            "wine",
            "Wine",
            "M. Forina and others, PARVUS; UCI Machine Learning Repository",
            (
                *("alcohol (% vol)", "malic acid", "ash", "alkalinity of ash", "magnesium", "total phenols"),
                *("flavanoids", "nonflavanoid phenols", "proanthocyanins", "colour intensity", "hue"),
                *("OD280/OD315 of diluted wine", "proline"),
            ),
            default_features=(0, 6),
            target_name="cultivar",
            class_names=("cultivar 1", "cultivar 2", "cultivar 3"),
        ),
        RealSet(
            "breast-cancer",
            "Breast cancer",
            "W. H. Wolberg, W. N. Street and O. L. Mangasarian (1995); UCI Machine Learning Repository",
            tuple(
                form.format(name)
                for form in ("mean {}", "{} error", "worst {}")
                for name in _NUCLEUS_MEASUREMENTS
            ),
            default_features=(0, 1),
            target_name="diagnosis",
            class_names=("malignant", "benign"),
        ),
        RealSet(
            "diabetes",
            "Diabetes",
            "B. Efron, T. Hastie, I. Johnstone and R. Tibshirani (2004), Least Angle Regression",
            (
                *("age (years)", "sex (1 or 2)", "body mass index (kg/m²)", "mean blood pressure (mm Hg)"),
                *("total cholesterol (mg/dL)", "LDL (mg/dL)", "HDL (mg/dL)", "total cholesterol / HDL"),
                *("log of triglycerides", "blood sugar (mg/dL)"),
            ),
            default_features=(2, 8),
            target_name="progression after a year",
        ),
    ]
}


def real_dataset(id: str, features: Sequence[int], test_share: float = 0.25, seed: int = 0) -> Dataset:
    """Load one or two unscaled features of a real dataset, and split the rows as `split_dataset` does.

    Parameters
    ----------
    id : {"iris", "wine", "breast-cancer", "diabetes"}
        The dataset. They have 4, 13, 30 and 10 features. "diabetes" is regression.
    features : sequence of int
        One or two distinct feature indices, from 0. The split does not depend on them.
    test_share : float, default=0.25
        The fraction of rows in the test set.
    seed : int, default=0
        The random seed of the split.

    Returns
    -------
    Dataset
        The training and test points.

    Raises
    ------
    ValueError
        If `id` is unknown, `features` is invalid, or `test_share` is outside [0, 1).
    """
    if id not in REAL:
        raise ValueError(f"id must be one of {', '.join(REAL)}, not {id!r}.")
    real_set = REAL[id]
    feature_count = len(real_set.feature_names)
    if len(features) not in (1, 2) or len(set(features) & set(range(feature_count))) < len(features):
        raise ValueError(
            f"features must be one or two distinct indices from 0 to {feature_count - 1}, "
            f"not {list(features)}."
        )
    X, y = load_real_arrays(id)
    names = tuple(real_set.feature_names[feature] for feature in features)
    columns = Columns(X[:, list(features)], y, names, real_set.target_name, real_set.class_names)
    return split_dataset(columns, test_share, seed)


@cache
def load_real_arrays(id: str) -> tuple[Floats, np.ndarray]:
    """Load all rows and features of a dataset bundled with scikit-learn.

    Parameters
    ----------
    id : str
        A key of `REAL`, or "digits".

    Returns
    -------
    X : ndarray of shape (n, d)
        The unscaled features. The arrays are cached, so callers must not modify them.
    y : ndarray of shape (n,)
        The targets or class indices.
    """
    from sklearn import datasets  # slow to import, and most sessions never need it

    if id == "diabetes":
        return datasets.load_diabetes(return_X_y=True, scaled=False)
    return getattr(datasets, f"load_{id.replace('-', '_')}")(return_X_y=True)
