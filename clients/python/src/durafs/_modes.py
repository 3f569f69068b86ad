"""The rules of open()."""

import codecs
import io
import tempfile
import warnings
from dataclasses import dataclass
from typing import IO, Literal

ReadText = Literal["r", "rt"]
WriteText = Literal["w", "wt", "a", "at", "x", "xt"]
WriteBinary = Literal["wb", "ab", "xb"]

# A file that is being written moves from memory to a temporary file at this size.
SPOOL_IN_MEMORY = 8 << 20


@dataclass(frozen=True)
class Mode:
    action: str
    """One of r, w, a and x."""
    binary: bool
    encoding: str
    errors: str
    newline: str | None

    def wrap(self, buffer: IO[bytes]) -> io.TextIOWrapper:
        return io.TextIOWrapper(buffer, self.encoding, self.errors, self.newline, write_through=True)


def parse_mode(mode: str, encoding: str | None, errors: str | None, newline: str | None) -> Mode:
    if "+" in mode:
        raise io.UnsupportedOperation("a file is open for reading or for writing: read it, and write it with if_match")
    action = mode.replace("b" if "b" in mode else "t", "", 1)
    if action not in ("r", "w", "a", "x"):
        raise ValueError(f"invalid mode: {mode!r}")
    if "b" in mode and (encoding, errors, newline) != (None, None, None):
        raise ValueError("binary mode takes no encoding, errors or newline")
    if newline not in (None, "", "\n", "\r", "\r\n"):
        raise ValueError(f"illegal newline value: {newline!r}")
    return Mode(action, "b" in mode, codecs.lookup(encoding or "utf-8").name, errors or "strict", newline)


def new_spool() -> IO[bytes]:
    return tempfile.SpooledTemporaryFile(SPOOL_IN_MEMORY)


def warn_unclosed(name: str) -> None:
    # Python hides a ResourceWarning, and this one must be seen.
    warnings.warn(f"{name} was never closed, so nothing was written to it", RuntimeWarning, stacklevel=1)
