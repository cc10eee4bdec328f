"""A blocking Language Server Protocol client, just large enough to wait for a diagnostic.

pygls was measured to add 0.2 to 0.6 ms to an edit that can take 7, and more for a checker that
reports more. docs/benchmarks.md has the figures.
"""

import json
import os
import re
import select
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal
from urllib.parse import unquote

from typebench.adapters.base import Diagnostic, Position
from typebench.engine.proof.planting import Plant
from typebench.engine.trials.process import Resident
from typebench.engine.wrapper import WATCH_INTERVAL_S

Message = dict[str, Any]
Delivery = Literal["push", "pull"]

_PULL = "textDocument/diagnostic"
_NO_SETTINGS: Message = {}
_PULL_AGAIN_S = 0.005
_HEADER = re.compile(rb"content-length: *(\d+)\r\n(?:[^\r]+\r\n)*\r\n", re.IGNORECASE)
_CAPABILITIES = {
    "workspace": {
        "configuration": True,
        "workspaceFolders": True,
        "diagnostics": {"refreshSupport": True},
    },
    "textDocument": {
        "synchronization": {"didSave": True},
        "publishDiagnostics": {"versionSupport": True},
        "diagnostic": {"dynamicRegistration": True},
    },
}


class Server:
    """One server process. Waiting raises TimeoutError, or EOFError if the server has gone."""

    def __init__(
        self,
        argv: Sequence[str],
        *,
        root: Path,
        env: Mapping[str, str],
        settings: Mapping[str, object],
        cpus: Sequence[int],
        timeout: float,
        log: Path,
        watch: Callable[[int], None] | None = None,
    ) -> None:
        self._root, self._settings, self._watch = root, settings, watch
        self._timeout = timeout
        self._deadline = time.monotonic() + timeout
        self.awaited = "the server to start"
        self._received, self._unsent = bytearray(), bytearray()
        self._last_id = 0
        self._versions: dict[str, int] = {}
        self._offers_pull = False
        server_input, self._input = os.pipe()
        self._output, server_output = os.pipe()
        os.set_blocking(self._input, False)
        try:
            self.process = Resident(
                argv,
                root=root,
                env=env,
                cpus=cpus,
                log=log,
                stdin=server_input,
                stdout=server_output,
            )
        finally:
            os.close(server_input)
            os.close(server_output)

    def extend_deadline(self) -> None:
        self._deadline = time.monotonic() + self._timeout

    def close(self) -> None:
        self.process.stop()
        os.close(self._input)
        os.close(self._output)

    def initialize(self) -> None:
        uri = self._root.as_uri()
        message = self._ask(
            "initialize",
            {
                "processId": os.getpid(),
                "rootUri": uri,
                "workspaceFolders": [{"uri": uri, "name": self._root.name}],
                "capabilities": _CAPABILITIES,
            },
        )
        self._offers_pull |= bool(message["result"]["capabilities"].get("diagnosticProvider"))
        self._send({"method": "initialized", "params": {}})

    def show(self, path: str, text: str) -> None:
        """Open the file with this text or, the second time, change it to this."""
        version = self._versions[path] = self._versions.get(path, 0) + 1
        document = {"uri": (self._root / path).as_uri(), "version": version}
        if version == 1:
            opened = {"textDocument": document | {"languageId": "python", "text": text}}
            self._send({"method": "textDocument/didOpen", "params": opened})
        else:
            changed = {"textDocument": document, "contentChanges": [{"text": text}]}
            self._send({"method": "textDocument/didChange", "params": changed})

    def saved(self, path: str) -> None:
        document = {"textDocument": {"uri": (self._root / path).as_uri()}}
        self._send({"method": "textDocument/didSave", "params": document})

    def wait_for(self, plant: Plant) -> tuple[list[Diagnostic], Delivery]:
        """The first report that holds the plant. Empty and stale ones do not count."""
        self.awaited = f"the error planted in {plant.path}"
        document = {"textDocument": {"uri": (self._root / plant.path).as_uri()}}
        pulling: int | None = None
        next_pull = 0.0
        while True:
            if self._offers_pull and pulling is None and time.monotonic() >= next_pull:
                pulling = self._request(_PULL, document)
            resting = self._offers_pull and pulling is None
            message = self._receive(until=next_pull if resting else None)
            delivery: Delivery
            if message.get("method") == "textDocument/publishDiagnostics":
                items, delivery = message["params"]["diagnostics"], "push"
            elif pulling and "method" not in message and message.get("id") == pulling:
                report: Message = message.get("result") or {}
                items, delivery = report.get("items", ()), "pull"
                pulling, next_pull = None, time.monotonic() + _PULL_AGAIN_S
            else:
                continue
            diagnostics = [_diagnostic(plant.path, item) for item in items]
            if any(map(plant.is_reported_by, diagnostics)):
                return diagnostics, delivery

    def definition(self, use: Position) -> list[Position]:
        """Paths under the root are made relative to it."""
        self.awaited = f"the definition of a name in {use.path}"
        document = {"uri": (self._root / use.path).as_uri()}
        position = {"line": use.line - 1, "character": use.column - 1}
        params = {"textDocument": document, "position": position}
        answer = self._ask("textDocument/definition", params).get("result") or ()
        places: list[Position] = []
        for location in [answer] if isinstance(answer, dict) else answer:
            path = unquote(location["uri"]).removeprefix(f"file://{self._root}/")
            start = location["range"]["start"]
            places.append(Position(path, start["line"] + 1, start["character"] + 1))
        return places

    def settle(self) -> None:
        self.process.settle(self._listen)

    def _listen(self, seconds: float) -> None:
        until = time.monotonic() + seconds
        while time.monotonic() < until:
            self._receive(until)

    def _ask(self, method: str, params: object) -> Message:
        request = self._request(method, params)
        while "method" in (message := self._receive()) or message.get("id") != request:
            pass
        return message

    def _request(self, method: str, params: object) -> int:
        self._last_id += 1
        self._send({"id": self._last_id, "method": method, "params": params})
        return self._last_id

    def _send(self, message: Message) -> None:
        # Written from _receive: a blocking write could outlast the deadline.
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self._unsent += b"Content-Length: %d\r\n\r\n%b" % (len(body), body)

    def _receive(self, until: float | None = None) -> Message:
        """The next message, already answered if it was a request. Empty once `until` passes."""
        while True:
            if self._watch:
                self._watch(self.process.pid)
            now = time.monotonic()
            if now > self._deadline:
                raise TimeoutError
            header = _HEADER.search(self._received)
            if header and len(self._received) >= (end := header.end() + int(header[1])):
                message = json.loads(self._received[header.end() : end])
                del self._received[:end]
                if "method" in message and "id" in message:
                    self._send({"id": message["id"], "result": self._answer(message)})
                return message
            if until is not None and now >= until:
                return {}
            pause = (until or self._deadline) - now
            self._exchange(min(pause, WATCH_INTERVAL_S) if self._watch else pause)

    def _exchange(self, pause: float) -> None:
        writing: list[int] = [self._input] if self._unsent else []
        readable, writable, _ = select.select([self._output], writing, (), pause)
        try:
            if writable:
                del self._unsent[: os.write(self._input, self._unsent)]
        except BrokenPipeError:
            raise EOFError from None
        if readable:
            if not (data := os.read(self._output, 2**20)):
                raise EOFError
            self._received += data

    def _answer(self, request: Message) -> object:
        if request["method"] == "workspace/configuration":
            items = request["params"]["items"]
            return [self._settings.get(item.get("section"), _NO_SETTINGS) for item in items]
        if request["method"] == "client/registerCapability":
            registered = request["params"]["registrations"]
            self._offers_pull |= any(entry["method"] == _PULL for entry in registered)
        return None


def _diagnostic(path: str, item: Message) -> Diagnostic:
    line = item["range"]["start"]["line"] + 1
    return Diagnostic(path, line, str(item.get("code", "")), item["message"])
