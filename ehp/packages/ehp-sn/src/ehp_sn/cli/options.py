"""The arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

PLAN = "Resolve settings, inputs, identity and destination. Writes nothing."

Workspace = Annotated[Path, Option(help="The folder that holds data and artifacts.")]
Format = Annotated[Literal["text", "json"], Option("--format", help="How to print.")]
Quiet = Annotated[bool, Option("--quiet", help="Show no progress.")]
Verbose = Annotated[bool, Option("--verbose", help="Print every detail.")]
Debug = Annotated[bool, Option("--debug", help="Show a traceback on failure.")]

Name = Annotated[str, Argument(help="A definition: its name or its full reference.")]
Experiment = Annotated[str | None, Argument(help="An experiment: its name or its reference.")]
Target = Annotated[str, Argument(help="An artifact: its reference or its path.")]
Seed = Annotated[int | None, Option(help="The random seed.")]
Config = Annotated[str | None, Option(help="A TOML file of settings.")]
Overrides = Annotated[
    list[str] | None, Option("--set", help="FIELD=VALUE; repeatable. `show` lists the fields.")
]
Output = Annotated[str | None, Option(help="Write here, not to the usual place.")]
Preset = Annotated[str, Option(help="smoke (seconds), laptop (minutes) or paper (published size).")]
Device = Annotated[str | None, Option(help="auto, cpu, cuda or cuda:N.")]
Corpus = Annotated[str | None, Option(help="Use this corpus, not the experiment's own.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace what is at --output.")]
RequestLevel = Annotated[
    Literal["config", "resources", "build"],
    Option(help="config: settings. resources: inputs too. build: one pass of the model."),
]
