"""The terms that every page explains on hover."""

import tomllib
from functools import cache
from pathlib import Path


@cache
def load_glossary() -> list[dict[str, str]]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))["terms"]
