"""Marks hidden in characters: finding, decoding, removing and making them."""

from wmtrace.characters.cleaning import Cleaned as Cleaned
from wmtrace.characters.cleaning import clean as clean
from wmtrace.characters.cleaning import clean_with_report as clean_with_report
from wmtrace.characters.embedding import embed as embed
from wmtrace.characters.inspection import inspect as inspect
from wmtrace.characters.normalizing import undisguise as undisguise
