"""Reading a pipe or a terminal without blocking in the read.

A thread that is blocked there holds the file's lock, so that the file cannot be closed and Python cannot exit.
"""

import io
import os
import selectors
from typing import IO

_TICK = 0.1


def is_pipe(file: IO[bytes]) -> bool:
    return isinstance(getattr(file, "raw", file), io.FileIO) and not file.seekable()


def take_buffered(file: IO[bytes]) -> bytes:
    """Returns what an earlier reader has left in the file's buffer, of which the descriptor shows no sign."""
    if not isinstance(file, io.BufferedReader):
        return b""
    blocking = os.get_blocking(file.fileno())
    os.set_blocking(file.fileno(), False)
    try:
        return file.read(len(file.peek())) or b""
    finally:
        os.set_blocking(file.fileno(), blocking)


def becomes_readable(file: IO[bytes]) -> bool:
    """Waits for a moment at most."""
    with selectors.DefaultSelector() as selector:
        selector.register(file, selectors.EVENT_READ)
        return bool(selector.select(_TICK))
