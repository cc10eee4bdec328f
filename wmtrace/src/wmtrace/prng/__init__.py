"""The random number generators and hashes that engines build their watermarks on."""
