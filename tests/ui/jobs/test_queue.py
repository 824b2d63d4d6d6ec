import multiprocessing
import os
import time

import psutil
import pytest

from ensemble_ui.jobs import queue as queue_module
from ensemble_ui.jobs import worker as worker_module
from ensemble_ui.jobs.queue import JobQueue, JobSpec, LimitExceededError, Priority
from ensemble_ui.jobs.waiting import ServerStoppingError, run_job
from ensemble_ui.settings.form import UserFacingError
from tests.event_loops import run_in_new_thread
from tests.ui.jobs import sample_jobs

ENDLESS_SECONDS = 1000
FAST_JOB = JobSpec(abs, (-3,), "fast")


@pytest.fixture
def queue(monkeypatch):
    monkeypatch.setattr(queue_module, "CLIENT_TIMEOUT_SECONDS", 120)
    monkeypatch.setattr(queue_module, "MAX_SECONDS", 120)
    queue = JobQueue(slot_count=1)
    yield queue
    for client in "abc":
        queue.submit_job(client, FAST_JOB)


@pytest.fixture
def spawned_workers(monkeypatch):
    """Start workers by `spawn`, as on Windows, and return the list of all that have been created."""
    monkeypatch.setattr(worker_module, "_CONTEXT", multiprocessing.get_context("spawn"))
    # Unlike Windows, POSIX forbids restoring a lowered priority.
    monkeypatch.setattr(worker_module, "LOW_PRIORITY", psutil.Process().nice())
    monkeypatch.setattr(worker_module, "INTERRUPT_TIMEOUT_SECONDS", 60)
    workers = []

    class RecordedWorker(worker_module.Worker):
        def __init__(self):
            super().__init__()
            workers.append(self)

    monkeypatch.setattr(queue_module, "Worker", RecordedWorker)
    yield workers
    for worker in workers:
        worker.stop()


def get_result(queue, spec):
    return run_in_new_thread(run_job(spec, queue=queue))


def create_endless_job(log_path, **options):
    return JobSpec(sample_jobs.log_pid_and_spin, (log_path, ENDLESS_SECONDS), "slow", **options)


def wait_until(condition):
    for _ in range(6000):
        if condition():
            return
        time.sleep(0.01)
    pytest.fail("The condition did not become true within 60 s.")


def test_equal_jobs_of_sixty_clients_run_once(queue, tmp_path):
    spec = JobSpec(sample_jobs.log_pid_and_spin, (tmp_path / "log", 0.1))
    jobs = [queue.submit_job(client, spec) for client in range(60)]
    assert {job.future.result() for job in jobs} == {get_result(queue, spec)}
    assert len((tmp_path / "log").read_text().split()) == 1


def test_job_is_stopped_at_time_limit(queue, tmp_path, monkeypatch):
    monkeypatch.setattr(queue_module, "MAX_SECONDS", 0.5)
    with pytest.raises(LimitExceededError, match=r"0\.5 seconds\. Use fewer points\."):
        get_result(queue, create_endless_job(tmp_path / "log", advice="Use fewer points."))
    wait_until(lambda: not psutil.pid_exists(int((tmp_path / "log").read_text())))


def test_job_is_stopped_at_memory_limit(queue, monkeypatch):
    monkeypatch.setattr(queue_module, "MAX_MEMORY_BYTES", 500_000_000)
    with pytest.raises(LimitExceededError, match="memory"):
        get_result(queue, JobSpec(sample_jobs.hold_memory, (500_000_000,)))


def test_slow_jobs_do_not_block_fast_jobs(queue, tmp_path):
    jobs = [queue.submit_job(client, create_endless_job(tmp_path / client)) for client in "abc"]
    assert get_result(queue, FAST_JOB) == 3
    assert [queue.get_queue_position(job) for job in jobs] == [0, 1, 2]
    assert not (tmp_path / "b").exists()  # Its cost key was known to be slow, so it took no fast slot.


def test_job_is_cancelled_when_its_client_submits_another(queue, tmp_path):
    running, waiting = (queue.submit_job(client, create_endless_job(tmp_path / client)) for client in "ab")
    wait_until(lambda: running.is_slow)
    for client in "ba":
        queue.submit_job(client, FAST_JOB)
    wait_until(lambda: running.future.cancelled() and waiting.future.cancelled())
    wait_until(lambda: not psutil.pid_exists(int((tmp_path / "a").read_text())))
    assert not (tmp_path / "b").exists()


def test_job_is_cancelled_when_its_client_stops_polling(tmp_path, monkeypatch):
    monkeypatch.setattr(queue_module, "CLIENT_TIMEOUT_SECONDS", 0.2)
    wait_until(JobQueue(slot_count=1).submit_job("a", create_endless_job(tmp_path / "a")).future.cancelled)


