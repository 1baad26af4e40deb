"""What the Makefile and ``setenv`` need from INET: ``python -m rekeysim._inet build|env|cflags``.

Where INET is not found, each does nothing, unless ENGINE=inet asks for it.
"""

import os
import shlex
import sys

from rekeysim._errors import RekeysimError
from rekeysim._inet.installation import find
from rekeysim._inet.library import ensure_built, library_for


def main(task: str) -> None:
    try:
        installation = find()
    except RekeysimError as error:
        if os.environ.get("ENGINE") == "inet":
            raise
        print(f"Going on without INET. {error}", file=sys.stderr)
        return
    if task == "build":
        ensure_built(library_for(installation), lambda message: print(message, flush=True))
    elif task == "env":
        for name in ("PATH", "INET_ROOT"):
            print(f"export {name}={shlex.quote(installation.environment()[name])}")
    elif task == "cflags":
        print(f"-isystem {installation.omnetpp_bin.parent}/include -isystem {installation.inet_root}/src")


if __name__ == "__main__":
    try:
        main(sys.argv[1])
    except (RekeysimError, OSError) as error:
        sys.exit(str(error))
