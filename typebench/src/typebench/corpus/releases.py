"""Fetches a release's sources: from the corpus with its lock, or from an index."""

import os
import re
import shutil
import sys
from pathlib import Path

from typebench.contracts.errors import TypebenchError
from typebench.contracts.progress import Progress
from typebench.corpus.catalog import CORPUS, LOCKS
from typebench.corpus.python_version import candidate_versions
from typebench.provision import environments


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
    """A folder with the files of the release's wheel, and its metadata as PKG-INFO."""
    pin = re.sub(r"\[.*\]", "", release)
    purpose = (
        f"fetch {pin}. Check the name, the version and the network. If it has no wheel, unpack "
        "its source archive and give that folder, since building it would run its code"
    )

    def build(folder: Path) -> None:
        folder.mkdir()
        source = folder / "source"
        fetch = ["pip", "install", pin, "--no-deps", "--no-build", f"--target={source}"]
        fetch.append(f"--python={sys.executable}")
        errors: list[TypebenchError] = []
        for version in [python_version] if python_version else candidate_versions((), None):
            try:
                environments.run_uv([*fetch, environments.target_option(version)], purpose, folder)
                break
            except TypebenchError as error:
                errors.append(error)
                if "No solution found" not in str(error):
                    raise
        else:
            raise errors[0]
        (info,) = source.glob("*.dist-info")
        (info / "METADATA").rename(source / "PKG-INFO")
        # These are scripts and data that the wheel installs elsewhere.
        for name in ("bin", "share"):
            if not (source / name / "__init__.py").exists():
                shutil.rmtree(source / name, ignore_errors=True)

    return environments.cached("releases", (pin, python_version), build, progress, pin) / "source"
