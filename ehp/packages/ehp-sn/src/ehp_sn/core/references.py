"""References to definitions: `kind:name/vN`, with an optional `#member`."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from ehp_sn.errors import EhpError, require

NAME = r"[a-z0-9][a-z0-9_-]*"
_KINDS = "substrate|task|model|experiment|analysis|figure|glossary"
_REFERENCE = re.compile(rf"({_KINDS}):({NAME})/v([1-9][0-9]*)(?:#({NAME}))?")


class Reference(NamedTuple):
    kind: str
    name: str
    version: int
    member: str | None


def parse_reference(text: str) -> Reference:
    match = _REFERENCE.fullmatch(text)
    if match is None:
        raise EhpError("unknown_reference", f"{text!r} is not kind:name/vN in lower case.")
    return Reference(match[1], match[2], int(match[3]), match[4])


def choose(kind: str, wanted: str, known: Iterable[str]) -> str:
    """The reference in `known` that `wanted` names. A bare name means its latest version."""
    options = sorted(ref for ref in known if ref.startswith(f"{kind}:"))
    full = f"{kind}:{wanted.lower().partition('#')[0].removeprefix(f'{kind}:')}"
    matches = [ref for ref in options if full in (ref, ref.rpartition("/")[0])]
    remedy = f"Choose one of: {', '.join(options)}." if options else "None is installed."
    require(matches, f"There is no {kind} {wanted!r}. {remedy}", "unknown_reference")
    return max(matches, key=lambda ref: int(ref.rpartition("/v")[2]))
