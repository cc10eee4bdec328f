"""`wmtrace analyze` and `wmtrace demo`."""

import sys
from itertools import chain, islice
from pathlib import Path
from typing import Annotated

import typer

import wmtrace
from wmtrace.cli.options import (
    Alpha,
    AsJson,
    Concealed,
    KeyringFile,
    Password,
    Paths,
    optional_keyring,
)
from wmtrace.cli.outcome import Outcome
from wmtrace.cli.output import progress_bar, reader_left, show
from wmtrace.core.errors import InputError
from wmtrace.core.evidence import DEFAULT_ALPHA, EvidenceBundle
from wmtrace.present.records import json_line, record


def analyze(
    paths: Paths = None,
    keyring_file: KeyringFile = None,
    alpha: Alpha = DEFAULT_ALPHA,
    password: Password = None,
    prompt: Annotated[
        str | None,
        typer.Option(
            metavar="TEXT", help="What the text answers. It sharpens the test, and is not scored."
        ),
    ] = None,
    as_json: AsJson = False,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write a self-contained report.")
    ] = None,
    token_scores: Annotated[
        bool,
        typer.Option(
            "--token-scores", help="Shade tokens in the report. This helps to forge the mark."
        ),
    ] = False,
    check: Annotated[bool, typer.Option("--check", help="Exit 1 if evidence is found.")] = False,
    concealed: Concealed = False,
) -> None:
    """Test texts for watermarks. A model's watermark needs its key, in a keyring."""
    from wmtrace.analysis import check_alpha
    from wmtrace.inputs.folders import walk
    from wmtrace.present import terminal
    from wmtrace.present.overview import Overview
    from wmtrace.present.verdict import Verdict, verdict_of
    from wmtrace.reporting import analyze_for_report

    if not paths and sys.stdin.isatty():
        raise InputError("there is nothing to analyse. Name a file, or pipe text in.")
    check_alpha(alpha)
    keyring = optional_keyring(keyring_file)
    paths = paths or ["-"]
    sources = walk(paths)
    page = None
    shaded_characters = 0
    if html:
        from wmtrace.inputs.overwriting import check_output, is_same_file
        from wmtrace.present.page import MOST_DRAWN, REPORT, ReportFile

        check_output(html, paths, REPORT)
        page = ReportFile(html)
        shaded_characters = MOST_DRAWN if token_scores else 0
        sources = (source for source in sources if not is_same_file(html, source.name))
    outcome = Outcome(as_json=as_json, concealed=concealed)
    overview = Overview(alpha)
    opening = list(islice(sources, 2))
    several = len(opening) > 1
    for source in chain(opening, sources):
        if reader_left() and not (page or check):
            break
        try:
            with progress_bar("Loading"):
                analysed = analyze_for_report(
                    source.name,
                    source.read(),
                    keyring=keyring,
                    alpha=alpha,
                    password=password,
                    prompt=prompt,
                    shaded_characters=shaded_characters,
                )
        except InputError as error:
            skipped = source.may_skip(error)
            outcome.add_failure(source, error, skipped=skipped)
            overview.add_failure()
            if page:
                page.add_failure(source.name, Verdict.of_failure(str(error), skipped=skipped))
            continue
        verdict = verdict_of(analysed.bundles)
        if as_json:
            print(json_line(record(source.name, analysed.bundles)), flush=True)
        elif several:
            show(*terminal.listed_report(analysed, verdict))
        else:
            show(*terminal.report(source.name, analysed.bundles, analysed.document.text))
        if page:
            page.add(analysed, verdict)
        overview.add(analysed.bundles, verdict)
        outcome.add(analysed.bundles, source.name)
    if several and not as_json:
        show(*terminal.overview_report(overview))
    if page:
        page.save(overview)
    raise typer.Exit(outcome.exit_code(check=check))


def demo(as_json: AsJson = False) -> None:
    """Analyse bundled examples: real engine output, hidden characters and clean controls."""
    from wmtrace.examples import EXAMPLES, FOLDER
    from wmtrace.present.terminal import examples_report

    results: dict[str, list[EvidenceBundle]] = {}
    for example in EXAMPLES:
        with progress_bar("Loading (the first run downloads a tokenizer and compiles)"):
            document = wmtrace.read_document(FOLDER / example.file)
            bundles = wmtrace.analyze_document(document, keyring=example.keyring())
        results[example.description] = bundles
        if as_json:
            print(json_line(record(example.file, bundles)), flush=True)
    if not as_json:
        show(*examples_report(results, FOLDER))
