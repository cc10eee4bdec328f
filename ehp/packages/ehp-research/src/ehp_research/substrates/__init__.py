"""Task-neutral structure: graphs, topologies and fields."""
