"""A classroom load test: simulated students call the view route of a server that this starts on loopback.

Each student downloads the page, holds a Streamlit session, moves the noise slider every five seconds and then
prefetches three stops, as a browser does. Each has a different seed, to avoid cache hits. The server starts
with macOS's soft limit of 256 open files. The student count and the duration are capped.
"""

import argparse
import asyncio
import json
import random
import secrets
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl

import numpy as np
import psutil

from benchmarks.driver import Server, limit_open_files, run_server
from benchmarks.visitor import SharedNetwork, visit_page
from ensemble_ui.jobs.queue import Priority
from ensemble_ui.server.capacity import raise_open_file_limit

PAGES = [
    ("playground", "method=random-forest"),
    ("playground", "method=gradient-boosting"),
    ("bagging", ""),
    ("adaboost", ""),
    ("gradient-boosting", ""),
    ("voting", "view=combine"),
]
SLOWEST_PAGE = ("playground", "method=bagging&member=neighbours&neighbours=50&points=5000&rounds=500")
CHANGE_INTERVAL_SECONDS = 5
WIFI_BITS_PER_SECOND = 50e6
JSON_HEADER = "Content-Type: application/json"


async def send_post(port: int, path: str, body: bytes, headers: str) -> bytes:
    """Use plain HTTP/1.0, because a client library would take more CPU time than the server."""
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    writer.write(
        f"POST /api/{path} HTTP/1.0\r\n{headers}\r\nContent-Length: {len(body)}\r\n\r\n".encode() + body
    )
    response_head, _, content = (await asyncio.wait_for(reader.read(), 120)).partition(b"\r\n\r\n")
    writer.close()
    if response_head.split()[1] not in (b"200", b"204"):
        raise RuntimeError(f"POST /api/{path} failed: {response_head[:40]!r} {content[:200]!r}")
    return content


@dataclass
class Student:
    port: int
    student_id: int
    page: str
    query: str

    async def request_view(self, noise: float, priority: Priority) -> dict[str, Any]:
        query_params = dict(parse_qsl(self.query), seed=str(self.student_id), noise=f"{noise:g}")
        client_id = f"{self.student_id} {priority == Priority.PREFETCH}"
        request = {"page": self.page, "link": query_params, "client": client_id, "priority": priority}
        content = await send_post(self.port, "view", json.dumps(request).encode(), JSON_HEADER)
        return json.loads(content[4 : 4 + int.from_bytes(content[:4], "little")] or "{}")

    async def measure_change(self, noise: float) -> float:
        """Return the seconds until the final scene or an error message arrives."""
        start_time = time.perf_counter()
        while (await self.request_view(noise, Priority.FINAL))["ahead"] is not None:
            pass
        return time.perf_counter() - start_time

    async def simulate_session(self, deadline: float, is_dragging: bool = False) -> list[float]:
        rng, latencies = random.Random(self.student_id), []
        await asyncio.sleep(rng.uniform(0, CHANGE_INTERVAL_SECONDS))
        while (start_time := time.monotonic()) < deadline:
            while is_dragging and time.monotonic() < start_time + CHANGE_INTERVAL_SECONDS - 1:
                await asyncio.gather(
                    self.request_view(rng.uniform(0, 0.7), Priority.PREVIEW), asyncio.sleep(1 / 60)
                )
            latencies.append(await self.measure_change(noise := rng.uniform(0.05, 0.7)))
            for stop_offset in (1, -1, 2):
                if not (await self.request_view(noise + stop_offset / 100, Priority.PREFETCH)).get("scene"):
                    break
            await asyncio.sleep(max(0, start_time + CHANGE_INTERVAL_SECONDS - time.monotonic()))
        return latencies

    async def upload_table(self) -> None:
        rows = "".join(
            f"{i % 997}.{self.student_id},{i % 991}.5,{'x' * 30},{'ab'[i % 2]}\n" for i in range(2000)
        )
        header = "X-Table: " + json.dumps({"token": f"{self.student_id:032}"})
        response = await send_post(self.port, "table", f"u,v,text,kind\n{rows * 98}".encode(), header)
        if not json.loads(response.splitlines()[-1])["usable"]:
            raise RuntimeError(f"The server rejected the uploaded table: {response!r}")


def measure_memory_megabytes(server: Server) -> float:
    """Sum the server's processes, using PSS where available so that shared pages count once."""
    main_process = psutil.Process(server.pid)
    usages = [main_process.memory_full_info()]
    for child in main_process.children(recursive=True):
        with suppress(psutil.NoSuchProcess):  # A worker may exit after it was listed.
            usages.append(child.memory_full_info())
    return sum(getattr(usage, "pss", usage.rss) for usage in usages) / 1e6


