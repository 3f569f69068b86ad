"""What the shared code needs of asyncio. _sync/runtime.py has the same names."""

import asyncio
import inspect
import os
from collections.abc import AsyncGenerator, AsyncIterable, Awaitable, Callable, Coroutine, Generator, Iterable
from typing import IO, Any, Generic, Protocol, Self, TypeVar, TypeVarTuple

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")

Source = bytes | bytearray | memoryview | IO[bytes] | Iterable[bytes] | AsyncIterable[bytes]

sleep = asyncio.sleep

_PIECE = 256 << 10


def owner() -> object:
    """Names those who can share connections: not the child of a fork, and not another event loop."""
    return os.getpid(), asyncio.get_running_loop()


async def blocking(function: Callable[[*Arguments], T], *arguments: *Arguments) -> T:
    return await asyncio.to_thread(function, *arguments)


async def uninterrupted(work: Callable[[*Arguments], Awaitable[None]], *arguments: *Arguments) -> None:
    """Goes on with the work even if the caller is cancelled again."""
    await asyncio.shield(work(*arguments))


async def iterate(pieces: Iterable[bytes] | AsyncIterable[bytes]) -> AsyncGenerator[bytes, None]:
    if inspect.iscoroutinefunction(read := getattr(pieces, "read", None)):  # It would give lines, of any length.
        while piece := await read(_PIECE):
            yield piece
    elif isinstance(pieces, AsyncIterable):
        async for piece in pieces:
            yield piece
    else:
        for piece in pieces:
            yield piece


class Background:
    def __init__(self, work: Callable[[], Coroutine[Any, Any, None]]) -> None:
        self._task = asyncio.create_task(work())

    def abandon(self) -> None:
        self._task.cancel()


class Entered(Protocol):
    async def __aenter__(self) -> Self: ...
    async def __aexit__(self, kind: Any, error: Any, trace: Any, /) -> None: ...


E = TypeVar("E", bound=Entered)


class Opening(Generic[E]):
    """Lets `async with thing()` stand for `async with await thing()`. Awaiting it works too."""

    def __init__(self, work: Awaitable[E]) -> None:
        self._work = work

    def __await__(self) -> Generator[Any, None, E]:
        return self._work.__await__()

    async def __aenter__(self) -> E:
        self._opened = await self._work
        return await self._opened.__aenter__()

    async def __aexit__(self, kind: Any, error: Any, trace: Any) -> None:
        await self._opened.__aexit__(kind, error, trace)
