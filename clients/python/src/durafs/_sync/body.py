# Generated from _async/body.py by tools/generate.py: do not edit.
"""The body of an upload."""

import io
import typing
from collections.abc import Generator
from typing import IO

from .._pipes import becomes_readable, is_pipe, take_buffered
from . import runtime

_PIECE = 256 << 10


class Body:
    """Bytes, a binary file from its position on, or an iterable of bytes."""

    def __init__(self, source: runtime.Source) -> None:
        if isinstance(source, str | io.TextIOBase):
            raise TypeError("this takes bytes, a binary file or an iterable of bytes, and not text or a file's name")
        self._source = source
        self._file: IO[bytes] | None = None
        self.small: bytes | None = None
        """All of it, if it goes in one write."""
        if isinstance(source, bytes) and len(source) <= _PIECE:
            self.small = source
        elif isinstance(source, bytes | bytearray | memoryview):
            self._file = io.BytesIO(source)
        elif hasattr(source, "readable"):
            self._file = typing.cast(IO[bytes], source)
        self._start = self._file.tell() if self._file is not None and self._file.seekable() else None
        self._begun = False
        self.abandoned = False
        """Is set when nobody wants the rest, to end the wait for a pipe."""
        self.failure: Exception | None = None
        """What the source has raised. It is set before the daemon can see the body break off."""
        self.sent = len(self.small or b"")

    def rewind(self) -> bool:
        """Goes back to the start, and says whether it could."""
        if self._file is None or self._start is None:
            return not self._begun
        self._file.seek(self._start)
        return True

    def pieces(self) -> Generator[bytes, None]:
        self._begun, self.sent = True, 0
        try:
            for piece in self._pieces():
                data = piece if isinstance(piece, bytes) else bytes(memoryview(piece))
                # httpcore copies what is left of a piece after each write, so none may be long.
                for start in range(0, len(data), _PIECE):
                    yield data[start : start + _PIECE]
                self.sent += len(data)
        except Exception as error:
            if not self.abandoned:
                self.failure = error
            raise

    def _pieces(self) -> Generator[bytes, None]:
        if self._file is None:
            for piece in runtime.iterate(typing.cast(typing.Any, self._source)):
                yield piece
            return
        # read1 gives what a pipe has, without waiting for more.
        read = self._file.read1 if isinstance(self._file, io.BufferedReader) else self._file.read
        if piped := is_pipe(self._file):
            yield take_buffered(self._file)
        while True:
            ready = not piped or runtime.blocking(becomes_readable, self._file)
            if self.abandoned:
                raise EOFError("the rest of the body is not wanted")
            if ready:
                if (piece := runtime.blocking(read, _PIECE)) == b"":
                    return
                yield piece
