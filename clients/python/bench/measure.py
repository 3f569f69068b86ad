"""Measures the client against bare httpx, for `go run ./bench`: measure.py SOCKET MODE N

small, small-async     N rounds of a 1 KiB read and write through each. Prints the medians, in nanoseconds.
stream, stream-async   Streams N bytes up and down, and verifies them. The caller watches the memory.
"""

import asyncio
import json
import random
import statistics
import sys
import time
import zlib
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterator
from pathlib import Path

import httpx

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "src"))

import durafs

WORKSPACE = "bench-python"
SMALL_FILE = "src/small"  # in a folder, as most files are
BARE_URL = f"http://durafs/v1/workspaces/{WORKSPACE}/file?path=/{SMALL_FILE}"
SMALL = bytes(range(256)) * 4
PIECE = 1 << 20


class Times:
    def __init__(self) -> None:
        self._taken: defaultdict[str, list[int]] = defaultdict(list)

    def note(self, name: str, began: int, result: object) -> None:
        self._taken[name].append(time.perf_counter_ns() - began)
        if isinstance(result, httpx.Response):
            result = result.raise_for_status().content
        if "read" in name and result != SMALL:
            sys.exit(f"{name}: the content is wrong")

    def medians(self) -> dict[str, int]:
        return {f"{name}_ns": int(statistics.median(taken)) for name, taken in self._taken.items()}


def interleaved(rounds: int) -> Iterator[str]:
    """Each side goes first in every other round, so that neither always follows a write."""
    for number in range(rounds):
        yield from (
            ("write", "bare_write", "read", "bare_read") if number % 2 else ("bare_write", "write", "bare_read", "read")
        )


def small(socket: str, rounds: int) -> dict[str, int]:
    times = Times()
    with durafs.connect(socket=socket) as client, httpx.Client(transport=httpx.HTTPTransport(uds=socket)) as bare:
        workspace = client.workspace(WORKSPACE)
        calls: dict[str, Callable[[], object]] = {
            "write": lambda: (workspace / SMALL_FILE).write_bytes(SMALL),
            "read": lambda: (workspace / SMALL_FILE).read_bytes(),
            "bare_write": lambda: bare.put(BARE_URL, content=SMALL),
            "bare_read": lambda: bare.get(BARE_URL),
        }
        for name in interleaved(rounds):
            times.note(name, time.perf_counter_ns(), calls[name]())
    return times.medians()


async def small_async(socket: str, rounds: int) -> dict[str, int]:
    times, transport = Times(), httpx.AsyncHTTPTransport(uds=socket)
    async with durafs.connect_async(socket=socket) as client, httpx.AsyncClient(transport=transport) as bare:
        workspace = client.workspace(WORKSPACE)
        calls: dict[str, Callable[[], Awaitable[object]]] = {
            "write": lambda: (workspace / SMALL_FILE).write_bytes(SMALL),
            "read": lambda: (workspace / SMALL_FILE).read_bytes(),
            "bare_write": lambda: bare.put(BARE_URL, content=SMALL),
            "bare_read": lambda: bare.get(BARE_URL),
        }
        for name in interleaved(rounds):
            times.note(name, time.perf_counter_ns(), await calls[name]())
    return times.medians()


class Content:
    """Bytes of which no two pieces are alike, so that the daemon stores them all."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._sent = self._received = (0, 0)

    def __iter__(self) -> Iterator[bytes]:
        generator = random.Random(1)
        for offset in range(0, self._size, PIECE):
            piece = generator.randbytes(min(PIECE, self._size - offset))
            self._sent = (self._sent[0] + len(piece), zlib.crc32(piece, self._sent[1]))
            yield piece

    def receive(self, piece: bytes) -> None:
        self._received = (self._received[0] + len(piece), zlib.crc32(piece, self._received[1]))

    def verify(self) -> dict[str, int]:
        if self._received != self._sent or self._sent[0] != self._size:
            sys.exit(f"sent {self._sent} as length and checksum, and received {self._received}")
        return {}


def stream(socket: str, size: int) -> dict[str, int]:
    content = Content(size)
    with durafs.connect(socket=socket) as client:
        path = client.workspace(WORKSPACE) / "large"
        path.write_bytes(content)
        with path.open("rb") as file:
            while piece := file.read(PIECE):
                content.receive(piece)
        path.unlink()
    return content.verify()


async def stream_async(socket: str, size: int) -> dict[str, int]:
    content = Content(size)
    async with durafs.connect_async(socket=socket) as client:
        path = client.workspace(WORKSPACE) / "large"
        await path.write_bytes(content)
        async with path.open("rb") as file:
            while piece := await file.read(PIECE):
                content.receive(piece)
        await path.unlink()
    return content.verify()


def main() -> None:
    match sys.argv[1:]:
        case [socket, "small", count]:
            result = small(socket, int(count))
        case [socket, "small-async", count]:
            result = asyncio.run(small_async(socket, int(count)))
        case [socket, "stream", count]:
            result = stream(socket, int(count))
        case [socket, "stream-async", count]:
            result = asyncio.run(stream_async(socket, int(count)))
        case _:
            sys.exit(__doc__)
    print(json.dumps(result))


if __name__ == "__main__":
    main()
