"""When a request is sent again.

Only one that has done nothing, or that does no more the second time: a GET, one with an idempotency key, one that
reached no server, and one that was refused with Retry-After.
"""

import time
from email.utils import parsedate_to_datetime

import httpx

from ._errors import never_sent
from ._request import Request
from ._target import Servers

_LEAST_PAUSE = 0.1
_LONGEST_PAUSE = 1.0
# How often each server is tried when none of them answers.
_ROUNDS = 3


class Attempts:
    """The tries of one request. Each method returns the seconds to wait before the next, or None to give up."""

    def __init__(self, request: Request, servers: Servers, retry_for: float) -> None:
        self._request = request
        self._servers = servers
        self._deadline = time.monotonic() + (retry_for if request.waits else 0)
        self._tries = 0
        self._asked_pause: float | None = None

    def after_failure(self, server: str, failure: httpx.TransportError) -> float | None:
        self._servers.move_on(server)
        silent = isinstance(failure, httpx.TimeoutException)
        if not (never_sent(failure) or self._request.repeatable):
            return None
        return self._next_server(rounds=1 if silent else _ROUNDS)

    def after_refusal(self, server: str, response: httpx.Response) -> float | None:
        # Runs are not queued, so one that is past a limit stays refused.
        limited = response.status_code == 429 and not self._request.route.endswith("/exec")
        pause = _retry_after(response)
        if pause is None or not (limited or response.status_code == 503):
            return None
        self._asked_pause = pause
        if limited:  # A tenant's limit is waited out where it was met.
            return self._in_time(pause)
        self._servers.move_on(server)
        return self._next_server(_ROUNDS)

    def _next_server(self, rounds: int) -> float | None:
        self._tries += 1
        finished_rounds, within_round = divmod(self._tries, len(self._servers.urls))
        if within_round:
            return 0
        if self._asked_pause is not None:
            return self._in_time(self._asked_pause)
        return (finished_rounds - 1) * _LEAST_PAUSE if finished_rounds < rounds else None

    def _in_time(self, pause: float) -> float | None:
        return pause if time.monotonic() + pause <= self._deadline else None


def _retry_after(response: httpx.Response) -> float | None:
    text = response.headers.get("Retry-After", "")
    try:
        seconds = int(text) if text.isdigit() else parsedate_to_datetime(text).timestamp() - time.time()
    except ValueError:
        return None
    return max(seconds, _LEAST_PAUSE)


class Outage:
    """Paces the tries to resume a stream, and ends them when none has brought anything for `patience` seconds."""

    def __init__(self, patience: float) -> None:
        self._patience = patience
        self._began: float | None = None

    def end(self) -> None:
        self._began = None

    def pause(self) -> float | None:
        now = time.monotonic()
        if self._began is None:
            self._began = now
            return 0
        lasted = now - self._began
        return min(max(lasted, _LEAST_PAUSE), _LONGEST_PAUSE) if lasted < self._patience else None