async def measure_joining(server: Server, student_count: int) -> float:
    """Return the seconds until all students, who arrive at once and share the Wi-Fi, have joined a class."""
    network = SharedNetwork(WIFI_BITS_PER_SECOND)

    async def post_json(path: str, **values: Any) -> bytes:
        content = await send_post(server.port, path, json.dumps(values).encode(), JSON_HEADER)
        await network.transfer_bytes(len(content))
        return content

    instructor = {"key": server.instructor_key, "token": secrets.token_hex(16)}
    credentials = json.loads(await post_json("class/open", name="Benchmark", member=instructor))

    async def join_class(index: int) -> None:
        await sessions.enter_async_context(visit_page(server.port, "class", network))
        await post_json("view", page="class")
        member = credentials | {"token": secrets.token_hex(16)}
        await post_json("class/join", name=f"Student {index}", member=member)
        await post_json("view", page="class", member=member)

    async with AsyncExitStack() as sessions:
        start_time = time.perf_counter()
        await asyncio.gather(*map(join_class, range(student_count)))
        return time.perf_counter() - start_time


async def run_scenarios(server: Server, student_count: int, duration_seconds: float) -> None:
    student_ids = iter(range(1000, 10_000))

    def create_students(group_size: int, pages: list[tuple[str, str]] = PAGES) -> list[Student]:
        return [Student(server.port, next(student_ids), *pages[i % len(pages)]) for i in range(group_size)]

    async def report_scenario(
        title: str,
        students: Sequence[Student],
        *,
        dragging: Sequence[Student] = (),
        unmeasured: Sequence[Student] = (),
        uploading: Sequence[Student] = (),
    ) -> None:
        async with AsyncExitStack() as sessions:
            for student in (*students, *dragging, *unmeasured, *uploading):
                await sessions.enter_async_context(visit_page(server.port, student.page))
            deadline = time.monotonic() + duration_seconds
            latency_lists, *_ = await asyncio.gather(
                asyncio.gather(
                    *(student.simulate_session(deadline) for student in students),
                    *(student.simulate_session(deadline, is_dragging=True) for student in dragging),
                ),
                asyncio.gather(*(student.simulate_session(deadline) for student in unmeasured)),
                asyncio.gather(*(student.upload_table() for student in uploading)),
            )
            await asyncio.sleep(1)
            memory = measure_memory_megabytes(server)
        latencies = np.concatenate(latency_lists)
        median, p95, maximum = np.quantile(latencies, [0.5, 0.95, 1])
        cells = f"{len(latencies)} | {median:.2f} | {p95:.2f} | {maximum:.2f} | {memory:.0f}"
        print(f"| {title} | {cells} |", flush=True)

    await asyncio.gather(*(student.measure_change(0.3) for student in create_students(12)))
    seconds = await measure_joining(server, student_count)
    print(
        f"{student_count} phones on {WIFI_BITS_PER_SECOND / 1e6:g} Mbit/s have joined in {seconds:.0f} s.\n"
    )
    print("| Room | Changes | Median (s) | 95% (s) | Longest (s) | Memory after (MB) |\n" + "|---" * 6 + "|")
    for group_size in (student_count, student_count * 4 // 3, 2 * student_count):
        await report_scenario(f"{group_size} students", create_students(group_size))
    await report_scenario("30 dragging, and 30 others", create_students(30), dragging=create_students(30))
    await report_scenario(
        "60, beside 5 past the limit", create_students(60), unmeasured=create_students(5, [SLOWEST_PAGE])
    )
    await report_scenario("30, beside 20 uploads of 9 MB", create_students(30), uploading=create_students(20))


def main(students: int = 150, seconds: float = 30, against: Path | None = None) -> None:
    students, seconds = min(students, 200), min(seconds, 600)
    raise_open_file_limit()  # This process holds the other end of every connection.
    with run_server(command=limit_open_files(256)) as server:
        asyncio.run(run_scenarios(server, students, seconds))
    if against:
        options = ["--students", str(students), "--seconds", str(seconds)]
        subprocess.run([sys.executable, "-m", "benchmarks.room", *options], cwd=against, check=False)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--students", type=int, default=150, help="at most 200; up to twice as many are tried too"
    )
    parser.add_argument("--seconds", type=float, default=30, help="at most 600")
    parser.add_argument("--against", type=Path, help="another checkout, whose own benchmark is run too")
    main(**vars(parser.parse_args()))
