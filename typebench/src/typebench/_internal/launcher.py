"""Starts one command, blocks in wait4, and writes what it measured to standard output.

It runs as `python -I -S` and imports almost nothing, because a child's peak memory can never
read lower than that of the process that started it. The deadline is the parent's business:
closing our standard input, or dying, kills the command's whole process group.
"""

import _thread
import marshal
import os
import sys
import time

SIGKILL, SIGPIPE, SIGXFSZ = 9, 13, 25
PR_SET_CHILD_SUBREAPER = 36


def kill_group(group: int) -> None:
    try:  # noqa: SIM105 (contextlib is a large import)
        os.killpg(group, SIGKILL)
    except OSError:
        pass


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


def measure(argv: list[str], env: dict[str, str], stdout: str, stderr: str) -> dict[str, object]:
    streams = [os.open(os.devnull, os.O_RDONLY)]
    streams += [os.open(path, os.O_WRONLY | os.O_CREAT) for path in (stdout, stderr)]
    actions = [(os.POSIX_SPAWN_DUP2, source, target) for target, source in enumerate(streams)]
    pid = 0
    watching, spawned = _thread.allocate_lock(), _thread.allocate_lock()

    def kill_when_abandoned() -> None:
        watching.release()
        os.read(0, 1)
        spawned.acquire()
        kill_group(pid)

    watching.acquire()
    spawned.acquire()
    _thread.start_new_thread(kill_when_abandoned, ())
    watching.acquire()

    start = time.perf_counter()
    pid = os.posix_spawnp(
        argv[0], argv, env, file_actions=actions, setpgroup=0, setsigdef=(SIGPIPE, SIGXFSZ)
    )
    spawned.release()
    _, status, usage = os.wait4(pid, 0)
    wall_s = time.perf_counter() - start

    kill_group(pid)
    usages = [usage]
    try:
        while True:
            usages.append(os.wait4(-pid, 0)[2])
    except ChildProcessError:
        pass
    unit = 1 if sys.platform == "darwin" else 1024
    return {
        "exit_code": os.waitstatus_to_exitcode(status),
        "wall_s": wall_s,
        "cpu_s": sum(usage.ru_utime + usage.ru_stime for usage in usages),
        "largest_process_bytes": unit * max(usage.ru_maxrss for usage in usages),
    }


def main() -> None:
    with open(sys.argv[1], "rb") as file:
        argv, env, cwd, cpus, cgroup, stdout, stderr = marshal.load(file)
    adopt_orphans()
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
    os._exit(0)


if __name__ == "__main__":
    main()
