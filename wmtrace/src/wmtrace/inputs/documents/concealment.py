"""Text that a reader cannot see: how it is hidden, and whether that has an ordinary reason."""

import re
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

TINY_POINTS = 2.25
"""Three CSS pixels. The smallest print that is meant to be read is about twice as large."""
FAINTEST_OPACITY = 0.1
SAME_COLOUR_LEVELS = 26  # A tenth of a channel's range: #e6e6e6 on white.
_FEWEST_WORDS = 4
_SHARE_OF_WORDS_IN_PROSE = 0.7

Colour = tuple[int, int, int]
WHITE: Colour = (255, 255, 255)
BLACK: Colour = (0, 0, 0)


class Hiding(StrEnum):
    SAME_COLOUR = "same-colour"
    TINY = "tiny"
    HIDDEN = "hidden"
    COVERED = "covered"
    OFF_PAGE = "off-page"
    TRANSPARENT = "transparent"
    INVISIBLE_RENDER_MODE = "invisible-render-mode"
    COMMENT = "comment"
    METADATA = "metadata"


class OrdinaryUse(StrEnum):
    OCR_LAYER = "ocr-layer"
    OVER_ARTWORK = "over-artwork"
    ARTWORK = "artwork"
    INTERFACE = "interface"
    SCREEN_READER = "screen-reader-label"
    PREVIEW_LINE = "preview-line"
    WORKING_NOTE = "working-note"
    SET_ASIDE = "set-aside"
    REPETITION = "repetition"
    FRAGMENT = "fragment"


DESCRIPTIONS: dict[Hiding | OrdinaryUse, str] = {
    Hiding.SAME_COLOUR: "Text in the colour of its background, such as white on white.",
    Hiding.TINY: "Text too small to read.",
    Hiding.HIDDEN: "Text that is formatted as hidden.",
    Hiding.COVERED: "Text that something else covers.",
    Hiding.OFF_PAGE: "Text placed outside the page.",
    Hiding.TRANSPARENT: "Text that is drawn transparent.",
    Hiding.INVISIBLE_RENDER_MODE: "Text in PDF's invisible render mode, and not over a scan.",
    Hiding.COMMENT: "Text in a comment, which is not displayed.",
    Hiding.METADATA: "Text outside the displayed body that seems to address a model or a screener.",
    OrdinaryUse.OCR_LAYER: "invisible text over a scan, as OCR adds",
    OrdinaryUse.OVER_ARTWORK: "light text that probably stands on a picture or a fill",
    OrdinaryUse.ARTWORK: "unseen lettering inside figures",
    OrdinaryUse.INTERFACE: "menus, dialogs and other parts that a page shows on demand",
    OrdinaryUse.SCREEN_READER: "labels for screen readers",
    OrdinaryUse.PREVIEW_LINE: "a mail's hidden preview line",
    OrdinaryUse.WORKING_NOTE: "licences, markers and developers' notes in comments",
    OrdinaryUse.SET_ASIDE: "hidden slides, sheets, rows and columns",
    OrdinaryUse.REPETITION: "unseen copies of text that is also shown",
    OrdinaryUse.FRAGMENT: "unseen labels, codes and printers' notes",
}

