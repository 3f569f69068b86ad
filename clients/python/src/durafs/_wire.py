"""Text and JSON as the daemon writes them.

Bytes that are not UTF-8 are held in a str as lone surrogates, as os.fsdecode holds them.
"""

import base64
import dataclasses
import functools
import json
import os
import stat
import typing
from collections.abc import Callable
from datetime import datetime, timedelta
from types import NoneType, UnionType
from typing import Any, TypeVar

T = TypeVar("T")

Duration = float | timedelta
"""A length of time. A number counts seconds."""

_FORMATS = {
    "file": stat.S_IFREG,
    "dir": stat.S_IFDIR,
    "symlink": stat.S_IFLNK,
    "fifo": stat.S_IFIFO,
    "socket": stat.S_IFSOCK,
    "char-device": stat.S_IFCHR,
    "block-device": stat.S_IFBLK,
}


def to_bytes(text: str | bytes) -> bytes:
    return text.encode("utf-8", "surrogateescape") if isinstance(text, str) else text


def to_str(data: bytes) -> str:
    return data.decode("utf-8", "surrogateescape")


def read_text(wire: str | dict[str, str]) -> str:
    return wire if isinstance(wire, str) else to_str(base64.b64decode(wire["base64"]))


def write_text(text: str | bytes) -> str | dict[str, str]:
    data = to_bytes(text)
    try:
        return data.decode()
    except UnicodeDecodeError:
        return {"base64": base64.b64encode(data).decode()}


def write_duration(duration: Duration | None) -> str | None:
    if duration is None:
        return None
    seconds = duration.total_seconds() if isinstance(duration, timedelta) else duration
    if seconds <= 0:
        raise ValueError(f"a length of time must be above 0, and not {duration!r}")
    return f"{seconds:.9f}s"


def decode(kind: type[T], wire: object) -> T:
    """Makes one of durafs.types from parsed JSON. Fields that it does not know are passed over."""
    return typing.cast(T, _decoder(typing.cast(Any, kind))(wire))


@functools.cache
def _decoder(kind: Any) -> Callable[[Any], Any]:
    origin, arguments = typing.get_origin(kind), [a for a in typing.get_args(kind) if a is not NoneType]
    if kind is str:
        return read_text
    if kind is datetime:
        return datetime.fromisoformat
    if origin in (UnionType, typing.Union):
        return _decoder(arguments[0])
    if origin is list:
        item = _decoder(arguments[0])
        return lambda wire: [item(each) for each in wire]
    if isinstance(kind, type) and dataclasses.is_dataclass(kind):
        fields = [(name, name.rstrip("_"), _decoder(hint)) for name, hint in typing.get_type_hints(kind).items()]
        return lambda wire: kind(**{n: None if wire.get(key) is None else read(wire[key]) for n, key, read in fields})
    return lambda wire: wire


def stat_result(info: dict[str, Any]) -> os.stat_result:
    """Makes what os.stat gives from an Info, whose times have more digits than a datetime keeps."""
    times = {name: _nanoseconds(info[name]) for name in ("atime", "mtime", "ctime")}
    mode = _FORMATS.get(info["type"], 0) | int(info["mode"], 8)
    whole_seconds = [ns // 10**9 for ns in times.values()]
    return os.stat_result(
        (mode, info["inode"], 0, info["links"], info["uid"], info["gid"], info["size"], *whole_seconds),
        {"st_blocks": -(-info["used"] // 512)}
        | {f"st_{name}": ns / 1e9 for name, ns in times.items()}
        | {f"st_{name}_ns": ns for name, ns in times.items()},
    )


def _nanoseconds(utc: str) -> int:
    whole, _, fraction = utc.removesuffix("Z").partition(".")
    return int(datetime.fromisoformat(whole + "Z").timestamp()) * 10**9 + int(fraction.ljust(9, "0"))


class Lines:
    """Cuts a stream into lines. Only a line feed ends one, and a last line without one is never given."""

    def __init__(self) -> None:
        self._rest = bytearray()

    def feed(self, data: bytes) -> list[bytes]:
        *lines, rest = data.split(b"\n")
        if lines:
            lines[0] = bytes(self._rest) + lines[0]
            self._rest.clear()
        self._rest += rest
        return lines


class ServerEvents:
    """Reads server-sent events as the daemon writes them: each with an id, and with one line of data at most."""

    def __init__(self, last_id: str | None) -> None:
        self.last_id = last_id
        self._fields: dict[bytes, bytes] = {}

    def take(self, line: bytes) -> Any:
        """Returns the data of the event that this line ends, or None."""
        if line:
            name, _, value = line.partition(b": ")
            self._fields[name] = value
            return None
        fields, self._fields = self._fields, {}
        if b"id" in fields:
            self.last_id = fields[b"id"].decode()
        return json.loads(fields[b"data"]) if b"data" in fields else None
