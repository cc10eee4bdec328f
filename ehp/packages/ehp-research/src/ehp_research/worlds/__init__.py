"""Worlds for Arena: any graph whose edges are labelled with actions."""

from ehp_research.worlds.reading import parse_world, read_world
from ehp_research.worlds.shapes import family_tree, hexagonal, line, square
from ehp_research.worlds.world import World

__all__ = ["World", "family_tree", "hexagonal", "line", "parse_world", "read_world", "square"]
