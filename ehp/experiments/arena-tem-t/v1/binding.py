"""Arena and TEM-t."""

from ehp_research.models.tem_t.walking import Walking


class Bound(Walking):
    pass
