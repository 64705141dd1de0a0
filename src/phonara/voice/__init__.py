"""A recording to measures."""

HOLD = 'Take a breath and hold one steady "aaah" for at least 3 seconds.'
