"""docs/guides/adding-a-protocol.md shows the real files."""

import re
import shutil
import subprocess
import textwrap

from manual import DOCS, ROOT

GUIDE = (DOCS / "guides/adding-a-protocol.md").read_text()
BLOCKS = re.findall(r"(?:<!-- from (\S+) -->\n)?```(\w+)\n(.*?)```", GUIDE, re.S)


def test_each_code_block_is_part_of_the_file_that_it_names():
    listings = [(file, text) for file, language, text in BLOCKS if language != "sh"]
    assert len(listings) == GUIDE.count("```") // 2 - GUIDE.count("```sh") > 0
    for file, text in listings:
        assert file, f"No <!-- from FILE --> stands above:\n{text}"
        source = "\n" + (ROOT / file).read_text()
        indented = ("\n" + textwrap.indent(text, " " * depth) for depth in (0, 2, 4, 8))
        assert any(each in source for each in indented), f"{file} does not have:\n{text}"


def test_the_commands_copy_every_file_of_the_example(tmp_path):
    files = [file for folder in ("src/rekeysim", "ini", "tests") for file in (ROOT / folder).rglob("[!.]*.*")]
    ours = [file for file in files if file.suffix in (".cc", ".h", ".ned", ".ini", ".py")]
    names = [str(file.relative_to(ROOT)) for file in ours if "herald" in file.name.lower()]
    table = "src/rekeysim/core/catalogue.cc"
    for name in (*names, table):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, tmp_path / name)
    script = next(text for _, language, text in BLOCKS if language == "sh")
    # Another name than the guide's, which a reader's checkout may have by now.
    subprocess.run(["sh", "-ec", script.replace("eacon", "ugle")], cwd=tmp_path, check=True)
    for name in names:
        copy = (tmp_path / name.replace("herald", "bugle").replace("Herald", "Bugle")).read_text().lower()
        assert "bugle" in copy
        assert "herald" not in copy
    added = set((tmp_path / table).read_text().splitlines()) - set((ROOT / table).read_text().splitlines())
    include, entry = sorted(added, reverse=True)
    assert include == '#include "rekeysim/core/protocols/bugle/bugle.h"'
    assert entry.startswith('    {"bugle", "Bugle", bugle::makeBugle,')
