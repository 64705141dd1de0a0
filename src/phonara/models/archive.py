"""Reading an untrusted zip of JSON and arrays, in bounded time and memory."""

import io
import json
import math
import zipfile
import zlib
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.lib import format as npy

MAX_BYTES, MAX_PARTS = 2**30, 100_000
_SMALL_BYTES, _MAX_RATIO = 2**26, 200  # models shrink less than 50 times; zeros, 1,000 times
_MAX_EMPTY_AXIS = 2**20

_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError, OSError)


class Damaged(Exception):
    """The file is not what Phonara writes. The message says how."""


class TooLarge(Exception):
    """The message says which limit the file is past."""


class Archive:
    def __init__(self, file: Path | bytes) -> None:
        if isinstance(file, Path):
            self._limit(file.stat().st_size)
            file = file.read_bytes()
        try:
            self._zip = zipfile.ZipFile(io.BytesIO(file))
        except _ZIP_ERRORS as error:
            raise Damaged("it is not a whole zip file") from error
        self._parts = {part.filename: part for part in self._zip.infolist()}
        if len(self._parts) > MAX_PARTS:
            raise TooLarge(f"has over {MAX_PARTS:,} parts")
        self._limit(size := sum(part.file_size for part in self._parts.values()))
        if size > max(_SMALL_BYTES, _MAX_RATIO * len(file)):
            raise TooLarge(f"unpacks to over {_MAX_RATIO} times its size")
        self._read_budget = min(MAX_BYTES, max(_SMALL_BYTES, 4 * size))

    @property
    def names(self) -> list[str]:
        return list(self._parts)

    def read(self, name: object) -> bytes:
        part = self._parts.get(name) if isinstance(name, str) else None
        if part is None:
            raise Damaged(f"it lacks the part {name!r:.40}")
        # Other methods unpack without a bound, and the flag means a password.
        if (
            part.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
            or part.flag_bits & 1
        ):
            raise Damaged(f"{name!r:.40} is packed in an unknown way")
        self._read_budget -= part.file_size
        if self._read_budget < 0:
            raise Damaged("it names its parts many times over")
        try:
            with self._zip.open(part) as stream:
                return stream.read(part.file_size + 1)
        except (*_ZIP_ERRORS, OverflowError) as error:
            raise Damaged(f"{name!r:.40} cannot be unpacked") from error

    def json(self, name: str, max_mb: int = 32) -> Any:
        if name in self._parts and self._parts[name].file_size > max_mb * 2**20:
            raise TooLarge(f"has over {max_mb} MB in {name}")
        try:
            return json.loads(self.read(name))
        except (ValueError, RecursionError) as error:
            raise Damaged(f"{name} is not JSON") from error

    def array(self, name: object) -> np.ndarray:
        """Unlike `numpy.load`, it does not trust the array's header when it allocates memory."""
        stream = io.BytesIO(content := self.read(name))
        try:
            is_first = npy.read_magic(stream) == (1, 0)
            read_header = npy.read_array_header_1_0 if is_first else npy.read_array_header_2_0
            shape, by_column, dtype = read_header(stream)
            cells = np.frombuffer(content, dtype, offset=stream.tell())
            if cells.size != math.prod(shape) or max((0, *shape)) > cells.size + _MAX_EMPTY_AXIS:
                raise ValueError("the header has another size")
            return cells.reshape(shape, order="F" if by_column else "C")
        except (ValueError, TypeError, SyntaxError, TokenError, RecursionError) as error:
            raise Damaged(f"{name!r:.40} is not a whole array") from error

    @staticmethod
    def _limit(size: int) -> None:
        if size > MAX_BYTES:
            raise TooLarge(f"unpacks to over {MAX_BYTES // 2**30} GB")
