"""Would pygls add latency to an editor run? Times one edit through both clients, interleaved.

Needs `pip install pygls`, which typebench itself does not use.
"""

import asyncio
import os
import random
import statistics
import time
from contextlib import closing
from pathlib import Path

from lsprotocol import types
from pygls.lsp.client import LanguageClient
from pygls.protocol import default_converter

from typebench import install, parse_spec
from typebench.contracts.scratch import scratch_folder
from typebench.engine.proof.planting import plant_edit
from typebench.engine.trials.lsp import Server

EDITS = 200


def source_with(diagnostics: int) -> bytes:
    return b"".join(b"x%d: int = ''\n" % number for number in range(diagnostics))


async def compare(root: Path, source: bytes) -> None:
    argv = [install(parse_spec("ty")).program(), "server"]
    (root / "a.py").write_bytes(source)
    uri = (root / "a.py").as_uri()
    ours = Server(
        argv, root=root, env=os.environ, settings={}, cpus=(), timeout=600, log=root / "log"
    )
    ours.initialize()
    ours.show("a.py", source.decode())
    # pygls cannot parse the capabilities that ty announces, so it is told to skip them.
    converter = default_converter()
    converter.register_structure_hook(types.ServerCapabilities, lambda _, kind: kind())
    theirs = LanguageClient("pygls", "0", converter_factory=lambda: converter)
    await theirs.start_io(*argv, cwd=root)
    pulls = types.TextDocumentClientCapabilities(diagnostic=types.DiagnosticClientCapabilities())
    capabilities = types.ClientCapabilities(text_document=pulls)
    await theirs.initialize_async(types.InitializeParams(capabilities, root_uri=root.as_uri()))
    theirs.initialized(types.InitializedParams())
    opened = types.TextDocumentItem(uri, "python", 0, source.decode())
    theirs.text_document_did_open(types.DidOpenTextDocumentParams(opened))

    async def by_ours(revision: int) -> None:
        edited, plant = plant_edit("a.py", source, revision)
        ours.show("a.py", edited.decode())
        ours.wait_for(plant)

    async def by_pygls(revision: int) -> None:
        edited, plant = plant_edit("a.py", source, revision)
        change = types.TextDocumentContentChangeWholeDocument(edited.decode())
        document = types.VersionedTextDocumentIdentifier(revision, uri)
        theirs.text_document_did_change(types.DidChangeTextDocumentParams(document, [change]))
        request = types.DocumentDiagnosticParams(types.TextDocumentIdentifier(uri))
        report = await theirs.text_document_diagnostic_async(request)
        assert any(plant.mark in item.message for item in report.items)

    shuffler = random.Random(0)
    wall_ms = {by_ours: [], by_pygls: []}
    cpu_ms = {by_ours: [], by_pygls: []}
    with closing(ours):
        for revision in range(1, EDITS + 1):
            for client in shuffler.sample(list(wall_ms), 2):
                start, cpu_start = time.perf_counter(), time.process_time()
                await client(revision)
                wall_ms[client].append(1000 * (time.perf_counter() - start))
                cpu_ms[client].append(1000 * (time.process_time() - cpu_start))
    await theirs.shutdown_async(None)
    theirs.exit(None)
    await theirs.stop()
    for client in wall_ms:
        wall, cpu = statistics.median(wall_ms[client]), statistics.median(cpu_ms[client])
        print(f"  {client.__name__}: median {wall:.2f} ms, of which the client's CPU {cpu:.2f} ms")


if __name__ == "__main__":
    for count in (0, 50):
        print(f"A file with {count + 1} diagnostics")
        with scratch_folder() as folder:
            asyncio.run(compare(folder, source_with(count)))
