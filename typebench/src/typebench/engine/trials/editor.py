"""The scenarios that go through a checker's language server. Each run starts a new server."""

import time
from contextlib import closing
from dataclasses import replace
from importlib.util import decode_source

from typebench.contracts.taxonomy import ResultClass, Scenario, Timer
from typebench.engine.memory.peak import TreeSampler
from typebench.engine.proof.judge import judge
from typebench.engine.trials.base import Observation, Trial
from typebench.engine.trials.command import CommandTrial
from typebench.engine.trials.routes import SessionFailed, server_failures, start_server


class EditorTrial(Trial):
    def command(self) -> list[str]:
        return self.adapter.server_command(self.config)

    def probe(self) -> Observation:
        """A server shows one file, so the command line vouches for the rest of the project."""
        command_line = CommandTrial(self.adapter, self.project, self.conditions, self.scratch)
        whole = command_line.probe()
        if not whole.proof or whole.proof.problems or whole.proof.broken_environment:
            return whole
        self.stage(self.files)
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
            self.stage(self.files)
        source, plant = self.next_edit()
        (self.config.root / plant.path).write_bytes(source)
        text = decode_source(source)
        server = start_server(self, sampler)
        try:
            with closing(server), server_failures(server, self):
                start = server.process.started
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
        except SessionFailed as failure:
            return failure.observation

        files = {plant.path: source}
        proof = judge(
            self.adapter, diagnostics, [plant], self.project, files, expect_absent_module=False
        )
        return Observation(
            ResultClass.DIAGNOSTICS,
            wall_s=wall_s,
            diagnostics=len(diagnostics),
            pinned_cpus=server.process.pinned_cpus,
            proof=proof,
            delivery=delivery,
        )
