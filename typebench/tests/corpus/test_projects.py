import random
import re
import subprocess
import sys
import venv
from contextlib import suppress

import pytest

from typebench.contracts.errors import TypebenchError
from typebench.contracts.runconfig import ProjectSpec
from typebench.corpus import sources
from typebench.corpus.catalog import CORPUS, LOCKS
from typebench.corpus.manifests import read_manifest
from typebench.corpus.projects import locate, prepare
from typebench.corpus.sources import read_sources


def declared(folder):
    manifest = read_manifest(folder)
    return manifest.requirements, manifest.declared_in


@pytest.mark.parametrize(
    ("tree", "expected"),
    [
        ("src/a/__init__.py src/a/tests/t.py tests/t.py setup.py", "a/__init__.py"),
        (
            "a/__init__.py b.py docs/conf.py conftest.py test_b.py build/a/x.py",
            "a/__init__.py b.py",
        ),
        ("__init__.py x.py", "top/__init__.py top/x.py"),
        ("space/inner/x.py my-scripts/y.py", "space/inner/x.py"),
        ("a.py other/pyvenv.cfg other/lib/x.py .tox/x.py", "a.py"),
        ("a.py a.pyi b.py b/__init__.py", "a.pyi b/__init__.py"),
        ("src/main.rs python_part/__init__.py", "python_part/__init__.py"),
    ],
)
def test_sources_are_found_in_common_layouts(tmp_path, write_tree, tree, expected):
    folder = write_tree(tmp_path / "top", dict.fromkeys(tree.split(), ""))
    assert sorted(read_sources(folder).files) == expected.split()


def test_src_is_kept_where_the_code_imports_it(tmp_path, write_tree):
    write_tree(tmp_path, {"src/a.py": "from src import b", "src/b.py": ""})
    assert sorted(read_sources(tmp_path).files) == ["src/a.py", "src/b.py"]


def test_sources_can_be_named_and_excluded(tmp_path, write_tree):
    write_tree(
        tmp_path, dict.fromkeys(["lib/a/x.py", "lib/a/gen/y.py", "lib/a/z_pb2.py", "b.py"], "")
    )
    assert list(read_sources(tmp_path, ["lib/a"], ["lib/a/gen", "*_pb2.py"]).files) == ["a/x.py"]


def test_only_whole_file_directives_are_disabled(tmp_path, write_tree):
    write_tree(tmp_path, {"a.py": "# mypy: ignore-errors\n# type: int\nx = 1  # type: ignore\n"})
    expected = b"# mypy  ignore-errors\n# type: int\nx = 1  # type: ignore\n"
    assert read_sources(tmp_path).files == {"a.py": expected}


def test_no_sources_and_too_many_are_refused(tmp_path, small, monkeypatch):
    (tmp_path / "empty").mkdir()
    with pytest.raises(TypebenchError, match="no Python sources"):
        read_sources(tmp_path / "empty")
    monkeypatch.setattr(sources, "MAX_FILES", 2)
    with pytest.raises(TypebenchError, match="over 2 files"):
        read_sources(small)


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


def test_declared_dependencies_are_installed_outside_the_project(small):
    (small / "pyproject.toml").write_text('[project]\ndependencies = ["six==1.16.0"]')
    project = prepare(ProjectSpec(name="small", path=str(small / "shop")))
    assert project.info.packages == ["six==1.16.0"]
    assert not project.interpreter.executable.is_relative_to(small)


def test_the_projects_own_environment_comes_first(small):
    (small / "requirements.txt").write_text("six==1.16.0")
    venv.create(small / ".venv", symlinks=True)
    project = prepare(ProjectSpec(name="small", path=str(small)))
    assert project.interpreter.executable == small / ".venv/bin/python"
    assert project.info.python_version == f"3.{sys.version_info.minor}"


def test_a_missing_interpreter_is_refused_before_any_checker_runs(small):
    with pytest.raises(TypebenchError, match="interpreter"):
        prepare(ProjectSpec(name="small", path=str(small), python=str(small / "nope")))


@pytest.mark.parametrize("name", CORPUS)
def test_corpus_locks_pin_everything_with_hashes(name):
    entries = (LOCKS / f"{name}.txt").read_text().replace("\\\n", "").splitlines()
    assert any(entry.startswith(CORPUS[name].release.replace(".py=", "-py=")) for entry in entries)
    assert all(re.match(r"[\w.-]+==.* --hash=sha256:", entry) for entry in entries)
    assert not any("://" in entry for entry in entries)


def test_corpus_project_is_not_also_installed():
    project = prepare(ProjectSpec(name="click"))
    assert (project.info.files, project.info.lines) == (17, 12_706)
    assert not [
        file for path in project.interpreter.search_path for file in path.glob("click/*.py")
    ]


def test_a_project_can_come_from_pypi():
    assert list(prepare(locate("six==1.16.0")).files) == ["six.py"]


def test_latest_is_spelt_out_as_the_newest_release(publish):
    for version in ("1.9", "1.10", "2.0a1"):
        publish("lib", version)
    assert locate("lib==latest").pypi == "lib==1.10"
    with pytest.raises(TypebenchError, match="newest release"):
        locate("absent==latest")


def test_a_project_can_come_from_a_git_commit(small, tmp_path, monkeypatch):
    monkeypatch.setenv("TYPEBENCH_CACHE", str(tmp_path / "cache"))
    git = ["git", "-C", small, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "first"]):
        subprocess.run([*git, *command], check=True)
    (small / "shop/later.py").touch()
    assert prepare(ProjectSpec(name="small", git=str(small), commit="HEAD")).info.files == 3
    with pytest.raises(TypebenchError, match="revision"):
        prepare(ProjectSpec(name="small", git=str(small), commit="--help"))
