"""The ways to ask a checker again after an edit. Every answer is checked against its plant."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator
from contextlib import contextmanager
from dataclasses import replace
from importlib.util import decode_source
from typing import ClassVar

from typebench.adapters.base import Daemon, Position
from typebench.contracts.outcome import RawRun, classify_default, excerpt
from typebench.contracts.taxonomy import ResultClass, Route, Scenario
from typebench.engine.proof.planting import Plant
from typebench.engine.trials.base import Observation, Trial
from typebench.engine.trials.lsp import Server
from typebench.engine.trials.process import Resident
from typebench.engine.wrapper import WATCH_INTERVAL_S, Invocation


class SessionFailed(Exception):
    def __init__(self, result_class: ResultClass, detail: str, status: int | None = None) -> None:
        self.observation = Observation(result_class, exit_code=status, detail=detail)


def start_server(trial: Trial, watch: Callable[[int], None] | None = None) -> Server:
    return Server(
        trial.adapter.server_command(trial.config),
        root=trial.config.root,
        env=trial.variables(),
        settings=trial.adapter.server_settings(trial.config),
        cpus=trial.conditions.cpus,
        timeout=trial.conditions.timeout,
        log=trial.scratch / "server.log",
        watch=watch,
    )


def _death(resident: Resident, trial: Trial) -> SessionFailed:
    status = resident.stop(grace_s=2)
    log = (trial.scratch / "server.log").read_text("utf-8", "replace")
    signal = -status if status < 0 else None
    ending = classify_default(RawRun(status, signal, False, False, "", log))
    return SessionFailed(
        ending if ending.failed else ResultClass.FAILED_CRASH,
        f"The server ended with status {status}. {excerpt(log)}".strip(),
        status,
    )


@contextmanager
def server_failures(server: Server, trial: Trial) -> Generator[None]:
    """Turns whatever a language server does wrong into SessionFailed."""
    try:
        yield
    except TimeoutError:
        detail = f"Still waiting for {server.awaited} after {trial.conditions.timeout:g} s."
        raise SessionFailed(ResultClass.FAILED_TIMEOUT, detail) from None
    except EOFError:
        raise _death(server.process, trial) from None
    except (KeyError, TypeError, AttributeError, ValueError) as error:
        detail = f"The server broke the protocol: {error!r}"
        raise SessionFailed(ResultClass.FAILED_CRASH, detail) from None


class Session(ABC):
    """One sitting with a checker. Its methods raise SessionFailed, and return seconds."""

    route: ClassVar[Route]
    # The process that stays between edits, if one does.
    resident: Resident | None = None
    pinned_cpus: tuple[int, ...] | None = None

    def __init__(self, trial: Trial) -> None:
        self.trial = trial

    @abstractmethod
    def command(self) -> list[str]: ...

    @abstractmethod
    def start(self) -> None: ...

    @abstractmethod
    def edit(self, path: str, source: bytes, expected: Plant) -> float:
        """From saving the file to the first report that holds `expected`."""

    def open(self, path: str, source: bytes, expected: Plant) -> None:
        """Bring up a file, and wait for its first diagnostics."""
        self.edit(path, source, expected)

    def definition(self, use: Position) -> tuple[float, list[Position]] | None:
        """None where this route cannot be asked."""
        return None

    def settle(self) -> None:
        if self.resident:
            self.resident.settle()

    def close(self) -> None:
        if self.resident:
            self.resident.stop()


class ServerSession(Session):
    route = Route.SERVER
    _server: Server | None = None

    def command(self) -> list[str]:
        return self.trial.adapter.server_command(self.trial.config)

    @contextmanager
    def _asking(self) -> Generator[Server]:
        assert self._server
        self._server.extend_deadline()
        with server_failures(self._server, self.trial):
            yield self._server

    def start(self) -> None:
        self._server = start_server(self.trial)
        self.resident = self._server.process
        self.pinned_cpus = self.resident.pinned_cpus
        with self._asking() as server:
            server.initialize()

    def edit(self, path: str, source: bytes, expected: Plant) -> float:
        # Some servers show other files only what has been saved, as a daemon does.
        (self.trial.config.root / path).write_bytes(source)
        text = decode_source(source)
        with self._asking() as server:
            start = time.perf_counter()
            server.show(path, text)
            server.saved(path)
            server.wait_for(expected)
            return time.perf_counter() - start

    def open(self, path: str, source: bytes, expected: Plant) -> None:
        with self._asking() as server:
            server.show(path, decode_source(source))
            server.wait_for(expected)

    def definition(self, use: Position) -> tuple[float, list[Position]]:
        with self._asking() as server:
            start = time.perf_counter()
            found = server.definition(use)
            return time.perf_counter() - start, found

    def settle(self) -> None:
        with self._asking() as server:
            server.settle()

    def close(self) -> None:
        if self._server:
            self._server.close()


class CommandSession(Session):
    """Saves the file and runs the command again, with the checker's cache if it keeps one."""

    route = Route.COMMAND

    def command(self) -> list[str]:
        adapter, config = self.trial.adapter, replace(self.trial.config, keep_cache=True)
        return [*adapter.command(config), *adapter.installation.arguments]

    def start(self) -> None:
        """Nothing runs between edits."""

    def edit(self, path: str, source: bytes, expected: Plant) -> float:
        (self.trial.config.root / path).write_bytes(source)
        return self._check(self.command(), expected)

    def _run(self, argv: list[str]) -> RawRun:
        trial = self.trial
        limit, cpus = trial.conditions.timeout, trial.conditions.cpus
        raw = Invocation(argv, limit, trial.config.root, trial.variables(), cpus).run()
        self.pinned_cpus = raw.pinned_cpus
        if (ending := classify_default(raw)).failed:
            output = excerpt(f"{raw.stderr}\n{raw.stdout}")
            raise SessionFailed(ending, f"Exit code {raw.exit_code} by the {self.route}. {output}")
        return raw

    def _check(self, argv: list[str], expected: Plant) -> float:
        raw = self._run(argv)
        if not any(map(expected.is_reported_by, self.trial.adapter.diagnostics(raw.stdout))):
            detail = f"The {self.route} missed the error planted in {expected.path}."
            raise SessionFailed(ResultClass.FAILED_ENV, detail)
        return raw.wall_s


