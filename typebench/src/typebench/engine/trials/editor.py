"""The scenarios that go through a checker's language server. Each run starts a new server."""

import time
from contextlib import closing
from dataclasses import replace
from importlib.util import decode_source

from typebench.contracts.outcome import RawRun, classify_default
from typebench.contracts.taxonomy import ResultClass, Scenario, Timer
from typebench.engine.memory.peak import TreeSampler
from typebench.engine.proof.judge import judge
from typebench.engine.trials.base import Observation, Trial, excerpt
from typebench.engine.trials.command import CommandTrial
from typebench.engine.trials.lsp import Server


class EditorTrial(Trial):
    def command(self) -> list[str]:
        return self.adapter.server_command(self.config)

    def probe(self) -> Observation:
        """A server shows one file, so the command line vouches for the rest of the project."""
        command_line = CommandTrial(self.adapter, self.project, self.conditions, self.scratch)
        whole = command_line.probe()
        if not whole.proof or whole.proof.problems or whole.proof.broken_environment:
            return whole
        self.stage(self.project.files)
        seen = self._session()
        whole.proof.problems += seen.proof.problems if seen.proof else ()
        return replace(seen, proof=whole.proof)

    def time(self, timer: Timer) -> Observation:
        return self._session()

    def measure_memory(self) -> Observation:
        sampler = TreeSampler(with_root=True)
        return replace(self._session(sampler), peak=sampler.peak())

    def _session(self, sampler: TreeSampler | None = None) -> Observation:
        if not self.config.root.exists():
            self.stage(self.project.files)
        source, plant = self.next_edit()
        (self.config.root / plant.path).write_bytes(source)
        text = decode_source(source)
        log = self.scratch / "server.log"
        server = Server(
            self.command(),
            root=self.config.root,
            env=self.variables(),
            settings=self.adapter.server_settings(self.config),
            cpus=self.conditions.cpus,
            timeout=self.conditions.timeout,
            log=log,
            watch=sampler,
        )
        with closing(server):
            try:
                start = server.started
                server.initialize()
                server.show(plant.path, text)
                diagnostics, delivery = server.wait_for(plant)
                if self.conditions.scenario is Scenario.LSP_EDIT:
                    source, plant = self.next_edit()
                    text = decode_source(source)
                    server.settle()
                    start = time.perf_counter()
                    server.show(plant.path, text)
                    diagnostics, delivery = server.wait_for(plant)
                wall_s = time.perf_counter() - start
            except TimeoutError:
                waited = f"{self.conditions.timeout:g} s"
                detail = f"The error planted in {plant.path} was not reported within {waited}."
                return Observation(ResultClass.FAILED_TIMEOUT, detail=detail)
            except EOFError:
                return _death(server.stop(grace_s=2), log.read_text("utf-8", "replace"))
            except (KeyError, TypeError, AttributeError, ValueError) as error:
                detail = f"The server broke the protocol: {error!r}"
                return Observation(ResultClass.FAILED_CRASH, detail=detail)

        files = {plant.path: source}
        proof = judge(
            self.adapter, diagnostics, [plant], self.project, files, expect_absent_module=False
        )
        return Observation(
            ResultClass.DIAGNOSTICS,
            wall_s=wall_s,
            diagnostics=len(diagnostics),
            pinned_cpus=server.pinned_cpus,
            proof=proof,
            delivery=delivery,
        )


def _death(status: int, log: str) -> Observation:
    ending = classify_default(
        RawRun(status, -status if status < 0 else None, False, False, "", log)
    )
    return Observation(
        ending if ending.failed else ResultClass.FAILED_CRASH,
        exit_code=status,
        detail=f"The server ended with status {status}. {excerpt(log)}".strip(),
    )
