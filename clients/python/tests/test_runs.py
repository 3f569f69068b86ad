import asyncio
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from daemons import PATIENCE, eventually
from proxy import Answer, Cut

import durafs

SOURCE = Path(durafs.__file__).parent.parent
FOREVER = "echo begun; sleep 500"


def first_line(run):
    """Output may come in any pieces."""
    text = ""
    while "\n" not in text:
        text += next(iter(run)).text
    return text


def test_result(ws):
    (ws / "d/bytes").write_bytes(b"\xff")
    result = ws.exec('echo "$A"; cat bytes; echo no >&2; exit 7', backend="shell", env={"A": "é"}, cwd=ws / "d")
    assert isinstance(result, subprocess.CompletedProcess)
    assert (result.returncode, result.stdout_bytes, result.stderr) == (7, "é\n".encode() + b"\xff", "no\n")
    assert [run.id for run in ws.runs()] == [result.record.id]
    with pytest.raises(subprocess.CalledProcessError):
        result.check_returncode()
    with pytest.raises(subprocess.CalledProcessError):
        ws.exec("false", backend="shell", check=True)
    with pytest.raises(TypeError, match="bakend"):
        ws.exec("true", bakend="shell")


def test_arguments_stay_text(ws):
    words = ["$(touch x)", "it's", "", "*", "a\nb"]
    assert ws.exec(["printf", "%s|", *words], backend="shell").stdout == "|".join(words) + "|"


def test_js(ws):
    assert ws.exec("export default ({n}) => n * 21", backend="js", argument={"n": 2}).record.result == 42


def test_timeout(ws):
    with pytest.raises(subprocess.TimeoutExpired):
        ws.exec("sleep 500", backend="shell", timeout=0.05)


@pytest.mark.parametrize("stdin", ["é", b"\0" * 5_000_000], ids=["short", "past the limit of a body"])
def test_stdin(ws, stdin):
    assert int(ws.exec("wc -c", backend="shell", stdin=stdin).stdout) == len(os.fsencode(stdin))


def test_stdin_and_output_take_turns(ws):
    reading, writing = os.pipe()
    with open(reading, "rb") as source, open(writing, "wb", buffering=0) as keys:
        with ws.start('read a; echo "got $a"; cat', backend="shell", stdin=source) as run:
            keys.write(b"one\n")
            assert first_line(run) == "got one\n"
            keys.write(b"two\n")
            keys.close()
            assert run.wait().stdout == "two\n"
        assert run.record.exit == 0


def test_stdin_that_fails_cancels_the_run(ws):
    def pieces():
        yield b"half"
        raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        ws.exec("cat; sleep 500", backend="shell", stdin=pieces())
    assert ws.runs()[0].state == "cancelled"


def test_stdin_that_is_not_read(ws):
    assert ws.exec("exit 4", backend="shell", stdin=iter(lambda: b"y" * 65536, None)).returncode == 4


def test_kill_and_attach(ws):
    run = ws.start(FOREVER, backend="shell")
    with ws.attach(run.id) as joined:
        assert first_line(joined) == "begun\n"
    assert ws.runs()[0].state == "running"
    assert run.kill().state == "cancelled"
    assert run.wait().returncode == 130


def test_a_block_that_raises_kills(ws):
    with pytest.raises(ZeroDivisionError), ws.start(FOREVER, backend="shell"):
        raise ZeroDivisionError
    assert ws.runs()[0].state == "cancelled"


def test_ctrl_c_kills(daemon, name, tmp_path):
    script = f"""
import signal, durafs
signal.signal(signal.SIGINT, signal.default_int_handler)
ws = durafs.connect(socket={daemon.socket!r}).workspace({name!r})
with ws.start("sleep 500", backend="shell") as run:
    open({str(tmp_path / "begun")!r}, "w").close()
    run.wait()
"""
    with durafs.connect(socket=daemon.socket) as client:
        ws = client.create(name)
        with subprocess.Popen([sys.executable, "-c", script], cwd=SOURCE, stderr=subprocess.PIPE) as process:
            eventually((tmp_path / "begun").exists)
            process.send_signal(signal.SIGINT)
            assert b"KeyboardInterrupt" in process.communicate(timeout=PATIENCE)[1]
        assert ws.runs()[0].state == "cancelled"


@pytest.mark.parametrize("knows_the_id", [True, False])
def test_a_cancelled_task_kills(daemon, proxy, name, knows_the_id):
    cancelled = threading.Event()

    async def main():
        async with (
            durafs.connect_async(proxy.url, token=daemon.token) as far,
            durafs.connect_async(socket=daemon.socket) as near,
        ):
            ws = await near.create(name)
            if not knows_the_id:
                proxy.faults.append(Cut(0, then=cancelled.wait))
            task = asyncio.create_task(far.workspace(name).exec("touch begun; sleep 500", backend="shell"))
            async with asyncio.timeout(PATIENCE):
                while not await (ws / "begun").exists():
                    await asyncio.sleep(0.02)
            task.cancel()
            with pytest.raises(asyncio.CancelledError):
                await task
            cancelled.set()
            return [run.state for run in await ws.runs()]

    assert asyncio.run(main()) == ["cancelled"]


def test_a_task_that_is_cancelled_before_its_request_runs_nothing(daemon, name):
    async def main():
        async with durafs.connect_async(daemon.url, token=daemon.token) as client:
            ws = await client.create(name)
            await client.aclose()
            task = asyncio.create_task(ws.exec("true", backend="shell"))
            await asyncio.sleep(0)  # In its first turn, the task gets no further than connecting.
            task.cancel()
            with pytest.raises(asyncio.CancelledError):
                await task
            return await ws.runs()

    assert asyncio.run(main()) == []


def test_ctrl_c_after_a_refusal_runs_nothing(daemon, proxy, name, monkeypatch):
    def interrupt(_seconds):
        raise KeyboardInterrupt

    monkeypatch.setattr("durafs._sync.runtime.sleep", interrupt)
    with durafs.connect(proxy.url, token=daemon.token) as client:
        ws = client.create(name)
        proxy.faults.append(Answer(503, {"Retry-After": 1}, "stopping"))
        with pytest.raises(KeyboardInterrupt):
            ws.exec("true", backend="shell")
        assert ws.runs() == []


@pytest.mark.parametrize(
    "call",
    ["run(durafs.connect)", "async def main(): await run(durafs.connect_async)\nasyncio.run(main())"],
    ids=["sync", "async"],
)
def test_an_idle_stdin_does_not_hold_up_the_exit(daemon, name, call):
    script = f"""
import asyncio, sys, durafs
sys.stdin.buffer.readline()  # That leaves the second line in its buffer.
def run(connect):
    ws = connect(socket={daemon.socket!r}).workspace({name!r})
    return ws.exec("read line; echo $line >got", backend="shell", stdin=sys.stdin.buffer)
{call}
"""
    with durafs.connect(socket=daemon.socket) as client:
        ws = client.create(name)
        with subprocess.Popen([sys.executable, "-c", script], cwd=SOURCE, stdin=subprocess.PIPE, bufsize=0) as process:
            process.stdin.write(b"first\nsecond\n")
            assert process.wait(PATIENCE) == 0
        assert (ws / "got").read_text() == "second\n"
