"""Receiving a request's body within limits, and dropping the request when its client leaves."""

import asyncio
import gc
from collections import deque

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from wmtrace.web.errors import error_response
from wmtrace.web.settings import Settings

STALL_SECONDS = 30
UPLOAD_SECONDS = 600
MOST_HELD_BYTES = 256 * 2**20

_ALWAYS_WELCOME_BYTES = 2**17
_COLLECT_EVERY_BYTES = 64 * 2**20
_CLOSE = {"connection": "close"}


class Intake:
    """The app sees only whole bodies, so an abandoned upload is never parsed or queued."""

    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app = app
        self._settings = settings
        self._held_bytes = 0
        self._uncollected_bytes = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["method"] != "POST":
            await self._app(scope, receive, send)
            return
        body = _Body()
        try:
            await self._receive(body, receive)
            await self._serve_while_connected(scope, body, receive, send)
        except HTTPException as error:
            await error_response(error.status_code, error.detail, error.headers)(
                scope, receive, send
            )
        except ClientDisconnect:
            pass
        finally:
            self._release(body)

    async def _receive(self, body: "_Body", receive: Receive) -> None:
        clock = asyncio.get_running_loop().time
        deadline = clock() + UPLOAD_SECONDS
        while True:
            try:
                async with asyncio.timeout_at(min(deadline, clock() + STALL_SECONDS)):
                    message = await receive()
            except TimeoutError:
                raise HTTPException(408, "The upload stalled. Send it again.", _CLOSE) from None
            if message["type"] == "http.disconnect":
                raise ClientDisconnect
            size = len(message.get("body", b""))
            body.messages.append(message)
            body.size += size
            self._held_bytes += size
            if body.size > self._settings.max_body_bytes:  # A chunked body declares no length.
                raise HTTPException(413, self._settings.too_large, _CLOSE)
            if self._held_bytes > MOST_HELD_BYTES and body.size > _ALWAYS_WELCOME_BYTES:
                raise HTTPException(503, "Too many uploads are waiting.", {"retry-after": "10"})
            if not message.get("more_body"):
                return

    async def _serve_while_connected(
        self, scope: Scope, body: "_Body", receive: Receive, send: Send
    ) -> None:
        # After the body, the only message left is that the client has gone or has its answer.
        departure = asyncio.ensure_future(receive())

        async def replay() -> Message:
            return body.messages.popleft() if body.messages else await asyncio.shield(departure)

        work = asyncio.ensure_future(self._app(scope, replay, send))
        departure.add_done_callback(lambda _: work.cancel())
        try:
            await work
        except asyncio.CancelledError:
            if departure.cancelled() or not departure.done():  # The server is stopping.
                raise
        finally:
            departure.cancel()

    def _release(self, body: "_Body") -> None:
        body.messages.clear()
        self._held_bytes -= body.size
        # A failed request's traceback holds its body in a cycle. Python counts objects, not
        # bytes, and would let gigabytes of those pile up before it looked for them.
        self._uncollected_bytes += body.size
        if self._uncollected_bytes > _COLLECT_EVERY_BYTES:
            self._uncollected_bytes = 0
            asyncio.get_running_loop().call_soon(gc.collect)


class _Body:
    def __init__(self) -> None:
        self.messages: deque[Message] = deque()
        self.size = 0
