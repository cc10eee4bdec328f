"""Failures that a user can mend. Each message names the cause and the remedy."""


class WMTraceError(ValueError):
    """Base class. The command line prints these without a traceback."""


class InputError(WMTraceError):
    """A text, file or setting cannot be used."""


class KeyringError(WMTraceError):
    """A keyring cannot be read or changed."""


class UntestableError(WMTraceError):
    """A key cannot be tested here. Analysis turns this into an abstention."""
