"""The ``rekeysim`` command. It imports next to nothing until it can catch Ctrl-C."""

import os
import signal
import sys
from collections.abc import Sequence

from rekeysim._errors import RekeysimError


def main(argv: Sequence[str] | None = None) -> int:
    words = sys.argv[1:] if argv is None else argv
    stops = _catch_stops() if argv is None else []
    try:
        return _execute(words)
    except BaseException as error:
        # A library that is interrupted while it loads may raise an ImportError or a RuntimeError instead.
        if stops or isinstance(error, KeyboardInterrupt):
            print("rekeysim: interrupted", file=sys.stderr)
            return 128 + signal.SIGINT
        if not isinstance(error, RekeysimError | OSError):
            raise
        try:
            sys.stdout.flush()
        except OSError:
            # Python would complain again when it flushes at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            # The reader, such as `head`, has left.
            return 128 + signal.SIGPIPE
        print(f"rekeysim: error: {error}", file=sys.stderr)
        # For `compare`, 1 means a change.
        return 2 if words and words[0] == "compare" else 1


def _execute(argv: Sequence[str]) -> int:
    from rekeysim._cli._parser import parse

    try:
        args = parse(argv)
        status: int = args.execute(args)
        return status
    finally:
        sys.stdout.flush()


def _catch_stops() -> list[int]:
    """Make a batch system's SIGTERM and a closed terminal act as Ctrl-C. Signals that came join the list."""
    stops: list[int] = []

    def stop(number: int, _frame: object) -> None:
        stops.append(number)
        raise KeyboardInterrupt

    def stop_again(dropped: "sys.UnraisableHookArgs") -> None:
        """Python drops an exception in a finalizer, and every import runs some."""
        if dropped.exc_type is KeyboardInterrupt:
            signal.signal(signal.SIGALRM, stop)
            signal.setitimer(signal.ITIMER_REAL, 0.01)
        else:
            sys.__unraisablehook__(dropped)

    sys.unraisablehook = stop_again
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        # nohup is respected.
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, stop)
    return stops
