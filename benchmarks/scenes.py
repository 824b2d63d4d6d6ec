"""Measures the server's time, payload and peak memory for each page and export, from defaults to limits."""

import asyncio
import time
from collections.abc import Callable, Iterator
from itertools import count
from typing import Any
from urllib.parse import parse_qsl

from threadpoolctl import threadpool_limits

from benchmarks.timing import measure_peak_megabytes
from ensemble_ui.export.files import export_file
from ensemble_ui.export.page import render_standalone_page
from ensemble_ui.jobs.scenes import SceneRequest, build_packed_scene
from ensemble_ui.jobs.waiting import run_job
from ensemble_ui.settings.form import Form, UserFacingError
from ensemble_ui.settings.methods import METHODS
from ensemble_ui.topics import TOPICS

MAX_SIZE_QUERY = "points=5000&rounds=500&noise=0.6"
CASES = {
    "defaults": "",
    "3,000 points": "points=3000&dataset=checkerboard",
    "limits, 10 classes": f"{MAX_SIZE_QUERY}&dataset=ten-blobs",
    "limits, surface": f"{MAX_SIZE_QUERY}&dataset=saddle",
    "limits, curve": f"{MAX_SIZE_QUERY}&dataset=chirp",
}
OTHER_MEMBERS = [
    ("playground", "method=bagging&member=neighbours"),
    ("bagging", "member=neighbours"),
    ("bagging", "member=linear"),
    ("adaboost", "member=linear"),
]
_SEEDS = count(1)  # a new one for each build, to avoid cache hits


def iter_variants() -> Iterator[tuple[str, str]]:
    """Yield (topic id, query string) for each Playground method and each tab of the other pages."""
    yield from (("playground", f"method={method_id}") for method_id in METHODS)
    for topic_id in list(TOPICS)[1:]:
        yield from ((topic_id, f"view={tab}" if tab else "") for tab in TOPICS[topic_id].tabs)


def measure_call(function: Callable[[], Any]) -> tuple[float, Any]:
    start_time = time.process_time()
    result = function()
    return time.process_time() - start_time, result


def measure_view(topic_id: str, query: str) -> str:
    def create_request() -> SceneRequest:
        form = Form(dict(parse_qsl(query)) | {"seed": str(next(_SEEDS))})
        TOPICS[topic_id].build_view(form)
        return SceneRequest.from_form(topic_id, form)

    try:
        request = create_request()
        asyncio.run(run_job(request.create_job()))  # The queue rejects a job that exceeds its limits.
        seconds, packed_scene = measure_call(lambda: build_packed_scene(request))
    except UserFacingError:
        return "refused | | |"
    view = TOPICS[topic_id].build_view_from_params(request.settings)
    export_seconds, _ = measure_call(
        lambda: (
            render_standalone_page(packed_scene.content, ""),
            export_file("view.csv", view, packed_scene),
            export_file("view.py", view, packed_scene),
        )
    )
    megabytes = measure_peak_megabytes(lambda: build_packed_scene(create_request()))
    return " | ".join(
        f"{value:,.0f}"
        for value in (1e3 * seconds, len(packed_scene.content) / 1e3, megabytes, 1e3 * export_seconds)
    )


def main(cases: dict[str, str] = CASES) -> None:
    threadpool_limits(1)
    for topic_id, query in iter_variants():  # the first call of each also loads its libraries
        measure_view(topic_id, f"{query}&points=30&rounds=3")
    print("| Page | Case | Scene (ms) | Payload (kB) | Peak (MB) | Exports (ms) |" + "\n|" + "---|" * 6)
    for case, size_query in cases.items():
        for topic_id, query in [*iter_variants(), *OTHER_MEMBERS]:
            cells = measure_view(topic_id, f"{query}&{size_query}")
            print(f"| {topic_id} {query} | {case} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
