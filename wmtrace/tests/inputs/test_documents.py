"""Each format gives its text and its places, or a clear refusal."""

import hashlib
import io
import zipfile
from email.message import EmailMessage

import docx
import pptx
import pytest
from fpdf import FPDF
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree
from pypdf import PdfWriter
from pypdf.generic import StreamObject

import wmtrace
from wmtrace.inputs.documents import parse_document
from wmtrace.inputs.folders import walk

W = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
PROBES = "\u200b\u200c\u200d\u2060\u2062\ufeff\xad\u200e\u202e\ufe0f\U000e0101\U000e0041\xa0\u2004"


def places(data, name):
    document = parse_document(data, name)
    bundle = wmtrace.inspect_document(document)
    findings = bundle.result["findings"]
    return {each["payload"]: each["place"] for each in findings if each["class"] == "payload"}


def saved(write):
    stream = io.BytesIO()
    write(stream)
    return stream.getvalue()


def zipped(xml):
    def write(stream):
        with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("word/document.xml", xml)

    return saved(write)


def open_document(body, header="", kind="text"):
    def write(stream):
        with zipfile.ZipFile(stream, "w") as archive:
            archive.writestr("mimetype", f"application/vnd.oasis.opendocument.{kind}")
            for name, xml in (("content.xml", body), ("styles.xml", header)):
                archive.writestr(name, f'<d xmlns:t="urn:text">{xml}</d>')

    return saved(write)


def deck(*titles, note="", cell=""):
    made = pptx.Presentation()
    for title in titles:
        slide = made.slides.add_slide(made.slide_layouts[5])
        slide.shapes.title.text = title
    slide.notes_slide.notes_text_frame.text = note
    slide.shapes.add_table(1, 1, 0, 0, 9, 9).table.cell(0, 0).text = cell
    return made


def pdf(*pages, content=None, password=None):
    made = FPDF()
    made.set_font("helvetica")
    for text in pages:
        made.add_page()
        made.cell(w=50, text=text)
    writer = PdfWriter(clone_from=io.BytesIO(made.output()))
    if content:
        stream = StreamObject()
        stream.set_data(b"BT /F1 12 Tf " + content + b" ET")
        writer.pages[0].replace_contents(stream.flate_encode())
    if password is not None:
        writer.encrypt(password, "owner", algorithm="AES-128")
    return saved(writer.write)


def word_file(tags):
    made = docx.Document()
    first = made.add_paragraph(f"Body {tags('in body')}text")
    made.add_comment(first.runs, text=f"Note{tags('in comment')}")
    made.sections[0].header.paragraphs[0].text = f"Head{tags('in header')}"
    made.sections[0].footer.paragraphs[0].text = f"Foot{tags('in footer')}"
    made.add_table(2, 2).cell(1, 0).text = f"Cell{tags('in table')}"
    split = made.add_paragraph("Sp" + tags("across"))
    split.add_run(tags(" runs") + "lit ").bold = True
    for change, tag in (("ins", "t"), ("del", "delText")):
        xml = (
            f"<w:{change} {W}><w:r><w:{tag}>x{tags(change + ' text')}</w:{tag}></w:r></w:{change}>"
        )
        split._p.append(etree.fromstring(xml))
    made.core_properties.title = f"Title{tags('in title')}"
    return saved(made.save)


def test_docx(tags):
    assert places(word_file(tags), "a.docx") == {
        "in body": "paragraph 1, column 6",
        "in table": "table 1, row 2, cell 1, paragraph 1, column 5",
        "across runs": "paragraph 2, column 3",
        "ins text": "paragraph 2, tracked insertion, column 19",
        "in header": "header 1, paragraph 1, column 5",
        "in footer": "footer 1, paragraph 1, column 5",
        "in comment": "comment 1, paragraph 1, column 5",
        "del text": "paragraph 2, tracked deletion, column 2",
        "in title": "document properties, title, column 6",
    }
    assert places(word_file(lambda _: ""), "a.docx") == {}


