"""Measures the time and size of exports: notebook players, pages with working sliders and a course site."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from sklearn.datasets import make_classification
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier

import ensemble_core
from ensemble_ui import show, show_link
from ensemble_ui.export.notebook import Player

SIZES = [(300, 2), (5000, 2), (5000, 100)]  # points and features
MODELS = {
    "Our forest": ensemble_core.RandomForestClassifier(100, random_state=0),
    "scikit-learn's forest": RandomForestClassifier(100, random_state=0),
    "scikit-learn's boosting": HistGradientBoostingClassifier(early_stopping=False),
}
LINKS = [
    ("/adaboost", []),
    ("/adaboost", ["noise"]),
    ("/adaboost", ["noise", "rate"]),
    ("/?points=5000&rounds=500", []),
]


def report_export(title: str, export: Callable[[], Any], get_byte_count: Callable[[Any], int]) -> None:
    start_time = time.perf_counter()
    result = export()
    seconds = time.perf_counter() - start_time
    print(f"| {title} | {seconds:.2f} | {get_byte_count(result) / 1e6:.1f} |", flush=True)


def get_html_size(player: Player) -> int:
    return len(player.html)


def main() -> None:
    show_link("/")  # The first call also loads the libraries.
    print("| What | Seconds | MB |\n|---|---|---|")
    for n, d in SIZES:
        X, y = make_classification(n, d, n_redundant=0, flip_y=0.1, random_state=0)
        for name, model in MODELS.items():
            report_export(f"`show`: {name}, {n} × {d}", partial(show, model.fit(X, y), X, y), get_html_size)
    for link, sliders in LINKS:
        report_export(
            f"`show_link`: `{link}`, sliders {sliders}", partial(show_link, link, sliders), get_html_size
        )
    with tempfile.TemporaryDirectory() as output_directory:
        command = [Path(sys.executable).with_name("ensemble-playground"), "site", output_directory]
        report_export(
            "A course site",
            partial(subprocess.run, command, check=True, capture_output=True),
            lambda _: sum(file.stat().st_size for file in Path(output_directory).rglob("*.*")),
        )


if __name__ == "__main__":
    main()
