# Generated from _async/path.py by tools/generate.py: do not edit.
"""A path in a tree: the methods that read content or change something."""

import errno
import io
import os
from collections.abc import Generator
from contextlib import closing, suppress
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any, Literal, Self, overload

from .. import _request, types
from .._errors import ChangedError, os_error
from .._modes import Mode, ReadText, WriteBinary, WriteText, parse_mode
from .._pure import PathLike, as_text, refuse_local
from .._request import Query, Request, json_body
from .._wire import write_text
from . import runtime
from .body import Body
from .download import Download
from .files import BinaryReader, BinaryWriter, TextReader, TextWriter
from .node import Node

_UMASK = 0o022


class Path(Node):
    """A path in a tree, with the methods of pathlib.Path. `workspace / "name"` gives one.

    A change is on disk when its method returns. A write is one step, and makes the missing folders above its file.
    """

    def _change(self, method: str, route: str, query: Query | None = None, to: str | None = None) -> Request:
        tree, path = self._in, self.as_posix()
        options = {"to": to, "checkpoint": tree.checkpoint, "replicated": tree.replicated or None}
        return Request(method, tree.route + route, {"path": path, **options, **(query or {})}, {}, None, path, to)

    def _target(self, target: PathLike) -> "Path":
        """A string starts at the tree's root, as it does at the working folder for pathlib."""
        refuse_local(target)
        if isinstance(target, Path):
            return target
        if not isinstance(target, str | os.PathLike):
            raise TypeError(f"{target!r} is not a path of this kind of client")
        return self / "/" / target

    def _in_same_tree(self, target: PathLike) -> Self:
        other = self._target(target)
        if other._tree != self._tree or other._transport is not self._transport:
            raise os_error(errno.EXDEV, str(self), str(other))
        return self / other

    def read_bytes(self, *, offset: int = 0, length: int | None = None, if_match: str | None = None) -> bytes:
        request = self._read("/file", {"offset": offset or None, "length": length})
        request.headers = _request.if_match(if_match)
        return (self._transport.send(request)).content

    def read_text(self, encoding: str | None = None, errors: str | None = None, newline: str | None = None) -> str:
        mode = parse_mode("r", encoding, errors, newline)
        return mode.wrap(io.BytesIO(self.read_bytes())).read()

    def write_bytes(self, data: runtime.Source, *, if_match: str | None = None) -> int:
        """Also takes a binary file or an iterable of bytes, and streams it. If that fails, the old content stays."""
        return self._write("w", data, if_match)

    def write_text(
        self,
        data: str,
        encoding: str | None = None,
        errors: str | None = None,
        newline: str | None = None,
        *,
        if_match: str | None = None,
    ) -> int:
        buffer = io.BytesIO()
        text = parse_mode("w", encoding, errors, newline).wrap(buffer)
        text.write(data)
        self._write("w", buffer.getvalue(), if_match)
        return len(data)

    def _write(self, action: str, data: runtime.Source, if_match: str | None, query: Query | None = None) -> int:
        request = self._change("POST", "/append") if action == "a" else self._change("PUT", "/file", query)
        request.headers = _request.if_match(if_match) | ({"If-None-Match": "*"} if action == "x" else {})
        body = Body(data)
        try:
            self._transport.send(request, body)
        except ChangedError:
            if action == "x":
                raise os_error(errno.EEXIST, self.as_posix()) from None
            raise
        return body.sent

    @overload
    def open(
        self,
        mode: ReadText = "r",
        *,
        encoding: str | None = None,
        errors: str | None = None,
        newline: str | None = None,
    ) -> TextReader: ...
    @overload
    def open(self, mode: Literal["rb"]) -> BinaryReader: ...
    @overload
    def open(
        self,
        mode: WriteText,
        *,
        encoding: str | None = None,
        errors: str | None = None,
        newline: str | None = None,
        if_match: str | None = None,
    ) -> TextWriter: ...
    @overload
    def open(self, mode: WriteBinary, *, if_match: str | None = None) -> BinaryWriter: ...
    def open(
        self,
        mode: str = "r",
        *,
        encoding: str | None = None,
        errors: str | None = None,
        newline: str | None = None,
        if_match: str | None = None,
    ) -> Any:
        """Opens the file. What is written arrives in one step at close, and not at all if a `with` block raises."""
        return self._open(parse_mode(mode, encoding, errors, newline), if_match)

    def _open(self, mode: Mode, if_match: str | None) -> Any:
        if mode.action == "r":
            download = Download(self._transport, replace(self._read("/file"), headers=_request.if_match(if_match)))
            download.open()
            return BinaryReader(download) if mode.binary else TextReader(download, mode)

        def commit(content: runtime.Source) -> None:
            self._write(mode.action, content, if_match)

        name, start = self.as_posix(), self._prepare_write(mode.action)
        return BinaryWriter(name, commit, start) if mode.binary else TextWriter(name, commit, start, mode)

    def _prepare_write(self, action: str) -> int:
        """Refuses now what close would refuse, and returns the position at which writing starts."""
        try:
            info = self.describe(follow_symlinks=action != "x")
        except FileNotFoundError:
            return 0
        if action == "x" or info.type == "dir":
            raise os_error(errno.EEXIST if action == "x" else errno.EISDIR, self.as_posix())
        return info.size if action == "a" else 0

    def edit(self, old: str, new: str, *, replace_all: bool = False, if_match: str | None = None) -> types.Edited:
        """Replaces the one occurrence of some text, in one step."""
        content = json_body(old_text=write_text(old), new_text=write_text(new), replace_all=replace_all)
        request = replace(self._change("POST", "/edit"), content=content, headers=_request.if_match(if_match))
        return self._transport.one(types.Edited, request)

    def touch(self, mode: int = 0o666, exist_ok: bool = True) -> None:
        if exist_ok:
            with suppress(FileNotFoundError):
                return self.utime()
        else:
            self._prepare_write("x")
        try:
            self._write("x", b"", None, {"mode": f"{mode & ~_UMASK:o}"})
        except FileExistsError:
            if not exist_ok:
                raise
        return None

    def utime(self, times: tuple[float, float] | None = None) -> None:
        """Sets the times of access and of modification, as os.utime does."""
        atime, mtime = [datetime.fromtimestamp(time, UTC).isoformat() for time in times] if times else (None, None)
        self._transport.send(self._change("POST", "/times", {"atime": atime, "mtime": mtime}))

    def chmod(self, mode: int) -> None:
        self._transport.send(self._change("POST", "/chmod", {"mode": f"{mode & 0o7777:o}"}))

    def mkdir(self, mode: int = 0o777, parents: bool = False, exist_ok: bool = False) -> None:
        # The root of a missing workspace is made only by a request that accepts a folder which exists.
        query: Query = {"umask": f"{~mode & 0o777 | _UMASK:o}", "parents": exist_ok and self.parent == self}
        try:
            self._transport.send(self._change("POST", "/mkdir", query))
        except FileNotFoundError:
            if not parents or self.parent == self:
                raise
            self.parent.mkdir(parents=True, exist_ok=True)
            self.mkdir(mode, exist_ok=exist_ok)
        except FileExistsError:
            if not exist_ok or not self.is_dir():
                raise

    def unlink(self, missing_ok: bool = False) -> None:
        try:
            # The daemon would remove an empty folder too.
            if (self.describe(follow_symlinks=False)).type == "dir":
                raise os_error(errno.EISDIR, self.as_posix())
            self._transport.send(self._change("DELETE", "/file"))
        except FileNotFoundError:
            if not missing_ok:
                raise

    def rmdir(self) -> None:
        # With the slash, the daemon removes nothing but a folder.
        self._transport.send(self._change("DELETE", "/file", {"path": self.as_posix() + "/"}))

    def rmtree(self) -> None:
        """Removes a folder with all that it holds, as shutil.rmtree does."""
        self._transport.send(self._change("DELETE", "/file", {"path": self.as_posix() + "/", "recursive": True}))

    def rename(self, target: PathLike) -> Self:
        """Renames as POSIX does, and so replaces a file or an empty folder."""
        to = self._in_same_tree(target)
        request = self._change("POST", "/mv", {"onto": to.as_posix()})
        self._transport.send(replace(request, filename2=to.as_posix()))
        return to

    def replace(self, target: PathLike) -> Self:
        return self.rename(target)

    def symlink_to(self, target: PathLike, target_is_directory: bool = False) -> None:
        self._transport.send(self._change("POST", "/symlink", {"target": as_text(target)}))

    def hardlink_to(self, target: PathLike) -> None:
        self._transport.send(self._in_same_tree(target)._change("POST", "/link", to=self.as_posix()))

    def copy(self, target: PathLike) -> "Path":
        """Copies a file or a folder to a new path. Within a workspace that is one step, and no content is sent."""
        to = self._target(target)
        source, old = self.describe(), to._look()
        is_folder = source.type == "dir"
        if old and (old.type == "dir" or is_folder):  # The daemon would copy into a folder.
            raise os_error(errno.EEXIST if is_folder else errno.EISDIR, self.as_posix(), to.as_posix())
        if old and old.etag == source.etag and to._tree == self._tree:
            raise OSError(errno.EINVAL, "these are the same file", self.as_posix(), None, to.as_posix())
        if self._in.shares_workspace(to._in):
            query = {"path": self.as_posix(), "from": self._in.name}
            request = replace(to._change("POST", "/copy", query, to.as_posix()), filename=self.as_posix())
            to._transport.send(request)
        elif is_folder:
            to.import_tar(self.export_tar())
        else:
            with self.open("rb") as file:
                to.write_bytes(file)
        return to

    def copy_into(self, folder: PathLike) -> "Path":
        return self.copy(self._target(folder) / self.name)

    def import_tar(self, archive: runtime.Source, *, delete: bool = False) -> types.Imported:
        """Merges a tar file into this folder. With `delete`, it then removes what the archive lacks."""
        request = self._change("POST", "/import", {"delete": delete or None})
        request.headers = {"Content-Type": "application/x-tar"}
        imported = self._transport.one(types.Imported, request, Body(archive))
        if imported.failed:
            problems = "; ".join(f"{p.path}: {p.detail}" for p in imported.problems if not p.warning)
            raise OSError(errno.EIO, f"{imported.failed} entries were not imported: {problems}", self.as_posix())
        return imported

    def export_tar(self, format: Literal["tar", "tar.gz", "zip"] = "tar") -> Generator[bytes, None]:
        """Gives this folder as an archive, piece by piece."""
        with closing(self._transport.stream(self._read("/export", {"format": format}))) as stream:
            while piece := stream.read():
                yield piece
