import os

import pandas as pd
import pytest

from phonara import PhonaraError
from phonara.core.files import csv_text, write_atomically


def test_a_failed_write_leaves_the_old_file_and_nothing_else(save, monkeypatch, tmp_path):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    path = save("old")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(PhonaraError, match="No space"):
        write_atomically(path, "new")
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]


def test_text_never_becomes_a_formula_and_numbers_stay_numbers():
    table = pd.DataFrame({"=name": ["=1+1", "-1+x", "-3.5"], "low": [-1.5, 2, 3]})
    assert csv_text(table) == "'=name,low\n'=1+1,-1.5\n'-1+x,2\n-3.5,3\n"
