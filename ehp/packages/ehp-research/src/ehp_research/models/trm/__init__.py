"""The Tiny Recursive Model."""