def test_docx_elements_that_stand_for_characters():
    run = "<w:t>a</w:t><w:softHyphen/><w:t>b</w:t><w:tab/><w:br/><w:instrText>PAGE</w:instrText>"
    stops = "<w:pPr><w:tabs><w:tab/></w:tabs></w:pPr>"
    data = zipped(
        f"<w:document {W}><w:body><w:p>{stops}<w:r>{run}</w:r></w:p></w:body></w:document>"
    )
    document = parse_document(data, "-")
    assert (document.text, document.format) == ("a\xadb\t\n\n", "docx")
    assert document.sha256 == hashlib.sha256(data).hexdigest()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_html(encoding, tags):
    references = "".join(f"&#{ord(each)};" for each in tags("as references"))
    page = (
        f"<!DOCTYPE html>\n<title>T</title><style>p {{}}</style>\n<p>Caf\xe9\n  <b>one{references}"
        f"</b></p>\n<img alt='x{tags('in alt')}'><!-- {tags('in comment')} -->\n<p>{PROBES[:1]}</p>"
    )
    assert places(page.encode(encoding), "a.HTML") == {
        "as references": "<p> on source line 3, column 9",
        "in alt": "alt of <img> on source line 5, column 2",
        "in comment": "comment on source line 5, column 2",
    }
    assert parse_document(page.encode(encoding), "a.html").text.startswith("T\n\nCaf\xe9 one")


def test_html_keeps_what_hides_in_its_source():
    snow = (
        "<p>Dear tenants,\t      \t    \t \t   \t   \t    \t \t    \nThe lift.      \t     \t\t  \n"
    )
    page = (
        f"<html>\n{snow}Stairs.\t\t   \t   \n</p><link rel='c2pa-manifest' href='https://e.org/m'>"
    )
    assert places(page.encode(), "-").keys() == {"flat 6", "https://e.org/m"}
    inside = "x".join(PROBES)
    assert inside in parse_document(f"<p>x{inside}x</p>".encode(), "a.html").text


@pytest.mark.parametrize("transfer", ["8bit", "quoted-printable", "base64"])
def test_eml(transfer, tags):
    mail = EmailMessage()
    mail["Subject"] = f"Plans{tags('in subject')}"
    mail.set_content(f"Hello,\nsee{tags('in plain')} this.", cte=transfer)
    mail.add_alternative(f"<p>Hello{tags('in html')}</p>", subtype="html", cte=transfer)
    mail.add_attachment(word_file(tags), "application", "octet-stream", filename="a.docx")
    mail.add_attachment(b"\x89PNG\0", "image", "png", filename="a.png")
    for name in ("a.eml", "-"):
        found = places(mail.as_bytes(), name)
        assert found["in plain"] == "body, line 2, column 4"
        assert found["in subject"].startswith("Subject header")
        assert found["in html"].startswith("HTML body, <p>")
        assert found["in header"].startswith("attachment 1, header 1")
    assert "Attachment 2 was not examined" in parse_document(mail.as_bytes(), "a.eml").limits[0]


def test_eml_in_a_declared_encoding():
    mail = b"Subject: x\nContent-Type: text/plain; charset=koi8-r\n\n\xc4\xc1"
    assert parse_document(mail, "a.eml").text.startswith("\u0434\u0430")


def test_the_label_latin_1_means_windows_1252():
    mail = b"Subject: x\nContent-Type: text/plain; charset=iso-8859-1\n\n\x93a\x94"
    page = b"<meta charset=iso-8859-1><p>\x93a\x94"
    for data, name in ((mail, "a.eml"), (page, "a.html")):
        assert parse_document(data, name).text.startswith("\u201ca\u201d")


def test_pdf_reads_replacement_text_and_states_its_limit(tags):
    actual = ("b" + tags("copy 9")).encode("utf-16-be").hex().encode()
    content = b"(a) Tj /Span <</ActualText <FEFF%s>>> BDC (b) Tj [(?)] TJ EMC (c) Tj" % actual
    data = pdf("x", "second page", content=content)
    assert places(data, "a.pdf") == {"copy 9": "page 1, line 1, column 3"}
    document = parse_document(data, "a.pdf")
    assert wmtrace.clean(document.text) == "abc\nsecond page\n"
    bundle = wmtrace.inspect_document(document)
    assert any("destroys many marks" in line for line in bundle.scope["does_not_support"])
    assert parse_document(pdf("open to all", password=""), "a.pdf").text == "open to all\n"


