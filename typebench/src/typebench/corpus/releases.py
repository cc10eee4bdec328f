"""Fetches a release's sources: from the corpus with its lock, or from an index."""

import os
import re
import shutil
import sys
import tarfile
from http.client import HTTPException
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import urlopen

from typebench.contracts.errors import TypebenchError
from typebench.contracts.progress import Progress
from typebench.contracts.storage import read_toml
from typebench.corpus.catalog import CORPUS, LOCKS
from typebench.corpus.layout import is_package
from typebench.corpus.python_version import candidate_versions
from typebench.provision import environments
from typebench.provision.resolver import NO_SOLUTION

_NETWORK_TIMEOUT_S = 120


def install_corpus_project(name: str, python_version: str, progress: Progress) -> Path:
    """An environment whose `source` folder holds the project, moved out of site-packages so
    that no checker can take it for one of its own dependencies.
    """
    project = CORPUS[name]
    lock = [(LOCKS / f"{name}.txt").read_text()]
    options = ["--require-hashes", f"--python-version={python_version}"]

    def build(prefix: Path) -> None:
        environments.create(prefix, lock, project.release, options=options)
        for package in project.packages:
            os.renames(environments.site_packages(prefix) / package, prefix / "source" / package)

    key = (lock, options, project.packages)
    return environments.cached("projects", key, build, progress, project.release)


def unpack_release(release: str, python_version: str | None, progress: Progress) -> Path:
    """A folder with the release's files, and its metadata as PKG-INFO. Nothing is built."""
    pin = re.sub(r"\[.*\]", "", release)
    versions = [python_version] if python_version else candidate_versions((), None)

    def build(folder: Path) -> None:
        folder.mkdir()
        if not any(_unpack_wheel(pin, version, folder) for version in versions):
            _unpack_archive(pin, python_version or environments.NEWEST_PYTHON, folder)

    return environments.cached("releases", (pin, python_version), build, progress, pin) / "source"


def _fetching(pin: str) -> str:
    return f"fetch {pin}. Check the name, the version, --python-version and the network"


def _unpack_wheel(pin: str, python_version: str, folder: Path) -> bool:
    """False if there is none for this Python."""
    source = folder / "source"
    fetch = ["pip", "install", pin, "--no-deps", "--no-build", f"--target={source}"]
    fetch += [f"--python={sys.executable}", environments.target_option(python_version)]
    try:
        environments.run_uv([*fetch, "--quiet"], _fetching(pin), folder)
    except TypebenchError as error:
        if NO_SOLUTION in str(error):
            # uv leaves its lock file there.
            shutil.rmtree(source, ignore_errors=True)
            return False
        raise
    (info,) = source.glob("*.dist-info")
    (info / "METADATA").rename(source / "PKG-INFO")
    # These are scripts and data that the wheel installs elsewhere.
    for name in ("bin", "share"):
        if not is_package(source / name):
            shutil.rmtree(source / name, ignore_errors=True)
    return True


def _unpack_archive(pin: str, python_version: str, folder: Path) -> None:
    """uv would build a source archive in order to install it, so it is asked only where it is."""
    (folder / "wanted.in").write_text(pin)
    locate = ["pip", "compile", "wanted.in", "--no-deps", "--quiet", "--output-file=pylock.toml"]
    locate += [f"--python={sys.executable}", environments.target_option(python_version)]
    environments.run_uv(locate, _fetching(pin), folder)
    try:
        sdist = read_toml(folder / "pylock.toml")["packages"][0]["sdist"]
        url = sdist.get("url") or (folder / sdist["path"]).as_uri()
        archive = folder / Path(urlsplit(url).path).name
        with urlopen(url, timeout=_NETWORK_TIMEOUT_S) as response, archive.open("wb") as file:
            shutil.copyfileobj(response, file)
        safely = None if archive.suffix == ".zip" else "data"
        shutil.unpack_archive(archive, folder / "unpacked", filter=safely)
        (top,) = (folder / "unpacked").iterdir()
    except (KeyError, OSError, ValueError, tarfile.TarError, HTTPException) as error:
        raise TypebenchError(
            f"{pin} has no wheel, and its source archive could not be read ({error}). Unpack it "
            "yourself and give that folder."
        ) from None
    top.rename(folder / "source")
    archive.unlink()
