"""`table`, which writes a sweep as text in the formats that papers and other tools take."""

import os
import re
from collections.abc import Callable

from puzzlekit.experiments import row_writer
from puzzlekit.experiments.conjectures import series
from puzzlekit.experiments.sweep_result import Sweep, settings_text
from puzzlekit.support.errors import UsageError, suggestion
from puzzlekit.support.text import cell_text, plain, printable, table_text

SUFFIXES = {".csv": "csv", ".json": "json", ".jsonl": "jsonl", ".md": "markdown", ".tex": "latex", ".txt": "bfile"}
_LATEX_ESCAPES = {
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "|": r"\textbar{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "[": "{[}",
    "*": "{*}",
}


def _tabulated(sweep: Sweep, style: str, escape: Callable[[str], str]) -> str:
    from tabulate import tabulate

    rows = sweep.brief_records()
    alignments = [
        "right" if all(isinstance(row[key], int | float | None) for row in rows) else "left" for key in rows[0]
    ]
    cells = [[escape(cell_text(value)) for value in row.values()] for row in rows]
    return (
        tabulate(cells, [escape(plain(key)) for key in rows[0]], style, colalign=alignments, disable_numparse=True)
        + "\n"
    )


def _markdown(sweep: Sweep) -> str:
    markup = r"[\\`*\[\]<>|&~$!]|(?<![^\W_])_|_(?![^\W_])"  # an underscore inside a word is no markup
    return _tabulated(sweep, "pipe", lambda text: re.sub(markup, r"\\\g<0>", text))


def _latex(sweep: Sweep) -> str:
    return _tabulated(sweep, "latex_raw", lambda text: text.translate(str.maketrans(_LATEX_ESCAPES)))


def _bfile(sweep: Sweep) -> str:
    """A b-file, the format of the OEIS. Each line has an index and a term, and the file ends at the first gap."""
    sequences = list(series(sweep.rows, sweep.columns[0], sweep.along, sweep.compared)) if sweep.along else []
    if len(sequences) != 1:
        raise UsageError("A b-file holds one sequence. Vary one whole-number parameter, and give the others one value.")
    ((fixed, values),) = sequences
    lines = [plain(f"# {sweep.columns[0]} of {sweep.puzzle} {settings_text(fixed)}".rstrip())]
    size = min((size for size, value in values.items() if value is not None), default=0)
    while (term := values.get(size)) is not None:
        if isinstance(term, str) or term != int(term):
            raise UsageError(
                f"A b-file holds whole numbers, but {sweep.along}={size} gives {term}. Scale the costs up, or use csv."
            )
        lines.append(f"{size} {printable(int(term))}")
        size += 1
    if len(lines) == 1:
        lines.append("# No term is known.")
    return ("\n".join(lines) + "\n").encode("ascii", "backslashreplace").decode()


FORMATS: dict[str, Callable[[Sweep], str]] = {
    "table": lambda sweep: table_text(sweep.brief_records()) + "\n",
    "csv": lambda sweep: row_writer.as_csv(sweep.summary or sweep.records),
    "json": lambda sweep: row_writer.json_text(sweep.summary or sweep.records) + "\n",
    "jsonl": lambda sweep: row_writer.as_jsonl(sweep.summary or sweep.records),
    "markdown": _markdown,
    "latex": _latex,
    "bfile": _bfile,
}


def format_named(name: str | None, path: "str | os.PathLike[str] | None" = None) -> str:
    """The format asked for, or else the one that the file's name implies."""
    if name is None:
        return "table" if path is None else SUFFIXES[row_writer.check_suffix(path, SUFFIXES)]
    known = {"md": "markdown", "tex": "latex", "b-file": "bfile", "oeis": "bfile"}.get(name.lower(), name.lower())
    if known not in FORMATS:
        raise UsageError(f"There is no format {name!r}. {suggestion(name, FORMATS)}")
    return known


def table(sweep: Sweep, *, format: str = "table") -> str:
    """Write a sweep as text: its rows or, if it was grouped `by` some columns, its summary.

    Args:
        format: "table", "csv", "json", "jsonl", "markdown", "latex", or "bfile" for the OEIS.

    Returns:
        The text.

    Raises:
        UsageError: there is no such format, or the sweep does not fit a b-file.

    >>> import puzzlekit
    >>> print(table(puzzlekit.sweep("rings", n="1..3"), format="bfile"), end="")
    # distance of rings
    1 1
    2 2
    3 5
    """
    return FORMATS[format_named(format)](sweep)
