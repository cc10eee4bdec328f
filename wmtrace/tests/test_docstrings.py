"""Each public name says what it does, and its example runs."""

import doctest

import pytest

import wmtrace


@pytest.mark.parametrize("name", wmtrace.__all__)
def test_the_example_runs(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    subject = getattr(wmtrace, name)
    assert subject.__doc__
    names = {"wmtrace": wmtrace, name: subject}
    examples = doctest.DocTestParser().get_doctest(subject.__doc__, names, name, None, None)
    assert not doctest.DocTestRunner().run(examples).failed
