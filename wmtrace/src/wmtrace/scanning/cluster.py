"""Running batches on Ray Data. Rows travel with the work, so workers need no shared files."""

import logging
import os
import pickle
import tempfile
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

from wmtrace.analysis import check_keys
from wmtrace.core.errors import KeyringError, WMTraceError
from wmtrace.core.extras import require_extra
from wmtrace.inputs.corpus import Row
from wmtrace.scanning.job import ScanJob

# A wave is one dataset. Its results are saved before the next begins, which bounds memory.
_BATCHES_PER_CORE = 32
_MOST_BATCHES = 2048


def run_on_ray(job: ScanJob, batches: Iterator[list[Row]], address: str) -> Generator[bytes]:
    require_extra("ray")
    with _local_defaults(address), _connection(address) as ray:
        cores = int(ray.cluster_resources().get("CPU", 1))
        packed_job = pickle.dumps(job)
        while wave := list(islice(batches, min(_BATCHES_PER_CORE * cores, _MOST_BATCHES))):
            items = [{"index": i, "rows": pickle.dumps(batch)} for i, batch in enumerate(wave)]
            dataset = ray.data.from_items(items, override_num_blocks=min(len(items), 8 * cores))
            try:
                done = dataset.map(_analyze, fn_args=(packed_job,)).take_all()
            except ray.exceptions.RayError as error:
                raise WMTraceError(
                    f"a Ray worker failed ({str(error).strip().splitlines()[-1]}). Every node "
                    "needs this version of WMTrace and the keys' tokenizers. Then run the same "
                    "command to resume."
                ) from None
            yield from (item["lines"] for item in sorted(done, key=lambda item: item["index"]))


def _analyze(item: dict[str, Any], packed_job: bytes) -> dict[str, Any]:
    return {"index": item["index"], "lines": _unpack(packed_job).lines(pickle.loads(item["rows"]))}


@lru_cache(maxsize=1)
def _unpack(packed_job: bytes) -> ScanJob:
    """Once for each worker, so that keys keep their tables between batches."""
    job: ScanJob = pickle.loads(packed_job)
    for key_id, obstacle in check_keys(job.keyring).items() if job.keyring else ():
        if key_id not in job.untested_keys:
            raise KeyringError(f"key {key_id!r} cannot be tested on this node: {obstacle}")
    return job


@contextmanager
def _connection(address: str) -> Generator[Any]:
    import ray
    import ray.data

    ours = not ray.is_initialized()
    if ours:
        local = address == "local"
        try:
            ray.init(
                address,
                logging_level=logging.ERROR,
                log_to_driver=False,
                include_dashboard=False if local else None,
                # Ray asks Google's metadata server about any TPU that it finds by itself.
                resources={"TPU": 0} if local else None,
            )
        except (ConnectionError, ValueError, RuntimeError) as error:
            raise WMTraceError(
                f"cannot join a Ray cluster at {address}. Check the address, or use --ray local. "
                f"Ray says: {error}"
            ) from None
    logging.getLogger("ray.data").setLevel(logging.CRITICAL)
    ray.data.DataContext.get_current().enable_progress_bars = False
    try:
        yield ray
    finally:
        if ours:
            ray.shutdown()


@contextmanager
def _local_defaults(address: str) -> Generator[None]:
    """Keep an instance that we start on loopback, and away from other hosts.

    Even with usage statistics off, Ray asks cloud metadata servers where it is running unless
    the home folder holds a cluster configuration. So it gets a home with an empty one.
    """
    if address != "local":
        yield
        return
    from huggingface_hub import constants

    with tempfile.TemporaryDirectory() as home:
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        settings = {
            "HOME": home,
            "HF_HOME": constants.HF_HOME,
            "RAY_BACKEND_LOG_LEVEL": "warning",
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        }
        with _environment(settings):
            yield


@contextmanager
def _environment(settings: dict[str, str]) -> Generator[None]:
    before = dict(os.environ)
    os.environ.update(settings)
    try:
        yield
    finally:
        for name in os.environ.keys() - before.keys():
            del os.environ[name]
        os.environ.update(before)
