"""The daily loop: edit, see the error, see what it broke in another file, jump to a definition."""

from collections.abc import Callable, Generator
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import cached_property

from typebench.contracts.errors import TypebenchError
from typebench.contracts.taxonomy import ResultClass, Route, Timer
from typebench.engine.memory.peak import TreeSampler
from typebench.engine.proof.interface import InterfaceEdit, choose_files, plant_interface
from typebench.engine.trials.base import Observation, Trial
from typebench.engine.trials.command import CommandTrial
from typebench.engine.trials.routes import Session, SessionFailed, sessions_for

EDITS_BEFORE_MEMORY = 100


class LoopTrial(Trial):
    """Each run is a new session, on whichever of the checker's routes proved fastest."""

    _route: Route | None = None

    def command(self) -> list[str]:
        """That of the chosen route, and until then that of the first to be tried."""
        if self.project.own_layout:
            raise TypebenchError("The daily loop runs stock settings. Leave out --as-configured.")
        return self._session().command()

    def probe(self) -> Observation:
        """A session shows two files, so the command line vouches for the rest of the project."""
        whole = CommandTrial(self.adapter, self.project, self.conditions, self.scratch).probe()
        if not whole.proof or whole.proof.problems or whole.proof.broken_environment:
            return whole
        return replace(self._observe(lambda: whole), proof=whole.proof)

    def time(self, timer: Timer) -> Observation:
        return self._observe(self._time_each_step)

    def measure_memory(self) -> Observation:
        return self._observe(self._memory_after_many_edits)

    @cached_property
    def _files(self) -> tuple[str, str | None]:
        return choose_files(self.project.files)

    def _next_edit(self) -> InterfaceEdit:
        self._revision += 1
        return plant_interface(
            self.project.files, *self._files, self._revision, annotated=self.may_skip_work
        )

    def _session(self) -> Session:
        return next(s for s in sessions_for(self) if self._route in (None, s.route))

    def _observe(self, run: Callable[[], Observation]) -> Observation:
        try:
            # A route that fails is the checker's failure, and no reason to try a slower one.
            self._route = self._route or min(sessions_for(self), key=self._try_route).route
            return replace(run(), route=self._route)
        except SessionFailed as failure:
            return failure.observation

    @contextmanager
    def _editing(self, session: Session) -> Generator[InterfaceEdit]:
        """The session, with the edited file open and checked. Yields what that file now holds."""
        edit = self._next_edit()
        self.stage(self.project.files | edit.files)
        with closing(session):
            session.start()
            session.open(edit.path, edit.source, edit.plant)
            yield edit

    def _time_edit(self, session: Session) -> tuple[float, InterfaceEdit]:
        edit = self._next_edit()
        session.settle()
        return session.edit(edit.path, edit.source, edit.plant), edit

    def _try_route(self, session: Session) -> float:
        with self._editing(session):
            return self._time_edit(session)[0]

    def _time_each_step(self) -> Observation:
        session = self._session()
        with self._editing(session):
            wall_s, edit = self._time_edit(session)
            seen = Observation(ResultClass.DIAGNOSTICS, wall_s, pinned_cpus=session.pinned_cpus)
            if edit.importer is None:
                return seen
            session.open(edit.importer.plant.path, edit.importer.source, edit.importer.plant)
            edit = self._next_edit()
            assert edit.importer
            session.settle()
            seen = replace(
                seen, importer_s=session.edit(edit.path, edit.source, edit.importer.plant)
            )
            session.settle()
            if (answer := session.definition(edit.importer.use)) is None:
                return seen
        definition_s, places = answer
        right = f"{edit.path}:{edit.definition_line}"
        given = [f"{place.path}:{place.line}" for place in places]
        if right not in given:
            return seen.short_of_work(
                f"Go-to-definition led to {', '.join(given) or 'nothing'}, and not to {right}."
            )
        return replace(seen, definition_s=definition_s)

    def _memory_after_many_edits(self) -> Observation:
        session = self._session()
        if session.route is Route.COMMAND:
            # Nothing stays in memory.
            return Observation(ResultClass.DIAGNOSTICS)
        sampler = TreeSampler(with_root=True)
        with self._editing(session):
            for _ in range(EDITS_BEFORE_MEMORY):
                edit = self._next_edit()
                session.edit(edit.path, edit.source, edit.plant)
            session.settle()
            assert session.resident
            sampler(session.resident.pid)
        return Observation(ResultClass.DIAGNOSTICS, peak=sampler.peak())
