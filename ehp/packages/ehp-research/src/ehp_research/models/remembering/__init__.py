"""HRM with a frozen TEM-t as its memory of a place."""
