"""Small documents, built around the markup that a test is about."""

import io
import shutil
import subprocess
import zipfile

import docx
import pytest
from lxml import etree

import wmtrace

NAMESPACES = {
    "w": "http://schemas.openxmlformats.org/wordprocessingml/2006/main",
    "wp": "http://schemas.openxmlformats.org/drawingml/2006/wordprocessingDrawing",
    "mc": "http://schemas.openxmlformats.org/markup-compatibility/2006",
    "w16se": "http://schemas.microsoft.com/office/word/2015/wordml/symex",
    "v": "urn:schemas-microsoft-com:vml",
}


@pytest.fixture(scope="session")
def saved():
    def run(made):
        stream = io.BytesIO()
        made.save(stream)
        return stream.getvalue()

    return run


@pytest.fixture(scope="session")
def zipped():
    """A zip of these files, added to those of `base`."""

    def run(files, base=b""):
        stream = io.BytesIO(base)
        with zipfile.ZipFile(stream, "a", zipfile.ZIP_DEFLATED) as archive:
            for name, content in files.items():
                archive.writestr(name, content)
        return stream.getvalue()

    return run


@pytest.fixture(scope="session")
def word(saved):
    """A Word file with this markup in its second paragraph, and in its header."""

    def run(body, header=""):
        made = docx.Document()
        made.add_paragraph("The board met.")
        declared = " ".join(f'xmlns:{prefix}="{name}"' for prefix, name in NAMESPACES.items())
        in_header = made.sections[0].header.paragraphs[0]
        for paragraph, markup in ((made.add_paragraph(), body), (in_header, header)):
            paragraph._p.extend(etree.fromstring(f"<p {declared}>{markup}</p>"))
        return saved(made)

    return run


@pytest.fixture(scope="session")
def pdf_page():
    """One page that draws `content`, with Helvetica as /F and a striped picture as /Scan.

    `objects` are numbered from 7. PDFium finds them without a cross-reference table.
    """

    def stream(data, entries=""):
        return f"<</Length {len(data)} {entries}>>\nstream\n{data}\nendstream"

    def run(content, *objects, page="", catalogue="", trailer=""):
        picture = "/Subtype/Image/Width 400/Height 1/ColorSpace/DeviceGray/BitsPerComponent 8"
        numbered = (
            f"<</Type/Catalog/Pages 2 0 R {catalogue}>>",
            "<</Type/Pages/Kids[3 0 R]/Count 1>>",
            "<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents 4 0 R"
            f"/Resources<</Font<</F 5 0 R>>/XObject<</Scan 6 0 R>>>> {page}>>",
            stream(content),
            "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
            stream("\x10\x10\xf0\xf0" * 100, picture),
            *objects,
        )
        body = "".join(f"{n} 0 obj\n{each}\nendobj\n" for n, each in enumerate(numbered, 1))
        return f"%PDF-1.7\n{body}trailer\n<</Root 1 0 R {trailer}>>\n%%EOF".encode("latin-1")

    return run


@pytest.fixture(scope="session")
def findings():
    """The place of each payload, or of each finding of another class, by its text."""

    def run(data, name, wanted="payload", field="place"):
        bundle = wmtrace.inspect_document(wmtrace.parse_document(data, name))
        listed = bundle.result["findings"]
        return {each["payload"]: each[field] for each in listed if each["class"] == wanted}

    return run


@pytest.fixture(scope="session")
def libreoffice(tmp_path_factory):
    """Files, by name, as LibreOffice saves them in another format."""
    if not shutil.which("soffice"):
        pytest.skip("LibreOffice is not installed")
    profile = tmp_path_factory.mktemp("libreoffice").as_uri()

    def run(files, suffix):
        folder = tmp_path_factory.mktemp("converted")
        for name, data in files.items():
            (folder / name).write_bytes(data)
        command = ["soffice", f"-env:UserInstallation={profile}", "--headless", "--convert-to"]
        subprocess.run([*command, suffix, "--outdir", "out", *files], cwd=folder, check=True)
        return [(folder / "out" / name).with_suffix(f".{suffix}").read_bytes() for name in files]

    return run
