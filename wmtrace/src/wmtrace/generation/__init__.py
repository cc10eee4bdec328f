"""Marking the text that a model generates."""

from wmtrace.core.extras import require_extra

require_extra("generate")
