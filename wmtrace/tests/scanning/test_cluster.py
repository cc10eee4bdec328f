import pytest

from wmtrace.core.errors import WMTraceError
from wmtrace.scanning.cluster import run_on_ray


def test_a_refused_connection_gives_rays_reason(monkeypatch):
    ray = pytest.importorskip("ray")

    def refuse(*arguments, **options):
        raise ConnectionError("this client has no token")

    monkeypatch.setattr(ray, "init", refuse)
    with pytest.raises(WMTraceError, match=r"at 127\.0\.0\.1:6390.*has no token"):
        next(run_on_ray(None, iter([]), "127.0.0.1:6390"))
