"""The files that the fsspec file system opens. One that is written changes nothing unless it is whole."""

import errno
import inspect
import io
from typing import Any

from fsspec.compression import compr
from fsspec.spec import AbstractBufferedFile

from ._errors import os_error
from ._sync.files import BinaryWriter
from ._sync.path import Path

# Their context managers close a file in the same way whether or not their block has raised.
_SILENT_CLOSERS = ("fsspec.core", "pandas.io.common")


class ReadFile(AbstractBufferedFile):
    """Every block is of the version that was opened. If that has gone, reading fails."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        if self.details["type"] == "directory":
            raise os_error(errno.EISDIR, self.path)
        self.kwargs.setdefault("etag", self.details["etag"])  # A pickle of the file keeps its kwargs.

    def _fetch_range(self, start: int, end: int) -> bytes:
        path: Path = self.fs._path(self.path)
        return path.read_bytes(offset=start, length=max(end - start, 0), if_match=self.kwargs["etag"])


class _AllOrNothing:
    """A block that raises discards what was written, and so does never closing the file."""

    def __exit__(self: Any, kind: type[BaseException] | None, *_: object) -> None:
        if kind is not None:
            self.discard()
        self.close()

    def __del__(self) -> None:
        """Leaves an unclosed file to the writer's own rule, where io and fsspec would close it."""


class WriteFile(_AllOrNothing, AbstractBufferedFile):
    """The content arrives in one step: at close, or at the end of its transaction if that is later."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        self._writer: BinaryWriter | None = None
        super().__init__(*arguments, **options)
        self._writer = self.fs._path(self.path).open(self.mode)
        self.loc = self._writer.tell()

    def _upload_chunk(self, final: bool = False) -> None:
        if final and _block_has_raised():
            self.discard()
        if self._writer is not None:
            self._writer.write(self.buffer.getvalue())
        if final and self.autocommit:
            self.commit()

    def commit(self) -> None:
        if not self.forced:  # More may be written.
            self.autocommit = True
        elif (writer := self._writer) is not None:
            self._writer = None
            writer.close()

    def discard(self) -> None:
        writer, self._writer = self._writer, None
        if writer is not None:
            writer.discard()


class CompressedWriteFile(_AllOrNothing, io.BufferedIOBase):
    """Closes the file under a compressor, which gzip and others leave open."""

    def __init__(self, file: WriteFile, codec: str) -> None:
        self._file = file
        self._compressor = compr[codec](file, mode=file.mode[0])

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self._compressor.write(data)
        return memoryview(data).nbytes

    def discard(self) -> None:
        self._file.discard()

    def close(self) -> None:
        with self._file:
            self._compressor.close()
        super().close()


class TextWriteFile(_AllOrNothing, io.TextIOWrapper):
    def __init__(self, file: Any, **options: Any) -> None:
        super().__init__(file, **options)
        self._file: WriteFile | CompressedWriteFile = file

    def discard(self) -> None:
        self._file.discard()


def _block_has_raised() -> bool:
    """Says whether the caller is fsspec.open or pandas, leaving a `with` block with an exception.

    Only the arguments of their __exit__ show that. sys.exception() is also set while a program saves its work in an
    `except` block, and that must be kept.
    """
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        if frame.f_code.co_name == "__exit__" and frame.f_globals.get("__name__") in _SILENT_CLOSERS:
            given = inspect.getargvalues(frame)
            values = [*map(given.locals.get, given.args), *given.locals.get(given.varargs or "", ())]
            if any(isinstance(value, BaseException) for value in values):
                return True
    return False
