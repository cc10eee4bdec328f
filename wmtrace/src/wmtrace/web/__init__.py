"""The web app and detection service."""

from wmtrace.core.extras import require_extra

require_extra("web")
