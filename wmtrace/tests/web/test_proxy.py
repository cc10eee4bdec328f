"""The service behind nginx, with TLS, under a path and a public name."""

import ssl

import httpx2
import pytest

from wmtrace.examples import FOLDER

pytest.importorskip("fastapi")

TOKEN = "a-long-enough-token"


def client_of(proxy, source="127.0.0.1"):
    """It checks the certificate against the public name, though it connects to loopback."""

    def name_the_host(request):
        request.extensions["sni_hostname"] = proxy.host

    trust = ssl.create_default_context(cafile=proxy.certificate)
    trust.verify_flags &= ~ssl.VERIFY_X509_STRICT  # The certificate is its own authority.
    return httpx2.Client(
        base_url=proxy.address,
        headers={"host": proxy.host, "origin": f"https://{proxy.host}"},
        transport=httpx2.HTTPTransport(verify=trust, local_address=source),
        event_hooks={"request": [name_the_host]},
        timeout=120,
    )


def test_a_large_upload_passes_with_the_token_and_the_right_names(serve, proxy):
    front = proxy(serve("--token", TOKEN, "--allow-host", "wmtrace.example.org")[0])
    page = f"<html><!--{' ' * 2**21}--><p>{(FOLDER / 'toy.txt').read_text()}"
    bearer = {"authorization": f"Bearer {TOKEN}"}
    with client_of(front) as client:
        answer = client.post("api/analyze/file", files={"file": ("a.html", page)}, headers=bearer)
        assert answer.json()["bundles"][1]["verdict"]["decision"] == "scheme_evidence"
        assert "default-src 'none'" in answer.headers["content-security-policy"]
        for headers, status in [
            ({}, 401),
            (bearer | {"host": "other.example.org"}, 403),
            (bearer | {"origin": "https://other.example.org"}, 403),
        ]:
            refused = client.post("api/analyze", json={"text": "a"}, headers=headers)
            assert refused.status_code == status


def test_each_client_has_its_own_rate_limit_and_cannot_claim_another_address(serve, proxy):
    front = proxy(serve("--public", "--allow-host", "wmtrace.example.org", "--rate-limit", 1)[0])

    def status(source, **headers):
        with client_of(front, source) as client:
            return client.post("api/analyze", json={"text": "a"}, headers=headers).status_code

    assert status("127.0.0.2") == 200
    assert status("127.0.0.2", **{"x-forwarded-for": "127.0.0.9"}) == 429
    assert status("127.0.0.3") == 200
