"""PDF: the text of each page, with the replacement text that pypdf passes over."""

import logging
from io import BytesIO
from typing import Any

from pypdf import PageObject, PdfReader
from pypdf.errors import LimitReachedError
from pypdf.generic import DictionaryObject, TextStringObject, create_string_object

from wmtrace.core import progress
from wmtrace.core.errors import InputError
from wmtrace.inputs.documents.extract import Extract, File

MOST_PAGES = 10_000
MOST_EXPANSION = 100
_ALWAYS_ALLOWED_BYTES = 2 * 2**20
_SHORTEST_OPERATION_BYTES = 8
_SHOWING = (b"Tj", b"TJ", b"'", b'"')

EXPORT_LIMIT = (
    "Export to PDF destroys many marks: most hidden characters are dropped, and line breaks and "
    "hyphenation weaken statistical ones. Finding nothing says little about the source text."
)

# pypdf logs each flaw that it works around. With no handler, those go to the terminal unescaped.
logging.getLogger("pypdf").addHandler(logging.NullHandler())


def read(file: File) -> Extract:
    try:
        pages = _page_texts(file.data)
    except InputError:
        raise
    except LimitReachedError:
        raise _over_expanding() from None
    except Exception:  # pypdf raises almost every built-in error on damaged files.
        raise InputError("this PDF is corrupt. Export it again, or supply its source.") from None
    blank = sum(not page.strip() for page in pages)
    if blank == len(pages):
        raise InputError(
            "this PDF has no text, so it is probably scanned. Supply the source document, or run "
            "OCR on it, which keeps statistical marks only."
        )
    found = Extract(limits=[EXPORT_LIMIT])
    if blank:
        found.limits.append(f"{blank} of {len(pages)} pages have no text, and may be scanned.")
    for number, text in enumerate(pages, 1):
        # Broken font maps give halves of surrogate pairs, which no tokenizer accepts.
        whole = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        found.add(f"page {number}", whole, "\n")
    return found


def _over_expanding() -> InputError:
    return InputError(
        f"this PDF expands to over {MOST_EXPANSION} times its size, or has over {MOST_PAGES:,} "
        "pages. Export the pages to examine, or supply its source."
    )


def _page_texts(data: bytes) -> list[str]:
    reader = PdfReader(BytesIO(data))
    # Many files are encrypted only to restrict printing, and open with an empty password.
    if reader.is_encrypted and not reader.decrypt(""):
        raise InputError("this PDF is encrypted. Save a copy without the password.")
    allowance = _ALWAYS_ALLOWED_BYTES + MOST_EXPANSION * len(data)
    if len(reader.pages) > MOST_PAGES:
        raise _over_expanding()
    expanded = 0
    for page in reader.pages:
        expanded += _content_bytes(page)
        if expanded > allowance:
            raise _over_expanding()
    visitor = _Visitor(allowance // _SHORTEST_OPERATION_BYTES)
    texts: list[str] = []
    for done, page in enumerate(reader.pages):
        progress.report("Reading pages", done, len(reader.pages))
        texts.append(page.extract_text(visitor_operand_before=visitor.visit))
        if visitor.operations_left < 0:
            raise _over_expanding()
    return texts


def _content_bytes(page: PageObject) -> int:
    contents = page.get_contents()
    size = 0 if contents is None else len(contents.get_data())
    resources: Any = page.get("/Resources", DictionaryObject()).get_object()
    for each in resources.get("/XObject", DictionaryObject()).get_object().values():
        if (form := each.get_object()).get("/Subtype") == "/Form":
            # Pages often share one list of all the forms, and each draws a few.
            size = max(size, len(form.get_data()))
    return size


class _Visitor:
    """Puts each span's ActualText in place of its glyphs, before pypdf reads them."""

    def __init__(self, operations_left: int) -> None:
        self.operations_left = operations_left
        self._spans: list[bool] = []
        self._pending = ""

    def visit(self, operator: bytes, operands: list[Any], *_: object) -> None:
        self.operations_left -= 1
        if self.operations_left < 0:
            raise _over_expanding()
        if operator in (b"BDC", b"BMC"):
            properties = operands[-1] if operands else None
            actual = properties.get("/ActualText") if isinstance(properties, dict) else None
            if actual is not None and not any(self._spans):
                self._pending = _text_of(actual)
            self._spans.append(actual is not None)
        elif operator == b"EMC" and self._spans:
            self._spans.pop()
        elif operator in _SHOWING and operands and any(self._spans):
            text, self._pending = TextStringObject(self._pending), ""
            operands[-1] = [text] if operator == b"TJ" else text


def _text_of(value: Any) -> str:
    text = value if isinstance(value, str) else create_string_object(bytes(value))
    return str(text) if isinstance(text, str) else ""
