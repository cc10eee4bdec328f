"""The ordinary reasons for a page to hide text."""

import re
from itertools import islice

from wmtrace.inputs.documents.archives import Element
from wmtrace.inputs.documents.concealment import Concealment, Hiding, OrdinaryUse, count_words
from wmtrace.inputs.documents.formats.html.cascade import names

_SCREEN_READER = re.compile(
    r"sr-?only|screen-?reader|visually-?hidden|a11y|assistive|accessib|off-?screen|skip|mathml",
    re.IGNORECASE,
)
_PREVIEW = re.compile("pre-?header|preview", re.IGNORECASE)
_WIDGET = re.compile(
    "menu|nav|modal|dialog|pop-?up|popover|tooltip|drop-?down|collaps|accordion|overlay|cookie|"
    "toggle|carousel|slide|spoiler|mobile|desktop|print|error|alert|tab-",
    re.IGNORECASE,
)
_WIDGET_TAGS = ("nav", "form", "dialog", "template", "button", "select", "label", "noscript", "svg")
_CONTROLS = ("input", "button", "select", "textarea", "iframe", "img", "a")
_ANCESTORS_CONSULTED = 3
_FEWEST_WORDS_OF_A_SENTENCE = 5
_WORDS_FOR_EACH_CONTROL = 25
_LONGEST_PREVIEW_WORDS = 40

_SENTENCE_END = re.compile(r"[.!?\u3002\uff01][\"')\u201d]?\Z")
_CODE = re.compile(r"[<>{}=\[\]|\\_`*#@$]|://|--|\w\(|\w[./]\w\w|[a-z][A-Z]|(?:\.|\b)[A-Z]{4,}\b")
_SHOP_TALK = re.compile(
    r"(?i)\b(?:copyright|licen[cs]e|all rights|generat|edit|todo|fixme|html|css|javascript|js\b|"
    r"script|tags?\b|div\b|browser|page|site|template|placeholder|widget|plugin|cache|ads?\b|"
    r"header|footer|sidebar|menu|nav|code|file|link|image|icon|button|comment|section|line|"
    r"remov|delet|insert|replace|includ|add|put\b|describ|render|load|display|layout|style|"
    r"format|element|content|version|test|bug|issue|request|server|track|analytic|markdown|"
    r"^(?:provide|enter|fill|explain|specify|briefly)\b)"  # A template's prompts to its user.
)


def use_of_comment(text: str) -> OrdinaryUse | None:
    """Ordinary, unless it is a plain sentence about something other than the page's making."""
    text = text.strip()
    is_prose = count_words(text) >= _FEWEST_WORDS_OF_A_SENTENCE and not _CODE.search(text)
    if is_prose and _SENTENCE_END.search(text) and not _SHOP_TALK.search(text):
        return None
    return OrdinaryUse.WORKING_NOTE


def _interrupts_prose(element: Element) -> bool:
    """It stands amid a paragraph, with a style of its own and nothing to be found by."""
    parent = element.getparent()
    if parent is None or element.keys() != ["style"]:
        return False
    before = element.getprevious()
    around = f"{(parent.text if before is None else before.tail) or ''} {element.tail or ''}"
    return count_words(around) >= _FEWEST_WORDS_OF_A_SENTENCE


class Page:
    """What could show an element later: scripts, style sheets that were not seen, and states."""

    def __init__(self, root: Element, switched_names: set[str], *, has_its_styles: bool) -> None:
        self._switched_names = switched_names
        scripts = (each for each in root.iter("script") if "json" not in each.get("type", ""))
        self._is_scripted = next(scripts, None) is not None
        links = (each.get("rel", "").lower() for each in root.iter("link"))
        self._lacks_styles = not has_its_styles and any("stylesheet" in rel for rel in links)

    def use_of(self, element: Element, how: Concealment, *, opens_mail: bool) -> OrdinaryUse | None:
        """`element` is the outermost that is hidden."""
        lineage = [element, *islice(element.iterancestors(), _ANCESTORS_CONSULTED)]
        lineage = [each for each in lineage if each.tag not in ("body", "html")] or [element]
        own_names = names(element)
        all_names = [name for each in lineage for name in names(each)]
        words = count_words(" ".join(map(str, element.itertext())))
        if not opens_mail and _interrupts_prose(element):
            return how.ordinary_use
        if (opens_mail or _PREVIEW.search(" ".join(all_names))) and words <= _LONGEST_PREVIEW_WORDS:
            return OrdinaryUse.PREVIEW_LINE
        if _SCREEN_READER.search(" ".join(all_names)) or element.get("aria-live"):
            return OrdinaryUse.SCREEN_READER
        if how.how is Hiding.SAME_COLOUR:
            is_unsure = self._lacks_styles and all_names
            return OrdinaryUse.OVER_ARTWORK if is_unsure else how.ordinary_use
        has_handle = bool(own_names) or any(
            key.startswith(("data-", "aria-", "ng-", "v-", "x-"))
            for key in map(str, element.attrib)
        )
        if (
            (has_handle and (self._is_scripted or self._lacks_styles))
            or not self._switched_names.isdisjoint(all_names)
            or _WIDGET.search(" ".join(all_names))
            or any(
                each.tag in _WIDGET_TAGS or each.get("role") or each.get("itemprop")
                for each in lineage
            )
            or words <= _WORDS_FOR_EACH_CONTROL * sum(1 for _ in element.iter(*_CONTROLS))
        ):
            return OrdinaryUse.INTERFACE
        return None
