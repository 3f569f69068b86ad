# Generated from _async/download.py by tools/generate.py: do not edit.
"""Reading a file as a stream."""

import errno
import os
from dataclasses import replace

from .._errors import is_passing, os_error
from .._request import Request, if_match
from .._retry import Outage
from . import runtime
from .stream import Stream
from .transport import Transport

# Up to this many bytes are read and dropped, where a seek would otherwise need a new request.
_NEAR = 256 << 10


class Download:
    """One version of a file, from any position. If it must be asked for again and has changed, that is an error."""

    def __init__(self, transport: Transport, request: Request) -> None:
        self._transport = transport
        self._request = request
        self._stream: Stream | None = None
        self._held = memoryview(b"")  # what has come, and has not been read
        self._held_at = 0  # where that lies in the file
        self._size: int | None = None
        self.name = request.filename or ""
        self.etag = ""
        self.position = 0

    def open(self) -> Stream:
        request = self._request
        if self.etag:
            request = replace(request, query={**request.query, "offset": self.position}, headers=if_match(self.etag))
        self._stream = stream = self._transport.stream(request)
        self._held, self._held_at = memoryview(b""), self.position
        self.etag = self.etag or stream.headers["ETag"]
        if self._size is None and "Content-Length" in stream.headers:
            self._size = self.position + int(stream.headers["Content-Length"])
        return stream

    def read(self, limit: int) -> bytes:
        """Returns up to `limit` bytes, and none only at the end."""
        if self._size is not None and self.position >= self._size:
            return b""
        if not 0 <= self.position - self._held_at <= len(self._held) + _NEAR:
            self.close()
        while not 0 <= self.position - self._held_at < len(self._held):
            if not self._receive():
                return b""
        start = self.position - self._held_at
        data = bytes(self._held[start : start + limit])
        self.position += len(data)
        return data

    def _receive(self) -> bool:
        outage = Outage(self._transport.retry_for)
        while True:
            try:
                stream = self._stream or self.open()
                piece = stream.read()
            except BaseException as error:
                # After any exception the stream is over, and must not seem to have reached the end of the file.
                self.close()
                if not (isinstance(error, OSError) and is_passing(error)) or (pause := outage.pause()) is None:
                    raise
                runtime.sleep(pause)
                continue
            self._held_at += len(self._held)
            self._held = memoryview(piece)
            if self._held_at + len(piece) == self._size:
                self._stream = None
                stream.read()  # That frees the connection for another request.
            return bool(piece)

    def seek(self, offset: int, whence: int) -> int:
        if whence == os.SEEK_CUR:
            offset += self.position
        elif whence == os.SEEK_END:
            offset += self._find_size()
        elif whence != os.SEEK_SET:
            raise ValueError(f"whence value {whence} unsupported")
        if offset < 0:
            raise os_error(errno.EINVAL, self.name)
        self.position = offset
        return offset

    def _find_size(self) -> int:
        if self._size is None:  # A proxy has taken the length off the answer.
            route, query = self._request.route.removesuffix("file") + "stat", {**self._request.query, "follow": True}
            request = replace(self._request, route=route, query=query, headers=if_match(self.etag))
            self._size = int((self._transport.send(request)).json()["size"])
        return self._size

    def close(self) -> None:
        stream, self._stream = self._stream, None
        if stream is not None:
            stream.close()
