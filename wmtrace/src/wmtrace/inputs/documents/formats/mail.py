"""Saved e-mail and .mht pages: every text part, the attachments, and the visible headers."""

import re
from contextlib import suppress
from dataclasses import replace
from email import message_from_bytes, policy
from email.errors import MessageError
from email.message import Message
from typing import cast

from wmtrace.core.errors import InputError
from wmtrace.inputs.documents.concealment import addresses_a_model
from wmtrace.inputs.documents.document import Unread
from wmtrace.inputs.documents.extract import Extract, File
from wmtrace.inputs.documents.registry import (
    HTML,
    MAIL,
    MBOX,
    TEXT,
    extract,
    format_of,
    include_file,
)

MOST_PARTS = 1000
_LONGEST_HEADER = 2**16
_SHOWN_HEADERS = ("From", "To", "Cc", "Bcc", "Reply-To", "Comments", "Keywords")
_TRANSFER = "Content-Transfer-Encoding"
_PADDED_SOFT_BREAK = re.compile(r"=[ \t]+(?=\r?\n)")  # RFC 2045 has readers drop the padding.
_SEALED = ("application/pkcs7-mime", "application/x-pkcs7-mime")
_SIGNATURES = ("pkcs7-signature", "x-pkcs7-signature", "pgp-signature", "pgp-keys")
_CODE = ("css", "javascript", "x-javascript")
_INLINE_ENCRYPTION = b"-----BEGIN PGP MESSAGE-----"
_MEDIA = ("image", "audio", "video", "font")


def read(file: File) -> Extract:
    # The older policy leaves headers unparsed. The newer takes quadratic time over long ones.
    message = message_from_bytes(file.mail_bytes())
    if not message.keys():
        raise InputError("this is not an e-mail: it has no headers. Save it as a .txt file.")
    parts = list(message.walk())
    if len(parts) > MOST_PARTS:
        raise InputError(f"this e-mail has over {MOST_PARTS:,} parts. Save the ones to examine.")
    sheets = (_content(part) for part in parts if part.get_content_type() == "text/css")
    reader = _Reader(file, tuple(sheet.decode(errors="replace") for sheet in sheets))
    reader.part(message, in_body=True)
    if reader.is_encrypted and not reader.found.length:
        raise InputError("this e-mail is encrypted. Save it again once it is decrypted.")
    for part in parts:
        _read_headers(part, "" if part is message else "enclosed ", reader.found)
    return reader.found


class _Reader:
    def __init__(self, file: File, stylesheets: tuple[str, ...]) -> None:
        self._file = file
        self._stylesheets = stylesheets
        self._attachments = 0
        self.found = Extract()
        self.is_encrypted = False

    def part(self, part: Message, *, in_body: bool) -> None:
        content_type = part.get_content_type()
        in_body = in_body and part.get_content_disposition() != "attachment"
        content = _content(part)
        if content_type in _SEALED and (signed := _signed_content(content)):
            enclosed = self._file.enclosed(signed, "")
            self.found.include("", extract(enclosed, MAIL), in_body=in_body)
        elif content_type in (*_SEALED, "multipart/encrypted") or _is_armoured(content):
            self.is_encrypted = True
            self.found.unread.append(Unread("a part of the e-mail", "it is encrypted"))
        elif part.is_multipart():
            self._multipart(part, in_body)
        elif part.get_content_subtype() in _CODE:
            self.found.add_technical("a style sheet or script", content.decode(errors="replace"))
        elif content and part.get_content_subtype() not in _SIGNATURES:
            self._leaf(part, content, in_body)

    def _multipart(self, part: Message, in_body: bool) -> None:
        children = cast("list[Message]", part.get_payload())
        # A mail program shows the last alternative that it can.
        showable = (each for each in children if each.get_content_subtype() != "calendar")
        shown = [*showable][-1:] if part.get_content_subtype() == "alternative" else children
        for child in children:
            self.part(child, in_body=in_body and any(child is each for each in shown))
        for text in (part.preamble, part.epilogue):
            raw = (text or "").encode(errors="surrogateescape")
            self.found.add_technical("between the parts", raw.decode(errors="replace"))

    def _leaf(self, part: Message, content: bytes, in_body: bool) -> None:
        name = part.get_filename()
        name = name and _header_text(name)
        enclosed = replace(
            self._file.enclosed(content, name or ""),
            declared_encoding=part.get_content_charset(),
            stylesheets=self._stylesheets,
            in_mail=True,
        )
        is_html = part.get_content_type() == "text/html"
        if name is None and part.get_content_maintype() in ("text", "multipart"):
            if is_html:
                include_file(self.found, "HTML body", enclosed, kind=HTML, in_body=in_body)
            else:
                self._plain_body(part, enclosed, in_body)
            return
        self._attachments += 1
        place = f"attachment {self._attachments}"
        self.found.add_technical(f"name of {place}", name or "")
        kind = format_of(content, name or "")
        if kind is TEXT and part.get_content_maintype() in _MEDIA and b"\0" in content:
            reason = "it is a picture, a recording or a font"
            self.found.limits.append(f"{place.capitalize()} was not examined: {reason}.")
            return
        # A forwarded message often has a made-up name, such as ATT00001.bin.
        if kind is TEXT and (by_content := format_of(content, "")) in (MAIL, MBOX):
            kind = by_content
        kind = HTML if is_html and kind is TEXT else kind
        include_file(self.found, place, enclosed, kind=kind, in_body=False)

    def _plain_body(self, part: Message, file: File, in_body: bool) -> None:
        try:
            text = file.text()
        except InputError as error:
            self.found.add_unread("body", error)
            return
        if str(part.get_param("format", "")).lower() == "flowed":
            text = _unflowed(text, str(part.get_param("delsp", "")).lower() == "yes")
        if not in_body and addresses_a_model(text):
            self.found.add_aside("body", text)
        else:
            self.found.add("body", text, in_body=in_body)


