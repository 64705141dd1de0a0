"""A second pass over a run's recordings, which joins each day's /a/ and speech for the AVQI."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from phonara.cohort.cohort import Cohort
from phonara.cohort.day_keys import check_one_person
from phonara.cohort.indices import occasions, vowel_items
from phonara.cohort.protocol import recorded_tasks
from phonara.core.errors import Finding, PhonaraError, Rejection
from phonara.core.prose import count
from phonara.core.workers import Workers
from phonara.tasks.indices import AVQI, AVQI_REASON, TASKS_OF_INDEX
from phonara.tasks.speech import SpeechTask
from phonara.voice.conditions import conditions
from phonara.voice.recording import Recording
from phonara.workflows.batch import resume_key
from phonara.workflows.takes import Take

_SPEECH = TASKS_OF_INDEX[AVQI.name][1:]
_MOST_SPEECH_S = 60
# The index moves by 0.1 with where its blocks fall. So a file's own edges are kept, as in Praat.
_LEAD_S, _MARGIN_S = 2.0, 0.1
_UNMEASURED = "No voiced speech or no cycles were found, or a file could not be read again."


def avqi_columns(
    cohort: Cohort, takes: Sequence[Take], workers: Workers, journal: Path | None
) -> dict[str, pd.Series]:
    """For each speech row that is used, the index or why it has none. Empty without both tasks."""
    tasks = recorded_tasks(cohort)
    if tasks is None or takes[0].task.options.classic:
        return {}
    is_vowel, is_speech = vowel_items(tasks) == "a", tasks["task"].isin(_SPEECH)
    if not (is_vowel.any() and is_speech.any()):
        return {}
    day, is_good = occasions(cohort, tasks), ~cohort.rejected
    unfit = _why_unfit(cohort, [day, tasks["task"], tasks["item"]])
    reasons = pd.Series(index=tasks.index, dtype="str")
    pairs: list[tuple[int, int]] = []
    for _, own in tasks.assign(unfit=unfit)[(is_vowel | is_speech) & is_good].groupby(day):
        speech, vowels = own[own["task"] != "vowel"], own[own["task"] == "vowel"]
        if vowels.empty:
            reasons[speech.index] = "No usable /a/ of this person, day and state."
        elif vowels["unfit"].notna().all():
            reasons[speech.index] = vowels["unfit"].iloc[0]
        else:
            reasons[speech.index] = speech["unfit"]
            pairs += _pairs(speech[speech["unfit"].isna()], vowels.index[vowels["unfit"].isna()])

    found = np.full(len(pairs), np.nan)
    keys = [f"avqi {resume_key([takes[s]])} {resume_key([takes[v]])}" for s, v in pairs]
    for index, value in workers.resume(
        "AVQI", keys, lambda k: partial(_avqi, *(takes[row] for row in pairs[k])), journal, np.nan
    ):
        found[index] = value
    values = pd.Series(found).groupby([row for row, _ in pairs]).mean()
    reasons[values.index[values.isna()]] = _UNMEASURED
    return {AVQI.name: values.reindex(tasks.index), AVQI_REASON: reasons}


def avqi_findings(table: pd.DataFrame) -> list[Finding]:
    if (reasons := table[AVQI_REASON].dropna()).empty:
        return []
    message = f"No AVQI for {count(len(reasons), 'recording')}. The first: {reasons.iloc[0]}"
    return [Finding("no-avqi", message, "note")]


def _why_unfit(cohort: Cohort, slots: list[pd.Series]) -> pd.Series:
    if cohort.person is None:
        try:
            check_one_person(cohort, slots)
        except PhonaraError:
            return pd.Series("Nothing says whose each file is.", cohort.table.index, dtype="str")

    def fault(file: str, bandwidth_hz: float, kbit_per_s: float) -> str | None:
        made = conditions(None, bandwidth_hz, kbit_per_s)
        if made.get("bandwidth") != "full":
            return (
                f"{file} has sound up to {bandwidth_hz:,.0f} Hz, and AVQI needs 10,000. Record at "
                "a sample rate of 20 kHz or more."
            )
        if made["compression"] == "heavy":
            return f"{file} is too compressed for AVQI, at {kbit_per_s:.0f} kbit/s. Record as WAV."
        return None

    rows = cohort.table[["file", "bandwidth_hz", "kbit_per_s"]].to_numpy()
    return pd.Series([fault(*row) for row in rows], cohort.table.index, dtype="str")


def _pairs(speech: pd.DataFrame, vowels: Sequence[int]) -> Iterator[tuple[int, int]]:
    """Every take of the /a/ and of one item, in turn. A reading goes before a monologue."""
    slots = [(_SPEECH.index(task), item) for task, item in speech[["task", "item"]].to_numpy()]
    rows = [row for row, slot in zip(speech.index, slots, strict=True) if slot == min(slots)]
    for turn in range(max(len(rows), len(vowels)) if rows else 0):
        yield rows[turn % len(rows)], vowels[turn % len(vowels)]


def _avqi(speech: Take, vowel: Take) -> float:
    from phonara.voice.avqi import avqi

    try:
        return float(f"{avqi(_own_speech(speech), _held_vowel(vowel)):.9g}")
    except Rejection:
        return np.nan


def _own_speech(take: Take) -> Recording:
    """The start of the span, without other voices, and silent outside it."""
    task = take.task
    assert isinstance(task, SpeechTask)
    sound, segments = task.final_segments(*task.read(take.file.source))
    start_s, end_s = segments.span
    others = [each[:2] for each in segments.tiers["pauses"] if each.label == "other"]
    latest_s = start_s + _MOST_SPEECH_S
    for other_start_s, other_end_s in others:
        latest_s += (other_end_s - other_start_s) * (other_start_s < latest_s)
    first_s = max(0.0, start_s - _LEAD_S)
    last_s = min(end_s + _LEAD_S, latest_s, sound.duration_s)
    if sound.full_rate:  # a long recording is held at a lower rate
        part = (task.start_s(sound) + first_s, task.start_s(sound) + last_s)
        options = replace(task.options, part=part, channel=sound.channel)
        sound = replace(task, options=options).read(take.file.source)[0]
    else:
        sound = sound.part(first_s, last_s)

    times_s = first_s + np.arange(len(sound.samples)) / sound.rate_hz
    margin_s = 0 if segments.is_manual else _MARGIN_S
    is_own = np.ones(len(times_s), bool)
    for other in others:
        is_own[slice(*np.searchsorted(times_s, other))] = False
    is_inside = (times_s >= start_s - margin_s) & (times_s <= end_s + margin_s)
    return Recording(np.where(is_inside, sound.samples, 0.0)[is_own], sound.rate_hz)


def _held_vowel(take: Take) -> Recording:
    """A span that was marked by hand, or else all that was held on the breath."""
    from phonara.voice.phonation import phonation

    assert isinstance(take.task, SpeechTask)
    sound, segments = take.task.final_segments(*take.task.read(take.file.source))
    if segments.is_manual:
        return sound.part(*segments.span)
    start_s, end_s = phonation(sound, segments.span)
    return sound.part(
        0 if start_s < _MARGIN_S else start_s,
        sound.duration_s if end_s > sound.duration_s - _MARGIN_S else end_s,
    )
