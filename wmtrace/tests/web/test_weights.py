"""Prompts and proxy models in the service."""

import json

import pytest

import wmtrace

pytest.importorskip("fastapi")

from fastapi.testclient import TestClient

from wmtrace.web.app import create_app
from wmtrace.web.lanes import Lanes
from wmtrace.web.settings import Settings

PROMPT = "Write a packing list."


def post(settings, body):
    with TestClient(create_app(settings), base_url="http://127.0.0.1:8000") as client:
        return client.post("/api/analyze", json=body)


@pytest.mark.hub
def test_the_service_reads_with_the_proxy_and_the_prompt(data, keyed):
    chat = json.loads((data / "chat-answers.json").read_text("utf-8"))
    table = chat["key"] | {"proxy_model": "distilbert/distilgpt2"}
    text = chat["list"][:900]
    settings = Settings(wmtrace.Keyring({"key": table}))
    result = post(settings, {"text": text, "prompt": PROMPT}).json()["bundles"][1]["result"]
    assert result["weights"] == "proxy"
    assert result["log10_p_value"] == keyed(text, table, prompt=PROMPT).result["log10_p_value"]
    assert result["log10_p_value"] != keyed(text, table).result["log10_p_value"]
    assert Lanes(settings).small_characters < Lanes(Settings(None)).small_characters


def test_a_public_server_refuses_a_prompt(prose):
    """Each prompt gives another verdict on the same tokens, which would map their colours."""
    settings = Settings(wmtrace.Keyring({"key": {"dialect": "kgw-toy", "key": "a"}}), public=True)
    assert post(settings, {"text": prose}).status_code == 200
    assert post(settings, {"text": prose, "prompt": PROMPT}).status_code == 403
