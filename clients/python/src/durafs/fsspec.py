"""durafs for fsspec, and so for pandas and others: `durafs://TREE/PATH`.

TREE is NAME, NAME:BRANCH or NAME@SNAPSHOT. It is never given to a URL parser, which would find a port or a user in it.
"""

import errno
import io
import os
import shutil
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from fsspec.callbacks import DEFAULT_CALLBACK
from fsspec.spec import AbstractBufferedFile, AbstractFileSystem
from fsspec.utils import stringify_path

from . import types
from ._errors import is_absence, os_error
from ._sync.client import Client
from ._sync.files import BinaryWriter
from ._sync.path import Path

__all__ = ["DurafsFileSystem"]

Entry = dict[str, Any]

_BLOCK = 4 << 20
_TYPES = {"file": "file", "dir": "directory"}
_CLIENT_OPTIONS = ("url", "token", "home", "program", "socket", "timeout", "retry_for")


class DurafsFileSystem(AbstractFileSystem):
    """Its storage options are the arguments of `durafs.connect`. Nothing is cached."""

    protocol = "durafs"

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.client = Client(**{name: options[name] for name in _CLIENT_OPTIONS if name in options})

    @classmethod
    def _strip_protocol(cls, path: Any) -> Any:
        if isinstance(path, list):
            return [cls._strip_protocol(each) for each in path]
        return (str(path) if isinstance(path, Path) else stringify_path(path)).removeprefix("durafs://").strip("/")

    def _path(self, path: str) -> Path:
        name: str = self._strip_protocol(path)
        tree, _, rest = name.partition("/")
        return self.client.workspace(tree) / rest

    def _entry(self, name: str, info: types.Info) -> Entry:
        """A symlink is described as what it leads to, as fsspec does for local files."""
        link = {"islink": True, "destination": info.target} if info.type == "symlink" else {"islink": False}
        if link["islink"] and self._path(name).exists():
            info = self._path(name).describe()
        times = {"mtime": info.mtime.timestamp(), "created": info.btime.timestamp()}
        return (
            {"name": name, "size": info.size, "type": _TYPES.get(info.type, "other"), "etag": info.etag} | times | link
        )

    def info(self, path: str, **_: Any) -> Entry:
        name = self._strip_protocol(path)
        return self._entry(name, self._path(name).describe(follow_symlinks=False)) if name else _folder("")

    def ls(self, path: str, detail: bool = True, **_: Any) -> list[Entry] | list[str]:
        name = self._strip_protocol(path)
        if not name:
            entries = [_folder(workspace.name) for workspace in self.client.workspaces()]
        else:
            try:
                entries = [self._entry(f"{name}/{info.name}", info) for info in self._path(name).scandir()]
            except NotADirectoryError:
                entries = [self.info(name)]
        return entries if detail else [entry["name"] for entry in entries]

    # fsspec's own versions of the next four take any failure, such as a lost connection, for a missing file.

    def exists(self, path: str, **_: Any) -> bool:
        return self._type(path) is not None

    def isdir(self, path: str) -> bool:
        return self._type(path) == "directory"

    def isfile(self, path: str) -> bool:
        return self._type(path) == "file"

    def find(
        self, path: str, maxdepth: int | None = None, withdirs: bool = False, detail: bool = False, **_: Any
    ) -> dict[str, Entry] | list[str]:
        if maxdepth is not None and maxdepth < 1:
            raise ValueError("maxdepth must be at least 1")
        entries = self._find(self._strip_protocol(path), maxdepth)
        found = {entry["name"]: entry for entry in entries if withdirs or entry["type"] != "directory"}
        return dict(sorted(found.items())) if detail else sorted(found)

    def _find(self, name: str, depth: int | None) -> Iterator[Entry]:
        if not name:
            for workspace in self.client.workspaces():
                yield from [_folder(workspace.name)] if depth == 1 else self._find(workspace.name, depth and depth - 1)
        elif self.exists(name):
            tree, _, rest = name.partition("/")
            for info in self.client.workspace(tree).find(path=rest, max_depth=depth):
                yield self._entry((tree + info.path).rstrip("/"), info)

    def _type(self, path: str) -> str | None:
        try:
            return str(self.info(path)["type"])
        except OSError as error:
            if is_absence(error):
                return None
            raise

    def modified(self, path: str) -> datetime:
        return self._path(path).describe().mtime

    def created(self, path: str) -> datetime:
        return self._path(path).describe().btime

    def mkdir(self, path: str, create_parents: bool = True, **_: Any) -> None:
        if "/" in self._strip_protocol(path):
            self._path(path).mkdir(parents=create_parents)
        else:
            self.client.create(self._strip_protocol(path))

    def makedirs(self, path: str, exist_ok: bool = False) -> None:
        if self._strip_protocol(path):
            self._path(path).mkdir(parents=True, exist_ok=exist_ok)

    def rmdir(self, path: str) -> None:
        self._path(path).rmdir()

    def rm_file(self, path: str) -> None:
        self._path(path).unlink()

    def rm(self, path: str | list[str], recursive: bool = False, maxdepth: int | None = None) -> None:
        whole = recursive and maxdepth is None
        for name in reversed(self.expand_path(path, recursive=recursive and not whole, maxdepth=maxdepth)):
            found = self._path(name)
            if not (recursive and found.is_dir(follow_symlinks=False)):
                found.unlink()
            elif whole:
                found.rmtree()
            else:
                found.rmdir()

    def cp_file(self, path1: str, path2: str, **_: Any) -> None:
        source, target = self._path(path1), self._path(path2)
        if source.describe().type == "dir":
            target.mkdir(parents=True, exist_ok=True)
            return
        try:
            source.copy(target)
        except FileNotFoundError:
            target.parent.mkdir(parents=True, exist_ok=True)
            source.copy(target)

    def mv(self, path1: Any, path2: Any, recursive: bool = False, maxdepth: int | None = None, **options: Any) -> None:
        """Within a tree, one file or folder is renamed in one step. Anything else is copied and then removed."""
        if isinstance(path1, str) and isinstance(path2, str) and maxdepth is None and self.exists(path1):
            source, target = self._path(path1), self._path(path2)
            if path2.endswith("/") or target.is_dir():
                target = target if path1.endswith("/") else target / source.name
            if source == target:
                return
            if source / "/" == target / "/" and not target.is_dir():
                target.parent.mkdir(parents=True, exist_ok=True)
                source.rename(target)
                return
        self._refuse_move_into_itself(path1, path2)
        super().mv(path1, path2, recursive=recursive, maxdepth=maxdepth, **options)

    def _refuse_move_into_itself(self, sources: str | list[str], targets: str | list[str]) -> None:
        """Removing the originals would then remove the copies too."""
        removed = {self._path(source) for source in self.expand_path(sources)}
        for target in map(self._path, targets if isinstance(targets, list) else [targets]):
            if removed.intersection([target, *target.parents]):
                raise OSError(errno.EINVAL, "the target is among what is moved", str(target))

    def touch(self, path: str, truncate: bool = True, **_: Any) -> None:
        if truncate:
            self.pipe_file(path, b"")
        else:
            self._path(path).touch()

    def cat_file(self, path: str, start: int | None = None, end: int | None = None, **_: Any) -> bytes:
        file, start, etag = self._path(path), start or 0, None
        if start < 0 or (end or 0) < 0:
            info = file.describe()
            (start, end, _step), etag = slice(start, end).indices(info.size), info.etag
        return file.read_bytes(offset=start, length=None if end is None else max(end - start, 0), if_match=etag)

    def pipe_file(self, path: str, value: bytes, mode: str = "overwrite", **options: Any) -> None:
        if mode == "create" or self._intrans:
            with self.open(path, "xb" if mode == "create" else "wb", **options) as file:
                file.write(value)
        else:
            self._path(path).write_bytes(value)

    def put_file(
        self, lpath: str, rpath: str, callback: Any = DEFAULT_CALLBACK, mode: str = "overwrite", **options: Any
    ) -> None:
        if os.path.isdir(lpath):
            self.makedirs(rpath, exist_ok=True)
            return
        with open(lpath, "rb") as local:
            callback.set_size(os.fstat(local.fileno()).st_size)
            if mode == "create" or self._intrans:
                with self.open(rpath, "xb" if mode == "create" else "wb", **options) as file:
                    shutil.copyfileobj(local, file)
            else:
                self._path(rpath).write_bytes(local)
            callback.relative_update(local.tell())

    def open(self, path: str, mode: str = "rb", *arguments: Any, **options: Any) -> Any:
        file = super().open(path, mode, *arguments, **options)
        if isinstance(file, io.TextIOWrapper) and isinstance(file.buffer, _WriteFile):
            encoding, errors = file.encoding, file.errors
            return _TextWriteFile(file.detach(), encoding, errors, options.get("newline"))
        return file

    def _open(
        self, path: str, mode: str = "rb", block_size: int | None = None, autocommit: bool = True, **options: Any
    ) -> AbstractBufferedFile:
        kind = _ReadFile if mode == "rb" else _WriteFile
        return kind(self, path, mode, block_size or _BLOCK, autocommit, **options)


