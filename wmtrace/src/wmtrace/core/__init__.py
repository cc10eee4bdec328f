"""Evidence, statistics and contracts: what every other layer builds on."""
