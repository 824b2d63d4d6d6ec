"""Jobs for the queue's tests. Workers import them from here."""

import os
import time
from pathlib import Path

import numpy as np


def log_pid_and_spin(path, cpu_seconds=0.0):
    with Path(path).open("a") as file:
        print(os.getpid(), file=file)
    start_time = time.process_time()
    while time.process_time() - start_time < cpu_seconds:
        pass
    return os.getpid()


def hold_memory(size):
    buffer = b"x" * size
    time.sleep(60)
    return len(buffer)


def crash_until_attempt(path, attempt_number):
    log_pid_and_spin(path)
    if len(Path(path).read_text().split()) < attempt_number:
        os._exit(1)
    return "done"


def create_zeros(size, cache_key):
    return np.zeros(size, np.uint8)
