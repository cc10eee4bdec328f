"""`wmtrace generate`, `wmtrace calibrate` and `wmtrace attack`."""

import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import wmtrace
from wmtrace.cli.options import Alpha, Field, KeyringFile, RequiredKeyringFile
from wmtrace.cli.output import complain, progress_bar, show
from wmtrace.core.errors import InputError
from wmtrace.core.evidence import DEFAULT_ALPHA
from wmtrace.core.extras import require_extra
from wmtrace.present.records import SCHEMA_VERSION, json_line

if TYPE_CHECKING:
    from wmtrace.dialects.base import Key

attack = typer.Typer(
    help="Attack your own key, to see how its mark holds up.", no_args_is_help=True
)


def _check_plot(path: Path | None) -> Path | None:
    """Before the work, so that a long study is not lost to a mistyped name."""
    if path is not None:
        require_extra("plot")
        if path.suffix.lower() not in (".png", ".svg", ".pdf") or not path.parent.is_dir():
            raise InputError("--plot needs a .png, .svg or .pdf file in a folder that exists.")
    return path


Plot = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Draw a plot: .png, .svg or .pdf.", callback=_check_plot),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Seed = Annotated[int, typer.Option(min=0, max=2**32, help="The same seed gives the same result.")]
KeyId = Annotated[str | None, typer.Option("--key", metavar="ID", help="A key of the keyring.")]
Scheme = Annotated[
    str, typer.Option(help="The dialect of a throwaway key, if there is no keyring.")
]
Docs = Annotated[int, typer.Option(help="How many marked texts to generate.")]
Length = Annotated[int, typer.Option(help="Tokens in each text.")]
Model = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="For engine dialects. Defaults to the key's, or distilgpt2."),
]


def generate(
    prompt: str,
    model: Annotated[str, typer.Option(metavar="NAME", help="A hub name or a model folder.")],
    keyring_file: RequiredKeyringFile,
    key: KeyId = None,
    length: Annotated[int, typer.Option(help="The most tokens to generate.")] = 200,
    temperature: float = 1.0,
    top_k: Annotated[int, typer.Option(help="0 for no limit.")] = 50,
    top_p: float = 1.0,
    seed: Seed = 0,
    as_json: AsJson = False,
    plot: Plot = None,
) -> None:
    """Generate watermarked text, on standard output. Its test goes to standard error."""
    from wmtrace.analysis import analyze_key
    from wmtrace.present.terminal import report
    from wmtrace.present.text import printable
    from wmtrace.token_scores import evidence_growth

    keyring = wmtrace.load_keyring(keyring_file)
    key_id = keyring.select_id(key)
    chosen = keyring.statistical()[key_id]
    with progress_bar("Loading the model"):
        from wmtrace.generation.models import LanguageModel

        sampling: dict[str, Any] = {"temperature": temperature, "top_k": top_k, "top_p": top_p}
        (text,) = LanguageModel(model).generate(
            [prompt], chosen, length=length, seed=seed, **sampling
        )
    bundle = analyze_key(text, chosen, key_id=key_id)
    if not as_json:
        print(printable(text) if sys.stdout.isatty() else text, flush=True)
        show("", *report("generated text", [bundle], text), stderr=True)
    study = {"text": text, "bundles": [bundle.to_dict()], "growth": evidence_growth(text, chosen)}
    _finish("growth", study, as_json, plot)


def calibrate(
    corpus: Annotated[
        list[Path],
        typer.Argument(help="Unwatermarked texts: files, folders, JSON Lines, CSV or Parquet."),
    ],
    keyring_file: RequiredKeyringFile,
    marked: Annotated[
        list[Path] | None,
        typer.Option(metavar="PATH", help="Watermarked texts, for detection rates."),
    ] = None,
    lengths: Annotated[
        list[int] | None, typer.Option("--length", help="A length in tokens. May be repeated.")
    ] = None,
    field: Field = "text",
    alpha: Alpha = DEFAULT_ALPHA,
    as_json: AsJson = False,
    plot: Plot = None,
) -> None:
    """Measure false positives on your own texts, beside each engine's default rule."""
    from wmtrace.calibration import DEFAULT_LENGTHS

    keyring = wmtrace.load_keyring(keyring_file)
    skipped: list[str] = []
    unmarked, known = (_texts(paths, field, skipped) for paths in (corpus, marked or []))
    try:
        with progress_bar("Calibrating"):
            study = wmtrace.calibrate(
                unmarked, keyring, marked=known, lengths=lengths or DEFAULT_LENGTHS, alpha=alpha
            )
    finally:
        if skipped:
            complain(f"{len(skipped):,} inputs were skipped. The first, {skipped[0]}")
    _finish("calibration", study | {"skipped": len(skipped)}, as_json, plot)


@attack.command()
def robustness(
    scheme: Scheme = "kgw-toy",
    keyring_file: KeyringFile = None,
    key: KeyId = None,
    docs: Docs = 20,
    length: Length = 200,
    model: Model = None,
    paraphraser: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="Add paraphrase by a model, such as google/flan-t5-base."
        ),
    ] = None,
    alpha: Alpha = DEFAULT_ALPHA,
    seed: Seed = 0,
    as_json: AsJson = False,
    plot: Plot = None,
) -> None:
    """Measure the evidence that is left after each kind and amount of editing."""
    target = _target(scheme, keyring_file, key)
    with progress_bar("Preparing"):
        study = wmtrace.robustness_curves(
            target,
            docs=docs,
            length=length,
            seed=seed,
            alpha=alpha,
            model=model,
            paraphraser=paraphraser,
        )
    _finish("robustness", study, as_json, plot)


@attack.command()
def steal(
    scheme: Scheme = "unigram-toy",
    keyring_file: KeyringFile = None,
    key: KeyId = None,
    docs: Docs = 20,
    length: Length = 120,
    model: Model = None,
    seed: Seed = 0,
    as_json: AsJson = False,
    plot: Plot = None,
) -> None:
    """Estimate the green list from marked texts alone, and score the guess."""
    target = _target(scheme, keyring_file, key)
    with progress_bar("Preparing"):
        study = wmtrace.estimate_green_set(target, docs, length, seed=seed, model=model)
    _finish("stealing", study, as_json, plot)


def _target(scheme: str, keyring_file: Path | None, key: str | None) -> "str | Key":
    if key and not keyring_file:
        raise InputError("--key names a key of a keyring. Add --keyring FILE.")
    return wmtrace.load_keyring(keyring_file).select(key) if keyring_file else scheme


def _texts(paths: list[Path], field: str, skipped: list[str]) -> Iterator[str]:
    from wmtrace.corpus import corpus_files, read_rows

    for row in read_rows(corpus_files(paths), field):
        try:
            yield row.document().text
        except InputError as error:
            skipped.append(f"{row.source}: {error}")


def _finish(kind: str, study: Mapping[str, Any], as_json: bool, plot: Path | None) -> None:
    """Print and draw with the functions `KIND_report` and `KIND_plot`."""
    from wmtrace.present import studies

    if as_json:
        print(json_line({"schema_version": SCHEMA_VERSION, **study}))
    elif report := getattr(studies, f"{kind}_report", None):
        show(*report(study))
    if plot:
        from wmtrace.present import plots

        plots.save(getattr(plots, f"{kind}_plot")(study), plot)
