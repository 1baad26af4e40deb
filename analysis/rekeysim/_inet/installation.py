"""Where OMNeT++ and INET are, and whether they can run our modules."""

import json
import os
import re
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_config_path

from rekeysim._errors import RekeysimError
from rekeysim._files import write_whole

Version = tuple[int, ...]

#: The pairs of OMNeT++ and INET on which the tests were run, the oldest first.
TESTED: tuple[tuple[Version, Version], ...] = (((6, 1, 0), (4, 5, 4)), ((6, 2, 0), (4, 6, 0)))
MINIMUM_OMNETPP, MINIMUM_INET = (version[:2] for version in TESTED[0])
FEATURES = (
    "Ipv4",
    "Udp",
    "TcpInet",
    "Ppp",
    "Ethernet",
    "Loopback",
    "PingApplication",
    "OtherApplications",
    "Queueing",
    "PhysicalLayerWiredCommon",
)
SHARED_SUFFIX = ".dylib" if sys.platform == "darwin" else ".so"

_MODE_SUFFIXES = {
    "release": "",
    "debug": "_dbg",
    "sanitize": "_sanitize",
    "coverage": "_coverage",
    "profile": "_profile",
}
_SAVED_FORMAT = 1
_HOW_TO_FIND = (
    "Source the setenv scripts of OMNeT++ and INET; `rekeysim doctor --save` then remembers their place."
)


@dataclass(frozen=True)
class Places:
    """What a search found: OMNeT++'s ``bin`` folder and INET's root."""

    omnetpp_bin: Path | None
    inet_root: Path | None


@dataclass(frozen=True)
class Installation:
    """OMNeT++ and INET, in one build mode."""

    omnetpp_bin: Path
    inet_root: Path
    mode: str

    @property
    def suffix(self) -> str:
        """What the mode adds to the names of programs and libraries."""
        return _MODE_SUFFIXES[self.mode]

    @property
    def opp_run(self) -> Path:
        return self.omnetpp_bin / f"opp_run{self.suffix}"

    @property
    def inet_library(self) -> Path:
        return self.inet_root / "src" / f"libINET{self.suffix}{SHARED_SUFFIX}"

    def ned_exclusions(self) -> list[str]:
        """The NED packages of INET's disabled features."""
        return _text(self.inet_root / ".nedexclusions").split()

    def environment(self) -> dict[str, str]:
        """This process's environment, with the ``opp_*`` tools on PATH and INET_ROOT set."""
        # Several tools are Python scripts, so our interpreter comes last in case there is no other.
        folders = [str(self.omnetpp_bin), *os.get_exec_path(), str(Path(sys.executable).parent)]
        # An outer make must not pass its job server and its variables on to the makes that the tools start.
        inherited = {k: v for k, v in os.environ.items() if k not in ("MAKEFLAGS", "MFLAGS", "MAKELEVEL")}
        path = os.pathsep.join(dict.fromkeys(folders))
        return inherited | {"PATH": path, "INET_ROOT": str(self.inet_root), "MODE": self.mode}


def saved_file() -> Path:
    return user_config_path("rekeysim") / "inet.json"


def save(installation: Installation) -> Path:
    """Remember the place for shells that have not sourced ``setenv``."""
    file = saved_file()
    content = {
        "format": _SAVED_FORMAT,
        "omnetpp_bin": str(installation.omnetpp_bin),
        "inet_root": str(installation.inet_root),
    }
    write_whole({file: json.dumps(content, indent=2) + "\n"})
    return file


def search() -> Places:
    """Look in the environment, then in the saved file."""
    opp_run, root = shutil.which("opp_run") or shutil.which("opp_run_dbg"), os.environ.get("INET_ROOT")
    found = Places(
        Path(opp_run).resolve().parent if opp_run else None, Path(root).resolve() if root else None
    )
    if found.omnetpp_bin and found.inet_root:
        return found
    saved = _read_saved()
    # An INET works only with the OMNeT++ that built it, so the saved pair is taken whole or not at all.
    if (
        saved
        and found.omnetpp_bin in (None, saved.omnetpp_bin)
        and found.inet_root in (None, saved.inet_root)
    ):
        return saved
    return found


