"""The browser's static assets: scripts and styles from the `web` directories, and Plotly from its wheel."""

import posixpath
import re
from collections.abc import Callable, Sequence
from importlib.resources import files
from pathlib import Path

PACKAGE_DIRECTORY = Path(__file__).parent
RELATIVE_IMPORT_PATTERN = re.compile(r'\b(?:from|import) ?"(\.\.?/[^"]+)"')


def read_sources(pattern: str) -> dict[str, str]:
    """Return the text of each file that matches `pattern`, by relative path, such as "player/web/dom.js"."""
    return {
        path.relative_to(PACKAGE_DIRECTORY).as_posix(): path.read_text("utf-8")
        for path in sorted(PACKAGE_DIRECTORY.glob(pattern))
    }


def list_imported_modules(entry_modules: Sequence[str], read_source: Callable[[str], str]) -> list[str]:
    """Return `entry_modules` and their transitive static imports, as relative paths."""
    names = list(entry_modules)
    for name in names:  # The list grows during the iteration.
        for relative_path in RELATIVE_IMPORT_PATTERN.findall(read_source(name)):
            imported_name = posixpath.normpath(f"{posixpath.dirname(name)}/{relative_path}")
            if imported_name not in names:
                names.append(imported_name)
    return names


def read_plotly_script() -> bytes:
    return (files("plotly") / "package_data" / "plotly.min.js").read_bytes()


def read_styles() -> str:
    return "".join(read_sources("**/web/*.css").values())
