import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = [pytest.mark.medium, pytest.mark.contract]
SCRIPT = """
import functools, os, pathlib, torch
from torch import distributed
from ehp_sn.engine.distributed import join

def gloo_threads():
    names = pathlib.Path("/proc/self/task").glob("*/comm")
    return sum("gloo" in name.read_text() for name in names)

os.environ.update(WORLD_SIZE="2", GLOO_SOCKET_IFNAME="lo")
alone = {"store": distributed.HashStore(), "rank": 0, "world_size": 1}
distributed.init_process_group = functools.partial(distributed.init_process_group, **alone)
with join(torch.device("cpu")):
    torch.optim.AdamW([torch.nn.Parameter(torch.ones(1))]).step()
    distributed.all_reduce(torch.ones(1))
    assert gloo_threads()
assert not gloo_threads()
"""


@pytest.mark.skipif(not Path("/proc/self/task").exists(), reason="needs Linux's list of threads")
def test_no_thread_of_the_process_group_is_left_to_abort_the_exit():
    done = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
