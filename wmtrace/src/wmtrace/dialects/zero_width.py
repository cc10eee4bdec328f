"""The secret that authenticates WMTrace's own zero-width mark."""

from random import Random
from typing import Annotated, Any, ClassVar

from pydantic import Field

from wmtrace.dialects.base import KeySpec


class ZeroWidthKey(KeySpec):
    dialect: ClassVar[str] = "zero-width"

    key: Annotated[str, Field(min_length=1)]

    @classmethod
    def fresh_secret(cls, random: Random) -> dict[str, Any]:
        return {"key": random.randbytes(32).hex()}

    @property
    def published(self) -> bool:
        return False

    @property
    def secret(self) -> bytes:
        return self.key.encode()
