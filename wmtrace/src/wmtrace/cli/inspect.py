"""`wmtrace inspect`."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from wmtrace.cli.options import AsJson, Concealed, KeyringFile, Password, Paths, optional_keyring
from wmtrace.cli.outcome import Outcome
from wmtrace.cli.output import progress_bar, show
from wmtrace.core.errors import InputError
from wmtrace.core.evidence import EvidenceBundle
from wmtrace.core.secrecy import SecretMask
from wmtrace.present.records import json_line, record

if TYPE_CHECKING:
    from wmtrace.inputs.folders import Source


def inspect(
    paths: Paths = None,
    keyring_file: KeyringFile = None,
    password: Password = None,
    as_json: AsJson = False,
    check: Annotated[
        bool,
        typer.Option(
            "--check", help="Exit 1 if hidden data is found, and report only those files."
        ),
    ] = False,
    concealed: Concealed = False,
) -> None:
    """Find hidden characters and concealed text. With a keyring, name a copy's recipient."""
    from wmtrace.analysis import inspect_document
    from wmtrace.inputs.folders import holds_no_text, walk

    if not paths and sys.stdin.isatty():
        raise InputError("there is nothing to inspect. Name a file, or pipe text in.")
    keyring = optional_keyring(keyring_file)
    mask = keyring.mask if keyring else SecretMask()
    outcome = Outcome(as_json=as_json, concealed=concealed)
    inspected = marked = concealing = 0
    for source in walk(paths or ["-"]):
        try:
            with progress_bar("Reading"):
                document = source.read()
                bundle = inspect_document(document, keyring=keyring, password=password)
        except InputError as error:
            # A commit hook names every changed file, empty ones and pictures too.
            in_hook = check and source.name != "-" and holds_no_text(source.name, error)
            outcome.add_failure(source, error, skipped=in_hook or source.may_skip(error))
            continue
        outcome.add([bundle], source.name)
        inspected += 1
        marked += bundle.found
        counts = bundle.result["counts"]
        concealing += counts["concealed"] > 0
        if as_json:
            print(json_line(record(source.name, [bundle])), flush=True)
        elif bundle.found or (concealed and counts["concealed"]) or not check:
            is_notable = bundle.found or counts["anomaly"] or counts["concealed"] or document.limits
            _report(source, mask.text(document.text), bundle, not (source.named or is_notable))
    if not as_json and (inspected > 1 or (check and inspected)):
        also = f" Concealed text in {concealing:,}." if concealing else ""
        print(f"Hidden data in {marked:,} of {inspected:,} inspected.{also}")
    raise typer.Exit(outcome.exit_code(check=check))


def _report(source: "Source", text: str, bundle: EvidenceBundle, brief: bool) -> None:
    from wmtrace.present.findings import findings_report, findings_sentence, scope_note
    from wmtrace.present.text import inert

    name = "standard input" if source.name == "-" else source.name
    sentence = inert(findings_sentence(bundle), "bold magenta" if bundle.found else "bold")
    headline = inert(f"{name}: ") + sentence
    if brief:
        show(headline)
    else:
        show(headline, "", *findings_report(text, bundle), *scope_note(bundle), "")
