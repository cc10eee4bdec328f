"""Restoring the commonest Markdown that a chat window strips: a list with bold labels."""

import re
from collections.abc import Iterator

from wmtrace.core.edits import Edit, Edited

_LABELLED_ITEM = re.compile(
    r"^ *+(?P<marker>(?:\d{1,3}\.|[-*])[ \t]+)?"
    r"(?P<label>[^\W\d][^\n:.*]{1,50}+): (?=\S+ \S+ \S+ \S)",
    re.MULTILINE,
)
# Models close the bold type on either side of the colon.
_LABEL_ENDS = ("**:", ":**")


def restore_markdown(source: Edited) -> list[Edited]:
    """A guess for each way of writing such a list, or none if the text has no such list."""
    text = source.text
    lists = [items for items in _lists(text) if len(items) > 1] if text.count(": ") > 1 else []
    if not lists:
        return []
    styles = [("**", end) for end in _LABEL_ENDS]
    if not all(items[0]["marker"] for items in lists):
        styles.append(("", ":"))  # The window also drops the numbers of a plain list.
    return [source.apply(_marked_up(lists, opening, closing)) for opening, closing in styles]


def _lists(text: str) -> Iterator[list[re.Match[str]]]:
    """Runs of labelled items, each on the line or in the paragraph after the last."""
    items: list[re.Match[str]] = []
    for item in _labelled_items(text):
        if items and "\n" in text[items[-1].end() : item.start()].rstrip():
            yield items
            items = []
        items.append(item)
    yield items


def _labelled_items(text: str) -> Iterator[re.Match[str]]:
    """What `finditer` gives, without its try at every character."""
    line_end = 0
    while (colon := text.find(": ", line_end)) >= 0:
        if item := _LABELLED_ITEM.match(text, text.rfind("\n", 0, colon) + 1):
            yield item
        if (line_end := text.find("\n", colon)) < 0:
            return


def _marked_up(lists: list[list[re.Match[str]]], opening: str, closing: str) -> Iterator[Edit]:
    for items in lists:
        for number, item in enumerate(items, 1):
            start, end = item.span("label")
            yield start, start, opening if item["marker"] else f"{number}. {opening}"
            yield end, end + 1, closing
