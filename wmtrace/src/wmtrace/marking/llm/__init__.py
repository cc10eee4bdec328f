"""What needs PyTorch and transformers."""

from wmtrace.core.extras import require_extra

require_extra("generate")
