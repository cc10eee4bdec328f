"""Starts each requested command, blocks in wait4, and reports what it measured.

It runs as `python -I -S` and imports almost nothing, because a child's peak memory can never
read lower than that of the process that started it. The deadline is the parent's business:
closing the lifeline, or dying, kills the command and everything that it started.
"""

import _thread
import marshal
import os
import sys
import time
from resource import struct_rusage

SIGKILL, SIGPIPE, SIGXFSZ = 9, 13, 25
PR_SET_CHILD_SUBREAPER = 36

group = 0
abandoned = False


def kill_group() -> None:
    try:
        if target := group:
            os.killpg(target, SIGKILL)
    except OSError:
        pass


def watch(lifeline: int) -> None:
    global abandoned
    os.read(lifeline, 1)
    abandoned = True
    kill_group()


def pin(cpus: list[int]) -> tuple[int, ...] | None:
    try:
        os.sched_setaffinity(0, cpus)
    except (AttributeError, OSError):
        return None
    return tuple(cpus) if os.sched_getaffinity(0) == set(cpus) else None


def adopt_orphans() -> None:
    """Otherwise the CPU time of workers that the checker never waits for goes uncounted."""
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def children() -> list[int]:
    found: list[int] = []
    for name in os.listdir("/proc") if sys.platform == "linux" else ():
        try:
            with open(f"/proc/{int(name)}/stat", "rb") as stat:
                parent = int(stat.read().rpartition(b")")[2].split()[1])
        except (OSError, ValueError, IndexError):
            continue
        if parent == os.getpid():
            found.append(int(name))
    return found


def end_descendants() -> list[struct_rusage]:
    """One that left the group, as a daemon does, is handed to us once its parent is dead."""
    usages: list[struct_rusage] = []
    try:
        while True:
            pid, _, usage = os.wait4(-1, os.WNOHANG)
            if not pid:
                for child in children():
                    os.kill(child, SIGKILL)
                usage = os.wait4(-1, 0)[2]
            usages.append(usage)
    except ChildProcessError:
        return usages


def measure(argv: list[str], env: dict[str, str], stdout: str, stderr: str) -> dict[str, object]:
    global group
    streams = [os.open(os.devnull, os.O_RDONLY)]
    streams += [os.open(path, os.O_WRONLY | os.O_CREAT) for path in (stdout, stderr)]
    actions = [(os.POSIX_SPAWN_DUP2, source, target) for target, source in enumerate(streams)]

    start = time.perf_counter()
    group = os.posix_spawnp(
        argv[0], argv, env, file_actions=actions, setpgroup=0, setsigdef=(SIGPIPE, SIGXFSZ)
    )
    if abandoned:
        kill_group()
    _, status, usage = os.wait4(group, 0)
    wall_s = time.perf_counter() - start

    kill_group()
    usages = [usage, *end_descendants()]
    group = 0
    for stream in streams:
        os.close(stream)
    unit = 1 if sys.platform == "darwin" else 1024
    return {
        "exit_code": os.waitstatus_to_exitcode(status),
        "wall_s": wall_s,
        "cpu_s": sum(usage.ru_utime + usage.ru_stime for usage in usages),
        "largest_process_bytes": unit * max(usage.ru_maxrss for usage in usages),
    }


def serve() -> None:
    requests = os.fdopen(0, "rb")
    while requests.peek(1):
        argv, env, cwd, cpus, cgroup, stdout, stderr = marshal.load(requests)
        try:
            os.chdir(cwd)
            if cgroup:
                with open(f"{cgroup}/cgroup.procs", "w") as members:
                    members.write(str(os.getpid()))
            pinned_cpus = pin(cpus) if cpus else None
            report = measure(argv, env, stdout, stderr) | {"pinned_cpus": pinned_cpus}
        except OSError as error:
            report = {"error": str(error)}
        os.write(1, marshal.dumps(report))


if __name__ == "__main__":
    os.set_inheritable(int(sys.argv[1]), False)
    _thread.start_new_thread(watch, (int(sys.argv[1]),))
    adopt_orphans()
    try:  # noqa: SIM105 (contextlib is a large import)
        serve()
    except BrokenPipeError:
        pass
    os._exit(0)
