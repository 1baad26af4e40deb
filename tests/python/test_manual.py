"""The manual is whole, short, and true to the command line. `make site` checks its links for MkDocs too."""

import re
import shlex
import subprocess
from functools import cache
from itertools import groupby, pairwise, takewhile
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

from manual import DOCS, ROOT
from rekeysim._cli._parser import parse

MARKDOWN = MarkdownIt("commonmark").enable("table")
PAGES = sorted(DOCS.rglob("*.md"))
MANUAL = [*PAGES, ROOT / "README.md", *ROOT.glob("CONTRIBUTING.md")]
MOST_WORDS = 35_000
PROMPTED = r"^\$ ((?:.*\\\n)*.*)"


def name(file):
    return file.relative_to(ROOT).as_posix()


@cache
def tokens(file):
    return MARKDOWN.parse(file.read_text())


def anchors(file):
    """GitHub keeps a heading's letters, digits, hyphens and underscores, and makes a hyphen of each space."""
    headings = [inline for start, inline in pairwise(tokens(file)) if start.type == "heading_open"]
    texts = ["".join(t.content for t in each.children if t.type != "html_inline") for each in headings]
    return [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in texts]


def links(file):
    """The file and the anchor of each link and image that stays within the project."""
    inline = (child for token in tokens(file) for child in token.children or ())
    for url in (urlsplit(t.attrs[key]) for t in inline for key in ("href", "src") if key in t.attrs):
        if not url.scheme:
            yield (file.parent / unquote(url.path)).resolve() if url.path else file, unquote(url.fragment)


def leads_somewhere(target, anchor):
    return target.exists() and (not anchor or (target.suffix == ".md" and anchor in anchors(target)))


def commands(script):
    """The arguments of each `rekeysim` in a shell script."""
    for line in script.replace("\\\n", " ").splitlines():
        if "rekeysim " in line:
            lexer = shlex.shlex(re.sub(r" \d>", " >", line), posix=True, punctuation_chars=True)
            lexer.whitespace_split = True
            for _, group in groupby(lexer, lambda word: word in ("|", "||", "&&", "&", ";", "(", ")")):
                words = " ".join(map(shlex.quote, takewhile(lambda word: word[:1] not in ("<", ">"), group)))
                if found := re.match(r"(?:(?:'\$'|do|then|time|\w+=\S*) )*(?:\S*/)?rekeysim (.*)", words):
                    yield shlex.split(found[1])


def written_words(text):
    if text.startswith("<!-- Generated from"):
        return 0
    return len(re.sub(r"<!-- begin (\w+): generated.*?<!-- end \1 -->", "", text, flags=re.S).split())


@pytest.mark.parametrize("file", [*MANUAL, ROOT / "CHANGELOG.md"], ids=name)
def test_every_link_has_its_target(file):
    assert [f"{to}#{anchor}" for to, anchor in links(file) if not leads_somewhere(to, anchor)] == []


@pytest.mark.parametrize("file", PAGES, ids=name)
def test_a_page_works_on_the_site_as_in_the_repository(file):
    assert [to for to, _ in links(file) if not (to.is_relative_to(DOCS) and to.suffix)] == []
    assert sum(each.type == "heading_open" and each.tag == "h1" for each in tokens(file)) == 1
    # GitHub and MkDocs number repeated headings in different ways.
    found = anchors(file)
    assert [each for each in found if found.count(each) > 1] == []


def test_every_page_that_a_source_names_exists():
    pattern = r"(^|[^[:alnum:]/]|\.\./)docs/[[:alnum:]_/-]+\.md(#[[:alnum:]_-]+)?"
    grep = ["git", "grep", "-InoE", pattern, "--", ":!*.md"]
    lines = subprocess.run(grep, cwd=ROOT, check=True, capture_output=True, text=True).stdout.splitlines()
    named = {line: re.search(r"(docs/[\w/-]+\.md)#?(.*)$", line) for line in lines}
    assert [line for line, found in named.items() if not leads_somewhere(ROOT / found[1], found[2])] == []


def test_every_page_is_in_the_navigation_once():
    navigation = (ROOT / "mkdocs.yml").read_text().partition("\nnav:\n")[2]
    assert sorted(DOCS / each for each in re.findall(r"\S+\.md$", navigation, re.M)) == PAGES


def test_every_page_is_in_the_index():
    index = DOCS / "README.md"
    assert set(PAGES) - {to for to, _ in links(index)} <= {index}


def test_the_parser_accepts_every_command(capsys):
    blocks = [(file, each) for file in MANUAL for each in tokens(file) if each.type == "fence"]
    shown = [
        (f"{name(file)}:{block.map[0] + 1}", words)
        for file, block in blocks
        # A block of another kind may show a command after a prompt, with its output.
        for script in ([block.content] if block.info == "sh" else re.findall(PROMPTED, block.content, re.M))
        for words in commands(script)
    ]
    assert len(shown) > 30
    refused = []
    for place, words in shown:
        try:
            parse(words)
        except SystemExit as stop:
            if stop.code:
                refused.append(f"{place}: {capsys.readouterr().err.splitlines()[-1]}")
    assert refused == []


def test_commands_are_found_as_a_shell_would_find_them():
    script = """cd rekeysim && A=1 .venv/bin/rekeysim run rrp \\
        '--**.name="a b"' -r '$n>1' 2>log  # it's rekeysim run
    for each in a b; do rekeysim summary $each --csv | head; done
    pip install rekeysim scapy"""
    assert list(commands(script)) == [
        ["run", "rrp", '--**.name="a b"', "-r", "$n>1"],
        ["summary", "$each", "--csv"],
    ]


def test_the_manual_is_short():
    counts = {name(file): written_words(file.read_text()) for file in MANUAL}
    assert sum(counts.values()) <= MOST_WORDS, counts


def test_only_generated_words_are_free():
    part = "<!-- begin {0}: generated by a tool -->\nsome free words\n<!-- end {0} -->"
    assert written_words(f"one\n{part.format('a')}\n| two |\n{part.format('b')}") == 4
