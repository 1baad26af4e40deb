"""The page on the commands, from their parsers.

argparse's own formatter is not used, as its output changes with the terminal's width and Python's version.
"""

import argparse
import re
from collections.abc import Iterator
from importlib import import_module
from pkgutil import iter_modules

from docgen.markup import code, notice, page, prose, table
from rekeysim import _cli

HEAD = """\
# Commands

The program `rekeysim` has one command for each task. In a clone, `source setenv` puts it on your `PATH`.
This page gives the same text as `rekeysim COMMAND --help`, and `rekeysim --version` prints the version.

In a usage line, you replace the words in capitals, and you may leave out what stands in square brackets.
The [tutorial](../tutorial.md) shows the main commands at work."""

#: A code span, or else a quoted override or filter, or an option with any value after its equals sign.
_OPTION = re.compile(r"(`+[^`]+`+)|(?<![\w-])(?:'(?:--|\$)[^']+'|--?[a-z][\w-]*(?:=\S*[^\s.,;:)])?)")


def commands_page() -> str:
    commands = parsers()
    index = [
        (f"[{name}](#{name})", text(each.description).split("\n\n")[0]) for name, each in commands.items()
    ]
    sections = (block for name, each in commands.items() for block in section(name, each))
    return page([notice("the commands' parsers"), HEAD, table(("Command", "Purpose"), index), *sections])


def parsers() -> dict[str, argparse.ArgumentParser]:
    found = {}
    for name in sorted(each.name for each in iter_modules(_cli.__path__) if not each.name.startswith("_")):
        module = import_module(f"{_cli.__name__}.{name}")
        found[name] = argparse.ArgumentParser(f"rekeysim {name}", description=module.__doc__, add_help=False)
        module.configure(found[name])
    return found


def section(name: str, parser: argparse.ArgumentParser) -> Iterator[str]:
    yield f"## {name}"
    yield text(parser.description)
    yield f"```text\n{usage(parser)}\n```"
    positionals, options, *others = parser._action_groups
    yield arguments("Argument", positionals._group_actions + options._group_actions)
    for group in others:
        title = group.title or ""
        yield f"**{text(title[:1].upper() + title[1:])}**"
        yield text(group.description)
        yield arguments("Option", group._group_actions)
    for exclusive in parser._mutually_exclusive_groups:
        flags = ", ".join(code(each.option_strings[-1]) for each in exclusive._group_actions)
        yield f"These options exclude each other: {flags}."
    yield text(parser.epilog)


def usage(parser: argparse.ArgumentParser) -> str:
    actions = parser._actions
    words = [parser.prog, *(values(each) for each in actions if not each.option_strings)]
    words += [f"{a.option_strings[0]} {values(a)}" for a in actions if a.option_strings and a.required]
    if any(each.option_strings and not each.required for each in actions):
        words.append("[OPTIONS]")
    if parser.get_default("overrides") is not None:
        words.append("[OVERRIDES]")
    return " ".join(words)


def arguments(heading: str, actions: list[argparse.Action]) -> str:
    def row(action: argparse.Action) -> tuple[str, str]:
        forms = list(action.option_strings) or [""]
        forms[-1] = f"{forms[-1]} {values(action)}".strip()
        # argparse takes a help text for a format string.
        return ", ".join(map(code, forms)), text((action.help or "") % vars(action))

    return table((heading, "Meaning"), (row(each) for each in actions if each.help != argparse.SUPPRESS))


def values(action: argparse.Action) -> str:
    """What follows an option's flag, or stands for a positional argument."""
    if isinstance(action.metavar, tuple):
        return " ".join(action.metavar)
    name = action.metavar or "|".join(map(str, action.choices or ())) or action.dest.upper()
    if isinstance(action.nargs, int):
        return " ".join([name] * action.nargs)
    return {None: name, "?": f"[{name}]", "*": f"[{name} ...]", "+": f"{name} ..."}[action.nargs]


def text(given: str | None) -> str:
    """Options become code, so that a dash or a wildcard is shown as it is typed."""
    return prose(given or "", lambda words: _OPTION.sub(lambda found: found[1] or code(found[0]), words))
