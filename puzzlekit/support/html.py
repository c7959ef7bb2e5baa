"""Formats texts and tables as HTML, for results that are shown in a notebook."""

from collections.abc import Iterable, Mapping, Sequence
from html import escape
from typing import Any

from puzzlekit.support.text import cell_text, counted

MOST_ROWS = 500
_LITERAL = 'class="tex2jax_ignore mathjax_ignore"'  # or a user's $...$ would be typeset


def text_html(text: str) -> str:
    return f"<pre {_LITERAL}>{escape(text)}</pre>"


def table_html(rows: Sequence[Mapping[str, Any]]) -> str:
    def line(tag: str, cells: Iterable[Any]) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(cell_text(cell))}</{tag}>" for cell in cells) + "</tr>"

    names = list(dict.fromkeys(name for row in rows for name in row))
    body = "".join(line("td", map(row.get, names)) for row in rows[:MOST_ROWS])
    rest = text_html(f"and {counted(len(rows) - MOST_ROWS, 'more row')}") if len(rows) > MOST_ROWS else ""
    return f"<table {_LITERAL}><thead>{line('th', names)}</thead><tbody>{body}</tbody></table>{rest}"
