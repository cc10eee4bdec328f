"""Errors that a user can act on. Each has a stable category and an exit code."""

EXIT_CODES = {
    "internal": 1,
    "usage": 2,
    "unknown_reference": 2,
    "ambiguous_reference": 2,
    "duplicate_reference": 3,
    "parse_error": 3,
    "unknown_field": 3,
    "malformed_path": 3,
    "type_mismatch": 3,
    "invalid_value": 3,
    "duplicate_explicit_input": 3,
    "resource_unbound": 3,
    "input_missing": 4,
    "contract_violation": 5,
    "invalid_artifact": 5,
    "incompatible_input": 5,
    "execution_failed": 6,
    "commit_failed": 7,
    "destination_conflict": 8,
    "interrupted": 130,
}


class EhpError(Exception):
    """`code` is a key of `EXIT_CODES`. The message names the cause and the remedy."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message
        self.exit_code = EXIT_CODES[code]

    def __str__(self) -> str:
        return self.message


def require(condition: object, message: str, code: str = "contract_violation") -> None:
    if not condition:
        raise EhpError(code, message)
