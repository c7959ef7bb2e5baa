"""Writes the table of methods in engines.md from the registry. `make docs` runs it."""

import re
from pathlib import Path

from puzzlekit.search.portfolio import registry

PAGE = Path(__file__).with_name("engines.md")
HEADING = "| `--engine` | `--algorithm` | Notes |\n|---|---|---|\n"


def updated(page: str) -> str:
    rows = [
        f"| `{method.engine}` | `{method.algorithm}` | {method.summary} |\n" for method in registry.matching("route")
    ]
    return re.sub(re.escape(HEADING) + r"(?:\|.*\n)*", lambda _: HEADING + "".join(rows), page)


if __name__ == "__main__":
    PAGE.write_text(updated(PAGE.read_text(encoding="utf-8")), encoding="utf-8")
