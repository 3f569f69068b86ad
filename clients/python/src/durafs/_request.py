"""A request as data."""

import json
import uuid
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from urllib.parse import quote

from ._wire import to_bytes

Query = Mapping[str, str | int | bool | list[str] | None]
"""Parameters. None and an empty list are left out, and a list repeats its name."""

# A daemon sends a sign of life twice in this many seconds, on a run's output and on the events.
MAX_SILENCE = 60.0


@dataclass(slots=True)
class Request:
    method: str
    route: str
    query: Query = field(default_factory=dict)
    headers: Mapping[str, str] = field(default_factory=dict)
    content: bytes | None = None
    # These name the files in an error.
    filename: str | None = None
    filename2: str | None = None
    # The answer is a stream with signs of life, or may be silent for any time.
    beats: bool = False
    untimed: bool = False
    # It does the same however often it is sent, though it has no key and is no GET.
    idempotent: bool = False
    # It may start the local daemon, and wait out a Retry-After.
    starts_daemon: bool = True
    waits: bool = True
    # A server may have carried it out. The transport notes that only for a request with a key.
    in_doubt: bool = False

    @property
    def has_key(self) -> bool:
        return "Idempotency-Key" in self.headers

    @property
    def repeatable(self) -> bool:
        """Says whether sending it twice does no more than sending it once."""
        return self.method == "GET" or self.idempotent or self.has_key

    def target(self) -> str:
        pairs = [
            f"{name}={_parameter(each)}"
            for name, value in self.query.items()
            if value is not None
            for each in (value if isinstance(value, list) else [value])
        ]
        return f"/v1{self.route}?{'&'.join(pairs)}" if pairs else f"/v1{self.route}"


def _parameter(value: str | int | bool) -> str:
    if isinstance(value, bool):
        return "true" if value else "false"
    return quote(to_bytes(str(value)), safe="/")


def segment(name: str) -> str:
    """Quotes a name as one part of a route. An empty one, or dots, would lead to another route."""
    if name in ("", ".", ".."):
        raise ValueError(f"{name!r} is not a name")
    return quote(to_bytes(name), safe="")


def json_body(**fields: object) -> bytes:
    return json.dumps({name: value for name, value in fields.items() if value is not None}, allow_nan=False).encode()


def keyed(key: str | None) -> dict[str, str]:
    return {"Idempotency-Key": key or str(uuid.uuid4())}


def if_match(etag: str | None) -> dict[str, str]:
    return {} if etag is None else {"If-Match": etag}


def names(given: str | Iterable[str] | None) -> list[str] | None:
    """Takes a lone string for one name, and not for its letters."""
    if given is None:
        return None
    return [given] if isinstance(given, str) else list(given)


def refuse_unknown(options: Mapping[str, object], known: frozenset[str]) -> None:
    """A misspelt option must not widen what a call does."""
    if unknown := options.keys() - known:
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")


def labelled(labels: Mapping[str, str] | None) -> list[str]:
    for key in labels or {}:
        if "=" in key:
            raise ValueError(f"a name cannot hold '=', as {key!r} does")
    return [f"{key}={value}" for key, value in (labels or {}).items()]