def _folder(name: str) -> Entry:
    return {"name": name, "size": 0, "type": "directory"}


class _ReadFile(AbstractBufferedFile):
    """Every block is of the version that was opened. If that has gone, reading fails."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        if self.details["type"] == "directory":
            raise os_error(errno.EISDIR, self.path)

    def _fetch_range(self, start: int, end: int) -> bytes:
        path: Path = self.fs._path(self.path)
        return path.read_bytes(offset=start, length=max(end - start, 0), if_match=self.details["etag"])


class _WriteFile(AbstractBufferedFile):
    """The content arrives in one step: at close, or when the transaction ends."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        self._writer: BinaryWriter | None = None
        super().__init__(*arguments, **options)
        self._writer = self.fs._path(self.path).open(self.mode)
        self.loc = self._writer.tell()

    def _upload_chunk(self, final: bool = False) -> None:
        if self._writer is not None:
            self._writer.write(self.buffer.getvalue())
        if final and self.autocommit:
            self.commit()

    def commit(self) -> None:
        writer, self._writer = self._writer, None
        if writer is not None:
            writer.close()

    def discard(self) -> None:
        writer, self._writer = self._writer, None
        if writer is not None:
            writer.discard()

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if kind is not None:
            self.discard()
        self.close()

    def __del__(self) -> None:
        """Leaves an unclosed file to the writer's own rule, where fsspec would commit it."""


class _TextWriteFile(io.TextIOWrapper):
    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if kind is not None and isinstance(self.buffer, _WriteFile):
            self.buffer.discard()
        self.close()

    def __del__(self) -> None:
        """Leaves an unclosed file to the writer's own rule."""
