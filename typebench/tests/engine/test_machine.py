import os
import platform

import pytest

from typebench.engine.machine import describe_machine


def test_another_host_is_another_machine(monkeypatch):
    ours = describe_machine().machine_id
    monkeypatch.setattr(platform, "node", lambda: "elsewhere")
    assert describe_machine().machine_id != ours


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs CPU affinity")
def test_taskset_does_not_make_another_machine():
    ours, allowed = describe_machine().machine_id, os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(allowed)])
    try:
        assert describe_machine().machine_id == ours
    finally:
        os.sched_setaffinity(0, allowed)
