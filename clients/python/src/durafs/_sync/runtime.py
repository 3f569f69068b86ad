"""What the shared code needs of threads. _async/runtime.py has the same names."""

import os
import threading
import time
from collections.abc import Callable, Iterable
from typing import IO, TypeVar, TypeVarTuple

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")

Source = bytes | bytearray | memoryview | IO[bytes] | Iterable[bytes]

sleep = time.sleep


def owner() -> object:
    """Names those who can share connections: not the child of a fork."""
    return os.getpid()


def blocking(function: Callable[[*Arguments], T], *arguments: *Arguments) -> T:
    return function(*arguments)


def uninterrupted(work: Callable[[*Arguments], None], *arguments: *Arguments) -> None:
    """A second Ctrl-C does interrupt the work, as its user means it to."""
    work(*arguments)


def iterate(pieces: Iterable[bytes]) -> Iterable[bytes]:
    return pieces


class Background:
    def __init__(self, work: Callable[[], None]) -> None:
        threading.Thread(target=work, name="durafs", daemon=True).start()

    def abandon(self) -> None:
        """A thread cannot be stopped in a read. It ends at its next write, and does not keep the process alive."""
