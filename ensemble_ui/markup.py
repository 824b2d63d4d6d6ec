"""HTML from templates and from Markdown. Templates escape every value, so user input is never markup."""

import inspect
import re
import threading
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

import pygments
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markdown_it import MarkdownIt
from markupsafe import Markup, escape
from mdit_py_plugins.dollarmath import dollarmath_plugin
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from ensemble_ui.assets import PACKAGE_DIRECTORY
from ensemble_ui.player.text import convert_to_mathml


def _render_formula(latex: str, options: dict[str, Any]) -> str:
    try:
        return convert_to_mathml(latex, "block" if options["display_mode"] else "inline")
    except Exception:  # The converter's errors share no base class, and a lesson file can cause any.
        return f"<code>{escape(latex)}</code>"


_MARKDOWN = MarkdownIt("js-default").use(dollarmath_plugin, renderer=_render_formula, double_inline=True)
_DOCSTRING_SECTIONS = re.compile(r'\n\n +(?:Parameters|Attributes|Returns)\n +-+\n.*?(?=""")', re.DOTALL)
_MARKDOWN_LOCK = threading.Lock()  # The parser is shared, and is not thread-safe.


@lru_cache(maxsize=1024)
def render_markdown(text: str, inline: bool = False) -> Markup:
    """Convert Markdown to HTML, and `$LaTeX$` in it to MathML. HTML in `text` is escaped."""
    with _MARKDOWN_LOCK:
        return Markup(_MARKDOWN.renderInline(text) if inline else _MARKDOWN.render(text))


@cache
def render_listing(definition: Callable[..., Any]) -> Markup:
    """Highlight the source of a function or a class, without the reference sections of its docstrings."""
    source = _DOCSTRING_SECTIONS.sub("", inspect.getsource(definition))
    return Markup(pygments.highlight(source, PythonLexer(), HtmlFormatter(nowrap=True)))


_ENVIRONMENT = Environment(
    loader=FileSystemLoader(PACKAGE_DIRECTORY),
    autoescape=True,
    auto_reload=False,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_ENVIRONMENT.filters |= {
    "markdown": render_markdown,
    "listing": render_listing,
    "zip": lambda *lists: list(zip(*lists, strict=True)),
}


def load_macros(path: str) -> Any:
    """Return the macros of the template at `path` in this package, as functions that return HTML."""
    return _ENVIRONMENT.get_template(path).module
