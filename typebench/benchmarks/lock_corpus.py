"""Rewrites the corpus locks from the catalog. Name projects to lock only those."""

import subprocess
import sys

from uv import find_uv_bin

from typebench.corpus.catalog import CORPUS, LOCKS, PYTHON_VERSION

for name in sys.argv[1:] or CORPUS:
    project = CORPUS[name]
    options = ["--universal", "--generate-hashes", "--no-header", "--no-annotate", "--quiet"]
    options += ["--only-binary=:all:"]
    versions = [f"--python={sys.executable}", f"--python-version={PYTHON_VERSION}"]
    lock = subprocess.check_output(
        [find_uv_bin(), "pip", "compile", "-", *options, *versions],
        input="\n".join([project.release, *project.optional.split()]),
        text=True,
    )
    (LOCKS / f"{name}.txt").write_text(lock)
