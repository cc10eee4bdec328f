import json
import re
from pathlib import Path

import pytest

import wmtrace
from wmtrace.examples import EXAMPLES, FOLDER
from wmtrace.inputs.reading import MAX_INPUT_BYTES
from wmtrace.present.sentences import frequency

TOY, LICENCE = FOLDER / "toy.txt", FOLDER / "licence.txt"


def records(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def words(text):
    return " ".join(text.split())


def test_a_folder_ends_with_a_count_and_fails_on_a_document_that_was_not_read(cli, tmp_path, prose):
    (folder := tmp_path / "inbox").mkdir()
    (folder / "plain.txt").write_text(prose, "utf-8")
    (folder / "marked.txt").write_text(wmtrace.embed(prose, "copy 1"), "utf-8")
    (folder / "photo.png").write_bytes(bytes(9))
    done = cli("analyze", "inbox", "--html", "report.html")
    assert done.returncode == 0
    for shown in (done.stdout, (tmp_path / "report.html").read_text("utf-8")):
        assert "Of 2 inputs, 0 match a key and 1 carries hidden data." in shown
        assert "1 more was not analysed." in shown
    (folder / "essay.doc").write_bytes(bytes(9))
    done = cli("analyze", "inbox")
    assert (done.returncode, "Save it as .docx" in done.stderr) == (2, True)


def test_json_is_one_line_for_each_input_and_equals_the_api(cli):
    done = cli("analyze", TOY, "-", "--json", stdin=LICENCE.read_text())
    assert done.returncode == 0
    assert records(done) == [
        {
            "schema_version": 1,
            "source": source,
            "bundles": [
                bundle.to_dict() for bundle in wmtrace.analyze_document(wmtrace.read_document(path))
            ],
        }
        for source, path in ((str(TOY), TOY), ("-", LICENCE))
    ]


def test_the_report_opens_with_a_sentence_and_ends_with_the_scope(cli):
    found, clean = cli("analyze", TOY).stdout, cli("analyze", stdin=LICENCE.read_text()).stdout
    assert "Watermark found" in found.splitlines()[0]
    assert "does not show who wrote" in words(found)
    assert "does not show that a person wrote" in clean.splitlines()[0]
    assert "No production key was tested" in words(clean)
    assert max(map(len, clean.splitlines()[1:])) <= 100


def test_an_untested_key_is_never_reported_as_not_found(cli, keyring_file):
    keyring = keyring_file(prod={"dialect": "vllm-gumbel", "key": 5, "tokenizer": "./absent"})
    output = words(cli("analyze", LICENCE, "--keyring", keyring).stdout)
    assert 'key "prod" could not be tested' in output
    assert "Check its name" in output
    assert "No watermark" not in output


@pytest.mark.parametrize(("path", "status"), [(TOY, 1), (LICENCE, 0)])
def test_check_exits_1_only_on_evidence(cli, path, status):
    assert cli("analyze", path, "--check").returncode == status


def test_bad_files_are_explained_and_lose_no_other_result(cli, tmp_path):
    (tmp_path / "empty").touch()
    (tmp_path / "binary").write_bytes(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)))
    with (tmp_path / "huge").open("wb") as huge:
        huge.truncate(MAX_INPUT_BYTES + 1)
    causes = {"empty": "is empty", "binary": "binary", "huge": "256 MiB", "absent": "no such file"}
    done = cli("analyze", *causes, TOY, "--json", "--check")
    *failed, good = records(done)
    assert done.returncode == 2
    assert good["bundles"]
    for record, line, cause in zip(failed, done.stderr.splitlines(), causes.values(), strict=True):
        assert cause in record["error"]
        assert line == f"wmtrace: {record['source']}: {record['error']}"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_encodings_that_people_save_read_the_same(encoding, tmp_path, prose):
    text = prose + "The café\u2019s \u201cplan\u201d \u2014 costs €5.\n"
    (tmp_path / "text").write_text(text, encoding)
    assert wmtrace.read_text(tmp_path / "text") == text


