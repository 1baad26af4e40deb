"""Where a study's figures are declared. A result folder keeps a copy, so that it can be drawn anywhere."""

import json
import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from rekeysim._errors import RekeysimError
from rekeysim._files import write_whole

SUFFIX = ".figures.toml"
_FORMAT = 1


def copy_file(directory: Path) -> Path:
    return directory / ".rekeysim" / "figures.json"


def keep_copy(directory: Path, configs: Sequence[str], inis: Iterable[Path]) -> None:
    """Both are in order of precedence. A file that is absent is noted too, as it may be written later."""
    files = {
        os.path.relpath(file.resolve(), directory.resolve()): _read(file)
        for file in dict.fromkeys(ini.with_suffix(SUFFIX) for ini in inis)
    }
    content = json.dumps({"format": _FORMAT, "configs": configs, "files": files})
    if content != _read(copy_file(directory)):
        write_whole({copy_file(directory): content})


def find_files(directory: Path, config: str, ini: str) -> tuple[list[str], dict[Path, str]]:
    """The config with those that it extends, and the text of each file. An original goes before its copy."""
    directory, configs = directory.resolve(), [config, "General"]
    # opp_runall leaves no copy, but it writes below the ini file.
    copies = {f"{up}{Path(ini).stem}{SUFFIX}": "" for up in ("", "../", "../../") if ini}
    if text := _read(copy_file(directory)):
        try:
            content = json.loads(text)
            if content["format"] > _FORMAT:
                raise RekeysimError(f"{copy_file(directory)} is in a newer format. Upgrade rekeysim.")
            if content["configs"][0] == config:
                configs, copies = content["configs"], dict(content["files"])
        except (ValueError, LookupError, TypeError):
            mend = "Remove it, or let the sweep's command write it again."
            raise RekeysimError(f"{copy_file(directory)} is damaged. {mend}") from None
    texts = {}
    for name, copy in copies.items():
        if (file := (directory / name).resolve()).is_file():
            texts[file] = _read(file)
        elif copy:
            texts[Path(f"{copy_file(directory)}, in its copy of {name}")] = copy
    return configs, texts


def _read(file: Path) -> str:
    return file.read_text("utf-8-sig", "surrogateescape") if file.is_file() else ""
