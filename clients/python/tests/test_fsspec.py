import errno
import gzip
import pickle
import posixpath
import tracemalloc

import fsspec
import pandas
import pytest
from fsspec.tests import abstract
from proxy import Answer

import durafs
from durafs.fsspec import DurafsFileSystem

# An installed package is found by its entry point, which test_package.py tries.
fsspec.register_implementation("durafs", DurafsFileSystem, clobber=True)


@pytest.fixture(scope="module")
def fs(daemon):
    return fsspec.filesystem("durafs", socket=daemon.socket)


@pytest.fixture
def top(fs, name):
    """A folder of its own. It is in a branch, whose colon must not be taken for a port."""
    if not fs.exists("fsspec:branch"):
        fs.client.create("fsspec").fork("branch")
    fs.mkdir(f"fsspec:branch/{name}")
    return f"fsspec:branch/{name}"


class Fixtures(abstract.AbstractFixtures):
    @pytest.fixture
    def fs(self, fs):
        return fs

    @pytest.fixture
    def fs_path(self, top):
        return top

    @pytest.fixture
    def fs_join(self):
        return posixpath.join


class TestCopy(abstract.AbstractCopyTests, Fixtures):
    pass


class TestGet(abstract.AbstractGetTests, Fixtures):
    pass


class TestPut(abstract.AbstractPutTests, Fixtures):
    pass


class TestPipe(abstract.AbstractPipeTests, Fixtures):
    pass


class TestOpen(abstract.AbstractOpenTests, Fixtures):
    pass


def test_pandas(fs, daemon, name):
    table, options = pandas.DataFrame({"n": [1, 2], "text": ["é", "a,b"]}), {"url": daemon.url, "token": daemon.token}
    for file in ("data/a.csv", "a.csv.gz"):
        table.to_csv(f"durafs://{name}/{file}", index=False, storage_options=options)
    ws = fs.client.workspace(name)
    for tree in (ws, ws.snapshot("s"), ws.fork("b").snapshot("s")):
        for file in ("data/a.csv", "a.csv.gz"):
            assert pandas.read_csv(str(tree / file), storage_options=options).equals(table)


def test_pickles(fs, top):
    fs.pipe(f"{top}/a", b"0123")
    assert pickle.loads(pickle.dumps(fs)).cat(f"{top}/a") == b"0123"
    with fs.open(f"{top}/a") as file:
        file.seek(2)
        assert pickle.loads(pickle.dumps(file)).read() == b"23"
        fs.pipe(f"{top}/a", b"another version")
        with pytest.raises(durafs.ChangedError):
            pickle.loads(pickle.dumps(file)).read()


def test_a_large_write_takes_little_memory_and_appears_in_one_step(fs, top):
    fs.pipe(f"{top}/a", b"old")
    tracemalloc.start()
    try:
        with fs.open(f"{top}/a", "wb") as file:
            for _ in range(48):
                file.write(bytes(1 << 20))
            assert fs.cat(f"{top}/a") == b"old"
        assert tracemalloc.get_traced_memory()[1] < 32 << 20
    finally:
        tracemalloc.stop()
    assert fs.size(f"{top}/a") == 48 << 20


@pytest.fixture(params=["fs.open", "fsspec.open"])
def opener(request, fs):
    if request.param == "fs.open":
        return fs.open
    return lambda path, mode, **options: fsspec.open(f"durafs://{path}", mode, **options, **fs.storage_options)


@pytest.mark.parametrize("compression", [None, "gzip"])
@pytest.mark.parametrize(("mode", "data"), [("wb", b"new"), ("w", "new"), ("ab", b"new")])
def test_a_block_that_raises_leaves_the_old_content(fs, top, opener, mode, data, compression):
    pack, unpack = (gzip.compress, gzip.decompress) if compression else (bytes, bytes)
    fs.pipe(f"{top}/a", pack(b"old"))
    with pytest.raises(ZeroDivisionError), opener(f"{top}/a", mode, compression=compression) as file:
        file.write(data)
        raise ZeroDivisionError
    assert unpack(fs.cat(f"{top}/a")) == b"old"
    with opener(f"{top}/a", mode, compression=compression) as file:
        file.write(data)
    assert unpack(fs.cat(f"{top}/a")) == (b"oldnew" if mode == "ab" else b"new")


@pytest.mark.parametrize("file", ["a.csv", "a.csv.gz", "a.csv.zip"])
def test_pandas_that_fails_half_way_leaves_the_old_content(fs, top, file):
    fs.pipe(f"{top}/{file}", b"old")
    table = pandas.DataFrame({"text": ["plain", "é"]})
    with pytest.raises(UnicodeEncodeError):
        table.to_csv(f"durafs://{top}/{file}", encoding="ascii", chunksize=1, storage_options=fs.storage_options)
    assert fs.cat(f"{top}/{file}") == b"old"


