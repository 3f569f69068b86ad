"""A daemon: its workspaces, events and tokens."""

import json
import math
from collections.abc import AsyncGenerator, Iterable, Mapping
from contextlib import aclosing
from typing import Self

from .. import types
from .._errors import is_passing
from .._request import Query, Request, keyed, labelled, segment
from .._retry import Outage
from .._target import HostPath, choose_target
from .._wire import Duration, ServerEvents, decode, write_duration
from . import runtime
from .body import AsyncBody
from .tokens import AsyncTokens
from .transport import AsyncTransport
from .tree import AsyncTree
from .workspace import AsyncWorkspace

_NETWORK_TIMEOUT = 180.0


class AsyncClient:
    """A client of one daemon, or of a fleet. Making it sends nothing.

    With no arguments it uses DURAFS_SERVER and DURAFS_TOKEN if the first is set. Otherwise it uses the local daemon,
    and starts that whenever none runs.

    Args:
        url: A server's URL, or those of a fleet.
        token: The server's token. The default is DURAFS_TOKEN, but only for URLs that DURAFS_SERVER has.
        home: The local daemon's home, in place of DURAFS_HOME.
        program: The durafs program that starts it, in place of DURAFS_BIN or the one on PATH.
        socket: The socket of a daemon that something else starts.
        timeout: The seconds for which a daemon may be silent. The default is 180 for a URL, and otherwise no limit.
        retry_for: The seconds for which Retry-After is waited out, and a broken stream is tried again.
    """

    def __init__(
        self,
        url: str | Iterable[str] | None = None,
        *,
        token: str | None = None,
        home: HostPath | None = None,
        program: HostPath | None = None,
        socket: HostPath | None = None,
        timeout: float | None = None,
        retry_for: float = 45.0,
    ) -> None:
        target = choose_target(url, token, socket, home, program)
        if timeout is None and not target.is_local:
            timeout = _NETWORK_TIMEOUT
        self._transport = AsyncTransport(target, timeout, retry_for)
        self.tokens = AsyncTokens(self._transport)

    async def aclose(self) -> None:
        """Closes the connections. A later call opens new ones."""
        await self._transport.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    def workspace(self, name: str) -> AsyncWorkspace:
        """Returns the tree NAME, NAME:BRANCH or NAME@SNAPSHOT, without a request. A first write makes a workspace."""
        return AsyncWorkspace(AsyncTree(self._transport, name))

    async def create(
        self,
        name: str,
        *,
        template: AsyncWorkspace | str | None = None,
        archive: runtime.Source | None = None,
        labels: Mapping[str, str] | None = None,
        quota: int | None = None,
        ttl: Duration | None = None,
        idempotency_key: str | None = None,
    ) -> AsyncWorkspace:
        """Makes a workspace that is empty, a copy of a template, or the content of a tar file."""
        query: Query = {
            "from": template.name if isinstance(template, AsyncWorkspace) else template,
            "label": labelled(labels),
            "quota": quota,
            "ttl": write_duration(ttl),
        }
        headers = keyed(idempotency_key) | ({} if archive is None else {"Content-Type": "application/x-tar"})
        request = Request("POST", f"/workspaces/{segment(name)}/create", query, headers)
        await self._transport.send(request, None if archive is None else AsyncBody(archive))
        return self.workspace(name)

    async def workspaces(self, *, labels: Mapping[str, str] | None = None) -> list[types.Summary]:
        return await self._transport.whole(types.Summary, Request("GET", "/workspaces", {"label": labelled(labels)}))

    async def delete(self, name: str, *, purge: bool = False) -> None:
        """Moves a workspace to the trash, or with `purge` deletes it for good."""
        await self._transport.send(Request("DELETE", f"/workspaces/{segment(name)}", {"purge": purge or None}))

    async def trash(self) -> list[types.DeletedWorkspace]:
        return await self._transport.whole(types.DeletedWorkspace, Request("GET", "/trash"))

    async def undelete(self, name: str) -> AsyncWorkspace:
        """Brings back the last deleted workspace of this name."""
        await self._transport.send(Request("POST", f"/trash/{segment(name)}/undelete"))
        return self.workspace(name)

    async def label(self, name: str, labels: Mapping[str, str | None]) -> types.Properties:
        """Sets some labels of a workspace, and removes those that are None."""
        request = Request("PATCH", f"/workspaces/{segment(name)}/labels", content=json.dumps(dict(labels)).encode())
        return await self._transport.one(types.Properties, request)

    async def backends(self) -> list[types.Backend]:
        return await self._transport.whole(types.Backend, Request("GET", "/backends"))

    async def events(
        self, *workspaces: str, after: str | None = None, follow: bool = True
    ) -> AsyncGenerator[types.Event, None]:
        """Gives what happens to some workspaces, named in full or as "prefix*", or to all.

        The first event is "ready" or "reset". When the stream breaks it is resumed, for as long as that takes, and one
        of those two comes again. That starts no daemon, so that `durafs stop` holds.
        """
        outage, began = Outage(math.inf if follow else self._transport.retry_for), False
        while True:
            parser = ServerEvents(after)
            query: Query = {"workspace": list(workspaces), "last_event_id": after, "follow": follow}
            request = Request("GET", "/events", query, beats=True, starts_daemon=not began)
            try:
                async with aclosing(await self._transport.stream(request)) as stream:
                    while (line := await stream.readline()) is not None:
                        if data := parser.take(line):
                            began = True
                            if data["type"] not in ("ready", "reset"):
                                outage.end()
                            yield decode(types.Event, data)
                if not follow:
                    return
                pause = outage.pause()
            except OSError as error:
                if not (began and is_passing(error)) or (pause := outage.pause()) is None:
                    raise
            after = parser.last_id
            await runtime.sleep(pause or 0)