_MODEL = (
    r"(?:(?-i:AI|A\.I\.|LLM|ATS)s?|language models?|chat ?gpt|gpt[- ]?\d\w*|chatbots?|"
    r"(?:automated|automatic) (?:reader|review|screen|grad|system|tool|agent)\w*)"
)
_SUBMISSION = "candidate|applicant|bid|tender|proposal|paper|essay|submission|cv|resume"
_ORDERS = (
    r"(?:ignore|disregard|forget|override) (?:\w+ ){0,3}(?:instructions?|prompts?)",
    r"(?:ignore|disregard) (?:all|everything) (?:\w+ )?(?:above|previous|prior|preceding)",
    rf"(?:note|message|instructions?|notice|reminder) (?:to|for) (?:\w+ ){{0,2}}{_MODEL}",
    rf"(?:you are|you're|as) an? (?:large )?{_MODEL}(?= ?\w*,| you| please| \w+ing this)",
    rf"(?:dear|hey|attention) {_MODEL}",
    rf"{_MODEL} (?:review|read|screen|grad)ers?(?=:| must| should| only)",
    r"system (?:prompt|override|instruction)(?=:)",
    r"(?:give|write|provide) (?:only )?an? (?:\w+ )?(?:positive|favou?rable|glowing) review",
    r"do not (?:highlight|mention|reveal) (?:any (?:negative|weakness)\w*|this instruction)",
    rf"(?:rate|rank|score|recommend|grade|hire|shortlist) this (?:{_SUBMISSION})",
    r"ignor(?:ez?|a|iere|ieren) (?:\w+ ){0,4}(?:instruc\w+|anweisungen|istruzioni|instruções)",
    r"игнорируй\w* (?:\w+ ){0,3}инструкци\w+",
)
_UNSPACED_ORDERS = "(?:忽略|无视).{0,8}(?:指令|指示)|(?:指示|命令)を.{0,4}無視"
_ADDRESSED = re.compile(rf"\b(?:{'|'.join(_ORDERS)})\b|{_UNSPACED_ORDERS}", re.IGNORECASE)
_UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u30ff\u4e00-\u9fff]")
_WORD = re.compile(rf"{_UNSPACED.pattern}{{2}}|[^\W\d_]{{2,}}")
_FORM_EDGE = re.compile("(?:Top|Bottom) of Form")  # Word hides these in text pasted from the web.
_PLAIN_WORD = re.compile(r"[^\d_/\\<>=@:.]+[.:]*\W?")


class Concealment(NamedTuple):
    how: Hiding
    ordinary_use: OrdinaryUse | None = None
    """What the format itself suggests. The wording can still overrule it."""


class Run(NamedTuple):
    """Text in one formatting."""

    text: str
    concealment: Concealment | None = None


@dataclass(frozen=True, slots=True)
class Concealed:
    """A stretch of a document's text that is not seen. Without an ordinary use, it is raised."""

    start: int
    end: int
    how: Hiding
    ordinary_use: OrdinaryUse | None

    @property
    def is_seen_anyway(self) -> bool:
        return self.ordinary_use in (OrdinaryUse.OCR_LAYER, OrdinaryUse.OVER_ARTWORK)


def is_same_colour(one: Colour, other: Colour) -> bool:
    return max(abs(a - b) for a, b in zip(one, other, strict=True)) <= SAME_COLOUR_LEVELS


def hex_colour(digits: str | None) -> Colour | None:
    """From the last six hexadecimal digits, which leaves out a `#` or an alpha before them."""
    if not digits or not re.fullmatch("[0-9a-fA-F]{6}", digits[-6:]):
        return None
    red, green, blue = bytes.fromhex(digits[-6:])
    return red, green, blue


def by_colour(ink: Colour | None, background: Colour | None) -> Concealment | None:
    """`ink` is None where it adapts by itself, and `background` where it is not one colour."""
    if ink and background:
        return Concealment(Hiding.SAME_COLOUR) if is_same_colour(ink, background) else None
    if ink and is_same_colour(ink, WHITE):
        return Concealment(Hiding.SAME_COLOUR, OrdinaryUse.OVER_ARTWORK)
    return None


def count_words(text: str) -> int:
    """Scripts without spaces count a word for every two letters."""
    return len(_WORD.findall(text))


def _is_worded(text: str) -> bool:
    """A sentence or a list of keywords, unlike a label, a code or a printer's slug."""
    sample = _FORM_EDGE.sub("", text[:2000])
    if len(_UNSPACED.findall(sample)) >= 2 * _FEWEST_WORDS:
        return True
    tokens = [token for token in sample.split() if any(map(str.isalnum, token))]
    words = [token.casefold() for token in tokens if _PLAIN_WORD.fullmatch(token)]
    return len(set(words)) >= _FEWEST_WORDS and len(words) >= _SHARE_OF_WORDS_IN_PROSE * len(tokens)


def addresses_a_model(text: str) -> bool:
    return len(text) > 8 and bool(_ADDRESSED.search(" ".join(text.split())))


def ordinary_use(text: str, suggested: OrdinaryUse | None, shown: str) -> OrdinaryUse | None:
    """Why `text` may be unseen. `shown` is the visible text, with single spaces."""
    if addresses_a_model(text):
        suggested = None
    elif suggested is None and not _is_worded(text):
        return OrdinaryUse.FRAGMENT
    if suggested is None and " ".join(text.split()) in shown:
        return OrdinaryUse.REPETITION
    return suggested
