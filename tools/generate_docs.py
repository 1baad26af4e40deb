"""Writes the reference pages from the sources, and the validation tables from runs of the model."""

import argparse
import difflib
import sys
from collections.abc import Sequence
from pathlib import Path

from docgen.commands import commands_page
from docgen.ned import ned_pages
from docgen.python_api import python_page
from docgen.validation import validation_page
from rekeysim._errors import RekeysimError
from rekeysim._files import write_whole
from rekeysim._paths import project_root
from rekeysim._validate.table import measure, skips

COMMAND = "make docs"


def reference_pages() -> dict[str, str]:
    return ned_pages() | {"commands.md": commands_page(), "python.md": python_page()}


def publish(pages: dict[str, str], folder: Path, check: bool) -> int:
    """Writes the pages that are stale. With ``check`` it shows how they differ, and gives 1."""
    status = 0
    for name, text in pages.items():
        file = folder / name
        old = file.read_text(encoding="utf-8") if file.exists() else ""
        if old != text and check:
            changes = difflib.unified_diff(old.splitlines(), text.splitlines(), name, "new", lineterm="", n=0)
            print(*changes, f"{file} is stale. Run `{COMMAND}`.", sep="\n")
            status = 1
        elif old != text:
            write_whole({file: text})
            print(f"Wrote {file}")
    return status


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="write nothing, and exit 1 if a page is stale")
    parser.add_argument("--only", choices=("reference", "validation"), help="validation runs the model")
    parser.add_argument("-j", "--jobs", type=int, metavar="N", help="runs at a time (default: usable cores)")
    args = parser.parse_args(arguments)
    folder = project_root() / "docs" / "reference"
    try:
        pages = {} if args.only == "validation" else reference_pages()
        if args.only != "reference":
            rows = measure([], "embedded", args.jobs)
            pages["validation.md"] = validation_page(folder / "validation.md", rows)
            for skip in skips(rows):
                print(f"note: {skip} Their measured values stay as they are.", file=sys.stderr)
        return publish(pages, folder, args.check)
    except (RekeysimError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
