"""Tracing a printed spiral."""

from phonara.tasks.tracing import Tracing


class Spiral(Tracing):
    name = "spiral"


TASK = Spiral()
