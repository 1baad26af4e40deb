"""tools/generate_docs.py. test_validate.py holds the validation tables to the model."""

import argparse
import html
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

import generate_docs
import rekeysim
from docgen import commands
from docgen.markup import escape, prose, table
from docgen.ned import Reference
from docgen.python_api import python_page
from docgen.validation import markers, validation_page
from manual import DOCS, ROOT
from rekeysim import RekeysimError
from rekeysim._cli._parser import parse
from rekeysim._validate.check import Check

MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
BEGIN, END = markers("mine")
COUNTS = "\n".join(markers("counts"))
PAGE = f"Before.\n\n{BEGIN}\n{END}\n\nAfter.\n"


def cells(text):
    """The text of each table row, as a browser shows it."""
    rows = re.findall(r"<tr>(.*?)</tr>", MARKDOWN.render(text), re.S)
    found = [re.findall(r"<td>(.*?)</td>", row, re.S) for row in rows]
    return [[html.unescape(re.sub("<.*?>", "", cell)) for cell in row] for row in found if row]


def reference(folder, text):
    (folder / "Mine.ned").write_text(text)
    return Reference.of([folder / "Mine.ned"])


def test_the_reference_is_current_and_every_parameter_has_a_comment(capsys):
    assert generate_docs.main(["--check", "--only", "reference"]) == 0, capsys.readouterr()


def test_the_reference_has_every_type_parameter_and_result():
    parameters = [row[0] for row in cells((DOCS / "reference/parameters.md").read_text()) if len(row) == 6]
    results = [row[0] for row in cells((DOCS / "reference/scalars.md").read_text())]
    files = [file for folder in ("src", "simulations", "examples") for file in (ROOT / folder).rglob("*.ned")]
    ned = re.sub("//.*", "", "\n".join(file.read_text() for file in files))
    declared = re.findall(r"^ +(?:volatile )?(?:bool|int|double|string|object|xml) (\w+)([^;]*);", ned, re.M)
    assert sorted(parameters) == sorted(
        name for name, rest in declared if not re.search(r"= (?!default)\w+$", rest)
    )
    assert sorted(results) == sorted(re.findall(r"@(?:scalar|metric|statistic)\[(\w+)\]", ned))
    headings = re.findall(r"^### (\w+)", (DOCS / "reference/parameters.md").read_text(), re.M)
    assert sorted(headings) == sorted(re.findall(r"^(?:simple|module|network|channel)\w* (\w+)", ned, re.M))


def test_a_type_shows_its_own_parameters_and_links_the_inherited_ones(tmp_path):
    pages = reference(
        tmp_path,
        """// The elder.
        simple Old { int size @unit(B) @min(1) @max(9) = default(2B); // room
                     @metric[wait](title="mean wait"; unit=s); }
        // Like ~Old. See docs/models/keys.md.
        simple Young extends Old {
            size = default(3B);
            // One way
            // or another.
            string way @enum("a", "b") = default(true || false ? "a" : "b");
            volatile double gap @min(0); // pause
            string hue @enum("r", "g", "b", "k") = default("k"); // colour
            bool stuck = true;
            @statistic[level](title="height"; record=vector);
        }""",
    )
    text = pages.parameters_page()
    assert cells(text)[1:] == [
        ["size", "int", "B", "2B", "1 to 9", "room"],
        ["way", "string", "", 'true || false ? "a" : "b"', '"a", "b"', "One way or another."],
        ["gap", "volatile double", "", "required", "at least 0", "pause"],
        ["hue", "string", "", '"k"', "see below", "colour"],
    ]
    assert "Like [Old](#old). See [keys.md](../models/keys.md)." in text
    assert '`hue` is one of `"r"`, `"g"`, `"b"`, `"k"`.' in text
    assert "It inherits from [Old](#old)." in text
    assert "It sets `size = 3B`, `stuck = true` (fixed)." in text
    assert cells(pages.results_page()) == [
        ["wait", "scalar", "s", "mean wait"],
        ["level", "vector", "", "height"],
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("// A thing.\nsimple A {\nint keyCount;\n}", ":3: keyCount has no description"),
        ("// A thing.\nsimple A {\nint keyCount; // the key count\n}", ":3: keyCount has no description"),
        ("// A thing.\nsimple A {\nint keyCount; // TODO: explain\n}", ":3: keyCount has no description"),
        ("// A thing.\nsimple A {\n// Size.\nint a;\nint keyCount;\n}", ":5: keyCount has no description"),
        ("// A thing.\nsimple A {\n@metric[m](unit=s);\n}", r":2: @metric\[m\] has no title"),
        ("simple Thing {}", ":1: Thing has no description"),
    ],
)
def test_what_lacks_a_description_is_refused_at_its_line(tmp_path, text, message):
    with pytest.raises(RekeysimError, match=f"Mine.ned{message}"):
        reference(tmp_path, text)


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*"ab *_|<>[]()~#!$\\", "&lt;", "<b>"])).map("".join))
def test_a_comment_stays_text(comment):
    text = table(("Meaning", "Next"), [(escape(f"x{comment}x"), "y")])
    assert cells(text) == [[" ".join(f"x{comment}x".split()), "y"]]


def sections(text, level):
    return dict(re.findall(rf"^{level} (.*)\n((?:(?!#+ ).*\n)*)", text, re.M))


