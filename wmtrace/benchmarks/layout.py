"""How much of a marked answer's evidence is left after mail, Word, PDF and a chat window.

    python benchmarks/layout.py

The office files are written by LibreOffice, so this needs
`apt-get install libreoffice-writer hyphen-en-us fonts-liberation`.
"""

import math
import re
import subprocess
import tempfile
import textwrap
from collections.abc import Callable, Sequence
from email.message import EmailMessage
from functools import partial
from pathlib import Path
from xml.sax.saxutils import escape

import wmtrace
from answers import answers

Route = Callable[[Sequence[str], Path], list[Path]]

FLAT_ODT = """<?xml version="1.0" encoding="UTF-8"?>
<office:document xmlns:office="urn:oasis:names:tc:opendocument:xmlns:office:1.0"
 xmlns:style="urn:oasis:names:tc:opendocument:xmlns:style:1.0"
 xmlns:text="urn:oasis:names:tc:opendocument:xmlns:text:1.0"
 xmlns:fo="urn:oasis:names:tc:opendocument:xmlns:xsl-fo-compatible:1.0"
 office:version="1.3" office:mimetype="application/vnd.oasis.opendocument.text">
<office:automatic-styles>
<style:style style:name="P" style:family="paragraph">
<style:paragraph-properties fo:margin-bottom="2mm" fo:text-align="{align}"/>
<style:text-properties fo:font-family="Liberation Serif" fo:font-size="11pt" fo:language="en"
 fo:country="US" fo:hyphenate="{hyphenate}"/></style:style>
<style:style style:name="S" style:family="section"><style:section-properties>
<style:columns fo:column-count="{columns}" fo:column-gap="8mm"/>
</style:section-properties></style:style>
</office:automatic-styles>
<office:body><office:text><text:section text:style-name="S" text:name="Body">{paragraphs}
</text:section></office:text></office:body></office:document>"""


def wrapped(text: str, width: int, line_end: str = "\n") -> str:
    fold = partial(textwrap.wrap, width=width, break_on_hyphens=False)
    return "\n".join(line_end.join(fold(line)) for line in text.split("\n"))


def curled(text: str) -> str:
    text = re.sub(r'(?<![^\s(\[])"', "\u201c", text).replace('"', "\u201d")
    return re.sub(r"(?<![^\s(\[])'", "\u2018", text).replace("'", "\u2019")


def mail(body: str, **parameters: str) -> bytes:
    message = EmailMessage()
    message["From"] = "a@example.org"
    message["Subject"] = "The draft"
    message.set_content(body, params=parameters)
    return message.as_bytes()


def reply(text: str) -> bytes:
    quoted = textwrap.indent(wrapped(text, 70), "> ", lambda _: True)
    return mail(f"Is this yours?\n\nOn Monday you wrote:\n{quoted}\n")


def copied_from_chat(text: str) -> bytes:
    """Selecting rendered Markdown copies neither its markup nor its lists' markers."""
    text = re.sub(r"^ *(?:\d+\.|[-*]|#+) +", "", text, flags=re.MULTILINE)
    return re.sub(r"\*\*(.+?)\*\*", r"\1", text).encode()


def saved_as(suffix: str, convert: Callable[[str], bytes]) -> Route:
    def save(texts: Sequence[str], folder: Path) -> list[Path]:
        paths = [folder / f"{number}.{suffix}" for number in range(len(texts))]
        for path, text in zip(paths, texts, strict=True):
            path.write_bytes(convert(text))
        return paths

    return save


def paragraph(line: str) -> str:
    indent = "<text:s/>" * (len(line) - len(line.lstrip(" ")))
    return f'<text:p text:style-name="P">{indent}{escape(line.lstrip(" "))}</text:p>'


def typeset(suffix: str, columns: int = 1) -> Route:
    """Curly quotes and no blank lines. Two columns are also justified and hyphenated."""

    def flat_odt(text: str) -> bytes:
        lines = filter(str.strip, curled(text).split("\n"))
        return FLAT_ODT.format(
            align="justify" if columns > 1 else "start",
            hyphenate=str(columns > 1).lower(),
            columns=columns,
            paragraphs="".join(map(paragraph, lines)),
        ).encode()

    def save(texts: Sequence[str], folder: Path) -> list[Path]:
        sources = saved_as("fodt", flat_odt)(texts, folder)
        profile = f"-env:UserInstallation={(folder.parent / 'profile').as_uri()}"
        command = ["soffice", profile, "--headless", "--convert-to", suffix, "--outdir", folder]
        subprocess.run([*command, *sources], check=True, capture_output=True)
        return [source.with_suffix(f".{suffix}") for source in sources]

    return save


ROUTES: dict[str, Route] = {
    "Raw text": saved_as("txt", str.encode),
    "Mail, wrapped at 66 columns": saved_as("eml", lambda text: mail(wrapped(text, 66))),
    "Mail, format=flowed": saved_as(
        "eml", lambda text: mail(wrapped(text, 72, " \n"), format="flowed")
    ),
    "Mail, quoted in a reply": saved_as("eml", reply),
    "Word": typeset("docx"),
    "PDF": typeset("pdf"),
    "PDF, two hyphenated columns": typeset("pdf", columns=2),
    "Copied from a chat window": saved_as("txt", copied_from_chat),
}


def main() -> None:
    # Green lists leave too little evidence in one answer to measure a share of it.
    rows = [each for each in answers("prose") if each.scheme != "lefthash"][::2]
    keyrings = [wmtrace.Keyring({"key": row.key_table()}) for row in rows]
    print(f"{len(rows)} answers\n\n| Route | Evidence kept | Found |\n|---|--:|--:|")
    raw = None
    with tempfile.TemporaryDirectory() as scratch:
        for number, (name, route) in enumerate(ROUTES.items()):
            (folder := Path(scratch, str(number))).mkdir()
            documents = map(wmtrace.read_document, route([row.text for row in rows], folder))
            bundles = [
                wmtrace.analyze_document(document, keyring=keyring)[-1]
                for document, keyring in zip(documents, keyrings, strict=True)
            ]
            evidence = sum(-math.log(each.result["adjusted_p_value"]) for each in bundles)
            raw = raw or evidence
            found = sum(bundle.found for bundle in bundles) / len(rows)
            print(f"| {name} | {evidence / raw:.2f} | {found:.0%} |", flush=True)


if __name__ == "__main__":
    main()
