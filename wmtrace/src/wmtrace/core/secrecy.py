"""Keeping keyrings, and the secrets that a document quotes, out of everything that is shown."""

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from wmtrace.core.evidence import EvidenceBundle

Secret = int | str | tuple[int, ...]

MAX_KEYRING_BYTES = 16 * 2**20
SECRET_FIELDS = ("key", "key_b", "keys", "hash_key", "hashing_key", "secret_key", "secret_key_b")

_MASK = "█"
# A shorter secret occurs in texts by chance, and masking it there would give it away.
_DISTINCTIVE_LENGTH = 8
# What TOML, line wrapping and zero-width marks put between the characters of a secret.
_GAP = r"[\s_\u00ad\u200b-\u200f\u2060-\u2064\ufeff]*+"
_ASSIGNMENT = rf"""(?<![a-z])(?:{"|".join(SECRET_FIELDS)})\\?["']?\s*+[:=]\s*+"""

_KEYRING_OPENING = re.compile(r"""(?:\s*+#[^\r\n]*+)*+\s*+(?:version\s*=|\[?\s*["']?keys\b)""")
_KEY_TABLE = re.compile(r"""keys["']?(?:\s*+[\]=]|\s++\.|\.(?![\r\n])|\.\s++["'\w-]++\s*+\])""")
_DIALECT_FIELD = re.compile(r"""dialect["']?\s*+=""")
_SECRET_FIELD = re.compile(rf"{_ASSIGNMENT}(?P<secret>\[[^\[\]]*+\]|[^\r\n]++)")
# lm-watermarking's seeding_scheme ends with the secret.
_SCHEME_SECRET = re.compile(r"ff-\w++-\d++-\w++-(?P<secret>\d++)")


def is_keyring(text: str) -> bool:
    """By content, so that renamed, outdated and mistyped copies count too."""
    return bool(_KEYRING_OPENING.match(text)) and _holds_key_table(text)


class SecretMask:
    """Blacks out the given secrets, and those of any keyring that a text quotes."""

    def __init__(self, secrets: Iterable[Secret] = ()) -> None:
        self._patterns = [
            re.compile(pattern, re.IGNORECASE)
            for secret in secrets
            for pattern in _patterns(secret)
        ]

    def __repr__(self) -> str:
        return "SecretMask()"

    def text(self, text: str) -> str:
        """The result has the same length, so offsets into `text` still hold."""
        if _holds_key_table(text):
            text = _SECRET_FIELD.sub(_black_out, text)
            text = _SCHEME_SECRET.sub(_black_out, text)
        for pattern in self._patterns:
            text = pattern.sub(_black_out, text)
        return text

    def findings(self, bundle: EvidenceBundle) -> EvidenceBundle:
        """The inspector's bundle, whose payloads and descriptions quote the text."""
        if not bundle.result["findings"]:
            return bundle
        findings = [self.finding(each) for each in bundle.result["findings"]]
        return replace(bundle, result={**bundle.result, "findings": findings})

    def finding(self, finding: Any) -> Any:
        payload = finding["payload"] and self.text(finding["payload"])
        return {**finding, "payload": payload, "description": self.text(finding["description"])}


def _holds_key_table(text: str) -> bool:
    return bool(_DIALECT_FIELD.search(text) and _KEY_TABLE.search(text))


def _patterns(secret: Secret) -> list[str]:
    if isinstance(secret, tuple):
        whole = r"L?[\s,]++".join(map(str, secret))
        parts = [str(part) for part in secret if len(str(part)) >= _DISTINCTIVE_LENGTH]
        listed = rf"(?P<secret>{whole})" if len(secret) > 2 else _where_named(whole)
        return [listed, *([rf"(?P<secret>{'|'.join(parts)})"] if parts else [])]
    spellings = [secret.removeprefix("0x")] if isinstance(secret, str) else [str(secret)]
    if isinstance(secret, int) and len(f"{secret:x}") >= _DISTINCTIVE_LENGTH:
        spellings.append(f"{secret:x}")
    return [
        rf"(?P<secret>{_GAP.join(map(re.escape, spelling))})"
        if len(spelling) >= _DISTINCTIVE_LENGTH
        else _where_named(re.escape(spelling))
        for spelling in spellings
    ]


def _where_named(pattern: str) -> str:
    return rf"""{_ASSIGNMENT}[\\"'\[\s]*+(?:0x)?(?P<secret>{pattern})(?!\w)"""


def _black_out(match: re.Match[str]) -> str:
    kept = match.string[match.start() : match.start("secret")]
    return kept + re.sub(r"\S", _MASK, match["secret"])