def test_the_commands_have_the_options_that_their_help_shows(capsys):
    def help_of(*command):
        with pytest.raises(SystemExit):
            parse([*command, "--help"])
        return capsys.readouterr().out

    found = sections(commands.commands_page(), "##")
    assert list(found) == re.findall(r"^    (\w+)", help_of(), re.M)
    for name, text in found.items():
        usage = help_of(name).partition("\n\n")[0]
        rows = [re.findall(r"(?<![\w-])--?\w[\w-]*", row[0]) for row in cells(text)]
        shown = set(re.findall(r"(?<![\w-])--?\w[\w-]*", usage)) - {"-h"}
        assert all(shown & set(flags) for flags in rows if flags)
        assert shown <= {flag for flags in rows for flag in flags}


def test_a_command_is_shown_as_it_is_typed():
    parser = argparse.ArgumentParser(
        "rekeysim try", epilog="Or '--**.a=*' and docs/glossary.md.", add_help=False
    )
    parser.add_argument("paths", nargs="+", metavar="DIR", help="<any> of *these*")
    parser.add_argument("-o", "--output", required=True, help="up to 5%%")
    parser.add_argument("--kind", choices=("a", "b"), default="a", help="default: %(default)s")
    text = "\n\n".join(commands.section("try", parser))
    assert "\nrekeysim try DIR ... -o OUTPUT [OPTIONS]\n" in text
    assert cells(text) == [
        ["DIR ...", "<any> of *these*"],
        ["-o, --output OUTPUT", "up to 5%"],
        ["--kind a|b", "default: a"],
    ]
    assert "Or `'--**.a=*'` and [glossary.md](../glossary.md)." in text


def test_the_python_page_has_every_public_name_and_the_members_of_results():
    found = sections(python_page(), "###")
    assert set(rekeysim.__all__) - {name.removeprefix("class ") for name in found} == {"__version__"}
    assert "    jobs: int | None = None,\n" in found["run"]
    assert ["key_interval", "float"] in [row[:2] for row in cells(found["class Plan"])]
    assert "Plan.write(path: str | Path, *, overwrite: bool = False) -> Path" in found["class Plan"]
    members = {row[0] for row in cells(found["class Comparison"])}
    assert members == {"verdict", "table", "notes", "changes"}


def test_a_docstring_keeps_its_lists_and_examples():
    text = prose("Use ``a_b``, not a_b::\n\n    x = a_b * 2\n\nIt has:\n- one,\n  continued;\n- two.")
    assert text.split("\n\n") == [
        r"Use `a_b`, not a\_b:",
        "```text\nx = a_b * 2\n```",
        "It has:",
        "- one,\n  continued;\n- two.",
    ]


def validation(folder, page, *checks):
    (folder / "validation.md").write_text(page if "begin counts" in page else page + COUNTS)
    return validation_page(folder / "validation.md", [("mine", check) for check in checks])


def test_the_tables_are_replaced_and_the_prose_stays(tmp_path):
    first = validation(tmp_path, PAGE, Check("old", "paper", 1, 1, 0, "verified"))
    rate = Check("rate", "paper", 10, 12.345678, 0.5, "predicted", reason="It rounds.")
    gain = Check("gain", "paper", 50, 694, 0, "assumed", bound="lower", rests_on="a guess.")
    text = validation(tmp_path, first, rate, gain)
    assert [row[:4] if len(row) == 5 else row for row in cells(text)] == [
        ["rate", "paper", "10", "12.346", "0.5", "predicted", "differs"],
        ["gain", "paper, lower bound", "50", "694", "0", "assumed", "agrees"],
        ["rate", "Differs. It rounds."],
        ["gain", "Rests on a guess."],
        ["predicted", "1", "0", "1"],
        ["reproduced", "0", "0", "0"],
        ["verified", "0", "0", "0"],
        ["assumed", "1", "1", "0"],
        ["calibrated", "0", "0", "0"],
    ]
    assert text.startswith(f"Before.\n\n{BEGIN}\n")
    assert f"{END}\n\nAfter.\n" in text


def test_a_check_that_needs_inet_keeps_its_measured_value_without_it(tmp_path):
    measured = validation(tmp_path, PAGE, Check("a | *b*", "paper", 10, 10.25, 1, "predicted"))
    skipped = [
        Check(name, "paper", 10, float("nan"), 1, "predicted", skipped="no INET")
        for name in ("a | *b*", "new")
    ]
    assert validation(tmp_path, measured, skipped[0]) == measured
    _, new, counts, *_ = cells(validation(tmp_path, measured, *skipped))
    assert new[3:] == ["", "1", "predicted", "skipped"]
    assert counts[:5] == ["predicted", "2", "1", "0", "1"]


@pytest.mark.parametrize(
    ("page", "measured", "message"),
    [
        ("Prose.", 1, "no clear place"),
        (f"{BEGIN}\nProse.", 1, "no clear place"),
        (f"{END}\nProse.\n{BEGIN}", 1, "no clear place"),
        (PAGE * 2, 1, "no clear place"),
        (PAGE + PAGE.replace("mine", "gone"), 1, ":9: no study is named gone"),
        (PAGE, 2, "'agrees' is documented"),
    ],
)
def test_a_damaged_page_or_a_surprising_verdict_is_refused(tmp_path, page, measured, message):
    with pytest.raises(RekeysimError, match=message):
        validation(tmp_path, page, Check("x", "y", 1, measured, 0, "verified"))


def test_the_check_shows_a_stale_page_and_leaves_it(tmp_path, capsys):
    (tmp_path / "a.md").write_text("old\n")
    assert generate_docs.publish({"a.md": "new\n"}, tmp_path, check=True) == 1
    assert "-old\n+new\n" in capsys.readouterr().out
    assert (tmp_path / "a.md").read_text() == "old\n"
    assert generate_docs.publish({"a.md": "new\n"}, tmp_path, check=False) == 0
    assert generate_docs.publish({"a.md": "new\n"}, tmp_path, check=True) == 0
