"""TEM-t on a family tree."""

from ehp_research.models.tem_t.walking import Walking


class Bound(Walking):
    pass
