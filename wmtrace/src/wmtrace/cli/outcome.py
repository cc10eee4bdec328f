"""The exit code of a command that reads several inputs. 0 means that all was tested."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from wmtrace.cli.output import BAD_INPUT, EVIDENCE_FOUND, complain
from wmtrace.core.errors import InputError
from wmtrace.core.evidence import EvidenceBundle
from wmtrace.present.records import error_record, json_line

if TYPE_CHECKING:
    from wmtrace.inputs.folders import Source


class Outcome:
    """Reports each failure as it happens, and remembers it until the rest is done."""

    def __init__(self, *, as_json: bool = False, concealed: bool = False) -> None:
        """With `concealed`, concealed text counts as found."""
        self._as_json = as_json
        self._counts_concealed = concealed
        self._read = False
        self._found = False
        self._failed = False
        self._skipped_in_folder = False
        self._untestable_keys: set[str] = set()

    def add(self, bundles: Iterable[EvidenceBundle] = (), name: str = "") -> None:
        """Note an input that was read, perhaps only in part."""
        self._read = True
        for bundle in bundles:
            self._found |= bundle.found
            is_concealing = bundle.result.get("counts", {}).get("concealed", 0) > 0
            self._found |= self._counts_concealed and is_concealing
            for part in bundle.result.get("unread", ()):
                self.add_unread(part["place"], part["reason"], name)
            if bundle.key_untestable and bundle.detector["key_id"] not in self._untestable_keys:
                key_id = bundle.detector["key_id"]
                self._untestable_keys.add(key_id)
                complain(f'key "{key_id}" could not be tested: {bundle.verdict["reason"]}')

    def add_unread(self, place: str, reason: str, name: str) -> None:
        self._failed = True
        complain(f"{name}{': ' * bool(name)}not read: {place}, as {reason}.")

    def add_failure(self, source: "Source", error: InputError, *, skipped: bool) -> None:
        if skipped:
            self._skipped_in_folder |= not source.named
            complain(f"{source.name}: skipped, as {str(error).partition('. ')[0]}.")
            return
        self._failed = True
        complain(f"{source.name}: {error}")
        if self._as_json:
            print(json_line(error_record(source.name, str(error))), flush=True)

    def exit_code(self, *, check: bool = False) -> int:
        if self._failed or self._untestable_keys:
            return BAD_INPUT
        if self._skipped_in_folder and not self._read:
            complain("every file was skipped, so nothing was tested. Check the path.")
            return BAD_INPUT
        return EVIDENCE_FOUND if check and self._found else 0
