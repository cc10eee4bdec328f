"""What a file imports. It is read as text, since its syntax may be newer than our Python's."""

import re

_IMPORT = re.compile(
    rb"^[ \t]*(?:from[ \t]+([\w.]+)[ \t]+import[ \t(]+(\w*)|import[ \t]+([\w., \t]+))",
    re.MULTILINE,
)


def imported_modules(source: bytes) -> set[str]:
    """Dotted names with their parents. A relative import appears as the empty name.

    >>> sorted(imported_modules(b"from a.b import c\\nimport d as e, f\\nfrom . import g"))
    ['', 'a', 'a.b', 'a.b.c', 'd', 'f']
    """
    found: set[str] = set()
    for origin, member, plain in _IMPORT.findall(source):
        if origin.startswith(b"."):
            found.add("")
            continue
        names = [origin + b"." + member] if origin else plain.split(b",")
        for name in filter(bytes.strip, names):
            parts = name.split()[0].decode().strip(".").split(".")
            found.update(".".join(parts[: count + 1]) for count in range(len(parts)))
    return found
