"""Undoing the characters that word processors and typesetters put in place of plain ones."""

import re
from unicodedata import normalize

from wmtrace.core.edits import Edited

_LIGATURE = re.compile("[\ufb00-\ufb06]")
# U+F0B7 is the bullet of Word's Symbol font.
_BULLET = re.compile("[\u2022\uf0b7][ \t]*")
_CURLY_SINGLE = re.compile("[\u2018\u2019]")
_CURLY_DOUBLE = re.compile("[\u201c\u201d]")
_ELLIPSIS = re.compile("\u2026")


def plain_letters(source: Edited) -> Edited:
    """Ligatures as their letters, and bullets as Markdown's."""
    if source.text.isascii():
        return source
    ligatures = _LIGATURE.finditer(source.text)
    result = source.apply((*each.span(), normalize("NFKC", each[0])) for each in ligatures)
    return result.substitute(_BULLET, "- ")


def straighten_quotes(source: Edited) -> Edited:
    if source.text.isascii():
        return source
    result = source.substitute(_CURLY_SINGLE, "'").substitute(_CURLY_DOUBLE, '"')
    return result.substitute(_ELLIPSIS, "...")
