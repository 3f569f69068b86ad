# Generated from _async/node.py by tools/generate.py: do not edit.
"""The methods of a path that only look."""

import errno
import os
from collections.abc import Callable, Generator
from fnmatch import fnmatchcase
from pathlib import PurePosixPath
from typing import Self

from .. import types
from .._errors import is_absence, os_error
from .._pure import PathLike, PurePath
from .._request import Query, Request
from .._wire import stat_result
from .tree import Tree

_MAX_SYMLINKS = 40


class Node(PurePath):
    def __init__(self, tree: Tree, path: PurePosixPath) -> None:
        super().__init__(tree.name, path)
        self._in = tree
        self._transport = tree.transport

    def _at(self, path: PurePosixPath) -> Self:
        return type(self)(self._in, path)

    def _read(self, route: str, query: Query | None = None) -> Request:
        path = self.as_posix()
        return Request("GET", self._in.route + route, {"path": path, **(query or {})}, filename=path)

    def describe(self, *, follow_symlinks: bool = True) -> types.Info:
        """Returns all that the daemon knows of the file, with its `etag`."""
        return self._transport.one(types.Info, self._read("/stat", {"follow": follow_symlinks}))

    def _look(self, *, follow_symlinks: bool = True) -> types.Info | None:
        try:
            return self.describe(follow_symlinks=follow_symlinks)
        except OSError as error:
            if is_absence(error):
                return None
            raise

    def _type(self, *, follow_symlinks: bool = True) -> str | None:
        info = self._look(follow_symlinks=follow_symlinks)
        return info.type if info else None

    def stat(self, *, follow_symlinks: bool = True) -> os.stat_result:
        return stat_result((self._transport.send(self._read("/stat", {"follow": follow_symlinks}))).json())

    def lstat(self) -> os.stat_result:
        return self.stat(follow_symlinks=False)

    def exists(self, *, follow_symlinks: bool = True) -> bool:
        return self._type(follow_symlinks=follow_symlinks) is not None

    def is_dir(self, *, follow_symlinks: bool = True) -> bool:
        return self._type(follow_symlinks=follow_symlinks) == "dir"

    def is_file(self, *, follow_symlinks: bool = True) -> bool:
        return self._type(follow_symlinks=follow_symlinks) == "file"

    def is_symlink(self) -> bool:
        return self._type(follow_symlinks=False) == "symlink"

    def samefile(self, other: PathLike) -> bool:
        that = other if isinstance(other, Node) else self / "/" / other
        return (self.describe()).inode == (that.describe()).inode and self._tree == that._tree

    def readlink(self) -> PurePosixPath:
        """Returns a symlink's target as it is stored."""
        info = self.describe(follow_symlinks=False)
        if info.target is None:
            raise os_error(errno.EINVAL, self.as_posix())
        return PurePosixPath(info.target)

    def resolve(self, strict: bool = False) -> Self:
        resolved, pending, links = self / "/", list(reversed(self.parts)), 0
        while pending:
            part = pending.pop()
            step = resolved.parent if part == ".." else resolved / part
            info = (step.describe if strict else step._look)(follow_symlinks=False)
            if info is None or info.target is None:
                resolved = step
            elif (links := links + 1) > _MAX_SYMLINKS:
                raise os_error(errno.ELOOP, self.as_posix())
            else:
                pending += reversed(PurePosixPath(info.target).parts)
        return resolved

    def scandir(self) -> Generator[types.Info, None]:
        """Describes each entry of a folder, in the order of their names."""
        for info in self._transport.paged(types.Info, self._read("/ls")):
            if info.path == self.as_posix():  # The daemon lists what is no folder as itself.
                self.describe()
                raise os_error(errno.ENOTDIR, self.as_posix())
            yield info

    def iterdir(self) -> Generator[Self, None]:
        for info in self.scandir():
            yield self / info.name

    def walk(
        self, top_down: bool = True, on_error: Callable[[OSError], object] | None = None, follow_symlinks: bool = False
    ) -> Generator[tuple[Self, list[str], list[str]], None]:
        """As pathlib's, but a failure other than a missing folder is raised, unless there is an `on_error`."""
        stack: list[tuple[Self, tuple[list[str], list[str]] | None]] = [(self, None)]
        while stack:
            folder, listed = stack.pop()
            if listed:
                yield folder, *listed
                continue
            try:
                folders, files = folder._sorted_out(follow_symlinks)
            except OSError as error:
                if on_error:
                    on_error(error)
                elif not is_absence(error):
                    raise
                continue
            if top_down:
                yield folder, folders, files
            else:
                stack.append((folder, (folders, files)))
            stack += [(folder / name, None) for name in reversed(folders)]

    def _sorted_out(self, follow_symlinks: bool) -> tuple[list[str], list[str]]:
        folders: list[str] = []
        files: list[str] = []
        for info in self.scandir():
            followed = follow_symlinks and info.type == "symlink"
            is_folder = (self / info.name).is_dir() if followed else info.type == "dir"
            (folders if is_folder else files).append(info.name)
        return folders, files

    def glob(self, pattern: str) -> Generator[Self, None]:
        """As pathlib's in Python 3.13: `**` follows no symlink, and at the end of a pattern it matches files too."""
        parts = PurePosixPath(pattern).parts
        if not parts or parts[0].startswith("/"):
            raise ValueError(f"unacceptable pattern {pattern!r}: it must be relative, and not empty")
        seen = set()
        for path in self._select(parts):
            if path not in seen and (not pattern.endswith("/") or path.is_dir()):
                seen.add(path)
                yield path

    def rglob(self, pattern: str) -> Generator[Self, None]:
        return self.glob(f"**/{pattern}")

    def _select(self, parts: tuple[str, ...]) -> Generator[Self, None]:
        if not parts:
            yield self
            return
        try:
            for path, rest in self._step(parts):
                for found in path._select(rest):
                    yield found
        except OSError as error:
            if not is_absence(error):
                raise

    def _step(self, parts: tuple[str, ...]) -> Generator[tuple[Self, tuple[str, ...]], None]:
        """Gives what matches the start of a pattern, each with the parts that are left for it."""
        first, rest = parts[0], parts[1:]
        if first != "**" and not set(first) & {*"*?["}:
            if rest or (self / first).exists(follow_symlinks=False):
                yield self / first, rest
            return
        if first != "**":
            entries, name = self.scandir(), first
        elif rest and rest[0] not in ("**", ".."):  # One search does for both parts.
            entries, name, rest = self._below(rest[0]), rest[0], rest[1:]
        else:
            entries, name = self._below("*"), "*"
            if self.is_dir():
                yield self, rest
        wanted = ("dir",) if first == "**" and len(rest) == len(parts) - 1 else ("dir", "symlink")
        for info in entries:
            if fnmatchcase(info.name, name) and (not rest or info.type in wanted):
                yield self / info.path, rest

    def _below(self, name: str) -> Generator[types.Info, None]:
        """Describes all that lies under a folder, but may leave out what the pattern `name` does not match."""
        # The slash follows a symlink. The daemon reads only plain patterns as fnmatch does.
        top = self.as_posix().rstrip("/") + "/"
        plain = name.isascii() and not set(name) & {*"[\\"}
        request = self._read("/find", {"path": top, "name": name if plain else None})
        for info in self._transport.paged(types.Info, request):
            if info.path != top:
                yield info
