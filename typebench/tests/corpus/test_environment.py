"""The environment that a project declares, built by the real uv from an index of our own."""

import io
import json
import tarfile

import pytest

from typebench import ProjectSpec, TypebenchError, locate, prepare
from typebench.corpus.manifests import read_manifest
from typebench.corpus.python_version import candidate_versions, pinned_version
from typebench.provision import environments
from typebench.provision.environments import OUR_PYTHON

PROJECT = '[project]\nname = "app"\nversion = "0"\n'


@pytest.fixture(autouse=True)
def only_our_python(monkeypatch):
    """As on most machines, the target Python is not installed."""
    ours = environments.find_python(OUR_PYTHON)
    monkeypatch.setattr(environments, "find_python", lambda _: ours)


@pytest.fixture
def info(tmp_path, write_tree, publish):
    def read(files, **options):
        folder = write_tree(tmp_path / "app", {"app.py": "", **files})
        before = sorted(folder.rglob("*"))
        project = prepare(ProjectSpec(name="app", path=str(folder), **options))
        assert sorted(folder.rglob("*")) == before
        return project.info

    return read


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({}, OUR_PYTHON),
        ({"pyproject.toml": PROJECT + 'requires-python = ">=3.8"'}, OUR_PYTHON),
        ({"pyproject.toml": PROJECT + 'requires-python = ">=3.9,<3.11"'}, "3.10"),
        ({"pyproject.toml": PROJECT + 'requires-python = "~=3.14.2"'}, "3.14"),
        ({".python-version": "# ours\r\n3.13.1\r\n"}, "3.13"),
        (
            {".python-version": "3.9", "setup.cfg": "[options]\npython_requires = ==3.14.*"},
            "3.14",
        ),
        ({"pyproject.toml": '[tool.poetry.dependencies]\npython = "~3.14"'}, "3.14"),
        ({"pyproject.toml": '[tool.poetry.dependencies]\npython = "~2.7 || ^3.6"'}, OUR_PYTHON),
    ],
)
def test_the_python_is_one_that_the_project_allows(tmp_path, write_tree, files, expected):
    write_tree(tmp_path, files)
    ranges = [read_manifest(tmp_path).requires_python]
    assert candidate_versions(ranges, pinned_version([tmp_path]))[0] == expected


def test_the_python_is_one_that_the_dependencies_support(info, publish):
    publish("web", "6.1", python="==3.15.*")
    files = {"requirements.txt": "web==6.1"}
    assert info(files).python_version == "3.15"
    with pytest.raises(TypebenchError, match="--python-version"):
        info(files, python_version="3.10")


def test_versions_and_markers_are_resolved_for_the_target_python(info, publish):
    publish("web", "5.2")
    publish("web", "6.1", python=">=3.13")
    publish("backport")
    files = {"requirements.txt": "web\nbackport; python_version < '3.13'"}
    assert info(files, python_version="3.13").packages == ["web==6.1"]
    assert info(files, python_version="3.10").packages == ["backport==1.0", "web==5.2"]
    assert locate("web==latest", "3.13").pypi == locate("web==latest").pypi == "web==6.1"
    assert locate("web==latest", "3.10").pypi == "web==5.2"


def test_a_python_that_is_installed_later_is_used(info, publish, monkeypatch, tmp_path):
    asked = []
    ours = environments.find_python(OUR_PYTHON)
    monkeypatch.setattr(environments, "find_python", lambda version: asked.append(version) or ours)
    publish("lib")
    info({"requirements.txt": "lib"})
    assert set(asked) == {OUR_PYTHON}
    (built,) = (tmp_path / "cache/projects").glob("*/venv/bin/python")
    built.unlink()
    built.symlink_to(tmp_path / "another-python")
    assert info({"requirements.txt": "lib"}).packages == ["lib==1.0"]


def test_poetrys_ranges_hold(info, publish):
    for version in ("0.1.18", "0.1.20", "0.2.0", "8.2.8"):
        publish("lib", version)
    files = {"pyproject.toml": '[tool.poetry.dependencies]\nlib = "^0.1.18"'}
    assert info(files).packages == ["lib==0.1.20"]


LOCKED = '[[package]]\nname = "lib"\nversion = "1.0"\n[[package]]\nname = "deep"\nversion = "1.0"\n'
LOCKS = {
    "uv.lock": "version = 1\n" + LOCKED,
    "poetry.lock": LOCKED,
    "pdm.lock": LOCKED,
    "pylock.toml": 'lock-version = "1.0"\n' + LOCKED.replace("package", "packages"),
    "Pipfile.lock": json.dumps({"default": {n: {"version": "==1.0"} for n in ("lib", "deep")}}),
    "requirements.txt": "lib==1.0\ndeep==1.0",
}


@pytest.fixture
def two_versions(publish):
    for version in ("1.0", "2.0"):
        publish("lib", version, requires=["deep"])
        publish("deep", version)


@pytest.mark.parametrize("lock", [*LOCKS, "unrelated.txt"])
def test_a_lock_file_decides_the_versions(info, two_versions, lock):
    files = {"pyproject.toml": PROJECT + 'dependencies = ["lib"]', lock: LOCKS.get(lock, "")}
    version = "1.0" if lock in LOCKS else "2.0"
    found = info(files)
    assert (found.packages, found.notes) == ([f"deep=={version}", f"lib=={version}"], [])