def test_names_cannot_act_on_the_terminal(cli, tmp_path, keyring_file):
    name = "[bold]\x1b[2J:smile:"
    (tmp_path / name).write_text(TOY.read_text())
    done = cli(
        "analyze", name, name + "x", "--keyring", keyring_file(**{name: {"dialect": "kgw-toy"}})
    )
    assert "\x1b" not in done.stdout + done.stderr
    assert done.stdout.count("[bold]\\x1b[2J:smile:") == 3


@pytest.mark.parametrize("arguments", [["--alpha", "2"], ["--keyring", "absent.toml"], ["--nope"]])
def test_bad_usage_exits_2(cli, arguments):
    done = cli("analyze", TOY, *arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr


@pytest.mark.hub
def test_demo_is_analyze_on_the_bundled_texts(cli):
    shown = {record["source"]: record["bundles"] for record in records(cli("demo", "--json"))}
    files = [example.file for example in EXAMPLES if example.uses_engine_keys]
    done = cli(
        "analyze",
        *(FOLDER / file for file in files),
        "--keyring",
        FOLDER / "engines.toml",
        "--json",
    )
    assert [record["bundles"] for record in records(done)] == [shown[file] for file in files]
    found = {
        (source, bundle["detector"]["key_id"])
        for source, bundles in shown.items()
        for bundle in bundles
        if bundle["verdict"]["decision"] == "scheme_evidence" and "key_id" in bundle["detector"]
    }
    expected = {(f"{name}.txt", name) for name in ("vllm", "synthid", "transformers")}
    assert found == expected | {("pasted.txt", "vllm"), ("toy.txt", "demo-kgw")}
    assert "Control" in cli("demo").stdout


def test_a_new_key_marks_and_detects_without_being_printed(cli, tmp_path):
    runs = [cli("keys", "new", "mine", "--dialect", "kgw-toy", "--set", "gamma=0.4")]
    runs += [cli("keys", "list"), cli("keys", "check")]
    runs += [cli("embed", "--scheme", "kgw-toy", "--keyring", "keyring.toml")]
    assert [done.returncode for done in runs] == [0, 0, 0, 0]
    assert cli("analyze", "--check", stdin=runs[-1].stdout).returncode == 0
    runs += [cli("analyze", "--check", "--keyring", "keyring.toml", stdin=runs[-1].stdout)]
    assert runs[-1].returncode == 1
    key = wmtrace.load_keyring(tmp_path / "keyring.toml")["mine"]
    assert key.gamma == 0.4
    assert all(key.key not in done.stdout + done.stderr for done in runs)


def test_keys_check_fails_for_a_key_that_cannot_run(cli, keyring_file):
    keyring = keyring_file(prod={"dialect": "vllm-gumbel", "key": 5}, toy={"dialect": "kgw-toy"})
    done = cli("keys", "check", "--keyring", keyring)
    assert done.returncode == 2
    assert re.search(r"prod .* NO\s+toy .* yes", done.stdout)
    assert "names no tokenizer" in done.stdout


@pytest.mark.parametrize(
    ("probability", "phrase"),
    [
        (8.03e-5, "about 1 time in 10,000"),
        (3.4e-8, "about 1 time in 20 million"),
        (0.0, "less than 1 time in a trillion"),
        (0.8, "most of the time"),
    ],
)
def test_frequencies_never_overstate(probability, phrase):
    assert frequency(probability) == phrase


def holds(new, old):
    """Later releases may add fields and reword sentences, but must keep the rest."""
    if isinstance(old, dict):
        kept = old.keys() - {"scope", "description", "reason"}
        return old.keys() <= new.keys() and all(holds(new[name], old[name]) for name in kept)
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == (pytest.approx(old, rel=1e-9, abs=0) if isinstance(old, float) else old)


def test_result_format_1_still_holds(cli):
    for line in (Path(__file__).parents[1] / "data" / "results-v1.jsonl").read_text().splitlines():
        stored = json.loads(line)
        (current,) = records(cli("analyze", FOLDER / stored["source"], "--json"))
        assert holds(current | {"source": stored["source"]}, stored)
        assert not holds(current, stored)
