"""The projects that ship with typebench. Each has a lock, with hashes, in locks/."""

from dataclasses import dataclass
from pathlib import Path

LOCKS = Path(__file__).with_name("locks")
PYTHON_VERSION = "3.12"


@dataclass(frozen=True)
class CorpusProject:
    release: str
    packages: tuple[str, ...]
    # What its optional imports need beyond its dependencies, where that exists as a wheel.
    optional: str


CORPUS = {
    "click": CorpusProject("click==8.5.1", ("click",), "colorama typing-extensions"),
    "discord.py": CorpusProject(
        "discord.py==2.7.1",
        ("discord",),
        "davey orjson pynacl requests typing-extensions zstandard",
    ),
    "httpx": CorpusProject(
        "httpx==0.29.0",
        ("httpx",),
        "brotli brotlicffi click h2 pygments rich sniffio socksio trio zstandard",
    ),
    "pydantic": CorpusProject(
        "pydantic==2.14.4",
        ("pydantic",),
        "cython email-validator eval-type-backport hypothesis mypy python-dotenv rich toml tomli",
    ),
    "pytest": CorpusProject(
        "pytest==9.2.0",
        ("_pytest", "pytest"),
        "argcomplete colorama exceptiongroup numpy pexpect setuptools<81 tomli twisted",
    ),
    "rich": CorpusProject("rich==15.0.0", ("rich",), "attrs ipywidgets typing-extensions"),
    "sphinx": CorpusProject(
        "sphinx==9.1.1",
        ("sphinx",),
        "colorama defusedxml janome levenshtein mecab-python3 pillow pytest typing-extensions",
    ),
    "sqlalchemy": CorpusProject(
        "sqlalchemy==2.1.10",
        ("sqlalchemy",),
        "asyncmy asyncpg cython greenlet mypy mysql-connector-python oracledb psycopg "
        "psycopg2-binary pyannotate pymysql pytest sqlcipher3",
    ),
}
