"""The real server, and a real TLS proxy before it, on loopback."""

import datetime
import re
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

MANUAL = Path(__file__).parents[2] / "docs" / "serve.md"
HOST = "wmtrace.example.org"


class Proxy(NamedTuple):
    address: str
    host: str
    certificate: Path


@pytest.fixture(scope="session")
def serve():
    """Start the real server on a free loopback port. Gives its address and its process."""
    started = []

    def start(*arguments):
        command = [sys.executable, "-m", "wmtrace", "serve", "--port", "0", *map(str, arguments)]
        process = subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )
        started.append(process)
        announcement = process.stdout.readline()
        assert "http://127.0.0.1:" in announcement, announcement
        return re.search(r"http://[\d.:]+", announcement)[0], process

    yield start
    for process in started:
        process.kill()
        process.wait()
        process.stdout.close()


def write_certificate(folder):
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, HOST)])
    now = datetime.datetime.now(datetime.UTC)
    day = datetime.timedelta(days=1)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    builder = builder.add_extension(x509.SubjectAlternativeName([x509.DNSName(HOST)]), False)
    pem = serialization.Encoding.PEM
    (folder / "cert.pem").write_bytes(builder.sign(key, hashes.SHA256()).public_bytes(pem))
    (folder / "key.pem").write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )


@pytest.fixture
def proxy(tmp_path):
    """Start nginx before a server, configured as the manual says."""
    nginx = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
    if not nginx:
        pytest.skip("nginx is not installed")
    started = []

    def start(upstream):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        site = re.search(r"```nginx\n(.*?)```", MANUAL.read_text("utf-8"), re.DOTALL)[1]
        site = site.replace("listen 443", f"listen 127.0.0.1:{port}")
        site = site.replace("http://127.0.0.1:8000", upstream)
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        folders = " ".join(f"{kind}_temp_path {kind};" for kind in kinds)
        (tmp_path / "nginx.conf").write_text(
            "daemon off; master_process off; pid nginx.pid; events {}\n"
            f"http {{ access_log off; {folders}\n{site} }}"
        )
        write_certificate(tmp_path)
        command = [nginx, "-p", tmp_path, "-c", tmp_path / "nginx.conf", "-e", "error.log"]
        started.append(process := subprocess.Popen(command))
        while not (tmp_path / "nginx.pid").exists():
            assert process.poll() is None, (tmp_path / "error.log").read_text()
            time.sleep(0.02)
        return Proxy(f"https://127.0.0.1:{port}/wmtrace/", HOST, tmp_path / "cert.pem")

    yield start
    for process in started:
        process.kill()
        process.wait()
