"""Speaking freely."""

from phonara.tasks.connected import ConnectedSpeech


class Monologue(ConnectedSpeech):
    name = "monologue"
    instructions = "Talk for about a minute, in your usual voice, about your day or an interest."


TASK = Monologue()
