from collections import Counter

import pytest

from ehp_research.registration import register
from ehp_sn.discovery import Registry, installed

pytestmark = [pytest.mark.medium, pytest.mark.conformance]


def test_the_entry_point_registers_every_reusable_component_and_no_experiment_figure():
    register(registry := Registry())
    kinds = Counter(definition.kind for definition in registry.definitions.values())
    assert kinds == {"substrate": 4, "task": 4, "model": 4, "analysis": 4, "figure": 6}
    assert installed().definitions.keys() >= registry.definitions.keys()
    assert not installed().warnings
