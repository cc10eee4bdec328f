"""Marking and cleaning change only the characters concerned, and a copy names its recipient."""

import io
import re
import resource
import subprocess
import sys
import zipfile

import docx
import pptx
import pypdfium2
import pytest

import wmtrace

KEYRING = wmtrace.Keyring({"leaks": {"dialect": "zero-width", "key": "a long secret"}})
MARK = re.compile("(?:[\u2061-\u2064]|&#(?:8289|829[0-2]);)+")
NAMES = ["Ann Lee", "Bo", "Zo\xeb M\xfcller-\xd8stergaard, legal"]
EMBED = ["embed", "memo.docx", "--recipients", "names.txt", "--keyring", "keys.toml", "-o", "out"]


def members(data):
    if not zipfile.is_zipfile(io.BytesIO(data)):
        return {"": data}
    archive = zipfile.ZipFile(io.BytesIO(data))
    return {name: archive.read(name) for name in archive.namelist()}


def traced(data, name):
    return wmtrace.trace(wmtrace.parse_document(data, name).text, keyring=KEYRING)


@pytest.fixture(scope="module")
def covers(data, prose, saved):
    prose = " ".join(prose.split())
    memo = docx.Document()
    memo.add_heading("Terms & conditions")
    memo.add_comment(memo.add_paragraph(prose).runs, text=prose)
    memo.add_table(2, 2, "Light Grid").cell(1, 1).text = prose[:300]
    deck = pptx.Presentation()
    deck.slides.add_slide(deck.slide_layouts[1]).shapes[1].text = prose[:400]
    page = f"<meta charset=cp1252><title>A b</title><script>a b</script><p>Caf\xe9 &amp; {prose}"
    odt = wmtrace.clean_file((data / "libreoffice.odt").read_bytes(), "a.odt").data
    return {
        "a.docx": saved(memo),
        "a.pptx": saved(deck),
        "a.html": page.encode("cp1252"),
        "a.odt": odt,
    }


@pytest.fixture
def office(tmp_path, data, keyring_file):
    (tmp_path / "memo.docx").write_bytes((data / "leak/memo.docx").read_bytes())
    (tmp_path / "names.txt").write_text("\r\n".join([*NAMES, "", ""]), "utf-16")
    keyring_file(leaks={"dialect": "zero-width", "key": "a long secret"})
    return tmp_path


@pytest.mark.parametrize("name", ["a.docx", "a.pptx", "a.html", "a.odt"])
def test_only_the_mark_is_added_and_cleaning_restores_every_part(covers, name):
    cover = covers[name]
    marked = wmtrace.embed_file(cover, name, "Ann", keyring=KEYRING).data
    assert (traced(marked, name), traced(cover, name)) == (["Ann"], [])
    before, after = members(cover), members(marked)
    assert list(after) == list(before)
    [changed] = [part for part in before if before[part] != after[part]]
    encoding = "cp1252" if name == "a.html" else "utf-8"
    assert MARK.sub("", after[changed].decode(encoding)) == before[changed].decode(encoding)
    assert members(wmtrace.clean_file(marked, name).data) == before
    assert wmtrace.clean_file(cover, name).data == cover


def test_tracked_deletions_and_field_codes_are_not_marked(word, prose):
    kept = f"<w:r><w:delText>{prose}</w:delText></w:r>", f"<w:instrText>{prose}</w:instrText>"
    cover = word(f"<w:del>{kept[0]}</w:del><w:r>{kept[1]}</w:r>")
    marked = members(wmtrace.embed_file(cover, "a.docx", "x").data)["word/document.xml"].decode()
    assert (marked.count(prose), len(MARK.findall(marked))) == (2, 1)


def test_payloads_are_cleaned_across_runs_and_from_attributes(word, findings, tags):
    def build(hide):
        runs = f"<w:r><w:t>a{hide('across')}</w:t></w:r><w:r><w:t>{hide(' runs')}b</w:t></w:r>"
        return word(f'{runs}<w:r><wp:docPr descr="Chart{hide("in alt text")}"/></w:r>')

    assert findings(build(tags), "a.docx").keys() == {"across runs", "in alt text"}
    assert members(wmtrace.clean_file(build(tags), "a.docx").data) == members(build(lambda _: ""))


def test_libreoffice_lays_a_copy_out_as_before_and_its_exports_are_traced(covers, libreoffice):
    def letters(pdf):
        for page in pypdfium2.PdfDocument(pdf):
            text = page.get_textpage()
            for index in range(text.count_chars()):
                if chr(pypdfium2.raw.FPDFText_GetUnicode(text, index)).isalnum():
                    yield from text.get_charbox(index)

    [copy] = wmtrace.mark_copies(covers["a.docx"], "a.docx", ["Ann"], keyring=KEYRING)
    plain, marked = libreoffice({"a.docx": covers["a.docx"], "b.docx": copy.data}, "pdf")
    assert list(letters(marked)) == pytest.approx(list(letters(plain)), abs=1)  # In points.
    assert (traced(marked, "a.pdf"), traced(plain, "a.pdf")) == (["Ann"], [])


