"""Writes files so that each appears whole or not at all, under a name that fits."""

import errno
import hashlib
import os
import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from rekeysim._errors import RekeysimError

#: The errors of a disk, a quota or a size limit that leaves no room.
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
#: Of a name's 255 bytes, what a suffix of up to four letters leaves.
LONGEST_STEM = 250


class WriteError(RekeysimError, OSError):
    """A file could not be written."""


def write_whole(files: Mapping[Path, str | bytes], mend: str = "") -> None:
    """Write files that belong together, and their folders. No file changes until all are on the disk.

    Text becomes UTF-8. `mend` ends the message of an error.
    """
    drafts: dict[Path, Path] = {}
    try:
        for path, content in files.items():
            data = content.encode(errors="replace") if isinstance(content, str) else content
            if path.exists() and not (path.is_file() and os.access(path, os.W_OK)):
                # A pipe or a device takes the data as it comes. A folder or a protected file refuses it.
                path.write_bytes(data)
                continue
            path.parent.mkdir(parents=True, exist_ok=True)
            drafts[path] = _target(path).with_name(f".rekeysim-{os.urandom(6).hex()}.part")
            with drafts[path].open("xb") as draft:
                draft.write(data)
                draft.flush()
                # Some file systems report a full disk only now, and a power cut must not leave an empty file.
                os.fsync(draft.fileno())
            # There may be no earlier file, and some file systems have no modes.
            with suppress(OSError):
                shutil.copymode(path, drafts[path])
        for path, ready in drafts.items():
            ready.replace(_target(path))
    except OSError as error:
        failure = WriteError(f"{path}: cannot write it: {error.strerror}. {mend}".strip())
        failure.errno = error.errno
        raise failure from error
    finally:
        for leftover in drafts.values():
            with suppress(OSError):
                leftover.unlink()


def shortened(name: str, most_bytes: int = LONGEST_STEM) -> str:
    """The name if it fits. Otherwise its start, and a digest that keeps it apart from similar names."""
    whole = name.encode(errors="surrogatepass")
    if len(whole) <= most_bytes:
        return name
    digest = f"~{hashlib.sha256(whole).hexdigest()[:16]}"
    return whole[: most_bytes - len(digest)].decode(errors="ignore") + digest


def _target(path: Path) -> Path:
    """A symbolic link stays one."""
    return Path(os.path.realpath(path))
