"""The files that open() gives, with io's methods as coroutines. _sync/files.py has the same names."""

import asyncio
import codecs
import io
import os
import re
from collections.abc import Awaitable, Callable, Iterable
from typing import IO, AnyStr, Generic, Self

from .._modes import SPOOL_IN_MEMORY, Mode, new_spool, warn_unclosed
from .download import AsyncDownload

_BUFFER = 64 << 10


class _Reader(Generic[AnyStr]):
    def __init__(self, download: AsyncDownload, line_end: re.Pattern[AnyStr]) -> None:
        self._download = download
        self._line_end: re.Pattern[AnyStr] = line_end
        self._nothing: AnyStr = line_end.pattern[:0]
        self._held: AnyStr = self._nothing
        self._at = 0  # how much of _held has been read
        self.name = download.name
        self.etag = download.etag
        """The version that is being read, for `if_match`."""
        self.closed = False

    async def _receive(self) -> AnyStr:
        """Returns the next piece, which is empty only at the end."""
        raise NotImplementedError

    async def _take(self, size: int | None, one_line: bool) -> AnyStr:
        if self.closed:
            raise ValueError("I/O operation on closed file")
        pieces: list[AnyStr] = []
        left = -1 if size is None else size
        while left:
            if self._at == len(self._held):
                try:
                    self._held, self._at = await self._receive(), 0
                except BaseException:  # A read that is cancelled loses nothing.
                    self._held, self._at = self._nothing.join(pieces), 0
                    raise
                if not self._held:
                    break
            end = len(self._held) if left < 0 else min(len(self._held), self._at + left)
            line_end = self._line_end.search(self._held, self._at, end) if one_line else None
            pieces.append(self._held[self._at : line_end.end() if line_end else end])
            self._at += len(pieces[-1])
            left = 0 if line_end else left - len(pieces[-1])
        return self._nothing.join(pieces)

    async def read(self, size: int | None = -1) -> AnyStr:
        return await self._take(size, one_line=False)

    async def readline(self, size: int | None = -1) -> AnyStr:
        return await self._take(size, one_line=True)

    async def readlines(self) -> list[AnyStr]:
        return [line async for line in self]

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> AnyStr:
        if line := await self.readline():
            return line
        raise StopAsyncIteration

    async def aclose(self) -> None:
        self.closed = True
        await self._download.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()


class AsyncBinaryReader(_Reader[bytes]):
    def __init__(self, download: AsyncDownload) -> None:
        super().__init__(download, re.compile(b"\n"))

    async def _receive(self) -> bytes:
        return await self._download.read(_BUFFER)

    def tell(self) -> int:
        return self._download.position - (len(self._held) - self._at)

    async def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        if whence == os.SEEK_CUR:
            offset, whence = self.tell() + offset, os.SEEK_SET
        position = await self._download.seek(offset, whence)
        self._held, self._at = b"", 0
        return position


class AsyncTextReader(_Reader[str]):
    def __init__(self, download: AsyncDownload, mode: Mode) -> None:
        super().__init__(download, re.compile(mode.newline or "\r\n?|\n"))
        # It also holds back a last \r, so that no \r\n lies across two pieces.
        decoder = codecs.getincrementaldecoder(mode.encoding)(mode.errors)
        self._decoder = io.IncrementalNewlineDecoder(decoder, translate=mode.newline is None)

    async def _receive(self) -> str:
        while True:
            data = await self._download.read(_BUFFER)
            if (text := self._decoder.decode(data, final=not data)) or not data:
                return text

    async def seek(self, offset: int) -> int:
        """Goes to a byte of the file, at which a character must begin."""
        position = await self._download.seek(offset, os.SEEK_SET)
        self._decoder.reset()
        self._held, self._at = "", 0
        return position


class _Writer(Generic[AnyStr]):
    """Gathers what is written, and gives it to the daemon in one step at close."""

    def __init__(self, name: str, commit: Callable[[IO[bytes]], Awaitable[object]]) -> None:
        self.name = name
        self._commit = commit
        self._spool = new_spool()

    @property
    def closed(self) -> bool:
        return self._spool.closed

    def _encode(self, data: AnyStr) -> bytes:
        raise NotImplementedError

    async def write(self, data: AnyStr) -> int:
        encoded = self._encode(data)
        # A thread costs more than a short write, or than any to memory.
        if len(encoded) >= _BUFFER and self._spool.tell() + len(encoded) > SPOOL_IN_MEMORY:
            await asyncio.to_thread(self._spool.write, encoded)
        else:
            self._spool.write(encoded)
        return len(data)

    async def writelines(self, lines: Iterable[AnyStr]) -> None:
        for line in lines:
            await self.write(line)

    async def aclose(self) -> None:
        if not self.closed:
            with self._spool:
                self._spool.seek(0)
                await self._commit(self._spool)

    def discard(self) -> None:
        """Closes the file, and leaves the workspace as it was."""
        self._spool.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if kind is not None:
            self.discard()
        await self.aclose()

    def __del__(self) -> None:
        if not self.closed:
            self.discard()
            warn_unclosed(self.name)


class AsyncBinaryWriter(_Writer[bytes]):
    def __init__(self, name: str, commit: Callable[[IO[bytes]], Awaitable[object]], start: int) -> None:
        super().__init__(name, commit)
        self._start = start  # the size of the file to which this is appended

    def _encode(self, data: bytes) -> bytes:
        return data

    def tell(self) -> int:
        return self._start + self._spool.tell()


class AsyncTextWriter(_Writer[str]):
    def __init__(self, name: str, commit: Callable[[IO[bytes]], Awaitable[object]], start: int, mode: Mode) -> None:
        super().__init__(name, commit)
        self._newline = mode.newline or "\n"
        self._encoder = codecs.getincrementalencoder(mode.encoding)(mode.errors)
        if start:
            self._encoder.setstate(0)  # No byte order mark in the middle of a file.

    def _encode(self, data: str) -> bytes:
        return self._encoder.encode(data.replace("\n", self._newline))
