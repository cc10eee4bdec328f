"""Results as terminal tables, Markdown and CSV."""
