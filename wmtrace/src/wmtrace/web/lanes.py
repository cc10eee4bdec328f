"""Two lanes of work, so that a large request does not stall small ones."""

import asyncio
import os
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial

from starlette.exceptions import HTTPException

from wmtrace.core.workers import usable_cores, worker_pool
from wmtrace.web.settings import Settings

Job = Callable[[Settings], str]

SMALL_CHARACTERS = 20_000
MOST_LARGE_JOBS = 64

_worker_settings: list[Settings] = []


class Lanes:
    """Small jobs share one thread. Large ones go to processes, since Python code in a thread
    would hold the interpreter's lock against everyone else."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._small = ThreadPoolExecutor(1)
        self._large: ProcessPoolExecutor | None = None
        self._large_jobs = 0

    async def run(self, job: Job, *, small: bool) -> str:
        loop = asyncio.get_running_loop()
        if small:
            return await loop.run_in_executor(self._small, job, self._settings)
        if self._large_jobs >= MOST_LARGE_JOBS:
            raise HTTPException(503, "Too many large requests are waiting.", {"retry-after": "10"})
        self._large = pool = self._large or worker_pool(
            max(2, usable_cores() - 1), partial(_prepare, self._settings)
        )
        self._large_jobs += 1
        try:
            return await loop.run_in_executor(pool, _run_in_worker, job)
        except BrokenExecutor:
            self._large = None if self._large is pool else self._large
            raise HTTPException(
                503, "A worker stopped, perhaps out of memory. Try again."
            ) from None
        finally:
            self._large_jobs -= 1

    def close(self) -> None:
        self._small.shutdown(cancel_futures=True)
        if self._large:
            self._large.shutdown(cancel_futures=True)


def _prepare(settings: Settings) -> None:
    if hasattr(os, "nice"):
        os.nice(5)
    _worker_settings.append(settings)


def _run_in_worker(job: Job) -> str:
    return job(_worker_settings[0])
