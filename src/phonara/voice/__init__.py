"""A recording to measures."""
