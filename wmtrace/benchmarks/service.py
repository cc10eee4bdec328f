"""`wmtrace serve` under a bounded load on loopback: throughput and latency.

python benchmarks/service.py
"""

import asyncio
import json
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import tomli_w

from human_text import human_text

PAGE = 2000
KEY = {"dialect": "transformers-kgw", "tokenizer": "distilbert/distilgpt2", "device": "cpu"}


async def client(port: int, texts: list[str]) -> list[float]:
    """Each request's seconds. Plain sockets, so that the load takes little of the two cores."""
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    seconds = []
    for text in texts:
        body = json.dumps({"text": text}).encode()
        head = "POST /api/analyze HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Type: application/json"
        start = time.perf_counter()
        writer.write(f"{head}\r\nContent-Length: {len(body)}\r\n\r\n".encode() + body)
        headers = (await reader.readuntil(b"\r\n\r\n")).decode()
        answer = await reader.readexactly(int(re.findall(r"content-length: (\d+)", headers)[0]))
        seconds.append(time.perf_counter() - start)
        if not headers.startswith("HTTP/1.1 200") or b"adjusted_p_value" not in answer:
            raise SystemExit(f"A request failed: {headers}")
    writer.close()
    return seconds


async def load(name: str, port: int, clients: int, each: int) -> None:
    text = human_text("prose")
    starts = np.random.default_rng(clients).integers(len(text) - PAGE, size=(clients, each))
    work = [[text[start : start + PAGE] for start in row] for row in starts]
    began = time.perf_counter()
    seconds = np.concatenate(await asyncio.gather(*(client(port, texts) for texts in work)))
    rate = len(seconds) / (time.perf_counter() - began)
    median, tail = 1e3 * np.percentile(seconds, (50, 99))
    print(
        f"| {name} | {len(seconds):,} | {rate:.0f} | {median:.1f} ms | {tail:.1f} ms |", flush=True
    )


async def measure(port: int) -> None:
    print("| Load | Requests | A second | Median | 99th percentile |\n|---|--:|--:|--:|--:|")
    await load("64 clients", port, 64, 100)
    await load("1 client", port, 1, 500)
    large = asyncio.create_task(client(port, [human_text("prose") * 4]))
    await load("1 client, during a 10 MB request", port, 1, 1000)
    if large.done():
        raise SystemExit("The large request ended first, so the last row does not show its effect.")
    await large


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "keys.toml").write_text(tomli_w.dumps({"keys": {"key": KEY}}))
        command = [
            sys.executable,
            "-m",
            "wmtrace",
            "serve",
            "--port",
            "0",
            "--keyring",
            "keys.toml",
        ]
        with subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True) as server:
            try:
                listening = int(re.findall(r":(\d+)/", server.stderr.readline())[0])
                asyncio.run(asyncio.wait_for(measure(listening), timeout=300))
            finally:
                server.terminate()
