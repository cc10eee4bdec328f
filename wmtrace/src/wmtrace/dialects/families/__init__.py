"""The kinds of watermark, each with its null and its marking rule, and what dialects share."""