def test_a_stale_lock_is_reported(info, two_versions):
    found = info({"pyproject.toml": PROJECT + 'dependencies = ["lib>=2"]', "uv.lock": LOCKED})
    assert found.packages == ["deep==1.0", "lib==2.0"]
    assert found.notes == ["Not as in uv.lock, which does not fit the requirements: lib==2.0"]


@pytest.mark.parametrize("damaged", ["[[package", "[[package]]", LOCKED.replace("1.0", "one")])
def test_a_damaged_lock_is_named(info, two_versions, damaged):
    with pytest.raises(TypebenchError, match=r"uv\.lock"):
        info({"pyproject.toml": PROJECT + 'dependencies = ["lib"]', "uv.lock": damaged})


CHOICES = {
    "app.py": "import yaml\nimport click\n",
    "pyproject.toml": PROJECT
    + 'dependencies = ["PyYAML"]\n'
    + '[project.optional-dependencies]\ncli = ["click"]\ngpu = ["heavy"]\n'
    + '[dependency-groups]\ndev = ["types-PyYAML", "linter"]\n',
}


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, "click PyYAML types-PyYAML"),
        ({"extras": ["GPU"]}, "heavy PyYAML"),
        ({"groups": ["dev"]}, "linter PyYAML types-PyYAML"),
        ({"extras": [""]}, "PyYAML"),
    ],
)
def test_extras_and_groups_are_those_needed_or_named(info, publish, options, expected):
    for name in ("PyYAML", "click", "heavy", "types-PyYAML", "linter"):
        publish(name)
    assert info(CHOICES, **options).packages == [f"{name}==1.0" for name in expected.split()]


@pytest.mark.parametrize("recorded", [["PyYAML==1.0"], ["click==1.0", "PyYAML==1.0"]])
def test_measuring_again_adds_nothing_that_was_not_there(tmp_path, write_tree, publish, recorded):
    """Format version 1 had no extras or groups, and its results must be repeatable."""
    for name in ("PyYAML", "click", "types-PyYAML"):
        publish(name)
    spec = ProjectSpec(name="app", path=str(write_tree(tmp_path / "app", CHOICES)))
    assert prepare(spec, pins=recorded).info.packages == recorded


def test_an_unknown_extra_is_refused_with_the_choices(info):
    with pytest.raises(TypebenchError, match="It has: cli, gpu"):
        info(CHOICES, extras=["tpu"])


def test_stubs_come_from_a_requirements_file_for_development(info, publish):
    for name in ("web", "web-stubs", "linter"):
        publish(name)
    found = info({"requirements.txt": "web", "requirements-dev.txt": "web-stubs\nlinter"})
    assert found.packages == ["web-stubs==1.0", "web==1.0"]


@pytest.mark.parametrize(
    ("lists", "used"),
    [
        (["scripts/requirements.txt", "docs/requirements.txt"], "scripts/requirements.txt"),
        (["requirements/requirements.txt"], "requirements/requirements.txt"),
        (["docker/requirements.txt", "requirements.txt"], "requirements.txt"),
        (["docs/requirements.txt"], None),
        (["cpu/requirements.txt", "gpu/requirements.txt"], None),
    ],
)
def test_a_projects_only_list_may_lie_in_a_subfolder(info, publish, lists, used):
    publish("lib")
    found = info(dict.fromkeys(lists, "lib"))
    assert found.packages == (["lib==1.0"] if used else [])
    assert found.environment.startswith(f"installed from {used}" if used else "empty")


def test_an_extra_that_adds_nothing_here_is_not_named(info, publish):
    publish("PyYAML")
    extras = "oldest = ['PyYAML==0.1', 'click; os_name == \"nt\"']"
    files = {"pyproject.toml": PROJECT + "dependencies = ['PyYAML']\n"}
    files["pyproject.toml"] += f"[project.optional-dependencies]\n{extras}"
    assert info(CHOICES | files).environment == "installed from pyproject.toml"


def test_an_extra_that_cannot_be_installed_is_a_note(info, publish):
    publish("PyYAML")
    publish("types-PyYAML")
    found = info(CHOICES)
    assert found.packages == ["PyYAML==1.0", "types-PyYAML==1.0"]
    assert "cannot be resolved with the rest: extra cli" in found.notes[0]


def test_a_release_without_a_wheel_is_read_and_never_run(publish, tmp_path):
    publish("lib")
    ran = tmp_path / "ran"
    files = {
        "PKG-INFO": "Metadata-Version: 1.1\nName: old\nVersion: 1.0\n",
        "setup.py": f"open({str(ran)!r}, 'w')\nsetup(install_requires=['lib'])",
        "pyproject.toml": '[build-system]\nrequires = []\nbuild-backend = "setup"\n'
        'backend-path = ["."]',
        "old/__init__.py": "import lib",
    }
    folder = tmp_path / "index/old"
    folder.mkdir()
    (folder / "index.html").write_text('<a href="old-1.0.tar.gz">old-1.0.tar.gz</a>')
    with tarfile.open(folder / "old-1.0.tar.gz", "w:gz") as archive:
        for name, text in files.items():
            entry = tarfile.TarInfo(f"old-1.0/{name}")
            entry.size = len(text)
            archive.addfile(entry, io.BytesIO(text.encode()))
    project = prepare(locate("old==latest"))
    assert (list(project.files), project.info.packages) == (["old/__init__.py"], ["lib==1.0"])
    assert not ran.exists()
