"""Peak memory of a process tree."""
