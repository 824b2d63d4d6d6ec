"""Schedules jobs on worker processes, under limits of time and memory, so that one laptop can serve a class.

Equal jobs run once, and their results are cached. A job starts in a fast slot. If it exceeds `SLOW_SECONDS`,
it moves to a slow slot at low priority, and later jobs with its `cost_key` start there. So slow jobs never
block fast ones. A job is cancelled as soon as no client is waiting for it.
"""

import os
import threading
import time
from collections.abc import Callable, Collection, Hashable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from enum import IntEnum
from operator import attrgetter
from typing import Any, NamedTuple

from cachetools import LRUCache

from ensemble_ui.jobs.worker import Worker, WorkerDiedError, is_start_expensive
from ensemble_ui.settings.form import UserFacingError

SLOW_SECONDS = 0.3  # of CPU time, like MAX_SECONDS
MAX_SECONDS = 6
MAX_MEMORY_BYTES = 1_000_000_000
CACHE_BYTES = 60_000_000
CLIENT_TIMEOUT_SECONDS = 3  # A client expires if it does not poll within this timeout.
SLOT_COUNT = min(os.process_cpu_count() or 1, 4)  # There are this many fast slots, and as many slow ones.


class Priority(IntEnum):
    FINAL = 0
    PREVIEW = 1  # while a slider is dragged
    PREFETCH = 2  # a value that a slider may take next


class LimitExceededError(UserFacingError):
    """A job exceeded `MAX_SECONDS` or `MAX_MEMORY_BYTES`."""


class _Preempted(Exception):
    """A running job must release its worker."""


@dataclass(frozen=True)
class JobSpec:
    """A picklable function call. Specs with equal `function` and `arguments` share one job and one result."""

    function: Callable[..., Any]
    arguments: tuple[Any, ...] = ()
    cost_key: Hashable = field(default=None, compare=False)  # equal for jobs of similar duration
    advice: str = field(default="", compare=False)  # what the user can change if the job exceeds a limit
    is_slow: bool = field(default=False, compare=False)  # True skips the attempt in a fast slot
    is_cacheable: bool = field(default=True, compare=False)
    upload_digest: str = field(default="", compare=False)  # of the user's table, if `arguments` hold one


@dataclass(eq=False)
class Job:
    spec: JobSpec
    is_slow: bool
    future: Future[Any] = field(default_factory=Future)
    is_running: bool = False
    crash_count: int = 0


class _Subscription(NamedTuple):
    job: Job
    priority: Priority
    expiry_time: float


def _estimate_bytes(job: Job) -> int:
    return 20_000 + (0 if job.future.exception() else getattr(job.future.result(), "nbytes", 0))