def test_what_is_saved_while_another_error_is_handled_is_kept(fs, top, opener):
    early = opener(f"{top}/early", "w")
    try:
        raise ZeroDivisionError
    except ZeroDivisionError:
        with early as file:
            file.write("saved")
        pandas.DataFrame({"n": [1]}).to_csv(f"durafs://{top}/late", index=False, storage_options=fs.storage_options)
    assert (fs.cat(f"{top}/early"), fs.cat(f"{top}/late")) == (b"saved", b"n\n1\n")


def test_transactions(fs, top):
    with fs.transaction:
        fs.pipe(f"{top}/a", b"a")
        assert not fs.exists(f"{top}/a")
    with pytest.raises(ZeroDivisionError), fs.transaction:
        pandas.DataFrame({"n": [1]}).to_csv(f"durafs://{top}/a", storage_options=fs.storage_options)
        raise ZeroDivisionError
    assert fs.cat(f"{top}/a") == b"a"


def test_a_file_that_outlasts_its_transaction_arrives_whole_at_its_close(fs, top):
    fs.pipe(f"{top}/a", b"old")
    with fs.transaction:
        file = fs.open(f"{top}/a", "w")
        file.write("one ")
    assert fs.cat(f"{top}/a") == b"old"
    file.write("two")
    file.close()
    assert fs.cat(f"{top}/a") == b"one two"


def test_ranges_are_of_one_version(fs, top):
    data = bytes(range(100))
    fs.pipe(f"{top}/a", data)
    for start, end in [(None, 5), (5, None), (-5, None), (5, -5), (7, 3), (0, 0), (200, 300)]:
        assert fs.cat_file(f"{top}/a", start, end) == data[start:end]
    with fs.open(f"{top}/a", cache_type="none") as file:
        assert file.read(2) == data[:2]
        fs.pipe(f"{top}/a", data[::-1])
        with pytest.raises(durafs.ChangedError):
            file.read(2)


def test_move_and_remove(fs, top, name):
    fs.pipe({f"{top}/d/a": b"a", f"{top}/kept/b": b"b"})
    fs.mv(f"{top}/d", f"{top}/e/f", recursive=True)
    fs.mv(f"{top}/e/f/a", f"{top}/e/f")
    fs.mv(f"{top}/e/f/a", f"{name}/a")
    assert fs.cat(f"{name}/a") == b"a"
    assert name in fs.ls("", detail=False)
    (fs.client.workspace("fsspec:branch") / name / "e/link").symlink_to("../kept")
    fs.rm(f"{top}/e", recursive=True)
    assert fs.find(top) == [f"{top}/kept/b"]


def test_no_move_removes_its_own_copies(fs, name):
    files = {f"{name}/d/a": b"a", f"{name}/d/sub/b": b"b"}
    fs.pipe(files)
    fs.mv(f"{name}/d/a", f"{name}:main/d/a")
    for source, target in [("d/*", "d/"), ("d/*", "d/sub/"), ("d/", "d/sub"), ("d", "d/new")]:
        with pytest.raises(OSError) as refused:
            fs.mv(f"{name}/{source}", f"{name}:main/{target}", recursive=True)
        assert refused.value.errno == errno.EINVAL
    assert fs.cat(fs.find(name)) == files


def test_a_move_removes_only_what_it_has_copied(fs, top):
    fs.pipe({f"{top}/d/a": b"a", f"{top}/d/b": b"b", f"{top}/d/sub/c": b"c"})
    fs.mv(f"{top}/d", f"{top}/e", recursive=True, maxdepth=1)
    assert fs.find(top) == [f"{top}/d/sub/c", f"{top}/e/a", f"{top}/e/b"]
    fs.mv([f"{top}/d", f"{top}/e/a"], [f"{top}/f", f"{top}/a"], recursive=True)
    assert fs.find(top) == [f"{top}/a", f"{top}/e/b", f"{top}/f/sub/c"]
    assert not fs.exists(f"{top}/d")


def test_a_move_that_would_drop_a_file_is_refused(fs, top):
    files = {f"{top}/d/a": b"first", f"{top}/e/a": b"second"}
    fs.pipe(files)
    with pytest.raises(OSError, match="same target"):
        fs.mv(list(files), f"{top}/both/")
    with pytest.raises(ValueError, match="shorter"):
        fs.mv(list(files), [f"{top}/one"])
    assert fs.cat(fs.find(top)) == files


def test_symlinks_to_folders(fs, top, name):
    fs.pipe(f"{top}/d/sub/a", b"a")
    (fs.client.workspace("fsspec:branch") / name / "d/link").symlink_to("sub")
    assert fs.glob(f"{top}/d/link/*") == [f"{top}/d/link/a"]
    fs.mv(f"{top}/d", f"{name}/d", recursive=True)
    assert (fs.info(f"{name}/d/link")["destination"], fs.cat(f"{name}/d/link/a")) == ("sub", b"a")
    assert fs.ls(top) == []


def test_a_failure_is_no_missing_file(daemon, proxy):
    far = DurafsFileSystem(url=proxy.url, token=daemon.token, skip_instance_cache=True)
    for ask in (far.exists, far.isdir, far.isfile, far.find):
        proxy.faults.append(Answer(500, code="failed"))
        with pytest.raises(OSError, match="refused"):
            ask("w/a")