@pytest.mark.parametrize("suffix", ["docx", "odt", "pdf", "rtf"])
def test_files_that_libreoffice_exported(data, suffix):
    exported = (data / f"libreoffice.{suffix}").read_bytes()
    for name in (f"a.{suffix}", "-"):
        assert places(exported, name).keys() == {"copy 9", "row 2"}


def test_rtf_as_word_and_textedit_write_it(tags):
    units = memoryview(tags("in rtf").encode("utf-16-le")).cast("h")
    source = (
        r"{\rtf1\ansi\ansicpg1252{\fonttbl{\f0\fcharset0 Arial;}{\f1\fcharset204 Arial;}}"
        r"{\*\generator x;}{\pict\bin2 }}00ff}Caf\'e9 {\f1\'e4\'e0} \{a\zwnj b\~c\-d\u8364\'80"
        "\\\n"
        r'{\field{\*\fldinst HYPERLINK "x"}{\fldrslt link}}\uc2\u233 ?? e\par x{\uc0 UNITS}}'
    ).replace("UNITS", "".join(rf"\u{unit}" for unit in units))
    text = parse_document(source.encode(), "a.rtf").text
    assert text.startswith("Caf\xe9 \u0434\u0430 {a\u200cb\xa0c\xadd\u20ac\nlink\xe9 e\nx")
    assert places(source.encode(), "a.rtf") == {"in rtf": "paragraph 3, column 2"}


def test_odt(tags):
    body = (
        f'<t:h>A<t:s t:c="2"/>b<t:tab/>c</t:h>'
        f"<t:p>One<t:note><t:p>n{tags('in note')}</t:p></t:note>"
        f"<t:span>{tags('in body')}</t:span> more<t:line-break/>text</t:p>"
    )
    data = open_document(body, f"<t:p>Head{tags('in header')}</t:p>")
    assert parse_document(data, "a.odt").text.startswith("A  b\tc\nOne")
    assert places(data, "a.odt") == {
        "in body": "paragraph 2, column 4",
        "in note": "paragraph 3, column 2",
        "in header": "headers and footers, paragraph 1, column 5",
    }
    assert places(open_document("<t:p>plain</t:p>"), "a.odt") == {}


def test_pptx(tags):
    made = deck("One", f"Two\vx{tags('in title')}", note=tags("in note"), cell=tags("in cell"))
    made.slide_master.shapes[0].text = tags("in master")
    assert places(saved(made.save), "-") == {
        "in title": "slide 2, paragraph 1, line 2, column 2",
        "in cell": "slide 2, paragraph 2, column 1",
        "in note": "slide 2, notes, paragraph 1, column 1",
        "in master": "slide master, paragraph 1, column 1",
    }
    plain = saved(deck("One", "Two", note="Say hello").save)
    assert parse_document(plain, "a.pptx").text.split()[:4] == ["One", "Two", "Say", "hello"]
    assert places(plain, "a.pptx") == {}


def test_slides_are_numbered_as_shown_not_as_stored(tags):
    made = deck(f"Stored first{tags('moved')}", "Stored second")
    order = made.slides._sldIdLst
    order.append(order[0])
    assert places(saved(made.part.package.save), "a.pptx")["moved"].startswith("slide 2,")


def test_an_embedded_file_does_not_decide_the_format():
    inner = {"pptx": zipped("<d/>"), "docx": saved(deck("Inner").save)}
    outer = {"pptx": saved(deck("Outer").save), "docx": SEEDS["a.docx"]}
    for kind, data in outer.items():
        stream = io.BytesIO(data)
        with zipfile.ZipFile(stream, "a") as archive:
            archive.writestr("embeddings/inner", inner[kind])
        assert parse_document(stream.getvalue(), "-").format == kind


def test_odp(tags):
    data = open_document(f"<t:frame><t:p>a{tags('in frame')}</t:p></t:frame>", kind="presentation")
    assert places(data, "-") == {"in frame": "paragraph 1, column 2"}


