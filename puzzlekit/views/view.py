"""`View`, the page or picture that `show` and `plot` return."""

import os
from base64 import b64encode
from html import escape
from pathlib import Path
from tempfile import mkdtemp

import attrs

from puzzlekit.api.results import Result
from puzzlekit.support.files import write_atomically

_MIME_TYPES = {".png": "image/png", ".gif": "image/gif", ".svg": "image/svg+xml", ".pdf": "application/pdf"}


@attrs.frozen(kw_only=True)
class View(Result):
    """A page or a picture. A notebook shows it inline."""

    file: str | None = None
    """The file that the view was written to, if any."""
    outcome: str | None = None
    """The status from `solve`, or the verdict from `verify` if moves were given. It is "complete" for the graph of a
    puzzle that has no goal, and None for a plot."""
    _content: bytes = attrs.field(repr=False)
    _suffix: str

    def saved(self, path: "str | os.PathLike[str] | None") -> "View":
        """Write the view to `path`, or to a temporary file if that is None. Returns a copy that names the file."""
        path = Path(mkdtemp(prefix="puzzlekit-"), f"view{self._suffix}") if path is None else path
        write_atomically(path, self._content)
        return attrs.evolve(self, file=os.fspath(path))

    def open(self) -> bool:
        """Show the view in the browser. Returns False if no browser was found."""
        import webbrowser

        file = self.file or self.saved(None).file
        return webbrowser.open(Path(str(file)).resolve().as_uri())

    def _repr_html_(self) -> str | None:
        if self._suffix == ".html":
            frame = 'sandbox="allow-scripts" title="puzzlekit player" style="width:100%;height:540px;border:0"'
            return f'<iframe {frame} srcdoc="{escape(self._content.decode())}"></iframe>'
        if self._suffix not in _MIME_TYPES:
            return None
        source = f"data:{_MIME_TYPES[self._suffix]};base64,{b64encode(self._content).decode()}"
        return f'<embed src="{source}">' if self._suffix == ".pdf" else f'<img style="max-width:100%" src="{source}">'

    def __str__(self) -> str:
        return self.file or f"<a {self._suffix[1:]} view: call open() or saved(path)>"
