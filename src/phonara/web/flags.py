"""A recording's flags, in the words that staff read."""

from typing import Any

_WORDS = {
    "background-noise": "background noise",
    "background-voice": "a voice in the background",
    "breaths": "breaths between the syllables",
    "clipped": "too loud in places",
    "echo": "the room echoes",
    "fading": "the voice fades",
    "manual": "marked by hand",
    "octave-mended": "the pitch was hard to follow",
    "offset-removed": "an electrical offset was removed",
    "other-speech": "other speech was left out",
    "other-voice": "another voice was left out",
    "other-vowel": "another vowel was left out",
    "phonation-cut-off": "it starts or ends during the vowel",
    "several-trains": "several runs of syllables",
    "short-speech": "little speech",
    "slow": "slow syllables",
    "soft": "very quiet",
    "subharmonics": "a rough or doubled pitch",
    "uneven": "uneven syllables",
    "unlike-its-item": "it sounds like another vowel",
}


def flag_words(recording: Any) -> str:
    flags = str(recording.measures.get("flags", "")).split()
    # The recorder stops after a fixed time, so it cuts off nearly every vowel.
    if recording.source != "import" and not recording.file_name:
        flags = [each for each in flags if each != "phonation-cut-off"]
    words = "; ".join(_WORDS.get(each, each) for each in flags)
    return words[:1].upper() + words[1:]
