"""Text files that are to be written again, in the encoding that they came in."""

from codecs import BOM_UTF16_BE, BOM_UTF32_BE
from dataclasses import dataclass

from wmtrace.core.errors import InputError
from wmtrace.inputs.documents.registry import format_of
from wmtrace.inputs.reading import NotTextError, decode, refuse_keyring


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
        # A codec of no stated byte order would write the machine's own.
        is_big_endian = self.original.startswith((BOM_UTF16_BE, BOM_UTF32_BE))
        is_wide = self.encoding in ("utf-16", "utf-32")
        encoding = self.encoding + ("-be" if is_big_endian else "-le") * is_wide
        unchanged = self.text.encode(encoding, errors="replace")
        byte_order_mark = self.original[: len(self.original) - len(unchanged)]
        if len(byte_order_mark) > 4 or byte_order_mark + unchanged != self.original:
            raise InputError(
                f"the file is not consistent {self.encoding}, so writing it would change other "
                "bytes too. Save it as UTF-8 first."
            )
        return byte_order_mark + text.encode(encoding)


def open_editable(data: bytes, name: str, *, formats: tuple[str, ...]) -> Editable:
    kind = format_of(data, name).name
    if kind not in formats:
        raise NotTextError(
            f"{kind} files can be inspected but not rewritten. Save the text as a plain text file."
        )
    decoded = decode(data)
    return Editable(refuse_keyring(decoded.text), decoded.encoding, kind, data)
