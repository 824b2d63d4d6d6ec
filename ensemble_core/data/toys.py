"""The definitions of the toy datasets. To add one, add an entry to `TOYS`.

All are centred on the origin and have a similar scale, so that `noise` from 0 to 1 takes each from noiseless
to barely learnable.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ensemble_core.arrays import Floats, Ints
from ensemble_core.data.shapes import Blobs, Checkerboard, Curves, DiagonalHalves, Shape


@dataclass(frozen=True)
class ClassDistribution:
    """The joint distribution of a classification dataset.

    Attributes
    ----------
    shape : Shape
        The class-conditional distribution.
    cycle : tuple of int
        The repeating sequence of the points' classes, which determines the class proportions.
    """

    shape: Shape
    cycle: tuple[int, ...] = (0, 1)


@dataclass(frozen=True)
class RegressionDistribution:
    """The joint distribution of a regression dataset, y = f(x) + noise.

    Attributes
    ----------
    f : callable
        The true function, which takes one array for each feature.
    half_width : float
        Each feature is uniform on [−half_width, half_width].
    n_features : int
        The number of features.
    outlier_probability : float
        The probability that a target is an outlier.
    """

    f: Callable[..., Floats]
    half_width: float
    n_features: int = 1
    outlier_probability: float = 0.0


@dataclass(frozen=True)
class Toy:
    """The definition of a toy dataset.

    Attributes
    ----------
    id : str
        The identifier in links and in `TOYS`.
    title : str
        The display name.
    description : str
        A short description for the user.
    default_noise : float
        The default of `noise` in `make_dataset`.
    distribution : ClassDistribution or RegressionDistribution
        The distribution of the points.
    n_features : int
        The number of features, 1 or 2.
    n_classes : int
        The number of classes, or 0 for regression.
    """

    id: str
    title: str
    description: str
    default_noise: float
    distribution: ClassDistribution | RegressionDistribution

    @property
    def n_features(self) -> int:
        return 2 if isinstance(self.distribution, ClassDistribution) else self.distribution.n_features

    @property
    def n_classes(self) -> int:
        """The number of classes; 0 for regression."""
        return max(self.distribution.cycle) + 1 if isinstance(self.distribution, ClassDistribution) else 0


def get_toy(name: str) -> Toy:
    """Get the definition of a toy dataset.

    Parameters
    ----------
    name : str
        A key of `TOYS`.

    Returns
    -------
    Toy
        The definition.

    Raises
    ------
    ValueError
        If `name` is unknown.
    """
    if name not in TOYS:
        raise ValueError(f"name must be one of {', '.join(TOYS)}, not {name!r}.")
    return TOYS[name]


def _trace_moons(k: Ints, t: Floats) -> np.ndarray:
    """Return points on the half circles of scikit-learn's `make_moons`, translated by (-0.5, -0.25)."""
    return (1 - 2 * k) * (np.exp(1j * np.pi * t) - (0.5 + 0.25j))


def _trace_circles(k: Ints, t: Floats) -> np.ndarray:
    return (1.8 - k) * np.exp(2j * np.pi * t)


def _build_spirals(
    arm_count: int, turns: float, inner_radius: float, outer_radius: float
) -> ClassDistribution:
    def trace_arm(k: Ints, t: Floats) -> np.ndarray:
        # A uniform radius^2 gives a uniform density along the arm.
        radius = np.sqrt(inner_radius**2 + t * (outer_radius**2 - inner_radius**2))
        return radius * np.exp(2j * np.pi * (turns * radius / outer_radius + k / arm_count))

    return ClassDistribution(Curves(trace_arm), tuple(range(arm_count)))


def _build_blobs(standard_deviation: float, *centres: tuple[float, float]) -> ClassDistribution:
    return ClassDistribution(Blobs(centres, (standard_deviation,) * len(centres)), tuple(range(len(centres))))


def _evaluate_steps(x: Floats) -> Floats:
    return np.array([-1.0, 0.5, -0.3, 1.2, 0.2])[np.digitize(x, [-1.8, -0.7, 0.5, 1.9])]


def _evaluate_bumps(x: Floats) -> Floats:
    return np.exp(-(x**2)) + 1.5 * np.exp(-((x - 2) ** 2))


def _evaluate_hills(x1: Floats, x2: Floats) -> Floats:
    def evaluate_gaussian(a: float, b: float) -> Floats:
        return 2 * np.exp(-((x1 - a) ** 2 + (x2 - b) ** 2) / 1.2)

    return evaluate_gaussian(0.8, 0.7) - evaluate_gaussian(-0.8, -0.7)


