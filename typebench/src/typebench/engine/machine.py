"""The machine that a result was measured on."""

import hashlib
import os
import platform
import re
import subprocess
import sys
from functools import cache
from pathlib import Path

import psutil

import typebench
from typebench.contracts.models import Machine


@cache
def _cpu_model() -> str:
    if sys.platform == "darwin":
        return subprocess.getoutput("sysctl -n machdep.cpu.brand_string")
    cpuinfo = Path("/proc/cpuinfo")
    found = cpuinfo.exists() and re.search(r"model name\s*: (.+)", cpuinfo.read_text())
    return found[1] if found else platform.machine()


def describe_machine() -> Machine:
    cores, memory = os.cpu_count() or 1, psutil.virtual_memory().total
    identity = (platform.node(), _cpu_model(), cores, round(memory / 2**30), platform.system())
    return Machine(
        machine_id=hashlib.sha256(repr(identity).encode()).hexdigest()[:8],
        cpu=_cpu_model(),
        cores=cores,
        memory_bytes=memory,
        system=f"{platform.system()} {platform.release()} {platform.machine()}",
        python=platform.python_version(),
        typebench=typebench.__version__,
        load_average=round(os.getloadavg()[0], 2),
    )
