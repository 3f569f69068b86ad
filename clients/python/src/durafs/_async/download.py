"""Reading a file as a stream."""

import errno
import os
from dataclasses import replace

from .._errors import is_passing, os_error
from .._request import Request, if_match
from .._retry import Outage
from . import runtime
from .stream import AsyncStream
from .transport import AsyncTransport

# Up to this many bytes are read and dropped, where a seek would otherwise need a new request.
_NEAR = 256 << 10


class AsyncDownload:
    """One version of a file, from any position. If it must be asked for again and has changed, that is an error."""

    def __init__(self, transport: AsyncTransport, request: Request) -> None:
        self._transport = transport
        self._request = request
        self._stream: AsyncStream | None = None
        self._held = memoryview(b"")  # what has come, and has not been read
        self._held_at = 0  # where that lies in the file
        self._size: int | None = None
        self.name = request.filename or ""
        self.etag = ""
        self.position = 0

    async def open(self) -> AsyncStream:
        request = self._request
        if self.etag:
            request = replace(request, query={**request.query, "offset": self.position}, headers=if_match(self.etag))
        self._stream = stream = await self._transport.stream(request)
        self._held, self._held_at = memoryview(b""), self.position
        self.etag = self.etag or stream.headers["ETag"]
        if self._size is None and "Content-Length" in stream.headers:
            self._size = self.position + int(stream.headers["Content-Length"])
        return stream

    async def read(self, limit: int) -> bytes:
        """Returns up to `limit` bytes, and none only at the end."""
        if self._size is not None and self.position >= self._size:
            return b""
        if not 0 <= self.position - self._held_at <= len(self._held) + _NEAR:
            await self.aclose()
        while not 0 <= self.position - self._held_at < len(self._held):
            if not await self._receive():
                return b""
        start = self.position - self._held_at
        data = bytes(self._held[start : start + limit])
        self.position += len(data)
        return data

    async def _receive(self) -> bool:
        outage = Outage(self._transport.retry_for)
        while True:
            try:
                stream = self._stream or await self.open()
                piece = await stream.read()
            except BaseException as error:
                # After any exception the stream is over, and must not seem to have reached the end of the file.
                await self.aclose()
                if not (isinstance(error, OSError) and is_passing(error)) or (pause := outage.pause()) is None:
                    raise
                await runtime.sleep(pause)
                continue
            self._held_at += len(self._held)
            self._held = memoryview(piece)
            if self._held_at + len(piece) == self._size:
                self._stream = None
                await stream.read()  # That frees the connection for another request.
            return bool(piece)

    async def seek(self, offset: int, whence: int) -> int:
        if whence == os.SEEK_CUR:
            offset += self.position
        elif whence == os.SEEK_END:
            offset += await self._find_size()
        elif whence != os.SEEK_SET:
            raise ValueError(f"whence value {whence} unsupported")
        if offset < 0:
            raise os_error(errno.EINVAL, self.name)
        self.position = offset
        return offset

    async def _find_size(self) -> int:
        if self._size is None:  # A proxy has taken the length off the answer.
            route, query = self._request.route.removesuffix("file") + "stat", {**self._request.query, "follow": True}
            request = replace(self._request, route=route, query=query, headers=if_match(self.etag))
            self._size = int((await self._transport.send(request)).json()["size"])
        return self._size

    async def aclose(self) -> None:
        stream, self._stream = self._stream, None
        if stream is not None:
            await stream.aclose()
