"""MkDocs hooks, which mkdocs.yml names."""

import re

#: A table cell with more words than this is kept wide by docs/assets/site.css.
FEW_WORDS = 8


def on_page_content(html: str, **_: object) -> str:
    def cell(found: re.Match[str]) -> str:
        # GitHub needs a backslash before a pipe in a table, even in code. MkDocs would show that backslash.
        text = found[0].replace(r"\|", "|")
        is_wordy = len(re.sub("<.*?>", "", text).split()) > FEW_WORDS
        return text.replace("<td", '<td class="wordy"', 1) if is_wordy else text

    return re.sub(r"<td\b.*?</td>", cell, html)
