"""Markdown: the source as it is, noting what its rendering would not show."""

import re

from wmtrace.inputs.documents.concealment import Concealment, Hiding, Run
from wmtrace.inputs.documents.extract import Extract, File
from wmtrace.inputs.documents.formats.html.ordinary import use_of_comment

_CONSTRUCTS = re.compile(
    r"^[ \t>]*+(?P<fence>```++|~~~++)[^`\n]*+$(?s:.*?)(?:^[ \t>]*+(?P=fence)|\Z)"
    r"|(?P<code>`++[^`\n]*+`++)"
    r"|<!--(?P<comment>(?s:.*?))(?:-->|\Z)"
    r"""|^\[[^\]\n]{1,40}\]: *(?:#|<>) +[("'](?P<reference>.*)[)"'][ \r]*$"""
    r"|(?P<opening><(?P<tag>div|span|p|font|section|small)\s[^<>]{0,500}"
    r"(?:style|hidden|color)[^<>]{0,500}>)(?P<inner>[^<]*+)(?=</(?P=tag)>)",
    re.MULTILINE,
)


def read(file: File) -> Extract:
    found = Extract()
    add(found, "", file.text(), "")
    return found


def outside_code(source: str) -> list[tuple[int, int]]:
    """The stretches between fenced blocks and spans in backticks."""
    code = (match for match in _CONSTRUCTS.finditer(source) if match["fence"] or match["code"])
    edges = [0, *(edge for match in code for edge in match.span()), len(source)]
    return list(zip(edges[::2], edges[1::2], strict=True))


def add(found: Extract, place: str, source: str, end: str = "\n\n") -> None:
    runs: list[Run] = []
    done = 0
    for match in _CONSTRUCTS.finditer(source):
        if match["opening"]:
            from wmtrace.inputs.documents.formats.html.reader import concealment_of

            group = "inner"
            concealment = concealment_of(match["opening"])
        elif group := next((name for name in ("comment", "reference") if match[name]), None):
            concealment = Concealment(Hiding.COMMENT, use_of_comment(match[group]))
            found.outside_body.append((found.length + match.start(), found.length + match.end()))
        else:
            continue
        runs += Run(source[done : match.start(group)]), Run(match[group], concealment)
        done = match.end(group)
    found.add_runs(place, [*runs, Run(source[done:])], end)
