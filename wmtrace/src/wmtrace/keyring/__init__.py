"""The keyring: a TOML file with one table for each key."""

from wmtrace.keyring.creating import new_key
from wmtrace.keyring.importing import import_key
from wmtrace.keyring.loading import Keyring, demo_keyring, load_keyring, marking_secret

__all__ = ["Keyring", "demo_keyring", "import_key", "load_keyring", "marking_secret", "new_key"]
