"""Show what is installed, and what --engine inet still needs."""

import argparse
import textwrap

from rekeysim._errors import RekeysimError
from rekeysim._paths import engine_program, project_root
from rekeysim._version import __version__

_LABEL_WIDTH = 17
_UNTESTED = (
    "This pair was not tested, so it may not compile or may give other numbers.\n"
    "Run `make test ENGINE=inet` in a clone before you rely on it."
)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--save", action="store_true", help="remember where OMNeT++ and INET are, for shells without setenv"
    )


def execute(args: argparse.Namespace) -> int:
    from rekeysim._inet import installation as inet
    from rekeysim._inet.library import is_current, library_for

    _show("rekeysim", f"{__version__} in {project_root()}")
    _show("Embedded engine", _engine_state())
    try:
        _show_places()
        installation = inet.find()
    except RekeysimError as error:
        if args.save:
            raise RekeysimError(f"Nothing was saved. {error}") from None
        _show("--engine inet", f"not available\n{error}")
    else:
        library = library_for(installation)
        if is_current(library):
            _show("INET library", f"built, {library.file}")
        else:
            state = "out of date" if library.file.exists() else "not built"
            _show("INET library", f"{state}; the next `rekeysim run --engine inet` builds {library.file}")
        _show("--engine inet", f"available, in {installation.mode} mode")
        if args.save:
            _show("Saved to", str(inet.save(installation)))
    return 0 if engine_program().is_file() else 1


def _engine_state() -> str:
    from rekeysim._sources import engine_is_stale

    if not engine_program().is_file():
        return "missing; run `make`, or install rekeysim again"
    return "older than its sources; run `make`" if engine_is_stale() else f"built, {engine_program()}"


def _show_places() -> None:
    from rekeysim._inet import installation as inet

    places = inet.search()
    omnetpp, root = places.omnetpp_bin, places.inet_root
    versions = (inet.omnetpp_version(omnetpp) if omnetpp else None, inet.inet_version(root) if root else None)
    _show("OMNeT++", f"{inet.dotted(versions[0])} in {omnetpp.parent}" if omnetpp else "not found")
    _show("INET", f"{inet.dotted(versions[1])} in {root}" if root else "not found")
    _show("Tested with", inet.tested_pairs())
    if all(versions) and versions not in inet.TESTED:
        _show("Warning", _UNTESTED)


def _show(label: str, text: str) -> None:
    print(label.ljust(_LABEL_WIDTH) + textwrap.indent(text, " " * _LABEL_WIDTH).lstrip())
