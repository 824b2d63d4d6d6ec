"""A live class load test: simulated students call the routes of a server that this starts on loopback.

Each student long-polls as a browser does. The instructor's client requests the board after each change.
The student count and the duration are capped, and the records go to a temporary directory.
"""

import argparse
import asyncio
import gzip
import json
import random
import re
import secrets
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import psutil

from benchmarks.driver import Server, run_server
from benchmarks.room import send_post

ANSWER_WINDOW_SECONDS = 10  # All the students answer within this time.
BOARD_PAUSE_SECONDS = 0.12
STEP_COUNT, STEP_SECONDS, TIMEOUT_SECONDS = 6, 2, 60
HEADERS = "Content-Type: application/json\r\nAccept-Encoding: gzip"


@dataclass
class Client:
    port: int
    credentials: dict[str, str]
    token: str = field(default_factory=lambda: secrets.token_hex(16))

    async def post_json(self, path: str, values: dict[str, Any]) -> bytes:
        content = await send_post(self.port, path, json.dumps(values).encode(), HEADERS)
        return gzip.decompress(content) if content.startswith(b"\x1f\x8b") else content

    async def send_command(self, command: str, **values: Any) -> Any:
        credentials = self.credentials | {"token": self.token}
        return json.loads(await self.post_json(f"class/{command}", values | {"member": credentials}))

    async def request_view(self, page: str, link: dict[str, str], **extra_fields: Any) -> dict[str, Any]:
        request = {"page": page, "link": link, "client": self.token, **extra_fields}
        if page in ("class", "workshop"):
            request["member"] = self.credentials | {"token": self.token}
        while True:
            content = await self.post_json("view", request)
            reply = json.loads(content[4 : 4 + int.from_bytes(content[:4], "little")])
            if reply["ahead"] is None:
                return reply

    async def poll_status(self, handle_status: Callable[[dict[str, Any]], Awaitable[None]]) -> None:
        known_version = -1
        while True:
            status = await self.send_command("watch", seen=known_version)
            if status["version"] != known_version:
                await handle_status(status)
            known_version = status["version"]


@dataclass
class Classroom:
    instructor: Client
    students: list[Client]
    arrival_times: dict[str, list[float]] = field(default_factory=dict)  # by link, one time per student

    async def follow_presenter(self, student: Client) -> None:
        """Request a scene when the presenter's settings change. A change of round needs no request."""
        settings: dict[str, str] = {}

        async def handle_status(status: dict[str, Any]) -> None:
            nonlocal settings
            if presenter_state := status["lead"]:
                if (requested_settings := presenter_state["link"] | {"round": ""}) != settings:
                    await student.request_view(presenter_state["page"], presenter_state["link"])
                settings = requested_settings
                self.arrival_times.setdefault(json.dumps(presenter_state["link"]), []).append(
                    time.perf_counter()
                )

        await student.poll_status(handle_status)

    async def measure_presenting(self, links: list[dict[str, str]]) -> list[float]:
        latencies: list[float] = []
        for link in links:
            await self.instructor.request_view("adaboost", link)
            start_time = time.perf_counter()
            await self.instructor.send_command("lead", lead={"page": "adaboost", "link": link}, begins=True)
            arrivals = self.arrival_times.setdefault(json.dumps(link), [])
            await asyncio.sleep(STEP_SECONDS)
            await _wait_for_arrivals(arrivals, len(self.students))
            latencies += [arrival_time - start_time for arrival_time in arrivals]
        return latencies

    async def measure_answers(
        self, tab: str, count_pattern: str, submit: Callable[[Client], Awaitable[Any]]
    ) -> list[float]:
        """Return the seconds from sending the k-th answer until the instructor's page counts k answers."""
        send_times: list[float] = []
        display_times: list[float] = []

        async def handle_status(status: dict[str, Any]) -> None:
            html = "".join((await self.instructor.request_view("class", {"tab": tab}))["regions"].values())
            answer_count = sum(map(int, re.findall(count_pattern, html)))
            display_times.extend([time.perf_counter()] * (answer_count - len(display_times)))
            await asyncio.sleep(BOARD_PAUSE_SECONDS)

        async def submit_after_delay(student: Client, delay: float) -> None:
            await asyncio.sleep(delay)
            send_times.append(time.perf_counter())
            await submit(student)

        board_task, rng = asyncio.create_task(self.instructor.poll_status(handle_status)), random.Random(0)
        await asyncio.gather(
            *(submit_after_delay(student, rng.uniform(0, ANSWER_WINDOW_SECONDS)) for student in self.students)
        )
        await _wait_for_arrivals(display_times, len(send_times))
        board_task.cancel()
        return [end - start for start, end in zip(send_times, display_times, strict=False)]

    async def measure_exercise(self) -> list[float]:
        link = {"lesson": "adaboost", "step": "alpha"}
        for student in self.students:
            await student.request_view("workshop", link)

        async def submit_answer(student: Client) -> None:
            """Send the answer, and then request the view that shows its feedback."""
            action = {"type": "answer", "text": "7"}
            credentials = student.credentials | {"token": student.token}
            reply = await student.post_json(
                "exercise", {"link": link, "action": action, "member": credentials}
            )
            await student.request_view("workshop", link, feedback=json.loads(reply)["feedback"])

        return await self.measure_answers("board", r'data-count="\w+">(\d+)', submit_answer)

    async def measure_activity(
        self, activity_type: str, subject: str, create_entry: Callable[[], dict[str, Any]]
    ) -> list[float]:
        await self.instructor.send_command("start", kind=activity_type, subject=subject)
        step = (await self.instructor.request_view("class", {}))["live"]["step"]

        async def submit(student: Client) -> None:
            await student.send_command("enter", step=step, **create_entry())
            await student.request_view("class", {})

        return await self.measure_answers("projector", r"(\d+) of \d+ answered", submit)


