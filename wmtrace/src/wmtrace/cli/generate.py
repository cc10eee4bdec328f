"""`wmtrace generate`."""

import sys
from typing import Annotated

import typer

import wmtrace
from wmtrace.cli.options import RequiredKeyringFile
from wmtrace.cli.output import progress_bar, show
from wmtrace.cli.studies import AsJson, KeyId, Plot, Seed, print_json


def generate(
    prompt: str,
    model: Annotated[str, typer.Option(metavar="NAME", help="A hub name or a model folder.")],
    keyring_file: RequiredKeyringFile,
    key: KeyId = None,
    length: Annotated[int, typer.Option(help="The most tokens to generate.")] = 200,
    temperature: Annotated[float | None, typer.Option(show_default="the model's, or 1")] = None,
    top_k: Annotated[
        int | None, typer.Option(help="0 for no limit.", show_default="the model's, or 50")
    ] = None,
    top_p: Annotated[float | None, typer.Option(show_default="the model's, or 1")] = None,
    seed: Seed = 0,
    as_json: AsJson = False,
    plot: Plot = None,
) -> None:
    """Generate watermarked text, on standard output. Its test goes to standard error."""
    from wmtrace.analysis import analyze_key
    from wmtrace.detectors.token_scores import evidence_growth
    from wmtrace.present.terminal import report
    from wmtrace.present.text import printable

    keyring = wmtrace.load_keyring(keyring_file)
    key_id = keyring.select_id(key)
    chosen = keyring.statistical()[key_id]
    with progress_bar("Loading the model"):
        from wmtrace.marking.llm.models import LanguageModel

        (text,) = LanguageModel(model).generate(
            [prompt],
            chosen,
            length=length,
            seed=seed,
            temperature=temperature,
            top_k=top_k,
            top_p=top_p,
        )
    bundle = analyze_key(text, chosen, key_id=key_id)
    growth = evidence_growth(text, chosen)
    if as_json:
        print_json({"text": text, "bundles": [bundle.to_dict()], "growth": growth})
    else:
        print(printable(text) if sys.stdout.isatty() else text, flush=True)
        show("", *report("generated text", [bundle], text), stderr=True)
    if plot:
        from wmtrace.present import plots

        plots.save(plots.growth_plot(growth), plot)
