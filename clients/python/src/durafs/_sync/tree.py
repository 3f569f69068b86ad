# Generated from _async/tree.py by tools/generate.py: do not edit.
"""What a workspace and its paths share."""

from dataclasses import dataclass
from functools import cached_property

from .._request import Query, Request, segment
from .transport import Transport


@dataclass(frozen=True)
class Tree:
    transport: Transport
    name: str
    checkpoint: str | None = None
    replicated: bool = False

    @cached_property
    def route(self) -> str:
        return f"/workspaces/{segment(self.name)}"

    def read(self, route: str, query: Query | None = None) -> Request:
        return Request("GET", self.route + route, query or {})

    def change(self, route: str, query: Query | None = None) -> Request:
        return Request("POST", self.route + route, {**(query or {}), "replicated": self.replicated or None})

    def shares_workspace(self, other: "Tree") -> bool:
        return self.transport is other.transport and _workspace_of(self.name) == _workspace_of(other.name)

    @property
    def is_workspace(self) -> bool:
        """Says whether the name selects no branch and no snapshot."""
        return _workspace_of(self.name) == self.name


def _workspace_of(tree: str) -> str:
    if ".db" in tree and "/" in tree:  # The path of a workspace's file may hold any sign.
        return tree[: tree.rindex(".db") + len(".db")]
    return tree.partition("@")[0].partition(":")[0]
