"""JSON, JSON Lines and notebooks: each string, with its escapes expanded."""

import json
import re
from collections.abc import Iterator

from wmtrace.inputs.documents.extract import Extract, File
from wmtrace.inputs.documents.formats import markdown
from wmtrace.inputs.documents.registry import include_file

ESCAPES = re.compile(
    r"\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}|\\u[0-9a-fA-F]{4}|\\[\"\\/bfnrt]"
)
_BLANK = re.compile(r"\s*")
_PICTURES = ("image/png", "image/jpeg", "image/gif", "application/pdf")


class _Object(list[tuple[str, object]]):
    """Unlike a dictionary, it keeps the values of a repeated key."""


def read(file: File) -> Extract:
    source = file.text()
    found = Extract()
    try:
        values = list(_values(source))
    except ValueError:
        # With comments, or cut short, it is still text in which escapes can hide characters.
        found.add("", ESCAPES.sub(lambda match: unescape(match[0]), source), "")
        return found
    walker = _Walker(file, found)
    for number, value in enumerate(values, 1):
        walker.walk(value, f"record {number}, $" if len(values) > 1 else "$")
    found.add_line_ends(source)
    if not found.length:
        found.add("", source, "")
    return found


def unescape(escape: str) -> str:
    return _whole(json.loads(f'"{escape}"'))


def _whole(text: str) -> str:
    """JSON allows half of a surrogate pair, which no tokenizer accepts."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def _values(source: str) -> Iterator[object]:
    decoder = json.JSONDecoder(object_pairs_hook=_Object, parse_int=float, strict=False)
    at = 0
    while (blank := _BLANK.match(source, at)) and blank.end() < len(source):
        value, at = decoder.raw_decode(source, blank.end())
        yield value


class _Walker:
    def __init__(self, file: File, found: Extract) -> None:
        self._file = file
        self._found = found
        self._is_notebook = file.name.lower().endswith(".ipynb")

    def walk(self, value: object, path: str) -> None:
        self._file.budget.spend(len(path))
        if isinstance(value, str):
            self._found.add(path, _whole(value))
        elif isinstance(value, _Object):
            for key, inner in value:
                self._found.add_technical(f"a key of {path}", _whole(key))
                where = f"{path}.{_whole(key[:80])}"
                if not (self._is_notebook and self._notebook_field(value, key, inner, where)):
                    self.walk(inner, where)
        elif isinstance(value, list):
            for index, inner in enumerate(value):
                self.walk(inner, f"{path}[{index}]")

    def _notebook_field(self, owner: _Object, key: str, value: object, path: str) -> bool:
        """A notebook splits each text into a list of lines, amid pictures and settings."""
        lines: list[object] = value if type(value) is list else [value]
        if not all(isinstance(line, str) for line in lines):
            return False
        text = _whole("".join(map(str, lines)))
        if key == "text/html":
            include_file(self._found, path, self._file.enclosed(text.encode(), "output.html"))
        elif key == "text/markdown" or (key == "source" and ("cell_type", "markdown") in owner):
            markdown.add(self._found, path, text)
        elif key in ("source", "text", "text/plain"):
            self._found.add(path, text)
        elif not (key in _PICTURES and text.isascii()):
            self._found.add_technical(path, text)
        return True