def _content(part: Message) -> bytes:
    # The library knows no encoding whose name has a space after it.
    if transfer := part.get(_TRANSFER):
        part.replace_header(_TRANSFER, f"{transfer}".strip())
    is_quoted = str(part.get(_TRANSFER)).lower() == "quoted-printable" and not part.is_multipart()
    if is_quoted and _PADDED_SOFT_BREAK.search(encoded := str(part.get_payload())):
        part.set_payload(_PADDED_SOFT_BREAK.sub("=", encoded))
    content = part.get_payload(decode=True)
    return content if isinstance(content, bytes) else b""


def _is_armoured(content: bytes) -> bool:
    return content[:200].lstrip().startswith(_INLINE_ENCRYPTION)


def _signed_content(envelope: bytes) -> bytes | None:
    """The message inside S/MIME's opaque signature, which is not verified."""
    from asn1crypto.cms import ContentInfo

    try:
        information = ContentInfo.load(envelope)
        if information["content_type"].native == "signed_data":
            return information["content"]["encap_content_info"]["content"].native
    except (ValueError, TypeError, KeyError):
        pass
    return None


def _unflowed(text: str, deletes_spaces: bool) -> str:
    """Join the lines that were broken only for transport (RFC 3676)."""
    pieces: list[str] = []
    open_quote: str | None = None
    for quote, content in re.findall(r"(?m)^(>*) ?(.*?)\r?$", text.removesuffix("\n")):
        if quote != open_quote:
            pieces.append("\n" * (open_quote is not None) + (f"{quote} " if quote else ""))
        flows = content.endswith(" ") and content != "-- "
        open_quote = quote if flows else None
        pieces.append(content[: len(content) - deletes_spaces] if flows else f"{content}\n")
    return "".join(pieces)


def _read_headers(part: Message, prefix: str, found: Extract) -> None:
    for field, raw in part.raw_items():
        name = field.title()
        place = f"{prefix}{name} header"
        if name != "Subject" and name not in _SHOWN_HEADERS and raw.isascii() and "=?" not in raw:
            continue
        if len(raw) > _LONGEST_HEADER:
            found.unread.append(Unread(place, "it is too long"))
        elif name == "Subject":
            found.add(place, _header_text(raw), in_body=False)
        else:
            found.add_technical(place, _header_text(raw))


def _header_text(raw: str) -> str:
    with suppress(MessageError, ValueError, IndexError):
        raw = str(policy.default.header_fetch_parse("Subject", raw))
    return raw.encode(errors="replace").decode()
