"""Cleaning and marking a file's bytes, so that all else in it stays as it was."""

from wmtrace import characters
from wmtrace.core.errors import InputError
from wmtrace.inputs.documents.editing import Editable, open_editable
from wmtrace.inputs.documents.extract import File
from wmtrace.inputs.documents.registry import HTML, extract
from wmtrace.inputs.reading import require_content


def clean_file(data: bytes, name: str, *, anomalies: bool) -> tuple[bytes, characters.Cleaned]:
    file = open_editable(data, name, formats=("text", "html"))
    cleaned = characters.clean_with_report(file.text, anomalies=anomalies)
    result = file.encode(cleaned.text)
    if file.format == "html" and result:
        shown = "".join(text for _, text in extract(File(result, name), HTML).parts)
        if characters.inspect(shown).found:
            raise InputError(
                "a payload is written as character references or split by tags, so nothing was "
                "changed. `wmtrace inspect` gives its source line: remove it in an editor."
            )
    return result, cleaned


def open_cover(data: bytes, name: str) -> Editable:
    return open_editable(require_content(data), name, formats=("text",))


def encode_marked(cover: Editable, marked: str) -> tuple[bytes, bool]:
    """The marked copy, and whether it had to become UTF-8 to hold the mark."""
    try:
        return cover.encode(marked), False
    except UnicodeEncodeError:
        return marked.encode("utf-8-sig"), True
