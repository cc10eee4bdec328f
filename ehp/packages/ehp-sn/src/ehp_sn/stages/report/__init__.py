"""Reports: one HTML file of results that already exist."""
