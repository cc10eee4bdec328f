"""Runs a command under one of Linux's performance counters, and ends as the command did.

Usage: counter.py TYPE CONFIG REPORT COMMAND...  The layout is that of perf_event_open(2).
`perf stat` would do, but it can exit 0 when a short command has failed.
"""

import ctypes
import os
import signal
import struct
import sys

PERF_EVENT_OPEN = {"x86_64": 298, "aarch64": 241}
# Off in this process, and on in each descendant from the moment that it starts its program.
DISABLED, INHERIT, EXCLUDE_KERNEL, EXCLUDE_HYPERVISOR, ENABLE_ON_EXEC = 1, 2, 32, 64, 4096
READ_TIME_ENABLED, READ_TIME_RUNNING = 1, 2
CLOSE_ON_EXEC = 8


def open_counter(kind: int, config: int) -> int:
    flags = DISABLED | INHERIT | EXCLUDE_KERNEL | EXCLUDE_HYPERVISOR | ENABLE_ON_EXEC
    read_format = READ_TIME_ENABLED | READ_TIME_RUNNING
    attributes = struct.pack("=IIQ16xQQ16x", kind, 64, config, read_format, flags)
    this_process, any_cpu, no_group = 0, -1, -1
    rest = map(ctypes.c_long, (this_process, any_cpu, no_group, CLOSE_ON_EXEC))
    number = ctypes.c_long(PERF_EVENT_OPEN[os.uname().machine])
    return ctypes.CDLL(None).syscall(number, attributes, *rest)


def main() -> int:
    kind, config, report, *argv = sys.argv[1:]
    counter = open_counter(int(kind), int(config))
    if counter < 0:
        return 1
    child = os.posix_spawnp(argv[0], argv, os.environ, setsigdef=(signal.SIGPIPE, signal.SIGXFSZ))
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    count, enabled_ns, running_ns = struct.unpack("=QQQ", os.read(counter, 24))
    # A counter that took turns with others, or missed one kind of core, saw only part of the run.
    if running_ns == enabled_ns:
        with open(report, "w") as file:
            print(f"summary: {count}", file=file)
    if status < 0:
        if -status != signal.SIGKILL:
            signal.signal(-status, signal.SIG_DFL)
        signal.raise_signal(-status)
    return status


if __name__ == "__main__":
    sys.exit(main())
