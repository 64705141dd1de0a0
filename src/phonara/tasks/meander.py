"""Tracing a printed meander."""

from phonara.tasks.tracing import Tracing


class Meander(Tracing):
    name = "meander"


TASK = Meander()
