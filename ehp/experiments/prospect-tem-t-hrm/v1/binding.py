"""Prospect and both models: a frozen TEM-t recalls the map, and HRM plans on it."""

from ehp_research.models.remembering.model import Remembering


class Bound(Remembering):
    pass
