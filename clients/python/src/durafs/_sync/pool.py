# Generated from _async/pool.py by tools/generate.py: do not edit.
"""Connections, each lent to one request at a time.

httpx's own pool, when threads share it, may close a connection that it has just given to another thread. So each
connection here is an httpx client of its own.
"""

import threading
import typing
import weakref
from collections.abc import Generator

import httpx

from .._target import Target
from . import runtime

_MOST_IDLE = 16
# An idle connection is let go before the server does that, which could be just as a request sets out.
_LIMITS = httpx.Limits(keepalive_expiry=30)


class Pool:
    """It has no bound: open files and runs each hold a connection, and would wait for each other."""

    def __init__(self, target: Target) -> None:
        self.owner = runtime.owner()
        """Nobody else can use these connections, or close them."""
        self._target = target
        self._verify = target.verification()
        self._lock = threading.Lock()
        self._idle: list[httpx.Client] = []  # pop and append need no lock
        self._all: weakref.WeakSet[httpx.Client] = weakref.WeakSet()  # guarded by _lock

    def send(self, request: httpx.Request) -> httpx.Response:
        """Returns an answer whose body has not been read. Closing it gives the connection back."""
        try:
            connection = self._idle.pop()
        except IndexError:
            connection = self._connect()
            with self._lock:
                self._all.add(connection)
        response = connection.send(request, stream=True)
        body = typing.cast(httpx.SyncByteStream, response.stream)
        response.stream = _Lent(body, self, connection)
        return response

    def _connect(self) -> httpx.Client:
        if self._target.is_local:
            transport = httpx.HTTPTransport(uds=self._target.socket, verify=self._verify, limits=_LIMITS)
            return httpx.Client(transport=transport)
        return httpx.Client(verify=self._verify, limits=_LIMITS, trust_env=self._target.uses_proxy())

    def take_back(self, connection: httpx.Client) -> None:
        if len(self._idle) < _MOST_IDLE:
            self._idle.append(connection)
        else:
            connection.close()

    def close(self) -> None:
        with self._lock:
            connections = list(self._all)
            self._idle.clear()
        for connection in connections:
            connection.close()


class _Lent(httpx.SyncByteStream):
    """The body of an answer, which holds its connection until it is closed."""

    def __init__(self, body: httpx.SyncByteStream, pool: Pool, connection: httpx.Client) -> None:
        self._body = body
        self._pool = pool
        self._connection = connection

    def __iter__(self) -> Generator[bytes, None]:
        for piece in self._body:
            yield piece

    def close(self) -> None:
        self._body.close()
        self._pool.take_back(self._connection)
