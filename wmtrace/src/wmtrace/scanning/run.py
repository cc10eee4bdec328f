"""One scan, from inputs to summary."""

import os
from collections.abc import Iterable, Sequence
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from wmtrace.analysis import check_alpha, require_testable
from wmtrace.core import progress
from wmtrace.core.errors import InputError, WMTraceError
from wmtrace.core.evidence import DEFAULT_ALPHA
from wmtrace.core.extras import require_extra
from wmtrace.core.files import staged
from wmtrace.core.workers import usable_cores
from wmtrace.corpus import corpus_files, count_rows, read_rows
from wmtrace.keyring import Keyring
from wmtrace.scanning import flat
from wmtrace.scanning.cluster import run_on_ray
from wmtrace.scanning.journal import Journal
from wmtrace.scanning.local import run_locally
from wmtrace.scanning.summary import summarize
from wmtrace.scanning.work import Job, in_batches

_FLAT_WRITERS = {".csv": flat.write_csv, ".parquet": flat.write_parquet}


def scan(
    inputs: Iterable[str | os.PathLike[str]],
    output: str | os.PathLike[str],
    *,
    keyring: Keyring | None = None,
    alpha: float = DEFAULT_ALPHA,
    field: str = "text",
    fdr: float = 0.05,
    workers: int | None = None,
    ray: str | None = None,
    restart: bool = False,
) -> dict[str, Any]:
    """Analyse every document into `output`, resuming an unfinished scan, and summarise."""
    journal, job, inputs = Journal(Path(output)), Job(keyring, alpha), list(inputs)
    _check_settings(journal.output, alpha, fdr, workers)
    if journal.output.resolve() in (Path(path).resolve() for path in inputs):
        raise InputError("the output is also an input. Choose another --output.")
    own = {
        path.resolve() for path in (journal.output, journal.state, journal.partial, journal.lock)
    }
    names = {path.name for path in own}
    files = [f for f in corpus_files(inputs) if f.name not in names or f.resolve() not in own]
    if not files:
        raise InputError("the inputs hold no files. Check the paths.")
    require_testable(keyring)
    try:
        with FileLock(journal.lock, timeout=0):
            journal.open(files, job, field, fdr, restart)
            if journal.summary is None:
                _analyze_the_rest(journal, files, job, field, workers or usable_cores(), ray)
                _publish(journal, alpha, fdr)
    except Timeout:
        raise WMTraceError(f"another scan is writing {output}. Wait for it, or stop it.") from None
    except OSError as error:
        raise WMTraceError(
            f"the scan could not write beside {output} ({error.strerror or error}). Finished rows "
            "are kept: free some space or mend the permissions, then run the same command."
        ) from None
    return journal.summary or {}


def _check_settings(output: Path, alpha: float, fdr: float, workers: int | None) -> None:
    check_alpha(alpha)
    if not 0 < fdr < 1 or (workers is not None and workers < 1):
        raise InputError("fdr must lie strictly between 0 and 1, and workers must be at least 1.")
    if output.suffix.lower() not in (".jsonl", *_FLAT_WRITERS) or not output.parent.is_dir():
        raise InputError(
            "the output must be a .jsonl, .csv or .parquet file in a folder that exists."
        )
    if output.suffix.lower() == ".parquet":
        require_extra("parquet")


def _analyze_the_rest(
    journal: Journal, files: Sequence[Path], job: Job, field: str, workers: int, ray: str | None
) -> None:
    done = journal.recover()
    # Counting reads every table once more, so it is done only for someone who watches.
    progress.report("Counting the documents", 0, 0)
    total = count_rows(files, field) if progress.is_heard() else 0
    batches = in_batches(islice(read_rows(files, field), done, None))
    results = run_on_ray(job, batches, ray) if ray else run_locally(job, batches, workers)
    with closing(results):
        for rows in journal.append(results):
            done += rows
            progress.report(f"{done:,} of {total:,} documents scanned", done, total)


def _publish(journal: Journal, alpha: float, fdr: float) -> None:
    progress.report("Summarising", 0, 0)
    summary = summarize(journal.records(), alpha, fdr)
    journal.finish(summary)
    if write := _FLAT_WRITERS.get(journal.output.suffix.lower()):
        with staged(journal.output, mode=journal.partial.stat().st_mode & 0o777) as path:
            write(flat.flatten(journal.records(), summary["fdr"]["threshold"]), path)
        journal.partial.unlink()
    else:
        journal.partial.replace(journal.output)