_HEXAGONAL_CENTRES = [
    (1.5 * (index - (row_length - 1) / 2), y)
    for row_length, y in [(3, 1.6), (4, 0.0), (3, -1.6)]
    for index in range(row_length)
]

TOYS: dict[str, Toy] = {
    toy.id: toy
    for toy in [
        Toy(
            "moons",
            "Moons",
            "Two half circles that hook into each other.",
            0.25,
            ClassDistribution(Curves(_trace_moons)),
        ),
        Toy(
            "circles",
            "Circles",
            "One class surrounds the other.",
            0.25,
            ClassDistribution(Curves(_trace_circles)),
        ),
        Toy(
            "xor",
            "XOR",
            "Neither feature predicts the class alone, so no sum of stumps can learn it.",
            0.15,
            ClassDistribution(Checkerboard(cells_per_side=2, cell_width=2.0)),
        ),
        Toy(
            "spirals",
            "Spirals",
            "Two arms wound together: a long boundary that takes many splits.",
            0.2,
            _build_spirals(2, turns=1.5, inner_radius=0.35, outer_radius=3.3),
        ),
        Toy(
            "blobs",
            "Blobs",
            "Three round clouds that overlap at their edges.",
            0.4,
            _build_blobs(0.4, (0.0, 1.0), (-1.1, -0.9), (1.1, -0.9)),
        ),
        Toy(
            "checkerboard",
            "Checkerboard",
            "Sixteen squares: made for deep trees, until you rotate it.",
            0.1,
            ClassDistribution(Checkerboard(cells_per_side=4, cell_width=1.5)),
        ),
        Toy(
            "diagonal",
            "Diagonal",
            "One straight line, which a tree can only approximate with steps.",
            0.25,
            ClassDistribution(DiagonalHalves(width=4.0)),
        ),
        Toy(
            "imbalanced",
            "Imbalanced",
            "One point in ten is of the rare class, so ignoring it scores 90%.",
            0.25,
            ClassDistribution(Blobs(((-0.15, -0.15), (1.25, 1.05)), (0.8, 0.3)), cycle=(0, 1, *[0] * 8)),
        ),
        Toy(
            "three-spirals",
            "Three spirals",
            "Three arms wound together, one for each class.",
            0.2,
            _build_spirals(3, turns=0.9, inner_radius=0.45, outer_radius=3.2),
        ),
        Toy(
            "pinwheel",
            "Pinwheel",
            "Five curved blades. A stump can predict only two of them.",
            0.2,
            _build_spirals(5, turns=0.3, inner_radius=0.7, outer_radius=2.8),
        ),
        Toy(
            "ten-blobs",
            "Ten blobs",
            "Ten classes, so a learner that is right one time in five is better than guessing.",
            0.25,
            _build_blobs(0.2, *_HEXAGONAL_CENTRES),
        ),
        Toy(
            "sine",
            "Sine",
            "A smooth wave, which trees follow in steps.",
            0.25,
            RegressionDistribution(lambda x: np.sin(np.pi * x / 2), half_width=3.0),
        ),
        Toy(
            "steps",
            "Steps",
            "Five flat levels, which a tree can fit exactly.",
            0.25,
            RegressionDistribution(_evaluate_steps, half_width=3.0),
        ),
        Toy(
            "bumps",
            "Bumps",
            "The two bumps of scikit-learn's comparison of one tree with bagging.",
            0.1,
            RegressionDistribution(_evaluate_bumps, half_width=5.0),
        ),
        Toy(
            "outliers",
            "Outliers",
            "A gentle curve with 8% outliers, which mislead a model with squared loss.",
            0.2,
            RegressionDistribution(lambda x: 1.5 * np.tanh(x), half_width=3.0, outlier_probability=0.08),
        ),
        Toy(
            "chirp",
            "Chirp",
            "A wave that gets faster, so no single tree depth suits both ends.",
            0.2,
            RegressionDistribution(lambda x: np.sin((x + 3) ** 2 * np.pi / 6), half_width=3.0),
        ),
        Toy(
            "hills",
            "Hill and hollow",
            "A smooth surface with one peak and one dip.",
            0.25,
            RegressionDistribution(_evaluate_hills, half_width=2.0, n_features=2),
        ),
        Toy(
            "saddle",
            "Saddle",
            "The product of the two features. A sum of stumps cannot learn this interaction.",
            0.25,
            RegressionDistribution(lambda x1, x2: x1 * x2 / 2, half_width=2.0, n_features=2),
        ),
    ]
}
