"""Our INET modules as a shared library, built with ``opp_makemake``."""

import fcntl
import hashlib
import json
import os
import shutil
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_cache_path

from rekeysim._errors import RekeysimError
from rekeysim._files import write_whole
from rekeysim._host import usable_cores
from rekeysim._inet.installation import SHARED_SUFFIX, Installation
from rekeysim._paths import project_root
from rekeysim._sources import cpp_sources, digest_of, in_checkout

# The Makefile's `makefiles` target passes the same options.
MAKEMAKE_OPTIONS = (
    "-f --deep --make-so -o rekeysim -O out -P .. -Xrekeysim/embedded -KCFLAGS_EXTRA=-ffp-contract=off "
    "-DINET_IMPORT -I. -I$(INET_PROJ)/src -L$(INET_PROJ)/src -lINET$(D) -lcrypto"
)
_SHOWN_LINES = 40


@dataclass(frozen=True)
class Library:
    """The library for one installation, and the project folder in which it is built."""

    installation: Installation
    project: Path

    @property
    def file(self) -> Path:
        return self.project / "src" / f"librekeysim{self.installation.suffix}{SHARED_SUFFIX}"

    @property
    def stamp(self) -> Path:
        """Records what the library was built from."""
        return self.project / "out" / f"inputs-{self.installation.mode}.json"


def library_for(installation: Installation) -> Library:
    """In a writable checkout the library lies in ``src``; otherwise in the user's cache folder."""
    root = project_root()
    if in_checkout() and os.access(root / "src", os.W_OK):
        return Library(installation, root)
    owner = f"{root}\n{installation.omnetpp_bin}\n{installation.inet_root}"
    return Library(
        installation, user_cache_path("rekeysim") / hashlib.sha256(owner.encode()).hexdigest()[:16]
    )


def is_current(library: Library) -> bool:
    if not library.file.is_file() or _recorded(library) != _inputs(library):
        return False
    return all(source.stat().st_mtime_ns <= library.file.stat().st_mtime_ns for source in _sources().values())


def ensure_built(library: Library, notify: Callable[[str], None]) -> None:
    """Build the library unless it is current."""
    library.stamp.parent.mkdir(parents=True, exist_ok=True)
    with (library.stamp.parent / "build.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not is_current(library):
            notify(f"Building {library.file}")
            _build(library)


def _build(library: Library) -> None:
    installation, sources = library.installation, _sources()
    before, inputs = _recorded(library), _inputs(library)
    if library.project != project_root():
        _copy(sources, library.project / "src")
    # make goes by dates, and would miss a file that was replaced by an older one.
    changed = [f"--assume-new={name}" for name in sources if before.get(name) != inputs[name]]
    _call(library, ["opp_makemake", *MAKEMAKE_OPTIONS.split(), f"-KINET_PROJ={installation.inet_root}"])
    _call(library, ["make", f"-j{usable_cores()}", f"MODE={installation.mode}", *changed])
    write_whole({library.stamp: json.dumps(inputs, indent=1)})


def _call(library: Library, command: list[str]) -> None:
    environment = library.installation.environment()
    if not shutil.which(command[0], path=environment["PATH"]):
        raise RekeysimError(f"Cannot build {library.file}: {command[0]} is not on PATH.")
    result = subprocess.run(
        command,
        cwd=library.project / "src",
        env=environment,
        capture_output=True,
        text=True,
        errors="replace",
    )
    if result.returncode == 0:
        return
    if "openssl/" in result.stderr and ("file not found" in result.stderr or "No such file" in result.stderr):
        raise RekeysimError("OpenSSL's headers are missing. Install libssl-dev or openssl-devel.")
    output = "\n".join((result.stderr or result.stdout).splitlines()[-_SHOWN_LINES:])
    raise RekeysimError(f"Building {library.file} failed:\n{output}")


def _copy(sources: dict[str, Path], folder: Path) -> None:
    shutil.rmtree(folder / "rekeysim", ignore_errors=True)
    for name, source in sources.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, folder / name)


def _sources() -> dict[str, Path]:
    return {str(file.relative_to(project_root() / "src")): file for file in cpp_sources("core", "inet")}


def _inputs(library: Library) -> dict[str, str]:
    installation = library.installation
    tools = {
        str(file): str(file.stat().st_mtime_ns) for file in (installation.opp_run, installation.inet_library)
    }
    return (
        {"options": MAKEMAKE_OPTIONS} | tools | {name: digest_of([file]) for name, file in _sources().items()}
    )


def _recorded(library: Library) -> dict[str, str]:
    try:
        return dict(json.loads(library.stamp.read_text(encoding="utf-8")))
    except (OSError, ValueError, TypeError):
        return {}
