"""`wmtrace analyze` and `wmtrace demo`."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

import wmtrace
from wmtrace.cli.options import Alpha, AsJson, KeyringFile, Password, Paths
from wmtrace.cli.output import BAD_INPUT, EVIDENCE_FOUND, progress_bar, report_failure, show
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
    from wmtrace.documents import walk
    from wmtrace.present.sentences import Tally

    if not paths and sys.stdin.isatty():
        raise InputError("there is nothing to analyse. Name a file, or pipe text in.")
    check_alpha(alpha)
    keyring = wmtrace.load_keyring(keyring_file) if keyring_file else None
    sources, page = walk(paths or ["-"]), None
    if html:
        from wmtrace.present.page import ReportFile

        page = ReportFile(html, alpha)
        sources = [each for each in sources if each.named or not page.is_at(each.name)]
        if any(page.is_at(name) for name in (*(each.name for each in sources), keyring_file or "")):
            raise InputError("the report would replace an input. Choose another --html file.")
    status, tally = 0, Tally(alpha)
    for source in sources:
        try:
            with progress_bar("Loading"):
                document = source.read()
                bundles = wmtrace.analyze_document(
                    document, keyring=keyring, alpha=alpha, password=password
                )
        except InputError as error:
            report_failure(source.name, error, skipped := source.may_skip(error), as_json)
            status = status if skipped else BAD_INPUT
            tally.unread += 1
            if page:
                page.add_failure(source.name, str(error))
            continue
        shown = for_display(document, keyring)
        _print_result(source.name, bundles, shown.text, as_json)
        tally.add(bundles)
        if page:
            from wmtrace.present.page import MOST_DRAWN, Analysed
            from wmtrace.token_scores import best_key_scores

            drawn = document.text[:MOST_DRAWN]
            scores = best_key_scores(drawn, bundles, keyring) if token_scores else None
            page.add(Analysed(source.name, shown, bundles, scores))
        if check and any(bundle.found for bundle in bundles):
            status = max(status, EVIDENCE_FOUND)
    summary = tally.sentences()
    if summary and not as_json:
        print(summary)
    if page:
        page.save(summary)
    raise typer.Exit(status)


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