class DaemonSession(CommandSession):
    """Saves the file and runs the daemon's client, whose own start-up a developer waits for."""

    route = Route.DAEMON
    _has_checked = False

    def __init__(self, trial: Trial, daemon: Daemon) -> None:
        super().__init__(trial)
        self._daemon = daemon

    def command(self) -> list[str]:
        return [*self._daemon.serve, *self.trial.adapter.installation.arguments]

    def start(self) -> None:
        trial = self.trial
        self._daemon.ready_file.unlink(missing_ok=True)
        self.resident = Resident(
            self.command(),
            root=trial.config.root,
            env=trial.variables(),
            cpus=trial.conditions.cpus,
            log=trial.scratch / "server.log",
        )
        deadline = time.monotonic() + trial.conditions.timeout
        while not (self._daemon.ready_file.exists() and self._daemon.ready_file.stat().st_size):
            if self.resident.has_ended:
                raise _death(self.resident, trial)
            if time.monotonic() > deadline:
                raise SessionFailed(ResultClass.FAILED_TIMEOUT, "The daemon never became ready.")
            time.sleep(WATCH_INTERVAL_S)

    def edit(self, path: str, source: bytes, expected: Plant) -> float:
        (self.trial.config.root / path).write_bytes(source)
        argv = self._daemon.recheck if self._has_checked else self._daemon.check
        self._has_checked = True
        return self._check(argv, expected)

    def definition(self, use: Position) -> tuple[float, list[Position]]:
        raw = self._run(self._daemon.definition(use))
        return raw.wall_s, self._daemon.definitions_in(raw.stdout)


def sessions_for(trial: Trial) -> list[Session]:
    """A new session on each route that the checker has."""
    has_server = trial.adapter.offers(Scenario.LSP_EDIT)
    found: list[Session] = [ServerSession(trial)] if has_server else []
    if daemon := trial.adapter.daemon(trial.config):
        found.append(DaemonSession(trial, daemon))
    return [*found, CommandSession(trial)]
