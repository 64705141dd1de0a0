"""The sustained vowel."""

from phonara.tasks.task import Task
from phonara.tasks.vowel_measures import CLASSIC, EXTENDED, TABLES_ONLY


class Vowel(Task):
    name = "vowel"
    medium = "audio"
    measures = CLASSIC + EXTENDED
    tables_only = TABLES_ONLY


TASK = Vowel()
