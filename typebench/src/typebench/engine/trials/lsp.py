"""A blocking Language Server Protocol client, just large enough to wait for a diagnostic.

pygls was measured to add 0.2 to 0.6 ms to an edit that can take 7, and more for a checker that
reports more. docs/benchmarks.md has the figures.
"""

import json
import os
import re
import select
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Literal

from typebench.adapters.base import Diagnostic
from typebench.engine.processes import kill_descendants, tree_total
from typebench.engine.proof.planting import Plant
from typebench.engine.wrapper import WATCH_INTERVAL_S

Message = dict[str, Any]
Delivery = Literal["push", "pull"]

_PULL = "textDocument/diagnostic"
_NO_SETTINGS: Message = {}
_PULL_AGAIN_S = 0.005
_QUIET_S = 0.25
_LONGEST_SETTLING_S = 60
_HEADER = re.compile(rb"content-length: *(\d+)\r\n(?:[^\r]+\r\n)*\r\n", re.IGNORECASE)
_CAPABILITIES = {
    "workspace": {
        "configuration": True,
        "workspaceFolders": True,
        "diagnostics": {"refreshSupport": True},
    },
    "textDocument": {
        "publishDiagnostics": {"versionSupport": True},
        "diagnostic": {"dynamicRegistration": True},
    },
}


@contextmanager
def _affinity(cpus: Sequence[int]) -> Generator[tuple[int, ...] | None]:
    """Pins this thread for a moment, so that a child starts pinned."""
    if not cpus or sys.platform != "linux":
        yield None
        return
    before = os.sched_getaffinity(0)
    with suppress(OSError):
        os.sched_setaffinity(0, cpus)
    try:
        yield tuple(cpus) if os.sched_getaffinity(0) == set(cpus) else None
    finally:
        os.sched_setaffinity(0, before)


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
        self._deadline = time.monotonic() + timeout
        self._received, self._unsent = bytearray(), bytearray()
        self._last_id = self._version = 0
        self._offers_pull = False
        server_input, self._input = os.pipe()
        self._output, server_output = os.pipe()
        os.set_blocking(self._input, False)
        try:
            with log.open("wb") as errors, _affinity(cpus) as self.pinned_cpus:
                self.started = time.perf_counter()
                self._process = subprocess.Popen(
                    argv,
                    cwd=root,
                    env=env,
                    stdin=server_input,
                    stdout=server_output,
                    stderr=errors,
                    start_new_session=True,
                )
        finally:
            os.close(server_input)
            os.close(server_output)

    def stop(self, grace_s: float = 0) -> int:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(grace_s)
        if self._process.returncode is None:
            kill_descendants(self._process.pid)
        with suppress(OSError):
            os.killpg(self._process.pid, signal.SIGKILL)
        return self._process.wait()

    def close(self) -> None:
        self.stop()
        os.close(self._input)
        os.close(self._output)

    def initialize(self) -> None:
        uri = self._root.as_uri()
        request = self._request(
            "initialize",
            {
                "processId": os.getpid(),
                "rootUri": uri,
                "workspaceFolders": [{"uri": uri, "name": self._root.name}],
                "capabilities": _CAPABILITIES,
            },
        )
        while "method" in (message := self._receive()) or message.get("id") != request:
            pass
        self._offers_pull |= bool(message["result"]["capabilities"].get("diagnosticProvider"))
        self._send({"method": "initialized", "params": {}})

    def show(self, path: str, text: str) -> None:
        """Open the file with this text or, the second time, change it to this."""
        self._version += 1
        document = {"uri": (self._root / path).as_uri(), "version": self._version}
        if self._version == 1:
            opened = {"textDocument": document | {"languageId": "python", "text": text}}
            self._send({"method": "textDocument/didOpen", "params": opened})
        else:
            changed = {"textDocument": document, "contentChanges": [{"text": text}]}
            self._send({"method": "textDocument/didChange", "params": changed})

    def wait_for(self, plant: Plant) -> tuple[list[Diagnostic], Delivery]:
        """The first report that holds the plant. Empty and stale ones do not count."""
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

    def settle(self) -> None:
        """Wait for background work to end, so that it is not charged to the edit."""
        used, give_up = -1.0, time.monotonic() + _LONGEST_SETTLING_S
        while time.monotonic() < give_up:
            before = used
            used = tree_total(self._process.pid, lambda p: sum(p.cpu_times()[:2]), with_root=True)
            if used - before < 0.05 * _QUIET_S:
                return
            until = time.monotonic() + _QUIET_S
            while time.monotonic() < until:
                self._receive(until)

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
                self._watch(self._process.pid)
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
