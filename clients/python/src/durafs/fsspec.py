"""durafs for fsspec, and so for pandas and others: `durafs://TREE/PATH`.

TREE is NAME, NAME:BRANCH or NAME@SNAPSHOT. It is never given to a URL parser, which would find a port or a user in it.
"""

import errno
import os
import shutil
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from fsspec.callbacks import DEFAULT_CALLBACK
from fsspec.core import get_compression
from fsspec.spec import AbstractBufferedFile, AbstractFileSystem
from fsspec.utils import stringify_path

from . import types
from ._errors import is_absence
from ._fsspec_files import CompressedWriteFile, ReadFile, TextWriteFile, WriteFile
from ._sync.client import Client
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
        entries = self._find(self._strip_protocol(path), maxdepth, follow=str(path).endswith("/"))
        found = {entry["name"]: entry for entry in entries if withdirs or entry["type"] != "directory"}
        return dict(sorted(found.items())) if detail else sorted(found)

    def _find(self, name: str, depth: int | None, follow: bool = False) -> Iterator[Entry]:
        """With `follow`, which a last slash asks for as in glob's search, the name may be a symlink to a folder."""
        if not name:
            for workspace in self.client.workspaces():
                yield from [_folder(workspace.name)] if depth == 1 else self._find(workspace.name, depth and depth - 1)
        elif (top := self._path(name)).exists(follow_symlinks=False):
            if follow and top.is_symlink():
                top = top.resolve()
            for info in self.client.workspace(name.partition("/")[0]).find(path=top, max_depth=depth):
                below = (top / info.path).relative_to(top).parts
                yield self._entry("/".join([name, *below]), info)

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

    def cp_file(self, path1: str, path2: str, only_list_in: list[tuple[str, str]] | None = None, **_: Any) -> None:
        if only_list_in is not None:
            only_list_in.append((path1, path2))
        else:
            source = self._path(path1)
            _copy(source, self._path(path2), is_folder=source.describe().type == "dir")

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
        moves = self._moves(path1, path2, recursive, maxdepth)
        _move_all([(self._path(old), self._path(new)) for old, new in moves])

    def _moves(self, path1: Any, path2: Any, recursive: bool, maxdepth: int | None) -> list[tuple[str, str]]:
        """Lists each file and folder with its new name. fsspec's own mv would remove more than it copies."""
        pairs: list[tuple[str, str]] = []
        if isinstance(path1, list) and isinstance(path2, list):
            for old, new in zip(self._strip_protocol(path1), self._strip_protocol(path2), strict=True):
                found = self.find(old, maxdepth, withdirs=True) if recursive else []
                pairs += [(name, new + name.removeprefix(old)) for name in found or [old]]
        else:
            self.copy(path1, path2, recursive, maxdepth, on_error="raise", only_list_in=pairs)
        if path1 and not pairs:
            raise OSError(errno.EISDIR, "no file is named: to move a folder, give recursive=True", path1)
        return pairs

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

    def open(
        self,
        path: str,
        mode: str = "rb",
        block_size: int | None = None,
        cache_options: dict[str, Any] | None = None,
        compression: str | None = None,
        **options: Any,
    ) -> Any:
        if "r" in mode:
            return super().open(path, mode, block_size, cache_options, compression, **options)
        text = {name: options.pop(name) for name in ("encoding", "errors", "newline") if name in options}
        codec = get_compression(self._strip_protocol(path), compression)
        file = super().open(path, mode.replace("t", "").replace("b", "") + "b", block_size, **options)
        if codec:
            file = CompressedWriteFile(file, codec)
        return file if "b" in mode else TextWriteFile(file, **text)

    def _open(
        self, path: str, mode: str = "rb", block_size: int | None = None, autocommit: bool = True, **options: Any
    ) -> AbstractBufferedFile:
        kind = ReadFile if mode == "rb" else WriteFile
        return kind(self, path, mode, block_size or _BLOCK, autocommit, **options)


def _folder(name: str) -> Entry:
    return {"name": name, "size": 0, "type": "directory"}


def _move_all(pairs: list[tuple[Path, Path]]) -> None:
    """Copies each, and then removes each. A folder that is not empty by then stays, and is an error."""
    kinds = {source: source.describe(follow_symlinks=False).type for source, _target in pairs}
    taken: set[Path] = set()
    for source, target in pairs:
        if kinds.keys() & {target, *target.parents}:
            raise OSError(errno.EINVAL, "the target is among what is moved", str(target))
        if kinds[source] != "dir" and target in taken:
            raise OSError(errno.EINVAL, "several files would be moved to the same target", str(target))
        taken.add(target)
    for source, target in pairs:
        if kinds[source] == "symlink":
            target.parent.mkdir(parents=True, exist_ok=True)
            target.symlink_to(source.readlink())
        else:
            _copy(source, target, is_folder=kinds[source] == "dir")
    for source in sorted(kinds, reverse=True):
        if kinds[source] == "dir":
            source.rmdir()
        else:
            source.unlink()


def _copy(source: Path, target: Path, *, is_folder: bool) -> None:
    """As fsspec has it, the copy of a folder is empty."""
    if is_folder:
        target.mkdir(parents=True, exist_ok=True)
        return
    try:
        source.copy(target)
    except FileNotFoundError:
        target.parent.mkdir(parents=True, exist_ok=True)
        source.copy(target)
