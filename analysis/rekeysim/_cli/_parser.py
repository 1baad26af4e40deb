"""Reads the command line. Each command is a module of this package with ``configure`` and ``execute``."""

import argparse
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules

from rekeysim._version import __version__


def parse(argv: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="rekeysim", description="Simulate IPsec tunnels that are keyed by QKD.", allow_abbrev=False
    )
    parser.add_argument("--version", action="version", version=f"rekeysim {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    modules = iter_modules([str(Path(__file__).parent)])
    for name in (each.name for each in modules if not each.name.startswith("_")):
        module = import_module(f"{__package__}.{name}")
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
