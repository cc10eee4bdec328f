"""Adding to evidence about a text what only its document knows."""

from dataclasses import replace
from typing import TYPE_CHECKING

from wmtrace.core.evidence import EvidenceBundle

if TYPE_CHECKING:
    from wmtrace.inputs.documents import Document


def with_places(bundle: EvidenceBundle, document: "Document") -> EvidenceBundle:
    """The bundle with a `place` for each finding and span, and the limits of the format."""
    result = dict(bundle.result)
    for name in result.keys() & {"findings", "spans"}:
        places = document.places([each["start"] for each in result[name]])
        result[name] = [{**each, "place": places[each["start"]]} for each in result[name]]
    limits = [*bundle.scope["does_not_support"], *document.limits]
    return replace(bundle, result=result, scope={**bundle.scope, "does_not_support": limits})