def test_a_leaked_word_file_names_its_recipient(cli, office):
    assert cli(*EMBED).returncode == 0
    copies = [path.read_bytes() for path in sorted((office / "out").iterdir())]
    assert [traced(copy, "a.docx") for copy in copies] == [[name] for name in NAMES]
    marks = [MARK.search(wmtrace.parse_document(copy, "a.docx").text)[0] for copy in copies]
    assert len(set(map(len, marks))) == 1
    leaked = docx.Document(io.BytesIO(copies[0])).paragraphs[1].text
    assert 'marked for "Ann Lee"' in cli("inspect", "--keyring", "keys.toml", stdin=leaked).stdout
    assert "Ann" not in cli("inspect", "--json", stdin=leaked).stdout


def test_a_version_1_mark_that_wrapping_has_split(data):
    keyring = wmtrace.load_keyring(data / "leak/keys.toml")
    text = wmtrace.read_text(data / "leak/wrapped72.txt")
    assert wmtrace.trace(text, keyring=keyring) == ["copy-017"]
    assert wmtrace.trace(text, keyring=KEYRING) == []


@pytest.mark.parametrize(
    ("names", "cause"), [([], "from 1 to"), (["Bo", "Bo"], "twice"), (["x" * 65], "Shorten")]
)
def test_a_bad_list_is_refused_before_the_first_copy(names, cause):
    with pytest.raises(wmtrace.WMTraceError, match=cause):
        wmtrace.mark_copies(b"The board met.", "a.txt", names, keyring=KEYRING)


def test_names_never_leave_the_folder_or_share_a_file():
    copies = wmtrace.mark_copies(b"We met.", "a.txt", ["../Bo", "bo", "/"], keyring=KEYRING)
    assert [copy.file_name for copy in copies] == ["a-Bo.txt", "a-bo-2.txt", "a-3.txt"]


def test_an_interrupted_run_is_finished_but_no_other_file_is_replaced(cli, office):
    cli(*EMBED)
    first, _, last = sorted((office / "out").iterdir())
    expected = first.read_bytes()
    first.unlink()
    assert (cli(*EMBED).returncode, first.read_bytes()) == (0, expected)
    first.unlink()
    last.write_text("An essay.")
    assert (cli(*EMBED).returncode, first.exists(), last.read_text()) == (2, False, "An essay.")


@pytest.mark.parametrize(
    "arguments",
    [EMBED, ["clean", "--in-place", "marked.docx"], ["clean", "marked.docx", "-o", "memo.docx"]],
    ids=["copies", "in place", "over a file"],
)
def test_a_full_disk_loses_nothing_and_leaves_nothing(office, arguments):
    def files():
        return {path: path.read_bytes() for path in office.rglob("*") if path.is_file()}

    marked = wmtrace.embed_file((office / "memo.docx").read_bytes(), "memo.docx", "x")
    (office / "marked.docx").write_bytes(marked.data)
    before = files()
    done = subprocess.run(
        [sys.executable, "-B", "-m", "wmtrace", *arguments],
        cwd=office,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000)),
    )
    assert (done.returncode, "File too large" in done.stderr) == (2, True)
    assert files() == before


def test_code_in_markdown_is_never_marked():
    block = "```sh\n" + "sudo apt install curl and some more words\n" * 12 + "```\n"
    source = f"Run this first:\n\n{block}\nThen try `git status now` again. " * 5
    marked = wmtrace.embed_file(source.encode(), "a.md", "copy 7").data.decode()
    assert marked.count(block) == marked.count("`git status now`") == 5
    assert MARK.sub("", marked) == source
    assert wmtrace.inspect(marked).result["findings"][0]["payload"] == "copy 7"
    assert block not in wmtrace.embed_file(source.encode(), "a.txt", "copy 7").data.decode()


def test_cleaning_masks_nothing_in_the_text_and_secrets_in_its_report(cli, tmp_path, tags):
    code = "r = csv.reader(f, dialect='excel')\nkeys = sorted(r, key=len)\n"
    (tmp_path / "a.txt").write_text(code)
    assert cli("clean", "--visible", "a.txt").stdout == code
    table = '[keys.a] dialect="kgw-toy" key="hunter2hunter2"'
    (removed,) = wmtrace.clean_file(f"See you{tags(table)} soon.".encode(), "a.txt").removed
    assert "kgw-toy" in removed["payload"]
    assert "hunter2" not in removed["payload"]
