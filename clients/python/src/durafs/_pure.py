"""The parts of a path that need no daemon."""

import functools
import os
import pathlib
from collections.abc import Iterable
from pathlib import PurePosixPath
from typing import Self, Union

PathLike = Union[str, os.PathLike[str], "PurePath"]


@functools.total_ordering
class PurePath:
    """An absolute path in a tree.

    It has no __fspath__, so open(), os and shutil refuse it, and its str is a durafs:// URL.
    """

    def __init__(self, tree: str, path: PurePosixPath) -> None:
        self._tree = tree.removesuffix(":main")  # Both names must give equal paths.
        self._path = PurePosixPath("/", *path.parts[1:]) if path.root == "//" else path

    def _at(self, path: PurePosixPath) -> Self:
        raise NotImplementedError

    def __truediv__(self, other: PathLike) -> Self:
        return self.joinpath(other)

    def joinpath(self, *others: PathLike) -> Self:
        return self._at(self._path.joinpath(*map(as_text, others)))

    def as_posix(self) -> str:
        """Returns the path from the tree's root, such as "/src/a.py"."""
        return str(self._path)

    def __str__(self) -> str:
        return f"durafs://{self._tree}{self._path}"

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {str(self)!r}>"

    def __hash__(self) -> int:
        return hash(self._identity())

    def __eq__(self, other: object) -> bool:
        return self._identity() == other._identity() if isinstance(other, PurePath) else NotImplemented

    def __lt__(self, other: "PurePath") -> bool:
        return self._identity() < other._identity() if isinstance(other, PurePath) else NotImplemented

    def _identity(self) -> tuple[str, tuple[str, ...]]:
        return self._tree, self.parts

    @property
    def parts(self) -> tuple[str, ...]:
        return self._path.parts

    @property
    def name(self) -> str:
        return self._path.name

    @property
    def stem(self) -> str:
        return self._path.stem

    @property
    def suffix(self) -> str:
        return self._path.suffix

    @property
    def suffixes(self) -> list[str]:
        return self._path.suffixes

    @property
    def parent(self) -> Self:
        return self._at(self._path.parent)

    @property
    def parents(self) -> tuple[Self, ...]:
        return tuple(map(self._at, self._path.parents))

    def with_name(self, name: str) -> Self:
        return self._at(self._path.with_name(name))

    def with_stem(self, stem: str) -> Self:
        return self._at(self._path.with_stem(stem))

    def with_suffix(self, suffix: str) -> Self:
        return self._at(self._path.with_suffix(suffix))

    def is_absolute(self) -> bool:
        return True

    def relative_to(self, other: PathLike) -> PurePosixPath:
        return self._path.relative_to(PurePosixPath("/", as_text(other)))

    def is_relative_to(self, other: PathLike) -> bool:
        return self._path.is_relative_to(PurePosixPath("/", as_text(other)))

    def match(self, pattern: str) -> bool:
        return self._path.match(pattern)


def as_text(path: PathLike) -> str:
    text = path.as_posix() if isinstance(path, PurePath) else os.fspath(path)
    if "\0" in text:
        raise ValueError("embedded null byte")
    return text


def refuse_local(path: PathLike) -> None:
    if isinstance(path, pathlib.Path):
        raise TypeError(f"{path} is a path of this machine: give a path of the workspace, or copy its bytes")


def selection(paths: PathLike | Iterable[PathLike] | None) -> list[str] | None:
    """Lists the paths to which a step is narrowed. To the daemon, an empty list would mean all of them."""
    if paths is None:
        return None
    chosen = [paths] if isinstance(paths, str | os.PathLike | PurePath) else list(paths)
    if not chosen:
        raise ValueError("paths is empty: name some, or leave it out for all")
    return [as_text(path) for path in chosen]
