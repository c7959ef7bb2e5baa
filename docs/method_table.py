"""Writes the tables of methods in engines.md and quick.md from the registry. `make docs` runs it."""

import re
from pathlib import Path

from puzzlekit.search.method import Method
from puzzlekit.search.portfolio import registry

HEADING = "| `--engine` | `--algorithm` | Notes |\n|---|---|---|\n"
PAGES = {
    Path(__file__).with_name("engines.md"): registry.exact_methods(),
    Path(__file__).with_name("quick.md"): registry.matching("solution"),
}


def updated(page: str, methods: list[Method]) -> str:
    rows = [f"| `{method.engine}` | `{method.algorithm}` | {method.summary} |\n" for method in methods]
    return re.sub(re.escape(HEADING) + r"(?:\|.*\n)*", lambda _: HEADING + "".join(rows), page)


if __name__ == "__main__":
    for path, its_methods in PAGES.items():
        path.write_text(updated(path.read_text(encoding="utf-8"), its_methods), encoding="utf-8")
