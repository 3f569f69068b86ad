"""Sending requests. Every failure leaves here as an OSError."""

import errno
import json
import os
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
from .stream import AsyncStream

T = TypeVar("T")

_CONNECT_TIMEOUT = 10.0
# Open files and runs each hold a connection, so a bound would let them wait for each other. An idle one is let go
# before the server does that, which could be just as a request sets out.
_LIMITS = httpx.Limits(max_connections=None, max_keepalive_connections=16, keepalive_expiry=30)


class AsyncTransport:
    def __init__(self, target: Target, timeout: float | None, retry_for: float) -> None:
        self.target = target
        self.retry_for = retry_for
        self._timeout = httpx.Timeout(timeout, connect=_CONNECT_TIMEOUT).as_dict()
        self._lock = threading.Lock()
        self._pool: httpx.AsyncClient | None = None  # guarded by _lock
        self._pool_process = 0  # guarded by _lock

    async def aclose(self) -> None:
        with self._lock:
            pool, self._pool = self._pool, None
        if pool and self._pool_process == os.getpid():
            await pool.aclose()

    async def send(self, request: Request, body: AsyncBody | None = None, *, stream: bool = False) -> httpx.Response:
        """Returns an answer of status 2xx. With `stream` its body has not been read, and the caller closes it."""
        attempts = Attempts(request, self.target.servers, self.retry_for)
        daemon = self.target.daemon
        if daemon and not daemon.starts:
            await runtime.blocking(daemon.start, 0)
        while True:
            server, starts = self.target.servers.current, daemon.starts if daemon else 0
            try:
                response = await self._send_once(server, request, body, stream)
                if response.is_success:
                    return response
                error, pause = refusal(request, response), attempts.after_refusal(server, response)
            except httpx.TransportError as failure:
                error = unreachable(request, self.target.socket or server, failure)
                pause = attempts.after_failure(server, failure)
                if daemon and pause is not None and never_sent(failure) and request.starts_daemon:
                    await runtime.blocking(daemon.start, starts)
            if pause is None or (body and not body.rewind()):
                raise error
            await runtime.sleep(pause)

    async def _send_once(self, server: str, request: Request, body: AsyncBody | None, stream: bool) -> httpx.Response:
        timeout = self._timeout
        if request.beats or request.untimed:
            timeout = timeout | {"read": MAX_SILENCE if request.beats else None, "write": None}
        try:
            outgoing = httpx.Request(
                request.method,
                server + request.target(),
                headers={**self.target.headers, **request.headers},
                content=request.content if body is None else body.pieces() if body.small is None else body.small,
                extensions={"timeout": timeout},
            )
        except httpx.InvalidURL as error:
            raise OSError(errno.ENAMETOOLONG, str(error), request.filename) from None
        response = await self._connections().send(outgoing, stream=True)
        if not (stream and response.is_success):
            async with aclosing(response):
                await response.aread()
        return response

    def _connections(self) -> httpx.AsyncClient:
        with self._lock:
            # The child of a fork must not share its parent's connections.
            if self._pool is None or self._pool_process != os.getpid():
                self._pool, self._pool_process = self._new_pool(), os.getpid()
            return self._pool

    def _new_pool(self) -> httpx.AsyncClient:
        target, verify = self.target, self.target.verification()
        if target.is_local:
            transport = httpx.AsyncHTTPTransport(uds=target.socket, verify=verify, limits=_LIMITS)
            return httpx.AsyncClient(transport=transport)
        return httpx.AsyncClient(verify=verify, limits=_LIMITS, trust_env=target.uses_proxy())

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
