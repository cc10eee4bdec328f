import pytest

from typebench.contracts.progress import SILENT
from typebench.provision.environments import cached


def test_a_half_built_environment_is_rebuilt(tmp_path, monkeypatch):
    def interrupted(folder):
        (folder / "debris").mkdir(parents=True)
        raise KeyboardInterrupt

    monkeypatch.setenv("TYPEBENCH_CACHE", str(tmp_path))
    with pytest.raises(KeyboardInterrupt):
        cached("things", "key", interrupted, SILENT, "it")
    folder = cached("things", "key", lambda folder: folder.mkdir(), SILENT, "it")
    assert not (folder / "debris").exists()
    assert cached("things", "key", interrupted, SILENT, "it") == folder
