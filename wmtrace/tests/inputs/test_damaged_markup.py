"""Whatever a document's markup holds, reading, marking and cleaning give a result or an error."""

import io
import random
import re
import zipfile
from contextlib import suppress
from pathlib import Path

import pytest

import wmtrace

DATA = Path(__file__).parents[1] / "data"
SAMPLES = [*DATA.glob("libreoffice.*"), *DATA.glob("concealed/*"), *DATA.glob("unread/*")]
_VALUE = re.compile(rb'(?<==")[^"]*|-?\d+|<[^<>]*/>|(?<=:)[\w#]+(?=[;"}])')
ODD = [b"", b"-1", b"0", b"nan", b"1e999", b"9" * 400, b"1.5pt", "\xb2".encode(), b"..", b"&#0;"]


def damaged(data, draw):
    """In a zip, the parts are damaged: damage to the zip itself would only fail its checksums."""
    if not data.startswith(b"PK"):
        share = draw.choice([2, 10]) / max(1, len(_VALUE.findall(data)))
        return _VALUE.sub(lambda old: draw.choice(ODD) if draw.random() < share else old[0], data)
    result = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as source, zipfile.ZipFile(result, "w") as archive:
        for name in source.namelist():
            part = source.read(name)
            is_main = re.search(r"(document|content|sheet1|slide1)\.xml$", name)
            if len(part) < 50_000 and (is_main or draw.random() > 0.03):
                archive.writestr(
                    name, damaged(part, draw) if is_main or draw.random() < 0.1 else part
                )
    return result.getvalue()


@pytest.mark.parametrize("path", sorted(SAMPLES), ids=lambda path: path.name)
def test_a_result_or_a_clear_error(path):
    read = 0
    for seed in range(15):
        data = damaged(path.read_bytes(), random.Random(seed))
        with suppress(wmtrace.WMTraceError):
            document = wmtrace.parse_document(data, path.name)
            assert wmtrace.inspect_document(document).result["counts"].keys() >= {"concealed"}
            read += 1
            wmtrace.embed_file(wmtrace.clean_file(data, path.name).data, path.name, "x")
    assert read
