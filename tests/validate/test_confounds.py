"""Audits of a day's row. The tables are simulated."""

import re

import numpy as np
import pandas as pd
import pytest

import phonara
from phonara.tasks import find_task

IS_PATIENT = np.arange(40) % 2 == 1


def findings(**changes):
    random, table = np.random.default_rng(0), {"id": [f"P{k}" for k in range(40)]}
    table["group"] = np.where(IS_PATIENT, "PD", "HC")
    for task, names in {"vowel": ["hnr"], "syllables": ["syllable_rate", "vot_s"]}.items():
        table |= {f"{task}.takes": 1, f"{task}.recipe": find_task(task).recipe}
        table |= {f"{task}.{name}": random.uniform(0.02, 0.1, 40) for name in names}
        table[f"{task}.noise_db"] = random.normal(-60, 2, 40)
        table[f"{task}.duration_s"] = random.normal(9, 1, 40)
    table = pd.DataFrame(table)
    for name, change in changes.items():
        (column,) = table.filter(like=name.replace("__", "."))
        table[column] = change(table[column])
    result = phonara.evaluate(table, "group", models="linear", folds=4, repeats=1)
    return {each.code: each.message for each in result.findings}


@pytest.mark.parametrize("is_uneven", [True, False])
def test_empty_cells_are_named_if_they_give_the_outcome_away(is_uneven):
    is_empty = IS_PATIENT & (np.arange(40) > 7) if is_uneven else np.arange(40) < 16
    found = findings(vot_s=lambda column: column.mask(is_empty))
    assert ("empty-predicts-outcome" in found) == is_uneven
    if is_uneven:
        expected = "syllables.vot_s, empty in 0 of 20 (HC) and 16 of 20 (PD)"
        assert expected in found["empty-predicts-outcome"]


def test_the_recording_confound_names_the_tasks_that_have_it():
    said = findings(syllables__noise_db=lambda column: column + 10 * IS_PATIENT)
    assert re.search(
        r"vowel \(not significant\) and syllables \(AUC [\d.]+, chiefly noise_db\)",
        said["recording-confound"],
    )


def test_a_slow_speakers_longer_file_is_no_confound():
    said = findings(syllables__duration_s=lambda column: column + 10 * IS_PATIENT)
    assert "recording-confound" not in said