async def _wait_for_arrivals(arrivals: list[float], expected_count: int) -> None:
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while len(arrivals) < expected_count and time.monotonic() < deadline:
        await asyncio.sleep(0.05)


def _create_drawing() -> dict[str, Any]:
    x = np.linspace(0.05, 0.95, 70)
    y = 0.5 + random.uniform(0.1, 0.3) * np.sin(7 * x + random.random())
    return {"lines": [np.column_stack([x, y]).round(3).tolist()]}


def _read_cpu_seconds(server: Server) -> float:
    main_process = psutil.Process(server.pid)
    processes = [main_process, *main_process.children(recursive=True)]
    return sum(sum(process.cpu_times()[:2]) for process in processes)


async def run_scenarios(server: Server, student_count: int) -> None:
    instructor = Client(server.port, {"key": server.instructor_key})
    class_credentials = await instructor.send_command("open", name="Benchmark")
    instructor.credentials |= class_credentials
    classroom = Classroom(instructor, [Client(server.port, class_credentials) for _ in range(student_count)])
    for index, student in enumerate(classroom.students):
        await student.send_command("join", name=f"Student {index}")
    follow_tasks = [
        asyncio.create_task(classroom.follow_presenter(student)) for student in classroom.students
    ]

    async def report_scenario(title: str, expected_count: int, measurement: Awaitable[list[float]]) -> None:
        start_time, start_cpu_seconds = time.monotonic(), _read_cpu_seconds(server)
        latencies = await measurement
        cores = (_read_cpu_seconds(server) - start_cpu_seconds) / (time.monotonic() - start_time)
        cells = " | ".join(f"{quantile:.2f}" for quantile in np.quantile(latencies, [0.5, 0.95, 1]))
        lost_count = expected_count - len(latencies)
        print(f"| {student_count} | {title} | {cells} | {lost_count} | {cores:.2f} |", flush=True)

    await report_scenario("An exercise's answer", student_count, classroom.measure_exercise())
    await report_scenario(
        "A poll's answer",
        student_count,
        classroom.measure_activity("poll", "bagging/more-trees", lambda: {"option": 1}),
    )
    await report_scenario(
        "A drawing", student_count, classroom.measure_activity("bagging", "moons", _create_drawing)
    )
    await report_scenario(
        "A stump",
        student_count,
        classroom.measure_activity("boosting", "moons", lambda: {"threshold": random.random()}),
    )
    await classroom.measure_presenting([{"round": "1"}])
    await report_scenario(
        "A followed round",
        student_count * STEP_COUNT,
        classroom.measure_presenting([{"round": str(2 + i)} for i in range(STEP_COUNT)]),
    )
    await report_scenario(
        "A followed setting",
        student_count * STEP_COUNT,
        classroom.measure_presenting([{"seed": str(1 + i)} for i in range(STEP_COUNT)]),
    )
    for task in follow_tasks:
        task.cancel()


def main(students: list[int]) -> None:
    print(
        "| Students | What | Median (s) | 95% (s) | Longest (s) | Lost | Server's cores |\n"
        + "|---" * 7
        + "|"
    )
    for student_count in students[:3]:
        with run_server() as server:
            asyncio.run(run_scenarios(server, min(student_count, 500)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--students", type=int, nargs="+", default=[150, 300], help="up to 3 sizes, each up to 500"
    )
    main(**vars(parser.parse_args()))