def find() -> Installation:
    """A usable installation, or an error that says what is missing."""
    places = search()
    if not places.omnetpp_bin or not places.inet_root:
        missing = [] if places.omnetpp_bin else ["OMNeT++ was not found (opp_run is not on PATH)"]
        missing += [] if places.inet_root else ["INET was not found (INET_ROOT is not set)"]
        raise RekeysimError(f"{' and '.join(missing)}. {_HOW_TO_FIND}")
    mode = os.environ.get("MODE") or "release"
    if mode not in _MODE_SUFFIXES:
        raise RekeysimError(f"MODE={mode} is no build mode. Use one of: {', '.join(_MODE_SUFFIXES)}.")
    installation = Installation(places.omnetpp_bin, places.inet_root, mode)
    if problems := _omnetpp_problems(installation) + _inet_problems(installation):
        raise RekeysimError("\n".join(problems))
    return installation


def omnetpp_version(omnetpp_bin: Path) -> Version | None:
    match = re.search(
        r"^OMNETPP_VERSION\s*=\s*(\d+(?:\.\d+)*)", _text(omnetpp_bin.parent / "Makefile.inc"), re.M
    )
    # 6.1.0 calls itself 6.1.
    return (*map(int, match[1].split(".")), 0)[:3] if match else None


def inet_version(inet_root: Path) -> Version | None:
    header = _text(inet_root / "src" / "inet" / "common" / "INETDefs.h")
    release = re.search(r"#define\s+INET_VERSION\s+(0x[0-9a-fA-F]+)", header)
    patch = re.search(r"#define\s+INET_PATCH_LEVEL\s+(0x[0-9a-fA-F]+)", header)
    return (*divmod(int(release[1], 16), 256), int(patch[1], 16) if patch else 0) if release else None


def dotted(version: Version | None) -> str:
    return ".".join(map(str, version)) if version else "unknown version"


def tested_pairs() -> str:
    return ", and ".join(f"OMNeT++ {dotted(omnetpp)} with INET {dotted(inet)}" for omnetpp, inet in TESTED)


def _omnetpp_problems(installation: Installation) -> list[str]:
    root, version = installation.omnetpp_bin.parent, omnetpp_version(installation.omnetpp_bin)
    if version is None:
        return [f"{root} holds no configured OMNeT++: it has no Makefile.inc. {_HOW_TO_FIND}"]
    if version < MINIMUM_OMNETPP:
        return [f"OMNeT++ {dotted(version)} in {root} is too old. Tested: {tested_pairs()}."]
    if not installation.opp_run.is_file():
        return [f"{installation.opp_run} is missing. Run `make MODE={installation.mode}` in {root}."]
    return []


def _inet_problems(installation: Installation) -> list[str]:
    root, version = installation.inet_root, inet_version(installation.inet_root)
    if version is None:
        return [f"{root} holds no INET: it has no src/inet/common/INETDefs.h. {_HOW_TO_FIND}"]
    if version < MINIMUM_INET:
        return [f"INET {dotted(version)} in {root} is too old. Tested: {tested_pairs()}."]
    disabled = re.findall(r'id="(\w+)"\s+enabled="false"', _text(root / ".oppfeaturestate"))
    if missing := " ".join(feature for feature in FEATURES if feature in disabled):
        return [
            f"INET lacks features that rekeysim needs. In {root}, run "
            f"`opp_featuretool enable -r {missing}`, then `make makefiles` and `make`."
        ]
    if not installation.inet_library.is_file():
        return [f"{installation.inet_library} is missing. Run `make MODE={installation.mode}` in {root}."]
    return []


def _read_saved() -> Places | None:
    file = saved_file()
    if not file.is_file():
        return None
    try:
        content = json.loads(_text(file))
        if content["format"] == _SAVED_FORMAT:
            return Places(Path(content["omnetpp_bin"]), Path(content["inet_root"]))
        cause = "comes from another version of rekeysim"
    except (ValueError, KeyError, TypeError):
        cause = "is damaged"
    raise RekeysimError(f"{file} {cause}. {_HOW_TO_FIND}")


def _text(file: Path) -> str:
    return file.read_text(encoding="utf-8", errors="replace") if file.is_file() else ""
