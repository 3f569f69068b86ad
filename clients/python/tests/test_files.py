import asyncio
import errno
import gc
import io
import os
import pathlib
import pickle
import random
import shutil
import tarfile
import zipfile

import pytest

import durafs

LARGE = random.Random(1).randbytes(1_500_000)


class Failure(Exception):
    pass


def test_pure_parts(client):
    path, pure = client.workspace("w:b") / "src" / "a.tar.gz", pathlib.PurePosixPath("/src/a.tar.gz")
    for part in ("name", "stem", "suffix", "suffixes", "parts"):
        assert getattr(path, part) == getattr(pure, part)
    assert [parent.as_posix() for parent in path.parents] == ["/src", "/"]
    assert path.with_suffix(".x").with_stem("b").as_posix() == "/src/b.x"
    assert path.relative_to(path.parent) == path.relative_to("src") == pathlib.PurePosixPath("a.tar.gz")
    assert path.match("*.gz")
    assert str(path) == "durafs://w:b/src/a.tar.gz"
    assert path == path.parent / "/src/./a.tar.gz"
    assert path != client.workspace("w") / "src/a.tar.gz"


@pytest.mark.parametrize("make", [durafs.connect, durafs.connect_async])
def test_never_taken_for_a_local_path(make, tmp_path):
    (tmp_path / "a").write_text("local")
    path = make().workspace("w") / tmp_path / "a"
    for use in (open, os.remove, pathlib.Path, shutil.rmtree, lambda to: shutil.copy(__file__, to)):
        with pytest.raises(TypeError):
            use(path)
    assert (tmp_path / "a").read_text() == "local"


def test_a_local_path_is_never_taken_for_a_target(ws, tmp_path):
    (ws / "a").write_text("a")
    for use in ((ws / "a").copy, (ws / "a").rename, (ws / "b").hardlink_to):
        with pytest.raises(TypeError, match="this machine"):
            use(tmp_path / "b")


def test_errors(client, ws):
    with pytest.raises(FileNotFoundError) as missing:
        (ws / "no").read_text()
    error = pickle.loads(pickle.dumps(missing.value))
    assert (error.errno, error.filename, durafs.error_code(error)) == (errno.ENOENT, "/no", "not_found")
    with pytest.raises(FileNotFoundError) as missing:
        (client.workspace("absent") / "a").stat()
    assert durafs.error_code(missing.value) == "no_workspace"
    with pytest.raises(PermissionError):
        (ws.snapshot("s") / "a").write_text("")
    for length in (300, 100_000):
        with pytest.raises(OSError, match="too long") as long:
            (ws / ("n" * length)).write_text("")
        assert long.value.errno == errno.ENAMETOOLONG
    with pytest.raises(ValueError, match="null byte"):
        ws / "a\0"
    with pytest.raises(ValueError, match="not a name"):
        client.delete("..")
    with pytest.raises(TypeError):
        (ws / "a").write_bytes("text")


def test_a_write_makes_its_folders_and_workspace(client, name):
    (client.workspace(name) / "a/b/c").write_text("deep")
    assert (client.workspace(name) / "a/b/c").read_text() == "deep"


def test_odd_names_survive_a_listing(ws):
    names = sorted(["\udcff\udcfe", "a\nb", "%41+ &=;#", "\u2028", "-r", "a\\b"])
    for name in names:
        (ws / name).write_bytes(b"needle " + os.fsencode(name.replace("\n", "")))
    listed = list(ws.root.iterdir())
    assert sorted(path.name for path in listed) == names
    assert all(path.read_bytes().startswith(b"needle") for path in listed)
    assert sorted(path.name for path in ws.root.rglob("*")) == names
    assert [(m.path, m.text) for m in ws.grep("needle") if "\udcff" in m.path] == [
        ("/\udcff\udcfe", "needle \udcff\udcfe")
    ]


