"""A mailbox in one file: each message in turn."""

import re

from wmtrace.core import progress
from wmtrace.inputs.documents.extract import Extract, File
from wmtrace.inputs.documents.registry import MAIL, include_file

# Not every program escapes "From " in a body, so a header must follow it.
_SEPARATOR = re.compile(rb"^From [^\n]*\n(?=[!-9;-~]{1,99}:)", re.MULTILINE)
_ESCAPED = re.compile(rb"^>(>*From )", re.MULTILINE)


def read(file: File) -> Extract:
    found = Extract()
    messages = [each for each in _SEPARATOR.split(file.mail_bytes()) if each.strip()]
    for number, message in enumerate(messages, 1):
        progress.report("Reading messages", number - 1, len(messages))
        enclosed = file.enclosed(_ESCAPED.sub(rb"\1", message), "")
        include_file(found, f"message {number}", enclosed, kind=MAIL)
    return found