class JobQueue:
    def __init__(self, slot_count: int = SLOT_COUNT) -> None:
        self._slot_count, self._lock = slot_count, threading.RLock()
        self._jobs: dict[JobSpec, Job] = {}  # unfinished, the oldest first
        self._results: LRUCache[JobSpec, Job] = LRUCache(CACHE_BYTES, _estimate_bytes)
        # By client. Every request reads them all, which is slow in a TTLCache.
        self._subscriptions: dict[Hashable, _Subscription] = {}
        self._slow_cost_keys: LRUCache[Hashable, bool] = LRUCache(2_000)
        self._idle_workers: list[Worker] = []
        self._start_lock = threading.Lock()
        self.is_stopping = False  # The server is shutting down, so clients must stop waiting.

    def submit_job(self, client: Hashable, spec: JobSpec, priority: Priority = Priority.FINAL) -> Job:
        """Return the job for `spec`, in place of the last job of `client`. Call again to keep waiting."""
        with self._lock:
            previous, now = self._subscriptions.get(client), time.monotonic()
            # The previous job may have a result that is not cached.
            if previous and previous.job.spec == spec and not previous.job.future.cancelled():
                job = previous.job
            else:
                job = self._results.get(spec) or self._jobs.setdefault(spec, Job(spec, spec.is_slow))
            self._subscriptions[client] = _Subscription(job, priority, now + CLIENT_TIMEOUT_SECONDS)
            self._dispatch_jobs()
            return job

    def unsubscribe_client(self, client: Hashable, job: Job | None = None) -> None:
        """Stop waiting for the client's job. With `job`, do so only if the client has submitted no other."""
        with self._lock:
            subscription = self._subscriptions.get(client)
            if subscription and job in (None, subscription.job):
                del self._subscriptions[client]

    def get_queue_position(self, job: Job) -> int:
        """Return how many jobs must end before `job` can start, or 0 if it has started."""
        with self._lock:
            peers = [other for other in self._jobs.values() if other.is_slow == job.is_slow]
            if job.is_running or job not in peers:
                return 0
            return max(peers.index(job) - self._slot_count + 1, 1)

    @property
    def has_spare_capacity(self) -> bool:
        with self._lock:
            return sum(not job.is_slow for job in self._jobs.values()) < max(self._slot_count - 1, 1)

    def start_workers(self) -> None:
        """Keep a worker ready for each fast slot."""
        # Ctrl+C may kill a worker as it starts. A job that finds no idle worker starts its own.
        with self._start_lock, suppress(WorkerDiedError):
            while self._count_fast_workers() < self._slot_count:
                self._idle_workers.append(Worker())

    def evict_uploads(self, retained_digests: Collection[str]) -> None:
        """Free the results, and the workers' caches, of every upload that is not in `retained_digests`."""
        retained = {"", *retained_digests}
        with self._lock:
            for spec in [spec for spec in self._results if spec.upload_digest not in retained]:
                del self._results[spec]
            self._dispatch_jobs()  # This drops the expired subscriptions, which also hold specs.
            for worker in [worker for worker in self._idle_workers if worker.upload_digests - retained]:
                self._idle_workers.remove(worker)
                worker.stop()
                self._start_workers_in_background()

    def _start_workers_in_background(self) -> None:
        threading.Thread(target=self.start_workers, daemon=True).start()

    def _count_fast_workers(self) -> int:
        with self._lock:
            return len(self._idle_workers) + self._count_running(is_slow=False)

    def _count_running(self, is_slow: bool) -> int:
        with self._lock:
            return sum(job.is_running and job.is_slow == is_slow for job in self._jobs.values())

    def _collect_priorities(self) -> dict[Job, Priority]:
        """Drop expired subscriptions, and return the most urgent priority of each job that has a client."""
        now = time.monotonic()
        self._subscriptions = {
            client: subscription
            for client, subscription in self._subscriptions.items()
            if subscription.expiry_time > now
        }
        subscriptions = sorted(self._subscriptions.values(), key=attrgetter("priority"), reverse=True)
        return {subscription.job: subscription.priority for subscription in subscriptions}

    def _dispatch_jobs(self) -> None:
        waiting = [job for job in self._jobs.values() if not job.is_running]
        priorities = self._collect_priorities()
        free_slots = {is_slow: self._slot_count - self._count_running(is_slow) for is_slow in (False, True)}
        for job in sorted(waiting, key=lambda job: priorities.get(job, 0)):
            job.is_slow |= job.spec.cost_key in self._slow_cost_keys
            priority = priorities.get(job)
            reserved_slots = 0 if priority == Priority.FINAL else min(self._slot_count - 1, 1)
            if priority is None or (job.is_slow and priority == Priority.PREFETCH):
                del self._jobs[job.spec]
                job.future.cancel()
            elif free_slots[job.is_slow] > reserved_slots:
                free_slots[job.is_slow] -= 1
                job.is_running = True
                # With a fork server, a slow job gets a new worker, which exits afterwards.
                worker = self._pop_idle_worker() if is_start_expensive() or not job.is_slow else None
                if worker and job.is_slow:
                    self._start_workers_in_background()
                threading.Thread(target=self._run_job, args=(job, worker), daemon=True).start()

    def _pop_idle_worker(self) -> Worker | None:
        """Skip workers that were killed while idle, so that their deaths do not count against a job."""
        while self._idle_workers:
            if (worker := self._idle_workers.pop()).is_alive:
                return worker
            worker.stop()
        return None

    def _run_job(self, job: Job, worker: Worker | None) -> None:
        cpu_seconds, outcome = 0.0, None
        is_finished = is_reusable = False

        def monitor_usage(seconds: float, memory_bytes: int) -> None:
            nonlocal cpu_seconds
            cpu_seconds = seconds
            assert worker is not None
            self._enforce_limits(job, worker, seconds, memory_bytes)

        try:
            worker = worker or Worker()
            worker.upload_digests.add(job.spec.upload_digest)
            if job.is_slow:
                worker.lower_priority()
            outcome = worker.call_function(job.spec.function, job.spec.arguments, monitor_usage)
            is_finished, is_reusable = True, not job.is_slow
        except LimitExceededError as error:
            is_finished, outcome = True, error
        except WorkerDiedError:
            job.crash_count += 1
            is_finished = job.crash_count > 1
            outcome = UserFacingError("The process doing this work stopped twice. Try again.")
        except _Preempted:
            pass
        if worker and not is_reusable and is_start_expensive():
            is_reusable = worker.reset()
        with self._lock:
            job.is_running = False
            if worker and is_reusable and len(self._idle_workers) < 2 * self._slot_count:
                self._idle_workers.append(worker)
            elif worker:
                worker.stop()
            if is_finished:
                self._finish_job(job, outcome, cpu_seconds)
            self._dispatch_jobs()

    def _enforce_limits(self, job: Job, worker: Worker, seconds: float, memory_bytes: int) -> None:
        if seconds > MAX_SECONDS or memory_bytes > MAX_MEMORY_BYTES:
            limit = (
                f"{MAX_SECONDS:g} seconds"
                if seconds > MAX_SECONDS
                else f"{MAX_MEMORY_BYTES / 1e9:g} GB of memory"
            )
            raise LimitExceededError(f"The work was stopped at the limit of {limit}.")
        with self._lock:
            if seconds > SLOW_SECONDS and not job.is_slow:
                is_full = self._count_running(is_slow=True) >= self._slot_count
                job.is_slow = self._slow_cost_keys[job.spec.cost_key] = True
                if is_full:
                    raise _Preempted
                worker.lower_priority()
                self._dispatch_jobs()
                self._start_workers_in_background()
            # A fast job runs to its end even with no client, since that costs less than a new worker.
            if job.is_slow and self._collect_priorities().get(job, Priority.PREFETCH) == Priority.PREFETCH:
                raise _Preempted

    def _finish_job(self, job: Job, outcome: Any, cpu_seconds: float) -> None:
        del self._jobs[job.spec]
        if cpu_seconds <= SLOW_SECONDS:
            self._slow_cost_keys.pop(job.spec.cost_key, None)
        (job.future.set_exception if isinstance(outcome, Exception) else job.future.set_result)(outcome)
        # A job whose workers crashed may succeed another time.
        if job.spec.is_cacheable and job.crash_count < 2 and _estimate_bytes(job) <= CACHE_BYTES:
            self._results[job.spec] = job


QUEUE = JobQueue()
