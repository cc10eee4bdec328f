"""`wmtrace analyze` and `wmtrace demo`."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

import wmtrace
from wmtrace.cli.options import Alpha, AsJson, KeyringFile, Password, Paths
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
) -> None:
    """Test texts for watermarks. A model's watermark needs its key, in a keyring."""
    from wmtrace.analysis import check_alpha, for_display
    from wmtrace.inputs.folders import walk
    from wmtrace.present.sentences import InputCounts

    if not paths and sys.stdin.isatty():
        raise InputError("there is nothing to analyse. Name a file, or pipe text in.")
    check_alpha(alpha)
    keyring = wmtrace.load_keyring(keyring_file) if keyring_file else None
    paths = paths or ["-"]
    sources = walk(paths)
    page = None
    if html:
        from wmtrace.inputs.overwriting import check_output, is_same_file
        from wmtrace.present.page import REPORT, ReportFile

        check_output(html, paths, REPORT)
        page = ReportFile(html, alpha)
        sources = (source for source in sources if not is_same_file(html, source.name))
    outcome = Outcome(as_json=as_json)
    counts = InputCounts(alpha)
    for source in sources:
        if reader_left() and not (page or check):
            break
        try:
            with progress_bar("Loading"):
                document = source.read()
                bundles = wmtrace.analyze_document(
                    document, keyring=keyring, alpha=alpha, password=password
                )
        except InputError as error:
            outcome.add_failure(source, error, skipped=source.may_skip(error))
            counts.unread += 1
            if page:
                page.add_failure(source.name, str(error))
            continue
        shown = for_display(document, keyring)
        _print_result(source.name, bundles, shown.text, as_json)
        counts.add(bundles)
        if page:
            from wmtrace.detectors.token_scores import best_key_scores
            from wmtrace.present.page import MOST_DRAWN, Analysed

            drawn = document.text[:MOST_DRAWN]
            scores = best_key_scores(drawn, bundles, keyring) if token_scores else None
            page.add(Analysed(source.name, shown, bundles, scores))
        outcome.add(bundles)
    summary = counts.sentences()
    if summary and not as_json:
        print(summary)
    if page:
        page.save(summary)
    raise typer.Exit(outcome.exit_code(check=check))


def demo(as_json: AsJson = False) -> None:
    """Analyse bundled examples: real engine output, hidden characters and clean controls."""
    from rich.text import Text

    from wmtrace.examples import EXAMPLES, FOLDER

    for example in EXAMPLES:
        with progress_bar("Loading (the first run downloads a tokenizer and compiles)"):
            document = wmtrace.read_document(FOLDER / example.file)
            bundles = wmtrace.analyze_document(document, keyring=example.keyring())
        if not as_json:
            show(Text(f"── {example.description}", "cyan"))
        _print_result(example.file, bundles, document.text, as_json)
    if not as_json:
        show(Text(f"These texts and their keyring are in {FOLDER}"))


def _print_result(source: str, bundles: Sequence[EvidenceBundle], text: str, as_json: bool) -> None:
    if as_json:
        print(json_line(record(source, bundles)), flush=True)
    else:
        from wmtrace.present.terminal import report

        show(*report("standard input" if source == "-" else source, bundles, text))