ENTITIES = f'<!DOCTYPE d [<!ENTITY a "aa">]><w:document {W}><w:p><w:t>&a;</w:t></w:p></w:document>'
REFUSALS = [
    ("a.pdf", lambda: pdf(""), "scanned"),
    ("a.pdf", lambda: pdf("secret", password="pw"), "encrypted"),
    ("a.pdf", lambda: pdf("x")[:200], "corrupt"),
    ("b.pdf", lambda: pdf("x", content=b"(a) Tj " * 2_000_000), "expands"),
    ("a.docx", lambda: b"\xd0\xcf\x11\xe0" + bytes(500), "encrypted"),
    ("a.docx", lambda: b"not a zip", "corrupt"),
    ("b.docx", lambda: zipped("<w:document"), "corrupt"),
    ("a.docx", lambda: zipped(b" " * 40_000_000), "expands"),
    ("a.docx", lambda: zipped(ENTITIES), "entities"),
    ("a.html", lambda: b"<div>" * 5000 + b"text", "nested"),
    ("a.eml", lambda: b"Content-Type: application/pkcs7-mime\n\nAAAA", "encrypted"),
    ("a.eml", lambda: b"Content-Type: message/rfc822\n\n" * 3000, "nested"),
    ("a.odt", lambda: b"not a zip", "corrupt"),
    ("a.odt", lambda: open_document('<t:p>a<t:s t:c="9999999999"/></t:p>'), "expands"),
    ("a.pptx", lambda: b"not a zip", "corrupt"),
    ("a.rtf", lambda: b"{\\rtf1 " + b"{" * 100_000, "nested"),
    ("a.rtf", lambda: b"{\\rtf1 cut {\\b short", "cut short"),
    ("a.DOC", lambda: b"\xd0\xcf\x11\xe0" + bytes(500), "does not read .doc"),
    ("a.png", lambda: b"\x89PNG\0\0", "binary"),
    ("a.txt", lambda: b"", "empty"),
]


@pytest.mark.parametrize(
    ("name", "make", "cause"), REFUSALS, ids=[f"{n} {c}" for n, _, c in REFUSALS]
)
def test_refusals_name_the_cause(name, make, cause):
    with pytest.raises(wmtrace.WMTraceError, match=cause):
        parse_document(make(), name)


SEEDS = {
    "a.pdf": pdf("some text"),
    "a.docx": zipped(f"<w:document {W}><w:p><w:r><w:t>text</w:t></w:r></w:p></w:document>"),
    "a.odt": open_document('<t:p>te<t:s t:c="2"/>xt</t:p>'),
    "a.pptx": saved(deck("text").save),
    "a.rtf": rb"{\rtf1\ansicpg1252{\fonttbl\f1\fcharset128 A;}\f1\'82\'a0\uc1\u-10179?\bin1 x\par}",
    "a.html": b"<!doctype html><meta charset=utf-8><p a='b'>te&shy;xt<!-- c --><pre>x</pre><?p?>",
    "a.eml": b'Subject: =?utf-8?b?w6k=?=\nContent-Type: multipart/mixed; boundary="b"\n\n--b\n'
    b"Content-Type: text/html; charset=utf-8; name*=utf-8''a.txt\n\n<p>x\xc3\xa9\n--b--\n",
}


@settings(max_examples=600)
@given(st.sampled_from(sorted(SEEDS)), st.lists(st.tuples(st.floats(0, 1), st.binary(max_size=3))))
def test_damaged_files_are_read_or_refused(name, edits):
    data = bytearray(SEEDS[name])
    for share, replacement in edits[:4]:
        at = int(share * len(data))
        data[at : at + max(1, len(replacement))] = replacement
    try:
        document = parse_document(bytes(data), name)
    except wmtrace.WMTraceError as error:
        assert ". " in str(error)
    else:
        assert document.text.encode()
        assert "column" in document.place(len(document.text) - 1)


def test_folders_are_walked_in_order(tmp_path):
    for name in ("b/z.txt", "b/.git/config", "a.md", "b/~$lock.docx"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("text")
    (tmp_path / "b" / "loop").symlink_to(tmp_path)
    sources = [(source.name, source.named) for source in walk([tmp_path, "-"])]
    assert sources == [(f"{tmp_path}/a.md", False), (f"{tmp_path}/b/z.txt", False), ("-", True)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_single_line_reads_the_same_in_each_encoding(encoding):
    line = "1\xa0200 \u20ac \xe0 Orl\xe9ans\r\n"
    assert parse_document(line.encode(encoding), "a.txt").text == line
