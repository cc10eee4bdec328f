"""Text that people wrote, from files that Python and Debian install.

Needs `apt-get install fortunes wamerican`.
"""

import sysconfig
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from pydoc_data.topics import topics

GENRES = ("prose", "licences", "code", "lists")


@cache
def human_text(genre: str) -> str:
    match genre:
        case "prose":
            fortunes = _installed("/usr/share/games/fortunes", "*", package="fortunes")
            quotations = (path for path in fortunes if not path.suffix and "art" not in path.name)
            return _distinct_paragraphs([*topics.values(), *_read(quotations)])
        case "licences":
            common = _installed("/usr/share/common-licenses", "*", package="base-files")
            notices = _installed("/usr/share/doc", "*/copyright", package="base-files")
            return _distinct_paragraphs(_read(common + notices))
        case "code":
            return "\n".join(_read(sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))))
        case _:
            tables = [Path("/etc/services"), Path("/etc/mime.types")]
            tables += sorted(Path("/usr/share/zoneinfo").glob("*.tab"))
            words = _installed("/usr/share/dict", "american-english", package="wamerican")
            return "\n".join(_read(tables + words))


def _installed(folder: str, pattern: str, package: str) -> list[Path]:
    paths = sorted(Path(folder).glob(pattern))
    if not paths:
        raise SystemExit(f"{folder} is missing. Run: apt-get install {package}")
    return paths


def _read(paths: Iterable[Path]) -> list[str]:
    return [path.read_text("utf-8", errors="replace") for path in paths if path.is_file()]


def _distinct_paragraphs(texts: Iterable[str]) -> str:
    """A paragraph that is copied a hundred times is still one sample of human writing."""
    paragraphs = (part for text in texts for part in text.replace("\n%\n", "\n\n").split("\n\n"))
    return "\n\n".join(dict.fromkeys(paragraphs))
