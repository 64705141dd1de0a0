"""The formants of /a/, /i/ and /u/, against simulated vocal tracts and Praat's usual settings."""

import pytest

from phonara.voice.decode import decode
from phonara.voice.formants import corner_formants
from phonara.voice.praat import as_sound
from phonara.voice.synthesis import synthesise

MAN, WOMAN = (3500, 4500), (4100, 5000)


def vowel(formants_hz, f0_hz=110, hnr_db=30):
    return synthesise(
        formants_hz=formants_hz, f0_hz=f0_hz, hnr_db=hnr_db, duration_s=0.6, rate_hz=16_000
    )


@pytest.mark.parametrize("hnr_db", [30, 17])
@pytest.mark.parametrize(
    ("item", "f0_hz", "formants_hz"),
    [
        ("a", 110, (730, 1090, 2440, *MAN)),
        ("i", 110, (270, 2290, 3010, *MAN)),
        ("u", 110, (320, 620, 2400, *MAN)),
        ("u", 120, (420, 1150, 2400, *MAN)),
        ("a", 210, (850, 1220, 2810, *WOMAN)),
        ("i", 210, (310, 2790, 3310, *WOMAN)),
        ("u", 210, (370, 950, 2670, *WOMAN)),
    ],
)
def test_each_formant_is_found_to_within_half_the_pitch_or_5_percent(
    item, f0_hz, formants_hz, hnr_db
):
    found = corner_formants(vowel(formants_hz, f0_hz, hnr_db), item)
    assert found == pytest.approx(formants_hz[:2], abs=f0_hz / 2, rel=0.05)


def test_telephone_sound_and_other_vowels_have_none():
    i = vowel((270, 2290, 3010, *MAN))
    assert corner_formants(i.resampled(8000).resampled(16_000), "i") is None
    assert corner_formants(i, "e") is None
    assert corner_formants(i, "u") is None


@pytest.mark.parametrize("item", "iu")
def test_a_clear_real_vowel_has_the_formants_of_praats_usual_settings(item, data):
    part = decode(data / f"italian-speech/{item}/HC01_2017_{item}2.flac").part(2, 4)
    praats = as_sound(part).to_formant_burg(maximum_formant=5000)
    middle = [sorted(praats.get_value_at_time(n, t) for t in praats.xs()) for n in (1, 2)]
    expected = [each[len(each) // 2] for each in middle]
    assert corner_formants(part, item) == pytest.approx(expected, rel=0.05)
