import asyncio
import http.client
import io
import json
import signal
import tempfile
import time
import zipfile
from contextlib import closing
from operator import attrgetter

import psutil
import pytest

import wmtrace
from wmtrace.examples import FOLDER

pytest.importorskip("fastapi")

from fastapi.testclient import TestClient

from wmtrace.web import docs, intake, jobs
from wmtrace.web.app import create_app
from wmtrace.web.guard import RateLimiter
from wmtrace.web.lanes import Lanes
from wmtrace.web.settings import Settings

SECRET, TOKEN = "8675309-secret", "a-long-enough-token"
KEYRING = wmtrace.Keyring(
    {
        "toy": {"dialect": "kgw-toy", "key": SECRET},
        "copies": {"dialect": "zero-width", "key": SECRET},
    }
)
MARKED = wmtrace.generate_toy(KEYRING["toy"])


def client_for(keyring=KEYRING, **settings):
    return TestClient(create_app(Settings(keyring, **settings)), base_url="http://127.0.0.1:8000")


@pytest.fixture(scope="module")
def client():
    with client_for() as started:
        yield started


def decisions(response):
    return [
        bundle["verdict"]["decision"] == "scheme_evidence" for bundle in response.json()["bundles"]
    ]


def refusal(response):
    assert set(response.json()["error"]) == {"code", "message"}
    return response.status_code, response.json()["error"]["code"]


@pytest.mark.parametrize("copies", [1, 30], ids=["small", "large"])
def test_analyze_returns_what_the_command_prints(client, cli, keyring_file, prose, copies):
    keyring = keyring_file(
        **{name: {"dialect": key.dialect, "key": SECRET} for name, key in KEYRING.items()}
    )
    text = f"\U0001f642 {prose * copies} {MARKED}"
    response = client.post("/api/analyze", json={"text": text})
    assert response.json() == json.loads(
        cli("analyze", "--json", "--keyring", keyring, stdin=text).stdout
    )
    assert decisions(response) == [False, True]
    assert decisions(client.post("/api/analyze", json={"text": prose})) == [False, False]


def test_uploads_are_read_as_documents_and_never_touch_the_disk(client, monkeypatch):
    def no_disk(self):
        raise AssertionError("spooled")

    monkeypatch.setattr(tempfile.SpooledTemporaryFile, "rollover", no_disk)
    page = f"<html><body><!--{'x' * 2**21}--><p>{MARKED}</p></body></html>".encode("utf-16")
    response = client.post("/api/analyze/file", files={"file": ("page.html", page)})
    assert (response.json()["source"], decisions(response)) == ("page.html", [False, True])
    binary = client.post("/api/analyze/file", files={"file": ("a.png", bytes(range(256)))})
    assert refusal(binary) == (422, "invalid_input")


def test_embed_inspect_and_clean_round_trip(client, prose):
    marked = client.post(
        "/api/embed", json={"text": prose, "payload": "copy-7", "key_id": "copies"}
    ).json()["text"]
    (bundle,) = client.post("/api/inspect", json={"text": marked}).json()["bundles"]
    assert (bundle["verdict"]["grade"], bundle["result"]["findings"][0]["payload"]) == (
        "E3",
        "copy-7",
    )
    cleaned = client.post("/api/clean", json={"text": marked}).json()
    assert cleaned["text"] == prose
    assert cleaned["removed"]
    assert client.post("/api/clean", json={"text": prose}).json() == {"text": prose, "removed": []}
    assert refusal(client.post("/api/embed", json={"text": "Hi", "payload": "x" * 999}))[0] == 422


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"{",
        b"[]",
        b"{}",
        b'{"text": 5}',
        b'{"text": "a", "alpha": 2}',
        b'{"text": "a", "x": 1}',
        b"\xff\xfe\xfa",
        b"[" * 100_000,
        b'{"text": "a", "alpha": NaN}',
    ],
    ids=range(10),
)
def test_invalid_bodies_get_a_structured_422(client, body):
    response = client.post(
        "/api/analyze", content=body, headers={"content-type": "application/json"}
    )
    assert refusal(response) == (422, "invalid_input")


