"""How many browsers the server can hold. Each connection is an open file, and the system limits those."""

import sys

import psutil

if sys.platform != "win32":
    import resource

OPEN_FILE_TARGET = 10_240  # OPEN_MAX, which every macOS accepts. A student holds two files.
# The files above this fraction of the limit are reserved for admitted browsers' requests, and for workers.
ADMISSION_FRACTION = 0.75


def raise_open_file_limit() -> None:
    """The soft limit is usually 256 on macOS and 1,024 on Linux. Windows has no such limit on sockets."""
    if sys.platform != "win32":
        soft_limit, hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)
        target = OPEN_FILE_TARGET
        if hard_limit != resource.RLIM_INFINITY:
            target = min(target, hard_limit)
        if soft_limit != resource.RLIM_INFINITY and soft_limit < target:
            resource.setrlimit(resource.RLIMIT_NOFILE, (target, hard_limit))


def is_room_full() -> bool:
    """Return whether one more browser would leave too few files for those that are already connected."""
    if sys.platform == "win32":
        return False
    limit, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    try:
        return limit != resource.RLIM_INFINITY and psutil.Process().num_fds() > ADMISSION_FRACTION * limit
    except OSError:  # On Linux, counting the files needs one more.
        return True
