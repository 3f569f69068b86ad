import asyncio
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

import durafs


def test_the_environments_token_goes_only_to_its_servers(connect, daemon, proxy, monkeypatch):
    monkeypatch.setenv("DURAFS_SERVER", f"{daemon.url}/")
    monkeypatch.setenv("DURAFS_TOKEN", f"{daemon.token}\n")
    assert connect().tokens.whoami() == connect(daemon.url).tokens.whoami()
    with pytest.raises(PermissionError):
        connect(proxy.url).tokens.whoami()
    assert daemon.token not in proxy.heads[0]


@pytest.mark.parametrize(
    "options",
    [
        {"url": ""},
        {"url": "127.0.0.1:1"},
        {"url": "http://user:secret@127.0.0.1:1"},
        {"url": "http://127.0.0.1:1,https://127.0.0.1:2"},
        {"url": "http://127.0.0.1:1", "token": "secret\nline"},
        {"url": "http://127.0.0.1:1", "socket": "s"},
        {"token": "secret"},
    ],
)
def test_bad_options(options):
    with pytest.raises(ValueError) as raised:
        durafs.connect(**options)
    assert "secret" not in str(raised.value)


def test_a_missing_program_is_no_missing_file(connect, tmp_path, monkeypatch):
    monkeypatch.setenv("DURAFS_BIN", str(tmp_path / "absent"))
    with pytest.raises(ConnectionRefusedError, match="DURAFS_BIN"):
        connect().workspace("w").root.exists()


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_has_its_own_connections(daemon, name):
    with durafs.connect(socket=daemon.socket) as client:
        ws = client.workspace(name)
        for who in ("parent", "child"):
            (ws / who).write_text(who)
        if not (child := os.fork()):
            try:
                os._exit(any((ws / "child").read_text() != "child" for _ in range(30)))
            finally:
                os._exit(2)
        assert all((ws / "parent").read_text() == "parent" for _ in range(30))
        assert os.waitpid(child, 0)[1] == 0


def test_an_async_client_outlives_its_event_loop(daemon):
    client = durafs.connect_async(daemon.url, token=daemon.token)
    assert asyncio.run(client.backends()) == asyncio.run(client.backends())
    asyncio.run(client.aclose())


def test_threads_share_a_client(daemon, name):
    lines = [f"{n:03}\n" for n in range(60)]

    def append(line):
        with log.open("a") as file:
            file.write(line)

    with durafs.connect(socket=daemon.socket) as client, ThreadPoolExecutor(30) as threads:
        log = client.create(name) / "log"
        list(threads.map(append, lines))
        assert sorted(log.read_text().splitlines(keepends=True)) == lines
