"""The scenarios that run a checker's command line: cold, warm and edit."""

import shlex
from collections.abc import Callable
from dataclasses import replace

from typebench.adapters.base import Diagnostic
from typebench.contracts.outcome import excerpt
from typebench.contracts.taxonomy import ResultClass, Scenario, Timer
from typebench.engine.hyperfine import run_under_hyperfine
from typebench.engine.memory.peak import run_for_memory
from typebench.engine.proof.judge import judge
from typebench.engine.proof.planting import Plant, plant_everywhere
from typebench.engine.trials.base import Observation, Trial
from typebench.engine.wrapper import Invocation, RawRun

_MOST_FILES_TO_EXCLUDE = 5


class CommandTrial(Trial):
    _staged = False
    _files_proved = 0
    _plant: Plant | None = None

    def command(self) -> list[str]:
        return [*self.adapter.command(self.config), *self.adapter.installation.arguments]

    def offers_workers(self) -> bool:
        is_open = self.config.cores > 1 and not self.config.configuration
        return is_open and self.adapter.offers_workers()

    def use_workers(self, workers: bool) -> None:
        super().use_workers(workers)
        # One setting's cache is of no use to the other.
        self._staged = self._staged and not self.config.keep_cache

    def probe(self) -> Observation:
        files, plants = plant_everywhere(self.files)
        self.stage(files)
        self._staged = False
        raw = self.invocation().run()
        seen = self._observe(raw)
        if not self.adapter.reads_sources or raw.timed_out:
            return seen
        if seen.result_class.failed:
            return self._failure_on_the_users_lines(seen)
        diagnostics = self.diagnostics(raw)
        proof = judge(
            self.adapter, diagnostics, plants, self.project, files, expect_absent_module=True
        )
        if shortfall := self._file_shortfall(seen):
            proof.problems.insert(0, shortfall)
        proof.problems = [self.cited(problem) for problem in proof.problems]
        if self.may_skip_work and proof.reported:
            proof.skipped = proof.problems
            proof.problems = []
        self._files_proved = seen.files or 0
        return replace(seen, proof=proof)

    def _failure_on_the_users_lines(self, planted: Observation) -> Observation:
        """Planting moves every line, so the checker is asked again without the plants."""
        self.stage(self.files)
        plain = self._observe(self.invocation().run())
        if plain.result_class.failed:
            return plain
        return replace(planted, detail=f"Only on the copy with planted errors: {planted.detail}")

    def time(self, timer: Timer) -> Observation:
        return self.run(run_under_hyperfine if timer is Timer.HYPERFINE else Invocation.run)

    def run(self, instrument: Callable[[Invocation], RawRun]) -> Observation:
        """One run of the scenario through `instrument`, with its answer verified."""
        if failure := self._prepare():
            return failure
        return self._verify(instrument(self.invocation()))

    def measure_memory(self) -> Observation:
        if failure := self._prepare():
            return failure
        raw, peak = run_for_memory(self.invocation())
        return replace(self._verify(raw), peak=peak)

    def invocation(self) -> Invocation:
        return Invocation(
            self.command(),
            self.conditions.timeout,
            cwd=self.config.root,
            env=self.variables(),
            cpus=self.conditions.cpus,
        )

    def _prepare(self) -> Observation | None:
        """Put the copy in the scenario's state. Returns the failure, if filling a cache fails."""
        if not self._staged:
            self.stage(self.files)
            self._staged = True
            if self.conditions.scenario.uses_cache:
                self._edit()
                filled = self._verify(self.invocation().run())
                if filled.result_class.failed:
                    return filled
        if self.conditions.scenario is Scenario.COLD:
            self.forget()
        elif self.conditions.scenario is Scenario.EDIT:
            self._edit()
        return None

    def _edit(self) -> None:
        source, self._plant = self.next_edit()
        (self.config.root / self._plant.path).write_bytes(source)

    def diagnostics(self, raw: RawRun) -> list[Diagnostic]:
        return [
            replace(diagnostic, path=diagnostic.path.removeprefix(f"{self.config.root}/"))
            for diagnostic in self.adapter.diagnostics(raw.stdout)
        ]

    def _file_shortfall(self, seen: Observation) -> str | None:
        expected = self.project.info.files
        if self.adapter.reads_sources and (seen.files or 0) < expected:
            return f"checked {seen.files} of {expected} files"
        return None

    def _verify(self, raw: RawRun) -> Observation:
        seen = self._observe(raw)
        if seen.result_class.failed:
            return seen
        is_as_proved = self.may_skip_work and (seen.files or 0) >= self._files_proved
        if not is_as_proved and (shortfall := self._file_shortfall(seen)):
            return seen.short_of_work(shortfall)
        if self._plant and not any(map(self._plant.is_reported_by, self.diagnostics(raw))):
            return seen.short_of_work(f"missed the error planted in {self._plant.path}")
        return seen

    def _observe(self, raw: RawRun) -> Observation:
        result_class = self.adapter.classify(raw)
        diagnostics, files = self.adapter.parse(raw.stdout, raw.stderr, raw.exit_code)
        return Observation(
            result_class,
            wall_s=raw.wall_s,
            cpu_s=raw.cpu_s,
            exit_code=raw.exit_code,
            diagnostics=diagnostics,
            files=files,
            detail=self._explain(raw, result_class) if result_class.failed else None,
            pinned_cpus=raw.pinned_cpus,
        )

    def _explain(self, raw: RawRun, result_class: ResultClass) -> str:
        if result_class is ResultClass.FAILED_TIMEOUT:
            return f"Still running after {self.conditions.timeout:g} s. Raise --timeout."
        ending = f"Killed by signal {raw.signal}" if raw.signal else f"Exit code {raw.exit_code}"
        output = excerpt(self.cited(f"{raw.stderr}\n{raw.stdout}"))
        advice = self._advice(raw) if result_class is ResultClass.FAILED_ENV and raw.stdout else ""
        return f"{ending}. {output}\n{advice}".strip()

    def _advice(self, raw: RawRun) -> str:
        """A checker that stops at a file, as mypy does at a syntax error, reports on that alone."""
        reported = {diagnostic.path for diagnostic in self.diagnostics(raw)}
        paths = sorted(self.cited(path) for path in reported & self.files.keys())
        if not 0 < len(paths) <= _MOST_FILES_TO_EXCLUDE:
            return ""
        options = shlex.join(word for path in paths for word in ("--exclude", path))
        return f"To leave out what it stopped at, pass {options}"
