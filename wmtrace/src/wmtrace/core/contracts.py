"""Checks that, unlike `assert`, survive `python -OO`."""


def require(condition: object, message: str) -> None:
    """Check a precondition. A failure is the caller's fault."""
    if not condition:
        raise ValueError(message)


def ensure(condition: object, message: str) -> None:
    """Check an invariant. A failure is a bug in WMTrace."""
    if not condition:
        raise AssertionError(message)
