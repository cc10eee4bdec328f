"""Two lanes of work, so that a large request does not stall small ones."""

import asyncio
import multiprocessing
import os
import signal
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from multiprocessing.connection import Connection

from starlette.exceptions import HTTPException

from wmtrace.core.errors import WMTraceError
from wmtrace.core.workers import usable_cores
from wmtrace.web.answers import Download
from wmtrace.web.errors import FAILED, log_failure
from wmtrace.web.settings import Settings

Answer = str | Download
"""JSON, or a file."""
Job = Callable[[Settings], Answer]

SMALL_CHARACTERS = 20_000
_SMALL_CHARACTERS_FOR_A_PROXY = 1000  # About a second of a small model on one core.
MOST_LARGE_JOBS = 64

# Most abandoned jobs end sooner than a new process could load its libraries and keys.
_GRACE_SECONDS = 1


class Lanes:
    """Small jobs share one thread. Large ones go to processes, since Python code in a thread
    would hold the interpreter's lock against everyone else. Cancelling `run` drops the job."""

    def __init__(self, settings: Settings) -> None:
        processes = max(2, usable_cores() - 1)
        self._settings = settings
        has_proxy = settings.keyring is not None and settings.keyring.has_proxy_model
        self.small_characters = _SMALL_CHARACTERS_FOR_A_PROXY if has_proxy else SMALL_CHARACTERS
        self._small = ThreadPoolExecutor(1)
        self._waiters = ThreadPoolExecutor(processes)
        self._free_processes = asyncio.Semaphore(processes)
        self._idle: list[_Worker] = []
        self._large_jobs = 0
        self._warming: asyncio.Task[None] | None = None

    async def run(self, job: Job, *, small: bool) -> Answer:
        if small:
            return await asyncio.wrap_future(self._small.submit(job, self._settings))
        if self._large_jobs >= MOST_LARGE_JOBS:
            raise HTTPException(503, "Too many large requests are waiting.", {"retry-after": "10"})
        self._large_jobs += 1
        try:
            async with self._free_processes:
                return await self._run_in_process(job)
        finally:
            self._large_jobs -= 1

    def warm_up(self, job: Job) -> None:
        """Once, let a process load its libraries and keys, which takes seconds."""

        async def rehearse() -> None:
            with suppress(HTTPException, WMTraceError):  # A real job will report it.
                await self.run(job, small=False)

        self._warming = self._warming or asyncio.create_task(rehearse())

    def close(self) -> None:
        if self._warming:
            self._warming.cancel()
        self._small.shutdown(cancel_futures=True)
        while self._idle:
            self._idle.pop().kill()

    async def _run_in_process(self, job: Job) -> Answer:
        worker = self._idle.pop() if self._idle else _Worker(self._settings)
        exchange = asyncio.wrap_future(self._waiters.submit(worker.exchange, job))
        try:
            await asyncio.wait([exchange])
        except asyncio.CancelledError:
            await asyncio.wait([exchange], timeout=_GRACE_SECONDS)
            raise
        finally:
            if exchange.done() and exchange.result() is not None:
                self._idle.append(worker)
            else:
                worker.kill()
        outcome = exchange.result()
        if outcome is None:
            raise HTTPException(503, "A worker stopped, perhaps out of memory. Try again.")
        if isinstance(outcome, Exception):
            raise outcome
        return outcome


class _Worker:
    """A process of its own, since a pool's cannot be stopped in the middle of one job."""

    def __init__(self, settings: Settings) -> None:
        # Spawned, since a forked copy of the tokenizer's or the server's threads can deadlock.
        context = multiprocessing.get_context("spawn")
        self._pipe, far_end = context.Pipe()
        self._process = context.Process(target=_work, args=(far_end,), daemon=True)
        self._process.start()
        far_end.close()
        self._unsent_settings: Settings | None = settings

    def exchange(self, job: Job) -> Answer | Exception | None:
        """The job's answer or error, or None if the process has stopped."""
        try:
            if self._unsent_settings:
                self._pipe.send(self._unsent_settings)
                self._unsent_settings = None
            self._pipe.send(job)
            return self._pipe.recv()
        except (EOFError, OSError):
            return None

    def kill(self) -> None:
        self._process.kill()


def _work(pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The server decides what Ctrl-C means.
    if hasattr(os, "nice"):
        os.nice(5)
    with suppress(EOFError, OSError):  # The server has gone.
        settings = pipe.recv()
        while True:
            pipe.send(_outcome(pipe.recv(), settings))


def _outcome(job: Job, settings: Settings) -> Answer | Exception:
    try:
        return job(settings)
    except WMTraceError as error:
        return WMTraceError(str(error))
    except Exception as error:
        log_failure(error)
        return HTTPException(500, FAILED)
