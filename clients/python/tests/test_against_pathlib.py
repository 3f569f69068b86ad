"""The same seeded calls, on pathlib in a temporary folder and on a workspace, give the same results and errors."""

import errno
import os
import random
import stat
import sys
from pathlib import PurePosixPath

import pytest

NAMES = ["a", "b", "c.py", "é +%&#?"]
PATTERNS = ["*", "*/*", "*.py", "**/*.py", "**/a/*", "[!a]*", "?", "a/**/b", "**/[ab]", "**/", "*/"]
CONTENTS = [b"", b"one\r\ntwo\rthree", b"\xef\xbb\xbfbom\n", b"\xff\x00"]
STEPS = 400


class Side:
    """The calls. `random` is drawn from in the same order on both sides."""

    def __init__(self, root, seed):
        self.root, self.random = root, random.Random(seed)
        self.local = isinstance(root, os.PathLike)

    def relative(self):
        return "/".join(self.random.choices(NAMES, k=self.random.choice([1, 1, 1, 2, 2, 3])))

    def path(self):
        return self.root / self.relative()

    def shown(self, path):
        return str(PurePosixPath(path.as_posix()).relative_to(self.root.as_posix()))

    def flag(self):
        return self.random.random() < 0.5

    def writable(self):
        """A workspace makes the missing folders above a file, where pathlib fails. Other tests cover that."""
        path = self.path()
        return path if path.parent.exists() and (path.exists() or not path.is_symlink()) else self.root

    def do_write_bytes(self):
        return self.writable().write_bytes(self.random.choice(CONTENTS))

    def do_write_text(self):
        return self.writable().write_text("é\n", "utf-8", newline=self.random.choice([None, "\r\n"]))

    def do_open_to_write(self):
        with self.writable().open(self.random.choice(["wb", "ab", "xb"])) as file:
            return file.write(self.random.choice(CONTENTS)), file.tell()

    def do_touch(self):
        return self.writable().touch(self.random.choice([0o666, 0o700]), exist_ok=self.flag())

    def do_read_bytes(self):
        return self.path().read_bytes()

    def do_read_text(self):
        return self.path().read_text("utf-8")

    def do_read_lines(self):
        newline = self.random.choice([None, "", "\n", "\r", "\r\n"])
        with self.path().open(encoding="latin-1", newline=newline) as file:
            return file.read(2), file.readline(), list(file)

    def do_mkdir(self):
        return self.path().mkdir(self.random.choice([0o777, 0o750]), parents=self.flag(), exist_ok=self.flag())

    def do_mkdir_with_parents(self):
        return self.path().mkdir(parents=True)

    def do_unlink(self):
        return self.path().unlink(missing_ok=self.flag())

    def do_rmdir(self):
        return self.path().rmdir()

    def do_rename(self):
        return self.shown(getattr(self.path(), self.random.choice(["rename", "replace"]))(self.path()))

    def do_symlink_to(self):
        return self.path().symlink_to(self.relative())

    def do_hardlink_to(self):
        path, target = self.path(), self.path()
        return path.hardlink_to(target) if target.is_file() and not target.is_symlink() else None

    def do_readlink(self):
        return str(self.path().readlink())

    def do_resolve(self):
        path, strict = self.path(), self.flag()
        # pathlib's own versions differ about these.
        if outcome(path.stat) in [(OSError, errno.ELOOP, True), (NotADirectoryError, errno.ENOTDIR, True)]:
            return None
        return self.shown(path.resolve(strict=strict))

    def do_chmod(self):
        return self.path().chmod(self.random.choice([0o700, 0o755]))

    def do_stat(self):
        return essentials(self.path().stat(follow_symlinks=self.flag()))

    def do_ask(self):
        path = self.path()
        return path.exists(), path.is_dir(), path.is_file(), path.is_symlink()

    def do_iterdir(self):
        return sorted(map(self.shown, self.path().iterdir()))

    def do_glob(self):
        top, pattern = self.path() if self.flag() else self.root, self.random.choice(PATTERNS)
        found = top.glob(pattern)
        if "**" in pattern or pattern.endswith("/"):  # pathlib's own versions differ about symlinks there.
            found = (p for p in found if p.exists() and p.resolve() == top.resolve() / p.relative_to(top))
        return sorted(map(self.shown, found))

    def everything(self):
        return {self.shown(p): (essentials(p.lstat()), outcome(p.read_bytes)) for p in self.root.rglob("*")}


def essentials(result):
    folder, link = stat.S_ISDIR(result.st_mode), stat.S_ISLNK(result.st_mode)
    return stat.S_IFLNK if link else result.st_mode, None if folder else (result.st_size, result.st_nlink)


def outcome(call):
    try:
        return call()
    except OSError as error:
        return type(error), error.errno, bool(error.filename)
    except UnicodeDecodeError:
        return UnicodeDecodeError


@pytest.mark.skipif(sys.platform != "linux", reason="the errors are those of Linux")
@pytest.mark.parametrize("seed", range(int(os.environ.get("DURAFS_TEST_SEEDS", "1"))))
def test_same_as_pathlib(ws, tmp_path, seed):
    local, remote = Side(tmp_path.resolve(), seed), Side(ws.root, seed)
    calls = [name for name in vars(Side) if name.startswith("do_")]
    for step, call in enumerate(random.Random(seed).choices(calls, k=STEPS)):
        # A call that fails draws fewer numbers, so each starts afresh.
        local.random, remote.random = random.Random(f"{seed} {step}"), random.Random(f"{seed} {step}")
        assert outcome(getattr(remote, call)) == outcome(getattr(local, call)), f"step {step}: {call}"
    assert remote.everything() == local.everything()


@pytest.mark.skipif(sys.platform != "linux", reason="the errors are those of Linux")
@pytest.mark.parametrize("source", ["file", "empty", "full", "full/inner", "link", "link/inner", "missing"])
def test_rename_onto_folders(ws, tmp_path, source):
    """The daemon's own move goes into a folder, so the client has rules of its own for these."""
    results = []
    for root in (tmp_path, ws.root):
        for number, target in enumerate(["empty", "full", "full/inner", "link"]):
            top = root / str(number)
            (top / "full/inner").mkdir(parents=True)
            (top / "empty").mkdir()
            (top / "file").touch()
            (top / "link").symlink_to("full")
            results.append(outcome(lambda: (top / source).rename(top / target).name))  # noqa: B023
        results.append(sorted(str(path.relative_to(root)) for path in root.rglob("*")))
    assert results[5:] == results[:5]
