"""Worker processes that go when their parent goes, however it goes."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def worker_pool(count: int, prepare: Callable[[], None]) -> ProcessPoolExecutor:
    # Spawned, since a forked copy of the tokenizer's or the server's threads can deadlock.
    context = multiprocessing.get_context("spawn")
    return ProcessPoolExecutor(count, context, _start, (prepare, max(1, usable_cores() // count)))


def _start(prepare: Callable[[], None], cores: int) -> None:
    # Otherwise each worker's proxy model would start a thread for every core.
    os.environ.setdefault("OMP_NUM_THREADS", str(cores))
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent decides what Ctrl-C means.
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    prepare()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
