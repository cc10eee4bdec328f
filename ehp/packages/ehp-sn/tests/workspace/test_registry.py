from dataclasses import replace

import pytest
from toys import TOY_SUBSTRATE, TOY_TASK

from ehp_sn.core.references import parse_reference
from ehp_sn.definitions import Substrate, Task
from ehp_sn.workspace.registry import load_providers

pytestmark = [pytest.mark.small, pytest.mark.contract]
SECOND = replace(TOY_SUBSTRATE, ref="substrate:digits/v2")


def provider(name, *definitions):
    return name, lambda: lambda registry: registry.add(*definitions)


def test_listing_does_not_depend_on_load_order():
    registry = load_providers([provider("a", SECOND), provider("b", TOY_SUBSTRATE)])
    assert registry.all(Substrate) == [TOY_SUBSTRATE, SECOND]


def test_a_duplicate_is_an_error(refused):
    with refused("duplicate_reference"):
        load_providers([provider("a", TOY_TASK), provider("b", TOY_TASK)])


def test_a_broken_provider_adds_nothing_and_hides_nothing():
    registry = load_providers([provider("broken", SECOND, None), provider("sound", TOY_TASK)])
    assert list(registry.definitions) == [TOY_TASK.ref]
    assert "broken" in registry.warnings[0]


def test_a_bare_name_means_the_latest_version(refused):
    registry = load_providers([provider("a", TOY_SUBSTRATE, SECOND, TOY_TASK)])
    assert registry.get(Task, "Sums") is TOY_TASK
    assert registry.get(Substrate, "digits/v2") is SECOND
    assert registry.get(Substrate, "digits") is SECOND
    assert registry.get(Substrate, "digits/v1") is TOY_SUBSTRATE
    with refused("unknown_reference", "task:sums/v1"):
        registry.get(Task, "digits")


def test_references_have_one_grammar(refused):
    assert parse_reference("task:sums/v2#closeness") == ("task", "sums", 2, "closeness")
    for text in ("task:sums", "task:sums/v0", "thing:sums/v1", "task:../v1"):
        with refused("unknown_reference"):
            parse_reference(text)
