"""`wmtrace serve`."""

from typing import Annotated

import typer

from wmtrace.cli.options import Alpha, KeyringFile, optional_keyring
from wmtrace.core.evidence import DEFAULT_ALPHA


def serve(
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = 8000,
    keyring_file: KeyringFile = None,
    alpha: Alpha = DEFAULT_ALPHA,
    host: Annotated[
        str, typer.Option(help="Beyond loopback, needs a token or --public.")
    ] = "127.0.0.1",
    token: Annotated[
        str | None,
        typer.Option(
            envvar="WMTRACE_TOKEN", help="Prefer the variable: other users can see arguments."
        ),
    ] = None,
    public: Annotated[
        bool, typer.Option("--public", help="Give only verdicts and their scope, rate-limited.")
    ] = False,
    allowed_hosts: Annotated[
        list[str] | None,
        typer.Option(
            "--allow-host", metavar="NAME", help="A name that clients use. May be repeated."
        ),
    ] = None,
    rate_limit: Annotated[
        int | None, typer.Option(metavar="N", help="Requests a minute from one address.")
    ] = None,
) -> None:
    """Serve the web app and the detection API."""
    from wmtrace.web.server import run
    from wmtrace.web.settings import Settings

    keyring = optional_keyring(keyring_file)
    settings = Settings(
        keyring=keyring,
        alpha=alpha,
        host=host,
        token=token,
        public=public,
        allowed_hosts=tuple(allowed_hosts or ()),
        requests_per_minute=rate_limit,
    )
    run(settings, port)
