"""`wmtrace analyze` and `wmtrace demo`."""

import sys
from collections.abc import Sequence
from typing import Annotated

import typer

import wmtrace
from wmtrace.cli.options import Alpha, AsJson, KeyringFile
from wmtrace.cli.output import BAD_INPUT, EVIDENCE_FOUND, complain, progress_bar, show
from wmtrace.core.errors import InputError
from wmtrace.core.evidence import DEFAULT_ALPHA, EvidenceBundle
from wmtrace.present.records import error_record, json_line, record


def analyze(
    paths: Annotated[
        list[str] | None,
        typer.Argument(metavar="PATH...", help="Text files. - or a pipe reads standard input."),
    ] = None,
    keyring_file: KeyringFile = None,
    alpha: Alpha = DEFAULT_ALPHA,
    as_json: AsJson = False,
    check: Annotated[bool, typer.Option("--check", help="Exit 1 if evidence is found.")] = False,
) -> None:
    """Test texts for watermarks. A model's watermark needs its key, in a keyring."""
    from wmtrace.analysis import check_alpha
    from wmtrace.reading import read_source

    if not paths and sys.stdin.isatty():
        raise InputError("there is nothing to analyse. Name a file, or pipe text in.")
    check_alpha(alpha)
    keyring = wmtrace.load_keyring(keyring_file) if keyring_file else None
    status = 0
    for source in paths or ["-"]:
        try:
            with progress_bar("Loading"):
                bundles = wmtrace.analyze(read_source(source), keyring=keyring, alpha=alpha)
        except InputError as error:
            complain(f"{source}: {error}")
            if as_json:
                print(json_line(error_record(source, str(error))), flush=True)
            status = BAD_INPUT
            continue
        _print_result(source, bundles, as_json)
        if check and any(bundle.found for bundle in bundles):
            status = max(status, EVIDENCE_FOUND)
    raise typer.Exit(status)


def demo(as_json: AsJson = False) -> None:
    """Analyse bundled examples: real engine output, a toy mark and clean controls."""
    from rich.text import Text

    from wmtrace.examples import EXAMPLES, FOLDER

    for example in EXAMPLES:
        with progress_bar("Loading (the first run downloads a tokenizer and compiles)"):
            bundles = wmtrace.analyze(example.text(), keyring=example.keyring())
        if not as_json:
            show(Text(f"── {example.description}", "cyan"))
        _print_result(example.file, bundles, as_json)
    if not as_json:
        show(Text(f"These texts and their keyring are in {FOLDER}"))


def _print_result(source: str, bundles: Sequence[EvidenceBundle], as_json: bool) -> None:
    if as_json:
        print(json_line(record(source, bundles)), flush=True)
    else:
        from wmtrace.present.terminal import report

        show(*report("standard input" if source == "-" else source, bundles))
