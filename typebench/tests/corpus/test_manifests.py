import random
import re
from contextlib import suppress

import pytest

from typebench.contracts.errors import TypebenchError
from typebench.corpus.manifests import read_manifest


def declared(folder):
    manifest = read_manifest(folder)
    return manifest.requirements, manifest.declared_in


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_requirements_are_read_as_users_save_them(tmp_path, write_tree, encoding):
    main = "# pins\r\n-r more.txt\r\nsix==1.16.0 \\\r\n  --hash=sha256:0  # old\r\n"
    files = {"requirements.txt": main.encode(encoding), "more.txt": "idna\n-r more.txt\n"}
    assert declared(write_tree(tmp_path, files)) == (["idna", "six==1.16.0"], "requirements.txt")


DECLARATIONS = {
    "pyproject.toml": '[tool.poetry.dependencies]\npython = "^3.9"\nsix = "*"\n'
    'idna = { version = "*" }\nlxml = { version = "*", optional = true }',
    "setup.cfg": "[options]\ninstall_requires =\n    six  # 100%\n    idna\n",
    "setup.py": 'needs = ["six", "idna"]\nsetup(install_requires=needs)\nraise SystemExit',
    "PKG-INFO": "Name: a\nRequires-Dist: six\nRequires-Dist: idna\nRequires-Dist: b; extra == 'c'",
}


@pytest.mark.parametrize("file", DECLARATIONS)
def test_older_ways_to_declare_dependencies_are_read_without_running_them(tmp_path, file):
    (tmp_path / "requirements.txt").write_text("pytest")
    assert declared(tmp_path) == (["pytest"], "requirements.txt")
    (tmp_path / "requirements.txt").unlink()
    for line_end in ("\n", "\r\n", "\r"):
        (tmp_path / file).write_text(DECLARATIONS[file], newline=line_end)
        assert declared(tmp_path) == (["six", "idna"], file)


@pytest.mark.parametrize("file", DECLARATIONS)
@pytest.mark.parametrize("seed", range(3))
def test_damaged_declarations_are_read_or_refused(tmp_path, file, seed):
    generator = random.Random(seed)
    pieces = [*re.findall(r"\w+|\W", DECLARATIONS[file]), "project = 1\n", "tool = []\n", "\0"]
    for _ in range(100):
        damaged = pieces[:-3]
        damaged[generator.randrange(len(damaged))] = generator.choice(pieces)
        (tmp_path / file).write_text(generator.choice(["", *pieces[-3:]]) + "".join(damaged))
        with suppress(TypebenchError):
            assert all(isinstance(line, str) for line in declared(tmp_path)[0])


def test_a_list_that_setup_py_extends_is_read_as_it_began(tmp_path):
    source = 'reqs = ["six"]\nif OLD:\n    reqs = reqs + ["tomli"]\nsetup(install_requires=reqs)\n'
    (tmp_path / "setup.py").write_text(source)
    assert declared(tmp_path)[0] == ["six"]
