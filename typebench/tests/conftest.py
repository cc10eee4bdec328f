import os
import subprocess
import sys
import time
import zipfile
from datetime import UTC, datetime
from functools import cache
from html import escape
from pathlib import Path

import psutil
import pytest
from typer.testing import CliRunner

from typebench.adapters import ADAPTERS
from typebench.cli import app
from typebench.contracts.models import (
    Machine,
    Memory,
    ProjectInfo,
    Results,
    RunResult,
    Sample,
    Timing,
)
from typebench.contracts.runconfig import Plan
from typebench.provision.checkers import install, parse_spec
from typebench.provision.environments import cache_dir
from typebench.stats.intervals import geometric_mean
from typebench.stats.ranking import rank


@pytest.fixture(autouse=True)
def no_active_environment(monkeypatch):
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    monkeypatch.delenv("CONDA_PREFIX", raising=False)


@pytest.fixture(scope="session")
def write_tree():
    def write(folder, files):
        for name, content in files.items():
            path = folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return folder

    return write


@pytest.fixture(scope="session")
def git():
    def run(folder, *words):
        identity = ("-c", "user.name=test", "-c", "user.email=test@example.invalid")
        return subprocess.check_output(["git", "-C", folder, *identity, *words], text=True)

    return run


@pytest.fixture
def publish(tmp_path, monkeypatch):
    """Adds a wheel to a folder that stands in for PyPI, with an empty cache of projects."""
    index = tmp_path / "index"
    index.mkdir()
    cache = tmp_path / "cache"
    cache.mkdir()
    (shared := cache_dir() / "checkers").mkdir(parents=True, exist_ok=True)
    (cache / "checkers").symlink_to(shared)
    monkeypatch.setenv("TYPEBENCH_CACHE", str(cache))
    monkeypatch.setenv("UV_DEFAULT_INDEX", index.as_uri())

    def add(name, version="1.0", files=None, requires=(), python=">=3"):
        module = name.lower().replace("-", "_")
        info = f"{module}-{version}.dist-info"
        fields = [f"Name: {name}", f"Version: {version}", f"Requires-Python: {python}"]
        fields += [f"Requires-Dist: {line}" for line in requires]
        files = dict(files or {f"{module}/__init__.py": "", f"{module}/py.typed": ""})
        files[f"{info}/METADATA"] = "\n".join(["Metadata-Version: 2.1", *fields, ""])
        files[f"{info}/WHEEL"] = "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
        files[f"{info}/RECORD"] = "".join(f"{path},,\n" for path in [*files, f"{info}/RECORD"])
        folder = index / module.replace("_", "-")
        folder.mkdir(exist_ok=True)
        with zipfile.ZipFile(folder / f"{module}-{version}-py3-none-any.whl", "w") as wheel:
            for path, content in files.items():
                wheel.writestr(path, content)
        with (folder / "index.html").open("a") as page:
            link = Path(wheel.filename).name
            page.write(f'<a href="{link}" data-requires-python="{escape(python)}">{link}</a>\n')

    return add


@pytest.fixture
def small(tmp_path, write_tree):
    """A clean project of three files."""
    files = {
        "shop/__init__.py": "",
        "shop/prices.py": "def net(gross: float) -> float:\n    return gross / 1.2\n",
        "shop/cart.py": "from shop.prices import net\n\nTOTAL = net(12)\n",
    }
    return write_tree(tmp_path / "small", files)


@pytest.fixture(scope="session")
def checker():
    """The real thing, installed once into typebench's cache, before any test replaces PyPI."""
    get = cache(lambda name: install(parse_spec(name)))
    for name in ADAPTERS:
        get(name)
    return get


@pytest.fixture
def cli():
    return lambda *arguments: CliRunner().invoke(app, [str(word) for word in arguments])


@pytest.fixture
def script(tmp_path):
    """An executable Python script."""

    def write(name, source):
        path = tmp_path / name
        path.write_text(f"#!{sys.executable} -IS\n{source}")
        path.chmod(0o755)
        return path

    return write


@pytest.fixture(scope="session")
def wait_until():
    def wait(condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline, "still waiting after a minute"
            time.sleep(0.02)

    return wait


@pytest.fixture(scope="session")
def is_running():
    def running(pid):
        try:
            return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return running


@pytest.fixture
def make_env():
    def make(machine_id="aaaa"):
        return Machine(
            machine_id=machine_id,
            cpu="Test CPU",
            cores=2,
            memory_bytes=2**33,
            system=os.name,
            python="3.11.7",
            typebench="0.1.0",
            load_average=0,
        )

    return make


@pytest.fixture
def make_run(make_env):
    def make(label, seconds=(), *, project="shop", lines=1000, machine="aaaa", day=1, **fields):
        tool, version = label.split(" ", 1)
        info = ProjectInfo(
            origin="folder",
            sources=[project],
            files=3,
            lines=lines,
            digest="0",
            python_version="3.12",
            platform="linux",
            environment="empty",
            packages=[],
        )
        if seconds:
            fields = {
                "result_class": "clean",
                "samples": [
                    Sample(round=n, wall_s=s, cpu_s=s, result_class="clean", diagnostics=0)
                    for n, s in enumerate(seconds)
                ],
                "timing": Timing(
                    timer="launcher", wall_s=geometric_mean(seconds), cpu_s=1, lines_per_s=1
                ),
                "memory": Memory(method="sampled-pss", peak_bytes=2**26, samples=[2**26]),
                **fields,
            }
        return RunResult(
            tool=tool,
            tool_version=version,
            spec=f"{tool}=={version}",
            label=label,
            project=project,
            project_info=info,
            thread_mode="all-cores",
            cores=2,
            started=datetime(2027, 1, day, tzinfo=UTC),
            environment=make_env(machine),
            complete=True,
            **fields,
        )

    return make


@pytest.fixture
def make_results():
    def make(*runs):
        projects = list(dict.fromkeys(run.project for run in runs))
        for project in projects:
            rank([run for run in runs if run.project == project])
        return Results(plan=Plan(projects=projects), complete=True, runs=list(runs))

    return make


@pytest.fixture(scope="session")
def data():
    return Path(__file__).with_name("data")
