"""What the speech tasks share: decoding, the choice of channel, and segments in time."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, ClassVar

from phonara.core.collection import Source
from phonara.core.errors import Rejection
from phonara.tasks.segments import Correction
from phonara.tasks.segments import Interval as Interval
from phonara.tasks.segments import Segments as Segments
from phonara.tasks.segments import Tier as Tier
from phonara.tasks.task import Options, Row, Task
from phonara.voice import BRIEF_S, LONGEST_S

if TYPE_CHECKING:
    import numpy as np

    from phonara.voice.recording import Recording, Span

    Contour = tuple[np.ndarray, np.ndarray]


class SpeechTask(Task["Recording", Segments]):
    """A subclass gives `name`, `instructions`, `measures`, `tiers`, `segment` and `measure`."""

    medium = "audio"
    noun = "recording"
    legend = "The shaded span was measured."
    conditions: ClassVar[tuple[str, ...]] = (
        *("recipe", "codec", "kbit_per_s", "sample_rate", "bandwidth_hz", "duration_s"),
        *("level_db", "noise_db", "clipped_fraction"),
    )
    details: ClassVar[tuple[str, ...]] = (
        *("span_start_s", "span_end_s", "pitch_floor_hz", "pitch_ceiling_hz", "channel"),
        *conditions,
    )
    text_details = ("recipe", "codec")
    shortest_span_s = 0.6
    longest_s = BRIEF_S
    tiers: ClassVar[tuple[Tier, ...]] = ()
    """What `segment` marks within the span."""

    def check(self, recording: "Recording", segments: Segments) -> None:
        """Quality rules that also hold for segments given by hand, and that choose the channel."""

    def segment_within(self, recording: "Recording", span: "Span") -> Segments:
        """The segments of the span that a participant sheet or a TextGrid gives."""
        return self.segment(recording.part(*span)).retimed(lambda time_s: time_s + span[0])

    def pitch(self, recording: "Recording", segments: Segments) -> "Contour | None":
        """The times and the hertz of the pitch that is measured, for the report to draw."""
        return None

    def caption(self, row: Row) -> str:
        return f"{row['span_start_s']:.2f} to {row['span_end_s']:.2f} s"

    def read(self, source: Source) -> list["Recording"]:
        """The `candidates` among the channels of the file, or of this task's part of it."""
        from phonara.voice.decode import Decoder

        if self.options.part is None:
            return self.candidates(Decoder(source, self.longest_s).whole())
        return self.candidates(next(Decoder(source, LONGEST_S).parts([self.options.part])))

    def candidates(self, channels: Sequence["Recording"]) -> list["Recording"]:
        """The loudest first. Of a long sound only one is kept, which its excerpts choose."""
        from phonara.voice.channels import TWO_CHANNELS, excerpts, most_voiced
        from phonara.voice.decode import loudest_first

        ordered = loudest_first(channels, self.options.channel)
        if len(ordered) == 1 or ordered[0].duration_s <= BRIEF_S:
            return ordered
        brief = excerpts(ordered)
        try:
            chosen = replace(self, options=Options())._choose_channel(brief, None)[0]
        except Rejection as rejection:
            if str(rejection).startswith(TWO_CHANNELS):
                raise
            chosen = most_voiced(brief)
        return [ordered[brief.index(chosen)]]

    def start_s(self, recording: "Recording") -> float:
        """Where in the file the sound that was `read` begins."""
        rate_hz = (recording.full_rate or recording).rate_hz
        return round(self.options.part[0] * rate_hz) / rate_hz if self.options.part else 0.0

    def measure_file(self, path: Source) -> Row:
        try:
            channels = self.read(path)
        except Rejection as rejection:
            return self.rejected(rejection)
        return self.measure_recording(*channels)

    def measure_recording(self, *channels: "Recording", segments: Segments | None = None) -> Row:
        """As `measure_file`, for channels in memory, the loudest first.

        `segments` are used in place of those that `segment` would find.
        """
        from phonara.voice import quality

        recording = channels[0]
        row: Row = {
            "recorded_at": recording.recorded_at,
            "recipe": self.recipe,
            "codec": recording.codec,
            "kbit_per_s": recording.kbit_per_s,
            "sample_rate": (recording.full_rate or recording).rate_hz,
            "duration_s": recording.duration_s,
            "channel": self.options.channel,
        }
        try:
            recording, segments = self.final_segments(*channels, given=segments)
            row["channel"] = recording.channel
            measured = self.measure(recording, segments)
            if "bandwidth_hz" not in measured:  # a task that needs the conditions reports them
                measured |= quality.conditions(recording.part(*segments.span))
        except Rejection as rejection:
            return row | self.rejected(rejection)
        flags = [*segments.flags, *str(measured.get("flags") or "").split()]
        flags += ["manual"] if segments.is_manual or self.options.part else []
        start, end = (self.start_s(recording) + time_s for time_s in segments.span)
        row |= {"quality": "ok", "span_start_s": start, "span_end_s": end, **measured}
        return row | {"flags": " ".join(dict.fromkeys(flags)) or None}

    def final_segments(
        self, *channels: "Recording", given: Segments | None = None
    ) -> tuple["Recording", Segments]:
        """The channel and the segments that are measured, after any correction."""
        from phonara.voice.quality import check_sound

        check_sound(channels[0], self.instructions)
        if given is None and self.options.correction:
            channels, given = self._corrected(channels, self.options.correction)
        return self._choose_channel(channels, given)

    def _corrected(
        self, channels: tuple["Recording", ...], correction: Correction
    ) -> tuple[tuple["Recording", ...], Segments | None]:
        """The channels, first the one that was marked, and the segments that are asked for."""
        from phonara.tasks.corrections import bad_textgrid, check_recording, corrected
        from phonara.voice import stamp

        grid, start_s = correction.grid, self.start_s(channels[0])
        try:
            if not self.options.part:
                check_recording(grid, channels[0].duration_s, lambda: stamp.sound_codes(channels))
                if stamp.is_unedited(grid):
                    return channels, None
            recording, found = self.automatic_segments(*channels)
            given = corrected(grid, self.tiers, found and found.retimed(lambda t: t + start_s))
        except Rejection as fault:
            raise bad_textgrid(correction.name, fault) from None
        if given and found:
            channels = (recording, *(each for each in channels if each is not recording))
        return channels, given and given.retimed(lambda time_s: max(time_s - start_s, 0))

    def automatic_segments(self, *channels: "Recording") -> tuple["Recording", Segments | None]:
        """What is found with no correction, even if a quality rule then rejects it."""
        from phonara.voice.channels import most_voiced

        with suppress(Rejection):
            return self._choose_channel(channels, None)
        recording = most_voiced(channels)
        with suppress(Rejection):
            return recording, self._segments(recording, None).retimed(recording.nearest_sample_s)
        return recording, None

    def _choose_channel(
        self, channels: Sequence["Recording"], given: Segments | None
    ) -> tuple["Recording", Segments]:
        """The first channel that holds the task, unless another has some other voice."""
        from phonara.voice.channels import check_one_voice, distinct, most_voiced

        found, rejections, candidates = {}, {}, distinct(channels)
        for each in candidates:
            try:
                found[each] = self._checked_segments(each, given)
            except Rejection as rejection:
                rejections[each] = rejection
        if not found:
            raise rejections[most_voiced(candidates)]
        check_one_voice(candidates, {each: segments.span for each, segments in found.items()})
        return next(iter(found.items()))

    def _checked_segments(self, recording: "Recording", given: Segments | None) -> Segments:
        segments = self._segments(recording, given)
        self.check(recording, segments)
        return segments.retimed(recording.nearest_sample_s)

    def _segments(self, recording: "Recording", given: Segments | None) -> Segments:
        start, end = self.options.span_start_s, self.options.span_end_s
        if given is None and start is None and end is None:
            return self.segment(recording)
        span = given.span if given else (start or 0.0, end or recording.duration_s)
        self._check_span(*span, recording.duration_s)
        segments = given if given and given.tiers else self.segment_within(recording, span)
        return replace(segments, is_manual=True)

    def _check_span(self, start: float, end: float, duration_s: float) -> None:
        is_outside = start < 0 or end > duration_s + 0.05
        if is_outside or min(end, duration_s) - start < self.shortest_span_s:
            raise Rejection(
                f"Bad span: {start:g} to {end:g} s was asked for, of {duration_s:.2f} s. Give at "
                f"least {self.shortest_span_s} s that lies within the recording."
            )
