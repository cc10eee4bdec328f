"""One scan, from inputs to summary."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, suppress
from functools import partial
from itertools import islice
from pathlib import Path

from filelock import FileLock, Timeout

from wmtrace.analysis import check_alpha, check_keys, require_testable
from wmtrace.core import progress
from wmtrace.core.errors import InputError, WMTraceError
from wmtrace.core.evidence import DEFAULT_ALPHA
from wmtrace.core.extras import require_extra
from wmtrace.core.files import staged
from wmtrace.core.workers import usable_cores
from wmtrace.inputs.corpus import corpus_files, count_rows, read_rows
from wmtrace.keyring import Keyring
from wmtrace.scanning import outputs
from wmtrace.scanning.cluster import run_on_ray
from wmtrace.scanning.job import ScanJob, in_batches
from wmtrace.scanning.journal import Journal
from wmtrace.scanning.local import run_locally
from wmtrace.scanning.summary import ScanSummary, summarize

_FLAT_WRITERS = {".csv": outputs.write_csv, ".parquet": outputs.write_parquet}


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
) -> ScanSummary:
    """Analyse every document under `inputs` into `output`, resuming an unfinished scan.

    `field` names a table's text, and `fdr` is the false-discovery rate to control. The work runs
    in `workers` processes, or on the Ray cluster at `ray`. `restart` discards an earlier scan.
    Rows that cannot be read and keys that cannot be tested stop nothing, so check the summary:

        summary = wmtrace.scan(["essays"], "results.csv", keyring=keyring)
        unread = summary["errors"] - summary["skipped"]
        print(summary["hits"], unread, summary["untested_keys"])
    """
    journal = Journal(Path(output))
    _check_settings(journal.output, alpha, fdr, workers)
    files = _input_files(list(inputs), journal)
    job = ScanJob(
        keyring=keyring, alpha=alpha, field=field, fdr=fdr, untested_keys=_untested_keys(keyring)
    )
    try:
        with FileLock(journal.lock, timeout=0):
            journal.open(files, job, restart=restart)
            if summary := journal.summary:
                return summary
            _analyze_the_rest(journal, files, job, workers=workers or usable_cores(), ray=ray)
            return _publish(journal, files, job)
    except Timeout:
        raise WMTraceError(f"another scan is writing {output}. Wait for it, or stop it.") from None
    except OSError as error:
        raise WMTraceError(
            f"the scan could not write beside {output} ({error.strerror or error}). Finished rows "
            "are kept: free some space or mend the permissions, then run the same command."
        ) from None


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


def _input_files(inputs: Sequence[str | os.PathLike[str]], journal: Journal) -> list[Path]:
    """An earlier scan's own files are left out of a folder that holds them."""
    journal.check_replaceable(inputs)
    own = {path.resolve() for path in journal.files}
    names = {path.name for path in own}
    found = corpus_files(inputs)
    files = [file for file in found if file.name not in names or file.resolve() not in own]
    if not files:
        raise InputError("the inputs hold no files. Check the paths.")
    return files


def _untested_keys(keyring: Keyring | None) -> dict[str, str]:
    """If that is all of them, a long scan would be wasted, so it is refused."""
    untested = check_keys(keyring) if keyring else {}
    if keyring and untested and untested.keys() >= keyring.statistical().keys():
        require_testable(keyring)
    return untested


def _analyze_the_rest(
    journal: Journal, files: Sequence[Path], job: ScanJob, *, workers: int, ray: str | None
) -> None:
    done, last_source = journal.recover()
    # Counting reads every table once more, so it is done only for someone who watches.
    progress.report("Counting the documents", 0, 0)
    total = count_rows(files, job.field) if progress.is_heard() else 0
    rows = read_rows(files, job.field)
    if done and [row.source for row in islice(rows, done - 1, done)] != [last_source]:
        raise InputError(
            "this version of WMTrace finds other rows in the inputs than the one that began the "
            "scan. Pass --restart."
        )
    batches = in_batches(rows)
    results = run_on_ray(job, batches, ray) if ray else run_locally(job, batches, workers)
    with closing(results):
        for count in journal.append(results):
            done += count
            progress.report(f"{done:,} of {total:,} documents scanned", done, total)


def _publish(journal: Journal, files: Sequence[Path], job: ScanJob) -> ScanSummary:
    progress.report("Summarising", 0, 0)
    summary = summarize(
        journal.records(),
        partial(_texts_at, files, job.field),
        alpha=job.alpha,
        fdr=job.fdr,
        untested_keys=job.untested_keys,
    )
    journal.check_replaceable()  # Again, as a scan can take days.
    journal.finish(summary)
    if write := _FLAT_WRITERS.get(journal.output.suffix.lower()):
        with staged(journal.output, mode=journal.partial.stat().st_mode & 0o777) as path:
            write(outputs.flatten(journal.records(), summary["fdr"]["threshold"]), path)
        journal.partial.unlink()
    else:
        journal.partial.replace(journal.output)
    return summary


def _texts_at(files: Sequence[Path], field: str, places: Iterable[int]) -> Iterator[str]:
    """Read again, since results hold nothing of a document's text."""
    rows, passed = read_rows(files, field), 0
    for place in places:
        progress.report(f"Comparing matches, at document {place + 1:,}", 0, 0)
        for row in islice(rows, place - passed, place - passed + 1):
            with suppress(InputError):  # The file has gone since.
                yield row.document().text
        passed = place + 1
