"""`wmtrace attack robustness|steal`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import wmtrace
from wmtrace.cli.options import Alpha, KeyringFile
from wmtrace.cli.output import progress_bar, show
from wmtrace.cli.studies import AsJson, KeyId, Plot, Seed, print_json
from wmtrace.core.errors import InputError
from wmtrace.core.evidence import DEFAULT_ALPHA

if TYPE_CHECKING:
    from wmtrace.dialects.base import Key

app = typer.Typer(help="Attack your own key, to see how its mark holds up.", no_args_is_help=True)

Scheme = Annotated[
    str, typer.Option(help="The dialect of a throwaway key, if there is no keyring.")
]
Docs = Annotated[int, typer.Option(help="How many marked texts to generate.")]
Length = Annotated[int, typer.Option(help="Tokens in each text.")]
Model = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="For engine dialects. Defaults to the key's, or distilgpt2."),
]


@app.command()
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
    from wmtrace.present.studies import robustness_report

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
    if as_json:
        print_json(study)
    else:
        show(*robustness_report(study))
    if plot:
        from wmtrace.present import plots

        plots.save(plots.robustness_plot(study), plot)


@app.command()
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
    from wmtrace.present.studies import stealing_report

    target = _target(scheme, keyring_file, key)
    with progress_bar("Preparing"):
        study = wmtrace.estimate_green_set(target, docs, length, seed=seed, model=model)
    if as_json:
        print_json(study)
    else:
        show(*stealing_report(study))
    if plot:
        from wmtrace.present import plots

        plots.save(plots.stealing_plot(study), plot)


def _target(scheme: str, keyring_file: Path | None, key: str | None) -> "str | Key":
    if key and not keyring_file:
        raise InputError("--key names a key of a keyring. Add --keyring FILE.")
    return wmtrace.load_keyring(keyring_file).select(key) if keyring_file else scheme
