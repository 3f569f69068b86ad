# Generated from _async/workspace.py by tools/generate.py: do not edit.
"""A tree of a workspace: search, runs and history."""

import subprocess
from collections.abc import Generator, Iterable, Mapping
from dataclasses import replace
from datetime import timedelta
from pathlib import PurePosixPath
from typing import Literal, Self, TypedDict, Unpack

from .. import types
from .._pure import PathLike, selection
from .._request import Query, Request, json_body, names, refuse_unknown
from .._runs import Command, CompletedRun, RunOptions
from .._wire import read_text, write_text
from . import run
from .path import Path
from .run import Run, Stdin
from .tree import Tree

Paths = PathLike | Iterable[PathLike] | None
Side = Literal["from", "into"]

_MATCHES_IN_PAGE = 1000


class Scope(TypedDict, total=False):
    """Which changes a review or an apply is about."""

    into: "Workspace | str"
    """The branch that they are for. The default is the one that the tree came from."""
    paths: Paths
    """Only these, with what lies under them unless `exact` is set."""
    exact: bool
    all: bool
    """Include what git ignores."""
    version: str
    """The `version` of a review. If the tree has changed since, the call raises ChangedError."""


class Workspace:
    """The files of one branch or snapshot. `workspace / "name"` is a path in it."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._transport = tree.transport
        self.name = tree.name
        """NAME, NAME:BRANCH, NAME@SNAPSHOT or NAME:BRANCH@SNAPSHOT."""
        self.root = Path(tree, PurePosixPath("/"))

    def __truediv__(self, path: PathLike) -> Path:
        return self.root / path

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name!r}>"

    def using(self, *, checkpoint: str | None = None, replicated: bool = False) -> Self:
        """Returns the same tree, with other rules for its changes.

        With `checkpoint`, each change to a file first takes one with that cause, so that `undo` can take it back. With
        `replicated`, a change returns only when the replica's bucket has it.
        """
        return type(self)(replace(self._tree, checkpoint=checkpoint, replicated=replicated))

    def describe(self) -> types.WorkspaceStatus:
        return self._transport.one(types.WorkspaceStatus, self._tree.read(""))

    def find(
        self,
        glob: str | None = None,
        *,
        path: PathLike = "/",
        type: str | None = None,
        max_depth: int | None = None,
        gitignore: bool = False,
    ) -> Generator[types.Info, None]:
        """Describes what lies under a folder. A `glob` without a slash matches the last name."""
        query: Query = {"glob": glob, "type": type, "max_depth": max_depth, "gitignore": gitignore}
        return self._transport.paged(types.Info, self._search("/find", path, query))

    def grep(
        self,
        pattern: str,
        *,
        path: PathLike = "/",
        glob: str | None = None,
        type: str | Iterable[str] | None = None,
        fixed: bool = False,
        ignore_case: bool = False,
        gitignore: bool = False,
        max_count: int | None = None,
        before: int | None = None,
        after: int | None = None,
    ) -> Generator[types.Match, None]:
        """Gives the lines that match an RE2 pattern. A file that cannot be read gives a match with `error`."""
        files: Query = {"glob": glob, "type": names(type), "gitignore": gitignore}
        lines: Query = {"fixed": fixed, "ignore_case": ignore_case, "max_count": max_count}
        query: Query = {"pattern": pattern, **files, **lines, "before": before, "after": after}
        return self._transport.paged(types.Match, self._search("/grep", path, query), _MATCHES_IN_PAGE)

    def _search(self, route: str, path: PathLike, query: Query) -> Request:
        top = (self / path).as_posix()
        return replace(self._tree.read(route, {"path": top, **query}), filename=top)

    def changes(self, since: int = 0, epoch: str | None = None) -> list[types.Change]:
        """Lists the paths that have changed. The last item has the `rev` and `epoch` for the next call."""
        return self._transport.whole(types.Change, self._tree.read("/changes", {"since": since, "epoch": epoch}))

    def exec(
        self, command: Command, *, stdin: Stdin = None, check: bool = False, **options: Unpack[RunOptions]
    ) -> CompletedRun:
        """Runs code to its end, as subprocess.run does. If the caller is interrupted, the run is killed."""
        with self.start(command, stdin=stdin, **options) as started:
            result = started.wait()
        if result.record.state == "timed_out" and (limit := options.get("timeout")):
            seconds = limit.total_seconds() if isinstance(limit, timedelta) else limit
            raise subprocess.TimeoutExpired(command, seconds, result.stdout_bytes, result.stderr_bytes)
        if check:
            result.check_returncode()
        return result

    def start(self, command: Command, *, stdin: Stdin = None, **options: Unpack[RunOptions]) -> Run:
        """Starts a run, and returns as soon as it has begun."""
        return run.start(self._tree, command, stdin, options)

    def attach(self, run_id: int, *, offset: int = 0) -> Run:
        """Joins a run, after `offset` bytes of its output. Leaving a `with` block neither waits for it nor kills it."""
        return run.attach(self._tree, run_id, offset)

    def runs(self) -> list[types.Run]:
        return self._transport.whole(types.Run, self._tree.read("/runs"))

    def fork(self, name: str) -> Self:
        """Starts a branch from this tree, and returns it."""
        return self._make("/fork", {"name": name})

    def snapshot(self, name: str) -> Self:
        """Keeps this tree as it is now, and returns the snapshot."""
        return self._make("/snapshot", {"name": name})

    def _make(self, route: str, query: Query) -> Self:
        made = (self._transport.send(self._tree.change(route, query))).json()
        return type(self)(replace(self._tree, name=read_text(made["workspace"])))

    def discard(self) -> None:
        """Deletes this branch or snapshot. `undo` brings a branch back."""
        if self._tree.is_workspace:
            raise ValueError(f"{self.name} is a whole workspace: use the client's delete() for that")
        self._transport.send(Request("DELETE", self._tree.route))

    def review(
        self,
        *,
        against: "Workspace | str | None" = None,
        patches: bool = False,
        names_only: bool = False,
        limit: int | None = None,
        cursor: str | None = None,
        **scope: Unpack[Scope],
    ) -> types.Review:
        """Lists what this tree has changed since it was forked or last applied, or how it differs from `against`.

        With a `limit` the result is one page, and its `next` is the `cursor` of the page that follows.
        """
        query: Query = {"patches": patches, "names_only": names_only, "limit": limit, "cursor": cursor}
        request = self._tree.read("/review", {**_query(scope), **query, "against": _name(against)})
        return self._transport.one(types.Review, request)

    def review_summary(
        self, *, against: "Workspace | str | None" = None, **scope: Unpack[Scope]
    ) -> types.ReviewSummary:
        """Counts those changes, and the conflicts at which `apply` would stop."""
        request = self._tree.read("/review/summary", {**_query(scope), "against": _name(against)})
        return self._transport.one(types.ReviewSummary, request)

    def patch(self, *, against: "Workspace | str | None" = None, **scope: Unpack[Scope]) -> bytes:
        """Returns those changes as a patch for `git apply`."""
        request = self._tree.read("/review/patch", {**_query(scope), "against": _name(against)})
        return (self._transport.send(request)).content

    def conflicts(self, **scope: Unpack[Scope]) -> list[types.ApplyConflict]:
        """Lists the conflicts at which `apply` would stop."""
        return self._transport.whole(types.ApplyConflict, self._tree.read("/review/conflicts", _query(scope)))

    def apply(
        self,
        *,
        dry_run: bool = False,
        markers: bool = False,
        prefer: Side | None = None,
        choices: Mapping[str, Side] | None = None,
        **scope: Unpack[Scope],
    ) -> types.Applied:
        """Brings those changes into a branch, all or none. If conflicts stop it, `applied` is false in the result.

        `choices` has the side that wins a conflict, by its `id`, and `prefer` the side that wins the others.
        """
        query = {**_query(scope), "dry_run": dry_run, "markers": markers, "prefer": prefer}
        paths = query.pop("path")  # They may be too many for a URL.
        content = json_body(
            paths=[write_text(path) for path in paths] if isinstance(paths, list) else None,
            choices=dict(choices) if choices else None,
        )
        return self._transport.one(types.Applied, replace(self._tree.change("/apply", query), content=content))

    def merge(self, other: "Workspace | str", *, prefer: Side | None = None) -> types.Merged:
        """Brings another tree's changes into this branch, by whole files."""
        query = {"from": _name(other), "prefer": prefer}
        return self._transport.one(types.Merged, self._tree.change("/merge", query))

    def diff(self, other: "Workspace | str") -> list[types.Difference]:
        return self._transport.whole(types.Difference, self._tree.read("/diff", {"to": _name(other)}))

    def undo(self, *, paths: Paths = None) -> types.Reverted:
        """Takes this branch, or some of its paths, back to its last checkpoint."""
        return self._transport.one(types.Reverted, self._tree.change("/undo", {"path": selection(paths)}))

    def redo(self) -> types.Reverted:
        return self._transport.one(types.Reverted, self._tree.change("/redo"))

    def restore(self, snapshot: str, *, paths: Paths = None) -> None:
        """Makes this branch, or some of its paths, hold what a snapshot or a checkpoint does. `undo` takes it back."""
        route = "/restore" if paths is None else "/restore/paths"
        self._transport.send(self._tree.change(route, {"snapshot": snapshot, "path": selection(paths)}))

    def checkpoints(self) -> list[types.Checkpoint]:
        return self._transport.whole(types.Checkpoint, self._tree.read("/checkpoints"))

    def branches(self) -> list[types.Branch]:
        return self._transport.whole(types.Branch, self._tree.read("/branches"))

    def log(self) -> list[types.LogEntry]:
        """Lists the workspace's branches and snapshots."""
        return self._transport.whole(types.LogEntry, self._tree.read("/log"))


def _name(tree: Workspace | str | None) -> str | None:
    return tree.name if isinstance(tree, Workspace) else tree


def _query(scope: Scope) -> Query:
    refuse_unknown(scope, Scope.__optional_keys__)
    return {
        "into": _name(scope.get("into")),
        "path": selection(scope.get("paths")),
        "exact": scope.get("exact"),
        "all": scope.get("all"),
        "version": scope.get("version"),
    }