@pytest.mark.parametrize("path", ["analyze", "inspect", "clean", "report"])
def test_a_lone_surrogate_is_only_text(client, path):
    body, headers = b'{"text": "one \\ud800 two"}', {"content-type": "application/json"}
    assert client.post(f"/api/{path}", content=body, headers=headers).status_code == 200


def test_pages_health_and_docs_are_served_under_a_strict_policy(client):
    for path in [
        "/",
        "/docs",
        "/health",
        "/openapi.json",
        "/report.css",
        "/static/app.js",
        "/examples/vllm.txt",
    ]:
        response = client.get(path)
        assert response.status_code == 200
        assert "default-src 'none'" in response.headers["content-security-policy"]
        assert "unsafe" not in response.headers["content-security-policy"]
        assert SECRET not in response.text
        assert "https://" not in response.text
    assert "32 MiB" in client.get("/docs").text
    assert refusal(client.get("/examples/engines.toml")) == (404, "not_found")


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"host": "localhost:8000", "origin": "http://localhost:8000"}, 200),
        ({"host": "[::1]:8000"}, 200),
        ({"host": "attacker.example"}, 403),
        (
            {"host": "localhost.attacker.example", "origin": "http://localhost.attacker.example"},
            403,
        ),
        ({"origin": "http://attacker.example"}, 403),
        ({"origin": "http://127.0.0.1:9000"}, 403),
        ({"origin": "null"}, 403),
    ],
)
def test_host_and_origin_are_checked(client, headers, status):
    assert client.post("/api/analyze", json={"text": "a"}, headers=headers).status_code == status


@pytest.mark.parametrize(
    "exposure", [{"host": "0.0.0.0"}, {"host": ""}, {"allowed_hosts": ("wm.example",)}]
)
def test_any_other_address_needs_a_token(exposure):
    with pytest.raises(wmtrace.WMTraceError, match="WMTRACE_TOKEN"):
        Settings(**exposure)
    with pytest.raises(wmtrace.WMTraceError, match="weak"):
        Settings(**exposure, token="abc")
    client = client_for(**exposure, token=TOKEN)

    def status(**headers):
        return client.post(
            "/api/analyze", json={"text": "a"}, headers={"host": "wm.example", **headers}
        ).status_code

    assert [
        status(),
        status(authorization="Bearer wrong"),
        status(authorization=f"Bearer {TOKEN}"),
    ] == [401, 401, 200]
    assert client.get("/health").status_code == 200


def test_public_mode_gives_only_verdicts(prose):
    client = client_for(public=True)
    response = client.post("/api/analyze", json={"text": prose + MARKED})
    assert decisions(response) == [False, True]
    assert {field for each in response.json()["bundles"] for field in each} == {
        "namespace",
        "verdict",
        "scope",
    }
    pages = [
        client.post("/api/report", json={"text": text}).json()["html"].partition("Record")[0]
        for text in (MARKED, prose + MARKED[:600])
    ]
    assert "Watermark found" in pages[0]
    assert pages[0] == pages[1]
    for path, extra in [
        ("embed", {"payload": "x"}),
        ("clean", {}),
        ("inspect", {}),
        ("analyze", {"alpha": 0.5}),
        ("report", {"token_scores": True}),
    ]:
        assert refusal(client.post(f"/api/{path}", json={"text": prose, **extra})) == (
            403,
            "forbidden",
        )


def test_files_are_marked_for_recipients_and_cleaned_in_their_own_format(client, prose):
    page = f"<html><body><p>{prose}</p></body></html>".encode()
    made = client.post("/api/copies", files={"file": ("é.html", page)}, data={"recipients": "A\nB"})
    copy = zipfile.ZipFile(io.BytesIO(made.content)).read("é-B.html")
    traced = client.post("/api/analyze/file", files={"file": ("leak.html", copy)})
    assert traced.json()["bundles"][0]["result"]["findings"][0]["recipient"] == "B"
    cleaned = client.post("/api/clean/file", files={"file": ("é.html", copy)})
    assert cleaned.content == page != copy
    assert cleaned.headers["content-type"] == "application/octet-stream"
    assert cleaned.headers["content-disposition"].endswith("%C3%A9-cleaned.html")
    for fields in ({"recipients": " "}, {"recipients": "A", "key_id": "toy"}):
        refused = client.post("/api/copies", files={"file": ("a.html", page)}, data=fields)
        assert refusal(refused) == (422, "invalid_input")


