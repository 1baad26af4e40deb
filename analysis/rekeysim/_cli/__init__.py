"""The ``rekeysim`` command. Each command is a module with ``configure`` and ``execute``."""

import argparse
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from pkgutil import iter_modules

from rekeysim._errors import RekeysimError
from rekeysim._version import __version__


def main(argv: Sequence[str] | None = None) -> int:
    args = _parse(sys.argv[1:] if argv is None else argv)
    # A batch system's SIGTERM and a closed terminal must end the engines as Ctrl-C does. nohup is respected.
    for stop in (signal.SIGTERM, signal.SIGHUP):
        if argv is None and signal.getsignal(stop) == signal.SIG_DFL:
            signal.signal(stop, signal.default_int_handler)
    try:
        status: int = args.execute(args)
        sys.stdout.flush()
        return status
    except BrokenPipeError:
        # The reader, such as `head`, has left. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except (RekeysimError, OSError) as error:
        print(f"rekeysim: error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("rekeysim: interrupted", file=sys.stderr)
        return 128 + signal.SIGINT


def _parse(argv: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="rekeysim", description="Simulate IPsec tunnels that are keyed by QKD.", allow_abbrev=False
    )
    parser.add_argument("--version", action="version", version=f"rekeysim {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name in (each.name for each in iter_modules(__path__) if not each.name.startswith("_")):
        module = import_module(f"{__name__}.{name}")
        # argparse takes a help text for a format string.
        brief = (module.__doc__ or "").replace("%", "%%")
        command = commands.add_parser(name, help=brief, description=module.__doc__, allow_abbrev=False)
        command.set_defaults(execute=module.execute)
        module.configure(command)

    chosen = commands.choices.get(argv[0]) if argv else None
    if chosen is None or chosen.get_default("overrides") is None:
        return parser.parse_args(argv)
    # argparse would take an override with a space in it for a positional argument.
    own = chosen.get_default("own_options")
    overrides = [
        arg for arg in argv if arg.startswith("--") and "=" in arg and arg.partition("=")[0] not in own
    ]
    args, unknown = chosen.parse_known_args([arg for arg in argv[1:] if arg not in overrides])
    if unknown:
        chosen.error(f"unrecognized arguments: {' '.join(unknown)}. Write an override as --name=value.")
    args.overrides = overrides
    return args
