"""Copy the shipped studies and notebooks into a folder, to edit them."""

import argparse
import shlex
from pathlib import Path

from rekeysim._errors import RekeysimError
from rekeysim._files import write_whole
from rekeysim._paths import project_root, studies_dir


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder",
        type=Path,
        metavar="DIR",
        help="the folder to copy into; it is created if needed, and no file in it is overwritten",
    )


def execute(args: argparse.Namespace) -> int:
    folder: Path = args.folder
    if folder.exists() and not folder.is_dir():
        raise RekeysimError(f"{folder} is a file. Name a folder.")
    studies = sorted(file for file in studies_dir().iterdir() if file.is_file())
    for source in [*studies, *sorted((project_root() / "notebooks").glob("*.ipynb"))]:
        target = folder / source.name
        if not target.exists():
            write_whole({target: source.read_bytes()}, "The same command adds the files that are missing.")
            print(f"Wrote {target}")
        elif target.read_bytes() != source.read_bytes():
            print(f"Kept {target}, which differs from {source}")
    print(f"Try: rekeysim run {shlex.quote(str(folder / 'rrp.ini'))} -c Quick")
    return 0
