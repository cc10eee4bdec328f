"""Training runs: planning one, carrying it out, and reading a finished one."""
