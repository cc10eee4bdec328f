"""The declarations that apply to each element, from the page's own style sheets and attributes."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from time import thread_time
from typing import Any

import cssselect2
import tinycss2  # pyrefly: ignore[untyped-import]

from wmtrace.inputs.documents.archives import Element

Declarations = dict[str, str]

_PROPERTIES = frozenset(
    {
        *("display", "visibility", "opacity", "content-visibility", "mso-hide"),
        *("color", "-webkit-text-fill-color", "text-shadow", "font-size", "font"),
        *("background", "background-color", "background-image"),
        *("position", "left", "right", "top", "margin-left", "text-indent", "transform"),
        *("width", "height", "max-width", "max-height"),
        *("overflow", "overflow-x", "overflow-y", "clip", "clip-path"),
    }
)
_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)", re.DOTALL)
_NAME = re.compile(r"[.#](-?[^\W\d][\w-]*+)(?!\\)")
_ARGUMENTS = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")
_INNERMOST_RULE = re.compile(r"(?<![^{};])([^{};]++)\{([^{}]*+)\}")
_ON_DEMAND = re.compile(r":(?:hover|focus|target|checked|active|has)")
_ALWAYS_ON_SCREEN = re.compile(r"(?:only\s+)?(?:all|screen)?")


class Cascade:
    """Rules under a condition, such as a width or `:hover`, only mark names as switched."""

    def __init__(self, root: Element, sheets: Iterable[str], seconds: float = 0) -> None:
        """A few selectors can take years to match, so it stops after `seconds` of CPU time."""
        self.is_complete = True
        self.switched_names: set[str] = set()
        self._applying: dict[Element, Declarations] = {}
        self._important: dict[Element, Declarations] = defaultdict(dict)
        rules = [rule for sheet in sheets for rule in self._rules(sheet)]
        if rules:
            try:
                self._match(root, rules, _wrapper_until(thread_time() + seconds))
            except TimeoutError:
                self.is_complete = False

    def declarations(self, element: Element) -> Declarations:
        normal, important = _declarations(element.get("style", ""))
        if element not in self._applying:
            return normal | important if important else normal
        return self._applying[element] | normal | self._important[element] | important

    def _rules(self, sheet: str) -> Iterator[tuple[str, str]]:
        """Selectors and bodies. Found by pattern: tokenising a site's whole CSS takes seconds."""
        sheet = _COMMENT.sub("", sheet).replace("<!--", "").replace("-->", "")
        conditions: list[bool] = []
        done = 0
        for rule in _INNERMOST_RULE.finditer(sheet):
            for prelude, brace in re.findall(r"([^{};]*+)([{};])", sheet[done : rule.start()]):
                if brace == "{":
                    conditions.append(_is_conditional(prelude.strip().lower()))
                elif brace == "}":
                    del conditions[-1:]
            done = rule.end()
            if any(conditions) or _ON_DEMAND.search(rule[1]):
                self.switched_names.update(_NAME.findall(rule[1]))
            if not any(conditions):
                yield from ((selector, rule[2]) for selector in _split(rule[1]))

    def _match(self, root: Element, rules: list[tuple[str, str]], wrapping: Any) -> None:
        present = {name for element in root.iter("*") for name in names(element)}
        matcher = cssselect2.Matcher()
        for selector, body in rules:
            if not present.issuperset(_NAME.findall(_ARGUMENTS.sub("", selector))):
                continue
            if any(declarations := _declarations(body)):
                for compiled in _compiled(selector):
                    matcher.add_selector(compiled, declarations)
        for wrapper in wrapping.from_html_root(root).iter_subtree():
            wrapper.check_time()
            for _, _, pseudo_element, (normal, important) in matcher.match(wrapper):
                if pseudo_element is None:
                    self._applying.setdefault(wrapper.etree_element, {}).update(normal)
                    self._important[wrapper.etree_element].update(important)


def _wrapper_until(deadline: float) -> Any:
    class Wrapper(cssselect2.ElementWrapper):
        def check_time(self) -> None:
            if thread_time() > deadline:
                raise TimeoutError

        def _chain(self, link: str) -> Iterator[Any]:
            """Lazily, where the library would keep a list for each element."""
            self.check_time()
            element = self
            while (element := getattr(element, link)) is not None:
                yield element

        ancestors: Any = property(lambda self: self._chain("parent"))
        previous_siblings: Any = property(lambda self: self._chain("previous"))

    return Wrapper


def names(element: Element) -> list[str]:
    """Its classes and its id."""
    return f"{element.get('class', '')} {element.get('id', '')}".split()


def _is_conditional(prelude: str) -> bool:
    if prelude.startswith("@media"):
        return not _ALWAYS_ON_SCREEN.fullmatch(prelude.removeprefix("@media").strip())
    return not prelude.startswith("@layer")


def _split(selectors: str) -> list[str]:
    return [selectors] if "(" in selectors or "[" in selectors else selectors.split(",")


@lru_cache(maxsize=4096)
def _compiled(selector: str) -> list[Any]:
    try:
        return cssselect2.compile_selector_list(selector)
    except (cssselect2.SelectorError, NotImplementedError, SyntaxError):
        return []


@lru_cache(maxsize=4096)
def _declarations(body: str) -> tuple[Declarations, Declarations]:
    """The normal ones, and those marked important."""
    found: tuple[Declarations, Declarations] = ({}, {})
    for each in tinycss2.parse_blocks_contents(body, skip_comments=True, skip_whitespace=True):
        if each.type == "declaration" and each.lower_name in _PROPERTIES:
            found[each.important][each.lower_name] = tinycss2.serialize(each.value).strip().lower()
    return found
