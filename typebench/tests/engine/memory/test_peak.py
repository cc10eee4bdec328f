import sys

import pytest

from typebench.contracts.taxonomy import MemoryMethod
from typebench.engine.memory import cgroup
from typebench.engine.memory import peak as measure
from typebench.engine.wrapper import Invocation

# Workers hold their memory until all three have it, and the sampler has seen them.
WORKERS = """
import os, sys, time
size = 100 << 20
shared = b"s" * size
for number in range(3):
    if os.fork() == 0:
        own = b"x" * size
        open(f"{sys.argv[1]}/{number}", "w")
        while len(os.listdir(sys.argv[1])) < 3:
            time.sleep(0.01)
        time.sleep(1.5)
        os._exit(0)
for _ in range(3):
    os.wait()
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells shared pages apart")
def test_peak_covers_workers_and_counts_shared_pages_once(tmp_path):
    raw, peak = measure.run_for_memory(
        Invocation([sys.executable, "-IS", "-c", WORKERS, str(tmp_path)], 120)
    )
    assert peak.bytes == pytest.approx(400 << 20, rel=0.05)
    assert peak.method == measure.memory_method()
    assert raw.largest_process_bytes < 0.6 * peak.bytes


def test_peak_catches_a_spike_between_samples(monkeypatch):
    monkeypatch.setattr(measure, "tree_total", lambda *_, **__: 0)
    _, peak = measure.run_for_memory(
        Invocation([sys.executable, "-IS", "-c", "b'x' * (100 << 20)"], 60)
    )
    assert peak.bytes >= 100 << 20


def test_other_systems_label_their_weaker_method(monkeypatch):
    monkeypatch.setattr(measure.sys, "platform", "darwin")
    assert measure.TreeSampler(with_root=True).peak().method == MemoryMethod.RSS


@pytest.fixture
def hierarchy(tmp_path, monkeypatch, write_tree):
    """A stand-in for /sys/fs/cgroup, with us in user/app."""
    write_tree(
        tmp_path,
        {
            "self": "0::/user/app\n",
            "user/app/cgroup.subtree_control": "\n",
            "user/cgroup.subtree_control": "cpu memory\n",
            "user/cgroup.procs": "",
            "user/typebench-0/memory.peak": "123456\n",
            "user/typebench-0/memory.events": "low 0\noom_kill 0\n",
        },
    )
    monkeypatch.setattr(cgroup, "MOUNT", tmp_path)
    monkeypatch.setattr(cgroup, "MEMBERSHIP", tmp_path / "self")
    monkeypatch.setattr(cgroup, "_unique_name", lambda: "typebench-0")
    return tmp_path / "user"


def test_cgroup_is_used_where_it_is_delegated(hierarchy):
    raw, peak = measure.run_for_memory(Invocation(["true"], 60))
    assert peak == measure.Peak(123456, MemoryMethod.CGROUP)
    assert (hierarchy / "typebench-0/cgroup.procs").read_text().isdigit()
    assert not raw.oom


def test_cgroup_oom_kill_is_reported(hierarchy):
    (hierarchy / "typebench-0/memory.events").write_text("oom_kill 1\n")
    assert measure.run_for_memory(Invocation(["true"], 60))[0].oom


def test_cgroup_without_a_memory_controller_falls_back_to_sampling(hierarchy):
    (hierarchy / "cgroup.subtree_control").write_text("cpu\n")
    assert measure.run_for_memory(Invocation(["true"], 60))[1].method == measure.sampling_method()


def test_cgroup_that_cannot_be_joined_falls_back_to_sampling(hierarchy):
    (hierarchy / "typebench-0/cgroup.procs").mkdir()
    raw, peak = measure.run_for_memory(Invocation(["true"], 60))
    assert (raw.exit_code, peak.method) == (0, measure.sampling_method())
