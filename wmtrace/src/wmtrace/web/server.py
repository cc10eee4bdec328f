"""Running the app under Uvicorn."""

import gc
import socket
import sys

import uvicorn

from wmtrace.analysis import require_testable
from wmtrace.core.errors import WMTraceError
from wmtrace.web.app import create_app
from wmtrace.web.settings import Settings


def run(settings: Settings, port: int) -> None:
    require_testable(settings.keyring)
    is_ipv6 = ":" in settings.host
    try:
        family = socket.AF_INET6 if is_ipv6 else socket.AF_INET
        listener = socket.create_server((settings.host, port), family=family, backlog=2048)
    except OSError as error:
        raise WMTraceError(
            f"cannot listen on {settings.host} port {port} ({error.strerror}). "
            "Choose another --port or --host."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    name = f"[{settings.host}]" if is_ipv6 else settings.host
    print(
        f"WMTrace is at http://{name}:{listener.getsockname()[1]}/ (Ctrl-C stops it)",
        file=sys.stderr,
        flush=True,
    )
    config = uvicorn.Config(
        create_app(settings),
        log_level="error",
        access_log=False,
        server_header=False,
        ws="none",
        timeout_graceful_shutdown=2,
        # Only a named proxy may say who its clients are, or anyone could dodge the rate limit.
        proxy_headers=bool(settings.allowed_hosts),
    )
    gc.freeze()  # What is loaded by now stays, so collections need not walk through it.
    uvicorn.Server(config).run([listener])
