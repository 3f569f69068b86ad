"""Managing tokens."""

from collections.abc import Iterable
from dataclasses import asdict

from .. import types
from .._request import Request, json_body, names, segment
from .._wire import Duration, write_duration, write_text
from .transport import AsyncTransport


class AsyncTokens:
    """A daemon's tokens. Over the network, managing them takes a token with the scope admin."""

    def __init__(self, transport: AsyncTransport) -> None:
        self._transport = transport

    async def create(
        self,
        workspaces: str | Iterable[str],
        *,
        scopes: str | Iterable[str] | None = None,
        backends: str | Iterable[str] | None = None,
        offers: str | Iterable[str] | None = None,
        branch: str | None = None,
        folder: str | None = None,
        expires_in: Duration | None = None,
        tenant: str | None = None,
        limits: types.Limits | None = None,
    ) -> types.Token:
        """Makes a token for some workspaces, named in full or as "prefix*". Only this result has its `secret`."""
        content = json_body(
            workspaces=names(workspaces),
            scopes=names(scopes),
            backends=names(backends),
            offers=names(offers),
            branch=branch,
            folder=None if folder is None else write_text(folder),
            expires_in=write_duration(expires_in),
            tenant=tenant,
            limits=None if limits is None else asdict(limits),
        )
        return await self._transport.one(types.Token, Request("POST", "/tokens", content=content))

    async def revoke(self, token_id: str) -> None:
        """Revokes a token, and all that descend from it."""
        await self._transport.send(Request("DELETE", f"/tokens/{segment(token_id)}"))

    async def whoami(self) -> types.Identity:
        """Says what this client may do. Any token may ask."""
        return await self._transport.one(types.Identity, Request("GET", "/whoami"))

    async def list(self) -> list[types.Token]:
        return await self._transport.whole(types.Token, Request("GET", "/tokens"))
