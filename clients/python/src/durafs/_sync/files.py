"""The files that open() gives, built on io. _async/files.py has the same names."""

import io
import os
from collections.abc import Callable
from types import TracebackType
from typing import IO, TYPE_CHECKING

from .._modes import Mode, new_spool, warn_unclosed
from .download import Download

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer, WriteableBuffer

_BUFFER = 64 << 10


class _RawReader(io.RawIOBase):
    mode = "rb"

    def __init__(self, download: Download) -> None:
        self._download = download
        self.name = download.name

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def readinto(self, buffer: "WriteableBuffer") -> int:
        view = memoryview(buffer).cast("B")
        data = self._download.read(len(view))
        view[: len(data)] = data
        return len(data)

    def readall(self) -> bytes:
        return b"".join(iter(lambda: self._download.read(_BUFFER), b""))

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        return self._download.seek(offset, whence)

    def close(self) -> None:
        self._download.close()
        super().close()


class BinaryReader(io.BufferedReader):
    def __init__(self, download: Download) -> None:
        super().__init__(_RawReader(download), _BUFFER)
        self.etag = download.etag
        """The version that is being read, for `if_match`."""


class TextReader(io.TextIOWrapper):
    def __init__(self, download: Download, mode: Mode) -> None:
        super().__init__(BinaryReader(download), mode.encoding, mode.errors, mode.newline)
        self.etag = download.etag
        """The version that is being read, for `if_match`."""


class BinaryWriter(io.BufferedIOBase):
    """Gathers what is written, and gives it to the daemon in one step at close."""

    mode = "wb"

    def __init__(self, name: str, commit: Callable[[IO[bytes]], object], start: int) -> None:
        self.name = name
        self._commit = commit
        self._start = start  # the size of the file to which this is appended
        self._spool = new_spool()

    @property
    def closed(self) -> bool:
        return self._spool.closed

    def writable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def write(self, data: "ReadableBuffer") -> int:
        return self._spool.write(data)

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        return self._start + self._spool.seek(offset - self._start if whence == os.SEEK_SET else offset, whence)

    def truncate(self, size: int | None = None) -> int:
        size = self.tell() if size is None else size
        position, length = self._spool.tell(), size - self._start
        if length > self._spool.seek(0, os.SEEK_END):  # In memory, truncate would not lengthen it.
            self._spool.seek(length - 1)
            self._spool.write(b"\0")
        self._spool.seek(position)
        self._spool.truncate(length)
        return size

    def flush(self) -> None:
        """Sends nothing: the file changes only at close."""

    def close(self) -> None:
        if not self.closed:
            with self._spool:
                self._spool.seek(0)
                self._commit(self._spool)

    def discard(self) -> None:
        """Closes the file, and leaves the workspace as it was."""
        self._spool.close()

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        if kind is not None:
            self.discard()
        self.close()

    def __del__(self) -> None:
        # io would close it here, and so put what may be half a file in the place of a whole one.
        if not self.closed:
            self.discard()
            warn_unclosed(self.name)


class TextWriter(io.TextIOWrapper):
    def __init__(self, name: str, commit: Callable[[IO[bytes]], object], start: int, mode: Mode) -> None:
        self._writer = BinaryWriter(name, commit, start)
        super().__init__(self._writer, mode.encoding, mode.errors, mode.newline)

    def discard(self) -> None:
        """Closes the file, and leaves the workspace as it was."""
        self._writer.discard()

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        if kind is not None:
            self.discard()
        self.close()

    def __del__(self) -> None:
        """Leaves an unclosed file to the binary writer's own rule."""
