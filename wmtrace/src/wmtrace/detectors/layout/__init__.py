"""Guessing a text as the model wrote it, before mail, word processors and PDF laid it out.

The guesses look at the text alone and never at a key, so a wrong one costs power, not validity.
Each function gives back its argument if it finds nothing to undo.
"""

from wmtrace.detectors.layout.lines import rejoin_lines
from wmtrace.detectors.layout.markdown import restore_markdown
from wmtrace.detectors.layout.typography import plain_letters, straighten_quotes

__all__ = ["plain_letters", "rejoin_lines", "restore_markdown", "straighten_quotes"]
