"""How a server is exposed, and its limits."""

import ipaddress
from dataclasses import dataclass, field

from wmtrace.analysis import check_alpha
from wmtrace.core.errors import InputError
from wmtrace.core.evidence import DEFAULT_ALPHA
from wmtrace.keyring import Keyring

SHORTEST_TOKEN = 16


@dataclass(frozen=True)
class Settings:
    keyring: Keyring | None = None
    alpha: float = DEFAULT_ALPHA
    host: str = "127.0.0.1"
    token: str | None = field(default=None, repr=False)
    public: bool = False
    allowed_hosts: tuple[str, ...] = ()
    """Names that clients use for this server, besides loopback's."""
    requests_per_minute: int | None = None

    def __post_init__(self) -> None:
        check_alpha(self.alpha)
        if self.token is not None and not (
            len(self.token) >= SHORTEST_TOKEN and self.token.isascii()
        ):
            raise InputError(
                f"the token is too weak. Use {SHORTEST_TOKEN} or more random ASCII characters."
            )
        reachable = not is_loopback(self.host) or not all(map(is_loopback, self.allowed_hosts))
        if reachable and not (self.token or self.public):
            raise InputError(
                "a server that other machines can reach needs a token. Set WMTRACE_TOKEN to a "
                "long random string, or pass --public to offer verdicts alone to everyone."
            )
        if self.requests_per_minute is not None and self.requests_per_minute < 1:
            raise InputError("the rate limit must be at least 1 request a minute.")

    @property
    def marking_keys(self) -> list[str]:
        """The ids of the zero-width keys."""
        return list(self.keyring.secrets()) if self.keyring else []

    @property
    def max_body_bytes(self) -> int:
        return 2**20 if self.public else 32 * 2**20

    @property
    def too_large(self) -> str:
        return (
            f"The request is over the limit of {self.max_body_bytes // 2**20} MiB. "
            "Split the text, or use the wmtrace command."
        )

    @property
    def max_characters(self) -> int:
        """A small compressed upload can hold far more text than its size."""
        return self.max_body_bytes

    @property
    def rate(self) -> int:
        """Requests a minute from one address."""
        return self.requests_per_minute or (30 if self.public else 120_000)

    def accepts_host(self, name: str) -> bool:
        """A foreign name may be DNS rebinding. That gains nothing where a token is needed or
        everyone is welcome, so such servers check names only if some are listed."""
        if (self.token or self.public) and not self.allowed_hosts and not is_loopback(self.host):
            return True
        return is_loopback(name) or name in map(str.lower, self.allowed_hosts)


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"
