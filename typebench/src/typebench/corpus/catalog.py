"""The projects that ship with typebench. Each has a lock, with hashes, in locks/."""

from dataclasses import dataclass, field
from pathlib import Path

LOCKS = Path(__file__).with_name("locks")
PYTHON_VERSION = "3.12"

_PYGMENTS_TABLE = {
    "zuban==0.11.1": "most of this time goes to one table in Pygments, a dependency, while it "
    "infers what unannotated functions return. --untyped-function-return-mode=any avoids that."
}


@dataclass(frozen=True)
class CorpusProject:
    release: str
    packages: tuple[str, ...]
    # What its optional imports need beyond its dependencies, where that exists as a wheel.
    optional: str
    # Why a checker, by its SPEC, is far slower here than elsewhere. Shown beside its figure.
    outliers: dict[str, str] = field(default_factory=dict)


CORPUS = {
    "click": CorpusProject("click==8.5.1", ("click",), "colorama typing-extensions"),
    "discord.py": CorpusProject(
        "discord.py==2.7.1",
        ("discord",),
        "davey orjson pynacl requests typing-extensions zstandard",
    ),
    "django-allauth": CorpusProject(
        "django-allauth==65.23.4",
        ("allauth",),
        "cryptography django-ninja django-stubs djangorestframework djangorestframework-stubs "
        "fido2 oauthlib pyjwt python3-openid python3-saml pyyaml qrcode requests",
    ),
    "httpx": CorpusProject(
        "httpx==0.29.0",
        ("httpx",),
        "brotli brotlicffi click h2 pygments rich sniffio socksio trio zstandard",
        _PYGMENTS_TABLE,
    ),
    "lmfit": CorpusProject(
        "lmfit==1.3.4",
        ("lmfit",),
        "emcee matplotlib numdifftools pandas",
        {
            "zuban==0.11.1": "it stalls while it infers what unannotated functions return. "
            "--untyped-function-return-mode=any avoids that."
        },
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
    "xarray": CorpusProject(
        "xarray==2026.12.0",
        ("xarray",),
        "bottleneck cftime dask fsspec h5netcdf matplotlib netcdf4 pandas-stubs pytest scipy "
        "typing-extensions zarr",
        {"zuban==0.11.1": "it is slow on xarray/coding/variables.py, even given only that file."},
    ),
}
