"""Running batches on this machine's cores, in order and in bounded memory."""

from collections import deque
from collections.abc import Generator, Iterator
from concurrent.futures import BrokenExecutor, Future
from functools import partial
from itertools import chain, islice

from wmtrace.core.errors import WMTraceError
from wmtrace.core.workers import worker_pool
from wmtrace.inputs.corpus import Row
from wmtrace.scanning.job import ScanJob

_WAITING_PER_WORKER = 4

_worker_job: list[ScanJob] = []


def run_locally(job: ScanJob, batches: Iterator[list[Row]], workers: int) -> Generator[bytes]:
    opening = list(islice(batches, 3))
    if workers == 1 or len(opening) < 3:  # Done before a worker could have started.
        yield from map(job.lines, chain(opening, batches))
        return
    pool = worker_pool(workers, partial(_prepare, job))
    waiting: deque[Future[bytes]] = deque()
    try:
        for batch in chain(opening, batches):
            waiting.append(pool.submit(_lines, batch))
            if len(waiting) >= _WAITING_PER_WORKER * workers:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    except BrokenExecutor:
        raise WMTraceError(
            "a worker stopped, perhaps out of memory. Run the same command to resume, with "
            "fewer --workers if it happens again."
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)


def _prepare(job: ScanJob) -> None:
    _worker_job.append(job)


def _lines(batch: list[Row]) -> bytes:
    return _worker_job[0].lines(batch)
