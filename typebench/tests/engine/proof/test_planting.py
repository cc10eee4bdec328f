import itertools

import pytest

from typebench.engine.proof.interface import choose_files, plant_interface
from typebench.engine.proof.planting import (
    may_stop_early,
    most_imported,
    plant_edit,
    plant_everywhere,
)


@pytest.mark.parametrize(
    "source",
    [
        b"",
        b"x = 1",
        b"# only a comment",
        b'"""Doc."""\nfrom __future__ import (\n    annotations,\n)\nimport os\n',
        b'"""\nfrom __future__ import annotations\n"""\n',
        b"\xef\xbb\xbffrom __future__ import annotations\r\nx = 1\r\n",
        b"from __future__ import annotations\rx = 1\r",
        b"# coding: latin-1\nx = '\xe9'\n",
        b"@staticmethod\ndef f():\n\tpass",
        b"from os import path\n\x0c\nif path:\n    pass\n",
    ],
)
def test_planted_source_still_compiles_with_plants_where_claimed(source):
    files, plants = plant_everywhere({"a.py": source})
    edited, plant = plant_edit("a.py", source, 7)
    assert len(plants) == 4
    for content, expected in ((files["a.py"], plants), (edited, [plant])):
        compile(content, "a.py", "exec")
        for plant in expected:
            line = content.splitlines()[plant.line - 1]
            assert plant.mark.encode() in line
            assert line.endswith(b" = 0")


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (b"assert sys.platform == 'win32'", True),
        (b"if old:\n    raise ImportError", True),
        (b"sys.exit(main())", True),
        (b"x = f()\ndef f():\n    raise ValueError", False),
        (b"def (:\nassert x", True),
        (b"def (:", False),
    ],
)
def test_only_a_module_that_can_stop_early_excuses_its_end(source, expected):
    assert may_stop_early(source) is expected


def test_most_imported_counts_absolute_and_relative_imports():
    files = {
        "p/__init__.py": b"from .rare import x",
        "p/a.py": b"from . import hub\nimport p",
        "p/b.py": b"import p.hub, p",
        "p/q/c.py": b"from ..hub import y\nimport p",
        "p/hub.py": b"import p",
        "p/rare.py": b"",
    }
    assert most_imported(files) == "p/hub.py"
    assert most_imported({"p/__init__.py": b""}) == "p/__init__.py"


def test_every_edit_of_the_loop_changes_the_files_size():
    """dmypy looks at a file again only if its size or its whole second has changed."""
    files = {"a.py": b"value = 1\n"}
    sizes = [len(plant_interface(files, "a.py", None, revision).source) for revision in range(400)]
    assert all(before != after for before, after in itertools.pairwise(sizes))


@pytest.mark.parametrize(("name", "importer"), [("load.py", "use.py"), ("01-load.py", None)])
def test_a_script_that_cannot_be_imported_gets_no_importer(name, importer):
    assert choose_files({name: b"value = 1\n" * 9, "use.py": b""}) == (name, importer)