def test_seek_and_read_agree_with_bytesio(ws):
    (ws / "a").write_bytes(LARGE)
    model, draw = io.BytesIO(LARGE), random.Random(2)
    with (ws / "a").open("rb") as file:
        for _ in range(25):
            to = draw.choice(
                [(draw.randrange(len(LARGE) + 9), 0), (draw.randrange(99_999), 1), (-draw.randrange(99), 2)]
            )
            size = draw.choice([0, 1, 70_000, 300_000])
            assert file.seek(*to) == model.seek(*to)
            assert (file.read(size), file.readline(), file.tell()) == (model.read(size), model.readline(), model.tell())
        file.seek(0)
        assert file.read() == LARGE
    with pytest.raises(ValueError, match="closed"):
        file.read()


def test_text_across_pieces(ws):
    text = "é€\r\n" * 40_001 + "end"
    (ws / "a").write_bytes(text.encode())
    with (ws / "a").open() as file:
        assert file.readlines() == ["é€\n"] * 40_001 + ["end"]
    for part in ("one", "two"):
        with (ws / "b").open("a", encoding="utf-16") as file:
            file.write(part)
    assert (ws / "b").read_text("utf-16") == "onetwo"


def test_a_reader_never_joins_two_versions(ws):
    (ws / "a").write_bytes(LARGE)
    with (ws / "a").open("rb") as file:
        (ws / "a").write_bytes(LARGE[::-1])
        assert file.read() == LARGE
        file.seek(0)
        with pytest.raises(durafs.ChangedError):
            file.read()


@pytest.mark.parametrize(("mode", "data"), [("w", "new"), ("wb", LARGE), ("a", "new")], ids=["w", "wb", "a"])
def test_a_block_that_raises_leaves_the_old_content(ws, mode, data):
    (ws / "a").write_text("old")
    with pytest.raises(Failure), (ws / "a").open(mode) as file:
        file.write(data)
        raise Failure
    assert (ws / "a").read_text() == "old"


@pytest.mark.parametrize("mode", ["w", "wb"])
def test_an_unclosed_file_warns_and_changes_nothing(ws, mode):
    (ws / "a").write_text("old")
    with pytest.warns(RuntimeWarning, match="never closed"):
        (ws / "a").open(mode)
        (ws / "a").stat()  # An event loop holds its last result until its next turn.
        gc.collect()
    assert (ws / "a").read_text() == "old"


def test_a_source_that_fails_leaves_the_old_content(ws):
    def pieces():
        yield LARGE
        raise Failure

    (ws / "a").write_text("old")
    with pytest.raises(Failure):
        (ws / "a").write_bytes(pieces())
    assert (ws / "a").read_text() == "old"
    assert (ws / "a").write_bytes([b"a", b"", bytearray(b"b")]) == 2
    assert (ws / "a").read_text() == "ab"


def test_exclusive_creation_is_decided_at_close(ws):
    file = (ws / "a").open("x")
    file.write("second")
    (ws / "a").write_text("first")
    with pytest.raises(FileExistsError):
        file.close()
    assert (ws / "a").read_text() == "first"


def test_conditions_and_edit(ws):
    (ws / "a").write_text("one two")
    with (ws / "a").open() as file:
        etag = file.etag
    (ws / "a").edit("two", "2", if_match=etag)
    with pytest.raises(durafs.ChangedError):
        (ws / "a").write_text("lost", if_match=etag)
    assert (ws / "a").read_bytes(offset=2, length=3) == b"e 2"


def test_times(ws):
    (ws / "a").touch()
    (ws / "a").utime((-1.5, 1_000_000_000.25))
    result = (ws / "a").stat()
    assert (result.st_atime, result.st_mtime_ns) == (-1.5, 1_000_000_000_250_000_000)


