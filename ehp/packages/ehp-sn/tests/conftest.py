from contextlib import contextmanager

import pytest
from toys import toy_workspace

from ehp_sn import EhpError


@pytest.fixture
def workspace(tmp_path):
    return toy_workspace(tmp_path / "workspace")


@pytest.fixture(scope="session")
def refused():
    """`with refused(code, words):` expects that category of error, with those words."""

    @contextmanager
    def expect(code, words=None):
        with pytest.raises(EhpError, match=words) as caught:
            yield
        assert caught.value.code == code

    return expect
