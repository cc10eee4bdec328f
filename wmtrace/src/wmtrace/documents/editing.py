"""Text files that are to be written again, in the encoding that they came in."""

from dataclasses import dataclass

from wmtrace.core.errors import InputError
from wmtrace.documents.formats import format_of
from wmtrace.reading import NotTextError, decode, refuse_keyring


@dataclass(frozen=True)
class Editable:
    text: str
    encoding: str
    format: str
    original: bytes

    def encode(self, text: str) -> bytes:
        """`text` as this file would hold it. Raises UnicodeEncodeError if it cannot."""
        if text == self.text:
            return self.original
        unchanged = self.text.encode(self.encoding, errors="replace")
        byte_order_mark = self.original[: len(self.original) - len(unchanged)]
        if len(byte_order_mark) > 4 or byte_order_mark + unchanged != self.original:
            raise InputError(
                f"the file is not consistent {self.encoding}, so writing it would change other "
                "bytes too. Save it as UTF-8 first."
            )
        return byte_order_mark + text.encode(self.encoding)


def open_editable(data: bytes, name: str, *, formats: tuple[str, ...]) -> Editable:
    kind = format_of(data, name)
    if kind not in formats:
        raise NotTextError(
            f"{kind} files can be inspected but not rewritten. Save the text as a plain text file."
        )
    decoded = decode(data, is_html=kind == "html")
    return Editable(refuse_keyring(decoded.text), decoded.encoding, kind, data)
