"""What several inputs showed together."""

from collections import Counter
from collections.abc import Sequence

from wmtrace.core.evidence import EvidenceBundle, Namespace
from wmtrace.present.findings import of_class
from wmtrace.present.text import counted
from wmtrace.present.verdict import Verdict


class Overview:
    def __init__(self, alpha: float) -> None:
        self._alpha = alpha
        self._counts: Counter[str] = Counter()
        # Those that inputs share, each once and in order.
        self.key_caveats: dict[str, None] = {}
        self.scope: dict[str, None] = {}

    def add(self, bundles: Sequence[EvidenceBundle], verdict: Verdict) -> None:
        found = {bundle.namespace for bundle in bundles if bundle.found}
        self._counts["read"] += 1
        self._counts["matching"] += Namespace.WATERMARK in found
        self._counts["hiding"] += Namespace.UNICODE in found
        self._counts["concealing"] += any(of_class(bundle, "concealed") for bundle in bundles)
        self._counts["partly read"] += any(bundle.result.get("unread") for bundle in bundles)
        self.key_caveats |= dict.fromkeys(verdict.key_caveats)
        self.scope |= dict.fromkeys(verdict.scope)

    def add_failure(self) -> None:
        self._counts["unread"] += 1

    @property
    def statements(self) -> list[str]:
        counts = self._counts
        inputs = counted(counts["read"], "input", "inputs")
        matching = counted(counts["matching"], "matches", "match")
        hiding = counted(counts["hiding"], "carries", "carry")
        sentences = [f"Of {inputs}, {matching} a key and {hiding} hidden data."]
        if concealing := counts["concealing"]:
            sentences.append(f"{counted(concealing, 'has', 'have')} concealed text.")
        if partly := counts["partly read"]:
            sentences.append(f"{counted(partly, 'was', 'were')} read only in part.")
        if unread := counts["unread"]:
            sentences.append(f"{counted(unread, 'more was', 'more were')} not analysed.")
        if counts["matching"]:
            chance = self._alpha * counts["read"]
            sentences.append(f"Chance alone would give up to {chance:.2g} matches on average.")
        return sentences