def test_jobs_start_in_order_of_priority(queue):
    finished = []
    queue.submit_job("a", JobSpec(time.sleep, (0.5,)))
    for client, priority in enumerate([Priority.PREFETCH, Priority.PREVIEW, Priority.FINAL]):
        job = queue.submit_job(client, JobSpec(int, (int(priority),)), priority)
        job.future.add_done_callback(lambda future: finished.append(future.result()))
    wait_until(lambda: len(finished) == 3)
    assert finished == [Priority.FINAL, Priority.PREVIEW, Priority.PREFETCH]


def test_job_is_retried_once_if_its_worker_crashes(queue, tmp_path):
    assert get_result(queue, JobSpec(sample_jobs.crash_until_attempt, (tmp_path / "once", 2))) == "done"
    with pytest.raises(UserFacingError, match="stopped twice"):
        get_result(queue, JobSpec(sample_jobs.crash_until_attempt, (tmp_path / "always", 9)))
    assert len((tmp_path / "always").read_text().split()) == 2


def test_job_succeeds_after_all_idle_workers_are_killed(tmp_path):
    queue = JobQueue(slot_count=2)
    queue.start_workers()
    jobs = [
        queue.submit_job(client, JobSpec(sample_jobs.log_pid_and_spin, (tmp_path / client, 0.1)))
        for client in "ab"
    ]
    workers = {psutil.Process(job.future.result()) for job in jobs}
    assert len(workers) == 2
    for worker in workers:
        worker.kill()
    psutil.wait_procs(workers)
    assert get_result(queue, FAST_JOB) == 3


def test_result_cache_is_limited_in_size(monkeypatch):
    monkeypatch.setattr(queue_module, "CACHE_BYTES", 250_000)
    queue = JobQueue(slot_count=1)
    specs = (JobSpec(sample_jobs.create_zeros, (100_000, key)) for key in "abcca")
    a, _, c, c_again, a_again = (get_result(queue, spec) for spec in specs)
    assert c_again is c
    assert a_again is not a


def test_evicting_an_upload_drops_its_results_and_its_worker(queue):
    spec = JobSpec(os.getpid, upload_digest="digest")
    worker_pid = get_result(queue, spec)
    queue.evict_uploads(retained_digests=["digest"])
    assert get_result(queue, spec) == worker_pid
    queue.evict_uploads(retained_digests=[])
    assert get_result(queue, spec) != worker_pid
    wait_until(lambda: not psutil.pid_exists(worker_pid))


def test_waiting_ends_when_the_server_stops(queue, tmp_path):
    async def stop_server():
        queue.is_stopping = True

    with pytest.raises(ServerStoppingError):
        run_in_new_thread(run_job(create_endless_job(tmp_path / "log"), on_poll=stop_server, queue=queue))


def test_spawned_workers_are_reused_after_slow_cancelled_and_stopped_jobs(
    spawned_workers, queue, tmp_path, monkeypatch
):
    queue.start_workers()
    log_path = tmp_path / "log"
    get_result(queue, JobSpec(sample_jobs.log_pid_and_spin, (log_path,), is_slow=True))
    wait_until(lambda: len(spawned_workers) == 2)  # One for the fast slot, and one for the slow slot.
    for index in range(2):
        get_result(queue, JobSpec(sample_jobs.log_pid_and_spin, (log_path, 0.4 + index / 100), index))
        cancelled_path = tmp_path / f"cancelled-{index}"
        job = queue.submit_job("a", create_endless_job(cancelled_path, is_slow=True))
        wait_until(cancelled_path.exists)
        queue.unsubscribe_client("a")
        wait_until(job.future.cancelled)
    monkeypatch.setattr(queue_module, "MAX_SECONDS", 0.5)
    with pytest.raises(LimitExceededError):
        get_result(queue, create_endless_job(log_path))
    assert get_result(queue, FAST_JOB) == 3
    assert [worker.is_alive for worker in spawned_workers] == [True, True]


def test_spawned_worker_is_killed_if_its_call_cannot_be_interrupted(spawned_workers, queue, monkeypatch):
    monkeypatch.setattr(worker_module, "INTERRUPT_TIMEOUT_SECONDS", 0.2)
    monkeypatch.setattr(queue_module, "MAX_SECONDS", 0.1)
    with pytest.raises(LimitExceededError):
        get_result(queue, JobSpec(sum, (range(10**15),)))
    wait_until(lambda: not spawned_workers[0].is_alive)
    assert get_result(queue, FAST_JOB) == 3


def test_evicted_worker_is_replaced_before_the_next_job(spawned_workers, queue):
    get_result(queue, JobSpec(os.getpid, upload_digest="digest"))
    assert get_result(queue, FAST_JOB) == 3
    queue.evict_uploads(retained_digests=[])
    wait_until(lambda: [worker.is_alive for worker in spawned_workers] == [False, True])
