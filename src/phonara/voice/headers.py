"""What an audio file's first bytes say: that it is audio, and how long it should be.

FFmpeg plays what is left of a cut-off WAV, NSP, MP3 or Ogg without a word.
"""

import os
import re
from typing import BinaryIO

_HEAD_BYTES = 2**16
_SPARE_BYTES = 64
_UNKNOWN_SIZE = 0x7FFF0000  # and above: a stream's way of stating no length
_AUDIO = re.compile(
    rb"(RIFF|RF64)....WAVE|riff|fLaC|OggS|ID3|\xff[\xe2-\xfb]|....(ftyp|moov|mdat|wide)"
    rb"|\x1a\x45\xdf\xa3|#!AMR|FORM|caff|\x30\x26\xb2\x75",
    re.DOTALL,
)
_XING = re.compile(
    rb"\xff[\xe2-\xfb][^\xff]{2}\x00{9,34}(?:Xing|Info)\0\0\0[\x03\x07\x0f](.{4})(.{4})", re.DOTALL
)


class Header:
    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self.size = file.seek(0, os.SEEK_END)
        self._head = self._read(0, _HEAD_BYTES)

    @property
    def is_audio(self) -> bool:
        return bool(_AUDIO.match(self._head))

    @property
    def mp3_frames(self) -> int:
        """0 unless the encoder wrote their number."""
        xing = _XING.search(self._head)
        return int.from_bytes(xing[1], "big") if xing else 0

    @property
    def is_cut_off(self) -> bool:
        return self._stated_size() > self.size + _SPARE_BYTES

    def _stated_size(self) -> int:
        if self._head.startswith(b"RIFF"):
            return self._end_of_wav()
        if self._head.startswith(b"FORMDS16"):
            return self._number(8)
        if self._head.startswith(b"OggS"):
            return self._end_of_last_page()
        xing = _XING.search(self._head)
        return int.from_bytes(xing[2], "big") if xing else 0

    def _end_of_wav(self) -> int:
        """A WAV states its own size and its samples'. If either fits, the other is garbled."""
        whole, at = self._number(4), 12
        if abs(whole - self.size) <= _SPARE_BYTES:
            return whole
        while at < min(self.size, _HEAD_BYTES) and self._read(at, 4) != b"data":
            at += 8 + (self._number(at + 4) + 1) // 2 * 2
        samples = self._number(at + 4) if self._read(at, 4) == b"data" else 0
        if 0 < samples < _UNKNOWN_SIZE:
            return at + 8 + samples
        return whole if whole < _UNKNOWN_SIZE else 0

    def _end_of_last_page(self) -> int:
        start = max(0, self.size - _HEAD_BYTES)
        tail = self._read(start, _HEAD_BYTES)
        page = max(tail.rfind(b"OggS"), 0)
        segments = sum(tail[page + 26 : page + 27])
        return start + page + 27 + segments + sum(tail[page + 27 : page + 27 + segments])

    def _number(self, at: int) -> int:
        return int.from_bytes(self._read(at, 4), "little")

    def _read(self, at: int, count: int) -> bytes:
        self._file.seek(at)
        return self._file.read(count)
