"""Facts about this machine and its processes."""

import os
import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress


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


@contextmanager
def process_group() -> Iterator[int]:
    """A group for child processes, which are killed when the block ends or this process dies in any way.

    Its leader waits for the end of a pipe that only this process holds. The group does not see Ctrl-C,
    on which OMNeT++ would end its run early and write results that look complete.
    """
    leader = ["sh", "-c", "read _; kill -s KILL 0"]
    with subprocess.Popen(leader, stdin=subprocess.PIPE, process_group=0) as process:
        try:
            yield process.pid
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