def test_walk(ws):
    for name in ("a/1", "a/b/2", "skip/3"):
        (ws / name).touch()
    (ws / "link").symlink_to("a/b")
    seen = []
    for folder, folders, files in ws.root.walk():
        seen.append((folder.as_posix(), files))
        folders[:] = [name for name in folders if name != "skip"]
    assert seen == [("/", ["link"]), ("/a", ["1"]), ("/a/b", ["2"])]
    upwards = [folder.as_posix() for folder, _, _ in ws.root.walk(top_down=False, follow_symlinks=True)]
    assert upwards == ["/a/b", "/a", "/link", "/skip", "/"]
    assert sorted(path.as_posix() for path in ws.root.glob("a/**")) == ["/a", "/a/1", "/a/b", "/a/b/2"]
    assert [path.as_posix() for path in ws.root.rglob("2")] == ["/a/b/2"]
    assert [path.as_posix() for path in (ws / "link").rglob("2")] == ["/link/2"]


def test_copy_and_rmtree(client, ws):
    (ws / "d/a").write_text("a")
    branch, other = ws.fork("b"), client.create(ws.name + "-other")
    for tree in (ws, branch, other):
        assert (ws / "d/a").copy(tree / "file").read_text() == "a"
        assert ((ws / "d").copy(tree / "folder") / "a").read_text() == "a"
        with pytest.raises(FileExistsError):
            (ws / "d").copy(tree / "folder")
    with pytest.raises(OSError) as crossing:
        (ws / "file").rename(branch / "moved")
    assert crossing.value.errno == errno.EXDEV
    (ws / "link").symlink_to("d")
    with pytest.raises(NotADirectoryError):
        (ws / "link").rmtree()
    (ws / "folder").rmtree()
    assert [path.name for path in ws.root.iterdir()] == ["d", "file", "link"]


def test_tar(client, ws):
    (ws / "d/a").write_bytes(LARGE)
    archive = b"".join((ws / "d").export_tar())
    with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
        assert tar.extractfile("a").read() == LARGE
    (ws / "e/stale").touch()
    assert (ws / "e").import_tar(io.BytesIO(archive), delete=True).deleted == 1
    assert (client.create(ws.name + "-made", archive=archive) / "a").read_bytes() == LARGE
    with pytest.raises(OSError):
        (ws / "f").import_tar(archive[:100_000])
    assert not (ws / "f/a").exists()


def test_the_standard_library_takes_the_files(daemon, name):
    with durafs.connect(socket=daemon.socket) as client:
        path = client.workspace(name) / "a.zip"
        with path.open("wb") as file, zipfile.ZipFile(file, "w") as archive:
            archive.writestr("inner", LARGE)
        with path.open("rb") as file:
            assert zipfile.ZipFile(file).read("inner") == LARGE


@pytest.mark.parametrize(("size", "left"), [(1, b"a"), (4, b"ab\0\0")])
def test_truncate(daemon, name, size, left):
    with durafs.connect(socket=daemon.socket) as client:
        path = client.workspace(name) / "a"
        with path.open("wb") as file:
            file.write(b"ab")
            file.truncate(size)
        assert path.read_bytes() == left


def test_an_async_file_is_uploaded_in_pieces_and_not_in_lines(daemon, name):
    async def main():
        async with durafs.connect_async(socket=daemon.socket) as client:
            ws = client.workspace(name)
            await (ws / "a").write_bytes(LARGE)
            async with (ws / "a").open("rb") as file:
                file.readline = None  # A line may be as long as the file.
                await (ws / "b").write_bytes(file)
            return await (ws / "b").read_bytes()

    assert asyncio.run(main()) == LARGE


def test_search(ws):
    (ws / "src/a.py").write_text("".join(f"line {n}\n" for n in range(2100)))
    (ws / "src/b.txt").write_text("LINE 7\n")
    assert [match.line for match in ws.grep("^line")] == list(range(1, 2101))
    assert [match.path for match in ws.grep("line 7$", ignore_case=True, glob="*.txt")] == ["/src/b.txt"]
    assert [(m.line, bool(m.context)) for m in ws.grep("line 7$", type="py", after=1)] == [(8, False), (9, True)]
    assert [info.path for info in ws.find("*.{py,go}", path=ws / "src")] == ["/src/a.py"]