@pytest.mark.parametrize("example_keys", [False, pytest.param(True, marks=pytest.mark.hub)])
def test_a_report_shows_no_secret_whichever_keys_are_tested(client, prose, example_keys):
    text = wmtrace.embed(f"{prose} {SECRET}", SECRET)
    answer = client.post("/api/report", json={"text": text, "example_keys": example_keys})
    assert "Hidden data found" in answer.text
    assert SECRET not in answer.text


def test_the_docs_list_only_what_is_on_offer(client):
    keyless = TestClient(create_app(Settings()), base_url="http://127.0.0.1")
    for path in ("/docs", "/openapi.json"):
        full, public = client.get(path).text, client_for(public=True).get(path).text
        for name in ("/api/clean", "/api/embed", "/api/inspect", "/api/copies", "password"):
            assert (name in full, name in public) == (True, False)
        assert "/api/analyze/file" in public
        assert "/api/copies" not in keyless.get(path).text


def has_the_form_of(example, answer):
    if isinstance(example, dict):
        return all(
            name in answer and has_the_form_of(example[name], answer[name]) for name in example
        )
    if isinstance(example, list):
        return all(any(has_the_form_of(item, each) for each in answer) for item in example)
    return type(example) is type(answer)


@pytest.mark.parametrize("public", [False, True])
def test_the_example_answers_have_the_form_of_real_ones(public):
    client = client_for(keyring=None, public=public)  # The examples show the demo keys.
    for endpoint in docs.endpoints(client.get("/openapi.json").json()):
        if endpoint.request_type == "application/json":
            is_embed = endpoint.path == "/api/embed"
            body = (
                {"text": MARKED, "payload": "x"}
                if is_embed
                else {"text": wmtrace.embed(MARKED, "x")}
            )
            answer = client.post(endpoint.path, json=body).json()
            assert list(answer) == [field.name for field in endpoint.answer_fields]
            assert has_the_form_of(json.loads(endpoint.example), answer), endpoint.path


def test_public_mode_is_rate_limited():
    client = client_for(public=True, requests_per_minute=1)
    first, second = (client.post("/api/analyze", json={"text": "a"}) for _ in range(2))
    assert (first.status_code, refusal(second)) == (200, (429, "rate_limited"))
    assert int(second.headers["retry-after"]) > 0
    assert Settings(public=True).rate == 30


def test_the_limiter_refills_and_keeps_clients_apart():
    limiter = RateLimiter(30)
    assert [limiter.seconds_to_wait("a", 100.0) for _ in range(31)] == [0] * 30 + [2]
    assert limiter.seconds_to_wait("b", 100.0) == 0
    assert [limiter.seconds_to_wait("a", 102.0) for _ in range(2)] == [0, 2]


def test_a_failure_is_structured_and_logs_no_text(client, monkeypatch, caplog):
    def fail(submission, settings):
        raise KeyError(submission.content)

    monkeypatch.setattr(jobs, "analyze", fail)
    response = client.post("/api/analyze", json={"text": "confidential"})
    assert refusal(response) == (500, "internal")
    assert "KeyError" in caplog.text
    assert "confidential" not in caplog.text + response.text


class Endless:
    """A job that keeps its process busy from the moment that it is unpickled."""

    def __reduce__(self):
        return time.sleep, (3600,)


def test_small_jobs_pass_large_ones_and_dropped_jobs_free_their_processes():
    lanes = Lanes(Settings())

    async def race():
        large = [asyncio.create_task(lanes.run(Endless(), small=False)) for _ in range(40)]
        await asyncio.sleep(0)
        assert await lanes.run(lambda _: "small", small=True) == "small"
        assert not any(task.done() for task in large)
        for task in large:
            task.cancel()
        return await asyncio.wait_for(lanes.run(attrgetter("host"), small=False), 120)

    assert asyncio.run(race()) == "127.0.0.1"
    lanes.close()


