"""A run that is under way."""

import errno
import json
from collections.abc import AsyncGenerator
from contextlib import suppress
from dataclasses import replace
from typing import Self

from .. import types
from .._errors import is_passing
from .._request import Request, keyed
from .._retry import Outage
from .._runs import MAX_INLINE_STDIN, Command, CompletedRun, Output, Progress, RunOptions, run_request
from .._wire import decode, to_bytes
from . import runtime
from .body import AsyncBody
from .stream import AsyncStream
from .tree import AsyncTree

Stdin = str | runtime.Source | None


class AsyncRun:
    """Iterate over it for the output. As a context manager it waits for the end, or kills the run if the block raises.

    If the connection is lost, the output goes on with its next byte.
    """

    def __init__(self, tree: AsyncTree, args: Command, progress: Progress, stream: AsyncStream, owned: bool) -> None:
        self._transport = tree.transport
        self._route = f"{tree.route}/runs/{progress.record.id}"
        self._args = args
        self._progress = progress
        self._owned = owned
        self._stream: AsyncStream | None = stream
        self._stdin: AsyncBody | None = None
        self._feeder: runtime.Background | None = None
        self._killed = False
        self._replaced = False  # Its id has come to name another run.
        self._feed_error: Exception | None = None

    @property
    def id(self) -> int:
        return self.record.id

    @property
    def record(self) -> types.Run:
        """The run's record as it started, and as it ended once all of its output has been read."""
        return self._progress.record

    async def __aiter__(self) -> AsyncGenerator[Output, None]:
        while not self._progress.ended:
            if output := self._progress.take(json.loads(await self._next_line())):
                yield output
        await self._let_go()
        # A run that has ended by itself takes no more input, which is no failure.
        if self._stdin and self.record.state == "cancelled" and (error := self._stdin.failure or self._feed_error):
            raise error

    async def _next_line(self) -> bytes:
        outage = Outage(self._transport.retry_for)
        while True:
            try:
                if self._stream is None:
                    self._stream = await self._transport.stream(_attachment(self._route, self._progress.offset))
                    self._recognize(await _started(self._stream))
                return await _line(self._stream)
            except BaseException as error:
                await self._hang_up()
                if not isinstance(error, OSError) or not is_passing(error):
                    raise
                if (pause := outage.pause()) is None:
                    raise OSError(error.errno, f"run {self.id} may go on: {error.strerror}") from error
                await runtime.sleep(pause)

    def _recognize(self, record: types.Run) -> None:
        """Refuses another run with the same id, as there can be after a takeover from a replica that was behind."""
        if record.started != self.record.started:
            self._replaced = True
            raise self._no_record()

    def _no_record(self) -> OSError:
        return OSError(errno.ENOENT, f"the daemon has no record of run {self.id} any more")

    async def wait(self) -> CompletedRun:
        """Waits for the end. The result has the output that has not been read yet."""
        output = [piece async for piece in self]
        return CompletedRun(self._args, self.record, output, self._progress.skipped)

    async def kill(self) -> types.Run:
        """Cancels the run, and returns its record once it has ended. Any thread or task may call it."""
        if self._replaced:
            raise self._no_record()
        self._killed = True
        return await self._transport.one(types.Run, _kill(self._route))

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, kind: type[BaseException] | None, *_: object) -> None:
        try:
            if kind is None and self._owned:
                async for _output in self:
                    pass
        finally:
            await runtime.uninterrupted(self._leave)

    async def _leave(self) -> None:
        if self._owned and not self._progress.ended:
            with suppress(OSError):  # The exception that ended the block matters more.
                await self.kill()
        await self._let_go()

    async def _hang_up(self) -> None:
        stream, self._stream = self._stream, None
        if stream is not None:
            await stream.aclose()

    async def _let_go(self) -> None:
        if self._stdin and self._feeder:
            self._stdin.abandoned = True
            self._feeder.abandon()
        await self._hang_up()

    def _feed(self, stdin: AsyncBody) -> None:
        async def feed() -> None:
            try:
                await self._transport.send(Request("POST", self._route + "/stdin", untimed=True), stdin)
            except Exception as error:
                if stdin.abandoned or self._killed:
                    return
                self._feed_error = error
                with suppress(OSError):
                    await self.kill()

        self._stdin, self._feeder = stdin, runtime.Background(feed)


async def start(tree: AsyncTree, command: Command, stdin: Stdin, options: RunOptions) -> AsyncRun:
    source = to_bytes(stdin) if isinstance(stdin, str) else stdin
    inline = source if isinstance(source, bytes) and len(source) <= MAX_INLINE_STDIN else None
    streamed = AsyncBody(source) if source is not None and inline is None else None
    if streamed and "idempotency_key" in options:
        raise ValueError(f"a run with an idempotency key takes its input as bytes or text, up to {MAX_INLINE_STDIN}")
    request = Request(
        "POST",
        tree.route + "/exec",
        {"save_output": True},
        {} if streamed else keyed(options.get("idempotency_key")),
        run_request(command, inline, streamed is not None, options),
        beats=True,
    )
    try:
        stream, record = await _begin(tree, request)
    except BaseException as error:
        if request.in_doubt and not isinstance(error, Exception):
            await runtime.uninterrupted(_kill_unseen, tree, request)
        raise
    run = AsyncRun(tree, command, Progress(record), stream, owned=True)
    if streamed:
        run._feed(streamed)
    return run


async def attach(tree: AsyncTree, run_id: int, offset: int) -> AsyncRun:
    stream, record = await _begin(tree, _attachment(f"{tree.route}/runs/{run_id:d}", offset))
    return AsyncRun(tree, record.source, Progress(record, offset), stream, owned=False)


async def _begin(tree: AsyncTree, request: Request) -> tuple[AsyncStream, types.Run]:
    """Returns a run's events after the first, and the record that the first has."""
    tries = 3 if request.repeatable else 1
    while True:
        stream = await tree.transport.stream(request)
        try:
            return stream, await _started(stream)
        except BaseException as error:
            await stream.aclose()
            if not isinstance(error, ConnectionError) or not (tries := tries - 1):
                raise


async def _kill_unseen(tree: AsyncTree, request: Request) -> None:
    """Kills a run whose caller was interrupted before it learnt the id. The same key finds the same run."""
    with suppress(OSError):
        started = await tree.transport.send(replace(request, query={"detach": True, "save_output": True}, waits=False))
        await tree.transport.send(_kill(f"{tree.route}/runs/{started.json()['run']['id']}"))


async def _started(stream: AsyncStream) -> types.Run:
    """Reads the event with which each connection begins."""
    return decode(types.Run, json.loads(await _line(stream))["run"])


async def _line(stream: AsyncStream) -> bytes:
    if line := await stream.readline():
        return line
    raise OSError(errno.ECONNRESET, "the run's events broke off")


def _attachment(route: str, offset: int) -> Request:
    return Request("GET", route, {"offset": offset}, beats=True)


def _kill(route: str) -> Request:
    return Request("POST", route + "/kill", idempotent=True)
