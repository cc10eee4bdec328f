"""TEM-t in a world of your own."""

from ehp_research.models.tem_t.walking import Walking


class Bound(Walking):
    pass
