"""Arena and TEM-t, under the settings in which grid cells emerge."""

from ehp_research.models.tem_t.walking import Walking


class Bound(Walking):
    pass
