"""MkDocs hooks, which mkdocs.yml names."""

import re

#: In letters. docs/assets/site.css keeps a short table cell on one line, and a long one wide.
SHORT, LONG = 10, 45


def on_page_content(html: str, **_: object) -> str:
    def cell(found: re.Match[str]) -> str:
        # GitHub needs a backslash before a pipe in a table, even in code. MkDocs would show that backslash.
        text = found[0].replace(r"\|", "|")
        length = len(re.sub("<.*?>", "", text))
        kind = "short" if length <= SHORT else "long" if length >= LONG else ""
        return text.replace("<td", f'<td class="{kind}"', 1) if kind else text

    return re.sub(r"<td\b.*?</td>", cell, html)
