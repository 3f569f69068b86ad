"""Connections that break, servers that refuse, and daemons that are killed."""

import io
import random
import socket
import time
from email.utils import formatdate

import daemons
import httpx
import pytest
from proxy import Altered, Answer, Cut, Proxy

import durafs

LARGE = random.Random(1).randbytes(1_000_000)
STOPPING = Answer(503, {"Retry-After": 0}, "stopping")
LIMITED = Answer(429, {"Retry-After": 0}, "rate_limited")


@pytest.fixture
def home(tmp_path):
    yield tmp_path / "home"
    daemons.command(tmp_path / "home", "stop", "--force")


@pytest.fixture
def dead_url():
    """A port of ours that refuses connections."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


def test_refusals_are_waited_out(far, ws, proxy):
    proxy.faults += [LIMITED, STOPPING, Answer(503, {"Retry-After": formatdate(0, usegmt=True)})]
    with (far / "a").open("ab") as file:
        file.write(LARGE)
        proxy.faults += [STOPPING, LIMITED]
    assert (ws / "a").read_bytes() == LARGE
    assert len(proxy.heads) == 7


def test_retry_after_is_honoured(daemon, proxy):
    proxy.faults.append(Answer(429, {"Retry-After": 1}, "rate_limited"))
    began = time.monotonic()
    durafs.connect(proxy.url, token=daemon.token).backends()
    assert time.monotonic() - began >= 1


@pytest.mark.parametrize(
    ("answer", "code"),
    [
        (Answer(503, {}, "unavailable"), "unavailable"),
        (Answer(429, {"Retry-After": 3600}, "rate_limited"), "rate_limited"),
        (Answer(404), "http_404"),
        (Answer(307, {"Location": "/elsewhere"}), "http_307"),
    ],
)
def test_answers_that_are_final(far, proxy, answer, code):
    proxy.faults.append(answer)
    with pytest.raises(OSError) as raised:
        (far / "a").exists()
    assert (durafs.error_code(raised.value), len(proxy.heads)) == (code, 1)


def test_a_run_past_a_limit_is_not_queued(far, proxy):
    proxy.faults.append(Answer(429, {"Retry-After": 0}, "EEXEC_BUSY"))
    with pytest.raises(OSError, match="refused"):
        far.exec("true", backend="shell")


def test_a_spent_stream_is_not_sent_again(far, ws, proxy):
    proxy.faults.append(STOPPING)
    with pytest.raises(OSError, match="refused"):
        (far / "a").write_bytes(iter([b"once"]))
    assert not (ws / "a").exists()
    proxy.faults.append(STOPPING)
    file = io.BytesIO(b"skip this")
    file.seek(5)
    (far / "a").write_bytes(file)
    assert (ws / "a").read_text() == "this"


def test_a_change_whose_answer_is_lost_is_not_repeated(far, ws, proxy):
    proxy.faults += [None, Cut(0)]
    with pytest.raises(ConnectionError, match="may have been carried out"), (far / "a").open("a") as file:
        file.write("once")
    assert (ws / "a").read_text() == "once"


def test_keyed_requests_are_repeated_and_happen_once(connect, daemon, proxy, name):
    proxy.faults += [Cut(0), None, Cut(0), Cut(b'{"type":"sta')]
    ws = connect(proxy.url, token=daemon.token).create(name)
    assert ws.exec("echo once >>a; cat a", backend="shell").stdout == "once\n"
    assert len(ws.runs()) == 1


def test_a_download_resumes(far, ws, proxy):
    (ws / "a").write_bytes(LARGE)
    proxy.faults += [Cut(300_000), Cut(0), Cut(300_000)]
    with (far / "a").open("rb") as file:
        assert file.read() == LARGE
    assert len(proxy.heads) == 4


def test_a_resumed_download_never_joins_two_versions(far, ws, proxy):
    (ws / "a").write_bytes(LARGE)
    proxy.faults.append(Cut(300_000))
    with (far / "a").open("rb") as file:
        (ws / "a").write_bytes(LARGE[::-1])
        for _ in range(2):
            with pytest.raises(durafs.ChangedError):
                file.read()


def test_an_answer_that_breaks_off_is_never_short(far, ws, proxy):
    (ws / "a").write_bytes(LARGE)
    (ws / "b").touch()
    proxy.faults += [Cut(300_000)] * 4
    with pytest.raises(ConnectionError):
        (far / "a").read_bytes()
    with pytest.raises(ConnectionError):
        b"".join(far.root.export_tar())
    proxy.faults.append(Cut(b"}\n"))
    assert [path.name for path in far.root.iterdir()] == ["a", "b"]


def test_output_resumes_with_nothing_twice(far, ws, proxy):
    text = "".join(f"é{n}\n" for n in range(40_000))
    (ws / "a").write_text(text)
    proxy.faults += [Cut(100_000), Cut(0), Cut(100_000)]
    result = far.exec("cat a", backend="shell")
    assert (result.stdout == text, result.skipped, len(proxy.heads)) == (True, 0, 4)


def test_output_that_comes_twice_is_refused(far, proxy):
    proxy.faults += [Cut(b'"type":"ended"'), Altered(b"offset=5", b"offset=0")]
    with pytest.raises(OSError, match="from 0, and not from 5"):
        far.exec("echo once", backend="shell")


def test_another_run_with_the_same_id_is_neither_joined_nor_killed(client, far, ws, proxy):
    """A daemon that takes over from a replica which was behind gives an id out again."""
    with client.create(f"{ws.name}-heir").start("echo another one; sleep 500", backend="shell") as other:
        proxy.faults += [Cut(b'"type":"ended"'), Altered(f"/{ws.name}/".encode(), f"/{ws.name}-heir/".encode())]
        with pytest.raises(FileNotFoundError, match="no record"):
            far.exec("echo mine", backend="shell")
        assert len(proxy.heads) == 2
        other.kill()


def test_a_source_that_loses_its_own_connection_is_not_taken_for_the_daemon(ws):
    def download():
        yield b"half"
        raise httpx.ReadError("of another server")

    with pytest.raises(httpx.ReadError):
        (ws / "a").write_bytes(download())


def test_events_resume_by_id(connect, daemon, ws, proxy):
    proxy.faults.append(Cut(b'"branch":"b"'))
    events = connect(proxy.url, token=daemon.token).events(ws.name)
    assert next(events).type == "ready"
    for branch in "abc":
        ws.fork(branch)
    made = (event.branch for event in events if event.type == "branch_created")
    assert [next(made) for _ in range(3)] == ["a", "b", "c"]
    assert len(proxy.heads) == 2


def test_failover(connect, daemon, ws, proxy, dead_url):
    with Proxy(daemon.port) as second:
        fleet = connect([dead_url, proxy.url, second.url], token=daemon.token).workspace(ws.name)
        proxy.faults.append(STOPPING)
        (fleet / "a").write_bytes(LARGE)
        assert (fleet / "a").exists()
        assert (len(proxy.heads), len(second.heads)) == (1, 2)
        second.faults += [Cut(300_000), STOPPING]
        with (fleet / "a").open("rb") as file:
            assert file.read() == LARGE
        assert "if-match" in proxy.heads[1].lower()


def test_no_server_answers(connect, dead_url):
    with pytest.raises(ConnectionRefusedError, match=dead_url):
        connect(dead_url).workspace("w").root.exists()


def test_a_silent_server(connect):
    with socket.create_server(("127.0.0.1", 0)) as silent, pytest.raises(TimeoutError):
        connect(f"http://127.0.0.1:{silent.getsockname()[1]}", timeout=0.05).workspaces()


def test_the_local_daemon_is_started_and_started_again(connect, home, monkeypatch):
    monkeypatch.setenv("DURAFS_HOME", str(home))
    client = connect()
    ws = client.workspace("w")
    events = client.events()
    assert next(events).type == "ready"
    ws.root.mkdir(exist_ok=True)
    run = ws.start("sleep 500", backend="shell")
    large = LARGE * 8
    (ws / "a").write_bytes(large)
    with (ws / "a").open("rb") as file:
        start = file.read(10)
        daemons.kill(home)
        assert start + file.read() == large
    assert run.wait().record.state == "failed"
    # Resumed events start no daemon, so new ones keep this one from exiting for idleness.
    keeper = client.events()
    assert next(keeper).type == "ready"
    assert next(event for event in events if event.type == "reset").reason == "unknown_id"


def test_a_kill_during_an_upload_leaves_the_old_content(connect, home):
    def pieces():
        yield LARGE
        daemons.kill(home)
        yield LARGE

    path = connect(home=home).workspace("w") / "a"
    path.write_text("old")
    with pytest.raises(ConnectionError):
        path.write_bytes(pieces())
    assert path.read_text() == "old"
