import importlib
import pkgutil
import sys

import pytest

import ehp_research
from ehp_sn.definitions import Definition, Model
from ehp_sn.workspace.registry import Registry, installed

pytestmark = [pytest.mark.medium, pytest.mark.conformance]


def test_the_entry_point_registers_every_definition_in_the_package_under_its_own_reference():
    modules = pkgutil.walk_packages(ehp_research.__path__, "ehp_research.")
    values = [
        value for each in modules for value in vars(importlib.import_module(each.name)).values()
    ]
    written = [value for value in values if isinstance(value, Definition)]
    assert written
    for definition in written:
        assert installed().get(type(definition), definition.ref) is definition
    assert not installed().warnings


def test_a_model_is_one_file_that_is_imported_only_when_asked_for(tmp_path, monkeypatch):
    (tmp_path / "one_file_model.py").write_text(
        "from ehp_sn.definitions import Model, Settings\n"
        "MINE = Model('model:mine/v1', '', Settings)"
    )
    monkeypatch.syspath_prepend(tmp_path)
    registry = Registry()
    registry.defer("model:mine/v1", "one_file_model:MINE")
    assert "one_file_model" not in sys.modules
    assert registry.get(Model, "mine") is sys.modules["one_file_model"].MINE
