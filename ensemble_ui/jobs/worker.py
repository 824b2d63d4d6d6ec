"""A process that runs one call at a time, and that the server can monitor and stop."""

import _thread
import multiprocessing
import multiprocessing.spawn
import os
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from multiprocessing.connection import Connection
from types import FrameType
from typing import Any

import psutil

PRELOAD_MODULE = "ensemble_ui.preload"  # named as text, because only the worker processes import it
MONITOR_INTERVAL_SECONDS = 0.04
INTERRUPT_SIGNAL = signal.SIGABRT  # It is only simulated. Windows has no SIGUSR1.
INTERRUPT_TIMEOUT_SECONDS = 2  # A call that is still in native code after this time is killed.
MAX_IDLE_BYTES = 400_000_000  # A larger worker is not reused after a slow job, so that it returns its memory.
LOW_PRIORITY = psutil.BELOW_NORMAL_PRIORITY_CLASS if sys.platform == "win32" else 15

# pandas loads pyarrow, whose allocator starts a thread, and forking a threaded process is unsafe.
os.environ.setdefault("JE_ARROW_MALLOC_CONF", "background_thread:false")
# A fork server loads the libraries once, so that a stopped worker is replaced in milliseconds.
_CONTEXT: Any = multiprocessing.get_context("spawn" if sys.platform == "win32" else "forkserver")
_CONTEXT.set_forkserver_preload([PRELOAD_MODULE])

# Each new process would also run the main script again, which loads Streamlit. A worker needs neither.
_get_default_preparation_data = multiprocessing.spawn.get_preparation_data
multiprocessing.spawn.get_preparation_data = lambda name: {
    key: value
    for key, value in _get_default_preparation_data(name).items()
    if not key.startswith("init_main")
}


class WorkerDiedError(Exception):
    pass


class _CallInterrupted(BaseException):
    """Raised inside a worker's call. It is no Exception, so that the job's own handlers do not catch it."""


def is_start_expensive() -> bool:
    """Under `spawn`, each worker imports every library again, which takes seconds."""
    return _CONTEXT.get_start_method() == "spawn"


@contextmanager
def _detect_process_exit() -> Iterator[None]:
    try:
        yield
    except (EOFError, OSError, psutil.Error) as error:
        raise WorkerDiedError from error


class Worker:
    def __init__(self) -> None:
        self.upload_digests: set[str] = set()  # of the uploads that the process's caches may hold
        self._connection, child_connection = _CONTEXT.Pipe()
        interrupt_receiver, self._interrupt_sender = _CONTEXT.Pipe(duplex=False)
        self._call_count, self._is_calling = 0, False
        self._child = _CONTEXT.Process(
            target=_serve_calls, args=(child_connection, interrupt_receiver), daemon=True
        )
        with _detect_process_exit():
            self._child.start()
            child_connection.close()
            interrupt_receiver.close()
            self._process = psutil.Process(self._child.pid)
            self._normal_priority = self._process.nice()
            self._connection.recv()  # The imports are done, so their CPU time will not count against a job.

    @property
    def is_alive(self) -> bool:
        return self._child.is_alive()

    def call_function(
        self, function: Callable[..., Any], arguments: tuple[Any, ...], monitor: Callable[[float, int], None]
    ) -> Any:
        """Return the result of `function(*arguments)`, or the exception that it raised.

        During the call, `monitor` receives its CPU seconds and the process's resident bytes, and may raise.
        """
        with _detect_process_exit():
            start_seconds = self._get_cpu_seconds()
            self._call_count += 1
            self._is_calling = True
            self._connection.send((self._call_count, function, arguments))
            while not self._connection.poll(MONITOR_INTERVAL_SECONDS):
                monitor(self._get_cpu_seconds() - start_seconds, self._process.memory_info().rss)
            self._is_calling = False
            return self._connection.recv()

    def lower_priority(self) -> None:
        """Only Windows can undo this without an administrator's rights."""
        with _detect_process_exit():
            self._process.nice(LOW_PRIORITY)

    def reset(self) -> bool:
        """Interrupt any current call and restore the priority. Return whether the worker is reusable."""
        with suppress(WorkerDiedError), _detect_process_exit():
            self._process.nice(self._normal_priority)
            return self._interrupt_call() and self._process.memory_info().rss <= MAX_IDLE_BYTES
        return False

    def stop(self) -> None:
        self._child.kill()
        self._connection.close()
        self._interrupt_sender.close()

    def _interrupt_call(self) -> bool:
        """Return whether the call has ended. The request is repeated, because the worker may ignore one."""
        deadline = time.monotonic() + INTERRUPT_TIMEOUT_SECONDS
        while self._is_calling and time.monotonic() < deadline:
            self._interrupt_sender.send(self._call_count)
            if self._connection.poll(MONITOR_INTERVAL_SECONDS):
                self._connection.recv_bytes()
                self._is_calling = False
        return not self._is_calling

    def _get_cpu_seconds(self) -> float:
        return sum(self._process.cpu_times()[:2])


class _Interrupter:
    """Ends a worker's call when the server sends its number. A late request cannot end the next call."""

    def __init__(self, receiver: Connection) -> None:
        self._running_number: int | None = None
        self._requested_number = 0
        signal.signal(INTERRUPT_SIGNAL, self._handle_signal)
        threading.Thread(target=self._receive_requests, args=(receiver,), daemon=True).start()

    def run_call(self, number: int, function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
        try:
            self._running_number = number
            outcome = _capture_outcome(function, arguments)
            self._running_number = None
        except _CallInterrupted:
            return None
        return outcome

    def _receive_requests(self, receiver: Connection) -> None:
        with suppress(EOFError, OSError):
            while True:
                self._requested_number = receiver.recv()
                _thread.interrupt_main(INTERRUPT_SIGNAL)

    def _handle_signal(self, signal_number: int, frame: FrameType | None) -> None:
        if self._running_number == self._requested_number and frame and _is_interruptible(frame):
            self._running_number = None
            raise _CallInterrupted


def _is_interruptible(frame: FrameType) -> bool:
    """An exception during an import, or while a cache is updated, could corrupt state for later calls."""
    modules = [caller.f_globals.get("__name__", "") for caller, _ in traceback.walk_stack(frame)]
    return not modules[0].startswith("cachetools") and "importlib._bootstrap" not in modules


def _serve_calls(connection: Connection, interrupt_receiver: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The server handles Ctrl+C.
    interrupter = _Interrupter(interrupt_receiver)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    import_module(PRELOAD_MODULE)
    connection.send("ready")
    while True:
        try:
            call = connection.recv()
        except EOFError:
            return
        connection.send(interrupter.run_call(*call))
        del call


def _capture_outcome(function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    try:
        return function(*arguments)
    except Exception as error:
        error.add_note(traceback.format_exc())  # The traceback object cannot be pickled.
        return error


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(0)
