"""What every request must pass before its body is read."""

import asyncio
import hmac
import ipaddress
import math
import time
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from wmtrace.web.errors import FAILED, error_response, log_failure
from wmtrace.web.settings import Settings

_SECURITY_HEADERS = {
    "content-security-policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'",
    "x-content-type-options": "nosniff",
    "referrer-policy": "no-referrer",
    "cache-control": "no-store",
}
_MOST_CLIENTS = 100_000


class Guard:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app = app
        self._settings = settings
        self._limiter = RateLimiter(settings.rate)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        started = False

        async def send_secured(message: Message) -> None:
            nonlocal started
            if message["type"] == "http.response.start":
                started = True
                MutableHeaders(scope=message).update(_SECURITY_HEADERS)
            await send(message)

        try:
            await (self._refusal(scope) or self._app)(scope, receive, send_secured)
            return
        except asyncio.CancelledError:
            failure = error_response(503, "The server is stopping. Try again when it is back.")
        except Exception as error:
            log_failure(error)
            failure = error_response(500, FAILED)
        if not started:
            await failure(scope, receive, send_secured)

    def _refusal(self, scope: Scope) -> Response | None:
        headers, settings = Headers(scope=scope), self._settings
        host = headers.get("host", "").lower()
        if not settings.accepts_host(_host_name(host)):
            return error_response(403, "Unknown Host. Use localhost, or serve with --allow-host.")
        origin = headers.get("origin")
        if origin and origin.lower() not in (f"http://{host}", f"https://{host}"):
            return error_response(403, "Requests from other sites' pages are refused.")
        if scope["method"] in ("GET", "HEAD"):
            return None  # Pages and examples, which reveal nothing and cost nothing.
        if wait := self._limiter.seconds_to_wait(_client(scope), time.monotonic()):
            message = f"The limit is {settings.rate:,} requests a minute. Wait {wait} s."
            return error_response(429, message, {"retry-after": str(wait)})
        offered = headers.get("authorization", "").partition(" ")[2].encode()
        if settings.token and not hmac.compare_digest(offered, settings.token.encode()):
            message = "Send the server's token as the header Authorization: Bearer TOKEN."
            return error_response(401, message, {"www-authenticate": "Bearer"})
        declared = headers.get("content-length", "0")
        if not declared.isdecimal() or int(declared[:20]) > settings.max_body_bytes:
            return error_response(413, settings.too_large)
        return None


class RateLimiter:
    """A token bucket for each client, held as the time at which it will be full again."""

    def __init__(self, per_minute: int) -> None:
        self._cost = 60 / per_minute
        self._full_at: dict[str, float] = {}

    def seconds_to_wait(self, client: str, now: float) -> int:
        """Zero, after counting the request, if it may go ahead."""
        full_at = max(self._full_at.get(client, now), now) + self._cost
        if (excess := full_at - now - 60) > 1e-6:
            return math.ceil(excess)
        if client not in self._full_at and len(self._full_at) >= _MOST_CLIENTS:
            busiest = sorted(self._full_at.items(), key=lambda item: item[1])
            self._full_at = dict(busiest[_MOST_CLIENTS // 2 :])
        self._full_at[client] = full_at
        return 0


def _host_name(host: str) -> str:
    try:
        return urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return ""


def _client(scope: Scope) -> str:
    """One IPv6 customer holds a whole /64."""
    address = (scope.get("client") or ("",))[0]
    try:
        parsed = ipaddress.IPv6Address(address)
    except ValueError:
        return address
    return str(parsed.ipv4_mapped or int(parsed) >> 64)
