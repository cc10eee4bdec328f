import pytest

from typebench.contracts.errors import TypebenchError
from typebench.corpus import layout
from typebench.corpus.sources import choose_sources


def read_sources(folder, *arguments, **options):
    return choose_sources(folder, *arguments, **options).read()[0]


@pytest.mark.parametrize(
    ("tree", "expected"),
    [
        ("src/a/__init__.py src/a/tests/t.py tests/t.py setup.py", "a/__init__.py"),
        (
            "a/__init__.py b.py docs/conf.py conftest.py test_b.py build/a/x.py",
            "a/__init__.py b.py",
        ),
        ("__init__.py x.py", "top/__init__.py top/x.py"),
        ("space/inner/x.py my-scripts/y.py", "space/inner/x.py y.py"),
        ("backend/pyproject.toml backend/app/__init__.py frontend/x.js", "app/__init__.py"),
        (
            "libs/a-b/setup.py libs/a-b/src/n/a/x.py libs/c/setup.py libs/c/n/c/y.py",
            "n/a/x.py n/c/y.py",
        ),
        ("setup.py a/__init__.py tools/x.py other/setup.py other/b.py", "a/__init__.py"),
        ("scripts/deploy.py", "scripts/deploy.py"),
        ("django-stubs/__init__.pyi django-stubs/db.pyi", "django/__init__.pyi django/db.pyi"),
        ("a-1/run.py a-2/run.py a-2/types.py", "run.py"),
        ("a.py other/pyvenv.cfg other/lib/x.py .tox/x.py", "a.py"),
        ("a.py a.pyi b.py b/__init__.py", "a.pyi b/__init__.py"),
        ("setup.py src/a.c src/a.h src/table.py lib/a/__init__.py Doc/conf.py", "a/__init__.py"),
        ("setup.py src/a.c src/a.h src/table.py a/__init__.py", "a/__init__.py"),
        ("setup.py src/a/a.c src/a/a.h src/a/__init__.py b/__init__.py", "a/__init__.py"),
        ("setup.py src/a/x.py tools/__init__.py", "a/x.py"),
        ("pyproject.toml python/a/__init__.py tools/x.py", "a/__init__.py"),
        ("src/main.rs python_part/__init__.py", "python_part/__init__.py"),
    ],
)
def test_sources_are_found_in_common_layouts(tmp_path, write_tree, tree, expected):
    folder = write_tree(tmp_path / "top", dict.fromkeys(tree.split(), ""))
    assert sorted(read_sources(folder)) == expected.split()


def test_a_workspaces_docs_and_scripts_stay_beside_its_members(tmp_path, write_tree):
    names = "pyproject.toml docs/conf.py scripts/a.py backend/setup.py backend/app/__init__.py"
    write_tree(tmp_path, dict.fromkeys(names.split(), ""))
    assert list(read_sources(tmp_path, members=[tmp_path / "backend"])) == ["app/__init__.py"]


def test_src_is_kept_where_the_code_imports_it(tmp_path, write_tree):
    write_tree(tmp_path, {"src/a.py": "from src import b", "src/b.py": ""})
    assert sorted(read_sources(tmp_path)) == ["src/a.py", "src/b.py"]


def test_sources_can_be_named_and_excluded(tmp_path, write_tree):
    write_tree(
        tmp_path, dict.fromkeys(["lib/a/x.py", "lib/a/gen/y.py", "lib/a/z_pb2.py", "b.py"], "")
    )
    assert list(read_sources(tmp_path, ["lib/a"], ["lib/a/gen", "*_pb2.py"])) == ["a/x.py"]


def test_only_whole_file_directives_are_disabled(tmp_path, write_tree):
    write_tree(tmp_path, {"a.py": "# mypy: ignore-errors\n# type: int\nx = 1  # type: ignore\n"})
    expected = b"# mypy  ignore-errors\n# type: int\nx = 1  # type: ignore\n"
    assert read_sources(tmp_path) == {"a.py": expected}


def test_no_sources_and_too_many_are_refused(tmp_path, small, monkeypatch):
    (tmp_path / "empty").mkdir()
    with pytest.raises(TypebenchError, match="no Python sources"):
        read_sources(tmp_path / "empty")
    monkeypatch.setattr(layout, "MAX_FILES", 2)
    with pytest.raises(TypebenchError, match="over 2 files"):
        read_sources(small)


def test_a_folder_is_a_namespace_or_a_root_according_to_how_it_is_imported(tmp_path, write_tree):
    for statement, expected in (
        ("import util", "job.py"),
        ("import nightly.util", "nightly/job.py"),
    ):
        write_tree(tmp_path, {"nightly/job.py": statement, "nightly/util.py": ""})
        assert expected in read_sources(tmp_path)


def test_every_file_is_checked_or_accounted_for(tmp_path, write_tree):
    names = (
        "app/__init__.py app/tests/a.py tests/b.py docs/conf.py app/v1.0.py app/gen.py .tox/x.py"
    )
    write_tree(tmp_path, dict.fromkeys(names.split(), "x = 1\ny = 2\n"))
    files, notes = choose_sources(tmp_path, exclude=["app/gen.py"]).read()
    assert list(files) == ["app/__init__.py"]
    assert notes == [
        "Left out as tests (--tests adds them): app/tests, tests (files: 2, lines: 4)",
        "Left out as not the project's main code (--source chooses): docs (files: 1, lines: 2)",
        "Left out by --exclude: app/gen.py (files: 1, lines: 2)",
        "Left out since the name cannot be imported: app/v1.0.py (files: 1, lines: 2)",
    ]


@pytest.mark.parametrize("options", [{"sources": ["app", "tests"]}, {"tests": True}])
def test_asking_for_tests_brings_those_inside_packages_too(tmp_path, write_tree, options):
    names = ["app/__init__.py", "app/tests/test_a.py", "tests/test_b.py"]
    write_tree(tmp_path, dict.fromkeys(names, ""))
    files, notes = choose_sources(tmp_path, **options).read()
    assert (sorted(files), notes) == (names, [])
