"""The page that describes the API, drawn from its OpenAPI specification."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from markupsafe import Markup, escape

from wmtrace.web.requests import REFUSED_IN_PUBLIC
from wmtrace.web.settings import Settings

Schema = dict[str, Any]


class FieldRow(NamedTuple):
    name: str
    type: str
    required: bool
    description: str


class Endpoint(NamedTuple):
    method: str
    path: str
    description: str
    request_type: str
    request_fields: list[FieldRow]
    answer_description: str
    answer_fields: list[FieldRow]
    example: str


def introduction(settings: Settings) -> str:
    sentences = [
        f"A request may be {settings.max_body_bytes // 2**20} MiB, and one address may make "
        f"{settings.rate:,} a minute. Submitted text is neither stored nor logged. An error is "
        '`{"error": {"code": "invalid_input", "message": "…"}}`. Example answers are shortened.'
    ]
    if settings.token:
        sentences.append("POST requests need the header `Authorization: Bearer TOKEN`.")
    if settings.public:
        sentences.append("This server is public: it gives only verdicts and their scope.")
    return " ".join(sentences)


def remove_refused_fields(specification: Schema) -> None:
    for schema in specification["components"]["schemas"].values():
        for name in REFUSED_IN_PUBLIC:
            schema.get("properties", {}).pop(name, None)


def endpoints(specification: Schema) -> Iterator[Endpoint]:
    def resolved(content: Schema) -> Schema:
        reference = next(iter(content.values()), {}).get("schema", {}).get("$ref", "")
        return specification["components"]["schemas"].get(reference.rpartition("/")[2], {})

    for path, methods in specification["paths"].items():
        for method, operation in methods.items():
            request = operation.get("requestBody", {}).get("content", {})
            success = operation["responses"]["200"]
            answer = resolved(success["content"])
            yield Endpoint(
                method=method.upper(),
                path=path,
                description=operation["description"],
                request_type=next(iter(request), ""),
                request_fields=sorted(_fields(resolved(request)), key=lambda row: not row.required),
                answer_description="" if answer else success["description"],
                answer_fields=_fields(answer),
                example=_shown(answer["examples"][0]) if answer else "",
            )


def with_code(markdown: str) -> Markup:
    """OpenAPI's descriptions are Markdown, of which ours use only code spans."""
    return Markup(re.sub("`([^`]+)`", r"<code>\1</code>", str(escape(markdown))))


def _fields(schema: Schema) -> list[FieldRow]:
    required = schema.get("required", ())
    return [
        FieldRow(name, _type(field), name in required, field["description"])
        for name, field in schema.get("properties", {}).items()
    ]


def _type(field: Schema) -> str:
    if "anyOf" in field:
        return " or ".join(map(_type, field["anyOf"]))
    if "contentMediaType" in field or field.get("format") == "binary":
        return "file"
    if "items" in field:
        return f"array of {_type(field['items'])}s"
    return field.get("type", "object")


def _shown(example: Schema) -> str:
    return json.dumps(example, indent=2).replace("\\u2026", "…")
