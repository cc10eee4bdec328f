"""TEM-t on a line of ranked items."""

from ehp_research.models.tem_t.walking import Walking


class Bound(Walking):
    pass
