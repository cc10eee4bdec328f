"""Hot integer loops, compiled by Numba on first use. Import them only where they run."""
