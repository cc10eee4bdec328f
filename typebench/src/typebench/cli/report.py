from pathlib import Path
from typing import Annotated

import typer

from typebench.cli.output import tell


def report(
    files: Annotated[list[Path], typer.Argument(help="Results from compare, suite or merge.")],
    output: Annotated[Path, typer.Option(help="The folder to write.")] = Path("typebench-report"),
) -> None:
    """Build a static site, with Markdown and CSV beside it."""
    from typebench.contracts.storage import load_results
    from typebench.site import build_site

    tell(f"Report: {build_site([load_results(path) for path in files], output)}")
