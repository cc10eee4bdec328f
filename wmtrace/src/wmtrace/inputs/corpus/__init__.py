"""Many texts: folders, JSON Lines, CSV and Parquet, read one row at a time."""

from wmtrace.inputs.corpus.rows import Row, corpus_files, count_rows, read_rows

__all__ = ["Row", "corpus_files", "count_rows", "read_rows"]
