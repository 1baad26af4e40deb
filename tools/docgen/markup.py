"""Markdown that reads the same on GitHub and on the site."""

import re
import textwrap
from collections.abc import Callable, Iterable, Sequence

#: A code span, or the path of a page of the manual.
_PAGE = re.compile(r"(`[^`]+`)|(?<![\w/])docs/((?:[\w-]+/)*([\w-]+\.md)(?:#[\w-]+)?)")


def notice(sources: str) -> str:
    """The first line of a generated page."""
    return f"<!-- Generated from {sources} by tools/generate_docs.py. Edit those, not this page. -->"


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """The empty string if there are no rows."""
    lines = [table_row(cells) for cells in rows]
    return "\n".join([table_row(header), "|" + "---|" * len(header), *lines]) if lines else ""


def table_row(cells: Sequence[str]) -> str:
    return "| " + " | ".join(" ".join(cell.split()).replace("|", r"\|") for cell in cells) + " |"


def code(text: str) -> str:
    return f"`` {text} ``" if "`" in text else f"`{text}`"


def escape(text: str) -> str:
    """Keeps code spans, and takes all else as plain text."""
    return re.sub(r"(`[^`]+`)|([\\`*_<\[~$&])", lambda found: found[1] or "\\" + found[2], text)


def page(blocks: Iterable[str]) -> str:
    return "\n\n".join(block for block in blocks if block) + "\n"


def link_pages(text: str) -> str:
    """The path of a page, from the project's root, becomes a link for use in docs/reference."""
    return _PAGE.sub(lambda found: found[1] or f"[{found[3]}](../{found[2]})", text)


def prose(text: str, mark: Callable[[str], str] = str) -> str:
    """A docstring or a help text as Markdown. ``mark`` may add code spans to what is not an example."""
    # A list or an example may follow its colon without an empty line.
    spaced = re.sub(r"^(\S.*?):?:\n+(?=    |- |>>>)", r"\1:\n\n", text, flags=re.M)
    blocks = []
    for paragraph in spaced.strip("\n").split("\n\n"):
        if paragraph.startswith((" ", ">>>")):
            blocks.append(f"```text\n{textwrap.dedent(paragraph)}\n```")
        else:
            blocks.append(link_pages(escape(mark(re.sub(r"``([^`]+)``", r"`\1`", paragraph)))))
    return "\n\n".join(blocks)
