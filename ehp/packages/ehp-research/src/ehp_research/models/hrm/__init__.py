"""The Hierarchical Reasoning Model, and two ways to learn when it halts."""
