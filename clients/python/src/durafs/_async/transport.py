"""Sending requests. Every failure leaves here as an OSError."""

import errno
import json
import threading
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import replace
from typing import Any, TypeVar

import httpx

from .._errors import never_sent, refusal, unreachable
from .._request import MAX_SILENCE, Request
from .._retry import Attempts
from .._target import Target
from .._wire import decode
from . import runtime
from .body import AsyncBody
from .pool import AsyncPool
from .stream import AsyncStream

T = TypeVar("T")

_CONNECT_TIMEOUT = 10.0


class AsyncTransport:
    def __init__(self, target: Target, timeout: float | None, retry_for: float) -> None:
        self.target = target
        self.retry_for = retry_for
        self._timeout = httpx.Timeout(timeout, connect=_CONNECT_TIMEOUT).as_dict()
        self._lock = threading.Lock()
        self._pool: AsyncPool | None = None  # guarded by _lock

    async def aclose(self) -> None:
        with self._lock:
            pool, self._pool = self._pool, None
        if pool and pool.owner == runtime.owner():
            await pool.aclose()

    async def send(self, request: Request, body: AsyncBody | None = None, *, stream: bool = False) -> httpx.Response:
        """Returns an answer of status 2xx. With `stream` its body has not been read, and the caller closes it."""
        attempts = Attempts(request, self.target.servers, self.retry_for)
        daemon = self.target.daemon
        if daemon and not daemon.starts:
            await runtime.blocking(daemon.start, 0)
        while True:
            server, starts = self.target.servers.current, daemon.starts if daemon else 0
            was_in_doubt = request.in_doubt
            try:
                response = await self._send_once(server, request, body, stream)
                if response.is_success:
                    return response
                request.in_doubt = was_in_doubt
                error, pause = refusal(request, response), attempts.after_refusal(server, response)
            except httpx.TransportError as failure:
                if body and failure is body.failure:
                    raise
                error = unreachable(request, self.target.socket or server, failure)
                pause = attempts.after_failure(server, failure)
                if daemon and pause is not None and never_sent(failure) and request.starts_daemon:
                    await runtime.blocking(daemon.start, starts)
            if pause is None or (body and not body.rewind()):
                raise error
            await runtime.sleep(pause)

    async def _send_once(self, server: str, request: Request, body: AsyncBody | None, stream: bool) -> httpx.Response:
        try:
            outgoing = httpx.Request(
                request.method,
                server + request.target(),
                headers={**self.target.headers, **request.headers},
                content=request.content if body is None else body.pieces() if body.small is None else body.small,
                extensions=self._extensions(request),
            )
        except httpx.InvalidURL as error:
            raise OSError(errno.ENAMETOOLONG, str(error), request.filename) from None
        response = await self._connections().send(outgoing)
        if not (stream and response.is_success):
            async with aclosing(response):
                await response.aread()
        return response

    def _extensions(self, request: Request) -> dict[str, Any]:
        async def note_sending(event: str, _details: object) -> None:
            request.in_doubt |= event == "http11.send_request_body.started"

        timeout = self._timeout
        if request.beats or request.untimed:
            timeout = timeout | {"read": MAX_SILENCE if request.beats else None, "write": None}
        return {"timeout": timeout, "trace": note_sending} if request.has_key else {"timeout": timeout}

    def _connections(self) -> AsyncPool:
        with self._lock:
            if self._pool is None or self._pool.owner != runtime.owner():
                self._pool = AsyncPool(self.target)
            return self._pool

    async def one(self, kind: type[T], request: Request, body: AsyncBody | None = None) -> T:
        return decode(kind, (await self.send(request, body)).json())

    async def whole(self, kind: type[T], request: Request) -> list[T]:
        return [decode(kind, item) for item in _items(await self.send(request))]

    async def paged(self, kind: type[T], request: Request, limit: int = 5000) -> AsyncGenerator[T, None]:
        """Reads each page whole. So one that breaks off is asked for again, and no connection waits for the caller."""
        cursor = None
        while True:
            response = await self.send(replace(request, query={**request.query, "limit": limit, "cursor": cursor}))
            for item in _items(response):
                yield decode(kind, item)
            if not (cursor := response.headers.get("Durafs-Cursor")):
                return

    async def stream(self, request: Request) -> AsyncStream:
        response = await self.send(request, stream=True)
        return AsyncStream(request, response, self.target.socket or response.url.netloc.decode())


def _items(response: httpx.Response) -> list[Any]:
    if response.headers.get("Content-Type", "").startswith("application/json"):
        return response.json() or []
    return [json.loads(line) for line in response.content.splitlines()]
