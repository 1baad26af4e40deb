"""Facts about this machine and its processes."""

import os
import signal


def usable_cores() -> int:
    """The cores that this process may use, which under a batch system are fewer than the machine's."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def describe_exit(status: int) -> str:
    """A process's end in words. A negative status is a signal, as in ``subprocess``."""
    return (
        f"signal {-status}, {signal.strsignal(-status)}"
        if -signal.NSIG < status < 0
        else f"exit status {status}"
    )
