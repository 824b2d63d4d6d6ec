"""Simulated students for rehearsals. Like a real student, each uses only the data on its own screen."""

import numpy as np

from ensemble_core.arrays import Floats, Ints

STUDENT_COUNT = 24
STEP_LENGTH = 0.025
MAX_LINES, MAX_STEPS = 4, 120


def trace_boundaries(X: Floats, y: Ints, rng: np.random.Generator) -> list[Floats]:
    """Return smooth lines between the classes: zero contours of the Gaussian-weighted mean of ±1 labels."""
    bandwidth, signs = rng.uniform(0.06, 0.13), 2.0 * y - 1

    def project_to_boundary(point: Floats) -> tuple[Floats, Floats]:
        """Move `point` towards the boundary by Newton's method. Return it and the unit tangent there."""
        for _ in range(2):
            log_weights = -((X - point) ** 2).sum(axis=1) / (2 * bandwidth**2)
            w = np.exp(log_weights - log_weights.max())
            mean_label = signs @ w / w.sum()
            gradient = ((signs - mean_label) * w) @ (X - point) / (w.sum() * bandwidth**2)
            gradient_norm = np.hypot(*gradient) + 1e-12
            point = point - gradient / gradient_norm * np.clip(
                mean_label / gradient_norm, -STEP_LENGTH, STEP_LENGTH
            )
        return point, np.array([-gradient[1], gradient[0]]) / gradient_norm

    def trace_path(start: Floats, orientation: int) -> list[Floats]:
        path = [start]
        for _ in range(MAX_STEPS):
            point, tangent = project_to_boundary(path[-1])
            path[-1:] = [point, point + orientation * STEP_LENGTH * tangent]
            if np.abs(point - 0.5).max() > 0.5 or (
                len(path) > 6 and np.hypot(*(point - start)) < STEP_LENGTH
            ):
                break
        return path

    X_negative, X_positive = X[y == 0][:, None], X[y == 1]
    squared_distances = ((X_negative - X_positive) ** 2).sum(axis=2).ravel()
    lines: list[Floats] = []
    for start in ((X_negative + X_positive) / 2).reshape(-1, 2)[squared_distances.argsort()[:20]]:
        for _ in range(4):
            start, _ = project_to_boundary(start)
        is_new = all(np.hypot(*(line - start).T).min() > 3 * STEP_LENGTH for line in lines)
        is_on_boundary = np.hypot(*(project_to_boundary(start)[0] - start)) < STEP_LENGTH / 10
        if is_new and is_on_boundary and len(lines) < MAX_LINES:
            forward_path = trace_path(start, 1)
            is_loop = len(forward_path) > 6 and np.hypot(*(forward_path[-1] - start)) < 2.5 * STEP_LENGTH
            lines.append(np.array(forward_path if is_loop else [*trace_path(start, -1)[::-1], *forward_path]))
    return lines


def sample_splits(rng: np.random.Generator) -> list[tuple[int, float]]:
    """Return 2 to 6 random (feature, threshold) pairs, of which the simulated student submits the best."""
    return [(int(rng.integers(2)), rng.uniform(0.1, 0.9)) for _ in range(rng.integers(2, 7))]
