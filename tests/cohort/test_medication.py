import pandas as pd
import pytest

from phonara import PhonaraError
from phonara.cohort.medication import medication_columns, read_state
from phonara.cohort.scales import MEDICATION, SCALES, clinic_scale, find_scale


def test_states_are_read_as_people_write_them_and_codes_are_not_guessed():
    written = {
        "on": ["ON", " on ", "on medication", "Med-ON", "ON state", "ON with dyskinesia"],
        "off": ["Off-med", "OFF meds", "practically defined off", "off levodopa"],
        "none": ["None", "no medication", "unmedicated", "de novo"],
        "unknown": ["", None, float("nan"), "?", "n/a"],
        None: ["1", 0, "yes", "no", "on/off", "wearing off", "not on", "levodopa", "DBS on"],
    }
    for state, cells in written.items():
        assert [read_state(cell) for cell in cells] == [state] * len(cells)
    assert [read_state(words) for words in MEDICATION.values()] == list(MEDICATION)


def test_the_column_is_found_by_its_name_and_a_plain_state_only_by_its_cells():
    for name in ("MedStatus", "med_state", "PDSTATE", "Medication", "On/Off", "state"):
        assert medication_columns(pd.DataFrame({name: ["ON"], "median": "on"})) == [name]
    assert medication_columns(pd.DataFrame({"state": ["Ohio"]})) == []


def test_a_scale_takes_only_its_own_values_and_a_threshold_has_a_source():
    SCALES["Hoehn_Yahr"].check(2.5)
    SCALES["motor_UPDRS"].check(20.5)
    for name, score in (("Hoehn_Yahr", 3.5), ("MDS_UPDRS_3_1", 1.5), ("UPDRS_item_5", 5)):
        with pytest.raises(PhonaraError, match="cannot be right"):
            SCALES[name].check(score)
    for name, scale in SCALES.items():
        assert clinic_scale(name) is scale
        assert find_scale(name).is_ordinal == scale.is_ordinal
        assert bool(scale.source) == bool(scale.important_difference)
