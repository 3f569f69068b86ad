"""The body of an answer, as it arrives."""

from collections import deque

import httpx

from .._errors import unreachable
from .._request import Request
from .._wire import Lines


class AsyncStream:
    """One that breaks off is an error. After any exception it must be closed, and not read again."""

    def __init__(self, request: Request, response: httpx.Response, server: str) -> None:
        self._request = request
        self._response = response
        self._server = server
        self._pieces = response.aiter_raw()
        self._splitter = Lines()
        self._lines: deque[bytes] = deque()
        self.headers = response.headers

    async def read(self) -> bytes:
        """Returns the next piece, which is empty only at the end."""
        try:
            return await anext(self._pieces, b"")
        except httpx.TransportError as failure:
            raise unreachable(self._request, self._server, failure) from None

    async def readline(self) -> bytes | None:
        """Returns the next line without its end, or None at the end."""
        while not self._lines:
            if not (piece := await self.read()):
                return None
            self._lines += self._splitter.feed(piece)
        return self._lines.popleft()

    async def aclose(self) -> None:
        await self._response.aclose()