def begin_upload(address, body, *, held_back):
    connection = http.client.HTTPConnection(address.removeprefix("http://"), timeout=60)
    connection.putrequest("POST", "/api/analyze")
    connection.putheader("Content-Type", "application/json")
    connection.putheader("Content-Length", str(len(body)))
    connection.endheaders(body[: len(body) - held_back])
    return connection


@pytest.mark.parametrize("held_back", [1, 0], ids=["unfinished", "unanswered"])
def test_departed_clients_leave_no_memory_or_work_behind(serve, held_back):
    address, process = serve()
    server = psutil.Process(process.pid)
    before = server.memory_info().rss
    body = json.dumps({"text": "word " * 2**21}).encode()
    for _ in range(70):
        begin_upload(address, body, held_back=held_back).close()
    large = json.dumps({"text": "word " * 5000}).encode()
    with closing(begin_upload(address, large, held_back=0)) as connection:
        assert connection.getresponse().status == 200
    assert server.memory_info().rss - before < 70 * len(body) / 3
    with closing(begin_upload(address, body, held_back=1)):
        process.send_signal(signal.SIGINT)
        process.wait(intake.STALL_SECONDS - 5)
    assert "Traceback" not in process.stdout.read()


@pytest.mark.parametrize(
    ("limit", "value", "status"), [("STALL_SECONDS", 0.01, 408), ("MOST_HELD_BYTES", 2**18, 503)]
)
def test_an_upload_that_stalls_or_finds_no_room_is_refused(monkeypatch, limit, value, status):
    monkeypatch.setattr(intake, limit, value)
    chunks, sent = [b" " * 2**18] * 2, []

    async def receive():
        if not chunks:
            await asyncio.Event().wait()
        return {"type": "http.request", "body": chunks.pop(), "more_body": True}

    async def send(message):
        sent.append(message)

    asyncio.run(intake.Intake(None, Settings())({"type": "http", "method": "POST"}, receive, send))
    assert sent[0]["status"] == status


def test_the_real_server_refuses_oversized_bodies_unread_and_logs_nothing(serve, cli):
    address, process = serve("--public")
    where = address.removeprefix("http://")
    with closing(http.client.HTTPConnection(where, timeout=60)) as connection:
        connection.putrequest("POST", "/api/analyze")
        connection.putheader("Content-Length", str(10**12))
        connection.endheaders()  # No body follows, so only a server that does not wait can answer.
        assert connection.getresponse().status == 413
    with closing(http.client.HTTPConnection(where, timeout=60)) as connection:
        connection.putrequest("POST", "/api/analyze")
        connection.putheader("Transfer-Encoding", "chunked")
        connection.endheaders(b"100001\r\n" + b" " * 0x100001 + b"\r\n")
        assert connection.getresponse().status == 413
    with closing(http.client.HTTPConnection(where, timeout=60)) as connection:
        body = json.dumps({"text": (FOLDER / "toy.txt").read_text()})
        connection.request(
            "POST", "/api/analyze?confidential", body, {"content-type": "application/json"}
        )
        assert "Watermark found" in json.load(connection.getresponse())["summary"]
    assert "Choose another --port" in cli("serve", "--port", where.partition(":")[2]).stderr
    process.send_signal(signal.SIGINT)
    assert process.stdout.read() == ""


def test_the_first_visit_to_the_page_starts_one_worker(serve):
    address, process = serve()
    workers = psutil.Process(process.pid).children
    with closing(http.client.HTTPConnection(address.removeprefix("http://"))) as connection:

        def get(path):
            connection.request("GET", path)
            assert connection.getresponse().read()
            return sum("spawn_main" in " ".join(each.cmdline()) for each in workers())

        assert get("/health") == 0
        get("/")
        deadline = time.monotonic() + 60
        while not get("/health"):
            assert time.monotonic() < deadline
        assert get("/") == get("/health") == 1
