"""Saved e-mail: every text part, the attachments that can be read, and the visible headers."""

from email import message_from_bytes, policy
from email.errors import MessageError
from email.message import Message

from wmtrace.core.errors import InputError
from wmtrace.inputs.documents.extract import Extract, File
from wmtrace.inputs.documents.registry import HTML, TEXT, extract, format_of

MOST_PARTS = 1000
_LONGEST_HEADER = 2**16
_SHOWN_HEADERS = ("Subject", "From", "To", "Cc")
_ENCRYPTED = ("multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime")
_INLINE_ENCRYPTION = b"-----BEGIN PGP MESSAGE-----"


def read(file: File) -> Extract:
    # The older policy leaves headers unparsed. The newer takes quadratic time over long ones.
    message = message_from_bytes(file.data.removeprefix(b"\xef\xbb\xbf"))
    if not message.keys():
        raise InputError("this is not an e-mail: it has no headers. Save it as a .txt file.")
    parts = list(message.walk())
    if len(parts) > MOST_PARTS:
        raise InputError(f"this e-mail has over {MOST_PARTS:,} parts. Save the ones to examine.")
    found, headers = Extract(), Extract()
    attachments = 0
    for part in parts:
        _read_headers(part, "" if part is message else "enclosed ", headers)
        body = part.get_payload(decode=True)
        content_type = part.get_content_type()
        if content_type in _ENCRYPTED or (
            isinstance(body, bytes) and body.lstrip().startswith(_INLINE_ENCRYPTION)
        ):
            raise InputError("this e-mail is encrypted. Save it again once it is decrypted.")
        if not isinstance(body, bytes) or not body:
            continue
        name = part.get_filename()
        enclosed = File(body, name or "", part.get_content_charset())
        kind = HTML if content_type == "text/html" else TEXT
        if name is None and part.get_content_maintype() in ("text", "multipart"):
            place = "HTML body" if kind is HTML else "body"
            found.include(place, _spaced(extract(enclosed, kind)))
            continue
        attachments += 1
        place = f"attachment {attachments}"
        if (by_name := format_of(body, name or "")).name not in ("text", "eml"):
            kind = by_name
        try:
            found.include(place, _spaced(extract(enclosed, kind)))
        except InputError as error:
            reason = str(error).partition(". ")[0]
            found.limits.append(f"Attachment {attachments} was not examined: {reason}.")
    found.parts += headers.parts
    found.limits += headers.limits
    return found


def _spaced(found: Extract) -> Extract:
    if found.parts:
        found.add(found.parts[-1][0], "")
    return found


def _read_headers(part: Message, prefix: str, found: Extract) -> None:
    for name, raw in part.raw_items():
        if name.title() not in _SHOWN_HEADERS:
            continue
        if len(raw) > _LONGEST_HEADER:
            found.limits.append(f"The {name.title()} header is too long and was not examined.")
            continue
        try:
            value = str(policy.default.header_fetch_parse("Subject", raw))
        except (MessageError, ValueError, IndexError):
            value = raw
        add = found.add if name.title() == "Subject" else found.add_aside
        add(f"{prefix}{name.title()} header", value)
