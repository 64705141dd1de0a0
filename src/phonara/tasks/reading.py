"""Reading a passage or a list of sentences aloud."""

from phonara.tasks.connected import ConnectedSpeech


class Reading(ConnectedSpeech):
    """The same text for everyone in a study, since most measures depend on it.

    >>> from phonara.voice.connected.synthesis import synthesise_speech
    >>> speech = synthesise_speech(pauses_s=[0.3, 0.6], words_a_phrase=2).recording
    >>> {name: len(marks) for name, marks in TASK.segment(speech).tiers.items()}
    {'pauses': 2, 'syllables': 12}
    """

    name = "reading"
    instructions = "Read the text aloud, in your usual voice and at your usual pace."


TASK = Reading()
