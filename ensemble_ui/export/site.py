"""A course site: static files that work from file: URLs or from any static host, under any path."""

import asyncio
import re
from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from ensemble_ui import assets
from ensemble_ui.export.offline import OfflineView
from ensemble_ui.export.page import MACROS, render_offline_page
from ensemble_ui.export.sliders import REDUCED_MAX_STOPS, get_sliders
from ensemble_ui.jobs.queue import SLOT_COUNT
from ensemble_ui.jobs.waiting import run_job
from ensemble_ui.settings.form import Form, UserFacingError
from ensemble_ui.topics import TOPICS
from ensemble_ui.topics.topic import Preset, Topic

# The Data page is for drawing and uploading, which need a server.
SITE_PAGES = [id for id in TOPICS if id != "data"]
GENERATOR_TAG = b'<meta name="generator" content="Ensemble Playground">'
SITE_ROOT = "../"


@dataclass(frozen=True)
class Example:
    topic: Topic
    preset: Preset

    @property
    def path(self) -> str:
        name = "-".join(re.findall(r"\w+", self.preset.title.lower(), re.ASCII))
        return f"{self.topic.id}/{name if self.preset.link else 'index'}.html"

    @property
    def slider_keys(self) -> list[str]:
        """The key of at most one slider, preferably the last basic model setting that the preset changes."""
        query_params = self.preset.query_params
        self.topic.build_view(form := Form(query_params))
        param_indices = {key: index for index, key in enumerate(query_params)}
        ranked = sorted(
            get_sliders(form).values(),
            # The player's own scrubber already moves through the rounds.
            key=lambda slider: (
                slider.setting.id == "rounds",
                slider.setting.is_advanced,
                slider.section == "Data",
                not slider.differs_from_default,
                -param_indices.get(slider.key, -1),
            ),
        )
        return [slider.key for slider in ranked[:1]]


def list_examples(topic: Topic) -> list[Example]:
    default_preset = Preset("Start here", topic.build_view_from_params({}).headline, "")
    return [Example(topic, preset) for preset in (default_preset, *topic.presets)]


def write_site(output_directory: Path, pages: Collection[str] = SITE_PAGES) -> Iterator[str]:
    """Write the site and yield progress messages. Only files from an earlier export are overwritten."""
    examples = {TOPICS[id]: list_examples(TOPICS[id]) for id in SITE_PAGES if id in pages}
    all_examples = [example for topic_examples in examples.values() for example in topic_examples]
    index_path, plotly_path = output_directory / "index.html", output_directory / "plotly.js"
    for path in (index_path, *(output_directory / example.path for example in all_examples)):
        if path.exists() and GENERATOR_TAG not in path.read_bytes():
            raise UserFacingError(
                f"{path} is not from Ensemble Playground, and would be replaced. Name a new folder."
            )
    if plotly_path.exists() and not index_path.exists():
        raise UserFacingError(f"{plotly_path} would be replaced. Name a new folder.")

    output_directory.mkdir(parents=True, exist_ok=True)
    total_bytes = index_path.write_bytes(MACROS.site_index(examples, assets.read_styles()).encode())
    total_bytes += plotly_path.write_bytes(assets.read_plotly_script())
    executor = ThreadPoolExecutor(SLOT_COUNT)
    try:
        html_pages = executor.map(
            lambda example: _render_example(example, examples[example.topic]), all_examples
        )
        for number, (example, html) in enumerate(zip(all_examples, html_pages, strict=True), 1):
            (output_directory / example.path).parent.mkdir(exist_ok=True)
            total_bytes += (output_directory / example.path).write_bytes(html.encode())
            yield f"{number} of {len(all_examples)}: {example.path}"
    finally:
        executor.shutdown(wait=False, cancel_futures=True)
    yield f"The site has {total_bytes / 1e6:.0f} MB. Open {index_path}, or copy the folder to any file host."


def _render_example(example: Example, siblings: list[Example]) -> str:
    view = OfflineView(
        example.topic.id, example.preset.query_params, example.slider_keys, max_stops=REDUCED_MAX_STOPS
    )
    contents = view.build_contents(lambda request: asyncio.run(run_job(request.create_job())))
    other_examples = [sibling for sibling in siblings if sibling != example]
    contents = replace(
        contents,
        title=f"{example.preset.title} · {contents.title}",
        header_html=MACROS.example_header(example.preset, view.sliders, SITE_ROOT),
        footer_html=MACROS.other_examples(other_examples, SITE_ROOT) + contents.footer_html,
    )
    return render_offline_page(contents, SITE_ROOT)
